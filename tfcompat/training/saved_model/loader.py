"""Reads a SavedModel into a session."""

from __future__ import annotations

import os
from typing import Any

from tfcompat.builders.state.initialization import _all_saveable_objects
from tfcompat.builders.state.options import prepend_scope
from tfcompat.formats import file_io, filesystem, proto_files
from tfcompat.framework import protos
from tfcompat.framework.graph import get_default_graph
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.graphs import meta_graphs, scoped
from tfcompat.training.saved_model import assets, constants, signatures, utils

_FILES = {constants.SAVED_MODEL_FILENAME_PB: False, constants.SAVED_MODEL_FILENAME_PBTXT: True}


def _graph_files(export_dir: Any) -> list[tuple[str, bool]]:
    paths = {
        os.path.join(filesystem.path_text(export_dir), name): as_text for name, as_text in _FILES.items()
    }
    return [(path, as_text) for path, as_text in paths.items() if file_io.file_exists(path)]


def maybe_saved_model_directory(export_dir: Any) -> bool:
    return bool(_graph_files(export_dir))


def parse_saved_model(export_dir: Any) -> Any:
    for path, as_text in _graph_files(export_dir):
        return proto_files.read_proto(protos.SavedModel, path, as_text)
    raise OSError(
        f"SavedModel file does not exist at: {filesystem.path_text(export_dir)}/{{{'|'.join(_FILES)}}}"
    )


def _special_op(meta_graph_def: Any, signature_key: str, keys: tuple[str, ...], scope: str | None) -> Any:
    if signature_key in meta_graph_def.signature_def:
        return signatures.load_op_from_signature_def(
            meta_graph_def.signature_def[signature_key], signature_key, scope
        )
    for key in keys:
        if key in meta_graph_def.collection_def:
            names = meta_graph_def.collection_def[key].node_list.value
            if len(names) != 1:
                raise RuntimeError(f"Expected exactly one SavedModel op under {key}. Found: {names}")
            return get_default_graph().as_graph_element(prepend_scope(names[0], scope))
    return None


def get_init_op(meta_graph_def: Any, import_scope: str | None = None) -> Any:
    keys = (constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY)
    return _special_op(meta_graph_def, constants.INIT_OP_SIGNATURE_KEY, keys, import_scope)


def get_train_op(meta_graph_def: Any, import_scope: str | None = None) -> Any:
    return _special_op(
        meta_graph_def, constants.TRAIN_OP_SIGNATURE_KEY, (constants.TRAIN_OP_KEY,), import_scope
    )


def _with_tags(saved_model: Any, tags: Any) -> Any:
    for meta in saved_model.meta_graphs:
        if set(meta.meta_info_def.tags) == set(tags):
            return meta
    available = [set(meta.meta_info_def.tags) for meta in saved_model.meta_graphs]
    raise RuntimeError(
        f"MetaGraphDef associated with tags {str(tags).strip('[]')} could not be found in SavedModel."
        f"\navailable_tags: {available}"
    )


class SavedModelLoader:
    def __init__(self, export_dir: Any) -> None:
        self.export_dir, self.variables_path = export_dir, utils.get_variables_path(export_dir)
        self.saved_model = parse_saved_model(export_dir)

    def get_meta_graph_def_from_tags(self, tags: Any) -> Any:
        return _with_tags(self.saved_model, tags)

    def load_graph(
        self, graph: Any, tags: Any, import_scope: str | None = None, **saver_kwargs: Any
    ) -> tuple[Any, Any]:
        """Returns the graph's Saver, and the elements that `return_elements` names."""
        with graph.as_default():
            meta = self.get_meta_graph_def_from_tags(tags)
            return meta_graphs.import_with_return_elements(meta, import_scope=import_scope, **saver_kwargs)

    def restore_variables(self, sess: Any, saver: Any, import_scope: str | None = None) -> None:
        with sess.graph.as_default():
            if isinstance(saver, Saver):
                saver.restore(sess, self.variables_path)
            elif saver is not None or _all_saveable_objects(import_scope):
                raise ValueError("restore_variables needs a tf.train.Saver, since the graph has variables.")

    def run_init_ops(self, sess: Any, tags: Any, import_scope: str | None = None) -> None:
        meta = self.get_meta_graph_def_from_tags(tags)
        feeds = assets.get_asset_tensors(self.export_dir, meta, import_scope)
        with sess.graph.as_default():
            if (init_op := get_init_op(meta, import_scope)) is not None:
                sess.run(init_op, feeds)

    def load(self, sess: Any, tags: Any, import_scope: str | None = None, **saver_kwargs: Any) -> Any:
        meta = self.get_meta_graph_def_from_tags(tags)
        assets.get_asset_tensors(self.export_dir, meta)  # Refuses a bad name before the graph changes.
        scope = scoped.scope_of_import(sess.graph, import_scope) or None
        saver, _ = self.load_graph(sess.graph, tags, import_scope, **saver_kwargs)
        if saver is not None:
            self.restore_variables(sess, saver, scope)
        self.run_init_ops(sess, tags, scope)
        return meta


def load(sess: Any, tags: Any, export_dir: Any, import_scope: str | None = None, **saver_kwargs: Any) -> Any:
    """Imports the MetaGraph with these tags, restores its variables, runs its main op, and returns it."""
    return SavedModelLoader(export_dir).load(sess, tags, import_scope, **saver_kwargs)


def get_saved_model_tag_sets(saved_model_dir: Any) -> list[list[str]]:
    return [list(meta.meta_info_def.tags) for meta in parse_saved_model(saved_model_dir).meta_graphs]


def get_meta_graph_def(saved_model_dir: Any, tag_set: str) -> Any:
    return _with_tags(parse_saved_model(saved_model_dir), tag_set.split(","))
