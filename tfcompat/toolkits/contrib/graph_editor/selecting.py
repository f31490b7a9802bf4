"""Finding ops and tensors: by name, by a test, or by walking along edges."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from tfcompat.framework.graph import Graph
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor


def distinct(items: Iterable[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())


def _listed(given: Any, kind: type, ignored: Any, check_graph: bool, allow_graph: bool) -> list[Any]:
    if isinstance(given, Graph):
        if not allow_graph:
            raise TypeError("allow_graph is False: cannot convert a tf.Graph.")
        return given.get_operations() if kind is Operation else get_tensors(given)
    items = [given] if isinstance(given, Tensor) or not isinstance(given, Iterable) else list(given)
    if check_graph:
        if wrong := [item for item in items if not isinstance(item, (kind, *ignored))]:
            raise TypeError(f"Expected a {kind.__name__}, got: {type(wrong[0])}")
        if len({item.graph for item in items}) > 1:
            raise ValueError("The given ops and tensors do not all belong to one graph.")
    return [item for item in items if isinstance(item, kind)]


def make_list_of_op(
    ops: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ts: bool = False
) -> list[Any]:
    return _listed(ops, Operation, [Tensor] * ignore_ts, check_graph, allow_graph)


def make_list_of_t(
    ts: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ops: bool = False
) -> list[Any]:
    return _listed(ts, Tensor, [Operation] * ignore_ops, check_graph, allow_graph)


def get_tensors(graph: Graph) -> list[Any]:
    if not isinstance(graph, Graph):
        raise TypeError(f"Expected a graph, got: {type(graph)}")
    return [tensor for op in graph.get_operations() for tensor in op.outputs]


def get_generating_ops(ts: Any) -> list[Any]:
    return [tensor.op for tensor in make_list_of_t(ts, allow_graph=False)]


def get_consuming_ops(ts: Any) -> list[Any]:
    return distinct(op for tensor in make_list_of_t(ts, allow_graph=False) for op in tensor.consumers())


class ControlOutputs:
    """For each op, those that wait for it."""

    def __init__(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"Expected a tf.Graph, got: {type(graph)}")
        self.graph = graph
        self.update()

    def update(self) -> ControlOutputs:
        self._waiting: dict[Any, list[Any]] = {}
        for op in self.graph.get_operations():
            for awaited in op.control_inputs:
                self._waiting.setdefault(awaited, []).append(op)
        return self

    def get_all(self) -> dict[Any, list[Any]]:
        return self._waiting

    def get(self, op: Operation) -> Any:
        return self._waiting.get(op, ())


def check_cios(
    control_inputs: bool = False, control_outputs: Any = None, control_ios: Any = None
) -> tuple[bool, Any]:
    if control_ios is not None:
        if control_outputs is not None:
            raise ValueError("control_outputs should be None when using control_ios.")
        control_inputs, control_outputs = True, control_ios
    if not isinstance(control_outputs, ControlOutputs | None):
        raise TypeError(f"Expected a ControlOutputs, got: {type(control_outputs)}")
    return control_inputs, control_outputs and control_outputs.update()


def can_be_regex(obj: Any) -> bool:
    return isinstance(obj, str | re.Pattern)


def make_regex(obj: Any) -> re.Pattern[str]:
    if not can_be_regex(obj):
        raise ValueError(f"Expected a string or a regex, got: {type(obj)}")
    return re.compile(obj)


def filter_ops(ops: Any, positive_filter: Any) -> list[Any]:
    return [op for op in make_list_of_op(ops) if positive_filter is True or positive_filter(op)]


def filter_ts(ops: Any, positive_filter: Any) -> list[Any]:
    """Among the ops' inputs and outputs."""
    ops = make_list_of_op(ops)
    tensors = distinct([*(x for op in ops for x in op.inputs), *(x for op in ops for x in op.outputs)])
    return [tensor for tensor in tensors if positive_filter is True or positive_filter(tensor)]


def filter_ops_from_regex(ops: Any, regex: Any) -> list[Any]:
    return filter_ops(ops, lambda op: make_regex(regex).search(op.name))


def filter_ts_from_regex(ops: Any, regex: Any) -> list[Any]:
    return filter_ts(ops, lambda tensor: make_regex(regex).search(tensor.name))


def get_name_scope_ops(ops: Any, scope: str) -> list[Any]:
    return filter_ops_from_regex(ops, f"^{scope.removesuffix('/')}(/.*)?$")


def _selected(
    args: Any, kind: type, graph: Any, positive_filter: Any, marker: str, restricted: bool
) -> list[Any]:
    """A pattern that starts with `(?#ops)` or `(?#ts)` is for that kind alone."""
    found = []
    for given in args:
        if not can_be_regex(given):
            found += _listed(given, kind, [Tensor, Operation], True, True)
            continue
        if graph is None:
            raise ValueError("Use the keyword argument 'graph' to use regex.")
        pattern = make_regex(given).pattern
        if pattern.startswith(marker) or not (restricted or pattern.startswith(("(?#ops)", "(?#ts)"))):
            found += (filter_ops_from_regex if kind is Operation else filter_ts_from_regex)(graph, given)
    return [item for item in distinct(found) if positive_filter is None or positive_filter(item)]


def select_ops(
    *args: Any, graph: Any = None, positive_filter: Any = None, restrict_ops_regex: bool = False
) -> list[Any]:
    return _selected(args, Operation, graph, positive_filter, "(?#ops)", restrict_ops_regex)


def select_ts(
    *args: Any, graph: Any = None, positive_filter: Any = None, restrict_ts_regex: bool = False
) -> list[Any]:
    return _selected(args, Tensor, graph, positive_filter, "(?#ts)", restrict_ts_regex)


def select_ops_and_ts(*args: Any, **kwargs: Any) -> tuple[list[Any], list[Any]]:
    return select_ops(*args, **kwargs), select_ts(*args, restrict_ts_regex=True, **kwargs)


def compute_boundary_ts(ops: Any) -> tuple[list[Any], list[Any], list[Any]]:
    """The tensors that enter the ops, those that leave them, and those that pass between them."""
    ops = make_list_of_op(ops)
    members, inputs = set(ops), distinct(x for op in ops for x in op.inputs)
    inside = [x for x in inputs if x.op in members]
    private = {id(x) for x in inside if members.issuperset(x.consumers())}
    leaving = [x for op in ops for x in op.outputs if id(x) not in private]
    return [x for x in inputs if x.op not in members], leaving, inside


def _walk(seeds: list[Any], neighbours: Callable[[Any], Iterable[Any]], inclusive: bool) -> list[Any]:
    found, seen = distinct(seeds), set(seeds)
    start = len(found)
    for op in found:
        for other in neighbours(op):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found if inclusive else found[start:]


def _directed(
    seed_ops: Any, forward: bool, inclusive: bool, within_ops: Any, test: Any, stop_at_ts: Any, controls: Any
) -> list[Any]:
    seeds = [seed_ops] if isinstance(seed_ops, Tensor | Operation) else list(seed_ops)
    if seeds and isinstance(seeds[0], Tensor):
        seeds = get_consuming_ops(seeds) if forward else get_generating_ops(seeds)
    allowed, stops = set(make_list_of_op(within_ops or ())), set(map(id, make_list_of_t(stop_at_ts)))

    def neighbours(op: Any) -> list[Any]:
        tensors = [x for x in (op.outputs if forward else op.inputs) if id(x) not in stops]
        others = [other for x in tensors for other in (x.consumers() if forward else [x.op])]
        if controls:
            others += controls.get(op) if forward else op.control_inputs
        return [
            other for other in others if (not allowed or other in allowed) and (test is None or test(other))
        ]

    return _walk([op for op in make_list_of_op(seeds) if not allowed or op in allowed], neighbours, inclusive)


def get_forward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_outputs: Any = None,
) -> list[Any]:
    return _directed(
        seed_ops,
        True,
        inclusive,
        within_ops,
        within_ops_fn,
        stop_at_ts,
        check_cios(False, control_outputs)[1],
    )


def get_backward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_inputs: bool = False,
) -> list[Any]:
    return _directed(seed_ops, False, inclusive, within_ops, within_ops_fn, stop_at_ts, control_inputs)


def _both_ways(
    forward_seed_ops: Any,
    backward_seed_ops: Any,
    forward_inclusive: bool,
    backward_inclusive: bool,
    within_ops: Any,
    within_ops_fn: Any,
    **controls: Any,
) -> tuple[list[Any], list[Any]]:
    inputs, outputs = check_cios(**controls)
    return (
        get_forward_walk_ops(forward_seed_ops, forward_inclusive, within_ops, within_ops_fn, (), outputs),
        get_backward_walk_ops(backward_seed_ops, backward_inclusive, within_ops, within_ops_fn, (), inputs),
    )


def get_walks_intersection_ops(
    forward_seed_ops: Any,
    backward_seed_ops: Any,
    forward_inclusive: bool = True,
    backward_inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    control_inputs: bool = False,
    control_outputs: Any = None,
    control_ios: Any = None,
) -> list[Any]:
    later, earlier = _both_ways(**locals())
    return list(filter(set(earlier).__contains__, later))


def get_walks_union_ops(
    forward_seed_ops: Any,
    backward_seed_ops: Any,
    forward_inclusive: bool = True,
    backward_inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    control_inputs: bool = False,
    control_outputs: Any = None,
    control_ios: Any = None,
) -> list[Any]:
    later, earlier = _both_ways(**locals())
    return distinct(later + earlier)


def _touching(op: Any, control_inputs: bool, control_outputs: Any) -> list[Any]:
    others = [x.op for x in op.inputs] + get_consuming_ops(op.outputs)
    return [
        *others,
        *(control_outputs.get(op) if control_outputs else ()),
        *(op.control_inputs * control_inputs),
    ]


def get_ops_ios(
    ops: Any, control_inputs: bool = False, control_outputs: Any = None, control_ios: Any = None
) -> list[Any]:
    controls = check_cios(control_inputs, control_outputs, control_ios)
    return distinct(other for op in make_list_of_op(ops) for other in _touching(op, *controls))


def get_within_boundary_ops(
    ops: Any,
    seed_ops: Any,
    boundary_ops: Any = (),
    inclusive: bool = True,
    control_inputs: bool = False,
    control_outputs: Any = None,
    control_ios: Any = None,
) -> list[Any]:
    controls = check_cios(control_inputs, control_outputs, control_ios)
    seeds, boundary = make_list_of_op(seed_ops), set(make_list_of_op(boundary_ops))
    if boundary.intersection(seeds):
        raise ValueError("Boundary is intersecting with the seeds.")
    reached = set(_walk(seeds, lambda op: () if op in boundary else _touching(op, *controls), True))
    return [op for op in make_list_of_op(ops) if op in reached and (inclusive or op not in boundary)]
