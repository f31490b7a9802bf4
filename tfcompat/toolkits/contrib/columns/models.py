"""What is built from contrib's columns."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math, nn, sparse, state
from tfcompat.builders.nn.embeddings import safe_embedding_lookup_sparse
from tfcompat.framework import dtypes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.pipelines import parsing
from tfcompat.toolkits.contrib.columns import kinds
from tfcompat.toolkits.contrib.framework.variables import model_variable
from tfcompat.toolkits.feature_columns.base import DenseColumn, Features, with_values


def check_feature_columns(feature_columns: Any) -> None:
    if isinstance(feature_columns, dict):
        raise ValueError("Expected feature_columns to be iterable, found dict.")
    seen = set()
    for column in feature_columns:
        if not isinstance(column, kinds._FeatureColumn):
            raise ValueError(f"Expected a column of tf.contrib.layers, but got {column!r}")
        if column.key in seen:
            raise ValueError(f"Duplicate feature column key found for column: {column.name}.")
        seen.add(column.key)


def _ordered(columns: Any) -> list[Any]:
    check_feature_columns(columns)
    return sorted(columns, key=lambda column: column.key)


def transform_features(features: Any, feature_columns: Any) -> dict[Any, Any]:
    inputs = Features(features)
    return {column: inputs.get(column) for column in _ordered(feature_columns)}


def _inputs(features: Any, columns: Any, collections: Any, trainable: bool, rank: int) -> dict[Any, Any]:
    collections = list(dict.fromkeys([*(collections or ()), GraphKeys.GLOBAL_VARIABLES]))
    inputs, outputs = Features(features), {}
    for column in _ordered(columns):
        if not isinstance(column, DenseColumn):
            raise ValueError(
                f"Error creating input layer for column: {column.name}. A sparse or crossed column is not"
                " supported in DNN. Please use embedding_column or one_hot_column."
            )
        with state.variable_scope(None, column.name):
            dense = column.dense(inputs, collections, trainable)
            leading = array.unstack(array.shape(dense)[: rank - 1], rank - 1)
            if isinstance(column, kinds._RealValuedColumn) and dense.shape.ndims is not None:
                # The feature decides, since 1.15 does not check it against the column's dimension.
                width = dense.shape[rank - 1 :].num_elements() or column.dimension
            else:
                width = column.variable_shape.num_elements()
            outputs[column] = array.reshape(dense, [*leading, width])
    return outputs


def input_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    cols_to_outs: Any = None,
) -> Any:
    if not isinstance(cols_to_outs, dict | None):
        raise ValueError("cols_to_outs must be a dict unless None")
    with state.variable_scope(scope, "input_from_feature_columns"):
        outputs = _inputs(columns_to_tensors, feature_columns, weight_collections, trainable, 2)
        if cols_to_outs is not None:
            cols_to_outs.update(outputs)
        return array.concat(list(outputs.values()), 1)


def sequence_input_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    for column in feature_columns:
        if not isinstance(column, kinds._OneHotColumn | kinds._EmbeddingColumn | kinds._RealValuedColumn):
            raise ValueError(
                f"FeatureColumn type {type(column).__name__} is not supported for sequence data."
            )

    def in_steps(value: Any) -> Any:
        is_flat = isinstance(value, SparseTensor) and value.shape.ndims == 2
        return sparse.sparse_expand_dims(value, -1) if is_flat else value

    with state.variable_scope(scope, "sequence_input_from_feature_columns"):
        features = {key: in_steps(value) for key, value in columns_to_tensors.items()}
        return array.concat(
            list(_inputs(features, feature_columns, weight_collections, trainable, 3).values()), 2
        )


def _zeros(name: str, shape: list[int], collections: Any, trainable: bool) -> Any:
    return model_variable(name, shape, dtypes.float32, initializers.Zeros(), None, trainable, collections)


def _parts(variable: Any) -> list[Any]:
    return list(variable) if isinstance(variable, state.PartitionedVariable) else [variable]


def weighted_sum_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Any, dict[Any, Any], Any]:
    """The sum, each column's weights, and the bias."""
    inputs, terms, variables = Features(columns_to_tensors), [], {}
    with state.variable_scope(scope, "weighted_sum_from_feature_columns"):
        for column in _ordered(feature_columns):
            with state.variable_scope(None, column.name):
                if isinstance(column, kinds._RealValuedColumn):
                    weights = _zeros("weight", [column.dimension, num_outputs], weight_collections, trainable)
                    terms.append(
                        math.matmul(array.reshape(inputs.get(column), [-1, column.dimension]), weights)
                    )
                elif isinstance(column, kinds._Ids | kinds._BucketizedColumn):
                    weights = _zeros(
                        "weights", [column.num_buckets, num_outputs], weight_collections, trainable
                    )
                    kinds.restore(column, weights)
                    ids, scales = column.bags(inputs)
                    terms.append(safe_embedding_lookup_sparse(weights, ids, scales, column.combiner))
                else:
                    raise ValueError(
                        f"Error creating weighted sum for column: {column.name}. It is for a DNN."
                    )
                variables[column] = _parts(weights)
        bias = _zeros("bias_weight", [num_outputs], weight_collections, trainable)
        return nn.bias_add(math.add_n(terms), bias), variables, bias


def joint_weighted_sum_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Any, list[Any], Any]:
    """As weighted_sum_from_feature_columns, with one variable for all columns."""
    inputs, shifted, size = Features(columns_to_tensors), [], 0
    with state.variable_scope(scope, "joint_weighted_sum_from_feature_columns"):
        for column in _ordered(feature_columns):
            if not isinstance(column, kinds._Ids | kinds._BucketizedColumn):
                raise NotImplementedError(
                    "Real-valued columns are not supported. Use weighted_sum_from_feature_columns."
                )
            ids, scales = column.bags(inputs)
            if scales is not None or column.combiner != "sum":
                raise AssertionError("Joint sums need columns with no weights and the combiner 'sum'.")
            shifted.append(with_values(ids, ids.values + size))
            size += column.num_buckets
        with state.variable_scope(None, "linear_weights"):
            weights = _zeros("weights", [size, num_outputs], weight_collections, trainable)
        total = safe_embedding_lookup_sparse(weights, sparse.sparse_concat(1, shifted), None, "sum")
        bias = _zeros("bias_weight", [num_outputs], weight_collections, trainable)
        return nn.bias_add(total, bias), _parts(weights), bias


def create_feature_spec_for_parsing(feature_columns: Any) -> dict[str, Any]:
    columns = feature_columns.values() if isinstance(feature_columns, dict) else feature_columns
    return {key: feature for column in columns for key, feature in column.parse_example_spec.items()}


def make_place_holder_tensors_for_base_features(feature_columns: Any) -> dict[str, Any]:
    def placeholder(key: str, feature: Any) -> Any:
        if isinstance(feature, parsing.VarLenFeature):
            return sparse.sparse_placeholder(feature.dtype, name=f"Placeholder_{key}")
        return array.placeholder(feature.dtype, (None, feature.shape[0]), f"Placeholder_{key}")

    return {
        key: placeholder(key, each) for key, each in create_feature_spec_for_parsing(feature_columns).items()
    }


def parse_feature_columns_from_examples(
    serialized: Any, feature_columns: Any, name: str | None = None, example_names: Any = None
) -> dict[Any, Any]:
    """The parsed features by their keys, and each column's transformation of them."""
    parsed = parsing.parse_example(
        serialized, create_feature_spec_for_parsing(feature_columns), name, example_names
    )
    return parsed | transform_features(parsed, feature_columns)


def parse_feature_columns_from_sequence_examples(
    serialized: Any,
    context_feature_columns: Any,
    sequence_feature_columns: Any,
    name: str | None = None,
    example_name: Any = None,
) -> Any:
    steps = {
        key: feature
        if isinstance(feature, parsing.VarLenFeature)
        else parsing.FixedLenSequenceFeature(feature.shape, feature.dtype, feature.default_value is not None)
        for key, feature in create_feature_spec_for_parsing(sequence_feature_columns or ()).items()
    }
    context = create_feature_spec_for_parsing(context_feature_columns or ())
    return parsing.parse_single_sequence_example(
        array.reshape(serialized, []), context, steps, example_name, name
    )


def infer_real_valued_columns(features: Any) -> list[Any]:
    columns = []
    for key, value in (features if isinstance(features, dict) else {"": features}).items():
        if isinstance(value, SparseTensor):
            raise ValueError(
                f"SparseTensor is not supported for auto detection. Please define a column for {key}."
            )
        columns.append(kinds.real_valued_column(key, value.shape[1:].num_elements(), dtype=value.dtype))
    return columns
