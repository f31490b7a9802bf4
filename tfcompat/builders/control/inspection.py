"""Where an op stands in control flow. A context is the `Body` of a branch or a loop."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.body import Body


def _enclosing(body: Body | None) -> list[Body]:
    """From the inside out, as far as the function or graph that holds them."""
    bodies = []
    while body is not None and body.is_control_flow:
        bodies.append(body)
        body = body.parent
    return bodies


def containing_loop(ctxt: Body | None, stop_ctxt: Body | None = None) -> Body | None:
    return next((body for body in _enclosing(ctxt) if body.kind == "loop" or body is stop_ctxt), None)


def containing_branch(ctxt: Body | None) -> Body | None:
    return next((body for body in _enclosing(ctxt) if body.kind == "branch"), None)


def is_within(ctxt: Body | None, maybe_containing_ctxt: Body | None) -> bool:
    return maybe_containing_ctxt is None or maybe_containing_ctxt in _enclosing(ctxt)


def loop_of(op: Any) -> Body | None:
    return containing_loop(op.body)


def is_in_loop(op: Any) -> bool:
    return loop_of(op) is not None


def is_in_branch(op: Any) -> bool:
    return containing_branch(op.body) is not None


def is_switch(op: Any) -> bool:
    return op.type in ("Switch", "RefSwitch")


def is_merge(op: Any) -> bool:
    return op.type in ("Merge", "RefMerge")


def is_enter(op: Any) -> bool:
    return op.type in ("Enter", "RefEnter")


def is_exit(op: Any) -> bool:
    return op.type in ("Exit", "RefExit")


def is_in_xla_context(graph: Any) -> bool:
    """Only `xla.compile` and `tpu.rewrite` open such a context, and we have neither."""
    return False


def is_constant_enter(op: Any) -> bool:
    return is_enter(op) and op.attrs["is_constant"]


def is_op_within(op: Any, ctxt: Body | None) -> bool:
    return is_within(op.body, ctxt)


def is_tensor_within(tensor: Any, ctxt: Body | None) -> bool:
    return is_within(tensor.op.body, ctxt)
