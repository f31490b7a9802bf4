"""The switches of `tf.debugging`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, dispatch, errors
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import user_location
from tfcompat.framework.tensor import EagerTensor

# These pass values on or choose among them. A mask of infinities is no fault of theirs.
_UNCHECKED = frozenset(
    """CheckNumerics ConcatV2 Const ExpandDims Fill Identity Pack Placeholder PlaceholderWithDefault Reshape
    Slice Squeeze StopGradient StridedSlice Tile Transpose Unpack""".split()
)


def _checked(op_type: str, x: Any) -> Any:
    if not x.dtype.is_floating or x.dtype.is_ref or op_type in _UNCHECKED:
        return x
    message = f"!!! Detected Infinity or NaN in an output of op {op_type} !!!"
    if not isinstance(x, EagerTensor):
        return raw.CheckNumerics(x, message=message)
    if not np.isfinite(x.value).all():
        raise errors.InvalidArgumentError(None, None, message + user_location().describe("called"))
    return x


def _check_outputs(op_type: str, outputs: Sequence[Any]) -> list[Any]:
    return [_checked(op_type, x) for x in outputs]


def enable_check_numerics(stack_height_limit: int = 30, path_length_limit: int = 50) -> None:
    """The error shows one line of the user's, which is within any limit."""
    context.process.check_outputs = _check_outputs


def disable_check_numerics() -> None:
    context.process.check_outputs = None


def enable_traceback_filtering() -> None:
    dispatch.filters_tracebacks = True


def disable_traceback_filtering() -> None:
    dispatch.filters_tracebacks = False


def is_traceback_filtering_enabled() -> bool:
    return dispatch.filters_tracebacks
