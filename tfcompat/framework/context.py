"""Per-thread state, and the only way for lower layers to reach upper ones."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

GRAPH_MODE, EAGER_MODE = 0, 1


class Process:
    """What every thread shares."""

    eager = False
    v2_behavior = False
    control_flow_v2: bool | None = None
    eager_seed: int | None = None
    graph: Any = None
    # Makes, from an op's definition and attrs, what runs it at once on eager tensors; the runtime sets it.
    prepare: Callable[..., Any]
    # Takes the type and the outputs of each op, and gives what to use in their place.
    check_outputs: Callable[[str, Any], Any] | None = None
    # The concrete functions called since `tf.summary.trace_on`, by id.
    called_functions: dict[int, Any] | None = None
    # Makes, from a store, what runs the functions of one dataset iterator; the runtime sets it.
    functions: Callable[[Any], Any]


class Local(threading.local):
    def __init__(self) -> None:
        self.eager: bool | None = None  # None follows the process.
        self.graphs: list[Any] = []
        self.sessions: list[Any] = []
        self.tapes: list[Any] = []
        self.variable_creators: list[Any] = []
        self.strategies: list[Any] = []
        # The mode to return to when `init_scope` lifts out of a function.
        self.modes_outside: list[bool] = []
        self.eager_name_scope = ""
        self.eager_device = ""
        self.drawn_seed: int | None = None  # The latest op seed that eager mode drew from the global one.
        self.compile_mode: str | None = None  # Overrides the runtime's policy.
        # Takes over `program.run_in(run, values)` in sessions and functions, to compare targets.
        self.watcher: Any = None


process = Process()
local = Local()
inherited: list[threading.local] = [local]  # What the thread of a replica takes over from its caller.


def executing_eagerly() -> bool:
    eager = local.eager
    return process.eager if eager is None else eager


def in_graph_mode() -> bool:
    return not executing_eagerly()


@contextlib.contextmanager
def mode(eager: bool) -> Iterator[None]:
    before, local.eager = local.eager, eager
    try:
        yield
    finally:
        local.eager = before


def eager_mode() -> contextlib.AbstractContextManager[None]:
    return mode(True)


def graph_mode() -> contextlib.AbstractContextManager[None]:
    return mode(False)


@contextlib.contextmanager
def pushed(stack: list[Any], item: Any) -> Iterator[Any]:
    """Holds `item` on one of the stacks of `local`. Blocks may end out of order."""
    stack.append(item)
    try:
        yield item
    finally:
        for index in reversed(range(len(stack))):
            if stack[index] is item:
                del stack[index]
                break


def get_default_session() -> Any:
    return local.sessions[-1] if local.sessions else None


def shared_name(name: str | None = None) -> str | None:
    """An eager resource with no name gets one of its own, so that it is shared with no other."""
    return name if name or not executing_eagerly() else os.urandom(16).hex()
