"""Python's builtins, for when they meet a tensor of a graph."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfcompat.builders import control, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.tracing.autograph.statements import is_symbolic


def _is_dataset(value: Any) -> bool:
    return hasattr(value, "_iterate_in_graph") and hasattr(value, "enumerate")


def _length(value: Any) -> Any:
    if isinstance(value, control.TensorArray):
        return value.size()
    if _is_dataset(value) and is_symbolic(value._variant_tensor):
        return value.cardinality()
    if not is_symbolic(value):
        return len(value)
    tensor = convert(value)
    if tensor.sizes == ():
        raise ValueError(f"len requires a non-scalar tensor, got {tensor!r}")
    return tensor.sizes[0] if tensor.sizes and tensor.sizes[0] is not None else raw.Shape(tensor)[0]


def _number(kind: type, dtype: dtypes.DType) -> Callable[..., Any]:
    def cast(*args: Any, **kwargs: Any) -> Any:
        if len(args) != 1 or not is_symbolic(args[0]):
            return kind(*args, **kwargs)
        is_text = args[0].dtype is dtypes.string
        return raw.StringToNumber(args[0], out_type=dtype) if is_text else math.cast(args[0], dtype)

    return cast


def _range(*args: Any) -> Any:
    if not any(map(is_symbolic, args)):
        return range(*args)
    if len(args) == 3:
        return math.range(*args)
    start, stop = args if len(args) == 2 else (0, args[0])
    return math.range(start, math.maximum(stop, start))  # Python's is empty where TensorFlow's would fail.


def _extreme(builtin: Callable[..., Any], pairwise: str, whole: str) -> Callable[..., Any]:
    def choose(*args: Any, **kwargs: Any) -> Any:
        if kwargs or not any(map(is_symbolic, args)):
            return builtin(*args, **kwargs)
        return (
            getattr(math, whole)(args[0], 0)
            if len(args) == 1
            else functools.reduce(getattr(math, pairwise), args)
        )

    return choose


def _enumerate(items: Any, start: int = 0) -> Any:
    return items.enumerate(start) if _is_dataset(items) else enumerate(items, start)


def _zip(*items: Any, **kwargs: Any) -> Any:
    return items[0].zip(items) if items and all(map(_is_dataset, items)) else zip(*items, **kwargs)


OVERLOADS: dict[Any, Callable[..., Any]] = {
    len: _length,
    int: _number(int, dtypes.int32),
    float: _number(float, dtypes.float32),
    range: _range,
    max: _extreme(max, "maximum", "reduce_max"),
    min: _extreme(min, "minimum", "reduce_min"),
    enumerate: _enumerate,
    zip: _zip,
}
