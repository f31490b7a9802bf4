"""Puts nodes in order, and gathers those under one predicate into as few conditionals as is safe."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.imported.structure import Guard, Node


class Conditional(NamedTuple):
    predicate: Tensor
    members: list[Node]
    merges: list[Node]


def group(nodes: Sequence[Node], assumed: Guard, ranks: Mapping[Tensor, int]) -> Iterator[Node | Conditional]:
    """`ranks` puts outer predicates first.

    The order is the planner's: all reads that are ready, then one write. A conditional never takes in a
    second write, so each read sees the state that it would see if the nodes ran one by one.
    """
    followers: dict[Node, list[Node]] = {node: [] for node in nodes}
    waiting = dict.fromkeys(nodes, 0)
    for node in nodes:
        for earlier in node.needs:
            if earlier in followers:
                followers[earlier].append(node)
                waiting[node] += 1
    ready: list[tuple[int, bool, int, int, Node]] = []
    reads: dict[Tensor | None, list[Node]] = {}  # Those that are ready, by predicate.
    done: set[Node] = set()

    def predicate_of(node: Node) -> Tensor | None:
        return min(
            [tensor for tensor, _ in node.guard - assumed], key=ranks.__getitem__, default=node.predicate
        )

    def offer(node: Node) -> None:
        predicate = predicate_of(node)
        heapq.heappush(
            ready, (node.priority, not node.priority and predicate is not None, node.op._id, id(node), node)
        )
        if predicate is not None and not node.priority:
            reads.setdefault(predicate, []).append(node)

    def release(node: Node) -> None:
        for later in followers[node]:
            waiting[later] -= 1
            if not waiting[later]:
                offer(later)

    for node in nodes:
        if not waiting[node]:
            offer(node)
    while ready:
        node = heapq.heappop(ready)[-1]
        if node in done:
            continue
        if (predicate := predicate_of(node)) is None:
            yield node
            release(node)
            continue
        conditional, pending = Conditional(predicate, [], []), reads.setdefault(predicate, [])
        if node.priority:
            pending.append(node)
        while pending:
            done.add(node := pending.pop())
            if node.guard <= assumed:
                conditional.merges.append(node)
            else:
                conditional.members.append(node)
                release(node)
        yield conditional
        for node in conditional.merges:
            release(node)
