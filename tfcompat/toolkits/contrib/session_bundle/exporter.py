"""Writes numbered bundles: a MetaGraph with signatures, a checkpoint and assets."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from tfcompat.formats import file_io, proto_files
from tfcompat.framework import protos
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.operation import Operation
from tfcompat.framework.scopes import add_to_collection
from tfcompat.toolkits.contrib.session_bundle import constants, gc
from tfcompat.training.checkpoints.saver import step_number
from tfcompat.training.graphs.scoped import clear_devices_of
from tfcompat.training.saved_model.assets import path_in


def gfile_copy_callback(files_to_copy: Mapping[Any, Any], export_dir_path: Any) -> None:
    for name, source in files_to_copy.items():
        file_io.copy(source, os.path.join(os.fsdecode(export_dir_path), os.fsdecode(name)), overwrite=True)


def _bindings(tensors: Mapping[str, Any]) -> dict[str, Any]:
    return {key: protos.TensorBinding(tensor_name=x.name) for key, x in tensors.items() if x is not None}


def regression_signature(input_tensor: Any, output_tensor: Any) -> Any:
    return protos.Signature(regression_signature=_bindings({"input": input_tensor, "output": output_tensor}))


def classification_signature(input_tensor: Any, classes_tensor: Any = None, scores_tensor: Any = None) -> Any:
    tensors = {"input": input_tensor, "classes": classes_tensor, "scores": scores_tensor}
    return protos.Signature(classification_signature=_bindings(tensors))


def generic_signature(name_tensor_map: Mapping[str, Any]) -> Any:
    return protos.Signature(generic_signature={"map": _bindings(name_tensor_map)})


def _add_packed(key: str, message: Any) -> None:
    add_to_collection(key, proto_files.packed(message))


def _with_version(entry: gc.Path) -> gc.Path | None:
    name = os.path.basename(entry.path.rstrip("/"))
    return entry._replace(export_version=int(name)) if re.fullmatch("[0-9]{8}", name) else None


class Exporter:
    def __init__(self, saver: Any) -> None:
        # A Saver of its own, so that the user's never counts an export among the checkpoints it may delete.
        self._saver = type(saver)(
            saver_def=protos.SaverDef.FromString(saver.as_saver_def().SerializeToString())
        )
        self._saver.saver_def.max_to_keep = 0
        self._has_init = False
        self._assets: dict[bytes, bytes] = {}

    def init(
        self,
        graph_def: Any = None,
        init_op: Any = None,
        clear_devices: bool = False,
        default_graph_signature: Any = None,
        named_graph_signatures: Any = None,
        assets_collection: Any = None,
        assets_callback: Callable[..., Any] | None = gfile_copy_callback,
    ) -> None:
        if self._has_init:
            raise RuntimeError("init should be called only once")
        if init_op and not isinstance(init_op, Operation):
            raise TypeError(f"init_op needs to be an Operation: {init_op}")
        paths = [(tensor, path_in(tensor)) for tensor in assets_collection or ()]
        self._has_init, self._assets_callback = True, assets_callback
        if graph_def or clear_devices:
            served = protos.GraphDef()
            served.CopyFrom(graph_def or get_default_graph().as_graph_def())
            if clear_devices:
                clear_devices_of(served)
            _add_packed(constants.GRAPH_KEY, served)
        if init_op:
            add_to_collection(constants.INIT_OP_KEY, init_op)
        signatures = protos.Signatures(
            default_signature=default_graph_signature, named_signatures=named_graph_signatures
        )
        _add_packed(constants.SIGNATURES_KEY, signatures)
        for tensor, path in paths:
            name = os.path.basename(path)
            self._assets[os.fsencode(name)] = os.fsencode(path)
            _add_packed(
                constants.ASSETS_KEY,
                protos.AssetFile(filename=name, tensor_binding={"tensor_name": tensor.name}),
            )

    def export(
        self, export_dir_base: Any, global_step_tensor: Any, sess: Any = None, exports_to_keep: Any = None
    ) -> bytes:
        """Returns the new folder, which appears only once it is whole."""
        if not self._has_init:
            raise RuntimeError("init must be called first")
        base = os.path.abspath(os.fsdecode(export_dir_base))
        folder = os.path.join(
            base, constants.VERSION_FORMAT_SPECIFIER % step_number(global_step_tensor, sess)
        )
        if file_io.file_exists(folder):
            raise RuntimeError(
                f"Overwriting exports can cause corruption and is not allowed. Duplicate export dir: {folder}"
            )
        unfinished = f"{folder}-tmp"
        file_io.recursive_create_dir(unfinished)
        try:
            self._write(sess, unfinished)
            file_io.rename(unfinished, folder)
        finally:
            if file_io.file_exists(unfinished):
                file_io.delete_recursively(unfinished)
        if exports_to_keep:
            for old in gc.negation(exports_to_keep)(gc.get_paths(base, _with_version)):
                file_io.delete_recursively(old.path)
        return os.fsencode(folder)

    def _write(self, sess: Any, folder: str) -> None:
        prefix = os.path.join(folder, constants.EXPORT_BASE_NAME)
        self._saver.save(sess, prefix, meta_graph_suffix=constants.EXPORT_SUFFIX_NAME)
        if self._assets_callback and self._assets:
            target = os.path.join(folder, constants.ASSETS_DIRECTORY)
            file_io.recursive_create_dir(target)
            self._assets_callback(self._assets, os.fsencode(target))
