"""Finds the loops and the conditionals in the steps of a plan."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.imported.nesting import Nesting
from tfcompat.runtime.imported.structure import (
    ALWAYS,
    Frame,
    Guard,
    Node,
    Unstructured,
    Value,
    Variable,
    kind_of,
)
from tfcompat.runtime.steps import Step

_PASS_ON = ("Switch", "Enter", "NextIteration", "LoopCond")
_MAKE_HANDLES = ("TensorArrayV3", "TensorArrayGradV3", "StackV2")


def is_handle(tensor: Tensor) -> bool:
    return tensor.op.type in _MAKE_HANDLES and tensor.value_index == 0


def _unique(nodes: Iterable[Node]) -> list[Node]:
    return list(dict.fromkeys(nodes))


class Reading:
    def __init__(self, steps: Mapping[Operation, Step]) -> None:
        nesting = Nesting(steps)
        self.top, self._steps, self._homes = nesting.top, steps, nesting.homes
        self.made = {t for step in steps.values() for t in step.outputs if t is not None}
        self.makers: dict[Tensor, Node] = {}
        self.constants: set[Tensor] = set()  # Those inside a branch or a loop, which have no node.
        self.predicates: dict[Tensor, Value] = {}  # Each comes after those that guard it.
        self.guards: dict[Tensor | Operation, Guard] = {}
        self.waits: dict[Operation, tuple[Node, ...]] = {}  # What a control edge from an op stands for.
        self.stacked_handles: dict[Tensor, Tensor] = {}  # By stack, for the TensorArrays of an inner loop.
        self._values: dict[Tensor, Value] = {}
        self._written = {
            self._cell(t) for step in steps.values() if step.priority for t in step.inputs if t.is_alias
        }
        for item in nesting.order:
            if isinstance(item, Frame):
                self._close(item)
            elif kind_of(item) != "Exit":
                self._read(steps[item], self._homes[item])

    def value(self, tensor: Tensor) -> Value:
        if tensor in self.made and tensor not in self._values:
            raise Unstructured(f"'{tensor.name}' has no value here")
        return self._values.get(tensor) or Value(tensor)

    def constant(self, tensor: Tensor) -> object:
        """The value of a scalar constant, or None."""
        is_constant = tensor in self.made and tensor.op.type == "Const" and tensor.sizes == ()
        return tensor.op.attrs["value"].item() if is_constant else None

    def _cell(self, alias: Tensor) -> Hashable:
        while alias in self.made and alias.op.inputs and alias.op.inputs[0].is_alias:
            alias = alias.op.inputs[0]
        return alias.op.op_def.cell(alias.op) if alias.op.op_def.cell else alias

    def _guard(self, key: Tensor | Operation, frame: Frame) -> Guard:
        """The guard as `frame` sees it. A loop is skipped whole if anything that it takes is dead."""
        guard = self.guards.get(key)
        if guard is None:
            return ALWAYS
        home = self._homes[key.op if isinstance(key, Tensor) else key]
        if home is frame:
            return guard
        loop = next((loop for loop in frame.lineage() if loop.parent is home), None)
        if loop is None:
            raise Unstructured(f"'{key.name}' leaves its loop without an Exit")
        loop.guard |= guard
        return ALWAYS

    def _read(self, step: Step, frame: Frame) -> None:
        op, kind = step.op, kind_of(step.op)
        if kind == "Merge":
            return self._merge(step, frame)
        for tensor in step.inputs:
            if tensor in self.made and kind_of(tensor.op) == "Enter" and not tensor.op.attrs["is_constant"]:
                raise Unstructured(f"'{tensor.name}' has a value in the first iteration only")
        if step.bodies and any(other in self._steps for other in step.bodies.awaited):
            raise Unstructured(f"the body of '{op.name}' waits for an op outside it")
        guard = ALWAYS.union(*[self._guard(key, frame) for key in (*step.inputs, *step.controls)])
        values = [self.value(tensor) for tensor in step.inputs]
        inputs = [value.tensor for value in values]
        needs = [node for value in values for node in value.needs] + self._awaited(step)
        if op.type == "ControlTrigger":
            self._add("NoOp", step, frame, ALWAYS, [], needs)
        elif op.type == "Const" and (guard or frame is not self.top):
            self.constants.add(op.outputs[0])
            self._pass_on(step, guard, Value(op.outputs[0], tuple(_unique(needs))))
        elif kind == "Switch":
            self._switch(step, frame, guard, values[0], needs)
        elif kind in _PASS_ON or op.type == "RefIdentity" or (kind == "Identity" and is_handle(inputs[0])):
            self._forward(step, frame, guard, inputs[0], needs)
        else:
            node = self._add(op.type, step, frame, guard, inputs, needs)
            if op.type == "StackPushV2" and is_handle(inputs[1]):
                self.stacked_handles[inputs[0]] = inputs[1]
            elif op.type == "StackPopV2" and inputs[0] in self.stacked_handles:
                self._values[op.outputs[0]] = Value(self.stacked_handles[inputs[0]], (node,))

    def _awaited(self, step: Step) -> list[Node]:
        return [node for control in step.controls for node in self.waits.get(control, ())]

    def _add(
        self, kind: str, step: Step, frame: Frame, guard: Guard, inputs: list[Tensor], needs: list[Node]
    ) -> Node:
        node = Node(kind, step, frame, guard, inputs, _unique(needs), step.priority)
        if len(dict(guard)) < len(guard):
            raise Unstructured(f"'{step.op.name}' needs both sides of a Switch")
        frame.nodes.append(node)
        self.guards[step.op], self.waits[step.op] = guard, (node,)
        for tensor in step.outputs:
            if tensor is not None:
                # A reference cannot leave a branch, so its users name the variable itself.
                is_renamed = guard and tensor.is_alias and inputs and inputs[0].is_alias
                self._values[tensor] = Value(inputs[0] if is_renamed else tensor, (node,))
                self.guards[tensor], self.makers[tensor] = guard, node
        return node

    def _pass_on(self, step: Step, guard: Guard, value: Value) -> None:
        self.guards[step.op], self.waits[step.op] = guard, value.needs
        for tensor in step.outputs:
            if tensor is not None:
                self.guards[tensor], self._values[tensor] = guard, value

    def _forward(self, step: Step, frame: Frame, guard: Guard, tensor: Tensor, needs: list[Node]) -> None:
        if tensor.is_alias and not step.op.type.startswith("Ref"):  # The op reads a variable.
            node = self._add("Snapshot", step, frame, guard, [tensor], needs)
            tensor, needs = step.op.outputs[0], [node]
            self.makers[tensor] = node
        self._pass_on(step, guard, Value(tensor, tuple(_unique(needs))))
        if step.op.type == "LoopCond":
            if frame is self.top or hasattr(frame, "predicate") or guard:
                raise Unstructured(f"'{step.op.name}' is not the one condition of a loop")
            frame.predicate, frame.test = step.op.outputs[0], Value(tensor, tuple(needs))

    # Conditionals

    def _switch(self, step: Step, frame: Frame, guard: Guard, data: Value, needs: list[Node]) -> None:
        predicate, is_negated = step.inputs[1], False
        if predicate is getattr(frame, "predicate", None):
            needs = [*data.needs, *self._awaited(step)]
        elif (settled := self._settled(predicate, frame)) is not None:
            self._forward(step, frame, guard, data.tensor, needs)
            self._values.pop(step.op.outputs[not settled], None)
            return
        else:
            predicate, is_negated = self._predicate(predicate)
        self._forward(step, frame, guard, data.tensor, needs)
        for side, tensor in enumerate(step.outputs):
            if tensor is not None:
                self.guards[tensor] = guard | {(predicate, bool(side) != is_negated)}

    def _settled(self, tensor: Tensor, frame: Frame) -> bool | None:
        """The value that a predicate has whenever the loop runs. A gradient's loop tests it again."""
        while tensor in self.made and tensor.op.type in ("Identity", "Enter"):
            tensor = tensor.op.inputs[0]
        known = dict(pair for loop in frame.lineage() for pair in loop.guard)
        return known.get(tensor) if tensor in self.predicates else None

    def _predicate(self, tensor: Tensor) -> tuple[Tensor, bool]:
        """The one tensor that stands for all copies of a predicate, and whether this one is its opposite."""
        while tensor in self.made and tensor.op.type == "Identity":
            tensor = tensor.op.inputs[0]
        if (
            tensor in self.made and tensor.op.type == "Equal"
        ):  # How our gradient of a Merge asks for the side.
            index, wanted = tensor.op.inputs
            merge, position = self.makers.get(index), self.constant(wanted)
            if merge and merge.predicate is not None and index.value_index == 1 and position in (0, 1):
                return merge.predicate, (merge.predicate, False) in self.guards[
                    merge.op.inputs[position == 1]
                ]
        value = self.value(tensor)
        if value.tensor.is_alias and self._cell(value.tensor) in self._written:
            raise Unstructured(f"the predicate '{tensor.name}' is a variable that the run changes")
        self.predicates.setdefault(tensor, value)
        return tensor, False

    def _merge(self, step: Step, frame: Frame) -> None:
        op = step.op
        if any(t in self.made and kind_of(t.op) == "NextIteration" for t in step.inputs):
            if op.type != "Merge" or len(step.inputs) != 2 or step.controls or frame is self.top:
                raise Unstructured(f"'{op.name}' is not a plain loop variable")
            frame.merges.append(op)
            self.guards[op], self.waits[op] = ALWAYS, ()
            if (tensor := step.outputs[0]) is not None:
                self.guards[tensor], self._values[tensor] = ALWAYS, Value(tensor)
            return None
        guards = [self._guard(tensor, frame) for tensor in step.inputs]
        if any(t in self.made and self._homes[t.op] is not frame for t in step.inputs):
            raise Unstructured(f"'{op.name}' merges a value from outside its loop")
        for control in step.controls:
            if not any(self._guard(control, frame) <= guard for guard in guards):
                raise Unstructured(f"'{op.name}' waits for an op of another branch")
        values = [self.value(tensor) for tensor in step.inputs]
        needs = [node for value in values for node in value.needs] + self._awaited(step)
        guard = guards[0].intersection(*guards)
        sides = [own - guard for own in guards]
        if len(sides) != 2 or [len(side) for side in sides] != [1, 1] or len(dict(sides[0] | sides[1])) != 1:
            raise Unstructured(f"'{op.name}' does not join the two sides of one predicate")
        ((predicate, first_is_true),) = sides[0]
        if predicate not in self.predicates:
            raise Unstructured(f"'{op.name}' joins the sides of a loop's condition")
        inputs = [value.tensor for value in (values[::-1] if first_is_true else values)]
        if op.type == "RefMerge" and self._cell(inputs[0]) != self._cell(inputs[1]):
            raise Unstructured(f"'{op.name}' chooses between variables")
        node = self._add("Merge", step, frame, guard, inputs, needs)
        node.predicate = predicate
        if op.type == "RefMerge" and step.outputs[0] is not None:
            self._values[step.outputs[0]] = Value(inputs[0], (node,))
        return None

    # Loops

    def _close(self, frame: Frame) -> None:
        if not hasattr(frame, "predicate") or not frame.exits or frame.parent is None:
            raise Unstructured("a loop has no condition or no Exit")
        for merge in frame.merges:
            start, last = sorted(merge.inputs, key=lambda tensor: kind_of(tensor.op) == "NextIteration")
            if start not in self.made or kind_of(start.op) != "Enter" or start.op.attrs["is_constant"]:
                raise Unstructured(f"'{merge.name}' does not start from an Enter")
            if self._guard(start, frame) or self._guard(last, frame) != {(frame.predicate, True)}:
                raise Unstructured(f"'{last.name}' does not have a value in each iteration")
            frame.variables[merge.outputs[0]] = Variable(self.value(start), self.value(last))
        for op in frame.exits:
            step = self._steps[op]
            guard = ALWAYS.union(*[self._guard(key, frame) for key in (*step.inputs, *step.controls)])
            if guard != {(frame.predicate, False)}:
                raise Unstructured(f"'{op.name}' does not get its value when the loop ends")
            tensor, earlier = self.value(step.inputs[0])
            frame.results[op] = Value(tensor, (*earlier, *self._awaited(step)))
        values = [
            frame.test,
            *frame.results.values(),
            *[x for pair in frame.variables.values() for x in pair],
        ]
        needs = [n for node in frame.nodes for n in node.needs] + [n for value in values for n in value.needs]
        if len(dict(frame.guard)) < len(frame.guard):
            raise Unstructured("a loop needs both sides of a Switch")
        frame.node = Node(
            "While",
            self._steps[min(frame.exits, key=lambda op: op._id)],
            frame.parent,
            frame.guard,
            [],
            _unique(node for node in needs if node.frame is not frame),
            max((node.priority for node in frame.nodes), default=0),
            loop=frame,
        )
        frame.parent.nodes.append(frame.node)
        for op, value in frame.results.items():
            self._add("Exit", self._steps[op], frame.parent, frame.guard, [value.tensor], [frame.node])
