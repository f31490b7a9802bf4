"""What TensorFlow 2's `tf.shape` gives for a ragged tensor, and the functions that take it as a shape."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.ragged import elementwise
from tfcompat.builders.ragged.tensor import is_ragged, rank_of
from tfcompat.framework import dispatch, dtypes
from tfcompat.framework.locations import unsupported
from tfcompat.framework.static_values import constant_value


class DynamicRaggedShape:
    """Holds a tensor of this shape."""

    def __init__(self, tensor: Any, out_type: Any = None) -> None:
        self._tensor, self.dtype, self.rank = tensor, out_type or dtypes.int32, rank_of(tensor)
        self.num_row_partitions = tensor.ragged_rank

    @property
    def inner_shape(self) -> Any:
        return array.shape(self._tensor.flat_values, out_type=self.dtype)

    def is_uniform(self, axis: int) -> bool:
        return not 0 < axis <= self.num_row_partitions or self._tensor.shape.as_list()[axis] is not None

    def static_lengths(self, ragged_lengths: bool = True) -> list[Any]:
        """For a ragged axis, the lengths of its rows if they are known and asked for."""
        sizes = self._tensor.shape.as_list()
        for axis, lengths in enumerate(self._tensor.nested_row_lengths() if ragged_lengths else (), 1):
            if sizes[axis] is None and (known := constant_value(lengths)) is not None:
                sizes[axis] = tuple(known.tolist())
        return sizes

    def _leading(self, rank: int) -> Any:
        inner, values = rank - self.num_row_partitions, self._tensor.flat_values
        if inner >= 1:
            return self._filled(array.zeros(array.shape(values)[:inner], dtypes.bool))
        if rank < 2:
            return array.stack([self[0]])[:rank]
        splits = self._tensor.nested_row_splits[: rank - 1]
        return self._tensor.from_nested_row_splits(array.zeros(splits[-1][-1:], dtypes.bool), splits)

    def _filled(self, flat_values: Any) -> Any:
        return self._tensor.with_flat_values(flat_values)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            axes = range(self.rank)[index]
            if axes.start or axes.step != 1:
                raise unsupported("a slice of a ragged shape that does not start at its first axis")
            leading = self._leading(len(axes))
            return DynamicRaggedShape(leading, self.dtype) if is_ragged(leading) else leading
        axis, inner = range(self.rank)[index], self.num_row_partitions
        if not self.is_uniform(axis):
            raise ValueError(f"Index {index} is not uniform")
        if axis > inner:
            return self.inner_shape[axis - inner]
        return math.cast(self._tensor.shape.as_list()[axis] if axis else self._tensor.nrows(), self.dtype)

    def __repr__(self) -> str:
        lengths = self.static_lengths()
        return f"<DynamicRaggedShape lengths={lengths} num_row_partitions={self.num_row_partitions}>"


class _ShapeDispatcher(dispatch.GlobalOpDispatcher):
    def handle(self, op: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        shape = next((x for x in (*args, *kwargs.values()) if isinstance(x, DynamicRaggedShape)), None)
        original = inspect.unwrap(op)
        if shape is None or original not in (
            array.zeros,
            array.ones,
            array.fill,
            array.reshape,
            array.broadcast_to,
        ):
            return self.NOT_SUPPORTED
        given = inspect.signature(op).bind(*args, **kwargs).arguments
        if original is array.broadcast_to:
            x = given["input"]
            return elementwise.apply(
                lambda values, like: array.broadcast_to(values, array.shape(like)), x, shape._tensor
            )
        flat = {
            k: shape.inner_shape if x is shape else getattr(x, "flat_values", x) for k, x in given.items()
        }
        return shape._filled(op(**flat))


_ShapeDispatcher().register()
