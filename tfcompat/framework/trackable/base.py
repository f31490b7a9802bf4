"""`Trackable`. Its underscored methods are TensorFlow's interface for subclasses."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tfcompat.framework import dtypes
from tfcompat.framework.locations import unsupported

OBJECT_GRAPH_PROTO_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
VARIABLE_VALUE_KEY = "VARIABLE_VALUE"
OBJECT_CONFIG_JSON_KEY = "OBJECT_CONFIG_JSON"
BOOKKEEPING = frozenset(
    {
        "_self_dependencies",
        "_self_deferred",
        "_self_name_restores",
        "_self_update_uid",
        "_self_setattr_tracking",
    }
)


class TrackableReference(NamedTuple):
    name: str
    ref: Any


class Trackable:
    """Its state is made on first use, since subclasses seldom call a base constructor."""

    _object_identifier = "_generic_user_object"  # Names the kind of object in a SavedModel.
    _self_setattr_tracking = True
    _self_update_uid = -1  # The latest restore to reach this object. An earlier one then leaves it alone.
    _self_name_restores: tuple[Any, ...] = ()  # Restores by name, which apply to each later dependency too.

    def _maybe_initialize_trackable(self) -> None:
        """Subclasses call this before they track anything. Nothing needs preparing."""

    @property
    def _setattr_tracking(self) -> bool:
        return self._self_setattr_tracking

    @_setattr_tracking.setter
    def _setattr_tracking(self, value: bool) -> None:
        vars(self)["_self_setattr_tracking"] = value

    @property
    def _unconditional_dependency_names(self) -> dict[str, Any]:
        return vars(self).setdefault("_self_dependencies", {})

    _self_unconditional_dependency_names = _unconditional_dependency_names

    @property
    def _deferred_dependencies(self) -> dict[Any, list[Any]]:
        """By name, the places in checkpoints that wait for a dependency which does not exist yet."""
        return vars(self).setdefault("_self_deferred", {})

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        return [TrackableReference(*pair) for pair in vars(self).get("_self_dependencies", {}).items()]

    def _trackable_children(self, save_type: Any = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return dict(self._checkpoint_dependencies)

    def _lookup_dependency(self, name: str, cached_dependencies: Any = None) -> Any:
        return vars(self).get("_self_dependencies", {}).get(name)

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        """By attribute, a variable, or a function from `name`, the checkpoint's key, to a saveable."""
        if type(self)._serialize_to_tensors is Trackable._serialize_to_tensors:
            return {}
        offered = self._serialize_to_tensors()
        if not all(hasattr(value, "assign") for value in offered.values()):
            raise unsupported(
                f"saving {type(self).__name__}, whose _serialize_to_tensors gives plain tensors"
            )
        return offered

    def _serialize_to_tensors(self) -> dict[str, Any]:
        """An object that wraps variables, as Keras 3's do, offers them here."""
        raise NotImplementedError(f"{type(self).__name__} does not define _serialize_to_tensors")

    def _no_dependency(self, value: Any) -> Any:
        return value

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        if not isinstance(trackable, Trackable):
            raise TypeError(f"Trackable._track_trackable() passed type {type(trackable)}, not a Trackable.")
        known = self._unconditional_dependency_names
        is_new = name not in known
        if not is_new and known[name] is not trackable and not overwrite:
            raise ValueError(
                f"A Trackable named '{name}' is already declared as a dependency. Names must be unique"
                " (or overwrite=True)."
            )
        known[name] = trackable
        if is_new:
            self._handle_deferred_dependencies(name, trackable)
        return trackable

    def _handle_deferred_dependencies(self, name: Any, trackable: Any) -> None:
        waiting = vars(self).get("_self_deferred", {}).pop(name, ())
        for restore in sorted([*waiting, *self._self_name_restores], key=lambda each: -each.restore_uid):
            restore.restore(trackable)

    def _add_variable_with_custom_getter(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        getter: Any = None,
        overwrite: bool = False,
        **kwargs_for_getter: Any,
    ) -> Any:
        variable = getter(name=name, shape=shape, dtype=dtype, initializer=initializer, **kwargs_for_getter)
        if isinstance(variable, Trackable) or not overwrite:
            self._track_trackable(variable, name, overwrite)
        return variable


@contextlib.contextmanager
def no_automatic_dependency_tracking_scope(obj: Any) -> Iterator[None]:
    before = getattr(obj, "_self_setattr_tracking", True)
    vars(obj)["_self_setattr_tracking"] = False
    try:
        yield
    finally:
        vars(obj)["_self_setattr_tracking"] = before


def no_automatic_dependency_tracking(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def untracked(self: Any, *args: Any, **kwargs: Any) -> Any:
        with no_automatic_dependency_tracking_scope(self):
            return method(self, *args, **kwargs)

    return untracked
