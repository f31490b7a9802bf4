"""map_fn, scan and the folds: loops over the first axis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders.control.loops import while_loop
from tfcompat.builders.control.tensor_array import TensorArray
from tfcompat.framework import nest, numbering, specs
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor


class _Rows:
    """The rows of a structure of tensors that have one length."""

    def __init__(self, fn: Any, elems: Any) -> None:
        if not callable(fn):
            raise TypeError("fn must be callable.")
        if isinstance(elems, SparseTensor):
            raise TypeError(
                "To map over the values of a sparse tensor, build a SparseTensor from fn(input.values)."
            )
        self.structure = elems
        self.tensors: list[Any] = [convert(tensor, name="elem") for tensor in nest.flatten(elems)]
        if any(tensor.sizes == () for tensor in self.tensors):
            raise ValueError("elements in elems must be 1+ dimensional Tensors, not scalars")
        lengths = {tensor.sizes[0] for tensor in self.tensors if tensor.sizes} - {None}
        if len(lengths) > 1:
            raise ValueError(f"The tensors of elems differ in length: {sorted(lengths)}")
        self.known_length = lengths.pop() if lengths else None
        self.length = raw.Shape(self.tensors[0])[0] if self.known_length is None else self.known_length
        self._arrays = [TensorArray(tensor.dtype, self.length).unstack(tensor) for tensor in self.tensors]

    def read(self, index: Any) -> Any:
        return nest.pack_sequence_as(self.structure, [array.read(index) for array in self._arrays])

    def loop(self, body: Callable[..., Any], start: tuple[Any, ...], back_prop: bool) -> Any:
        """Runs until the first variable reaches the length. TensorFlow's loop has a second counter."""
        numbering.skip(9 if self.known_length is None else 11)
        result = while_loop(lambda done, *_: done < self.length, body, start, back_prop=back_prop)
        numbering.skip(2)
        return result

    def stack(self, structure: Any, arrays: list[TensorArray]) -> Any:
        stacked = [array.stack() for array in arrays]
        for tensor in stacked:
            if tensor.sizes:
                tensor.sizes = specs.merge(tensor.sizes, (self.known_length, *tensor.sizes[1:]))
        return nest.pack_sequence_as(structure, stacked)


def _written(arrays: list[TensorArray], index: Any, structure: Any, result: Any) -> list[TensorArray]:
    nest.assert_same_structure(structure, result, check_types=False)
    return [array.write(index, value) for array, value in zip(arrays, nest.flatten(result), strict=True)]


def map_fn(
    fn: Callable[..., Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    with name_scope(name, "map", nest.flatten(elems)):
        rows = _Rows(fn, elems)
        structure = elems if dtype is None else dtype
        kinds = [tensor.dtype for tensor in rows.tensors] if dtype is None else nest.flatten(dtype)

        def step(i: Any, arrays: list[TensorArray]) -> Any:
            written = _written(arrays, i, structure, fn(rows.read(i)))
            return i + 1, written

        empty = [TensorArray(kind, rows.length, infer_shape=infer_shape) for kind in kinds]
        _, arrays = rows.loop(step, (0, empty), back_prop)
        return rows.stack(structure, arrays)


def _accumulate(
    fn: Callable[..., Any],
    rows: _Rows,
    initializer: Any,
    reverse: bool,
    back_prop: bool,
    infer_shape: bool | None,
) -> Any:
    """The last accumulator, or with `infer_shape` set, all of them stacked."""

    def place(done: Any) -> Any:
        return rows.length - 1 - done if reverse else done

    first = rows.read(place(0)) if initializer is None else nest.map_structure(convert, initializer)
    kept = [] if infer_shape is None else nest.flatten(first)
    arrays = [
        TensorArray(
            x.dtype,
            rows.length,
            element_shape=x.shape if infer_shape else None,
            infer_shape=bool(infer_shape),
        )
        for x in kept
    ]
    if initializer is None and arrays:
        arrays = _written(arrays, place(0), first, first)

    def step(done: Any, total: Any, arrays: list[TensorArray]) -> Any:
        index = place(done)
        total = fn(total, rows.read(index))
        nest.assert_same_structure(first, total, check_types=False)
        total = nest.pack_sequence_as(first, nest.flatten(total))
        return done + 1, total, arrays and _written(arrays, index, first, total)

    start = (int(initializer is None), first, arrays)
    _, total, arrays = rows.loop(step, start, back_prop)
    return total if infer_shape is None else rows.stack(first, arrays)


def scan(
    fn: Callable[..., Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "scan", nest.flatten(elems)):
        return _accumulate(fn, _Rows(fn, elems), initializer, reverse, back_prop, bool(infer_shape))


def foldl(
    fn: Callable[..., Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "foldl", nest.flatten(elems)):
        return _accumulate(fn, _Rows(fn, elems), initializer, False, back_prop, None)


def foldr(
    fn: Callable[..., Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "foldr", nest.flatten(elems)):
        return _accumulate(fn, _Rows(fn, elems), initializer, True, back_prop, None)
