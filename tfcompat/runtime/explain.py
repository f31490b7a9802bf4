"""Shows how a run is cut into segments, and what each has compiled."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

from tfcompat.runtime.executables import Executable
from tfcompat.runtime.programs import CompiledSegment, Program

_REASONS_SHOWN = 5


@dataclasses.dataclass
class SegmentReport:
    kind: str  # "compiled" or "host"
    ops: list[Any]
    reasons: list[str]  # Why the plan is cut here.
    interpreted: int  # Runs with NumPy.
    calls: int = 0  # Runs of a compiled function.
    compilations: int = 0
    executables: list[Executable] = dataclasses.field(default_factory=list, repr=False)

    @property
    def donated(self) -> int:
        """How many state arrays the latest function updates in place."""
        return self.executables[-1].donated if self.executables else 0

    def lower(self, platform: str) -> Any:
        """The latest function as JAX lowers it for "cpu", "cuda" or "tpu", which need not be present."""
        if not self.executables:
            raise ValueError("This segment has not been compiled. Run it first.")
        return self.executables[-1].lower(platform)

    def __str__(self) -> str:
        counts = f"{self.interpreted} runs"
        if self.kind == "compiled":
            counts = (
                f"{self.compilations} compilations, {self.calls} compiled calls,"
                f" {self.interpreted} interpreted runs, {self.donated} arrays donated"
            )
        reasons = self.reasons[:_REASONS_SHOWN]
        if len(self.reasons) > _REASONS_SHOWN:
            reasons.append(f"and {len(self.reasons) - _REASONS_SHOWN} more")
        return "\n     ".join([f"{self.kind}: {len(self.ops)} ops, {counts}", *reasons])


@dataclasses.dataclass
class Explanation:
    segments: list[SegmentReport]

    def __str__(self) -> str:
        lines = [f"  {number}. {segment}" for number, segment in enumerate(self.segments, 1)]
        return "\n".join([f"{len(self.segments)} segment{'s' * (len(self.segments) != 1)}", *lines])

    __repr__ = __str__


def _reports(program: Program) -> Iterator[SegmentReport]:
    for segment in program.segments:
        reasons = [
            f"{op.type} '{op.name}' ({op.location.file}:{op.location.line}): {reason}"
            for op, reason in segment.reasons.items()
        ]
        report = SegmentReport("host", [step.op for step in segment.steps], reasons, segment.interpreted)
        if isinstance(segment, CompiledSegment):
            entries = list(segment.cache.values())
            finer = segment.replacement or (
                entries[-1] if entries and isinstance(entries[-1], Program) else None
            )
            if finer is not None:
                yield from _reports(finer)
                continue
            report.kind, report.calls, report.compilations = "compiled", segment.calls, segment.compilations
            report.executables = [entry for entry in entries if isinstance(entry, Executable)]
        yield report


def explain(session: Any, fetches: Any, feed_dict: Any = None) -> Explanation:
    """Runs nothing. Only the keys of `feed_dict` matter, and the counts cover the session's runs so far."""
    request, _ = session.prepare(fetches, feed_dict, session._timeout > 0)
    return Explanation(list(_reports(request.program)))
