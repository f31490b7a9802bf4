"""TensorArray: a list of tensors that loops carry as one value, its `flow`."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes, errors, numbering, specs
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.specs import Shape
from tfcompat.framework.static_values import evaluate


class TensorArray:
    """Reading never clears an item and the runtime places it, so those arguments change nothing."""

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Any = None,
        flow: Any = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if handle is not None and flow is None:
            raise ValueError("If handle is provided, flow must also be provided")
        if (flow is None) == (size is None):
            raise ValueError("Size must be provided if handle is not provided, and only then")
        self.dtype, self.dynamic_size = dtypes.as_dtype(dtype).base_dtype, bool(dynamic_size)
        self._infer_shape = infer_shape
        self._sizes: list[Shape] = [
            as_shape(element_shape).sizes
        ]  # Shared with the arrays that follow from this.
        self._length: int | None = None
        with name_scope(name, "TensorArray", [size, flow]) as scope:
            if flow is None:
                size = convert(size, dtypes.int32, "size")
                flow = raw.TensorListReserve(self._shape_tensor(), size, element_dtype=self.dtype, name=scope)
                if not dynamic_size and (known := evaluate(size)) is not None and known.ndim == 0:
                    self._length = int(known)
        if flow.dtype is not dtypes.variant:
            raise TypeError(f"flow must be the flow of a TensorArray, but is {flow!r}")
        self.flow = self._first_flow = flow

    @property
    def handle(self) -> Any:
        """The flow holds the whole array, so it serves as the handle too."""
        return self.flow

    @property
    def element_shape(self) -> TensorShape:
        return TensorShape.of(self._sizes[0])

    def with_flow(self, flow: Any) -> TensorArray:
        following = copy.copy(self)
        following.flow = flow
        return following

    def _shape_tensor(self) -> Any:
        sizes = self._sizes[0]
        with numbering.counted_as(0):
            return constant(
                np.array(-1 if sizes is None else [-1 if n is None else n for n in sizes], np.int32)
            )

    def _count_handle(self) -> None:
        """TensorFlow's ops take a handle beside the flow, which enters a body like any other tensor."""
        numbering.cross(self._first_flow, key=("handle", id(self._first_flow)))

    def _item(self, value: Any, stacked: bool = False) -> Any:
        """Converts what is written, and learns the items' shape from it."""
        value = convert(value, name="value", preferred_dtype=self.dtype)
        if value.dtype.base_dtype is not self.dtype:
            raise ValueError(
                f"TensorArray dtype is {self.dtype.name} but Op is trying to write dtype {value.dtype.name}"
            )
        sizes = value.sizes[1:] if stacked and value.sizes else None if stacked else value.sizes
        if not specs.compatible(self._sizes[0], sizes):
            raise ValueError(
                f"Inconsistent shapes: saw {TensorShape.of(sizes)} but expected {self.element_shape}"
            )
        if self._infer_shape:
            self._sizes[0] = specs.merge(self._sizes[0], sizes)
        return value

    def mark_used(self) -> None:
        """Silences TensorFlow's warning about an unused result, which we never give."""

    def identity(self) -> TensorArray:
        return self.with_flow(raw.Identity(self.flow))

    def size(self, name: str | None = None) -> Any:
        if self._length is not None:
            return constant(self._length, name=name or "TensorArraySizeV3")
        return raw.TensorListLength(self.flow, name=name or "TensorArraySizeV3")

    def read(self, index: Any, name: str | None = None) -> Any:
        self._count_handle()
        with name_scope(name, "TensorArrayReadV3", [self.flow, index]) as scope:
            return raw.TensorListGetItem(
                self.flow, index, self._shape_tensor(), element_dtype=self.dtype, name=scope
            )

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        self._count_handle()
        with name_scope(name, "TensorArrayWrite", [self.flow, index, value]):
            item, grows = self._item(value), self.dynamic_size
            return self.with_flow(
                raw.TensorListSetItem(self.flow, index, item, resize_if_index_out_of_bounds=grows)
            )

    def stack(self, name: str | None = None) -> Any:
        if context.executing_eagerly() and not specs.is_known(self._sizes[0]) and not int(self.size()):
            return constant([], self.dtype)
        self._count_handle()
        numbering.skip(4)  # TensorFlow gathers a range up to the size.
        with name_scope(name, "TensorArrayStack", [self.flow]):
            shape = self._shape_tensor()
            return raw.TensorListStack(
                self.flow,
                shape,
                element_dtype=self.dtype,
                num_elements=self._length,
                name="TensorArrayGatherV3",
            )

    def gather(self, indices: Any, name: str | None = None) -> Any:
        self._count_handle()
        with name_scope(name, "TensorArrayGatherV3", [self.flow, indices]) as scope:
            return raw.TensorListGather(
                self.flow, indices, self._shape_tensor(), element_dtype=self.dtype, name=scope
            )

    def concat(self, name: str | None = None) -> Any:
        self._count_handle()
        with name_scope(name, "TensorArrayConcatV3", [self.flow]) as scope:
            shape, unset = self._shape_tensor(), np.zeros(0, np.int64)
            return raw.TensorListConcatV2(self.flow, shape, unset, element_dtype=self.dtype, name=scope)[0]

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        with name_scope(name, "TensorArrayUnstack", [self.flow, value]):
            value = self._item(value, stacked=True)
            return self.scatter(raw.Range(0, raw.Shape(value)[0], 1), value)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        self._count_handle()
        with name_scope(name, "TensorArrayScatter", [self.flow, indices, value]):
            rows, grows = self._item(value, stacked=True), self.dynamic_size
            return self.with_flow(
                raw.TensorListScatterIntoExistingList(
                    self.flow, rows, indices, resize_if_index_out_of_bounds=grows
                )
            )

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        self._count_handle()
        with name_scope(name, "TensorArraySplit", [self.flow, value, lengths]):
            value = convert(value, self.dtype, "value")
            lengths = convert(lengths, name="lengths")
            known = evaluate(lengths)
            if known is not None and known.ndim == 1:
                if self._infer_shape and value.sizes and len(set(known.tolist())) == 1:
                    self._sizes[0] = specs.merge(self._sizes[0], (int(known[0]), *value.sizes[1:]))
                if self._length not in (None, len(known)) and value.sizes and known.sum() == value.sizes[0]:
                    raise errors.InvalidArgumentError(
                        None,
                        None,
                        f"TensorArray's size is not equal to the size of lengths ({self._length} vs."
                        f" {len(known)}), and the TensorArray is not marked as dynamically resizeable",
                    )
            flow = raw.TensorListSplit(value, self._shape_tensor(), raw.Cast(lengths, DstT=dtypes.int64))
        pieces = self.with_flow(flow)
        pieces._length = None
        return pieces

    def close(self, name: str | None = None) -> Any:
        """The items are freed with the flow, so there is nothing left to do."""
        return raw.NoOp(name=name)


def build_ta_with_new_flow(old_ta: TensorArray, flow: Any) -> TensorArray:
    return old_ta.with_flow(flow)
