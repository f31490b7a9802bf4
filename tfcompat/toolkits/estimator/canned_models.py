"""The model functions of the canned estimators. Their scopes decide the names in a checkpoint."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tfcompat.builders import array, control, initializers, math, nn, state, summary
from tfcompat.framework import scopes
from tfcompat.models.layers.core import Dense, Dropout
from tfcompat.models.layers.normalization import BatchNormalization
from tfcompat.toolkits.estimator.heads import Head
from tfcompat.toolkits.estimator.spec import ModeKeys
from tfcompat.toolkits.feature_columns.layers import input_layer, linear_model
from tfcompat.training.global_step import get_global_step
from tfcompat.training.optimizers import adam, adaptive, descent
from tfcompat.training.optimizers.base import Optimizer

ModelFn = Callable[..., Any]
_OPTIMIZERS: dict[str, Callable[[float], Optimizer]] = {
    "Adagrad": adaptive.AdagradOptimizer,
    "Adam": adam.AdamOptimizer,
    "Ftrl": adaptive.FtrlOptimizer,
    "RMSProp": adaptive.RMSPropOptimizer,
    "SGD": descent.GradientDescentOptimizer,
}


def _optimizer(given: Any, learning_rate: float) -> Optimizer:
    if isinstance(given, str):
        if given not in _OPTIMIZERS:
            raise ValueError(f"Unsupported optimizer name: {given}. Supported names are: {list(_OPTIMIZERS)}")
        return _OPTIMIZERS[given](learning_rate)
    made = given() if callable(given) else given
    if not isinstance(made, Optimizer):
        raise ValueError(f"The given object is not an Optimizer instance. Given: {made!r}")
    return made


def _minimizer(optimizer: Any, learning_rate: float) -> Callable[[Any], Any]:
    return lambda loss: _optimizer(optimizer, learning_rate).minimize(loss, get_global_step())


def _in_parts(partitioner: Any = None) -> Any:
    """Even a variable of one part has `part_0` in its name and in its slots' names."""
    return partitioner or state.fixed_size_partitioner(1)


def _check_features(features: Any) -> None:
    if not isinstance(features, dict):
        raise ValueError(f"features should be a dictionary of `Tensor`s. Given type: {type(features)}")


def _summarize(value: Any, tag: str) -> None:
    summary.scalar(f"{tag}/fraction_of_zero_values", nn.zero_fraction(value))
    summary.histogram(f"{tag}/activation", value)


class Network(NamedTuple):
    columns: Any
    hidden_units: Any
    activation: Any
    dropout: float | None
    batch_norm: bool
    partitioner: Any

    def logits(self, features: Any, units: int, mode: str) -> Any:
        with state.variable_scope("input_from_feature_columns", partitioner=_in_parts(self.partitioner)):
            net = input_layer(features, self.columns)
        for index, size in enumerate(self.hidden_units):
            with state.variable_scope(f"hiddenlayer_{index}") as scope:
                net = Dense(size, self.activation, name=scope, _scope=scope)(net)
                if self.dropout is not None and mode == ModeKeys.TRAIN:
                    net = Dropout(self.dropout)(net, training=True)
                if self.batch_norm:
                    normalize = BatchNormalization(momentum=0.999, name=f"batchnorm_{index}")
                    net = normalize(net, training=mode == ModeKeys.TRAIN)
            _summarize(net, scope.name)
        with state.variable_scope("logits") as scope:
            net = Dense(units, name=scope, _scope=scope)(net)
        _summarize(net, scope.name)
        return net


class Linear(NamedTuple):
    columns: Any
    combiner: str
    partitioner: Any

    def logits(self, features: Any, units: int, mode: str) -> Any:
        variables: dict[Any, Any] = {}
        logits = linear_model(features, self.columns, units, self.combiner, cols_to_vars=variables)
        bias = variables.pop("bias")
        if units == 1:
            summary.scalar("bias", bias[0][0])
        else:
            summary.histogram("bias", array.concat(bias, 0))
        weights = [array.reshape(part, [-1]) for parts in variables.values() for part in parts]
        summary.scalar("fraction_of_zero_weights", nn.zero_fraction(array.concat(weights, 0)))
        return logits

    def learning_rate(self, most: float) -> float:
        return min(most, len(self.columns) ** -0.5)


def _scope_of(model: Linear | Network) -> Any:
    if isinstance(model, Linear):
        return state.variable_scope("linear", partitioner=_in_parts(model.partitioner))
    return state.variable_scope("dnn", partitioner=_in_parts())


def single(head: Head, model: Linear | Network, optimizer: Any) -> ModelFn:
    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        _check_features(features)
        with _scope_of(model):
            logits = model.logits(features, head.logits_dimension, mode)
            rate = model.learning_rate(0.2) if isinstance(model, Linear) else 0.05
            return head.spec(features, labels, mode, logits, _minimizer(optimizer, rate))

    return model_fn


def combined(
    head: Head, linear: Linear, linear_optimizer: Any, network: Network, dnn_optimizer: Any
) -> ModelFn:
    if not (linear.columns or network.columns):
        raise ValueError("Either linear_feature_columns or dnn_feature_columns must be defined.")
    if network.columns and not network.hidden_units:
        raise ValueError("dnn_hidden_units must be defined when dnn_feature_columns is specified.")
    halves: list[tuple[Any, Any, float]] = [(network, dnn_optimizer, 0.001)] if network.columns else []
    if linear.columns:
        halves.append((linear, linear_optimizer, linear.learning_rate(0.005)))

    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        _check_features(features)
        logits, variables = [], []
        for model, _, _ in halves:
            with _scope_of(model) as scope:
                logits.append(model.logits(features, head.logits_dimension, mode))
                variables.append(state.trainable_variables(f"{scope.name}/"))

        def minimize(loss: Any) -> Any:
            steps = [
                _optimizer(optimizer, rate).minimize(loss, var_list=own)
                for (_, optimizer, rate), own in zip(halves, variables)
            ]
            with scopes.control_dependencies(steps):
                return control.group(state.assign_add(get_global_step(), 1))

        return head.spec(features, labels, mode, math.add_n(logits), minimize)

    return model_fn


def baseline(head: Head, optimizer: Any) -> ModelFn:
    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        _check_features(features)
        with state.variable_scope("baseline"):
            bias = state.get_variable("bias", [head.logits_dimension], initializer=initializers.Zeros())
        rows = array.shape(next(iter(features.values())))[0]
        logits = bias * array.ones([rows, head.logits_dimension])
        return head.spec(features, labels, mode, logits, _minimizer(optimizer, 0.3))

    return model_fn
