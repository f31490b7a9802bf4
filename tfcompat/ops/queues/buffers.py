"""The queue objects.

A blocked enqueue or dequeue is a generator that waits in a line. Whichever thread changes the queue drives
the lines on, so an op's effect on the waiting ones is complete when it returns, as in TensorFlow.
"""

from __future__ import annotations

import collections
import heapq
import math
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call, op_error
from tfcompat.ops.queues import waiting
from tfcompat.ops.random import philox

Element = tuple[Any, ...]
Work = Generator[None, None, Any]


class _Attempt:
    __slots__ = ("done", "error", "op", "result", "work")

    def __init__(self, op: Any, work: Work) -> None:
        self.op, self.work = op, work
        self.result: Any = None
        self.error: Exception | None = None
        self.done = threading.Lock()  # Held until the work is over.
        self.done.acquire()

    def advance(self) -> bool:
        """Whether the work is over."""
        try:
            next(self.work)
            return False
        except StopIteration as stop:
            self.result = stop.value
        except Exception as error:
            self.error = error
        self.done.release()
        return True


class Fifo:
    kind = "FIFOQueue"
    reserve = 0  # Elements that stay in the queue until it is closed.

    def __init__(self, op: Any) -> None:
        self.attrs, self.name = op.attrs, op.attrs["shared_name"] or op.name
        self.capacity = math.inf if op.attrs["capacity"] < 0 else op.attrs["capacity"]
        self.items: Any = collections.deque()
        self.is_closed = False
        self.lock = threading.RLock()
        self._givers: collections.deque[_Attempt] = collections.deque()
        self._takers: collections.deque[_Attempt] = collections.deque()
        self._moves = 0

    # The order of the elements

    def push(self, element: Element) -> None:
        self.items.append(element)

    def pop(self) -> Element:
        return self.items.popleft()

    def put_back(self, elements: Sequence[Element]) -> None:
        self.items.extendleft(reversed(elements))

    def has_room(self, element: Element) -> bool:
        return len(self.items) < self.capacity

    # The work of each op

    def _error(self, op: Any, problem: str, error: type[errors.OpError]) -> Exception:
        return op_error(op, f"{self.kind} '{self.name}' {problem}", error)

    def _giving(self, op: Any, elements: Iterable[Element]) -> Work:
        if self.is_closed:
            raise self._error(op, "is closed.", errors.CancelledError)
        for element in elements:
            while not self.has_room(element):
                yield
            self.push(element)
            self._moves += 1

    def _taking(self, op: Any, count: int, or_fewer: bool) -> Work:
        taken: list[Element] = []
        try:
            while len(taken) < count:
                if self.is_closed and len(self.items) < count - len(taken):
                    self.put_back(taken)
                    taken, held = [], len(self.items)
                    if not (or_fewer and held):
                        problem = "is closed and has insufficient elements"
                        problem += f" (requested {count}, current size {held})"
                        raise self._error(op, problem, errors.OutOfRangeError)
                    count = held
                if self.can_take(count - len(taken)):
                    taken.append(self.pop())
                    self._moves += 1
                else:
                    yield
        except GeneratorExit:  # A run that times out loses no element.
            self.put_back(taken)
            raise
        return taken

    def can_take(self, wanted: int) -> bool:
        return len(self.items) > (0 if self.is_closed else self.reserve)

    def _closing(self) -> Work:
        self.is_closed = True
        yield from ()

    # Waiting

    def _flush(self) -> None:
        moves = -1
        while moves != self._moves:
            moves = self._moves
            for line in (self._givers, self._takers):
                while line and line[0].advance():
                    line.popleft()
                    self._moves += 1

    def _attempt(self, k: Call, line: collections.deque[_Attempt], work: Work, waits: bool = True) -> Any:
        attempt = _Attempt(k.op, work)
        try:
            with self.lock:
                line.append(attempt)
                self._flush()
            while waits and not attempt.done.acquire(timeout=waiting.NAP_SECONDS):
                waiting.check(k)
        except BaseException:
            with self.lock:
                if attempt in line:
                    line.remove(attempt)
                    work.close()
                elif attempt.result:
                    self.put_back(attempt.result)
                self._flush()
            raise
        if attempt.error is not None:
            raise attempt.error
        return attempt.result

    def enqueue(self, k: Call, elements: Iterable[Element]) -> None:
        # If this very run dequeues later, waiting for room would be waiting for ever.
        waits = not k.step.feeds_dequeue  # type: ignore[attr-defined]
        self._attempt(k, self._givers, self._giving(k.op, elements), waits)

    def dequeue(self, k: Call, count: int, or_fewer: bool = False) -> list[Element]:
        return self._attempt(k, self._takers, self._taking(k.op, count, or_fewer))

    def close_after_enqueues(self, k: Call) -> None:
        self._attempt(k, self._givers, self._closing())

    def _cancel(self, line: collections.deque[_Attempt], what: str) -> None:
        while line:
            attempt = line.popleft()
            if attempt.op.type.startswith("QueueClose"):
                attempt.advance()
                continue
            attempt.work.close()
            attempt.error = op_error(attempt.op, f"{what} operation was cancelled", errors.CancelledError)
            attempt.done.release()

    def close_at_once(self) -> None:
        with self.lock:
            self.is_closed = True
            self._cancel(self._givers, "Enqueue")
            self._flush()

    def close(self) -> None:
        """The session is closing."""
        with self.lock:
            self._cancel(self._takers, "Dequeue")
            self.close_at_once()
            self.items.clear()


class PaddingFifo(Fifo):
    kind = "PaddingFIFOQueue"


def _random_words(op: Any) -> Iterator[int]:
    key, counter_high, start = philox.STATEFUL["initial"](op)
    while True:
        yield from philox.Stream(np, key, counter_high, start).words(4096).tolist()
        start += np.uint64(1024)


class Shuffled(Fifo):
    kind = "RandomShuffleQueue"

    def __init__(self, op: Any) -> None:
        super().__init__(op)
        self.items, self.reserve, self._words = [], op.attrs["min_after_dequeue"], _random_words(op)
        if not 0 <= self.reserve < self.capacity:
            raise ValueError(f"min_after_dequeue {self.reserve} must be >= 0 and < capacity {self.capacity}")

    def pop(self) -> Element:
        items, index = self.items, next(self._words) % len(self.items)
        items[index], items[-1] = items[-1], items[index]
        return items.pop()

    def put_back(self, elements: Sequence[Element]) -> None:
        self.items.extend(reversed(elements))


class _Ranked(tuple[Any, ...]):
    """Compares by priority alone. `heapq` then breaks ties as TensorFlow's heap does."""

    __slots__ = ()

    def __lt__(self, other: Any) -> bool:
        return bool(self[0] < other[0])


class Prioritized(Fifo):
    kind = "PriorityQueue"

    def __init__(self, op: Any) -> None:
        super().__init__(op)
        self.items = []

    def push(self, element: Element) -> None:
        heapq.heappush(self.items, _Ranked(element))

    def pop(self) -> Element:
        return heapq.heappop(self.items)

    def put_back(self, elements: Sequence[Element]) -> None:
        for element in elements:
            self.push(element)

    def can_take(self, wanted: int) -> bool:
        """A batch waits until all of it is there, so that it comes out sorted."""
        return len(self.items) >= wanted
