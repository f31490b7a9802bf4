"""`tf.train.Checkpoint`, which keys values by the path of attributes that leads to them."""

from __future__ import annotations

import os
import weakref
from typing import Any

from tfcompat.builders import array, control, initializers
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.checkpoints.reader import Reader
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.locations import unsupported
from tfcompat.framework.trackable.base import OBJECT_GRAPH_PROTO_KEY
from tfcompat.framework.trackable.python_state import PythonStringStateSaveable
from tfcompat.framework.trackable.tracking import AutoTrackable
from tfcompat.training.checkpoints import matching, object_graph, state_file, statuses
from tfcompat.training.checkpoints.builder import BulkSaverBuilder


class _Nodes:
    """The nodes that a checkpoint has added to one graph. Saving or restoring again adds none."""

    def __init__(self) -> None:
        self.graph = get_default_graph()
        with scopes.init_scope(), scopes.device("/cpu:0"):
            self.path = array.placeholder_with_default("model", (), name="checkpoint_prefix")
        self.description = b""
        self.counting: Any = None
        # Each entry keeps its objects alive, since the keys hold their ids.
        self.saves: dict[Any, tuple[Any, list[Any], Any]] = {}
        self._restores: dict[Any, tuple[Any, list[Any], Any]] = {}

    def restore_op(self, reader: Reader, values: list[matching.Value]) -> Any:
        """Python state is restored at once."""
        key = tuple((id(value.owner), value.key) for value in values)
        if key not in self._restores:
            found = [
                each for value in values for each in object_graph.saveables_for(value.factory, value.key)
            ]
            in_python = [each for each in found if isinstance(each, PythonStringStateSaveable)]
            in_graph = [each for each in found if not isinstance(each, PythonStringStateSaveable)]
            op = (
                BulkSaverBuilder()._AddRestoreOps(self.path, in_graph, False, False)
                if in_graph
                else control.no_op()
            )
            self._restores[key] = op, in_python, values
        op, in_python, _ = self._restores[key]
        for each, text in [(each, reader.read(each.name, dtypes.string).item()) for each in in_python]:
            each.python_restore([text])
        return op


class CheckpointOptions:
    """The options choose the device and the thread that write, which cannot change what is written."""

    def __init__(
        self,
        experimental_io_device: str | None = None,
        experimental_enable_async_checkpoint: bool = False,
        experimental_write_callbacks: Any = None,
        enable_async: bool = False,
        experimental_skip_slot_variables: bool = False,
        experimental_sharding_callback: Any = None,
    ) -> None:
        if experimental_skip_slot_variables or experimental_sharding_callback:
            raise unsupported("CheckpointOptions that skip slot variables or choose the shards")
        if experimental_write_callbacks:
            raise unsupported("CheckpointOptions with experimental_write_callbacks")
        self.experimental_io_device = experimental_io_device
        self.enable_async = experimental_enable_async_checkpoint or enable_async
        self.experimental_enable_async_checkpoint = self.enable_async


class Checkpoint(AutoTrackable):
    _save_counter: Any = None
    _graph_nodes: _Nodes | None = None
    _root: Any = None

    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        """In TensorFlow 2, what `root` holds is saved as if it had been listed here."""
        if root is not None and not context.process.v2_behavior and not isinstance(root, weakref.ref):
            kwargs["root"] = root
        elif root is not None:
            root = root() if isinstance(root, weakref.ref) else root
            if not hasattr(root, "_checkpoint_dependencies"):
                raise ValueError(f"`Checkpoint` was expecting root to be a trackable object, got {root!r}.")
            vars(self).update(root=root, _root=root, _self_deferred=root._deferred_dependencies)
        for name, value in sorted(kwargs.items()):
            setattr(self, name, value)
            if self._lookup_dependency(name) is None:
                raise ValueError(
                    f"`Checkpoint` was expecting a trackable object, such as a variable, layer or optimizer,"
                    f" for {name}, got {value!r}."
                )

    @property
    def _checkpoint_dependencies(self) -> list[Any]:
        own = super()._checkpoint_dependencies
        return own if self._root is None else [*self._root._trackable_children().items(), *own]

    def _lookup_dependency(self, name: str, cached_dependencies: Any = None) -> Any:
        own = super()._lookup_dependency(name)
        if own is not None or self._root is None:
            return own
        return self if name == "root" else self._root._lookup_dependency(name)

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {} if self._root is None else self._root._gather_saveables_for_checkpoint()

    def _nodes(self) -> _Nodes:
        if scopes.inside_function():
            raise unsupported("saving or restoring a Checkpoint inside a function")
        if self._graph_nodes is None or self._graph_nodes.graph is not get_default_graph():
            self._graph_nodes = _Nodes()
        return self._graph_nodes

    @property
    def save_counter(self) -> Any:
        if self._save_counter is None:
            with scopes.device("/cpu:0"):
                counter = object_graph.new_variable(
                    "save_counter", [], dtypes.int64, initializers.Zeros(), False
                )
            vars(self)["_save_counter"] = counter
            self._track_trackable(counter, "save_counter")
        return self._save_counter

    def _count_save(self, session: Any) -> int:
        if context.executing_eagerly():
            return int(self.save_counter.assign_add(1).numpy())
        session, nodes = statuses.session_or_default(session), self._nodes()
        if self._save_counter is None:
            session.run(self.save_counter.initializer)
        if nodes.counting is None:
            nodes.counting = self.save_counter.assign_add(1)
        return int(session.run(nodes.counting))

    def save(self, file_prefix: Any, session: Any = None, options: Any = None) -> str:
        """Numbers the checkpoint, and makes it the folder's latest."""
        path = self._write(f"{path_text(file_prefix)}-{self._count_save(session)}", session)
        state_file.update_checkpoint_state_internal(
            os.path.dirname(path), path, [path], save_relative_paths=True
        )
        return path

    def write(self, file_prefix: Any, session: Any = None, options: Any = None) -> str:
        return self._write(path_text(file_prefix), session)

    def _write(self, path: str, session: Any) -> str:
        objects, builder = object_graph.walk(self), BulkSaverBuilder()
        attributes = list(object_graph.attributes(objects))

        def gather(description: Any) -> list[Any]:
            found = [
                each for _, _, key, factory in attributes for each in object_graph.saveables_for(factory, key)
            ]
            return [*found, PythonStringStateSaveable(OBJECT_GRAPH_PROTO_KEY, description)]

        def describe() -> bytes:
            optional = {each.name for each in found if each.optional_restore}
            return object_graph.to_proto(objects, optional).SerializeToString()

        if context.executing_eagerly():
            found = gather(describe)
            builder.save_op(os.fsencode(path), found)
            return path
        session, nodes = statuses.session_or_default(session), self._nodes()
        identity = tuple((id(objects[at].trackable), key) for at, _, key, _ in attributes)
        if identity not in nodes.saves:
            found = gather(lambda: nodes.description)
            with scopes.init_scope():
                saved = builder._AddShardedSaveOps(nodes.path, builder._GroupByDevices(found))
            nodes.saves[identity] = saved, found, objects
        saved, found, _ = nodes.saves[identity]
        nodes.description, feeds = describe(), {nodes.path: os.fsencode(path)}
        for each in found:
            if isinstance(each, PythonStringStateSaveable):
                feeds.update(each.feed_dict_additions())
        session.run(saved, feeds)
        return path

    def restore(self, save_path: Any, options: Any = None) -> Any:
        """Objects that are attached later get their values then. In graph mode, the status runs the ops."""
        status = self.read(save_path)
        self.save_counter  # noqa: B018  Made now, so that it is restored or initialized with the rest.
        return status

    def read(self, save_path: Any, options: Any = None) -> Any:
        """The counterpart of `write`: it makes no `save_counter`."""
        if save_path is None:
            return statuses.InitializationOnlyStatus(self, next(matching.restore_uids))
        reader = open_checkpoint(save_path)
        proto = object_graph.read_proto(reader)
        if proto is None:
            if context.executing_eagerly():
                matching.NameMatching(reader).restore(self)
            return statuses.NameBasedSaverStatus(self, reader)
        nodes: Any = None if context.executing_eagerly() else self._nodes()
        match = matching.ObjectMatching(reader, proto, lambda values: nodes.restore_op(reader, values))
        match.start(self)
        return statuses.CheckpointLoadStatus(self, match, nodes and nodes.path)
