"""Adds NodeDefs to a GraphDef or to a function of its library."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, node_defs, protos
from tfcompat.framework.dtypes import DType
from tfcompat.framework.graph_defs import marks, op_defs
from tfcompat.framework.registry import OpDef
from tfcompat.framework.tensor_protos import make_tensor_proto

_SHARED_KINDS = frozenset(("type", "bool", "int", "shape", "list(type)", "list(shape)", "list(int)"))
_WORTH_SHORTENING = 1024
_shared_value = functools.lru_cache(4096)(node_defs.to_attr_value)


def _tensor_proto(value: np.ndarray, dtype: DType | None) -> Any:
    if value.size >= _WORTH_SHORTENING and value.dtype.kind in "biuf" and value.flat[0] == value.flat[-1]:
        bits = value.view(f"u{value.itemsize}")
        if (bits == bits.flat[0]).all():  # Readers repeat the last value.
            return make_tensor_proto(value.flat[:1], dtype, value.shape)
    return make_tensor_proto(value, dtype)


def set_attr(node: Any, name: str, kind: str, value: Any, dtype: DType | None = None) -> None:
    if kind == "tensor" and isinstance(value, np.ndarray):
        node.attr[name].tensor.CopyFrom(_tensor_proto(value, dtype))
    elif kind in _SHARED_KINDS:
        node.attr[name].CopyFrom(_shared_value(kind, tuple(value) if isinstance(value, list) else value))
    else:
        node.attr[name].CopyFrom(node_defs.to_attr_value(kind, value))


class Nodes:
    """The nodes of a GraphDef. An output is written as other nodes' inputs refer to it."""

    def __init__(self, nodes: Any, taken: Container[str] = ()) -> None:
        self.nodes, self._taken = nodes, taken
        self._added: set[str] = set()

    def output(self, name: str, op_def: OpDef, attrs: dict[str, Any], index: int) -> str:
        return f"{name}:{index}" if index else name

    def fresh(self, name: str) -> str:
        candidate, count = name, 0
        while candidate in self._taken or candidate in self._added:
            count += 1
            candidate = f"{name}_{count}"
        self._added.add(candidate)
        return candidate

    def glue(self, op_type: str, inputs: Sequence[str], name: str = "", **attrs: Any) -> list[str]:
        """Adds a node that the graph does not have. Returns its outputs, then a control input for it."""
        op_def = op_defs.find(op_type)
        assert op_def is not None
        node = self.nodes.add(name=self.fresh(name or op_type), op=op_type, input=inputs)
        node.attr[marks.GLUE].b = True
        for key, value in attrs.items():
            set_attr(node, key, op_def.attrs[key].kind, value)
        count = len(op_def.output_dtypes({a.name: a.default for a in op_def.attrs.values()} | attrs))
        return [*[self.output(node.name, op_def, attrs, index) for index in range(count)], f"^{node.name}"]

    def add(self, op_type: str, *inputs: str, name: str = "", **attrs: Any) -> str:
        return self.glue(op_type, inputs, name, **attrs)[0]

    def constant(self, value: Any, dtype: DType = dtypes.int32, name: str = "") -> str:
        return self.add("Const", name=name, value=make_tensor_proto(value, dtype), dtype=dtype)

    def empty_list(self, element: DType, name: str = "") -> str:
        unknown = self.constant(-1, name=name and f"{name}/unknown")
        return self.add(
            "EmptyTensorList", unknown, unknown, name=name, element_dtype=element, shape_type=dtypes.int32
        )

    def filler(self, dtype: DType) -> str:
        """Stands for a value that only another branch has. A flag must read as false."""
        if dtype is dtypes.variant:
            return self.empty_list(dtypes.float32)
        if dtype is dtypes.resource:
            return self.add("FakeParam", dtype=dtype, shape=())
        return self.add("Const", value=protos.TensorProto(dtype=dtype.as_datatype_enum), dtype=dtype)


class Function(Nodes):
    """A FunctionDef in the making."""

    def __init__(self, taken: Container[str] = ()) -> None:
        self.proto = protos.FunctionDef()
        super().__init__(self.proto.node_def, taken)

    def output(self, name: str, op_def: OpDef, attrs: dict[str, Any], index: int) -> str:
        for argument in op_def.outputs[:-1]:
            count = len(argument.dtypes(attrs)) if argument.is_list else 1
            if index < count:
                return f"{name}:{argument.name}:{index}"
            index -= count
        return f"{name}:{op_def.outputs[-1].name}:{index}"

    def argument(self, dtype: DType) -> str:
        arguments = self.proto.signature.input_arg
        name = self.fresh(f"input_{len(arguments)}")
        return arguments.add(name=name, type=dtype.base_dtype.as_datatype_enum).name

    def result(self, output: str, dtype: DType) -> None:
        results = self.proto.signature.output_arg
        name = self.fresh(f"output_{len(results)}")
        results.add(name=name, type=dtype.base_dtype.as_datatype_enum)
        self.proto.ret[name] = output

    def call_result(self, output: str, dtype: DType) -> None:
        """TensorFlow 1.15 reads freed memory if a call returns a list it knows about; IdentityN hides it."""
        self.result(self.add("IdentityN", output, T=(dtype,)) if dtype is dtypes.variant else output, dtype)

    def effect(self, node_name: str) -> None:
        name = f"effect_{len(self.proto.control_ret)}"
        self.proto.signature.control_output.append(name)
        self.proto.control_ret[name] = node_name


class Library:
    def __init__(self, proto: Any) -> None:
        self._proto = proto
        self._names = {function.signature.name for function in proto.function}

    def add(self, function: Any, hint: str, gradient: str | None = None) -> str:
        """Names a FunctionDef after its contents, so that the libraries of two graphs never clash."""
        function.signature.name = gradient or ""
        digest = hashlib.sha256(function.SerializeToString(deterministic=True)).hexdigest()[:12]
        name = function.signature.name = f"f_{re.sub('[^A-Za-z0-9]+', '_', hint)}_{digest}"
        if name not in self._names:
            self._names.add(name)
            self._proto.function.append(function)
            if gradient:
                self._proto.gradient.add(function_name=name, gradient_func=gradient)
        return name
