"""The stacks that carry a loop's values to its gradient, as lists that the loop saves.

A list has an item for each iteration, even one that pushed nothing. So a pop can read the item of the
iteration that its own loop is undoing, once it is sure that the two loops mirror each other.
"""

from __future__ import annotations

import dataclasses

from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.imported.reading import Reading
from tfcompat.runtime.imported.structure import Frame, Node, Unstructured, every_node

STACK_OPS = ("StackV2", "StackCloseV2", "StackPushV2", "StackPopV2")
_COPIES = ("Identity", "Snapshot")


@dataclasses.dataclass
class Stacks:
    """Stacks are named by their handles."""

    pushes: dict[Tensor, Node]
    saved: dict[Frame, list[Tensor]]  # By forward loop.
    recalled: dict[Frame, list[Tensor]]  # By backward loop.
    counters: dict[Frame, Tensor]  # A backward loop's variable that runs from the forward count down to 1.


def pair_stacks(reading: Reading) -> Stacks:
    pushes: dict[Tensor, Node] = {}
    pops: dict[Tensor, Node] = {}
    for node in every_node(reading.top.nodes):
        if node.kind in ("StackPushV2", "StackPopV2"):
            users, creator = (
                pushes if node.kind == "StackPushV2" else pops,
                reading.makers.get(node.inputs[0]),
            )
            if (
                creator is None
                or creator.kind != "StackV2"
                or users.setdefault(node.inputs[0], node) is not node
            ):
                raise Unstructured(f"'{node.op.name}' shares its stack")
    stacks, mirror = Stacks(pushes, {}, {}, {}), _Mirror(reading, pushes)
    mirrored: dict[tuple[Frame, Frame], Tensor] = {}
    for handle, pop in pops.items():
        push = pushes.get(handle)
        if push is None or push.frame is pop.frame or push.frame.depth != pop.frame.depth:
            raise Unstructured(f"'{pop.op.name}' does not undo a loop's push")
        array = reading.stacked_handles.get(handle)
        if array is not None and (
            array.op.type != "TensorArrayV3" or reading.makers[array].frame is not push.frame
        ):
            raise Unstructured(f"'{push.op.name}' takes a handle that its iteration did not make")
        while push.frame is not pop.frame:
            forward, backward = pair = push.frame, pop.frame
            if mirror.conditions(push) != mirror.conditions(pop):
                raise Unstructured(f"'{pop.op.name}' may run in other iterations than its push")
            if pair not in mirrored:
                stacks.counters[backward] = mirrored[pair] = mirror.counter(forward, backward)
            stacks.saved.setdefault(forward, []).append(handle)
            stacks.recalled.setdefault(backward, []).append(handle)
            push, pop = forward.node, backward.node
        if reading.makers[handle].frame is not push.frame:
            raise Unstructured(f"the stack '{handle.name}' outlives the loops that use it")
    return stacks


class _Mirror:
    def __init__(self, reading: Reading, pushes: dict[Tensor, Node]) -> None:
        self._reading, self._pushes = reading, pushes

    def _origin(self, tensor: Tensor) -> Tensor:
        while (node := self._reading.makers.get(tensor)) is not None:
            if node.kind in _COPIES and not node.inputs[0].is_alias:
                tensor = node.inputs[0]
            elif node.kind == "StackPopV2" and node.inputs[0] in self._pushes:
                tensor = self._pushes[node.inputs[0]].inputs[1]
            else:
                break
        return tensor

    def conditions(self, node: Node) -> set[tuple[Tensor | None, bool]]:
        """None stands for the condition of the node's loop."""
        predicates = self._reading.predicates
        return {
            (self._origin(predicates[t].tensor) if t in predicates else None, side) for t, side in node.guard
        }

    def _operand(self, tensor: Tensor, *kinds: str) -> Tensor | None:
        """The x of `x + 1`, `x - 1` or `x >= 1`."""
        node = self._reading.makers.get(self._origin(tensor))
        if (
            node is None
            or node.kind not in kinds
            or self._reading.constant(self._origin(node.inputs[1])) != 1
        ):
            return None
        return self._origin(node.inputs[0])

    def counter(self, forward: Frame, backward: Frame) -> Tensor:
        down = self._operand(backward.test.tensor, "GreaterEqual")
        if down in backward.variables and self._operand(backward.variables[down].next.tensor, "Sub") is down:
            last = self._reading.makers.get(self._origin(backward.variables[down].start.tensor))
            if last is not None and last.kind == "Exit" and (up := last.inputs[0]) in forward.variables:
                start, following = forward.variables[up]
                if (
                    self._reading.constant(start.tensor) == 0
                    and self._operand(following.tensor, "Add", "AddV2") is up
                ):
                    return down
        raise Unstructured(f"the loop of '{backward.node.op.name}' does not count back another's iterations")
