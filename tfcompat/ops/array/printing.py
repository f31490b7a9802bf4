"""Ops that write tensors as text."""

from __future__ import annotations

import sys

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.framework.text import as_bytes
from tfcompat.ops.array.summaries import both_ends, heads, leading_entries
from tfcompat.ops.gradient_tools import takes_slices

_STREAMS = ("stdout", "stderr", "log(info)", "log(warning)", "log(error)")
_FILE = "file://"


@op(
    "Print",
    "input: T, data: U -> output: T",
    "T: type; U: list(type); message: string = ''; first_n: int = -1; summarize: int = 3",
    shape=specs.like_first,
    on="host",
    effect="other",
    cell=lambda node: ("<prints>", node.name),
)
def _print(k: Call, x: Array, data: list[Array], *, message: str, first_n: int, summarize: int) -> Array:
    if first_n >= 0:
        count = int(k.peek(k.own.key) or 0)
        if count >= first_n:
            return x
        k.write(k.own, np.array(count + 1))
    shown = [f"[{leading_entries(head, item.shape)}]" for head, item in zip(heads(data, summarize), data)]
    print(message, *shown, sep="", file=sys.stderr, flush=True)
    return x


gradient("Print")(takes_slices(lambda node, grad: [grad, *[None] * (len(node.inputs) - 1)]))


@op(
    "PrintV2",
    "input: string ->",
    r"output_stream: string = 'stderr'; end: string = '\n'",
    on="host",
    effect="other",
)
def _print_v2(k: Call, text: np.ndarray, *, output_stream: str, end: str) -> None:
    if text.ndim:
        k.fail(f"Input is expected to be scalar, but got shape {specs.show(text.shape)}")
    line = text.item() + as_bytes(end)
    if output_stream.startswith(_FILE):
        try:
            with open(output_stream.removeprefix(_FILE), "ab") as file:
                file.write(line)
        except OSError as error:
            k.fail(
                str(error),
                errors.NotFoundError if isinstance(error, FileNotFoundError) else errors.UnknownError,
            )
    elif output_stream in _STREAMS:
        stream = sys.stdout if output_stream == "stdout" else sys.stderr
        print(line.decode("utf-8", "backslashreplace"), end="", file=stream, flush=True)
    else:
        k.fail(f"Unknown output stream: {output_stream}. Valid streams are {', '.join(_STREAMS)} and {_FILE}")


def _format_shape(inputs: list[Spec], *, template: str, placeholder: str) -> Shape:
    if not placeholder or template.count(placeholder) != len(inputs):
        raise ShapeError(
            f"the template {template!r} must hold {placeholder!r} once for each of {len(inputs)} inputs"
        )
    return ()


@op(
    "StringFormat",
    "inputs: T -> output: string",
    "T: list(type); template: string = '%s'; placeholder: string = '%s'; summarize: int = 3",
    shape=_format_shape,
    on="host",
)
def _string_format(k: Call, inputs: list[Array], *, template: str, placeholder: str, summarize: int) -> Array:
    first, *rest = template.split(placeholder)
    text = first + "".join(both_ends(x, summarize) + after for x, after in zip(inputs, rest))
    return np.array(text.encode("utf-8", "surrogateescape"), object)


no_gradient("StringFormat")
