"""Changing edges in place, and copying ops. Control flow and function calls are refused."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array
from tfcompat.framework import nest
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.toolkits.contrib.graph_editor import selecting
from tfcompat.toolkits.contrib.graph_editor.views import SubGraphView, make_view


def _check_plain(ops: Any) -> None:
    for op in ops:
        if op.body.parent is not None or "captured" in op.attrs:
            raise unsupported(f"graph_editor on control flow or a function, such as the op '{op.name}'")


def placeholder_name(t: Any = None, scope: str | None = None, prefix: str = "geph") -> str:
    scope = scope if scope is None or not scope else scope.removesuffix("/") + "/"
    if t is None:
        return f"{scope or ''}{prefix}"
    folder, slash, base = t.op.name.rpartition("/")
    name = base if base.startswith(f"{prefix}__") else f"{prefix}__{base}_{t.value_index}"
    return f"{folder + slash if scope is None else scope}{name}"


def make_placeholder_from_tensor(t: Any, scope: str | None = None, prefix: str = "geph") -> Any:
    return array.placeholder(t.dtype, t.shape, placeholder_name(t, scope, prefix))


def make_placeholder_from_dtype_and_shape(
    dtype: Any, shape: Any = None, scope: str | None = None, prefix: str = "geph"
) -> Any:
    return array.placeholder(dtype, shape, placeholder_name(None, scope, prefix))


def _rerouted(pairs: list[tuple[Any, Any]], can_modify: Any, cannot_modify: Any) -> int:
    """Gives each new tensor the consumers of the old one. Nothing changes unless all of it can."""
    allowed = None if can_modify is None else set(selecting.make_list_of_op(can_modify))
    spared, edits = set(selecting.make_list_of_op(cannot_modify or ())), []
    for new, old in pairs:
        if not (new.dtype.is_compatible_with(old.dtype) and new.shape.is_compatible_with(old.shape)):
            raise ValueError(f"Tensors {new} and {old} are not compatible.")
        for op in selecting.distinct(old.consumers() if new is not old else ()):
            if op not in spared and (allowed is None or op in allowed):
                edits.append((op, old, new))
    _check_plain(op for op, _, _ in edits)
    count = 0
    # One after another, as in TensorFlow: an op that reads both of a swapped pair ends up with one twice.
    for op, old, new in edits:
        for index in [index for index, tensor in enumerate(op.inputs) if tensor is old]:
            op._update_input(index, new)
            count += 1
    return count


def _pairs(ts0: Any, ts1: Any) -> list[tuple[Any, Any]]:
    first, second = selecting.make_list_of_t(ts0), selecting.make_list_of_t(ts1)
    if len(first) != len(second):
        raise ValueError(f"ts0 and ts1 have different sizes: {len(first)} != {len(second)}")
    return list(zip(first, second))


def reroute_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    return _rerouted(_pairs(ts0, ts1), can_modify, cannot_modify)


def swap_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    return _rerouted(_pairs(ts0, ts1) + _pairs(ts1, ts0), can_modify, cannot_modify)


def _of_inputs(change: Any, sgv0: Any, sgv1: Any) -> tuple[SubGraphView, SubGraphView]:
    first, second = make_view(sgv0), make_view(sgv1)
    passing = selecting.get_consuming_ops(first.passthroughs + second.passthroughs)
    change(first.inputs, second.inputs, first.ops + second.ops + passing)
    first.inputs, second.inputs = (
        list(second.inputs if change is swap_ts else first.inputs),
        list(first.inputs),
    )
    return first, second


def _of_outputs(change: Any, sgv0: Any, sgv1: Any) -> tuple[SubGraphView, SubGraphView]:
    first, second = make_view(sgv0), make_view(sgv1)
    change(first.outputs, second.outputs, None, first.ops + second.ops)
    return first, second


def reroute_inputs(sgv0: Any, sgv1: Any) -> Any:
    return _of_inputs(reroute_ts, sgv0, sgv1)


def swap_inputs(sgv0: Any, sgv1: Any) -> Any:
    return _of_inputs(swap_ts, sgv0, sgv1)


def reroute_outputs(sgv0: Any, sgv1: Any) -> Any:
    return _of_outputs(reroute_ts, sgv0, sgv1)


def swap_outputs(sgv0: Any, sgv1: Any) -> Any:
    return _of_outputs(swap_ts, sgv0, sgv1)


def reroute_ios(sgv0: Any, sgv1: Any) -> Any:
    return reroute_inputs(*reroute_outputs(sgv0, sgv1))


def swap_ios(sgv0: Any, sgv1: Any) -> Any:
    return swap_inputs(*swap_outputs(sgv0, sgv1))


def add_control_inputs(op: Operation, cops: Any) -> None:
    awaited = selecting.make_list_of_op(cops, allow_graph=False)
    if again := [other.name for other in awaited if other in op.control_inputs]:
        raise ValueError(f"{again[0]} is already a control_input of {op.name}")
    op._add_control_inputs(awaited)


def remove_control_inputs(op: Operation, cops: Any) -> None:
    dropped = selecting.make_list_of_op(cops, allow_graph=False)
    if absent := [other.name for other in dropped if other not in op.control_inputs]:
        raise ValueError(f"{absent[0]} is not a control_input of {op.name}")
    kept = [other for other in op.control_inputs if other not in dropped]
    op._remove_all_control_inputs()
    op._add_control_inputs(kept)


def detach_control_inputs(sgv: Any) -> None:
    view = make_view(sgv)
    for op in view.ops:
        remove_control_inputs(op, [other for other in op.control_inputs if other not in view.ops])


def detach_inputs(sgv: Any, control_inputs: bool = False) -> tuple[SubGraphView, list[Any]]:
    view = make_view(sgv)
    with view.graph.as_default():
        stand_ins = [make_placeholder_from_tensor(x) for x in view.inputs]
    swap_inputs(view, stand_ins)
    if control_inputs:
        detach_control_inputs(view)
    return view, stand_ins


def connect(sgv0: Any, sgv1: Any, disconnect_first: bool = False) -> tuple[SubGraphView, SubGraphView]:
    """The outputs of the first become the inputs of the second."""
    first, second = make_view(sgv0), make_view(sgv1)
    if disconnect_first:
        with first.graph.as_default():
            reroute_ts(
                [make_placeholder_from_tensor(x) for x in first.outputs], first.outputs, None, first.ops
            )
    reroute_ts(first.outputs, second.inputs, second.ops)
    second.inputs = list(first.outputs)
    return first, second


def bypass(sgv: Any) -> tuple[SubGraphView, list[Any]]:
    inputs = list(make_view(sgv).inputs)
    view, stand_ins = detach_inputs(sgv)
    reroute_ts(inputs, view.outputs)
    return view, stand_ins


class TransformerInfo:
    """Which copy belongs to which op or tensor."""

    def __init__(self) -> None:
        self._transformed_ops: dict[Any, Any] = {}
        self._transformed_ts: dict[Any, Any] = {}

    def _found(self, given: Any, missing_fn: Any, backwards: bool) -> Any:
        pairs = [*self._transformed_ops.items(), *self._transformed_ts.items()]
        table = {
            key: value
            for old, new in pairs
            for source, value in [(new, old) if backwards else (old, new)]
            for key in (id(source), source.name)
        }

        def one(item: Any) -> Any:
            key = item if isinstance(item, str) else id(item)
            return table[key] if key in table else missing_fn and missing_fn(item)

        return nest.map_structure(one, given)

    def transformed(self, original: Any, missing_fn: Any = None) -> Any:
        return self._found(original, missing_fn, False)

    def original(self, transformed: Any, missing_fn: Any = None) -> Any:
        return self._found(transformed, missing_fn, True)


def _in_order(ops: list[Any]) -> list[Any]:
    """Each op after those that it needs, which rerouting may have made later than itself."""
    pending, ordered = dict.fromkeys(sorted(ops, key=lambda op: op._id)), []
    while pending:
        before = len(pending)
        for op in list(pending):
            if not any(other in pending for other in (*(x.op for x in op.inputs), *op.control_inputs)):
                ordered.append(op)
                del pending[op]
        if len(pending) == before:
            raise unsupported(f"copying a cycle of ops, such as the one with '{next(iter(pending)).name}'")
    return ordered


def _copied(
    sgv: Any, replacements: Any, graph: Any, dst_scope: str, src_scope: str, reuse: bool
) -> tuple[SubGraphView, TransformerInfo]:
    view, info = make_view(sgv), TransformerInfo()
    graph, tensors, ops = graph or view.graph, info._transformed_ts, info._transformed_ops
    source, target = (scope and scope.removesuffix("/") + "/" for scope in (src_scope, dst_scope))
    target = f"{graph.unique_name(target[:-1])}/" if target and not reuse else target
    _check_plain(view.ops)
    if strays := [op.name for op in view.ops if not op.name.startswith(source)]:
        raise ValueError(f"{strays[0]} does not belong to source scope: {source}.")

    def new_input(tensor: Any) -> Any:
        if tensor not in tensors:
            is_kept = graph is view.graph and (replacements is not None or tensor not in view.inputs)
            if replacements and tensor in replacements:
                tensors[tensor] = replacements[tensor]
            else:
                tensors[tensor] = tensor if is_kept else make_placeholder_from_tensor(tensor, target)
        return tensors[tensor]

    with graph.as_default():
        for op in _in_order(view.ops):
            attrs = {key: value for key, value in op.attrs.items() if key != "_class"}
            name = graph.unique_name(target + op.name.removeprefix(source))
            ops[op] = new = graph.add_op(op.type, [new_input(x) for x in op.inputs], attrs, name)
            new.device, new._private_kinds = op.device, op._private_kinds
            new._add_control_inputs(
                ops.get(other, other) for other in op.control_inputs if other in ops or graph is view.graph
            )
            tensors.update(zip(op.outputs, new.outputs))
        copies = SubGraphView(list(ops.values()))
        copies.inputs, copies.outputs = list(map(new_input, view.inputs)), list(map(new_input, view.outputs))
    standard = {key for key in vars(GraphKeys).values() if isinstance(key, str)}
    for key in view.graph.get_all_collection_keys():
        for item in view.graph.get_collection(key):
            if isinstance(item, Tensor | Operation) and getattr(item, "op", item) in ops:
                graph.add_to_collection(
                    key if key in standard else target + key.removeprefix(source),
                    (ops if isinstance(item, Operation) else tensors)[item],
                )
    return copies, info


def copy(
    sgv: Any, dst_graph: Any = None, dst_scope: str = "", src_scope: str = "", reuse_dst_scope: bool = False
) -> Any:
    """The copy's inputs are new placeholders."""
    return _copied(sgv, None, dst_graph, dst_scope, src_scope, reuse_dst_scope)


def copy_with_input_replacements(
    sgv: Any,
    replacement_ts: Any,
    dst_graph: Any = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    return _copied(sgv, replacement_ts, dst_graph, dst_scope, src_scope, reuse_dst_scope)


def graph_replace(
    target_ts: Any,
    replacement_ts: Any,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """The targets as they would be if they were computed from the replacements."""
    targets = selecting.make_list_of_t(nest.flatten(target_ts))
    waiting = selecting.ControlOutputs(targets[0].graph)
    between = selecting.get_walks_intersection_ops(list(replacement_ts), targets, control_ios=waiting)
    if not between:
        raise ValueError("Targets and replacements are not connected!")
    _, info = _copied(between, replacement_ts, None, dst_scope, src_scope, reuse_dst_scope)
    return info.transformed(target_ts, lambda tensor: tensor)
