"""Turns nodes that name functions into ops with bodies."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tfcompat.runtime.functions  # noqa: F401  Runs the functions of datasets.
from tfcompat.builders import gradients
from tfcompat.builders.control import bodies
from tfcompat.builders.gradients.sums import dense, zeros_for
from tfcompat.builders.importing import attrs as node_attrs
from tfcompat.builders.importing.function_nodes import (
    FunctionNodes,
    argument_types,
    passed_through,
    with_defaults,
)
from tfcompat.builders.importing.nodes import Nodes, check_inputs
from tfcompat.framework import dtypes, node_defs, protos
from tfcompat.framework.body import Body, Kind
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import FuncGraph, Graph, get_default_graph
from tfcompat.framework.graph_defs import marks, op_defs
from tfcompat.framework.locations import unsupported
from tfcompat.framework.node_defs import FunctionName
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import OpDef
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.specs import Shape, Spec
from tfcompat.framework.tensor import Tensor

_DEEPEST_NESTING = 64


@contextlib.contextmanager
def _region(kind: Kind, name: str) -> Iterator[Body]:
    graph = get_default_graph()
    with graph.inside(Body(graph, graph.scopes.body, kind, f"{name}/")) as body:
        yield body


@contextlib.contextmanager
def _name_freed(name: str) -> Iterator[None]:
    """Lets the op that a reserved name is for have it."""
    used = get_default_graph()._names_in_use
    count = used.pop(name.lower(), 1)
    yield
    used[name.lower()] = count


def _as_predicate(tensor: Tensor, name: str) -> Tensor:
    if tensor.dtype.base_dtype is dtypes.bool:
        return tensor
    if tensor.sizes != () or tensor.dtype is dtypes.string:
        raise unsupported(f"the condition of '{name}', which is neither a bool nor a scalar number")
    return raw.Cast(tensor, DstT=dtypes.bool, name=f"{name}/to_bool")


def _declared_shape(function: Any, position: int) -> Shape:
    if position in function.arg_attr and "_output_shapes" in (attrs := function.arg_attr[position].attr):
        shapes = attrs["_output_shapes"].list.shape[:1]
    else:
        shapes = (
            function.attr["_input_shapes"].list.shape[position:] if "_input_shapes" in function.attr else []
        )
    return TensorShape(shapes[0]).sizes if shapes else None


class Library:
    """What the nodes of one import share."""

    def __init__(self, graph_def: Any, producer_op_list: Any = None) -> None:
        self.functions = {function.signature.name: function for function in graph_def.library.function}
        self.producer_ops = {op.name: op for op in producer_op_list.op} if producer_op_list else {}
        self.version = graph_def.versions.producer
        self.cells: dict[bytes, Tensor] = {}
        self.reserved: dict[Graph, set[str]] = collections.defaultdict(set)
        self._gradients = {each.function_name: each.gradient_func for each in graph_def.library.gradient}
        self._called: dict[Any, Body] = {}
        self._open: list[str] = []

    def _function(self, name: str) -> Any:
        if name not in self.functions:
            raise ValueError(f"The graph calls the function {name}, which is not in its library")
        return self.functions[name]

    @contextlib.contextmanager
    def _nodes(self, named: Any, arguments: Sequence[Tensor], prefix: str) -> Iterator[FunctionNodes]:
        if named.name in self._open or len(self._open) >= _DEEPEST_NESTING:
            raise unsupported(
                f"the function {named.name}, which is recursive or over {_DEEPEST_NESTING} calls deep"
            )
        self._open.append(named.name)
        try:
            yield FunctionNodes(self, self._function(named.name), named.attr, arguments, prefix)
        finally:
            self._open.pop()

    def make_owner(
        self, outer: Nodes, node: Any, values: dict[str, Any], name: str, inputs: list[Tensor]
    ) -> tuple[Operation, list[Tensor]]:
        outputs: list[Tensor] = []
        if node.op in self.functions:
            named = protos.NameAttrList(name=node.op, attr={k: v for k, v in values.items() if k[:1] != "_"})
            op = self._call(named, name, inputs, {}, [tensor.sizes for tensor in inputs])
            outputs = op.outputs[: op.attrs["branches"][0].result_count]  # A gradient may have added more.
        else:
            op_def = op_defs.functional()[node.op]
            attrs = node_attrs.declared(node, op_def, values, self.producer_ops.get(node.op))
            if marks.SAVED not in values:
                check_inputs(name, inputs, [kind for x in op_def.inputs for kind in x.dtypes(attrs)])
            # Ours are regions of their graph, whose ops have full names.
            prefix = outer.prefix if marks.LEADING in values else None
            if node.op.endswith("While"):
                op, outputs = self._loop(attrs, values, name, inputs, prefix)
            elif node.op == "SymbolicGradient":
                op = self._symbolic_gradient(attrs["f"].proto, name, inputs, len(attrs["Tout"]))
            elif node.op.endswith("Call"):
                op = self._call(attrs["f"].proto, name, inputs, values)
            else:
                op = self._branches(attrs, name, inputs, prefix)
            if "Tout" in attrs:
                outputs = op.outputs[: len(attrs["Tout"])]
                check_inputs(f"{name} (its results)", outputs, attrs["Tout"])
        gradient = values.get("_gradient_op_type")
        if gradient is not None and b"PartitionedCall" in gradient.s:  # Named a rule in the writer's process.
            del values["_gradient_op_type"]
        node_attrs.keep_private(op, values)
        return op, outputs

    def _branches(
        self, attrs: dict[str, Any], name: str, inputs: list[Tensor], prefix: str | None
    ) -> Operation:
        is_case, built = "branches" in attrs, []
        functions = attrs["branches"] if is_case else [attrs["then_branch"], attrs["else_branch"]]
        for index, function in enumerate(functions):
            scope = f"{name}/branch_{index}"
            with (
                _region("branch", scope) as body,
                self._nodes(function.proto, inputs[1:], f"{scope}/" if prefix is None else prefix) as nodes,
            ):
                body.results = nodes.results(
                    [None if nodes.glue_at(text) else text for text in nodes.returns]
                )
                body.effects = nodes.effects(prefix is not None)
            body.result_count = len(body.results) if prefix is None else 0
            kinds = attrs["Tout"]
            if len(body.results) != len(kinds) or any(
                x is not None and x.dtype.base_dtype is not kind
                for x, kind in zip(body.results, kinds, strict=True)
            ):
                raise ValueError(
                    f"Node '{name}': the results of {function.name} do not have the types in Tout"
                )
            built.append(body)
        if not built or not all(
            any(x is not None for x in xs) for xs in zip(*[b.results for b in built], strict=True)
        ):
            raise ValueError(f"Node '{name}' has a result that no branch gives")
        chooser = inputs[0] if is_case else _as_predicate(inputs[0], name)
        with _name_freed(name):
            op = bodies.add_branches("Case" if is_case else "If", [chooser], built, name)
        for tensor, shape in zip(op.outputs, attrs["output_shapes"], strict=False):
            tensor.set_shape(shape)
        return op

    def _loop(
        self,
        attrs: dict[str, Any],
        values: dict[str, Any],
        name: str,
        inputs: list[Tensor],
        prefix: str | None,
    ) -> tuple[Operation, list[Tensor]]:
        """Bodies capture what the loop only passes on, so the gradient and the compiler see a constant."""
        is_ours = marks.SAVED in values
        size, saved = (values[marks.LEADING].i, values[marks.SAVED].i) if is_ours else (len(inputs), 0)
        start, shapes = inputs[:size], attrs["output_shapes"] or [None] * size
        if not 0 <= size <= min(len(inputs), len(shapes)) or not 0 <= saved <= len(attrs["T"]):
            raise ValueError(f"Node '{name}': its attrs do not match its {len(inputs)} inputs")
        constant = set() if is_ours else passed_through(self._function(attrs["body"].name))
        # The count and the saved lists are the runtime's business, and no op of a body reads them.
        with Graph().as_default():
            unread = [raw.Placeholder(dtype=kind) for kind in attrs["T"][size:][: 1 + saved]]
        built = {}
        for role in ("cond", "body"):
            scope = f"{name}/{role}"
            with _region("loop", scope) as body:
                for tensor, shape in zip(start, shapes, strict=False):
                    body.initial_values[body.add_parameter(tensor.dtype, shape, tensor.content)] = tensor
                own = [start[i] if i in constant else x for i, x in enumerate(body.parameters)]
                with self._nodes(
                    attrs[role].proto,
                    [*own, *unread, *inputs[size:]],
                    f"{scope}/" if prefix is None else prefix,
                ) as nodes:
                    texts = nodes.returns
                    if is_ours and role == "body":
                        texts = texts[:size] + [_pushed(nodes, text) for text in texts[size + 1 :][:saved]]
                    body.results = nodes.results(texts)
                    body.effects = nodes.effects(is_ours)
                if role == "cond":
                    if len(body.results) != 1:
                        raise ValueError(f"Node '{name}': the condition must have one result")
                    body.results = [_as_predicate(x, name) for x in body.results if x is not None]
            built[role] = body
        step: Any = built["body"]
        check_inputs(
            f"{name} (its results)",
            step.results[: len(step.results) - saved],
            [x.dtype for x in step.parameters],
        )
        for position in constant:
            step.results[position] = step.parameters[position]
        with _name_freed(name):
            op = bodies.add_owner("While", start, list(built.values()), name, **built)
        outputs = [op.add_output(x.dtype, x.sizes, x.content) for x in step.parameters]
        outputs = [start[i] if i in constant else tensor for i, tensor in enumerate(outputs)]
        op.add_output(dtypes.int32, ())
        for x in step.results[size:]:
            op.add_output(dtypes.variant, (), Spec(x.dtype.base_dtype, x.sizes, content=x.content))
        return op, [*outputs, *op.outputs[size:], *inputs[size:]] if is_ours else outputs

    def _function_body(
        self, named: Any, arguments: list[Spec], captured: list[Tensor], values: Mapping[str, Any]
    ) -> Body:
        described = [(x.dtype, x.shape, x.content and (x.content.dtype, x.content.shape)) for x in arguments]
        key = (named.SerializeToString(deterministic=True), *described, *captured)
        if key not in self._called:
            graph = FuncGraph(named.name)
            with graph.as_default():
                body = graph.body
                body.name = "arguments/"
                own = [body.add_parameter(x.dtype, x.shape, x.content) for x in arguments]
                with self._nodes(named, [*own, *captured], "") as nodes:
                    body.results = nodes.results(nodes.returns)
                    body.effects = nodes.effects(marks.LEADING in values)
            body.result_count = values[marks.RESULTS].i if marks.RESULTS in values else len(body.results)
            self._called[key] = body
        return self._called[key]

    def _call(
        self,
        named: Any,
        name: str,
        inputs: list[Tensor],
        values: Mapping[str, Any],
        shapes: list[Shape] | None = None,
    ) -> Operation:
        size = values[marks.LEADING].i if marks.LEADING in values else len(inputs)
        arguments, captured = inputs[:size], inputs[size:]
        shapes = shapes or [_declared_shape(self._function(named.name), i) for i in range(len(arguments))]
        described = [
            Spec(x.dtype.base_dtype, shape, content=x.content)
            for x, shape in zip(arguments, shapes, strict=True)
        ]
        body = self._function_body(named, described, captured, values)
        with _name_freed(name):
            op = bodies.add_branches("PartitionedCall", arguments, [body], name)
        if named.name in self._gradients:
            described += [Spec(y.dtype, None) for y in op.outputs[: body.result_count]]
            backward = protos.NameAttrList(name=self._gradients[named.name], attr=named.attr)
            op.attrs |= {
                "_gradient_body": self._function_body(backward, described, [], {}),
                "_gradient_rule": _declared_gradient,
            }
        return op

    def bind_functions(
        self, op_def: OpDef, attrs: dict[str, Any], values: Mapping[str, Any], name: str, inputs: list[Tensor]
    ) -> list[Tensor]:
        """Turns the functions in a dataset op's attrs into bodies. Returns the inputs that it then has."""
        names = [
            key
            for key, value in attrs.items()
            if isinstance(value, FunctionName) and op_defs.is_function(op_def, key)
        ]
        if not names:
            return inputs
        groups = dict(zip(op_def.inputs, op_def.group(inputs, attrs), strict=True))
        for key in names:
            named, argument = attrs[key].proto, op_defs.captures_of(op_def, key)
            if argument is None:
                dataset = self._call(
                    named, get_default_graph().unique_name(f"{name}/dataset"), [], {}
                ).outputs[0]
                attrs[key] = (
                    dataset,
                    node_defs.from_attr_value(values[marks.REWRITES]) if marks.REWRITES in values else (),
                )
                continue
            function = self._function(named.name)
            bound = with_defaults(function, named.attr)
            kinds = [kind for x in function.signature.input_arg for kind in argument_types(x, bound)]
            own = [
                Spec(kind, _declared_shape(function, i))
                for i, kind in enumerate(kinds[: len(kinds) - len(groups[argument])])
            ]
            attrs[key] = body = self._function_body(named, own, groups[argument], {})
            groups[argument] = list(body.captured)
            attrs[argument.type_attr] = tuple(tensor.dtype.base_dtype for tensor in body.captured)
        return [tensor for x, group in groups.items() for tensor in (group if x.is_list else [group])]

    def _symbolic_gradient(self, named: Any, name: str, inputs: list[Tensor], count: int) -> Operation:
        graph = FuncGraph("gradient")
        with graph.as_default():
            own = [graph.body.add_parameter(x.dtype, x.sizes, x.content) for x in inputs]
            node = protos.NodeDef(name="forward", op=named.name, attr=named.attr)
            _, ys = Nodes(self, (), "").make_op(node, dict(node.attr), node.name, own[:count])
            seeds = [
                (y, dy)
                for y, dy in zip(ys, own[count:], strict=True)
                if y.dtype.is_floating or y.dtype.is_complex
            ]
            grads = gradients.gradients([y for y, _ in seeds], own[:count], [dy for _, dy in seeds])
            graph.body.results = [
                zeros_for(x) if dx is None else dense(dx) for x, dx in zip(own, grads, strict=False)
            ]
        graph.body.result_count = count
        with _name_freed(name):
            return bodies.add_branches("PartitionedCall", inputs, [graph.body], name)


def _declared_gradient(op: Operation, *grads: Any) -> list[Tensor]:
    body = op.attrs["_gradient_body"]
    seeds = [
        zeros_for(y) if grad is None else dense(grad) for y, grad in zip(op.outputs, grads, strict=False)
    ]
    inputs = [*op.inputs, *seeds][: len(body.parameters)]
    return bodies.add_branches("PartitionedCall", inputs, [body], "SymbolicGradient").outputs[
        : body.result_count
    ]


def _pushed(nodes: FunctionNodes, text: str) -> str:
    node = nodes.glue_at(text)
    if node is None or node.op != "TensorListPushBack" or len(node.input) != 2:
        raise ValueError(
            f"The result '{text}' of {nodes.function.signature.name} is not a list of saved values"
        )
    return node.input[1]
