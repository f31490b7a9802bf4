"""Orders an enqueue before a dequeue from the same queue.

TensorFlow runs the two side by side, so that neither can block the other. Our steps run one at a time.
"""

from __future__ import annotations

from typing import Any

from tfcompat.framework.operation import Operation
from tfcompat.runtime.steps import Step

_TAKERS = ("QueueDequeue", "ReaderRead", "Unstage", "StagePeek")


def _queue_of(op: Operation) -> Any:
    if op.op_def.cell is None:
        op = op.inputs[op.type.startswith("Reader")].op
    return op.op_def.cell(op) if op.op_def.cell else op


def _ancestors(steps: dict[Operation, Step], last: Operation) -> set[Operation]:
    found, pending = set(), [last]
    while pending:
        op = pending.pop()
        if op in steps and op not in found:
            found.add(op)
            pending += [*[t.op for t in steps[op].inputs], *steps[op].controls]
    return found


def order_handoffs(steps: dict[Operation, Step]) -> None:
    givers = [op for op in steps if op.type == "Stage" or op.type.startswith("QueueEnqueue")]
    # Behind a Switch an enqueue may be skipped, and a control edge would skip the dequeue with it.
    if not givers or any(op.type.endswith("Switch") for op in steps):
        return
    takers = [op for op in steps if op.type.startswith(_TAKERS)]
    for giver in givers:
        fed = [taker for taker in takers if _queue_of(taker) == _queue_of(giver)]
        earlier = _ancestors(steps, giver) if fed else ()
        for taker in fed:
            if taker not in earlier:
                steps[taker].controls = [*steps[taker].controls, giver]
                steps[giver].feeds_dequeue = True
