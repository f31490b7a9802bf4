"""Matches objects to the nodes of a checkpoint's graph, now and as more objects are attached."""

from __future__ import annotations

import collections
import itertools
import logging
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from tfcompat.builders import state
from tfcompat.formats.checkpoints.reader import Reader
from tfcompat.framework import context, scopes
from tfcompat.framework.trackable.base import VARIABLE_VALUE_KEY
from tfcompat.training.checkpoints import object_graph, restoring, saveables

_log = logging.getLogger("tensorflow")
_KEYS_SHOWN = 10
restore_uids = itertools.count()


class Value(NamedTuple):
    """One attribute of an object, and its key in the checkpoint."""

    owner: Any
    key: str
    factory: Any


class Position(NamedTuple):
    """A node of a checkpoint that waits for its object."""

    matching: ObjectMatching
    node: int

    @property
    def restore_uid(self) -> int:
        return self.matching.restore_uid

    def restore(self, trackable: Any) -> None:
        self.matching.restore(self.node, trackable)

    def variable_spec(self) -> Any:
        """The dtype and shape of the stored variable, or None if the node is something else."""
        node = self.matching.proto.nodes[self.node]
        if [each.name for each in node.attributes] != [VARIABLE_VALUE_KEY] or node.children:
            return None
        return self.matching.reader.find(node.attributes[0].checkpoint_key)

    def is_simple_variable(self) -> bool:
        return self.variable_spec() is not None

    def value_shape(self) -> Any:
        return self.variable_spec().shape

    def stored_value(self) -> Any:
        key = self.matching.proto.nodes[self.node].attributes[0].checkpoint_key
        return self.matching.reader.read(key, self.variable_spec().dtype)

    def __deepcopy__(self, memo: Any) -> Position:
        return self


def listing(items: Sequence[Any]) -> str:
    more = len(items) - _KEYS_SHOWN
    return ", ".join(map(str, items[:_KEYS_SHOWN])) + (f" and {more} more" if more > 0 else "")


def _warn_of_unused(path: str, unused: dict[str, None]) -> None:
    if unused:
        _log.warning(
            "Nothing was restored from these values in %s: %s. Call expect_partial() on the result of restore"
            " if that is intended.",
            path,
            listing(list(unused)),
        )


class ObjectMatching:
    """One restore. `add_ops` makes the restore ops for some values in graph mode."""

    def __init__(self, reader: Reader, proto: Any, add_ops: Callable[[list[Value]], Any]) -> None:
        self.reader, self.proto, self._add_ops = reader, proto, add_ops
        self.restore_uid = next(restore_uids)
        self.objects: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        # By id, the objects whose place in the checkpoint another object had taken.
        self.passed_over: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.restore_ops: list[Any] = []
        self.on_new_op: Callable[[Any], Any] | None = None
        self.unused = {
            a.checkpoint_key: None for n in proto.nodes for a in n.attributes if not a.optional_restore
        }
        self.warning = weakref.finalize(self, _warn_of_unused, reader.path, self.unused)
        self._is_abandoned = False
        # By the node of the optimizer and by that of the variable: a slot needs both.
        self._slots = collections.defaultdict(list)
        for at, node in enumerate(proto.nodes):
            for slot in node.slot_variables:
                for end in (at, slot.original_variable_node_id):
                    self._slots[end].append((at, slot))

    def start(self, root: Any) -> None:
        try:
            self.restore(0, root)
        except BaseException:
            self._is_abandoned = True  # Objects that come later must not get half of a failed restore.
            self.warning.detach()
            raise

    def restore(self, start: int, trackable: Any) -> None:
        if self._is_abandoned:
            return
        with scopes.init_scope():
            values, unmade_slots = self._match(start, trackable)
            if context.executing_eagerly():
                for _, position, _, _ in unmade_slots:
                    for attribute in self.proto.nodes[position.node].attributes:
                        self.reader.verify(attribute.checkpoint_key)
                found = [s for value in values for s in object_graph.saveables_for(value.factory, value.key)]
                restoring.restore_eagerly(self.reader, found)
            elif values:
                self.restore_ops.append(self._add_ops(values))
                if self.on_new_op is not None:
                    self.on_new_op(self.restore_ops[-1])
            for optimizer, position, *arguments in unmade_slots:
                # Keras's optimizers return the slot, and leave restoring it to us.
                if (slot := optimizer._create_or_restore_slot_variable(position, *arguments)) is not None:
                    position.restore(slot)

    def _match(self, start: int, root: Any) -> tuple[list[Value], list[Any]]:
        values: list[Value] = []
        unmade_slots = []
        pending = collections.deque([(start, root)])
        while pending:
            at, trackable = pending.popleft()
            if at in self.objects:
                if self.objects[at] is not trackable:
                    self.passed_over[id(trackable)] = trackable
                    _log.warning(
                        "Two objects match one in %s; %r is not restored.", self.reader.path, trackable
                    )
                continue
            self.objects[at] = trackable
            values += self._values(at, trackable)
            for child in self.proto.nodes[at].children:
                found = trackable._lookup_dependency(child.local_name)
                if found is None:
                    waiting = trackable._deferred_dependencies.setdefault(child.local_name, [])
                    waiting.append(Position(self, child.node_id))
                else:
                    pending.append((child.node_id, found))
            for owner, slot in self._slots.get(at, ()):
                optimizer, variable = (
                    self.objects.get(owner),
                    self.objects.get(slot.original_variable_node_id),
                )
                if variable is None or not hasattr(optimizer, "_create_or_restore_slot_variable"):
                    continue
                if not hasattr(optimizer, "get_slot"):  # Keras's newer optimizers explain the mismatch.
                    cast(Any, optimizer)._create_or_restore_slot_variable(slot_name=slot.slot_name)
                found = object_graph.slot_of(optimizer, variable, slot.slot_name)
                if found is None:
                    unmade_slots.append(
                        (optimizer, Position(self, slot.slot_variable_node_id), slot.slot_name, variable)
                    )
                else:
                    pending.append((slot.slot_variable_node_id, found))
        return values, unmade_slots

    def _values(self, at: int, trackable: Any) -> list[Value]:
        offered = trackable._gather_saveables_for_checkpoint()
        stored = [each for each in self.proto.nodes[at].attributes if each.name in offered]
        for each in stored:
            self.unused.pop(each.checkpoint_key, None)
        if trackable._self_update_uid >= self.restore_uid:
            return []
        vars(trackable)["_self_update_uid"] = self.restore_uid
        return [Value(trackable, each.checkpoint_key, offered[each.name]) for each in stored]


def saveables_by_name(trackable: Any) -> list[Any]:
    """What a Saver would save for the object. A factory that needs to be told its name has none."""
    if isinstance(trackable, state.VariableV2):
        return saveables.validate_and_slice_inputs([trackable])
    found = []
    for factory in trackable._gather_saveables_for_checkpoint().values():
        try:
            found.append(factory() if callable(factory) else factory)
        except TypeError:
            continue
    return saveables.validate_and_slice_inputs(found)


class NameMatching:
    """An eager restore of objects from a checkpoint that a Saver wrote."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.restore_uid = reader, next(restore_uids)

    def restore(self, root: Any) -> None:
        with scopes.init_scope():
            objects = [
                item for item in object_graph.list_objects(root) if item._self_update_uid < self.restore_uid
            ]
            found = [saveable for item in objects for saveable in saveables_by_name(item)]
            present = [each for each in found if all(spec.name in self.reader.tensors for spec in each.specs)]
            restoring.restore_eagerly(self.reader, present)
        for item in objects:
            vars(item).update(
                _self_update_uid=self.restore_uid, _self_name_restores=(*item._self_name_restores, self)
            )

    def __deepcopy__(self, memo: Any) -> NameMatching:
        return self
