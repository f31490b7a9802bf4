"""State that lives in Python and is saved as a string."""

from __future__ import annotations

import abc
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.trackable.base import Trackable
from tfcompat.framework.trackable.saveable import SaveableObject, SaveSpec


class PythonStringStateSaveable(SaveableObject):
    """Object checkpoints call the two callbacks themselves, so nothing in the graph restores it."""

    def __init__(
        self,
        name: str,
        state_callback: Callable[[], Any],
        restore_callback: Callable[[Any], Any] | None = None,
    ) -> None:
        self._state_callback, self._restore_callback = state_callback, restore_callback
        self._placeholder: Any = None
        super().__init__(None, [SaveSpec(self._tensor, "", name, dtypes.string, "/device:CPU:0")], name)

    def _tensor(self) -> Any:
        if context.executing_eagerly():
            return constant(self._state_callback(), dtypes.string)
        if self._placeholder is None:
            self._placeholder = raw.Placeholder(dtype=dtypes.string, shape=(), name="python_state")
        return self._placeholder

    @property
    def optional_restore(self) -> bool:
        return self._restore_callback is None

    def feed_dict_additions(self) -> dict[Any, Any]:
        return {self._placeholder: self._state_callback()}

    def python_restore(self, restored_strings: Sequence[Any]) -> None:
        if self._restore_callback is not None:
            self._restore_callback(*restored_strings)

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Sequence[Any] | None) -> None:
        self.python_restore([tensor.numpy() for tensor in restored_tensors])


class PythonState(Trackable, abc.ABC):
    @abc.abstractmethod
    def serialize(self) -> Any:
        """Returns the state as a string."""

    @abc.abstractmethod
    def deserialize(self, string_value: Any) -> None:
        """Takes back what `serialize` returned, as bytes."""

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {"py_state": lambda name: PythonStringStateSaveable(name, self.serialize, self.deserialize)}
