"""Ops as a GraphDef sees them: TensorFlow's signatures, and the OpDef protos that describe them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from tfcompat.framework import node_defs, protos, registry, signatures
from tfcompat.framework.registry import OpDef
from tfcompat.framework.signatures import REQUIRED, Argument, Attr

_LISTS = "Tin: list(type); Tout: list(type)"
_SHAPES = "output_shapes: list(shape) = []"
# Our ops with bodies hold Python objects. In a GraphDef they name functions, and have these signatures.
_FUNCTIONAL = {
    "If StatelessIf": (
        "cond: Tcond, input: Tin -> output: Tout",
        f"Tcond: type; {_LISTS}; then_branch: func; else_branch: func; {_SHAPES}",
    ),
    "Case StatelessCase": (
        "branch_index: int32, input: Tin -> output: Tout",
        f"{_LISTS}; branches: list(func); {_SHAPES}",
    ),
    "While StatelessWhile": (
        "input: T -> output: T",
        f"T: list(type); cond: func; body: func; {_SHAPES}; parallel_iterations: int = 10",
    ),
    "PartitionedCall StatefulPartitionedCall": (
        "args: Tin -> output: Tout",
        f"{_LISTS}; f: func; config: string = ''; config_proto: string = ''; executor_type: string = ''",
    ),
    "SymbolicGradient": ("input: Tin -> output: Tout", f"{_LISTS}; f: func"),
}


@functools.cache
def functional() -> dict[str, OpDef]:
    found = {}
    for names, (arguments, attr_text) in _FUNCTIONAL.items():
        attrs = signatures.parse_attrs(attr_text)
        inputs, outputs = (signatures.parse_arguments(side, attrs) for side in arguments.split("->"))
        for name in names.split():
            is_stateful = name in ("If", "Case", "While", "StatefulPartitionedCall")
            found[name] = OpDef(name, inputs, outputs, attrs, print, effect="other" if is_stateful else None)
    return found


def find(op_type: str) -> OpDef | None:
    return functional().get(op_type) or registry.OPS.get(op_type)


FACTORY = "dataset_factory"  # OneShotIterator's function. We hold the dataset's tensor, and its rewrites.


def captures_of(op_def: OpDef, name: str) -> Argument | None:
    """If the attr holds a dataset's function, the input that supplies what it captures."""
    kinds = ("Targuments", f"T{name}_other_arguments")
    holds_body = op_def.attrs[name].kind == "object" and (
        name in ("f", "predicate") or name.endswith("_func")
    )
    return next((x for x in op_def.inputs if x.type_attr in kinds), None) if holds_body else None


def is_function(op_def: OpDef, name: str) -> bool:
    """Whether an attr that holds an object of ours names a function in a GraphDef."""
    return name == FACTORY or captures_of(op_def, name) is not None


def _argument_proto(argument: Argument) -> Any:
    proto = protos.OpDef.ArgDef(name=argument.name, number_attr=argument.count_attr, is_ref=argument.is_ref)
    if argument.dtype is not None:
        proto.type = argument.dtype.as_datatype_enum
    elif argument.is_list and not argument.count_attr:
        proto.type_list_attr = argument.type_attr
    else:
        proto.type_attr = argument.type_attr
    return proto


def _attr_proto(attr: Attr) -> Any:
    proto = protos.OpDef.AttrDef(name=attr.name, type=attr.kind)
    if attr.default is not REQUIRED and (attr.kind, attr.default) != ("tensor", None):
        proto.default_value.CopyFrom(node_defs.to_attr_value(attr.kind, attr.default))
    if attr.allowed is not None:
        allowed = sorted(attr.allowed, key=lambda value: getattr(value, "as_datatype_enum", value))
        proto.allowed_values.CopyFrom(node_defs.to_attr_value(f"list({attr.kind})", allowed))
    return proto


def to_proto(op_def: OpDef) -> Any:
    attrs = [x._replace(kind="func") if is_function(op_def, x.name) else x for x in op_def.attrs.values()]
    return protos.OpDef(
        name=op_def.name,
        input_arg=map(_argument_proto, op_def.inputs),
        output_arg=map(_argument_proto, op_def.outputs),
        attr=[_attr_proto(attr) for attr in attrs if attr.kind != "object"],
        is_stateful=op_def.is_stateful,
    )


def named_functions(node: Any) -> Iterator[Any]:
    """The NameAttrLists in a node's attrs."""
    for value in node.attr.values():
        field = value.WhichOneof("value")
        if field == "func":
            yield value.func
        elif field == "list":
            yield from value.list.func


def reachable_nodes(graph_def: Any) -> Iterator[Any]:
    """The nodes of the graph, and those of every function that it can call."""
    unseen = {function.signature.name: function for function in graph_def.library.function}
    pending = [graph_def.node]
    while pending:
        for node in pending.pop():
            yield node
            if unseen:
                names = [node.op, *[function.name for function in named_functions(node)]]
                pending += [unseen.pop(name).node_def for name in names if name in unseen]


def ops_used_by_graph_def(graph_def: Any) -> list[str]:
    """The primitive op types that the graph uses, functions included."""
    functions = {function.signature.name for function in graph_def.library.function}
    return sorted({node.op for node in reachable_nodes(graph_def)} - functions)


def stripped_op_list_for_graph(graph_def: Any) -> Any:
    result = protos.OpList()
    for op_type in ops_used_by_graph_def(graph_def):
        if (op_def := find(op_type)) is not None:
            result.op.append(to_proto(op_def))
        elif op_type not in ("_Arg", "_Retval", "_ListToArray", "_ArrayToList"):
            raise ValueError(f"Op {op_type} is used by the graph, but is not registered")
    return result
