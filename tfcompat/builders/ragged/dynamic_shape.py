"""What TensorFlow 2's `tf.shape` gives for a ragged tensor."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.ragged.tensor import rank_of
from tfcompat.framework import dtypes
from tfcompat.framework.locations import unsupported


class DynamicRaggedShape:
    """Offers the rank, and the size of each axis that is not ragged."""

    def __init__(self, tensor: Any, out_type: Any = None) -> None:
        self._tensor, self.dtype, self.rank = tensor, out_type or dtypes.int32, rank_of(tensor)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int):
            raise unsupported("slices of the shape of a RaggedTensor")
        axis, inner = range(self.rank)[index], self._tensor.ragged_rank
        if axis == 0:
            size = self._tensor.nrows()
        elif axis > inner:
            size = array.shape(self._tensor.flat_values)[axis - inner]
        elif (size := self._tensor.shape.as_list()[axis]) is None:
            raise ValueError(f"Index {index} is not uniform")
        return math.cast(size, self.dtype)
