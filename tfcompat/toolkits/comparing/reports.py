"""The result of a comparison, as objects and as JSON."""

from __future__ import annotations

import dataclasses
import json
import math
import os
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfcompat.toolkits.comparing.measures import Gap, Tolerance

JSON_VERSION = 1
MAKES, AMPLIFIES, INHERITS = "makes", "amplifies", "inherits"
FETCH, VARIABLE, HOST_INPUT = "fetch", "variable", "host input"


@dataclasses.dataclass
class OpReport:
    name: str
    type: str
    file: str
    line: int
    function: str
    source: str
    inside: list[str]  # "loop" and "branch", from the outermost.
    error: Gap = Gap()
    own_error: Gap = Gap()  # When both targets give it the same inputs.
    verdict: str = ""  # Empty while its result is within the tolerance.
    call: int = 0  # Which of its calls earned the verdict, from 1.
    order: int = 0  # How many calls of any op had run by then.


@dataclasses.dataclass
class ValueReport:
    """The largest error of a value in any step."""

    kind: str
    name: str
    tolerance: Tolerance
    error: Gap = Gap()
    failed_at: int | None = None


@dataclasses.dataclass
class StepReport:
    step: int
    run: str
    fetches: Gap  # With the inputs of host ops.
    variables: Gap


@dataclasses.dataclass
class RunReport:
    """One set of fetches, or one function."""

    name: str
    seconds: list[list[float]]  # For each target, of each step.
    first_seconds: list[float | None]
    compared: int = 0
    skipped: int = 0

    def step_seconds(self, target: int) -> float | None:
        return statistics.median(self.seconds[target]) if self.seconds[target] else None


@dataclasses.dataclass
class Pair:
    """One target against the reference."""

    reference: str
    target: str
    values: dict[tuple[str, str], ValueReport] = dataclasses.field(default_factory=dict)
    steps: list[StepReport] = dataclasses.field(default_factory=list)
    failed_at: int | None = None
    exception: str | None = None  # The first that either target raised.
    traced_step: int | None = None
    ops: list[OpReport] = dataclasses.field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.failed_at is None

    @property
    def sources(self) -> list[OpReport]:
        """The ops that make or amplify error, the earliest first."""
        return sorted((op for op in self.ops if op.verdict in (MAKES, AMPLIFIES)), key=lambda op: op.order)

    @property
    def first_divergence(self) -> OpReport | None:
        return None if self.ok else next(iter(self.sources), None)


@dataclasses.dataclass(repr=False)
class Comparison:
    """True if the tolerance held. `results` is what the last plain run returned."""

    targets: list[tuple[str, str]]  # Each name with its hardware; the reference is first.
    pairs: list[Pair]
    trace_ops: Callable[
        [], None
    ]  # Fills in the `ops` of pairs that agree, which costs a compilation for each.
    runs: list[RunReport] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)
    results: Any = None

    @property
    def ok(self) -> bool:
        return all(pair.ok for pair in self.pairs)

    @property
    def steps(self) -> int:
        return sum(run.compared for run in self.runs)

    @property
    def first_divergence(self) -> OpReport | None:
        return next(filter(None, (pair.first_divergence for pair in self.pairs)), None)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        from tfcompat.toolkits.comparing.terminal import table

        return table(self)

    def to_dict(self) -> dict[str, Any]:
        """JSON has no infinity, so an infinite error is the string "inf"."""
        return _plain(
            {
                "version": JSON_VERSION,
                "ok": self.ok,
                "steps": self.steps,
                "targets": [{"name": name, "hardware": hardware} for name, hardware in self.targets],
                "runs": [
                    {
                        "name": run.name,
                        "compared": run.compared,
                        "skipped": run.skipped,
                        "step_seconds": [run.step_seconds(i) for i in range(len(self.targets))],
                        "first_seconds": run.first_seconds,
                    }
                    for run in self.runs
                ],
                "pairs": [
                    {"ok": pair.ok, "first_divergence": pair.first_divergence}
                    | vars(pair)
                    | {"values": list(pair.values.values())}
                    for pair in self.pairs
                ],
                "notes": self.notes,
            }
        )

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        return _written(json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n", path)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        from tfcompat.toolkits.comparing.page import page

        self.trace_ops()
        return _written(page(self), path)


def _written(text: str, path: str | os.PathLike[str] | None) -> str:
    if path is not None:
        Path(path).write_text(text, encoding="utf-8")
    return text


def _plain(value: Any) -> Any:
    if isinstance(value, Gap | Tolerance):
        return _plain(value._asdict())
    if dataclasses.is_dataclass(value):
        return _plain(vars(value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return "inf" if isinstance(value, float) and not math.isfinite(value) else value
