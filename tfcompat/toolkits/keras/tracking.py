"""The parts of `tf.__internal__.tracking` that Keras 2 alone uses."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.conversion import constant
from tfcompat.framework.trackable.base import Trackable, TrackableReference
from tfcompat.training.checkpoints import object_graph


class ObjectGraphView:
    def __init__(self, root: Any) -> None:
        self.root = root

    def list_children(self, obj: Any, save_type: Any = "checkpoint", **kwargs: Any) -> list[Any]:
        return [TrackableReference(*pair) for pair in obj._trackable_children(save_type, **kwargs).items()]

    def breadth_first_traversal(self) -> tuple[list[Any], Any]:
        """The objects, and for each the references that lead to it from the root."""
        nodes = object_graph.walk(self.root)
        paths = object_graph.Paths(nodes)
        return [node.trackable for node in nodes if node.trackable in paths], paths


class CheckpointInitialValueCallable:
    """An initializer that gives a variable's value in a checkpoint."""

    def __init__(self, checkpoint_position: Any) -> None:
        self.checkpoint_position = checkpoint_position

    def __call__(self, shape: Any = None, dtype: Any = None, shard_info: Any = None) -> Any:
        return constant(self.checkpoint_position.stored_value(), dtype)


class DelegatingTrackableMixin:
    """Makes a wrapper share the checkpoints of the object that it wraps."""

    def __init__(self, trackable_obj: Trackable) -> None:
        self._trackable = trackable_obj


def _delegated(name: str) -> property:
    return property(lambda self: getattr(self._trackable, name))


for _name in """_checkpoint_dependencies _deferred_dependencies _gather_saveables_for_checkpoint
    _handle_deferred_dependencies _lookup_dependency _track_trackable _trackable_children""".split():
    setattr(DelegatingTrackableMixin, _name, _delegated(_name))


def saveable_objects_from_trackable(obj: Any) -> dict[str, Any]:
    """By attribute, a function from a name to the saveable."""

    def maker(attribute: str, factory: Any) -> Any:
        return lambda name=attribute: object_graph.saveables_for(factory, name)[0]

    return {name: maker(name, factory) for name, factory in obj._gather_saveables_for_checkpoint().items()}


def streaming_restore(status: Any, session: Any = None) -> None:
    """Restores in a graph, and goes on to restore each variable that is made later."""
    if not hasattr(status, "keep_restoring"):
        raise NotImplementedError("A checkpoint that a Saver wrote cannot be streamed. Use tf.train.Saver.")
    status.run_restore_ops(session)
    status.keep_restoring(session)
