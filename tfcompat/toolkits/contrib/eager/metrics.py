"""Metrics as objects that are called with each batch."""

from __future__ import annotations

import re
from typing import Any

from tfcompat.builders import array, checks, control, initializers, math, state
from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.trackable.base import Trackable
from tfcompat.training.summaries import recording


class Metric(Trackable):
    """A subclass defines `build`, `call` and `result`."""

    def __init__(self, name: str | None = None, use_global_variables: bool = False) -> None:
        self._built, self._is_global = False, use_global_variables
        self._vars: list[Any] = []
        self._initial_values: list[Any] = []
        base = re.sub(r"[^A-Za-z0-9_.\-/]", "_", name or type(self).__name__)
        with state.variable_scope(None, default_name=base, use_resource=True, reuse=False) as self._scope:
            self._name = (name or base) + self._scope.name.rpartition(base)[2]

    name = property(lambda self: self._name)
    variables = property(lambda self: self._vars)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not self._built:
            with state.variable_scope(self._scope), scopes.init_scope():
                self.build(*args, **kwargs)
            self._built = True
        return self.call(*args, **kwargs)

    def add_variable(self, name: str, shape: Any = None, dtype: Any = None, initializer: Any = None) -> Any:
        if self._built:
            raise RuntimeError("Can't call add_variable() except in build().")
        keys = [GraphKeys.GLOBAL_VARIABLES if self._is_global else GraphKeys.LOCAL_VARIABLES]
        variable = state.get_variable(
            name,
            shape,
            dtype,
            initializer,
            trainable=False,
            collections=[*keys, GraphKeys.METRIC_VARIABLES],
            use_resource=True,
        )
        self._vars.append(self._track_trackable(variable, name))
        if context.executing_eagerly():
            self._initial_values.append(variable.value())
        return variable

    def init_variables(self) -> Any:
        """Starts again. In graph mode it returns the op that does."""
        if not context.executing_eagerly():
            return control.group([variable.initializer for variable in self._vars])
        for variable, value in zip(self._vars, self._initial_values, strict=True):
            variable.assign(value)
        return None

    def build(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("Metrics must define a build() member function")

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("Metrics must define a call() member function")

    def result(self) -> Any:
        raise NotImplementedError("Metrics must define a result() member function")

    def value(self) -> Any:
        return self.result()


class Mean(Metric):
    def __init__(
        self, name: str | None = None, dtype: Any = dtypes.float64, use_global_variables: bool = False
    ) -> None:
        super().__init__(name, use_global_variables)
        self.dtype = dtype

    def build(self, *args: Any, **kwargs: Any) -> None:
        self.numer = self.add_variable("numer", (), self.dtype, initializers.Zeros())
        self.denom = self.add_variable("denom", (), self.dtype, initializers.Zeros())

    def _add(self, values: Any, weights: Any) -> list[Any]:
        values = math.cast(values, self.dtype)
        weights = array.ones_like(values) if weights is None else math.cast(weights, self.dtype)
        return [
            self.numer.assign_add(math.reduce_sum(values * weights), read_value=False),
            self.denom.assign_add(math.reduce_sum(weights), read_value=False),
        ]

    def call(self, values: Any, weights: Any = None) -> Any:
        with scopes.control_dependencies(self._add(values, weights)):
            if weights is None:
                return math.reduce_sum(values)
            weights = math.cast(weights, self.dtype)
            return math.cast(values, self.dtype) * weights, weights

    def result(self, write_summary: bool = True) -> Any:
        mean = self.numer / self.denom

        def written() -> Any:
            recording.scalar(self.name, mean)
            return mean

        return control.smart_cond(write_summary, written, lambda: mean)


class Accuracy(Mean):
    def __init__(self, name: str | None = None, dtype: Any = dtypes.float64) -> None:
        super().__init__(name, dtype)

    def call(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        same = checks.assert_equal(
            array.shape(labels), array.shape(predictions), message="Shapes of labels and predictions differ"
        )
        with scopes.control_dependencies([same]):
            updates = self._add(math.equal(labels, predictions), weights)
        if not context.executing_eagerly():
            with scopes.control_dependencies(updates):
                labels, predictions = array.identity(labels), array.identity(predictions)
        return (labels, predictions) if weights is None else (labels, predictions, weights)
