"""Assignment to a strided slice of a variable, of either kind."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.call import Array, Call, Handle, Ref
from tfcompat.framework.registry import op
from tfcompat.ops.array import strided
from tfcompat.ops.array.slicing import written_bounds
from tfcompat.ops.state import cells


def _assign_slice(
    k: Call, variable: Ref | Handle, begin: Array, end: Array, strides: Array, value: Array
) -> Any:
    whole = cells.read_as(k, variable, value.dtype)
    k.write(variable, strided.write(k, whole, begin, end, strides, value))
    return variable


for _name, _variable, _output in (
    ("StridedSliceAssign", "Ref(T)", "output_ref: Ref(T)"),
    ("ResourceStridedSliceAssign", "resource", ""),
):
    op(
        _name,
        f"ref: {_variable}, begin: Index, end: Index, strides: Index, value: T -> {_output}",
        f"T: type; Index: index; {strided.MASK_ATTRS}",
        shape=lambda variable, *others: cells.held_shape(variable, others[-1].dtype),
        static=written_bounds,
        effect="update",
    )(_assign_slice)
