"""A layer made of layers, whose variables are named after it."""

from __future__ import annotations

import collections
import inspect
from typing import Any

from tfcompat.builders import state
from tfcompat.models.layers import naming
from tfcompat.models.layers.base import Layer


class Network(Layer):
    def __init__(self, name: str | None = None) -> None:
        if isinstance(name, state.VariableScope):
            raise ValueError("VariableScopes are not valid Network names.")
        if name is not None and "/" in name:
            raise ValueError(f"Forward slashes ('/') are not allowed in Network names: {name!r}")
        super().__init__(name=name)
        self._counts: collections.Counter[Any] = collections.Counter()
        self._owned: list[Layer] = []
        self._has_built = False

    layers = property(lambda self: list(self._layers))

    def track_layer(self, layer: Any) -> Any:
        """The first network to track a layer that has not been used names it."""
        if not hasattr(self, "_owned"):
            raise RuntimeError("Need to call Network.__init__ before adding layers")
        if not isinstance(layer, Layer):
            raise TypeError(f"Network.track_layer() passed type {type(layer)}, not a tf.layers.Layer")
        if layer._scope is None and not vars(layer).get("_in_network"):
            vars(layer)["_in_network"] = True
            layer._name = naming.unique_name(layer._base_name, self._counts, zero_based=True)
            self._owned.append(layer)
            self._place_layers()
        if not any(layer is known for known in self._layers):
            self._layers.append(layer)
        return layer

    def _set_scope(self, scope: Any = None) -> None:
        if self._scope is None:
            super()._set_scope(scope)
            if not vars(self).get("_in_network"):
                self._name = self.scope_name
            self._place_layers()

    def _place_layers(self) -> None:
        """Names follow the order of tracking, not that of the calls."""
        if self._scope is not None:
            with state.variable_scope(self._scope):
                for layer in self._owned:
                    if layer._scope is None:
                        with state.variable_scope(layer._name) as scope:
                            layer._set_scope(scope)

    def _maybe_build(self, inputs: Any) -> None:
        # A built layer reuses its scope, which would stop a layer that a later call is the first to use.
        if not self._has_built:
            super()._maybe_build(inputs)
        self._has_built, self.built = True, False

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        if (name is None) == (index is None):
            raise ValueError("Exactly one of name or index must be provided")
        for position, layer in enumerate(self._layers):
            if position == index or layer.name == name:
                return layer
        raise ValueError(f"No such layer: {index if name is None else name}")


class Sequential(Network):
    """Calls layers and functions in turn."""

    def __init__(self, layers_funcs: Any = None, name: str | None = None) -> None:
        super().__init__(name=name)
        self._steps: list[tuple[Any, bool]] = []
        for step in layers_funcs or ():
            self.add(step)

    def add(self, layer_func: Any) -> None:
        if not callable(layer_func):
            raise TypeError(f"Sequential.add() takes only layers or callables, not {layer_func!r}")
        called = self.track_layer(layer_func).call if isinstance(layer_func, Layer) else layer_func
        self._steps.append((layer_func, "training" in inspect.signature(called).parameters))

    def call(self, inputs: Any, training: Any = None) -> Any:  # type: ignore[override]
        for step, takes_training in self._steps:
            inputs = (
                step(inputs, training=training) if takes_training and training is not None else step(inputs)
            )
        return inputs
