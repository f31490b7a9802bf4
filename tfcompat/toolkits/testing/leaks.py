"""Decorators that fail a test which leaks memory."""

from __future__ import annotations

import collections
import contextlib
import functools
import gc
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.graph import Graph
from tfcompat.framework.tensor import TensorLike

_WARM_UP_RUNS, _COUNTED_RUNS = 2, 3
_EARLIER_COLLECTIONS = 5  # Freeing older garbage runs finalizers, which may leave more.


def _tensors_among(objects: list[Any]) -> list[Any]:
    # `isinstance` would read `__class__`, which wakes lazy proxies and fails on dead weak ones.
    return [each for each in objects if type.__subclasscheck__(TensorLike, type(each))]


def _kinds(tensors: list[Any]) -> str:
    """A variable that has been finalised can no longer show its value."""
    return ", ".join(sorted({type(each).__name__ for each in tensors}))


def assert_no_new_tensors(f: Callable[..., Any]) -> Callable[..., Any]:
    """Runs the test in a graph of its own, and fails if a tensor or variable outlives it."""

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> None:
        before = {id(each): each for each in _tensors_among(gc.get_objects())}
        eager = context.executing_eagerly()
        with Graph().as_default(), context.mode(eager):
            f(*args, **kwargs)
        gc.collect()
        if new := [each for each in _tensors_among(gc.get_objects()) if id(each) not in before]:
            raise AssertionError(f"{len(new)} Tensors not deallocated after test: {_kinds(new)}")

    return decorated


@contextlib.contextmanager
def no_garbage() -> Iterator[None]:
    """Fails if the block leaves a tensor in a reference cycle. JAX makes other cycles when it compiles."""
    for _ in range(_EARLIER_COLLECTIONS):
        if not gc.collect():
            break
    flags, start = gc.get_debug(), len(gc.garbage)
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        yield
        gc.collect()
        held = _tensors_among(gc.garbage[start:])
    finally:
        gc.set_debug(flags)
        del gc.garbage[start:]
    if held:
        raise AssertionError(f"The test left {len(held)} tensors in reference cycles: {_kinds(held)}")


def assert_no_garbage_created(f: Callable[..., Any]) -> Callable[..., Any]:
    return no_garbage()(f)


def assert_no_new_pyobjects_executing_eagerly(f: Callable[..., Any]) -> Callable[..., Any]:
    """Runs the test until caches are warm, then fails if the objects of any type grow with each run."""

    def count_after(runs: int, run: Callable[[], Any]) -> dict[str, int]:
        for _ in range(runs):
            run()
        gc.collect()
        return dict(collections.Counter(type(each).__name__ for each in gc.get_objects()))

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> None:
        run = functools.partial(f, *args, **kwargs)
        with context.eager_mode():
            count_after(0, run)  # Counting fills caches too.
            before, after = count_after(_WARM_UP_RUNS, run), count_after(_COUNTED_RUNS, run)
        growth = {name: count - before.get(name, 0) for name, count in after.items()}
        if leaked := {name: count for name, count in growth.items() if count >= _COUNTED_RUNS}:
            raise AssertionError(f"New Python objects after {_COUNTED_RUNS} runs: {leaked}")

    return decorated
