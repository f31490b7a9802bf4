"""A run that is fed and fetched a part at a time."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import errors
from tfcompat.framework.graph import Graph
from tfcompat.runtime.host import interpret
from tfcompat.runtime.plans import plan_steps
from tfcompat.runtime.requests import Request
from tfcompat.runtime.store import Run


def _refusal(message: str) -> Exception:
    return errors.InvalidArgumentError(None, None, message)


class PartialRun:
    """Keeps every value until the end. Each part is new, so it is interpreted."""

    def __init__(self, graph: Graph, whole: Request, run: Run) -> None:
        self._graph, self._run = graph, run
        self._unfed: set[Any] = set(whole.fed)
        self._unfetched: set[Any] = {*whole.results, *whole.targets}
        self._declared = self._unfed | self._unfetched
        self._steps = plan_steps(graph.body, whole.results, whole.targets, self._unfed, rewrites=False).steps
        self._values: dict[Any, Any] = {}

    @property
    def is_finished(self) -> bool:
        return not self._unfed and not self._unfetched

    def go_on(self, part: Request, given: Any) -> Any:
        fetched: set[Any] = {*part.results, *part.targets}
        for element in [*(set(part.fed) - self._unfed), *(fetched - self._unfetched)]:
            if element not in self._declared:
                raise _refusal(f"'{element.name}' was not specified in partial_run_setup.")
            raise _refusal(
                f"'{element.name}' has already been {'fed' if element in part.fed else 'fetched'}."
            )
        values, unfed = self._values | part.feed(given), self._unfed - set(part.fed)
        wanted, steps = set(fetched), []
        for step in reversed(self._steps):
            if step.op in wanted or not wanted.isdisjoint(step.outputs):
                steps.append(step)
                wanted.update(step.inputs, step.controls)
        for tensor in wanted & unfed:
            raise _refusal(
                f"The fetches can't be computed from the feeds that have been fed so far: {tensor.name}"
            )
        interpret(steps[::-1], [()] * len(steps), self._run, values)
        done = set(steps)
        self._steps = [step for step in self._steps if step not in done]
        self._values, self._unfed, self._unfetched = values, unfed, self._unfetched - fetched
        return part.answer(self._run, values)
