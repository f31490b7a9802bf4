"""tf.Print and tf.print."""

from __future__ import annotations

import itertools
import pprint
import sys
from typing import Any

from tfcompat.framework import dtypes, nest
from tfcompat.framework.emit import raw
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import Tensor, is_tensor

# The logging functions by name, and the logging levels by number.
_LOG_LEVELS: dict[Any, str] = {"info": "info", "warn": "warning", "warning": "warning", "error": "error"}
_LOG_LEVELS |= {20: "info", 30: "warning", 40: "error"}


def Print(
    input_: Any,
    data: Any,
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    return raw.Print(input_, data, message=message, first_n=first_n, summarize=summarize, name=name)


def _stream_name(stream: Any) -> str:
    if isinstance(stream, str) and stream.startswith("file://"):
        return stream
    if stream in (sys.stdout, sys.__stdout__):
        return "stdout"
    if stream in (sys.stderr, sys.__stderr__):
        return "stderr"
    if level := _LOG_LEVELS.get(stream if isinstance(stream, int) else getattr(stream, "__name__", "")):
        return f"log({level})"
    raise ValueError(
        f"Unsupported output stream {stream!r}. Use sys.stdout, sys.stderr, tf.logging.info, warning"
        " or error, or a string 'file://<path>'."
    )


class _Verbatim(str):
    """Text that `pprint` shows without quotes."""

    __repr__ = str.__str__


def _sorted(item: Any) -> Any:
    """Makes every mapping a plain dict, since `pprint` keeps the order of some others."""
    if isinstance(item, dict):
        return {key: _sorted(value) for key, value in item.items()}
    return type(item)(map(_sorted, item)) if type(item) in (list, tuple) else item


def print_v2(*inputs: Any, **kwargs: Any) -> Any:
    stream, name = _stream_name(kwargs.pop("output_stream", sys.stderr)), kwargs.pop("name", None)
    summarize, sep, end = kwargs.pop("summarize", 3), kwargs.pop("sep", " "), kwargs.pop("end", "\n")
    if kwargs:
        raise ValueError(f"Unrecognized keyword arguments for tf.print: {kwargs}")
    if (
        len(inputs) == 1
        and isinstance(text := inputs[0], Tensor)
        and text.dtype == dtypes.string
        and text.sizes == ()
    ):
        return raw.PrintV2(text, output_stream=stream, end=end, name=name)
    # A mark that the user's own text does not hold stands for each tensor.
    plain = sep + "".join(str(item) for item in nest.flatten(inputs) if not is_tensor(item))
    mark = next(mark for count in itertools.count(1) if (mark := f"{{{'#' * count}}}") not in plain)
    tensors: list[Any] = []

    def stand_in(item: Any) -> Any:
        if isinstance(item, SparseTensor):
            tensors.extend([item.indices, item.values, item.dense_shape])
            return f"SparseTensor(indices={mark}, values={mark}, shape={mark})"
        if is_tensor(item):
            tensors.append(item)
            return _Verbatim(mark)
        return item

    # Both `nest` and `pprint` visit the keys of a dict in sorted order, so the marks line up.
    parts = [
        x if isinstance(x, str) else pprint.pformat(nest.map_structure(stand_in, _sorted(x))) for x in inputs
    ]
    line = raw.StringFormat(
        tensors,
        template=sep.join(parts),
        placeholder=mark,
        summarize=summarize,
        name=name and f"{name}_format",
    )
    return raw.PrintV2(line, output_stream=stream, end=end, name=name)
