"""What the string ops share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec


def host_op(name: str, arguments: str, attrs: str = "", shape: Any = specs.like_first, **options: Any) -> Any:
    """Registers a kernel that runs on the host and passes no gradient."""
    no_gradient(name)
    return op(name, arguments, attrs, shape=shape, on="host", **options)


def packed(items: Sequence[Any], shape: Sequence[int] = (-1,), dtype: Any = object) -> np.ndarray:
    """An object array keeps the trailing zero bytes that NumPy's own strings drop."""
    return np.array(items, dtype).reshape(shape)


def mapped(function: Callable[..., Any], *arrays: np.ndarray, dtype: Any = object) -> np.ndarray:
    together = np.broadcast_arrays(*arrays) if len(arrays) > 1 else arrays
    return packed(list(map(function, *[x.ravel().tolist() for x in together])), together[0].shape, dtype)


def as_bytes(attr: str) -> bytes:
    return attr.encode("utf-8", "surrogateescape")


def shown(text: bytes, limit: int = 200) -> str:
    return text[:limit].decode("utf-8", "backslashreplace") + ("..." if len(text) > limit else "")


def scalars(*inputs: Spec) -> Shape:
    for each in inputs:
        specs.with_rank(each.shape, 0)
    return ()


def first_with_scalars(first: Spec, *others: Spec) -> Shape:
    scalars(*others)
    return first.shape


def as_sparse(rows: Sequence[Sequence[Any]], dtype: Any) -> list[np.ndarray]:
    """The indices, values and dense shape of rows of unequal length."""
    lengths = np.array([len(row) for row in rows], np.int64)
    row_ids = np.repeat(np.arange(len(rows)), lengths)
    columns = np.arange(row_ids.size) - (np.cumsum(lengths) - lengths)[row_ids]
    values = packed([item for row in rows for item in row], dtype=dtype)
    return [np.stack([row_ids, columns], 1), values, np.array([len(rows), lengths.max(initial=0)])]
