"""Writes a SavedModel."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from tfcompat.builders import control, state
from tfcompat.formats import file_io, filesystem, proto_files
from tfcompat.framework import protos
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.operation import Operation
from tfcompat.framework.scopes import control_dependencies, get_collection
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.saved_model import assets, constants, signatures, tag_constants, utils
from tfcompat.training.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY


def _check_signatures(signature_def_map: Any) -> None:
    for key, signature in signature_def_map.items():
        if key in (constants.INIT_OP_SIGNATURE_KEY, constants.TRAIN_OP_SIGNATURE_KEY):
            raise KeyError(f'SignatureDef map key "{key}" is reserved. Please use a different key.')
        for info in (*signature.inputs.values(), *signature.outputs.values()):
            if info.WhichOneof("encoding") is None or not (info.dtype or info.HasField("composite_tensor")):
                raise AssertionError(
                    f"Every TensorInfo of the signature '{key}' needs a name and a dtype: {info}"
                )


def _check_main_op(op: Any) -> None:
    if not isinstance(op, Operation):
        raise TypeError(f"main_op needs to be an Operation: {op!r}")
    for key in (constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY):
        if get_collection(key):
            raise ValueError(f"Graph already contains one or more main ops under the collection {key}.")


class SavedModelBuilder:
    """The folder is no SavedModel until `save` puts the graphs' file there, which it does in one step."""

    def __init__(self, export_dir: Any) -> None:
        self._export_dir = export_dir
        if file_io.file_exists(export_dir) and file_io.list_directory(export_dir):
            raise AssertionError(
                "Export directory already exists, and isn't empty. Choose another, or delete all that is"
                f" in it: {filesystem.path_text(export_dir)}"
            )
        filesystem.make_directories(export_dir)
        self._saved_model = protos.SavedModel(saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION)
        self._has_saved_variables = False
        self._assets: dict[str, str] = {}  # Of all the graphs, which share one folder.

    def _copy_assets(self, tensors: Any) -> list[Any]:
        found, known = [], dict(self._assets)
        for tensor in tensors or ():
            path = assets.path_in(tensor)
            name = assets.get_asset_filename_to_add(path, known)
            known.setdefault(name, path)
            found.append(
                proto_files.packed(protos.AssetFileDef(filename=name, tensor_info={"name": tensor.name}))
            )
        assets.copy_assets_to_destination_dir(known, self._export_dir)
        self._assets = known
        return found

    @contextlib.contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        """Leaves the folder fit for another try."""
        folders = utils.get_assets_dir(self._export_dir), utils.get_variables_dir(self._export_dir)
        new = [folder for folder in folders if not file_io.file_exists(folder)]
        try:
            yield
        except BaseException:
            for folder in filter(file_io.file_exists, new):
                file_io.delete_recursively(folder)
            raise

    def _add(
        self,
        sess: Any,
        tags: Any,
        signature_def_map: Any,
        assets_collection: Any,
        main_op: Any,
        clear_devices: bool,
        strip_default_attrs: bool,
        saver: Any,
    ) -> None:
        _check_signatures(signature_def_map or {})
        if main_op is not None:
            _check_main_op(main_op)
        with self._undone_on_failure():
            packed = self._copy_assets(assets_collection)
            saver = saver or Saver(sharded=True, allow_empty=True)
            if sess is not None:
                utils.get_or_create_variables_dir(self._export_dir)
                path = utils.get_variables_path(self._export_dir)
                saver.save(sess, path, write_meta_graph=False, write_state=False)
        # As in TensorFlow, these stay in the graph, so that its later MetaGraphs have them too.
        graph = get_default_graph()
        if packed:
            graph.get_collection_ref(constants.ASSETS_KEY)[:] = packed
        if main_op is not None:
            graph.add_to_collection(constants.MAIN_OP_KEY, main_op)
        meta = saver.export_meta_graph(clear_devices=clear_devices, strip_default_attrs=strip_default_attrs)
        meta.meta_info_def.tags.extend(tags)
        for key, signature in (signature_def_map or {}).items():
            meta.signature_def[key].CopyFrom(signature)
        self._saved_model.meta_graphs.append(meta)

    def add_meta_graph(
        self,
        tags: Any,
        signature_def_map: Any = None,
        assets_collection: Any = None,
        legacy_init_op: Any = None,
        clear_devices: bool = False,
        main_op: Any = None,
        strip_default_attrs: bool = False,
        saver: Any = None,
    ) -> None:
        if not self._has_saved_variables:
            raise AssertionError(
                "Graph state including variables and assets has not been saved yet. Please invoke"
                " `add_meta_graph_and_variables()` first."
            )
        op = legacy_init_op if main_op is None else main_op
        self._add(
            None, tags, signature_def_map, assets_collection, op, clear_devices, strip_default_attrs, saver
        )

    def add_meta_graph_and_variables(
        self,
        sess: Any,
        tags: Any,
        signature_def_map: Any = None,
        assets_collection: Any = None,
        legacy_init_op: Any = None,
        clear_devices: bool = False,
        main_op: Any = None,
        strip_default_attrs: bool = False,
        saver: Any = None,
    ) -> None:
        if self._has_saved_variables:
            raise AssertionError(
                "Graph state including variables and assets has already been saved. Please invoke"
                " `add_meta_graph()` instead."
            )
        if sess is None:
            raise TypeError("'sess' must be a Session; None")
        op = legacy_init_op if main_op is None else main_op
        self._add(
            sess, tags, signature_def_map, assets_collection, op, clear_devices, strip_default_attrs, saver
        )
        self._has_saved_variables = True

    def save(self, as_text: bool = False) -> bytes:
        name = constants.SAVED_MODEL_FILENAME_PBTXT if as_text else constants.SAVED_MODEL_FILENAME_PB
        path = os.path.join(filesystem.path_text(self._export_dir), name)
        proto_files.write_proto(self._saved_model, path, as_text)
        return os.fsencode(path)


def simple_save(session: Any, export_dir: Any, inputs: Any, outputs: Any, legacy_init_op: Any = None) -> None:
    signature = signatures.predict_signature_def(inputs, outputs)
    builder = SavedModelBuilder(export_dir)
    with session.graph.as_default():
        builder.add_meta_graph_and_variables(
            session,
            [tag_constants.SERVING],
            {DEFAULT_SERVING_SIGNATURE_DEF_KEY: signature},
            get_collection(GraphKeys.ASSET_FILEPATHS),
            main_op=legacy_init_op,
            clear_devices=True,
        )
    builder.save()


def main_op() -> Any:
    """Initialises the variables, global and local, and the tables."""
    variables = state.global_variables_initializer(), state.local_variables_initializer()
    return control.group(
        *variables, control.group(*get_collection(GraphKeys.TABLE_INITIALIZERS), name="init_all_tables")
    )


def main_op_with_restore(restore_op_name: Any) -> Any:
    with control_dependencies([main_op()]):
        return control.group(restore_op_name)
