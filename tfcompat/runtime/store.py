"""The state that a session keeps, and the state of one run."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable
from typing import Any

import numpy as np

from tfcompat.framework import context, errors
from tfcompat.framework.call import TEMPORARY
from tfcompat.ops.backend import jax

HOST_ONLY = "host"


class Shard:
    """A value in an array that spans a mesh: its row `lane`, or for None all of it."""

    __slots__ = ("array", "lane", "mesh")

    def __init__(self, array: Any, lane: int | None, mesh: Any) -> None:
        self.array, self.lane, self.mesh = array, lane, mesh

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        whole = np.array(self.array.addressable_data(self.lane or 0), dtype)
        return whole if self.lane is None else whole[0, ...]


class Cell:
    """Holds a NumPy array or other object in `value`, or a device array in `buffer`, or nothing.

    No one else is ever given `buffer`, so it can always be donated.
    """

    __slots__ = ("buffer", "kind", "value")

    def __init__(self) -> None:
        self.value: Any = None
        self.buffer: Any = None
        self.kind: Any = None  # What a compiled function has to know: (shape, dtype), HOST_ONLY or None.

    def get(self) -> Any:
        if self.buffer is not None:
            return np.asarray(self.buffer)
        return np.asarray(self.value) if type(self.value) is Shard else self.value

    def set(self, value: Any) -> None:
        if isinstance(value, np.generic):
            value = np.asarray(value)
        is_numeric = isinstance(value, np.ndarray) and value.dtype != object
        kind = (value.shape, value.dtype) if is_numeric else None if value is None else HOST_ONLY
        self.value, self.buffer, self.kind = value, None, kind

    def upload(self) -> Any:
        with jax.enable_x64(True):
            self.buffer = jax.device_put(self.get())
        self.value = None
        return self.buffer


class Store:
    def __init__(self) -> None:
        self.cells: dict[Hashable, Cell] = {}
        # Spans the reading, updating and writing of cells; never an op that may wait or call the user.
        self.lock = threading.RLock()

    def cell(self, key: Hashable) -> Cell:
        return self.cells.get(key) or self.cells.setdefault(key, Cell())

    def clear(self) -> None:
        self.empty(list(self.cells.values()))

    def empty(self, cells: list[Cell]) -> None:
        """Calls `close()` on each held object that has one, outside the lock: it may wait for threads."""
        with self.lock:
            held = [cell.value for cell in cells]
            for cell in cells:
                cell.set(None)
        for value in held:
            if hasattr(value, "close"):
                value.close()


class Run:
    """One call of `Session.run`, or one eager op."""

    __slots__ = ("compile_mode", "deadline", "elements", "ops_run", "session", "store", "tap", "temporaries")

    def __init__(self, store: Store, session: Any = None, timeout: float | None = None) -> None:
        self.store, self.session = store, session
        self.deadline = None if timeout is None else time.monotonic() + timeout
        self.temporaries: dict[Hashable, Cell] = {}
        self.ops_run = self.elements = 0  # The work done on the host.
        self.compile_mode = context.local.compile_mode
        self.tap: Any = None  # Called as `tap(call, step, inputs)` in place of each interpreted step.

    def cell(self, key: Any) -> Cell:
        if key[0] == TEMPORARY:
            return self.temporaries.setdefault(key, Cell())
        return self.store.cell(key)

    def check_alive(self) -> None:
        """Whatever may take long on the host calls this now and then."""
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise errors.DeadlineExceededError(None, None, "Timed out waiting for the run to finish")
        if self.session is not None and self.session._closed:
            raise errors.CancelledError(None, None, "Session has been closed.")
