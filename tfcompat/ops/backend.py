"""JAX, imported on first use, and the few things that it and NumPy spell differently."""

from __future__ import annotations

import contextvars
import importlib
import math
from typing import Any, Literal

import numpy as np

from tfcompat.framework.call import Array, Call


class _Lazy:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = vars(self)[name] = getattr(importlib.import_module(self._module), name)
        return value


jax: Any = _Lazy("jax")
jnp: Any = _Lazy("jax.numpy")
lax: Any = _Lazy("jax.lax")
_special: dict[bool, Any] = {False: _Lazy("scipy.special"), True: _Lazy("jax.scipy.special")}

Combine = Literal["set", "add", "subtract", "multiply", "divide", "min", "max"]
_UFUNCS = {"min": "minimum", "max": "maximum"}
_WIDER = {"f": np.float64, "F": np.complex128}
_SHORT_SUM = 128
_LEAST_FENCED_BYTES = 4096
# Of products and convolutions. On a GPU "high" means TensorFloat-32.
PRODUCT_PRECISION = contextvars.ContextVar("product_precision", default="highest")


def special(k: Call) -> Any:
    """`scipy.special` or `jax.scipy.special`."""
    return _special[k.traced]


def on_cpu() -> bool:
    return bool(jax.default_backend() == "cpu")


def is_known(x: Array) -> bool:
    return isinstance(x, np.ndarray | np.generic)


def fenced(x: Array) -> Array:
    """Keeps XLA from fusing what makes `x` into each of its uses.

    A small array gains nothing, and a barrier in a loop of under 1 KB crashes XLA's CPU backend.
    """
    is_large = not is_known(x) and x.size * x.dtype.itemsize >= _LEAST_FENCED_BYTES
    return lax.optimization_barrier(x) if is_large else x


def total(x: Array, axes: tuple[int, ...], keepdims: bool = False) -> Array:
    """A sum in the dtype of `x`. NumPy adds one row at a time, so long sums get double precision there."""
    wide = _WIDER.get(x.dtype.char) if is_known(x) else None
    if wide is None or math.prod(x.shape[axis] for axis in axes) <= _SHORT_SUM:
        return x.sum(axes, dtype=x.dtype, keepdims=keepdims)
    return x.sum(axes, dtype=wide, keepdims=keepdims).astype(x.dtype)


def scatter(k: Call, x: Array, index: Any, updates: Array, how: Combine = "set") -> Array:
    """A copy of `x` with `updates` combined into `x[index]`. Under JAX, an index past the end is dropped."""
    if k.traced:
        return getattr(jnp.asarray(x).at[index], how)(updates, mode="drop")
    result = np.array(x)
    if how == "set":
        result[index] = updates
    else:
        getattr(np, _UFUNCS.get(how, how)).at(result, index, updates)
    return result


def check_indices(k: Call, indices: Array, limit: int, what: str = "indices", low: int = 0) -> None:
    """Fails the run, naming the first offender, unless every index is in [low, limit)."""
    if not indices.size:
        return
    xp = np if is_known(indices) else k.xp
    flat, shape = indices.ravel(), indices.shape
    if flat.dtype.itemsize < 4:
        flat = flat.astype(np.int32)
    limit = min(limit, int(np.iinfo(flat.dtype).max))
    bad = (flat < low) | (flat >= limit)
    if xp is np and not bad.any():
        return

    def message(values: np.ndarray) -> str:
        position = int(np.argmax((values < low) | (values >= limit)))
        place = ",".join(map(str, np.unravel_index(position, shape)))
        return f"{what}{place and f'[{place}]'} = {values[position]} is not in [{low}, {limit})"

    k.check(~bad.any(), message, flat)
