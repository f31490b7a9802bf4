"""What `Checkpoint.restore` returns: checks of the match, and in graph mode the way to run it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from tfcompat.formats.checkpoints.reader import Reader
from tfcompat.framework import context, scopes
from tfcompat.training.checkpoints import object_graph
from tfcompat.training.checkpoints.matching import ObjectMatching, listing, saveables_by_name
from tfcompat.training.checkpoints.restoring import GraphRestore
from tfcompat.training.checkpoints.saver import Saver

_session_providers: list[Callable[[], Any]] = []


def register_session_provider(session_provider: Callable[[], Any]) -> None:
    """Keras offers its own session, for when there is no default one."""
    _session_providers[:] = [session_provider]


def session_or_default(session: Any) -> Any:
    session = session or context.get_default_session()
    if session is None and _session_providers:
        session = _session_providers[0]()
    if session is None:
        raise ValueError("No default session is registered. Use `with sess.as_default()` or pass a session.")
    return session


def _initialize(objects: list[Any], session: Any) -> None:
    found = [getattr(item, "initializer", None) for item in objects]
    session.run([initializer for initializer in found if initializer is not None])


class InitializationOnlyStatus:
    """The result of restoring from None, which lets one program both start and resume."""

    def __init__(self, root: Any, restore_uid: int) -> None:
        self._root, self._restore_uid = root, restore_uid

    def assert_consumed(self) -> Self:
        raise AssertionError("No checkpoint specified (save_path=None); nothing is being restored.")

    assert_existing_objects_matched = assert_nontrivial_match = assert_consumed

    def run_restore_ops(self, session: Any = None) -> None:
        self.assert_consumed()

    def initialize_or_restore(self, session: Any = None) -> None:
        if not context.executing_eagerly():
            objects = object_graph.list_objects(self._root)
            _initialize(
                [o for o in objects if o._self_update_uid < self._restore_uid], session_or_default(session)
            )

    def expect_partial(self) -> Self:
        return self


class CheckpointLoadStatus:
    def __init__(self, root: Any, matching: ObjectMatching, path_tensor: Any) -> None:
        self._root, self._matching, self._path_tensor = root, matching, path_tensor

    def _unmatched(self) -> list[object_graph.Node]:
        matched = set(map(id, self._matching.objects.values()))
        return [node for node in object_graph.walk(self._root) if id(node.trackable) not in matched]

    def assert_consumed(self) -> Self:
        self.assert_existing_objects_matched()
        if unused := list(self._matching.unused):
            raise AssertionError(
                f"Unresolved object in checkpoint {self._matching.reader.path}: {listing(unused)}"
            )
        return self

    def assert_existing_objects_matched(self) -> Self:
        if left := [
            node.path
            for node in self._unmatched()
            if node.trackable._gather_saveables_for_checkpoint()
            or id(node.trackable) in self._matching.passed_over
        ]:
            raise AssertionError(
                f"Some Python objects were not bound to checkpointed values in {self._matching.reader.path}:"
                f" {listing(left)}"
            )
        return self

    def assert_nontrivial_match(self) -> Self:
        if len(self._matching.objects) <= 1:
            raise AssertionError(
                f"Nothing except the root object matched a checkpointed value: {self._matching.reader.path}"
            )
        return self

    def run_restore_ops(self, session: Any = None) -> None:
        if not context.executing_eagerly():
            session = session_or_default(session)
            if ops := self._matching.restore_ops:
                GraphRestore(ops, self._path_tensor).run(session, self._matching.reader.path)

    def keep_restoring(self, session: Any) -> None:
        """From now on, a variable is restored in `session` as soon as it is attached."""
        session, path, tensor = session_or_default(session), self._matching.reader.path, self._path_tensor
        self._matching.on_new_op = lambda op: GraphRestore([op], tensor).run(session, path)

    def initialize_or_restore(self, session: Any = None) -> None:
        """Restores what the checkpoint holds, and initializes the root's other dependencies."""
        if not context.executing_eagerly():
            self.run_restore_ops(session)
            objects = [node.trackable for node in self._unmatched()]
            uid = self._matching.restore_uid
            _initialize(
                [item for item in objects if item._self_update_uid < uid], session_or_default(session)
            )

    def expect_partial(self) -> Self:
        self._matching.warning.detach()
        return self


class NameBasedSaverStatus:
    """For a checkpoint that a Saver wrote. It cannot hold the root's count of saves, which is left out."""

    def __init__(self, root: Any, reader: Reader) -> None:
        self._root, self._reader = root, reader

    def _saveables(self) -> list[Any]:
        counter = self._root._lookup_dependency("save_counter")
        objects = object_graph.list_objects(self._root)
        if "save_counter" not in self._reader.tensors:
            objects = [item for item in objects if item is not counter]
        return [saveable for item in objects for saveable in saveables_by_name(item)]

    def assert_consumed(self) -> Self:
        names = [spec.name for saveable in self._saveables() for spec in saveable.specs]
        if left := [name for name in names if name not in self._reader.tensors]:
            raise AssertionError(
                f"Some objects had attributes which were not restored: {listing(left)}."
                f" {self._reader.missing(left[0])}"
            )
        return self

    assert_existing_objects_matched = assert_nontrivial_match = assert_consumed

    def run_restore_ops(self, session: Any = None) -> None:
        if context.executing_eagerly():
            return
        by_name: dict[str, list[Any]] = {}
        for saveable in self._saveables():
            by_name.setdefault(saveable.name, []).append(saveable)
        with scopes.device("/cpu:0"):
            Saver(by_name).restore(session_or_default(session), self._reader.path)

    def initialize_or_restore(self, session: Any = None) -> None:
        self.run_restore_ops(session)
        counter = self._root._lookup_dependency("save_counter")
        if not context.executing_eagerly() and "save_counter" not in self._reader.tensors:
            _initialize([counter], session_or_default(session))

    def expect_partial(self) -> Self:
        return self
