"""Writes a graph's ops as nodes, and its bodies as functions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from tfcompat.framework import dtypes, protos
from tfcompat.framework.graph_defs import loop_form, marks, op_defs, python_objects, references, translations
from tfcompat.framework.graph_defs.nodes import Function, Library, Nodes, set_attr
from tfcompat.framework.shapes import TensorShape

if TYPE_CHECKING:
    from tfcompat.framework.body import Body
    from tfcompat.framework.graph import Graph
    from tfcompat.framework.operation import Operation
    from tfcompat.framework.tensor import Tensor

_WITH_BODIES = ("If", "Case", "While", "PartitionedCall")
# TensorFlow 2's notes on an imported node's inputs and outputs, which we write in another order.
_BY_POSITION = ("_num_original_outputs", "_read_only_resource_inputs")


def to_graph_def(graph: Graph, add_shapes: bool = False) -> Any:
    graph_def = protos.GraphDef(versions=graph.graph_def_versions)
    ops = [op for op in graph.get_operations() if op.body is graph.body]
    export = _Export(graph, Library(graph_def.library), add_shapes)
    writer = _Writer(export, graph.body, Nodes(graph_def.node, graph._nodes_by_name))
    for tensor in graph.body.captured:  # A function's graph takes these from its caller.
        name, dtype = f"captured/{tensor.op.name}", tensor.dtype.base_dtype
        writer.given[tensor] = writer.nodes.add("Placeholder", name=name, dtype=dtype, shape=tensor.sizes)
    for op in ops:
        writer.write(op)
    references.mark_variables(graph_def, export.opened)
    graph_def.versions.producer = export.version
    return graph_def


class FunctionWriter:
    """Adds functions that no node calls to a GraphDef's library, in the form that TensorFlow 2 loads."""

    def __init__(self, graph_def: Any) -> None:
        self._graph_def, self._library = graph_def, Library(graph_def.library)
        self._functions: dict[Any, Any] = {}

    def add(self, body: Body, parameters: Sequence[Tensor], hint: str) -> str:
        """`parameters` are the body's, in the order in which the function is to take them."""
        export = _Export(body.graph, self._library, add_shapes=True)
        export.functions, export.is_for_objects = self._functions, True
        f, writer, _ = _Writer(export, body, Function())._start(body, (), (), parameters)
        for result in body.results[: body.result_count]:
            assert result is not None
            f.result(writer.name_of(result), result.dtype)
        self._graph_def.versions.producer = min(self._graph_def.versions.producer, export.version)
        return self._library.add(f.proto, hint)


class _Export:
    # TensorFlow 2 differentiates what it loads, and for that needs handles described and loops in its form.
    is_for_objects = False

    def __init__(self, graph: Graph, library: Library, add_shapes: bool) -> None:
        self.graph, self.library, self.add_shapes = graph, library, add_shapes
        self.version = graph.graph_def_versions.producer
        self.opened: dict[Operation, bool] = {}  # Variables that functions open, and whether one changes it.
        self.functions: dict[Any, Any] = {}  # Those that several nodes call.


def _needed(body: Body, pending: list[Operation]) -> list[Operation]:
    """TensorFlow runs every stateful node of a function, so what no result needs must be left out."""
    found = {tensor.op for tensor in body.parameters}
    ops = []
    while pending:
        op = pending.pop()
        if op.body is body and op not in found:
            found.add(op)
            ops.append(op)
            pending += [*[tensor.op for tensor in op.inputs], *op.control_inputs]
    return sorted(ops, key=lambda op: op._id)


def _write_our_attrs(node: Any, op: Any) -> None:
    """`op` is an operation, or the description of one that a KernelGradient holds."""
    node.attr[marks.OP].s = op.type.encode()
    for name, attr in op.op_def.attrs.items():
        value = op.attrs[name]
        if attr.kind != "object":
            set_attr(node, marks.ATTR + name, attr.kind, value)
        elif op.type == "KernelGradient":
            forward = protos.NodeDef(name=value.name)
            _write_our_attrs(forward, value)
            for key in ("static", "varied", "seeded"):
                set_attr(forward, key, "list(int)", getattr(value, key))
            node.attr[marks.ATTR + name].s = forward.SerializeToString(deterministic=True)


class _Writer:
    """Writes the ops of one body."""

    def __init__(self, export: _Export, body: Body, nodes: Nodes) -> None:
        self.export, self.body, self.nodes = export, body, nodes
        self.given: dict[Tensor, str] = {}
        self.awaited: dict[Operation, None] = {}  # Ops outside, for which the caller must wait.
        self._calls: set[Operation] = set()
        self._positions: dict[Tensor, int] = {}  # Of outputs that their node has elsewhere.

    def name_of(self, tensor: Tensor) -> str:
        if tensor in self.given:
            return self.given[tensor]
        op = tensor.op
        if op.body is not self.body:
            self.given[tensor] = references.open_variable(self.nodes, tensor)
            return self.given[tensor]
        op_def = op_defs.functional()["PartitionedCall"] if op in self._calls else op.op_def
        return self.nodes.output(op.name, op_def, op.attrs, self._positions.get(tensor, tensor.value_index))

    def _controls(self, ops: Iterable[Operation]) -> list[str]:
        names = []
        for op in dict.fromkeys(ops):
            if op.body is not self.body:
                self.awaited[op] = None
            else:
                names.append(f"^{self.given.get(op.outputs[0], op.name) if op.outputs else op.name}")
        return names

    def write(self, op: Operation) -> None:
        awaited: list[Operation] = []
        unsure = translations.UNSURE_SHAPES.get(op.type, ())
        shapes = [None if tensor.value_index in unsure else tensor.sizes for tensor in op.outputs]
        if op.type in _WITH_BODIES:
            write = self._loop if op.type == "While" else self._branches
            node, shapes = write(op, awaited)
        else:
            inputs = [self.name_of(tensor) for tensor in op.inputs]
            node = self.nodes.nodes.add(name=op.name, op=op.type, input=inputs)
            is_call, expand = translations.expansion_of(op.op_def, op.attrs)
            if is_call:
                self._as_call(node, op, expand)
            else:
                self._declared_attrs(node, op, awaited)
        node.input.extend(self._controls([*op.control_inputs, *awaited]))
        node.device = op.device
        self._private_attrs(node, op)
        if self.export.add_shapes and shapes:
            set_attr(node, "_output_shapes", "list(shape)", shapes)

    def _declared_attrs(self, node: Any, op: Operation, awaited: list[Operation]) -> None:
        ours = translations.OUR_ATTRS.get(op.type, {})
        if op.type in translations.RETIRED:
            self.export.version = min(self.export.version, translations.RETIRED[op.type] - 1)
        for name, attr in op.op_def.attrs.items():
            value, how = op.attrs[name], ours.get(name)
            if how is None and name == op_defs.FACTORY:
                set_attr(node, name, "func", self._factory(value[0]))
                set_attr(node, marks.REWRITES, "list(string)", sorted(value[1]))
            elif how is None and attr.kind == "object":
                set_attr(node, name, "func", self._function(value, op.name, awaited))
            elif attr.kind == "tensor" and value is None:  # TensorFlow's default.
                continue
            elif how is None or (how == translations.AS_IT_IS and value != attr.default):
                set_attr(node, name, attr.kind, value, op.attrs["dtype"] if op.type == "Const" else None)
            elif how == translations.PRIVATELY and value != attr.default:
                set_attr(node, marks.ATTR + name, "bool", value)
        if op.type.startswith("PyFunc") and op.attrs["function"] is not None:
            node.attr[marks.PROCESS].s = python_objects.PROCESS
            python_objects.remember(op)

    def _private_attrs(self, node: Any, op: Operation) -> None:
        for name, value in op.attrs.items():
            if name[0] != "_" or name in op.op_def.attrs or name in _BY_POSITION:
                continue
            if name == "_class":
                if groups := [group for group in value if self._has_node(group.removeprefix("loc:@"))]:
                    set_attr(node, name, "list(string)", groups)
            elif name == "_gradient_rule" and value is not None and not _gradient_body(op):
                # The rule is Python. An unknown name makes a later tf.gradients fail instead of being wrong.
                node.attr["_gradient_op_type"].s = b"CustomGradient-not-saved"
            elif (kind := op._attr_kind(name)) != "object" and name not in node.attr:
                set_attr(node, name, kind, value)

    def _has_node(self, name: str) -> bool:
        op = self.body.graph._nodes_by_name.get(name)
        return op is not None and op.body is self.body and not isinstance(self.nodes, Function)

    def _as_call(self, node: Any, op: Operation, expand: Any) -> None:
        self._calls.add(op)
        _write_our_attrs(node, op)
        kinds = [tuple(t.dtype.base_dtype for t in tensors) for tensors in (op.inputs, op.outputs)]
        key = (op.type, *kinds, expand and tuple(op.attrs[name] for name in op.op_def.attrs))
        if key not in self.export.functions:
            f = Function()
            arguments = [f.argument(dtype) for dtype in kinds[0]]
            outputs = (
                expand(f, op.attrs, *arguments) if expand else translations.stub(f, op.type, list(kinds[1]))
            )
            for output, dtype in zip(outputs, kinds[1], strict=True):
                f.call_result(output, dtype)
            self.export.functions[key] = (
                self.export.library.add(f.proto, op.type),
                f.proto.signature.is_stateful,
            )
        name, is_stateful = self.export.functions[key]
        node.op = "StatefulPartitionedCall" if is_stateful else "PartitionedCall"
        _set_attrs(node, Tin=kinds[0], Tout=kinds[1], f=name)

    # Ops with bodies

    def _captures(self, op: Operation, awaited: list[Operation]) -> tuple[list[Tensor], dict[Tensor, Tensor]]:
        """The op's own inputs, and the input that supplies each captured tensor that becomes an argument."""
        captured = op.attrs["captured"]
        first, passed = len(op.inputs) - len(captured), {}
        for inner, outer in zip(captured, op.inputs[first:], strict=True):
            if references.must_open(op, inner, self.export.opened):
                awaited.append(inner.op)
            else:
                passed[inner] = outer
        return op.inputs[:first], passed

    def _start(
        self, body: Body, between: Sequence[Any], passed: Iterable[Tensor], order: Sequence[Tensor] = ()
    ) -> tuple[Function, _Writer, list[str]]:
        """Writes a body's ops. Its arguments are its parameters, some of types `between`, and `passed`."""
        f = Function(body.graph._nodes_by_name)
        f.proto.signature.is_stateful = True
        writer = _Writer(self.export, body, f)
        writer.given.update({tensor: f.argument(tensor.dtype) for tensor in order or body.parameters})
        for position, tensor in enumerate(writer.given if body.kind == "function" else ()):
            if tensor.sizes is not None and tensor.dtype is not dtypes.resource:
                set_attr(f.proto.arg_attr[position], "_output_shapes", "list(shape)", [tensor.sizes])
        extra = [f.argument(dtype) for dtype in between]
        writer.given.update({tensor: f.argument(tensor.dtype) for tensor in passed})
        arguments = {argument.name: argument for argument in f.proto.signature.input_arg}
        for tensor, name in writer.given.items() if self.export.is_for_objects else ():
            if tensor.dtype is dtypes.resource and (held := tensor.content) is not None:
                shape = TensorShape(held.shape).as_proto()
                arguments[name].handle_data.add(dtype=held.dtype.as_datatype_enum, shape=shape)
        for op in _needed(
            body, [*[tensor.op for tensor in body.results if tensor is not None], *body.effects]
        ):
            writer.write(op)
        for op in body.effects:
            f.effect(op.name)
        return f, writer, extra

    def _branches(self, op: Operation, awaited: list[Operation]) -> tuple[Any, list[Any]]:
        leading, passed = self._captures(op, awaited)
        bodies, backward, names = op.attrs["branches"], _gradient_body(op), []
        columns = list(zip(*[body.results for body in bodies], strict=True))
        examples = [next(tensor for tensor in column if tensor is not None) for column in columns]
        for body in bodies:
            if (key := (body, backward, *passed)) not in self.export.functions:
                f, writer, _ = self._start(body, (), passed)
                for result, example in zip(body.results, examples, strict=True):
                    dtype = example.dtype.base_dtype
                    give = f.call_result if op.type == "PartitionedCall" else f.result
                    give(f.filler(dtype) if result is None else writer.name_of(result), dtype)
                name = self.export.library.add(
                    f.proto, op.name, self._function(backward, "gradient", []) if backward else None
                )
                self.export.functions[key] = name, writer.awaited
            names.append(self.export.functions[key][0])
            awaited += self.export.functions[key][1]

        inputs = [*leading, *passed.values()]
        node = self.nodes.nodes.add(
            name=op.name, op=op.type, input=[self.name_of(tensor) for tensor in inputs]
        )
        node.attr[marks.LEADING].i = len(leading)
        shapes = [tensor.sizes for tensor in (*op.outputs, *examples[len(op.outputs) :])]
        kinds = [tensor.dtype.base_dtype for tensor in inputs]
        if op.type == "PartitionedCall":
            node.op = "StatefulPartitionedCall"
            node.attr[marks.RESULTS].i = bodies[0].result_count
            attrs = {"Tin": kinds, "f": names[0]}
        else:
            _lower(node)
            attrs = {"Tin": kinds[1:], "output_shapes": shapes}
            attrs |= (
                {"branches": names}
                if op.type == "Case"
                else {"Tcond": kinds[0], "then_branch": names[0], "else_branch": names[1]}
            )
        _set_attrs(node, Tout=[tensor.dtype.base_dtype for tensor in examples], **attrs)
        return node, shapes

    def _function(self, body: Body, hint: str, awaited: list[Operation]) -> str:
        f, writer, _ = self._start(body, (), body.captured)
        for result in body.results[: body.result_count]:
            assert result is not None
            f.result(writer.name_of(result), result.dtype)
        awaited += writer.awaited
        return self.export.library.add(f.proto, hint)

    def _factory(self, dataset: Tensor) -> str:
        """A function that holds a copy of all that a dataset is made from."""
        f = Function(dataset.graph._nodes_by_name)
        f.proto.signature.is_stateful = True
        writer = _Writer(self.export, dataset.op.body, f)
        for op in _needed(dataset.op.body, [dataset.op]):
            writer.write(op)
        f.result(writer.name_of(dataset), dataset.dtype)
        return self.export.library.add(f.proto, "make_dataset")

    def _loop(self, op: Operation, awaited: list[Operation]) -> tuple[Any, list[Any]]:
        """The count, the saved lists and the captured tensors become loop variables, in that order."""
        start, passed = self._captures(op, awaited)
        cond, body = op.attrs["cond"], op.attrs["body"]
        saved = body.results[len(start) :]
        between = [dtypes.int32, *[dtypes.variant] * len(saved)]
        test, tester, _ = self._start(cond, between, passed)
        test.result(tester.name_of(cond.results[0]), dtypes.bool)
        step, stepper, (count, *lists) = self._start(body, between, passed)
        for tensor in body.results[: len(start)]:
            step.result(stepper.name_of(tensor), tensor.dtype)
        step.result(step.add("Add", count, step.constant(1), T=dtypes.int32), dtypes.int32)
        for items, tensor in zip(lists, saved, strict=True):
            item, name = stepper.name_of(tensor), f"saved_{len(step.proto.ret)}"
            pushed = step.add(
                "TensorListPushBack", items, item, name=name, element_dtype=tensor.dtype.base_dtype
            )
            step.result(pushed, dtypes.variant)
        for tensor in passed:
            step.result(stepper.given[tensor], tensor.dtype)
        awaited += [*tester.awaited, *stepper.awaited]

        inputs = [*map(self.name_of, start), self.nodes.constant(0, name=f"{op.name}/count")]
        inputs += [
            self.nodes.empty_list(t.dtype.base_dtype, f"{op.name}/saved_{i}") for i, t in enumerate(saved)
        ]
        inputs += map(self.name_of, passed.values())
        rest = [*[()] * len(between), *[tensor.sizes for tensor in passed]]
        invariants = [*[tensor.sizes for tensor in body.parameters], *rest]
        shapes = [*[tensor.sizes for tensor in op.outputs[: len(start)]], *rest]
        marked = {marks.LEADING: len(start), marks.SAVED: len(saved)}
        if self.export.is_for_objects:
            size, marked = len(start), {}
            loop_form.lead_with_count(test, step, size)
            inputs = loop_form.reordered(inputs, size, self.nodes.constant(-1, name=f"{op.name}/limit"))
            invariants, shapes = (loop_form.reordered(each, size, ()) for each in (invariants, shapes))
            order = loop_form.reordered(op.outputs, size, None)
            self._positions |= {tensor: at for at, tensor in enumerate(order) if tensor is not None}
        node = self.nodes.nodes.add(name=op.name, op="While", input=inputs)
        for name, number in marked.items():
            node.attr[name].i = number
        _lower(node)
        _set_attrs(
            node,
            T=[argument.type for argument in step.proto.signature.input_arg],
            cond=self.export.library.add(test.proto, f"{op.name}_cond"),
            body=self.export.library.add(step.proto, f"{op.name}_body"),
            output_shapes=invariants,
        )
        return node, shapes


def _gradient_body(op: Operation) -> Body | None:
    """The function that was declared to be a call's gradient, if a library can hold it."""
    body = op.attrs.get("_gradient_body")
    return None if body is None or body.captured else body


def _lower(node: Any) -> None:
    """Has TensorFlow turn the node into Switch and Merge, so that it runs only what a fetch needs."""
    node.attr["_lower_using_switch_merge"].b = True


def _set_attrs(node: Any, **values: Any) -> None:
    for name, attr in op_defs.functional()[node.op].attrs.items():
        set_attr(node, name, attr.kind, values.get(name, attr.default))
