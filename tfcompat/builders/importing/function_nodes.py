"""The nodes of one library function, bound to its arguments and attrs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tfcompat.builders.importing.nodes import CONTROL, RENAMED, Nodes, Source, check_inputs
from tfcompat.framework import dtypes
from tfcompat.framework.graph_defs import marks, op_defs
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor

if TYPE_CHECKING:
    from tfcompat.builders.importing.functions import Library


def argument_types(argument: Any, values: Mapping[str, Any], most: int = 1 << 16) -> list[dtypes.DType]:
    """The dtypes that an ArgDef stands for."""
    for name in (argument.type_list_attr, argument.type_attr, argument.number_attr):
        if name and name not in values:
            raise ValueError(f"A call of a function lacks the attr '{name}'")
    if argument.type_list_attr:
        return [dtypes.as_dtype(kind) for kind in values[argument.type_list_attr].list.type]
    dtype = dtypes.as_dtype(values[argument.type_attr].type if argument.type_attr else argument.type)
    return [dtype] * (min(values[argument.number_attr].i, most) if argument.number_attr else 1)


def with_defaults(function: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    return {a.name: a.default_value for a in function.signature.attr if a.HasField("default_value")} | dict(
        given
    )


class FunctionNodes(Nodes):
    def __init__(
        self,
        library: Library,
        function: Any,
        bound: Mapping[str, Any],
        arguments: Sequence[Tensor],
        prefix: str,
    ) -> None:
        super().__init__(library, function.node_def, prefix)
        self.function, self._bound = function, with_defaults(function, bound)
        kinds = [argument_types(argument, self._bound) for argument in function.signature.input_arg]
        check_inputs(function.signature.name, arguments, [dtype for group in kinds for dtype in group])
        rest = iter(arguments)
        for argument, group in zip(function.signature.input_arg, kinds, strict=True):
            self.outputs[argument.name] = [next(rest) for _ in group]
        self.returns = returns_of(function)

    def values(self, node: Any) -> dict[str, Any]:
        values = super().values(node)
        for name, value in values.items():
            if value.HasField("placeholder"):
                if value.placeholder not in self._bound:
                    raise ValueError(f"Node '{node.name}' needs the function's attr '{value.placeholder}'")
                values[name] = self._bound[value.placeholder]
        return values

    def source(self, text: str) -> Source:
        return (text[1:], CONTROL) if text[:1] == "^" else (text.partition(":")[0], 0)

    def tensors(self, text: str, user: str) -> list[Tensor]:
        """`text` is an argument, or "node:output" with or without ":index"."""
        name, *parts = text.split(":")
        found = self.outputs.get(name)
        if found is not None and parts and name in self.ops:
            found = self._groups(self.nodes[name], found).get(parts.pop(0))
        elif name in self.nodes:
            parts = []
        if found is not None and parts:
            found = (found[int(parts[0]) :][:1] or None) if parts[0].isdecimal() else None
        if found is None:
            raise ValueError(
                f"Node '{user}' of function {self.function.signature.name}: Unknown input '{text}'"
            )
        return found

    def _groups(self, node: Any, outputs: list[Tensor]) -> dict[str, list[Tensor]]:
        if node.op in self.library.functions:
            called = self.library.functions[node.op]
            values, rest = with_defaults(called, self.values(node)), iter(outputs)
            return {
                x.name: [next(rest) for _ in argument_types(x, values)] for x in called.signature.output_arg
            }
        op_def = op_defs.find(RENAMED.get(node.op, node.op))
        assert op_def is not None
        if len(op_def.outputs) == 1:
            return {op_def.outputs[0].name: outputs}
        groups = op_def.group(outputs, self.ops[node.name].attrs, outputs=True)
        return {
            x.name: group if x.is_list else [group] for x, group in zip(op_def.outputs, groups, strict=True)
        }

    def glue_at(self, text: str) -> Any:
        """The node behind a result, if only TensorFlow's form of the function has it."""
        node = self.nodes.get(self.source(text)[0])
        return node if node is not None and marks.GLUE in node.attr and marks.CELL not in node.attr else None

    def results(self, texts: Sequence[str | None]) -> list[Any]:
        """Makes the ops, and returns the tensors that `texts` name."""
        self.make_all(
            [*[self.source(text)[0] for text in texts if text], *self.function.control_ret.values()]
        )
        body = self.graph.scopes.body
        found = [[None] if text is None else map(body.adopt, self.tensors(text, "return")) for text in texts]
        return [tensor for group in found for tensor in group]

    def effects(self, is_ours: bool) -> list[Operation]:
        """TensorFlow runs all that has an effect in a function. One that we wrote lists what must run."""
        listed = {self.ops.get(name) for name in self.function.control_ret.values()}
        return [op for op in self.ops.values() if op in listed or (not is_ours and _has_effect(op))]


def _has_effect(op: Operation) -> bool:
    bodies = [op.attrs["cond"], op.attrs["body"]] if op.type == "While" else op.attrs.get("branches", ())
    return op.op_def.effect not in (None, "read") or any(body.effects for body in bodies)


def returns_of(function: Any) -> list[str]:
    for argument in function.signature.output_arg:
        if argument.name not in function.ret:
            raise ValueError(
                f"Function {function.signature.name} does not return its result '{argument.name}'"
            )
    return [function.ret[argument.name] for argument in function.signature.output_arg]


def passed_through(function: Any) -> set[int]:
    """The loop variables that a body returns as it got them."""
    arguments, nodes = function.signature.input_arg, {node.name: node for node in function.node_def}
    if any(x.number_attr or x.type_list_attr for x in (*arguments, *function.signature.output_arg)):
        return set()
    found = set()
    for position, (argument, text) in enumerate(zip(arguments, returns_of(function), strict=False)):
        seen = set()
        while (name := text.partition(":")[0]) not in seen and name in nodes and nodes[name].op == "Identity":
            seen.add(name)
            text = next(iter(nodes[name].input), "")
        if text == argument.name:
            found.add(position)
    return found
