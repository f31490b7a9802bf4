"""A variable that is stored in parts, and the functions that choose how many."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert, register_tensor_conversion_function
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import TensorShape, as_shape

Partitioner = Callable[..., list[int]]


class _PartitionInfo:
    """Tells an initializer which part of the whole it is filling."""

    def __init__(self, full_shape: Sequence[int], var_offset: Sequence[int]) -> None:
        if not (isinstance(full_shape, list | tuple) and isinstance(var_offset, list | tuple)):
            raise TypeError(
                f"`full_shape` and `var_offset` must be sequences, got {full_shape!r} and {var_offset!r}"
            )
        if len(var_offset) != len(full_shape) or not all(0 <= i < n for i, n in zip(var_offset, full_shape)):
            raise ValueError(f"The offset {var_offset} does not lie within the shape {full_shape}")
        self.full_shape, self.var_offset = full_shape, var_offset

    def single_slice_dim(self, shape: Sequence[int]) -> int | None:
        """The axis along which a part of this shape is cut, or None if it is the whole."""
        if not isinstance(shape, list | tuple):
            raise TypeError(f"`shape` must be a sequence, got {shape!r}")
        if len(shape) != len(self.full_shape) or any(
            start + n > whole for start, n, whole in zip(self.var_offset, shape, self.full_shape)
        ):
            raise ValueError(
                f"A part of shape {shape} at {self.var_offset} does not fit in {self.full_shape}"
            )
        axes = [axis for axis, whole in enumerate(self.full_shape) if shape[axis] != whole]
        if len(axes) > 1:
            raise ValueError(
                f"A part of shape {shape} is cut from {self.full_shape} along more than one axis"
            )
        return axes[0] if axes else None

    def single_offset(self, shape: Sequence[int]) -> int:
        axis = self.single_slice_dim(shape)
        return 0 if axis is None else self.var_offset[axis]


def counts_from(partitioner: Any, shape: TensorShape, dtype: Any) -> list[int]:
    """How many parts the partitioner wants along each axis."""
    if not callable(partitioner):
        raise ValueError(f"Partitioner must be callable, but received: {partitioner}")
    if not shape.is_fully_defined():
        raise ValueError(
            f"Shape of a new partitioned variable must be fully defined, but instead was {shape}."
        )
    if not shape.ndims:
        raise ValueError("A partitioned Variable must have rank at least 1")
    counts = partitioner(shape=shape, dtype=dtype)
    if not isinstance(counts, Sequence) or len(counts) != shape.ndims or any(n < 1 for n in counts):
        raise ValueError(
            f"Partitioner must return a positive count for each axis of {shape}, but returned {counts}"
        )
    if sum(n > 1 for n in counts) > 1:
        raise ValueError(
            f"Can only slice a variable along one dimension: shape: {shape}, partitioning: {counts}"
        )
    return [int(n) for n in counts]


def extents(sizes: list[int], counts: list[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Each part's offset and shape. The first parts take what is left over."""
    axis = counts.index(max(counts))
    if counts[axis] > sizes[axis]:
        raise ValueError(f"Cannot cut an axis of length {sizes[axis]} into {counts[axis]} parts")
    least, extra = divmod(sizes[axis], counts[axis])
    for index in range(counts[axis]):
        offset, shape = [0] * len(sizes), list(sizes)
        offset[axis], shape[axis] = index * least + min(index, extra), least + (index < extra)
        yield offset, shape


class PartitionedVariable:
    """Iterates over its parts, and converts to their concatenation."""

    def __init__(self, name: str, shape: Any, dtype: Any, variable_list: Any, partitions: Any) -> None:
        if not isinstance(variable_list, list | tuple) or not isinstance(partitions, list | tuple):
            raise TypeError(
                f"variable_list and partitions must be lists, got {variable_list!r} and {partitions!r}"
            )
        if not variable_list:
            raise ValueError("variable_list may not be empty")
        if any(count < 1 for count in partitions):
            raise ValueError(f"partition values must be positive: {partitions}")
        if len(shape) != len(partitions):
            raise ValueError(f"len(shape) != len(partitions): {shape} vs. {partitions}")
        for part in variable_list:
            info = part._get_save_slice_info()
            if info is None:
                raise ValueError(
                    f"All variables must have a save_slice_info available, but {part.name} has none"
                )
            if info.full_shape != shape:
                raise ValueError(
                    f"All variables' full shapes must match shape: {shape}; but got {info.full_shape}"
                )
        self._variable_list = sorted(variable_list, key=lambda part: part._get_save_slice_info().var_offset)
        self._name, self._shape, self._dtype, self._partitions = name, shape, dtype, partitions

    name = property(lambda self: self._name)
    dtype = property(lambda self: self._dtype)
    shape = property(lambda self: self._shape)
    _distribute_strategy = None

    def get_shape(self) -> Any:
        return self._shape

    def __iter__(self) -> Iterator[Any]:
        return iter(self._variable_list)

    def __len__(self) -> int:
        self._axis()
        return len(self._variable_list)

    def _get_variable_list(self) -> list[Any]:
        return self._variable_list

    def _get_partitions(self) -> Any:
        return self._partitions

    def _axis(self) -> int:
        axes = [axis for axis, count in enumerate(self._partitions) if count > 1]
        if len(axes) > 1:
            raise NotImplementedError(f"Cannot use a variable that is cut along more than one axis: {axes}")
        return axes[0] if axes else 0

    def _concat(self) -> Any:
        whole = self._variable_list[0]
        if len(self) > 1:
            with scopes.name_scope(f"{self._name}/ConcatPartitions/"):
                whole = raw.ConcatV2(self._variable_list, self._axis(), name="concat")
        with scopes.name_scope(None):
            return raw.Identity(whole, name=self._name)

    def as_tensor(self) -> Any:
        """As in TensorFlow, the concatenation does not wait for the open control dependencies."""
        with scopes.control_dependencies(None):
            return self._concat()

    def _write(
        self, method: str, value: Any, use_locking: bool, name: str | None, read_value: bool
    ) -> list[Any]:
        if isinstance(value, list | PartitionedVariable):
            values = list(value)
            if len(values) != len(self):
                raise ValueError(f"{self._name} has {len(self)} parts, but was given {len(values)} values")
        else:
            axis = self._axis()
            sizes = convert([part.shape.as_list()[axis] for part in self])
            values = raw.SplitV(convert(value, self._dtype), sizes, axis, num_split=len(self), name="split")
        return [
            getattr(part, method)(
                piece, use_locking=use_locking, name=name and f"{name}_{index}", read_value=read_value
            )
            for index, (part, piece) in enumerate(zip(self, values, strict=True))
        ]

    def assign(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("assign", value, use_locking, name, read_value)

    def assign_add(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("assign_add", value, use_locking, name, read_value)

    def assign_sub(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("assign_sub", value, use_locking, name, read_value)


def _to_tensor(
    value: PartitionedVariable, dtype: Any = None, name: str | None = None, as_ref: bool = False
) -> Any:
    if as_ref:
        raise NotImplementedError("PartitionedVariable doesn't support being used as a reference.")
    return value.as_tensor()


register_tensor_conversion_function(PartitionedVariable, _to_tensor)


def _along(axis: int, count: Callable[[list[int], Any], int]) -> Partitioner:
    def partitioner(shape: Any, dtype: Any = None) -> list[int]:
        sizes: list[Any] = as_shape(shape).as_list()
        if None in sizes or not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"Cannot partition a variable of shape {sizes} along axis {axis}")
        counts = [1] * len(sizes)
        counts[axis] = count(sizes, dtype)
        return counts

    return partitioner


def _bytes(sizes: list[int], dtype: Any, bytes_per_string: int) -> int:
    dtype = dtypes.as_dtype(dtype).base_dtype
    return math.prod(sizes) * (bytes_per_string if dtype is dtypes.string else dtype.size)


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Partitioner:
    return _along(axis, lambda sizes, dtype: min(num_shards, sizes[axis]))


def variable_axis_size_partitioner(
    max_shard_bytes: int, axis: int = 0, bytes_per_string_element: int = 16, max_shards: int | None = None
) -> Partitioner:
    """As few parts as keep each within `max_shard_bytes`, unless a single slice is larger than that."""
    if max_shard_bytes < 1 or bytes_per_string_element < 1:
        raise ValueError("Both max_shard_bytes and bytes_per_string_element must be positive.")
    if max_shards and max_shards < 1:
        raise ValueError("max_shards must be positive.")

    def count(sizes: list[int], dtype: Any) -> int:
        slice_bytes = _bytes(sizes, dtype, bytes_per_string_element) / sizes[axis]
        needed = math.ceil(sizes[axis] / max(1, max_shard_bytes // slice_bytes))
        return min(needed, max_shards or needed)

    return _along(axis, count)


def min_max_variable_partitioner(
    max_partitions: int = 1,
    axis: int = 0,
    min_slice_size: int = 256 << 10,
    bytes_per_string_element: int = 16,
) -> Partitioner:
    """One part for each `min_slice_size` bytes, up to `max_partitions`."""

    def count(sizes: list[int], dtype: Any) -> int:
        wanted = math.ceil(_bytes(sizes, dtype, bytes_per_string_element) / min_slice_size)
        return max(1, min(wanted, sizes[axis], max_partitions))

    return _along(axis, count)
