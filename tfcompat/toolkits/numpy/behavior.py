"""Gives tensors NumPy's promotion, indexing and methods."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.state.resource_variable import ResourceVariable
from tfcompat.framework import dtypes, nest, operators
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor import EagerTensor, Tensor
from tfcompat.toolkits.numpy import arranging, elementwise, promotion, reducing

_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul".split()
_OPERATORS = [f"{side}{name}" for name in _ARITHMETIC for side in ("", "r")] + "lt le gt ge eq ne".split()


def _is_numeric(x: Any) -> bool:
    if isinstance(x, Tensor | ResourceVariable):
        return x.dtype.base_dtype not in (dtypes.string, dtypes.variant, dtypes.resource)
    if isinstance(x, list | tuple):
        return all(map(_is_numeric, x))
    return isinstance(x, int | float | complex) or (
        isinstance(x, np.ndarray | np.generic) and x.dtype.kind in "biufc"
    )


def _promoting(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    def promote(x: Any, y: Any) -> Any:
        if not (_is_numeric(x) and _is_numeric(y)):
            return method(x, y)
        if name.endswith("matmul"):
            return reducing.matmul(*(y, x) if name[0] == "r" else (x, y))
        # Our own functions count on a NumPy scalar taking the tensor's dtype.
        return method(*promotion.promoted(x, y.item() if isinstance(y, np.generic) else y))

    return promote


def _is_array(item: Any) -> bool:
    return isinstance(item, list | tuple) or bool(
        getattr(item, "shape", None) is not None and len(item.shape)
    )


def _get_item(x: Any, key: Any) -> Any:
    """Adds indexing by arrays of integers or of bools."""
    items = list(key) if isinstance(key, tuple) else [key]
    if not any(map(_is_array, items)):
        return operators.get_item(x, key)
    if isinstance(key, list) and any(item is None or item is ... or isinstance(item, slice) for item in key):
        return operators.get_item(x, key)
    spread = []
    for item in items:
        item = promotion.asarray(item) if _is_array(item) else item
        spread += arranging.nonzero(item) if _is_array(item) and item.dtype.is_bool else [item]
    named = sum(item is not None and item is not ... for item in spread)
    whole = [slice(None)] * (promotion.rank(x) - named)
    spread = [part for item in spread for part in (whole if item is ... else [item])]
    axes = [axis for axis, item in enumerate(spread) if item is not None and not isinstance(item, slice)]
    x = operators.get_item(
        x, tuple(slice(None) if axis in axes else item for axis, item in enumerate(spread))
    )
    places = arranging.stack(
        arranging.broadcast_arrays(*[promotion.asarray(spread[i], np.int32) for i in axes]), -1
    )
    places = array.where_v2(places < 0, places + array.gather(array.shape(x), axes), places)
    picked = array.gather_nd(arranging.moveaxis(x, axes, range(len(axes))), places)
    # Indexed axes that stand together are replaced where they stand; others come first.
    count, start = promotion.rank(places) - 1, axes[0] if axes[-1] - axes[0] < len(axes) else 0
    return arranging.moveaxis(picked, range(count), range(start, start + count))


def _reshape(a: Any, *newshape: Any, order: str = "C") -> Any:
    return arranging.reshape(a, newshape[0] if len(newshape) == 1 else nest.flatten(newshape), order)


_METHODS = {
    "T": property(arranging.transpose),
    "__pos__": elementwise.positive,
    "astype": promotion.asarray,
    "clip": elementwise.clip,
    "data": property(lambda a: a.numpy().data),
    "flatten": arranging.flatten,
    "max": reducing.amax,
    "mean": reducing.mean,
    "min": reducing.amin,
    "ravel": arranging.ravel,
    "reshape": _reshape,
    "size": property(arranging.size),
    "tolist": lambda a: np.asarray(a.numpy()).tolist(),
    "transpose": arranging.transpose,
}


@functools.cache
def _install() -> None:
    for kind in (EagerTensor, Tensor, ResourceVariable):  # A subclass first, so that it wraps plain methods.
        for name in _OPERATORS:
            if kind is Tensor or name not in ("eq", "ne"):
                setattr(kind, f"__{name}__", _promoting(name, getattr(kind, f"__{name}__")))
    for name, method in {**_METHODS, "__getitem__": _get_item}.items():
        setattr(Tensor, name, method)


def experimental_enable_numpy_behavior(
    prefer_float32: bool = False, dtype_conversion_mode: str = "legacy"
) -> None:
    if dtype_conversion_mode != "legacy":
        raise unsupported(f"`dtype_conversion_mode={dtype_conversion_mode!r}`")
    promotion.prefers_float32 = prefer_float32
    _install()
