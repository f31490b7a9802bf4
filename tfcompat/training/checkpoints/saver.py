"""`tf.train.Saver`."""

from __future__ import annotations

import contextlib
import logging
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tfcompat.builders.state.initialization import _all_saveable_objects
from tfcompat.builders.state.options import prepend_scope, strip_scope
from tfcompat.builders.state.partitions import PartitionedVariable
from tfcompat.formats.checkpoints import files
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.filesystem import local_path, path_text
from tfcompat.framework import context, errors, protos, scopes
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import user_location
from tfcompat.framework.tensor import is_tensor
from tfcompat.training.checkpoints import object_graph, restoring, saveables, state_file
from tfcompat.training.checkpoints.builder import V2, BulkSaverBuilder

_log = logging.getLogger("tensorflow")
_NODE_FIELDS = ("filename_tensor_name", "save_tensor_name", "restore_op_name")
_MISFITS: dict[type, str] = {
    errors.NotFoundError: "a Variable name or other graph key that is missing from the checkpoint",
    errors.InvalidArgumentError: "a mismatch between the current graph and the graph from the checkpoint",
}


def step_number(step: Any, session: Any) -> int:
    if is_tensor(step):
        step = step.numpy() if context.executing_eagerly() else session.run(step)
    elif isinstance(step, str):
        step = session.run(step)
    return int(np.asarray(step).item())


def _join_collected_partitions() -> None:
    """A MetaGraph lists a collection's members by name, so a partitioned variable in one needs a node."""
    graph = get_default_graph()
    for key in graph.get_all_collection_keys():
        for item in graph.get_collection(key):
            if isinstance(item, PartitionedVariable) and item.name not in graph._nodes_by_name:
                item.as_tensor()


class Saver:
    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: Any = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: Any = None,
    ) -> None:
        if defer_build and var_list:
            raise ValueError(
                "If `var_list` is provided then build cannot be deferred. Set defer_build=False."
            )
        if context.executing_eagerly() and var_list is None:
            raise RuntimeError(
                "When eager execution is enabled, `var_list` must specify a list or dict to save"
            )
        self._var_list, self._reshape, self._sharded, self._name = var_list, reshape, sharded, name
        self._max_to_keep, self._keep_checkpoint_every_n_hours = max_to_keep, keep_checkpoint_every_n_hours
        self._restore_sequentially, self._allow_empty = restore_sequentially, allow_empty
        self._write_version, self._pad_step_number = write_version, pad_step_number
        self._save_relative_paths, self._filename = save_relative_paths, filename
        self.saver_def, self._builder = saver_def, builder or BulkSaverBuilder(write_version)
        self._is_built = self._is_empty = False
        self._last_checkpoints: list[tuple[str, float]] = []
        self._started = time.time()
        self._periods_kept = 0  # How many checkpoints `keep_checkpoint_every_n_hours` has spared.
        self._restore_plan: tuple[Any, restoring.GraphRestore] | None = None
        self._serialised: tuple[Any, Any] | None = None
        self._object_saver: tuple[dict[str, Any], Saver] | None = None
        if context.executing_eagerly():
            self._describe_eager_saver()
        elif not defer_build:
            self.build()
        if self.saver_def is not None:
            self._check_saver_def()
            self._write_version = self.saver_def.version

    def _has_nothing_to_save(self) -> bool:
        self._is_empty = not self._var_list
        if self._is_empty and not self._allow_empty:
            raise ValueError("No variables to save")
        return self._is_empty

    def _describe_eager_saver(self) -> None:
        self._is_empty = not self._var_list and self._allow_empty
        self.saver_def = protos.SaverDef(
            max_to_keep=self._max_to_keep,
            sharded=self._sharded,
            keep_checkpoint_every_n_hours=self._keep_checkpoint_every_n_hours,
            version=self._write_version,
        )

    def build(self) -> None:
        if context.executing_eagerly():
            raise RuntimeError("Use save/restore instead of build in eager mode.")
        if self._is_built:
            return
        if self.saver_def is None:
            if self._var_list is None:
                self._var_list = _all_saveable_objects()
            if not self._has_nothing_to_save():
                self.saver_def = self._builder.build(
                    self._var_list,
                    reshape=self._reshape,
                    sharded=self._sharded,
                    max_to_keep=self._max_to_keep,
                    keep_checkpoint_every_n_hours=self._keep_checkpoint_every_n_hours,
                    name=self._name,
                    restore_sequentially=self._restore_sequentially,
                    filename=self._filename,
                )
            _join_collected_partitions()
        elif self._name:  # The nodes were imported into this scope.
            self._check_saver_def()
            self.saver_def = _renamed(self.saver_def, prepend_scope, self._name)
        self._is_built = True

    def _check_saver_def(self) -> None:
        if not isinstance(self.saver_def, protos.SaverDef):
            raise ValueError(f"saver_def must be a saver_pb2.SaverDef: {self.saver_def}")
        for field in () if context.executing_eagerly() else _NODE_FIELDS[1:]:
            if not getattr(self.saver_def, field):
                raise ValueError(f"saver_def must specify the {field}: {self.saver_def}")

    def as_saver_def(self) -> Any:
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> Any:
        if export_scope is None:
            return self.saver_def
        if not all(getattr(self.saver_def, field).startswith(export_scope) for field in _NODE_FIELDS):
            return None
        return _renamed(self.saver_def, strip_scope, export_scope)

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        return Saver(saver_def=saver_def, name=import_scope)

    # The checkpoints that are kept

    @property
    def last_checkpoints(self) -> list[str]:
        """Oldest first."""
        return [path for path, _ in self._last_checkpoints]

    def set_last_checkpoints(self, last_checkpoints: Sequence[str]) -> None:
        """Their age is unknown, so `keep_checkpoint_every_n_hours` spares them when their turn comes."""
        self.set_last_checkpoints_with_time([(path, np.inf) for path in last_checkpoints])

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Sequence[tuple[str, float]]) -> None:
        self._last_checkpoints = list(last_checkpoints_with_time)

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        self._last_checkpoints = [
            (path, mtime) for path in checkpoint_paths for mtime in state_file.get_checkpoint_mtimes([path])
        ]

    def _record(self, path: str, latest_filename: str | None, meta_graph_suffix: str) -> None:
        """Old files go only after the state file has stopped naming them."""
        kept, expired = self._last_checkpoints, []
        if self.saver_def.max_to_keep:
            place = os.path.abspath(path)
            kept = [entry for entry in kept if os.path.abspath(entry[0]) != place] + [(path, time.time())]
            if len(kept) > self.saver_def.max_to_keep:
                expired.append(kept.pop(0))
        state_file.update_checkpoint_state_internal(
            os.path.dirname(path),
            path,
            [each for each, _ in kept],
            latest_filename,
            self._save_relative_paths,
        )
        self._last_checkpoints = kept
        period = self.saver_def.keep_checkpoint_every_n_hours * 3600
        for old, saved_at in expired:
            if saved_at > self._started + (self._periods_kept + 1) * period:
                self._periods_kept += 1
                continue
            try:
                state_file.remove_checkpoint(old, self.saver_def.version, meta_graph_suffix)
            except errors.OpError as error:
                _log.warning("The old checkpoint %s was not removed: %s", old, error)

    # Saving

    def save(
        self,
        sess: Any,
        save_path: Any,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        eager = context.executing_eagerly()
        if not eager and not self._is_built:
            raise RuntimeError("`build()` should be called before save if defer_build==True")
        if not eager and not hasattr(sess, "sess_str"):
            raise TypeError(f"'sess' must be a Session; {sess}")
        if latest_filename is not None and os.path.dirname(latest_filename):
            raise ValueError("'latest_filename' must not contain path components")
        prefix = path_text(save_path)
        if global_step is not None:
            prefix += f"-{step_number(global_step, sess):{'08d' if self._pad_step_number else 'd'}}"
        elif os.path.basename(prefix) == (latest_filename or "checkpoint") and not self._sharded:
            raise ValueError(
                f"'latest_filename' collides with 'save_path': '{prefix}' is the state file's name"
            )
        path = None if self._is_empty else self._write(sess, prefix)
        try:
            if write_meta_graph and not eager:
                meta_path = state_file.meta_graph_filename(prefix, meta_graph_suffix)
                self._write_meta_graph(sess.graph, meta_path, strip_default_attrs, save_debug_info)
        except ValueError:
            # The graph cannot be serialised, but the weights are whole. A failed disk records nothing.
            if path is not None and write_state:
                self._record(path, latest_filename, meta_graph_suffix)
            raise
        if path is not None and write_state:
            self._record(path, latest_filename, meta_graph_suffix)
        return path

    def _write_meta_graph(
        self, graph: Any, path: str, strip_default_attrs: bool, save_debug_info: bool
    ) -> None:
        """Most programs never read this file, so a graph that we cannot export does not stop them."""
        try:
            with graph.as_default():
                self.export_meta_graph(
                    path, strip_default_attrs=strip_default_attrs, save_debug_info=save_debug_info
                )
        except NotImplementedError as error:
            files.remove(local_path(path))  # An older one would describe another graph.
            _log.warning("The weights were saved, but %s was not written: %s", path, error)

    def _graph_def(self) -> Any:
        """Serialising takes longer than saving a small model, so an unchanged graph is serialised once."""
        graph = get_default_graph()
        nodes = [
            (op, op.device, len(op.attrs), [t.sizes for t in op.outputs]) for op in graph.get_operations()
        ]
        if self._serialised is None or self._serialised[0] != (graph.rewirings, nodes):
            self._serialised = (graph.rewirings, nodes), graph.as_graph_def(add_shapes=True)
        return self._serialised[1]

    def _write(self, sess: Any, prefix: str) -> str:
        try:
            if not context.executing_eagerly():
                feeds = {self.saver_def.filename_tensor_name: os.fsencode(prefix)}
                return os.fsdecode(sess.run(self.saver_def.save_tensor_name, feeds))
            self._has_nothing_to_save()
            self._builder.save_op(prefix, saveables.validate_and_slice_inputs(self._var_list))
            return prefix
        except (errors.FailedPreconditionError, errors.NotFoundError) as error:
            if not os.path.isdir(os.path.dirname(local_path(prefix)) or "."):
                raise ValueError(f"Parent directory of {prefix} doesn't exist, can't save.") from error
            raise

    def export_meta_graph(
        self,
        filename: Any = None,
        collection_list: Any = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        from tfcompat.training.graphs import meta_graphs

        return meta_graphs.export_meta_graph(
            filename=filename,
            graph_def=self._graph_def(),
            saver_def=self.saver_def,
            collection_list=collection_list,
            as_text=as_text,
            export_scope=export_scope,
            clear_devices=clear_devices,
            clear_extraneous_savers=clear_extraneous_savers,
            strip_default_attrs=strip_default_attrs,
            save_debug_info=save_debug_info,
        )

    @staticmethod
    def _add_collection_def(meta_graph_def: Any, key: Any, export_scope: str | None = None) -> None:
        from tfcompat.training.graphs import collection_defs

        collection_defs.add_collection_def(meta_graph_def, key, export_scope=export_scope)

    # Restoring

    def restore(self, sess: Any, save_path: Any) -> None:
        if self._is_empty:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        path = path_text(save_path)
        if not state_file.checkpoint_exists(path):
            hint = files.prefix_hint(local_path(path))
            raise ValueError(f"The passed save_path is not a valid checkpoint: {path}{hint and f'.{hint}'}")
        _log.info("Restoring parameters from %s", path)
        try:
            self._reader_of(sess, path)._restore(sess, path)
        except errors.OpError as error:
            cause = _MISFITS.get(type(error))
            summary = "Restoring from checkpoint failed" + (f", most likely due to {cause}" if cause else "")
            message = f"{summary}.\n{error.message}{user_location().describe('called')}"
            raise type(error)(None, error.op, message) from None  # type: ignore[call-arg]

    def _reader_of(self, sess: Any, path: str) -> Saver:
        """This saver, or for an object checkpoint one that asks for the same variables by that one's keys."""
        reader = open_checkpoint(path)
        keys = object_graph.keys_by_full_name(reader)
        if not keys:
            return self
        if self._object_saver is None or self._object_saver[0] != keys or context.executing_eagerly():
            with contextlib.nullcontext() if context.executing_eagerly() else sess.graph.as_default():
                named = self._var_list or _all_saveable_objects()
                named = named if isinstance(named, Mapping) else saveables.op_list_to_dict(named)
                if named.keys() <= reader.tensors.keys():
                    return self
                if absent := sorted(named.keys() - keys.keys()):
                    raise errors.NotFoundError(
                        None,
                        None,
                        f"Could not find some variables in the object-based checkpoint {path}: {absent}."
                        f" tf.train.Checkpoint restores it whatever the names are. It has {sorted(keys)}",
                    )
                self._object_saver = (
                    keys,
                    Saver({keys[name]: each for name, each in named.items()}, self._reshape),
                )
        return self._object_saver[1]

    def _restore(self, sess: Any, path: str) -> None:
        if context.executing_eagerly():
            self._has_nothing_to_save()
            found = saveables.validate_and_slice_inputs(self._var_list)
            restoring.restore_eagerly(open_checkpoint(path), found, self._reshape)
            return
        if not self._is_built:
            raise RuntimeError("`build()` should be called before restore if defer_build==True")
        graph = sess.graph
        if self._restore_plan is None or self._restore_plan[0] != (graph, graph.rewirings):
            try:
                target = graph.as_graph_element(self.saver_def.restore_op_name)
                path_tensor = graph.as_graph_element(self.saver_def.filename_tensor_name)
            except KeyError as error:
                raise TypeError(f"The Saver was built in another graph than the session's: {error}") from None
            plan = restoring.GraphRestore([getattr(target, "op", target)], path_tensor)
            self._restore_plan = (graph, graph.rewirings), plan
        self._restore_plan[1].run(sess, path)


def _renamed(saver_def: Any, rename: Any, scope: str) -> Any:
    renamed = protos.SaverDef()
    renamed.CopyFrom(saver_def)
    for field in _NODE_FIELDS:
        setattr(renamed, field, rename(getattr(saver_def, field), scope))
    return renamed


def get_saver_or_default() -> Saver:
    """The saver in the SAVERS collection, which is made if there is none."""
    savers = scopes.get_collection(GraphKeys.SAVERS)
    if len(savers) > 1:
        raise RuntimeError(f"More than one item in the collection {GraphKeys.SAVERS}. Pass the one to use.")
    if not savers:
        savers.append(Saver(sharded=True, allow_empty=True))
        scopes.add_to_collection(GraphKeys.SAVERS, savers[0])
    return savers[0]
