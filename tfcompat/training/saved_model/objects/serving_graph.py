"""The graph through which servers and sessions use a saved object, without knowing of objects."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import control, state
from tfcompat.framework import dtypes, protos
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import Graph
from tfcompat.framework.scopes import control_dependencies
from tfcompat.framework.tensor import EagerTensor
from tfcompat.framework.trackable.base import OBJECT_GRAPH_PROTO_KEY, VARIABLE_VALUE_KEY
from tfcompat.tracing.concrete import ConcreteFunction
from tfcompat.training.checkpoints.object_graph import attribute_key
from tfcompat.training.saved_model import constants, signatures, utils
from tfcompat.training.saved_model.objects import resources
from tfcompat.training.saved_model.objects.asset import Asset
from tfcompat.training.saved_model.objects.contents import Contents
from tfcompat.training.saved_model.signature_constants import PREDICT_METHOD_NAME


class ServingGraph:
    """Fills `meta`. `tensors` has, by object, the tensor that functions take for it."""

    def __init__(self, contents: Contents, meta: Any, asset_names: dict[int, str], description: bytes | None):
        self._contents, self._meta = contents, meta
        self.tensors: dict[int, Any] = {}
        self._first_ops: list[Any] = []
        with Graph().as_default() as graph:
            for at, value in enumerate(contents.objects):
                self._add_value(at, value, asset_names)
            self._add_resources()
            for key, trace in contents.signatures.items():
                self._add_signature(key, trace)
            if description is not None:
                self._add_saver(description)
        meta.graph_def.CopyFrom(graph.as_graph_def(add_shapes=True))

    def _add_value(self, at: int, value: Any, asset_names: dict[int, str]) -> None:
        if isinstance(value, state.VariableV2):
            self.tensors[at] = _handle(value.dtype, value.shape, f"variable_{at}")
        elif isinstance(value, EagerTensor):
            self.tensors[at] = constant(value.numpy(), value.dtype)
        elif isinstance(value, Asset):
            # A loader feeds the path only to the init op, so a variable keeps it for the signatures.
            fed = raw.Placeholder(dtype=dtypes.string, shape=(), name="asset_path_initializer")
            self.tensors[at] = _handle(dtypes.string, (), f"asset_{at}")
            self._first_ops.append(raw.AssignVariableOp(self.tensors[at], fed))
            self._meta.asset_file_def.add(filename=asset_names[at]).tensor_info.name = fed.name

    def _call(self, trace: ConcreteFunction, *arguments: Any) -> Any:
        external = [
            raw.ReadVariableOp(self.tensors[at], dtype=dtypes.string)
            if isinstance(self._contents.objects[at], Asset)
            else self.tensors[at]
            for at in self._contents.bound[trace]
        ]
        return trace.call(arguments, external)

    def _add_resources(self) -> None:
        contents, filled = self._contents, []
        found = {
            at: {name: contents.traces[child] for name, child in node.children}
            for at, node in enumerate(contents.nodes)
            if resources.is_resource(node.trackable)
        }
        for at, functions in found.items():
            self.tensors[at] = self._call(functions["_create_resource"][0])
        with control_dependencies(self._first_ops):
            filled = [self._call(functions["_initialize"][0]) for functions in found.values()]
        op, key = control.group(*self._first_ops, *filled, name="init"), constants.INIT_OP_SIGNATURE_KEY
        self._meta.signature_def[key].CopyFrom(signatures.op_signature_def(op, key))
        self._meta.collection_def[constants.MAIN_OP_KEY].node_list.value.append(op.name)

    def _add_signature(self, key: str, trace: ConcreteFunction) -> None:
        prefix = "".join(c if c.isascii() and c.isalnum() else "_" for c in key).lstrip("_") or "input"
        inputs = {
            x.op.name: raw.Placeholder(dtype=x.dtype, shape=x.sizes, name=f"{prefix}_{x.op.name}")
            for x in trace.arguments
        }
        signature = self._meta.signature_def[key]
        signature.method_name = PREDICT_METHOD_NAME
        outputs = self._call(trace, *inputs.values())
        for side, tensors in ((signature.inputs, inputs), (signature.outputs, outputs)):
            for name, tensor in tensors.items():
                side[name].CopyFrom(utils.build_tensor_info_internal(tensor))

    def _add_saver(self, description: bytes) -> None:
        contents = self._contents
        path = raw.Placeholder(dtype=dtypes.string, shape=(), name="saver_filename")
        names, values, restored = [constant(OBJECT_GRAPH_PROTO_KEY)], [constant(description)], []

        def stored(name: Any, value: Any) -> Any:
            names.append(name)
            values.append(value)
            return raw.RestoreV2(path, raw.Reshape(name, [1]), [""], dtypes=[value.dtype])[0]

        for at, node in enumerate(contents.nodes):
            if isinstance(node.trackable, state.VariableV2):
                value = raw.ReadVariableOp(self.tensors[at], dtype=node.trackable.dtype)
                key = constant(attribute_key(node, VARIABLE_VALUE_KEY))
                restored.append(raw.AssignVariableOp(self.tensors[at], stored(key, value)))
            for attribute, (save, restore) in contents.save_functions.get(at, {}).items():
                parts = self._call(contents.objects[save], constant(attribute_key(node, attribute)))
                read = [stored(part["name"], part["tensor"]) for part in parts]
                restored.append(self._call(contents.objects[restore], *read))
        with control_dependencies([raw.SaveV2(path, raw.Pack(names), [""] * len(names), values)]):
            saved = raw.Identity(path, name="saved")
        self._meta.saver_def.CopyFrom(
            protos.SaverDef(
                filename_tensor_name=path.name,
                save_tensor_name=saved.name,
                restore_op_name=control.group(*restored, name="restore_all").name,
                version=protos.SaverDef.V2,
            )
        )


def _handle(dtype: Any, shape: Any, name: str) -> Any:
    return raw.VarHandleOp(dtype=dtype, shape=shape, shared_name=name, name=name)
