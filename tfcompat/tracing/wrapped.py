"""wrap_function: graph-style code as a function, and functions cut out of its graph."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tfcompat.builders.control import bodies
from tfcompat.builders.importing import import_graph_def
from tfcompat.builders.importing.nodes import CONTROL, parse_source
from tfcompat.builders.state.creators import variable_creator_scope
from tfcompat.framework import context, nest, protos, scopes
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import convert
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.tracing import arguments
from tfcompat.tracing.concrete import ConcreteFunction, set_results
from tfcompat.tracing.function import lifted_variable
from tfcompat.tracing.graphs import TracedGraph


class WrappedGraph(TracedGraph):
    """As in a session's graph, collections are its own, and only what a result needs is run."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._collections = {}
        self.kept: list[Any] = []  # Variables that nothing else may hold.

    def keep(self, variable: Any) -> None:
        self.kept.append(variable)
        if hasattr(variable, "handle"):
            self.watch_variable(variable)

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        tapes = context.local.tapes
        with self.as_default(), context.pushed(tapes, None), context.pushed(tapes, self):
            yield
        self._declare_effects()

    def _declare_effects(self) -> None:
        """Lets a function that calls this one order the call among its own effects."""
        pending, found = [*[x.op for x in self.outputs], *self.body.effects], dict[Operation, None]()
        while pending:
            if (op := pending.pop()) not in found and op.body is self.body:
                found[op] = None
                pending += [*[x.op for x in op.inputs], *op.control_inputs]
        if not any(op.type.endswith("Switch") for op in found):  # Then an effect may be in a dead branch.
            changing = [
                op for op in found if op.op_def.effect not in (None, "read") and not op.op_def.initial
            ]
            self.body.effects = list(dict.fromkeys([*self.body.effects, *changing]))


def _tensor_name(text: str) -> str:
    name, index = parse_source(text)
    return f"^{name}" if index == CONTROL else f"{name}:{index}"


def _cut(graph_def: Any, given: Mapping[str, Any], wanted: Sequence[str]) -> tuple[Any, set[str]]:
    """The nodes between the given tensors and the wanted elements, and the given ones that they use."""
    nodes = {node.name: node for node in graph_def.node}
    fed_ops = {parse_source(name)[0] for name in given}
    pending, kept, used = [name for name in wanted if name not in given], set(), set()
    while pending:
        name = parse_source(pending.pop())[0]
        if name not in nodes:
            raise KeyError(f"The name {name!r} refers to an Operation which does not exist.")
        if name in kept:
            continue
        if nodes[name].op == "Placeholder":
            raise ValueError(f"The fetches depend on the placeholder '{name}', which is not among the feeds.")
        kept.add(name)
        for text in nodes[name].input:
            if _tensor_name(text) in given:
                used.add(_tensor_name(text))
            elif text[0] != "^" or text[1:] not in fed_ops:
                pending.append(text)
    result = protos.GraphDef(versions=graph_def.versions, library=graph_def.library)
    result.node.extend(node for node in graph_def.node if node.name in kept)
    for node in result.node:
        node.attr.pop("_class", None)
        node.input[:] = [text for text in node.input if text[0] != "^" or text[1:] in kept]
    return result, used


def import_part(graph_def: Any, given: Mapping[str, Any], wanted: Sequence[str]) -> list[Any]:
    """Imports what computes `wanted`: "op:0" names a tensor and "op" an op. Variables may be `given`."""
    part, used = _cut(graph_def, given, wanted)

    def source(name: str) -> Tensor:
        value, graph = given[name], get_default_graph()
        if hasattr(value, "handle") and isinstance(graph, WrappedGraph):
            graph.keep(value)
        return convert(getattr(value, "handle", value))

    inner = [name for name in wanted if name not in given]
    found = import_graph_def(part, {name: source(name) for name in sorted(used)}, inner, name="")
    by_name = dict(zip(inner, found, strict=True))
    return [by_name[name] if name in by_name else source(name) for name in wanted]


class WrappedFunction(ConcreteFunction):
    def prune(
        self, feeds: Any, fetches: Any, name: str | None = None, input_signature: Any = None
    ) -> WrappedFunction:
        """A function from the flattened `feeds` to `fetches`. Both are elements of `graph`, or names."""
        source = self.graph

        def element(item: Any) -> Any:
            if isinstance(item, CompositeTensor):
                return item
            return source.as_graph_element(item.name if isinstance(item, protos.TensorInfo) else item)

        fed = bodies.flatten(nest.map_structure(element, feeds))
        if not all(isinstance(x, Tensor) for x in fed):
            raise ValueError(f"Feeds must be tensors, got {feeds!r}")
        held = [inner for _, inner in source.captures]
        fed = [x for x in fed if x not in held]  # So that `inputs`, which lists them, can be the feeds.
        fetches = nest.map_structure(element, fetches)
        owners = {id(variable.handle): variable for variable in source.variables}
        given = {inner.name: owners.get(id(outer), outer) for outer, inner in source.captures}
        with scopes.init_scope():
            graph = WrappedGraph(name or "pruned")
            with graph.tracing():
                for x in fed:
                    given[x.name] = graph.body.add_parameter(x.dtype, x.sizes, x.content, x.op.name)
                graph.structured_inputs = (tuple(graph.inputs), {})
                wanted = [x.name for x in bodies.flatten(fetches)]
                found = import_part(source.as_graph_def(add_shapes=True), given, wanted)
                set_results(graph, bodies.pack(fetches, found))
        described = tuple(TensorSpec.from_tensor(x) for x in graph.structured_inputs[0])
        graph.structured_input_signature = (described, {}) if input_signature is None else input_signature
        return WrappedFunction(graph)


def wrap_function(fn: Callable[..., Any], signature: Any, name: str | None = None) -> WrappedFunction:
    """Traces `fn` once. Items of `signature` that are not specs are passed to it as they are."""
    graph = WrappedGraph(f"wrapped_function_{name}" if name else "wrapped_function")

    def creator(create: Callable[..., Any], **kwargs: Any) -> Any:
        if kwargs.get("variable_def"):
            return create(**kwargs)
        graph.keep(variable := lifted_variable(graph, create, **kwargs))
        keys = kwargs.get("collections")
        keys = [GraphKeys.GLOBAL_VARIABLES] if keys is None else list(keys)
        graph.add_to_collections(keys + [GraphKeys.TRAINABLE_VARIABLES] * variable.trainable, variable)
        return variable

    def parameter(value: Any, name: str) -> Any:
        if not isinstance(value, TensorSpec):
            return value
        return graph.body.add_parameter(value.dtype, value.shape.sizes, name=value.name or name)

    with graph.tracing(), variable_creator_scope(creator):
        symbolic = tuple(arguments.substitute(x, parameter, f"args_{i}") for i, x in enumerate(signature))
        graph.structured_inputs, graph.structured_input_signature = (symbolic, {}), (tuple(signature), {})
        set_results(graph, fn(*symbolic))
    return WrappedFunction(graph)


def function_from_graph_def(graph_def: Any, inputs: Any, outputs: Any) -> WrappedFunction:
    """`inputs` and `outputs` are structures of the names of tensors."""
    whole = wrap_function(lambda: import_graph_def(graph_def, name=""), [])
    return whole.prune(inputs, outputs)
