"""tf.parse_example and its relatives."""

from __future__ import annotations

import re
from typing import Any

from tfcompat.builders import array, control
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.pipelines.parsing.features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    Layout,
    SparseFeature,
    VarLenFeature,
)


def _layout(features: Any) -> Layout:
    if not features:
        raise ValueError(f"Missing features: features was {features}.")
    return Layout(
        features, (VarLenFeature, SparseFeature, FixedLenFeature, FixedLenSequenceFeature), padded=True
    )


def _parse_batch(serialized: Any, layout: Layout, names: Any, name: str | None) -> dict[str, Any]:
    with name_scope(name, "ParseExample", [serialized, names]):
        outputs = raw.ParseExample(
            serialized,
            [] if names is None else names,
            list(layout.sparse),
            list(layout.dense),
            layout.defaults(),
            sparse_types=list(layout.sparse.values()),
            dense_shapes=layout.shapes,
            name=name,
        )
        return layout.tensors(*outputs)


def parse_example(serialized: Any, features: Any, name: str | None = None, example_names: Any = None) -> Any:
    layout = _layout(features)
    return layout.merged(_parse_batch(serialized, layout, example_names, name))


def _parse_named(serialized: Any, layout: Layout, example_name: Any, name: str | None) -> dict[str, Any]:
    """Only the op for batches takes names, so the example goes through it as a batch of one."""
    with name_scope(name, "ParseSingleExample", [serialized, example_name]):
        for what, value in (("serialized", serialized), ("example_names", example_name)):
            if convert(value).shape.ndims not in (None, 0):
                raise ValueError(f"Input {what} must be a scalar")
        parsed = _parse_batch(
            array.expand_dims(serialized, 0), layout, array.expand_dims(example_name, 0), name
        )
        for key, value in parsed.items():
            if isinstance(value, SparseTensor):
                parsed[key] = SparseTensor(value.indices[:, 1:], value.values, value.dense_shape[1:])
            else:
                parsed[key] = array.squeeze(
                    value, [0], name="Squeeze_" + re.sub(r"[^\w.\-/]", "_", key, flags=re.A)
                )
        return parsed


def parse_single_example(
    serialized: Any, features: Any, name: str | None = None, example_names: Any = None
) -> Any:
    layout = _layout(features)
    if example_names is not None:
        return layout.merged(_parse_named(serialized, layout, example_names, name))
    with name_scope(name, "ParseSingleExample", [serialized]):
        outputs = raw.ParseSingleExample(
            convert(serialized, None, "serialized"),
            layout.defaults(),
            num_sparse=len(layout.sparse),
            sparse_keys=list(layout.sparse),
            dense_keys=list(layout.dense),
            sparse_types=list(layout.sparse.values()),
            dense_shapes=layout.shapes,
            name=name,
        )
        parsed = layout.tensors(*outputs)
    return layout.merged(parsed)


def parse_example_v2(
    serialized: Any, features: Any, example_names: Any = None, name: str | None = None
) -> Any:
    parse = parse_single_example if convert(serialized).shape.rank == 0 else parse_example
    return parse(serialized, features, name, example_names)


def parse_single_example_v2(
    serialized: Any, features: Any, example_names: Any = None, name: str | None = None
) -> Any:
    return parse_single_example(serialized, features, name, example_names)


def _parse_sequences(
    op_type: str, serialized: Any, context_features: Any, sequence_features: Any, names: Any, name: str | None
) -> tuple[dict[str, Any], ...]:
    if not (context_features or sequence_features):
        raise ValueError("Missing features.")
    context = Layout(context_features, (VarLenFeature, FixedLenFeature))
    lists = Layout(sequence_features, (VarLenFeature, FixedLenSequenceFeature))
    is_batch = op_type == "ParseSequenceExample"
    with name_scope(name, op_type, [serialized]):
        outputs = getattr(raw, op_type)(
            serialized=serialized,
            debug_name=([] if is_batch else "") if names is None else names,
            context_dense_defaults=context.defaults(reshape=not is_batch),
            feature_list_dense_missing_assumed_empty=[k for k, f in lists.dense.items() if f.allow_missing],
            context_sparse_keys=list(context.sparse),
            context_dense_keys=list(context.dense),
            feature_list_sparse_keys=list(lists.sparse),
            feature_list_dense_keys=list(lists.dense),
            Ncontext_sparse=len(context.sparse),
            Ncontext_dense=len(context.dense),
            Nfeature_list_sparse=len(lists.sparse),
            Nfeature_list_dense=len(lists.dense),
            context_sparse_types=list(context.sparse.values()),
            context_dense_shapes=context.shapes,
            feature_list_sparse_types=list(lists.sparse.values()),
            feature_list_dense_types=lists.dense_types,
            feature_list_dense_shapes=lists.shapes,
            name=name,
        )

        def steps(key: str) -> Any:
            """A batch's sparse tensor does not show the empty steps at the end of a sequence."""
            wanted = {key: VarLenFeature(lists.sparse[key])}
            return (
                control.map_fn(
                    lambda one: parse_single_sequence_example(one, None, wanted)[1][key].dense_shape[0],
                    convert(serialized),
                    dtypes.int64,
                )
                if is_batch
                else None
            )

        parsed = (
            context.merged(context.tensors(*outputs[:4])),
            lists.merged(lists.tensors(*outputs[4:8]), steps),
        )
    return (*parsed, dict(zip(lists.dense, outputs[8]))) if is_batch else parsed


def parse_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_names: Any = None,
    name: str | None = None,
) -> Any:
    """Returns the context, the feature lists, and the length of each dense list before padding."""
    return _parse_sequences(
        "ParseSequenceExample", serialized, context_features, sequence_features, example_names, name
    )


def parse_single_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_name: Any = None,
    name: str | None = None,
) -> Any:
    return _parse_sequences(
        "ParseSingleSequenceExample", serialized, context_features, sequence_features, example_name, name
    )
