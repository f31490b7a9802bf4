"""ParseSequenceExample and ParseSingleSequenceExample."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, protos, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.parsing import columns
from tfcompat.ops.parsing.columns import Column
from tfcompat.ops.parsing.examples import parse_features

_OUTPUTS = (
    "context_sparse_indices: Ncontext_sparse*int64, context_sparse_values: context_sparse_types,"
    " context_sparse_shapes: Ncontext_sparse*int64, context_dense_values: Tcontext_dense,"
    " feature_list_sparse_indices: Nfeature_list_sparse*int64,"
    " feature_list_sparse_values: feature_list_sparse_types,"
    " feature_list_sparse_shapes: Nfeature_list_sparse*int64,"
    " feature_list_dense_values: feature_list_dense_types"
)
_ATTRS = (
    "Ncontext_sparse: int = 0; Ncontext_dense: int = 0; Nfeature_list_sparse: int = 0;"
    " Nfeature_list_dense: int = 0; context_sparse_types: list(type) = []; Tcontext_dense: list(type) = [];"
    " feature_list_dense_types: list(type) = []; context_dense_shapes: list(shape) = [];"
    " feature_list_sparse_types: list(type) = []; feature_list_dense_shapes: list(shape) = []"
)
_KEYS = ("context_sparse_keys", "context_dense_keys", "feature_list_sparse_keys", "feature_list_dense_keys")


def _shapes(batched: bool) -> Any:
    def rule(
        serialized: Spec,
        *_: Any,
        context_sparse_types: Any,
        Tcontext_dense: Any,
        context_dense_shapes: Any,
        feature_list_sparse_types: Any,
        feature_list_dense_types: Any,
        feature_list_dense_shapes: Any,
    ) -> list[Shape]:
        columns.check_types(
            context_sparse_types, Tcontext_dense, feature_list_sparse_types, feature_list_dense_types
        )
        batch = specs.with_rank(serialized.shape, int(batched), "serialized")
        if not all(map(specs.is_known, feature_list_dense_shapes)):
            raise specs.ShapeError("the shapes of feature lists must be fully defined")
        return [
            *columns.sparse_shapes(len(context_sparse_types), 1 + batched),
            *columns.dense_shapes(batch, context_dense_shapes, len(Tcontext_dense)),
            *columns.sparse_shapes(len(feature_list_sparse_types), 2 + batched),
            *columns.dense_shapes((*batch, None), feature_list_dense_shapes, len(feature_list_dense_types)),
            *[batch] * (len(feature_list_dense_types) * batched),
        ]

    return rule


def _steps(
    k: Call, messages: list[Any], names: Any, key: str, dtype: Any, required: bool
) -> tuple[Column, Any]:
    """The steps of all examples as one column, and how many each example has."""
    steps: list[Any] = []
    owners, counts = [], []
    for index, message in enumerate(messages):
        name = names[index] if len(names) else b"<unknown>"
        found = message.feature_lists.feature_list.get(key)
        if found is None and required:
            k.fail(
                f"Name: {name.decode(errors='replace')}, Feature list '{key}' is required but could not be"
                " found.  Did you mean to include it in feature_list_dense_missing_assumed_empty?"
            )
        features = [] if found is None else found.feature[:]
        steps += features
        owners += [name] * len(features)
        counts.append(len(features))
    return Column(k, key, dtype, steps, owners), counts


def _parse(
    k: Call, records: Any, names: Any, keys: Sequence[Any], optional: Any, defaults: Any, batched: bool
) -> list[Array]:
    attrs, messages = k.op.attrs, columns.parse_messages(k, protos.SequenceExample, records)
    context = parse_features(
        k,
        [message.context.feature for message in messages],
        names,
        (keys[0], attrs["context_sparse_types"]),
        (keys[1], attrs["Tcontext_dense"], attrs["context_dense_shapes"], defaults),
        batched,
    )
    sparse, dense, lengths = [], [], []
    for key, dtype in zip(keys[2], attrs["feature_list_sparse_types"]):
        column, counts = _steps(k, messages, names, key, dtype, required=False)
        indices, values, shape = column.sparse()
        if batched:
            indices = np.column_stack([np.stack(columns.positions(counts), 1)[indices[:, 0]], indices[:, 1]])
            shape = np.array([len(messages), max(counts, default=0), shape[1]])
        sparse.append((indices, values, shape))
    for key, dtype, sizes in zip(
        keys[3], attrs["feature_list_dense_types"], attrs["feature_list_dense_shapes"]
    ):
        column, counts = _steps(k, messages, names, key, dtype, required=key not in optional)
        array = column.fixed(sizes, None)
        if batched:
            blank = b"" if dtype is dtypes.string else 0
            padded = np.full((len(messages), max(counts, default=0), *sizes), blank, dtype.numpy)
            padded[columns.positions(counts)] = array
            array = padded
            lengths.append(np.array(counts, np.int64))
        dense.append(array)
    return [*context, *columns.by_part(sparse), *dense, *lengths]


@op(
    "ParseSequenceExample",
    "serialized: string, debug_name: string, context_dense_defaults: Tcontext_dense"
    f" -> {_OUTPUTS}, feature_list_dense_lengths: Nfeature_list_dense*int64",
    "".join(f"{name}: list(string); " for name in ("feature_list_dense_missing_assumed_empty", *_KEYS))
    + _ATTRS,
    shape=_shapes(batched=True),
    on="host",
)
def _parse_batch(k: Call, serialized: Array, names: Array, defaults: list[Array]) -> list[Array]:
    keys, optional = (
        [k.op.attrs[name] for name in _KEYS],
        k.op.attrs["feature_list_dense_missing_assumed_empty"],
    )
    return _parse(k, serialized.tolist(), names.ravel(), keys, optional, defaults, batched=True)


@op(
    "ParseSingleSequenceExample",
    "serialized: string, feature_list_dense_missing_assumed_empty: string, "
    + "".join(f"{name}: N{name.removesuffix('_keys')}*string, " for name in _KEYS)
    + f"context_dense_defaults: Tcontext_dense, debug_name: string -> {_OUTPUTS}",
    _ATTRS,
    shape=_shapes(batched=False),
    on="host",
)
def _parse_single(k: Call, serialized: Array, optional: Array, *inputs: Any) -> list[Array]:
    *keys, defaults, name = inputs
    missing = [key.decode() for key in optional.ravel()]
    return _parse(
        k, [serialized.item()], name.ravel(), list(map(columns.texts, keys)), missing, defaults, False
    )


no_gradient("ParseSequenceExample", "ParseSingleSequenceExample")
