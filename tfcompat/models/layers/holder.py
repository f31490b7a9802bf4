"""What a layer holds: weights, losses and updates.

Unlike a Keras layer, one of `tf.layers` does not report those of the layers and variables among its
attributes. A subclass that wants that lists the layers in `_layers`.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfcompat.framework import context, nest


@dataclasses.dataclass
class Entry:
    """A loss or an update, with the inputs that it may have been computed from."""

    value: Any
    inputs: Any


def distinct(items: Iterable[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())


def _depends_on(target: Any, inputs: Any) -> bool:
    sources = {id(item) for item in nest.flatten(inputs)}
    pending, seen = [target], set()
    while pending:
        item = pending.pop()
        if id(item) in sources:
            return True
        op = getattr(item, "op", item)
        if op not in seen:
            seen.add(op)
            pending += [*getattr(op, "inputs", ()), *getattr(op, "control_inputs", ())]
    return False


def _layers_in(values: Iterable[Any], seen: set[int]) -> Iterator[Any]:
    """The layers in a nest of containers, and in their attributes."""
    fresh = []
    for value in values:
        if isinstance(value, Holder | list | tuple | dict) and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, Holder):
                fresh.append(value)
                yield value
            else:
                yield from _layers_in(value.values() if isinstance(value, dict) else value, seen)
    for layer in fresh:
        yield from _layers_in(_attributes(layer), seen)


def _attributes(layer: Any) -> list[Any]:
    return [value for _, value in sorted(vars(layer).items())]


def _own_list(key: str) -> Any:
    """Made on first use, since old subclasses often skip the base constructor."""
    return property(
        lambda self: vars(self).setdefault(key, []), lambda self, value: vars(self).update({key: value})
    )


class Holder:
    _trainable = True
    stateful = False
    _trainable_weights = _own_list("_trainable_weights")
    _non_trainable_weights = _own_list("_non_trainable_weights")
    _updates = _own_list("_updates")
    _losses = _own_list("_losses")
    _eager_losses = _own_list("_eager_losses")
    _layers = _own_list("_layers")

    def _track(self, variable: Any, trainable: bool) -> None:
        if not any(variable is known for known in self._trainable_weights + self._non_trainable_weights):
            (self._trainable_weights if trainable else self._non_trainable_weights).append(variable)

    def _family(self, seen: set[int] | None = None, frozen: bool = False) -> Iterator[tuple[Any, bool]]:
        """This layer and those below it, each with whether it or a layer above it is not trainable."""
        seen = set() if seen is None else seen
        if id(self) not in seen:
            seen.add(id(self))
            frozen = frozen or not self._trainable
            yield self, frozen
            for layer in self._layers:
                yield from layer._family(seen, frozen)

    @property
    def submodules(self) -> tuple[Any, ...]:
        return tuple(_layers_in(_attributes(self), {id(self)}))

    @property
    def trainable(self) -> Any:
        return self._trainable

    @trainable.setter
    def trainable(self, value: Any) -> None:
        for layer, _ in list(self._family()):
            layer._trainable = value

    @property
    def trainable_weights(self) -> list[Any]:
        return distinct(w for layer, frozen in self._family() if not frozen for w in layer._trainable_weights)

    @property
    def non_trainable_weights(self) -> list[Any]:
        found = []
        for layer, frozen in self._family():
            found += (layer._trainable_weights if frozen else []) + layer._non_trainable_weights
        return distinct(found)

    @property
    def weights(self) -> list[Any]:
        return distinct(self.trainable_weights + self.non_trainable_weights)

    variables = property(lambda self: self.weights)
    trainable_variables = property(lambda self: self.trainable_weights)
    non_trainable_variables = property(lambda self: self.non_trainable_weights)

    def _count_weights(self) -> int:
        return sum(math.prod(weight.shape.as_list()) for weight in self.weights)

    def get_weights(self) -> list[Any]:
        """In graph mode, reads from the default session."""
        return [w.numpy() if context.executing_eagerly() else w.eval() for w in self.weights]

    def set_weights(self, weights: Any) -> None:
        """In graph mode, writes to the default session."""
        own = self.weights
        if len(own) != len(weights):
            raise ValueError(f"set_weights got {len(weights)} weights, but the layer has {len(own)}")
        for variable, value in zip(own, weights):
            if not variable.shape.is_compatible_with(np.shape(value)):
                raise ValueError(
                    f"Layer weight shape {variable.shape} not compatible with provided weight shape"
                    f" {np.shape(value)}"
                )
        for variable, value in zip(own, weights):
            if context.executing_eagerly():
                variable.assign(value)
            else:
                variable.load(value)

    def _update_entries(self) -> list[Entry]:
        return [e for layer, frozen in self._family() if not frozen or layer.stateful for e in layer._updates]

    def _loss_entries(self) -> list[Entry]:
        entries = []
        for layer, _ in self._family():
            own = layer._eager_losses + layer._losses
            entries += [entry for entry in own if not callable(entry.value)]
            entries += [Entry(entry.value(), None) for entry in own if callable(entry.value)]
        return [entry for entry in entries if entry.value is not None]

    @property
    def updates(self) -> list[Any]:
        return [entry.value for entry in self._update_entries()]

    @property
    def losses(self) -> list[Any]:
        return [entry.value for entry in self._loss_entries()]

    def get_updates_for(self, inputs: Any) -> list[Any]:
        """The updates computed from `inputs`; for None, those computed from no call's inputs."""
        if inputs is None:
            return [e.value for e in self._update_entries() if not _depends_on(e.value, e.inputs)]
        return [update for update in self.updates if _depends_on(update, inputs)]

    def get_losses_for(self, inputs: Any) -> list[Any]:
        """The losses computed from `inputs`; for None, those added without `inputs`."""
        if inputs is None:
            return [e.value for e in self._loss_entries() if e.inputs is None]
        return [
            e.value for e in self._loss_entries() if e.inputs is not None and _depends_on(e.value, inputs)
        ]
