"""What is built from a list of columns."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math, nn, sparse, state
from tfcompat.builders.nn.embeddings import safe_embedding_lookup_sparse
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.pipelines.parsing import FixedLenFeature
from tfcompat.toolkits.feature_columns.base import (
    CategoricalColumn,
    Column,
    DenseColumn,
    Features,
    sorted_columns,
)


def _collections(given: Any) -> list[str]:
    return list(dict.fromkeys([*(given or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]))


def _rows(column: DenseColumn, features: Features, collections: list[str], trainable: bool) -> Any:
    if column.is_sequence:
        raise ValueError(f"{column.name} is a sequence column. Use sequence_input_layer for it.")
    tensor = column.dense(features, collections, trainable)
    return array.reshape(tensor, [array.shape(tensor)[0], column.variable_shape.num_elements()])


def _variables_here() -> list[Any]:
    prefix = f"{state.get_variable_scope().name}/"
    return [variable for variable in state.global_variables() if variable.name.startswith(prefix)]


def _check_batch_sizes(columns: list[Column], outputs: list[Any]) -> None:
    sizes = {column.name: output.shape.with_rank(2).as_list()[0] for column, output in zip(columns, outputs)}
    if len(set(sizes.values()) - {None}) > 1:
        raise ValueError(f"Batch size (first dimension) of each feature must be same, but they are {sizes}.")


def input_layer(
    features: Any,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    cols_to_vars: Any = None,
    cols_to_output_tensors: Any = None,
) -> Any:
    """The columns side by side, in the order of their names."""
    with state.variable_scope(None, "input_layer"):
        return _side_by_side(
            features, feature_columns, weight_collections, trainable, cols_to_vars, cols_to_output_tensors
        )


def _side_by_side(
    features: Any,
    feature_columns: Any,
    weight_collections: Any,
    trainable: bool,
    cols_to_vars: Any,
    cols_to_output_tensors: Any,
) -> Any:
    columns, inputs, outputs = sorted_columns(feature_columns), Features(features), []
    for column in columns:
        if not isinstance(column, DenseColumn):
            raise ValueError(
                "Items of feature_columns must be a _DenseColumn. You can wrap a categorical column with an"
                f" embedding_column or indicator_column. Given: {column}"
            )
    for column in columns:
        with state.variable_scope(None, column._var_scope_name):
            outputs.append(_rows(column, inputs, _collections(weight_collections), trainable))
            if cols_to_vars is not None:
                cols_to_vars[column] = _variables_here()
    if cols_to_output_tensors is not None:
        cols_to_output_tensors.update(zip(columns, outputs))
    _check_batch_sizes(columns, outputs)
    return array.concat(outputs, 1)


class InputLayer:
    """An input_layer that makes its variables once."""

    def __init__(
        self,
        feature_columns: Any,
        weight_collections: Any = None,
        trainable: bool = True,
        cols_to_vars: Any = None,
        name: str = "feature_column_input_layer",
        create_scope_now: bool = True,
    ) -> None:
        def layer(features: Any) -> Any:
            return _side_by_side(features, feature_columns, weight_collections, trainable, cols_to_vars, None)

        self.name, self._template = name, state.make_template(name, layer, create_scope_now)

    def __call__(self, features: Any) -> Any:
        return self._template(features)

    variables = weights = property(lambda self: self._template.variables)
    trainable_variables = trainable_weights = property(lambda self: self._template.trainable_variables)
    non_trainable_variables = non_trainable_weights = property(
        lambda self: self._template.non_trainable_variables
    )


def _unused_name(name: str) -> str:
    with state.variable_scope(None, name) as scope:
        return scope.name.rpartition("/")[2]


def _weighted_bags(column: CategoricalColumn, features: Features, weights: Any, combiner: str) -> Any:
    ids, scales = (
        part
        if part is None or part.shape.ndims == 2
        else sparse.sparse_reshape(part, [array.shape(part)[0], -1])
        for part in column.bags(features)
    )
    return safe_embedding_lookup_sparse(weights, ids, scales, combiner, name="weighted_sum")


def linear_model(
    features: Any,
    feature_columns: Any,
    units: int = 1,
    sparse_combiner: str = "sum",
    weight_collections: Any = None,
    trainable: bool = True,
    cols_to_vars: Any = None,
) -> Any:
    columns, inputs, terms = sorted_columns(feature_columns), Features(features), []
    collections = _collections(weight_collections)

    def zeros(name: str, *shape: int) -> Any:
        options: Any = {"trainable": trainable, "collections": collections, "use_resource": True}
        return state.get_variable(name, shape, dtypes.float32, initializers.Zeros(), **options)

    # The columns' names are made unique in the caller's scope, so a second model has `linear_model_1/x_1`.
    model_name, names = _unused_name("linear_model"), [_unused_name(c._var_scope_name) for c in columns]
    with state.variable_scope(model_name, auxiliary_name_scope=False), scopes.name_scope(model_name):
        for column, name in zip(columns, names):
            with state.variable_scope(name):
                if isinstance(column, CategoricalColumn):
                    weights = zeros("weights", column.num_buckets, units)
                    terms.append(_weighted_bags(column, inputs, weights, sparse_combiner))
                else:
                    weights = zeros("weights", column.variable_shape.num_elements(), units)
                    terms.append(math.matmul(_rows(column, inputs, collections, trainable), weights))
                if cols_to_vars is not None:
                    cols_to_vars[column] = _variables_here()
        _check_batch_sizes(columns, terms)
        bias = zeros("bias_weights", units)
        if cols_to_vars is not None:
            cols_to_vars["bias"] = list(bias) if isinstance(bias, state.PartitionedVariable) else [bias]
        return nn.bias_add(math.add_n(terms, name="weighted_sum_no_bias"), bias, name="weighted_sum")


def make_parse_example_spec(feature_columns: Any) -> dict[str, Any]:
    spec: dict[str, Any] = {}
    for column in feature_columns:
        if not isinstance(column, Column):
            raise ValueError(f"All feature_columns must be _FeatureColumn instances. Given: {column!r}")
        for key, feature in column.parse_example_spec.items():
            if spec.setdefault(key, feature) != feature:
                raise ValueError(f"feature_columns parse the key {key} both as {feature} and as {spec[key]}")
    return spec


def _with_label(columns: Any, key: str, label: Any, weight_column: Any) -> dict[str, Any]:
    spec, weight = make_parse_example_spec(columns), {}
    if isinstance(weight_column, str):
        weight = {weight_column: FixedLenFeature((1,), dtypes.float32)}
    elif weight_column is not None:
        weight = make_parse_example_spec([weight_column])
    if taken := spec.keys() & {key, *weight}:
        raise ValueError(f"The label and the weight should not be used as features, but {taken} are.")
    return {**spec, key: label, **weight}


def classifier_parse_example_spec(
    feature_columns: Any,
    label_key: str,
    label_dtype: Any = dtypes.int64,
    label_default: Any = None,
    weight_column: Any = None,
) -> dict[str, Any]:
    return regressor_parse_example_spec(
        feature_columns, label_key, label_dtype, label_default, 1, weight_column
    )


def regressor_parse_example_spec(
    feature_columns: Any,
    label_key: str,
    label_dtype: Any = dtypes.float32,
    label_default: Any = None,
    label_dimension: int = 1,
    weight_column: Any = None,
) -> dict[str, Any]:
    label = FixedLenFeature((label_dimension,), label_dtype, label_default)
    return _with_label(feature_columns, label_key, label, weight_column)
