"""Objects whose attributes are their dependencies."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.trackable.base import BOOKKEEPING, Trackable
from tfcompat.framework.trackable.containers import NoDependency, sticky_attribute_assignment


class AutoTrackable(Trackable):
    def __setattr__(self, name: str, value: Any) -> None:
        if self._self_setattr_tracking and name not in BOOKKEEPING:
            if (
                vars(self).get(name, self) is not value
            ):  # `self.items += [...]` assigns what is already there.
                value = sticky_attribute_assignment(self, name, value)
        elif type(value) is NoDependency:
            value = value.value
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        delete_tracking(self, name)
        super().__delattr__(name)

    def _delete_tracking(self, name: str) -> None:
        delete_tracking(self, name)

    def _trackable_children(self, save_type: Any = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """A function is left out once its attribute is None, which is how Keras hides its training step."""
        return {
            name: child
            for name, child in super()._trackable_children(save_type, **kwargs).items()
            if vars(self).get(name, child) is not None or not hasattr(type(child), "get_concrete_function")
        }

    def _no_dependency(self, value: Any) -> Any:
        return NoDependency(value)


def delete_tracking(obj: Trackable, name: str) -> None:
    obj._unconditional_dependency_names.pop(name, None)
