"""TensorInfo protos, and the places of a SavedModel's parts."""

from __future__ import annotations

import os
from typing import Any

from tfcompat.builders.state.options import prepend_scope
from tfcompat.formats import filesystem
from tfcompat.framework import context, dtypes, nest, protos
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.pipelines.structured_values import decode_proto, encode_structure
from tfcompat.training.saved_model import constants

_SPARSE_PARTS = ("indices", "values", "dense_shape")


def build_tensor_info_internal(tensor: Any) -> Any:
    if isinstance(tensor, CompositeTensor) and not isinstance(tensor, SparseTensor):
        parts = nest.flatten(tensor, expand_composites=True)
        return protos.TensorInfo(
            composite_tensor={
                "type_spec": encode_structure(tensor._type_spec).type_spec_value,
                "components": [build_tensor_info_internal(part) for part in parts],
            }
        )
    info = protos.TensorInfo(
        dtype=dtypes.as_dtype(tensor.dtype).as_datatype_enum, tensor_shape=tensor.get_shape().as_proto()
    )
    if isinstance(tensor, SparseTensor):
        for part in _SPARSE_PARTS:
            setattr(info.coo_sparse, f"{part}_tensor_name", getattr(tensor, part).name)
    else:
        info.name = tensor.name
    return info


def build_tensor_info(tensor: Any) -> Any:
    if context.executing_eagerly():
        raise RuntimeError("build_tensor_info is not supported in Eager mode.")
    return build_tensor_info_internal(tensor)


def build_tensor_info_from_op(op: Any) -> Any:
    return protos.TensorInfo(name=op.name, tensor_shape=TensorShape(None).as_proto())


def get_tensor_from_tensor_info(tensor_info: Any, graph: Any = None, import_scope: str | None = None) -> Any:
    def named(name: str) -> Any:
        return (graph or get_default_graph()).get_tensor_by_name(prepend_scope(name, import_scope))

    encoding = tensor_info.WhichOneof("encoding")
    if encoding == "name":
        return named(tensor_info.name)
    if encoding == "coo_sparse":
        return SparseTensor(
            *[named(getattr(tensor_info.coo_sparse, f"{part}_tensor_name")) for part in _SPARSE_PARTS]
        )
    if encoding == "composite_tensor":
        described = tensor_info.composite_tensor
        spec = decode_proto(protos.StructuredValue(type_spec_value=described.type_spec))
        parts = [named(part.name) for part in described.components]
        return spec._from_components(nest.pack_sequence_as(spec._component_specs, parts))
    raise ValueError(f"Invalid TensorInfo.encoding: {encoding}")


def get_element_from_tensor_info(tensor_info: Any, graph: Any = None, import_scope: str | None = None) -> Any:
    return (graph or get_default_graph()).as_graph_element(prepend_scope(tensor_info.name, import_scope))


def get_variables_dir(export_dir: Any) -> str:
    return os.path.join(filesystem.path_text(export_dir), constants.VARIABLES_DIRECTORY)


def get_variables_path(export_dir: Any) -> str:
    return os.path.join(get_variables_dir(export_dir), constants.VARIABLES_FILENAME)


def get_assets_dir(export_dir: Any) -> str:
    return os.path.join(filesystem.path_text(export_dir), constants.ASSETS_DIRECTORY)


def get_or_create_variables_dir(export_dir: Any) -> str:
    filesystem.make_directories(get_variables_dir(export_dir))
    return get_variables_dir(export_dir)


def get_or_create_assets_dir(export_dir: Any) -> str:
    filesystem.make_directories(get_assets_dir(export_dir))
    return get_assets_dir(export_dir)
