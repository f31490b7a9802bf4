"""Tells the user where the time goes, when that is compiling."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from tfcompat.framework import specs
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.control.values import Known, Leaf
from tfcompat.runtime.steps import Step

SLOW_SECONDS = 5.0
MANY_COMPILATIONS = 6
_VALUES_SHOWN = 4


def _say(text: str) -> None:
    print(f"tfcompat: {text}\n", end="", file=sys.stderr, flush=True)  # One write: threads may speak at once.


@contextlib.contextmanager
def if_slow(steps: Sequence[Step], ops: int) -> Iterator[None]:
    last = steps[-1].op
    text = (
        f"still compiling {ops} ops, up to '{last.name}' ({last.location.file}:{last.location.line})."
        " This happens once for each set of shapes."
    )
    timer = threading.Timer(SLOW_SECONDS, _say, [text])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _show(layout: Any) -> str:
    if isinstance(layout, Known):
        return f"value {layout.value.tolist()}"[:60]
    if isinstance(layout, Leaf) or type(layout) is tuple:
        return f"shape {specs.show(layout.shape if isinstance(layout, Leaf) else layout)}"
    return str(getattr(layout, "key", "another form"))


def recompiling(inputs: Sequence[Tensor], signatures: Sequence[Sequence[Any]]) -> None:
    """Names the input that differs most among the signatures that a segment was compiled for."""
    forms = [list(dict.fromkeys(column)) for column in zip(*signatures, strict=True)][: len(inputs)]
    tensor, seen = max(zip(inputs, forms, strict=True), key=lambda pair: len(pair[1]), default=(None, []))
    if tensor is None or len(seen) < 2:
        cause = "a variable keeps changing its shape."
    else:
        shown = ", ".join(map(_show, seen[:_VALUES_SHOWN])) + ", ..." * (len(seen) > _VALUES_SHOWN)
        where = f"{tensor.op.location.file}:{tensor.op.location.line}"
        cause = f"'{tensor.name}' ({where}) keeps changing: {shown}. Pad or bucket it to a few sizes."
    _say(f"one step has been compiled {len(signatures)} times, because {cause}")
