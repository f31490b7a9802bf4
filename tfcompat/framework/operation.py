"""A node of a graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tfcompat.framework import devices, errors, specs
from tfcompat.framework.dtypes import DType
from tfcompat.framework.locations import user_location
from tfcompat.framework.registry import OpDef
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.specs import Shape, Spec
from tfcompat.framework.static_values import TensorView
from tfcompat.framework.tensor import Tensor, session_for

if TYPE_CHECKING:
    from tfcompat.framework.body import Body

_PRIVATE_KINDS = {bool: "bool", int: "int", float: "float", str: "string", bytes: "string"}


class Operation:
    """`attrs` holds plain Python values; `get_attr` gives them in TensorFlow's forms."""

    made_after: Sequence[Operation] = ()  # The control dependencies that were open.
    _private_kinds: Mapping[str, str] = {}

    def __init__(
        self, body: Body, op_def: OpDef, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]
    ) -> None:
        self.body, self.graph = body, body.graph
        self.op_def, self.type, self.name = op_def, op_def.name, name
        self.inputs, self.attrs = list(inputs), attrs
        self.control_inputs: list[Operation] = []
        self.device = ""
        self.location = user_location()
        self._id = 0
        self.output_dtypes = op_def.output_dtypes(attrs)
        self.outputs = [Tensor(self, index, dtype) for index, dtype in enumerate(self.output_dtypes)]
        self._infer_shapes()

    def _infer_shapes(self) -> None:
        op_def = self.op_def
        for tensor in self.outputs:
            tensor.is_alias = tensor.dtype.is_ref or (self.type == "Identity" and self.inputs[0].is_alias)
        if op_def.shape is None:
            return
        views = op_def.group([TensorView(tensor) for tensor in self.inputs], self.attrs)
        try:
            results = op_def.shape(*views, **{name: self.attrs[name] for name in op_def.shape_attrs})
        except specs.ShapeError as error:
            shapes = ", ".join(specs.show(tensor.sizes) for tensor in self.inputs)
            raise ValueError(
                f"{error} for '{self.name}' (op: '{self.type}') with input shapes: {shapes}."
            ) from None
        for tensor, result in zip(self.outputs, op_def.ungroup(results), strict=True):
            if isinstance(result, Spec):
                tensor.sizes, tensor.content = result.shape, result.content
            else:
                tensor.sizes = None if result is None else tuple(n if n is None else int(n) for n in result)

    def add_output(self, dtype: DType, shape: Shape, content: Spec | None = None) -> Tensor:
        """Lets control flow hand out one more value, such as one that a gradient needs."""
        tensor = Tensor(self, len(self.outputs), dtype.base_dtype)
        tensor.sizes, tensor.content = shape, content
        self.outputs.append(tensor)
        self.output_dtypes.append(tensor.dtype)
        self.attrs["Tout"] = tuple(self.output_dtypes)
        return tensor

    @property
    def identity(self) -> Any:
        """What tells this op's private state, such as a random stream, from another's."""
        return self

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        session_for(self, session).run(self, feed_dict)

    def mark_used(self) -> None:
        """Silences TensorFlow's warning about an unused op, which we never give."""

    @property
    def traceback(self) -> list[tuple[str, int, str, None]]:
        return [(*self.location, None)]

    def colocation_groups(self) -> list[bytes]:
        return [group.encode() for group in self.attrs.get("_class") or [f"loc:@{self.name}"]]

    def _attr_kind(self, name: str) -> str:
        if name in self.op_def.attrs:
            return self.op_def.attrs[name].kind
        if name in self._private_kinds:
            return self._private_kinds[name]
        return "list(string)" if name == "_class" else _PRIVATE_KINDS.get(type(self.attrs[name]), "object")

    def get_attr(self, name: str) -> Any:
        if name not in self.attrs:
            raise ValueError(f"Operation '{self.name}' has no attr named '{name}'.")
        kind, value = self._attr_kind(name), self.attrs[name]
        if kind.startswith("list("):
            return [_public_attr(kind[5:-1], item) for item in value]
        return _public_attr(kind, value)

    @property
    def node_def(self) -> Any:
        from tfcompat.framework import node_defs, protos

        node = protos.NodeDef(name=self.name, op=self.type, device=self.device)
        node.input.extend(tensor.name.removesuffix(":0") for tensor in self.inputs)
        node.input.extend(f"^{op.name}" for op in self.control_inputs)
        for name, value in self.attrs.items():
            if (kind := self._attr_kind(name)) != "object":
                node.attr[name].CopyFrom(node_defs.to_attr_value(kind, value))
        return node

    def _set_attr(self, attr_name: str, attr_value: Any) -> None:
        from tfcompat.framework import node_defs

        self._private_kinds = {**self._private_kinds, attr_name: node_defs.kind_of(attr_value)}
        self.attrs[attr_name] = node_defs.from_attr_value(attr_value)
        self.graph.rewirings += 1

    @property
    def _control_outputs(self) -> list[Operation]:
        return [op for op in self.graph.get_operations() if self in op.control_inputs]

    def _set_device(self, device: Any) -> None:
        self.device = devices.canonical_name(device)

    def _add_control_inputs(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            self._add_control_input(op)

    def _add_control_input(self, op: Operation) -> None:
        if not isinstance(op, Operation):
            raise TypeError(f"op must be an Operation: {op!r}")
        if (awaited := self.body.await_op(op)) not in self.control_inputs:
            self.control_inputs.append(awaited)
        self.graph.rewirings += 1

    def _remove_all_control_inputs(self) -> None:
        self.control_inputs = []
        self.graph.rewirings += 1

    def _update_input(self, index: int, tensor: Tensor) -> None:
        if not 0 <= index < len(self.inputs):
            raise errors.OutOfRangeError(
                None,
                self,
                f"Cannot update edge. Input index [{index}] is not among the inputs of {self.name}",
            )
        self.inputs[index]._consumers.remove(self)
        self.inputs[index] = tensor = self.body.adopt(tensor)
        tensor._consumers.append(self)
        self.graph.rewirings += 1

    def _get_control_flow_context(self) -> Body | None:
        return self.body if self.body.is_control_flow else None

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def _public_attr(kind: str, value: Any) -> Any:
    if kind == "string" and isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    if kind == "shape":
        return TensorShape.of(value).as_proto()
    if kind == "tensor":
        from tfcompat.framework.tensor_protos import make_tensor_proto

        return make_tensor_proto(value)
    return value
