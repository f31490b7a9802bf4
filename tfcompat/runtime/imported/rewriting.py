"""Writes a plan's Switches and frames anew as If and While, which compile."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tfcompat.framework import dtypes
from tfcompat.framework.body import Body
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.imported.arrays import ARRAY_OPS, READERS, Arrays, Key
from tfcompat.runtime.imported.copies import Writer
from tfcompat.runtime.imported.grouping import Conditional, group
from tfcompat.runtime.imported.reading import Reading
from tfcompat.runtime.imported.stacks import STACK_OPS, pair_stacks
from tfcompat.runtime.imported.structure import ALWAYS, Frame, Guard, Node, Unstructured, upstream
from tfcompat.runtime.steps import Step

_WORTH_REWRITING = ("Switch", "RefSwitch", "TensorArrayV3")


class Rewritten(NamedTuple):
    results: dict[Tensor, Tensor]  # The output of an Identity for each result that the steps make.
    targets: list[Operation]


def rewrite(
    body: Body,
    steps: Mapping[Operation, Step],
    results: Iterable[Tensor | None],
    targets: Iterable[Operation],
) -> Rewritten | None:
    """None if the steps are to run as they are."""
    if not any(op.type in _WORTH_REWRITING for op in steps):
        return None
    try:
        return _Rewriter(body, Reading(steps)).whole(results, targets)
    except Unstructured:
        return None


class _Rewriter:
    def __init__(self, body: Body, reading: Reading) -> None:
        self._reading, self._writer = reading, Writer(body)
        self._arrays, self._stacks = Arrays(reading, self._writer), pair_stacks(reading)
        self._ranks = {predicate: rank for rank, predicate in enumerate(reading.predicates)}
        self._values: dict[Tensor, Tensor] = {}
        self._done: dict[Node, Operation] = {}
        self._pushed: dict[Tensor, Tensor] = {}  # By stack: the value, or a list of them for each loop left.

    def whole(self, results: Iterable[Tensor | None], targets: Iterable[Operation]) -> Rewritten:
        reading, writer = self._reading, self._writer
        self._write(reading.top.nodes, ALWAYS)
        copies = {}
        for tensor in results:
            if tensor is not None and tensor in reading.made:
                if reading.guards[tensor]:
                    raise Unstructured(f"'{tensor.name}' may have no value")
                writer.original, value = tensor.op, reading.value(tensor)
                copies[tensor] = writer.same(self._value(value.tensor))
                self._order(copies[tensor].op, value.needs)
        for target in targets:
            for node in reading.waits.get(target, ()):
                writer.keep(self._done[node])
        return Rewritten(copies, list(writer.targets))

    @contextlib.contextmanager
    def _inside(self, body: Body) -> Iterator[None]:
        writer = self._writer
        outer, original, writer.body = writer.body, writer.original, body
        yield
        writer.body, writer.original = outer, original

    def _value(self, tensor: Tensor) -> Tensor:
        if tensor in self._reading.constants:  # Each body has its own, so that it stays known.
            return self._writer.constant(tensor.op.attrs["value"], tensor.dtype)
        if tensor in self._values:
            return self._values[tensor]
        if tensor in self._reading.made:
            raise Unstructured(f"'{tensor.name}' is a handle that is used as a value")
        return tensor

    def _order(self, op: Operation, needs: Iterable[Node]) -> None:
        implied = {op, *[tensor.op for tensor in op.inputs]}
        earlier = self._writer.awaitable(
            self._done[node] for node in needs if self._done[node] not in implied
        )
        op.control_inputs += [other for other in earlier if other not in implied]

    def _write(self, nodes: Sequence[Node], assumed: Guard) -> None:
        for item in group(nodes, assumed, self._ranks):
            if isinstance(item, Conditional):
                self._conditional(item, assumed)
                continue
            self._writer.original = item.op
            op = self._done[item] = self._node(item) if item.loop is None else self._loop(item.loop)
            self._order(op, item.needs)
            if item.has_effects:
                self._writer.keep(op)

    def _node(self, node: Node) -> Operation:
        writer = self._writer
        outputs: Sequence[Tensor | None]
        if node.kind in ARRAY_OPS:
            inputs = node.inputs if node.kind == "TensorArrayV3" else node.inputs[1:]
            op, outputs = self._arrays.translate(node, [self._value(tensor) for tensor in inputs])
        elif node.kind in STACK_OPS:
            op = self._stack_op(node)
            outputs = op.outputs
        elif node.kind == "NoOp":
            op, outputs = writer.add("NoOp"), []
        elif node.kind in ("Snapshot", "Exit"):
            op = writer.same(self._value(node.inputs[0]), "Snapshot").op
            outputs = op.outputs
        else:
            op = self._copy(node)
            outputs = op.outputs
        self._values |= {
            old: new for old, new in zip(node.op.outputs, outputs, strict=False) if new is not None
        }
        return op

    def _copy(self, node: Node) -> Operation:
        writer, bodies = self._writer, node.step.bodies
        inputs = [writer.use(self._value(tensor)) for tensor in node.inputs]
        if not bodies:
            return writer.copy(inputs)
        used = dict(zip(bodies.used, inputs, strict=True))
        op = writer.copy([used.get(index, tensor) for index, tensor in enumerate(node.op.inputs)])
        for old, new in zip(node.step.outputs, op.outputs, strict=True):
            if old is not None:  # The same outputs must be wanted, for the same inputs to be used.
                writer.keep(writer.same(new).op)
        return op

    def _stack_op(self, node: Node) -> Operation:
        writer = self._writer
        if node.inputs[0] in self._reading.stacked_handles:
            return writer.add("NoOp")
        if node.kind == "StackPushV2":
            pushed = self._pushed[node.inputs[0]] = writer.same(self._value(node.inputs[1]), "Snapshot")
            return pushed.op
        if node.kind == "StackPopV2":
            return writer.same(self._pushed[node.inputs[0]]).op
        return writer.add("NoOp")

    # Conditionals

    def _conditional(self, conditional: Conditional, assumed: Guard) -> None:
        writer, arrays = self._writer, self._arrays
        predicate, members, merges = conditional
        writer.original = (merges or members)[0].op
        before = {key: writer.use(arrays.current(key)) for key in arrays.changed(members)}
        branches = {side: Body(writer.body.graph, writer.body, "branch") for side in (True, False)}
        bodies, chooser = tuple(branches.values()), self._reading.predicates[predicate]
        op = writer.owner("If", [self._value(chooser.tensor)], bodies, branches=bodies)
        self._order(op, chooser.needs)
        columns: dict[object, list[Tensor]] = {}
        for side, body in branches.items():
            arrays.lists |= before
            with self._inside(body):
                self._write(
                    [n for n in members if (predicate, side) in n.guard], assumed | {(predicate, side)}
                )
                for key in before:
                    columns.setdefault(key, []).append(writer.use(arrays.lists[key]))
                for merge in merges:
                    if merge.op.type != "RefMerge":
                        value = writer.use(self._value(merge.inputs[side]))
                        columns.setdefault(merge.op.outputs[0], []).append(value)
                    index = (predicate, side) not in self._reading.guards[merge.op.inputs[0]]
                    columns.setdefault(merge.op.outputs[1], []).append(writer.constant(index))
        for name, column in columns.items():
            for body, tensor in zip(bodies, column, strict=True):
                body.results.append(tensor)
            if isinstance(name, Tensor):
                self._values[name] = op.add_output(name.dtype, name.sizes, name.content)
            else:
                arrays.lists[name] = op.add_output(dtypes.variant, ())  # type: ignore[index]
        writer.close(op, bodies)
        for merge in merges:
            self._done[merge] = op
            self._order(op, merge.needs)

    # Loops

    def _is_invariant(self, frame: Frame, variable: Tensor) -> bool:
        """A While that was lowered passes even its weights and sizes round as variables."""
        tensor = frame.variables[variable].next.tensor
        while (node := self._reading.makers.get(tensor)) is not None and node.kind == "Identity":
            tensor = node.inputs[0]
        return tensor is variable

    def _parts(self, frame: Frame) -> list[list[Node]]:
        """The nodes of the condition, of the body, and of the way out. Each computes what they share."""
        goes_on, ends = (frame.predicate, True), (frame.predicate, False)
        tested = upstream(frame.test.needs, frame)
        last = upstream([node for value in frame.results.values() for node in value.needs], frame)
        rest = [node for node in frame.nodes if node not in tested and node not in last]
        repeated = upstream([*rest, *[n for x in frame.variables.values() for n in x.next.needs]], frame)
        for part, sides in ((tested, {goes_on, ends}), (repeated, {ends}), (last, {goes_on})):
            if any(node.guard & sides for node in part):
                raise Unstructured(f"the parts of the loop of '{frame.node.op.name}' wait for each other")
        for node in last | {node for node in repeated if goes_on not in node.guard}:
            if node.has_effects and (node in last or node.kind not in READERS):
                raise Unstructured(f"'{node.op.name}' has effects when its loop ends")
        if self._arrays.changed(tested):
            raise Unstructured("the condition of a loop writes to a TensorArray")
        return [[node for node in frame.nodes if node in part] for part in (tested, repeated, last)]

    def _loop(self, frame: Frame) -> Operation:
        writer, arrays = self._writer, self._arrays
        tested, repeated, last = self._parts(frame)
        starts = {name: self._value(variable.start.tensor) for name, variable in frame.variables.items()}
        self._values |= starts
        names = [name for name in frame.variables if not self._is_invariant(frame, name)]
        keys = arrays.changed(repeated)
        lists, outside = [arrays.current(key) for key in keys], dict(arrays.lists)
        bodies = cond, body = [Body(writer.body.graph, writer.body, "loop") for _ in range(2)]
        op = writer.owner("While", [*[starts[name] for name in names], *lists], bodies, cond=cond, body=body)

        def bind(tensors: Sequence[Tensor]) -> None:
            self._values |= dict(zip(names, tensors, strict=False))
            arrays.lists |= dict(zip(keys, tensors[len(names) :], strict=True))

        with self._inside(cond):
            bind([writer.parameter(like) for like in (*names, *lists)])
            self._write(tested, ALWAYS)
            cond.results = [writer.use(self._value(frame.test.tensor))]
        with self._inside(body):
            bind([writer.parameter(like) for like in (*names, *lists)])
            self._recall(frame)
            self._write(repeated, frozenset({(frame.predicate, True)}))
            saved = self._stacks.saved.get(frame, [])
            results = [self._value(frame.variables[name].next.tensor) for name in names]
            results += [*[arrays.lists[key] for key in keys], *[self._saved(frame, stack) for stack in saved]]
            body.results = [writer.use(tensor) for tensor in results]
        arrays.lists = outside
        bind([op.add_output(x.dtype, x.sizes, x.content) for x in body.parameters])
        op.add_output(dtypes.int32, ())
        self._pushed |= {stack: op.add_output(dtypes.variant, ()) for stack in saved}
        writer.close(op, bodies)
        self._write(last, frozenset({(frame.predicate, False)}))
        return op

    def _saved(self, frame: Frame, stack: Tensor) -> Tensor:
        """A handle stands for its array as the iteration leaves it."""
        handle = self._reading.stacked_handles.get(stack)
        if handle is not None and self._stacks.pushes[stack].frame is frame:
            return self._arrays.lists[Key(handle.op)]
        return self._pushed[stack]

    def _recall(self, frame: Frame) -> None:
        """Takes from each saved list the item of the iteration that this one undoes."""
        writer, stacks = self._writer, self._stacks
        if frame not in stacks.recalled:
            return
        counter = self._values[stacks.counters[frame]]
        (index,) = writer.add("Sub", counter, writer.constant(1, counter.dtype), T=counter.dtype).outputs
        index.sizes, unknown = (), writer.constant(-1)
        for stack in stacks.recalled[frame]:
            if stack not in self._pushed:
                raise Unstructured(f"the stack '{stack.name}' is popped before it is filled")
            push, handle = stacks.pushes[stack], self._reading.stacked_handles.get(stack)
            is_item = push.frame.depth == frame.depth
            like = push.op.outputs[0] if is_item and handle is None else self._pushed[stack]
            (item,) = writer.add(
                "TensorListGetItem", self._pushed[stack], index, unknown, element_dtype=like.dtype
            ).outputs
            item.sizes, self._pushed[stack] = like.sizes, item
            if is_item and handle is not None:
                self._arrays.lists[Key(handle.op)] = item
