"""Lists of tensors: what a TensorArray holds, and what a loop saves for its gradient."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call, Untraceable
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import check_indices, is_known, lax, scatter
from tfcompat.ops.control.values import ABSENT, DenseList, HostList, Leaf, items_of, join

_ELEMENT = "element_dtype: type"
_ELEMENT_AND_SHAPE = f"{_ELEMENT}; shape_type: index"
_GROWS = "resize_if_index_out_of_bounds: bool = False"


def _element_shape(given: Spec) -> Shape:
    """Reads a shape in which -1 is an unknown size, or as a scalar an unknown rank."""
    entries = None if given.rank == 0 else given.integers()
    return entries and tuple(None if n is None or n < 0 else n for n in entries)


def _zeros(k: Call, element_shape: np.ndarray, dtype: DType, count: tuple[int, ...] = ()) -> Array:
    """What stands for an item that was never written."""
    if dtype is dtypes.variant:
        return HostList(())
    if element_shape.ndim == 0 or (element_shape < 0).any():
        if count == (0,):
            shape = "<unknown>" if element_shape.ndim == 0 else element_shape.tolist()
            k.fail(
                f"TensorArray has size zero, but element shape {shape} is not fully defined."
                " Currently only static shapes are supported when packing zero-size TensorArrays."
                " Pass `element_shape` to the TensorArray."
            )
        k.fail(
            "Could not read from a TensorArray index that has not yet been written to, and the element shape"
            " is not fully defined. Pass `element_shape` to the TensorArray."
        )
    return k.xp.full(count + tuple(element_shape.tolist()), b"" if dtype is dtypes.string else 0, dtype.numpy)


def _rows(k: Call, value: DenseList, item: Leaf | None = None) -> Array:
    """The list's one buffer, which is zero if nothing was written. Its items must look like `item`."""
    if value.item is None:
        assert item is not None
        return k.xp.zeros((value.capacity, *item.shape), item.dtype)
    if value.shared == (False,) and isinstance(value.item, Leaf):
        rows = value.buffers[0]
    else:
        same = join(value.item, iter(value.buffers))
        if not hasattr(same, "shape"):
            raise Untraceable("it changes a list of lists")
        rows = k.xp.broadcast_to(same, (value.capacity, *same.shape))
    if item is not None and rows.shape[1:] != item.shape:
        raise Untraceable("the items of its TensorArray differ in shape")
    return rows


def _dense(rows: Array, size: Any = None) -> DenseList:
    count = len(rows)
    return DenseList(
        count if size is None else size, count, Leaf(rows.shape[1:], rows.dtype), (rows,), (False,)
    )


def _item_like(x: Array, start: int = 0) -> Leaf:
    if not hasattr(x, "shape"):
        raise Untraceable("it changes a list of lists")
    return Leaf(x.shape[start:], x.dtype)


def _check_positions(k: Call, indices: Array, size: Any) -> None:
    if isinstance(size, int):
        if not (is_known(indices) and indices.ndim == 0 and 0 <= int(indices) < size):
            check_indices(k, indices, size, "TensorArray index")
    else:
        inside = ((indices >= 0) & (indices < size)).all()
        k.check(inside, "TensorArray index = {} is not in [0, {})", indices, size)


def _reads_history(node: Any) -> bool:
    """A gradient reads what its loop saved, never out of range. Hundreds of checks would compile slowly."""
    source = node.inputs[0]
    return source.op.type == "While" and source.value_index > len(source.op.attrs["body"].parameters)


def _with_room(k: Call, value: Any, indices: Array, grows: bool) -> Any:
    """The list, long enough to be written at `indices`; on the host, as a Python list."""
    if not k.traced:
        items = list(items_of(value))
        if grows and indices.size:
            items += [None] * (int(indices.max()) + 1 - len(items))
        _check_positions(k, indices, len(items))
        return items
    if grows:
        if not is_known(indices):
            raise Untraceable("it writes to a TensorArray with dynamic_size=True")
        size = max(int(k.concrete(value.size)), int(indices.max(initial=-1)) + 1)
        if value.item is None:
            value = DenseList(size, size)
        elif size > value.capacity:
            rows = _rows(k, value)
            value = _dense(k.xp.pad(rows, [(0, size - len(rows))] + [(0, 0)] * (rows.ndim - 1)))
    _check_positions(k, indices, value.size)
    return value


def _stacked(k: Call, items: list[Any], element_shape: np.ndarray, dtype: DType) -> Array:
    shapes = {item.shape for item in items if item is not None}
    if len(shapes) > 1:
        k.fail(f"TensorArray has inconsistent shapes: {' and '.join(sorted(map(specs.show, shapes))[:2])}")
    if not shapes:
        return _zeros(k, element_shape, dtype, (len(items),))
    filler = _zeros(k, np.array(shapes.pop(), int), dtype)
    return np.stack([filler if item is None else item for item in items])


@op(
    "TensorListReserve",
    "element_shape: shape_type, num_elements: int32 -> handle: variant",
    _ELEMENT_AND_SHAPE,
    shape=specs.scalar,
    static=["num_elements"],
)
def _reserve(k: Call, element_shape: Array, num_elements: np.ndarray) -> Any:
    if num_elements.ndim or num_elements < 0:
        k.fail(f"The size of a TensorArray must be a scalar that is not negative, got {num_elements}")
    size = int(num_elements)
    return DenseList(size, size) if k.traced else HostList((None,) * size)


@op(
    "TensorListFromTensor",
    "tensor: element_dtype, element_shape: shape_type -> output_handle: variant",
    _ELEMENT_AND_SHAPE,
    shape=specs.scalar,
)
def _from_tensor(k: Call, tensor: Array, element_shape: Array) -> Any:
    return _dense(tensor) if k.traced else HostList(items_of(_dense(tensor)))


@op("TensorListLength", "input_handle: variant -> length: int32", shape=specs.scalar)
def _length(k: Call, value: Any) -> Any:
    return len(value.items) if isinstance(value, HostList) else value.size


def _item_shape(handle: Spec, index: Spec, element_shape: Spec) -> Any:
    specs.with_rank(index.shape, 0, "the index")
    return handle.content or _element_shape(element_shape)


@op(
    "TensorListGetItem",
    "input_handle: variant, index: int32, element_shape: int32 -> item: element_dtype",
    _ELEMENT,
    shape=_item_shape,
    static=["element_shape"],
)
def _get_item(k: Call, value: Any, index: Array, element_shape: np.ndarray, *, element_dtype: DType) -> Any:
    if not (k.traced and _reads_history(k.op)):
        _check_positions(k, index, len(value.items) if isinstance(value, HostList) else value.size)
    if isinstance(value, HostList):
        item = value.items[int(index)]
        if item is None and (element_shape < 0).any():  # Any written item shows the shape.
            element_shape = next(
                (np.array(x.shape, int) for x in value.items if x is not None), element_shape
            )
    elif value.item is None:
        item = None
    else:
        row = (
            (lambda rows: lax.dynamic_index_in_dim(rows, index, 0, False))
            if k.traced
            else (lambda rows: rows[index, ...])
        )
        parts = zip(value.buffers, value.shared, strict=True)
        item = join(value.item, (buffer if shared else row(buffer) for buffer, shared in parts))
    return _zeros(k, element_shape, element_dtype) if item is None else item


def _sum(a: Any, b: Any) -> Any:
    """Adds gradients on the host, where None is zero and a short list ends in zeros."""
    if a is None or b is None:
        return b if a is None else a
    if isinstance(a, np.ndarray):
        return np.asarray(a + b)
    short, long = sorted((items_of(a), items_of(b)), key=len)
    return HostList((*map(_sum, short, long), *long[len(short) :]))


def _item_writer(how: Any) -> Callable[..., Any]:
    def kernel(k: Call, value: Any, index: Array, item: Any, *, resize_if_index_out_of_bounds: bool) -> Any:
        if item is ABSENT or value is ABSENT:  # A branch that was not taken adds no gradient.
            return value
        value = _with_room(k, value, index, resize_if_index_out_of_bounds)
        if not k.traced:
            value[int(index)] = _sum(value[int(index)], item) if how == "add" else item
            return HostList(tuple(value))
        rows = _rows(k, value, _item_like(item))
        if not value.capacity:
            return _dense(rows, value.size)
        if how == "add":
            item = item + lax.dynamic_index_in_dim(rows, index, 0, False)
        return _dense(lax.dynamic_update_index_in_dim(rows, item, index, 0), value.size)

    return kernel


def _written_shape(handle: Spec, index: Spec, item: Spec) -> Shape:
    return specs.with_rank(index.shape, 0, "the index")


for _name, _how in (("TensorListSetItem", "set"), ("TensorListAddItem", "add")):
    op(
        _name,
        "input_handle: variant, index: int32, item: element_dtype -> output_handle: variant",
        f"{_ELEMENT}; {_GROWS}",
        shape=_written_shape,
    )(_item_writer(_how))


def _is_everything(indices: Array, value: DenseList) -> bool:
    return is_known(indices) and np.array_equal(indices, np.arange(value.capacity))


def _scatter_shape(handle: Spec, tensor: Spec, indices: Spec) -> Shape:
    sizes = specs.with_rank_at_least(tensor.shape, 1, "the value")
    specs.merge(sizes and sizes[:1], specs.with_rank(indices.shape, 1, "the indices"))
    return ()


def _scatterer(how: Any) -> Callable[..., Any]:
    def kernel(
        k: Call, value: Any, tensor: Array, indices: Array, *, resize_if_index_out_of_bounds: bool
    ) -> Any:
        value = _with_room(k, value, indices, resize_if_index_out_of_bounds)
        if not k.traced:
            for row, index in enumerate(indices.tolist()):
                value[index] = _sum(value[index] if how == "add" else None, tensor[row, ...])
            return HostList(tuple(value))
        if _is_everything(indices, value) and (how == "set" or value.item is None):
            return _dense(tensor, value.size)
        return _dense(scatter(k, _rows(k, value, _item_like(tensor, 1)), indices, tensor, how), value.size)

    return kernel


for _name, _how in (("TensorListScatterIntoExistingList", "set"), ("TensorListScatterAdd", "add")):
    op(
        _name,
        "input_handle: variant, tensor: element_dtype, indices: int32 -> output_handle: variant",
        f"{_ELEMENT}; {_GROWS}",
        shape=_scatter_shape,
    )(_scatterer(_how))


def _gather_shape(handle: Spec, indices: Spec, element_shape: Spec) -> Shape:
    return specs.concatenate(specs.with_rank(indices.shape, 1, "the indices"), _element_shape(element_shape))


@op(
    "TensorListGather",
    "input_handle: variant, indices: int32, element_shape: int32 -> values: element_dtype",
    _ELEMENT,
    shape=_gather_shape,
    static=["element_shape"],
)
def _gather(k: Call, value: Any, indices: Array, element_shape: np.ndarray, *, element_dtype: DType) -> Array:
    if not k.traced:
        items = items_of(value)
        _check_positions(k, indices, len(items))
        return _stacked(k, [items[index] for index in indices.tolist()], element_shape, element_dtype)
    _check_positions(k, indices, value.size)
    if value.item is None:
        return _zeros(k, element_shape, element_dtype, indices.shape)
    rows = _rows(k, value)
    return rows if _is_everything(indices, value) else k.xp.take(rows, indices, 0, mode="clip")


def _stack_shape(handle: Spec, element_shape: Spec, *, num_elements: int) -> Shape:
    return specs.concatenate((None if num_elements < 0 else num_elements,), _element_shape(element_shape))


@op(
    "TensorListStack",
    "input_handle: variant, element_shape: int32 -> tensor: element_dtype",
    f"{_ELEMENT}; num_elements: int = -1",
    shape=_stack_shape,
    static=["element_shape"],
)
def _stack(
    k: Call, value: Any, element_shape: np.ndarray, *, element_dtype: DType, num_elements: int
) -> Array:
    indices = np.arange(int(k.concrete(_length(k, value))), dtype=np.int32)
    if num_elements not in (-1, len(indices)):
        k.fail(
            f"Operation expected a list with {num_elements} elements"
            f" but got a list with {len(indices)} elements."
        )
    return _gather(k, value, indices, element_shape, element_dtype=element_dtype)


def _concat_shape(handle: Spec, element_shape: Spec, leading_dims: Spec) -> list[Shape]:
    sizes = _element_shape(element_shape)
    return [(None, *sizes[1:]) if sizes else None, (None,)]


@op(
    "TensorListConcatV2",
    "input_handle: variant, element_shape: shape_type, leading_dims: int64"
    " -> tensor: element_dtype, lengths: int64",
    _ELEMENT_AND_SHAPE,
    shape=_concat_shape,
    static=["element_shape", "leading_dims"],
)
def _concat(
    k: Call, value: Any, element_shape: np.ndarray, leading_dims: np.ndarray, *, element_dtype: DType
) -> Any:
    """`leading_dims`, if it is not empty, gives the lengths of items that were never written."""
    if k.traced:
        if value.item is None:
            raise Untraceable("it joins a TensorArray that was never written")
        rows = _rows(k, value)[: len(leading_dims) or int(k.concrete(value.size))]
        if rows.ndim > 1:
            return rows.reshape(rows.shape[0] * rows.shape[1], *rows.shape[2:]), np.full(
                len(rows), rows.shape[1]
            )
    items = [np.empty(())] if k.traced else items_of(value)
    tails = {item.shape[1:] if item.ndim else None for item in items if item is not None}
    if None in tails:
        index = next(i for i, item in enumerate(items) if item is not None and not item.ndim)
        k.fail(f"Concat saw a scalar shape at index {index} but requires at least vectors")
    if len(tails) > 1:
        k.fail("TensorArray has inconsistent shapes: concat needs them to agree after the first axis")
    tail: Any = tails.pop() if tails else element_shape[1:] if element_shape.ndim else [-1]
    first = element_shape.ravel()[:1].tolist() or [-1]
    lengths = leading_dims.tolist() or first * len(items)
    parts = [
        _zeros(k, np.array([length, *tail]), element_dtype) if item is None else item
        for item, length in zip(items, lengths, strict=False)
    ]
    return np.concatenate(parts or [_zeros(k, np.array([0, *tail]), element_dtype)]), [
        len(part) for part in parts
    ]


@op(
    "TensorListSplit",
    "tensor: element_dtype, element_shape: shape_type, lengths: int64 -> output_handle: variant",
    _ELEMENT_AND_SHAPE,
    shape=specs.scalar,
    static=["lengths"],
)
def _split(k: Call, tensor: Array, element_shape: Array, lengths: np.ndarray) -> Any:
    if lengths.ndim != 1:
        k.fail(f"Expected lengths to be a vector, received shape: {specs.show(lengths.shape)}")
    if not tensor.ndim:
        k.fail("Expected value to be at least a vector, but received shape: []")
    if (lengths < 0).any():
        k.fail(f"Expected lengths that are not negative, got {lengths}")
    if lengths.sum() != len(tensor):
        k.fail(
            f"Expected sum of lengths to be equal to values.shape[0], but sum of lengths is {lengths.sum()}"
            f" and value's shape is: {specs.show(tensor.shape)}"
        )
    if not k.traced:
        return HostList(tuple(np.split(tensor, np.cumsum(lengths))[:-1]))
    if len(set(lengths.tolist())) != 1:
        raise Untraceable("the items of its TensorArray differ in shape")
    return _dense(tensor.reshape(len(lengths), int(lengths[0]), *tensor.shape[1:]))


@op("TensorListZerosLike", "input_handle: variant -> output_handle: variant", shape=specs.scalar)
def _zeros_like(k: Call, value: Any) -> Any:
    if isinstance(value, HostList):
        return HostList((None,) * len(value.items))
    return dataclasses.replace(value, item=None, buffers=(), shared=())


@op("TensorListAdd", "x: variant, y: variant -> z: variant", shape=specs.scalar)
def _add(k: Call, x: Any, y: Any) -> Any:
    if not k.traced:
        return _sum(x, y)
    if x.capacity != y.capacity:
        raise Untraceable("it adds the gradients of a TensorArray that grows")
    if x.item is None or y.item is None:
        return y if x.item is None else x
    rows = _rows(k, x)
    return _dense(rows + _rows(k, y, _item_like(rows, 1)), x.size)
