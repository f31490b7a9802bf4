"""Turns features and labels into the matrices that the forest's ops take."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.ops.forest.settings import categorical_columns

DATA_FLOAT, DATA_CATEGORICAL = 0, 1


class DataSpec(NamedTuple):
    """The name, kind and width of each group of columns."""

    dense: list[tuple[str, int, int]]

    @property
    def dense_features_size(self) -> int:
        return sum(size for _, _, size in self.dense)

    def SerializeToString(self) -> str:
        groups = "".join(
            f"{{name: {name} original_type: {kind} size: {size}}}" for name, kind, size in self.dense
        )
        return f"dense_features_size: {self.dense_features_size} dense: [{groups}] sparse: []"

    def only(self, columns: list[int]) -> DataSpec:
        kinds = categorical_columns(self.SerializeToString())
        return DataSpec([(f"column_{column}", int(kinds[column]), 1) for column in columns])


def CastToFloat(tensor: Any) -> Any:
    if tensor.dtype.base_dtype is dtypes.string:
        return raw.ReinterpretStringToFloat(tensor)
    return math.cast(tensor, dtypes.float32)


def _dense(value: Any) -> Any:
    if isinstance(value, SparseTensor):
        raise unsupported("sparse input to tensor_forest; use tf.sparse.to_dense")
    return convert(value)


def _group(name: str, tensor: Any) -> tuple[str, int, int]:
    width = tensor.shape.with_rank(2).as_list()[1]
    if width is None:
        raise ValueError(
            f"The forest must know how many columns {name} has, but its shape is {tensor.shape}."
        )
    return name, DATA_FLOAT if tensor.dtype.is_floating else DATA_CATEGORICAL, width


def ParseDataTensorOrDict(data: Any) -> tuple[Any, None, DataSpec]:
    """The dense matrix, the sparse one and the columns. In a dict, integers and strings are categories."""
    if not isinstance(data, dict):
        data = _dense(data)
        return data, None, DataSpec([_group("dense_features", data)])
    tensors = {name: _dense(data[name]) for name in sorted(data)}
    tensors = {name: x[:, None] if x.shape.ndims == 1 else x for name, x in tensors.items()}
    spec = DataSpec([_group(name, tensor) for name, tensor in tensors.items()])
    return array.concat([CastToFloat(tensor) for tensor in tensors.values()], 1), None, spec


def ParseLabelTensorOrDict(labels: Any) -> Any:
    if isinstance(labels, dict):
        return array.concat([ParseLabelTensorOrDict(labels[name]) for name in sorted(labels)], 1)
    return math.cast(_dense(labels), dtypes.float32)
