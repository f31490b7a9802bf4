"""How a program describes the features of an Example, and the op arguments that a description becomes."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Mapping
from typing import Any

from tfcompat.builders import array, sparse
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import Tensor
from tfcompat.pipelines.parsing.ragged import RaggedFeature, assembled, keys_of


class VarLenFeature(collections.namedtuple("VarLenFeature", "dtype")):
    """Any number of values, parsed into a SparseTensor."""


class FixedLenFeature(
    collections.namedtuple("FixedLenFeature", "shape dtype default_value", defaults=[None])
):
    """Exactly the values of `shape`. It is required unless it has a default."""


class FixedLenSequenceFeature(
    collections.namedtuple(
        "FixedLenSequenceFeature", "shape dtype allow_missing default_value", defaults=[False, None]
    )
):
    """Any number of blocks of `shape`. In a batch, `default_value` pads the shorter rows."""


class SparseFeature(
    collections.namedtuple("SparseFeature", "index_key value_key dtype size already_sorted", defaults=[False])
):
    """A SparseTensor whose indices and values are stored under keys of their own."""


def _index_keys(feature: SparseFeature) -> list[str]:
    return [feature.index_key] if isinstance(feature.index_key, str) else list(feature.index_key)


class Layout:
    """The features of one description, as the parallel lists that the ops take.

    `padded` says that a FixedLenSequenceFeature lives in one Feature, and not in a FeatureList.
    """

    def __init__(
        self, features: Mapping[str, Any] | None, allowed: tuple[type, ...], padded: bool = False
    ) -> None:
        self.features = dict(sorted((features or {}).items()))
        self.sparse: dict[str, Any] = {}
        self.dense: dict[str, Any] = {}
        self.shapes: list[Any] = []
        for key, feature in self.features.items():
            if not isinstance(feature, (*allowed, RaggedFeature)):
                kind = "Unsupported" if type(feature).__name__.endswith("Feature") else "Invalid feature"
                raise ValueError(f"{kind} {type(feature).__name__} for {key}: {feature}.")
            if not feature.dtype:  # type: ignore[attr-defined]
                raise ValueError(f"Missing type for feature {key}.")
            if isinstance(feature, VarLenFeature):
                self._add_sparse(key, feature.dtype)
            elif isinstance(feature, RaggedFeature):
                for part in keys_of(key, feature).items():
                    self._add_sparse(*part)
            elif isinstance(feature, SparseFeature):
                for field in ("index_key", "value_key", "size"):
                    if not getattr(feature, field):
                        raise ValueError(f"Missing {field} for SparseFeature {feature}.")
                for index_key in sorted(_index_keys(feature)):
                    self._add_sparse(index_key, dtypes.int64)
                self._add_sparse(feature.value_key, feature.dtype)
            else:
                self._add_dense(key, feature, padded)
        if shared := self.sparse.keys() & self.dense.keys():
            raise ValueError(f"Dense and sparse keys must not intersect; intersection: {shared}")

    def _add_sparse(self, key: str, dtype: Any) -> None:
        if self.sparse.setdefault(key, dtype) != dtype:
            raise ValueError(f"Conflicting type {self.sparse[key]} vs {dtype} for feature {key}.")

    def _add_dense(self, key: str, feature: Any, padded: bool) -> None:
        if feature.shape is None:
            raise ValueError(f"Missing shape for feature {key}.")
        sizes = as_shape(feature.shape).sizes
        if isinstance(feature, FixedLenFeature):
            if sizes and sizes[0] is None:
                raise ValueError(
                    f"First dimension of shape for feature {key} unknown. Use FixedLenSequenceFeature."
                )
            if sizes is None or None in sizes:
                raise ValueError(
                    f"All dimensions of shape for feature {key} need to be known but received {sizes}."
                )
        elif padded:
            if not feature.allow_missing:
                raise ValueError("Unsupported: FixedLenSequenceFeature requires allow_missing to be True.")
            sizes = (None, *(sizes or ()))
        elif feature.default_value is not None:
            raise ValueError(f"Value feature_list_dense_defaults[{key}] must be None")
        self.dense[key] = feature
        self.shapes.append(sizes)

    @property
    def dense_types(self) -> list[Any]:
        return [feature.dtype for feature in self.dense.values()]

    def defaults(self, reshape: bool = True) -> list[Any]:
        """A tensor for each dense feature: its default or its padding, or an empty one if it is required."""
        tensors = []
        for (key, feature), sizes in zip(self.dense.items(), self.shapes):
            value, dtype = feature.default_value, dtypes.as_dtype(feature.dtype)
            label = re.sub(r"[^A-Za-z0-9_.\-/]", "_", key)
            if sizes and sizes[0] is None:
                if value is None:
                    value = convert("" if dtype is dtypes.string else 0, dtype)
                else:
                    value = array.reshape(convert(value, dtype, f"padding_{label}"), [])
            elif value is None:
                value = convert([], dtype)
            elif not isinstance(value, Tensor):
                value = convert(value, dtype, f"key_{label}")
                value = array.reshape(value, list(sizes)) if reshape else value
            tensors.append(value)
        return tensors

    def tensors(self, indices: Any, values: Any, shapes: Any, dense: Any) -> dict[str, Any]:
        """An op's outputs by key."""
        parsed = {key: SparseTensor(*parts) for key, *parts in zip(self.sparse, indices, values, shapes)}
        return {**parsed, **dict(zip(self.dense, dense))}

    def merged(
        self, parsed: dict[str, Any], steps: Callable[[str], Any] = lambda key: None
    ) -> dict[str, Any]:
        """Builds each sparse and ragged feature from its parts, and drops the parts that were not asked for.

        In a batch of sequences, `steps` gives their lengths under a key.
        """
        result = {key: value for key, value in parsed.items() if key in self.features}
        for key, feature in self.features.items():
            if isinstance(feature, RaggedFeature):
                result[key] = assembled(key, feature, parsed, steps(feature.value_key or key))
            elif isinstance(feature, SparseFeature):
                ids = [parsed[index_key] for index_key in _index_keys(feature)]
                result[key] = sparse.sparse_merge(
                    ids[0] if isinstance(feature.index_key, str) else ids,
                    parsed[feature.value_key],
                    feature.size,
                    already_sorted=feature.already_sorted,
                )
        return result
