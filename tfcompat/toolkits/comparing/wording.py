"""The sentences and cells that the table and the page share."""

from __future__ import annotations

from tfcompat.toolkits.comparing.measures import Gap, widest
from tfcompat.toolkits.comparing.reports import (
    AMPLIFIES,
    FETCH,
    HOST_INPUT,
    MAKES,
    VARIABLE,
    Comparison,
    OpReport,
    Pair,
    ValueReport,
)

VALUE_HEADS = ["kind", "name", "abs error", "rel error", "of tolerance", "result"]
_NOTABLE_DRIFT = 0.1
_RESTART = "With restart (--restart), each step is judged alone."
_VERDICTS = {
    MAKES: "makes the error: given the same inputs, the targets disagree on it",
    AMPLIFIES: "amplifies error: its inputs are within the tolerance and its result is not",
}


def printable(text: str) -> str:
    """Users' text may hold escape codes and lone surrogates."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def number(value: float) -> str:
    return f"{value:.1e}" if value else "0"


def share(gap: Gap) -> str:
    if gap.ok:
        return "<0.1%" if 0 < gap.share < 0.001 else f"{gap.share:.1%}"
    return f"{gap.share:.3g}x" if gap.share < float("inf") else "inf"


def duration(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def headline(comparison: Comparison) -> str:
    names, steps = [name for name, _ in comparison.targets], counted(comparison.steps, "step")
    if not comparison.pairs:
        return f"RECORDED: {steps} on {names[0]}"
    if comparison.ok:
        return f"PASS: {', '.join(names[:-1])} and {names[-1]} agree over {steps}"
    failed = [f"{pair.target} at step {pair.failed_at}" for pair in comparison.pairs if not pair.ok]
    return f"FAIL: {names[0]} differs from {', and from '.join(failed)} (of {steps})"


def tolerances(pair: Pair) -> str:
    used = dict.fromkeys(value.tolerance for value in pair.values.values())
    return "; ".join(f"rtol {each.rtol:g}, atol {each.atol:g}" for each in used) or "no values"


def shown_values(pair: Pair) -> list[ValueReport]:
    values = [value for value in pair.values.values() if value.kind != HOST_INPUT or not value.error.ok]
    return sorted(
        values, key=lambda x: ((FETCH, HOST_INPUT, VARIABLE).index(x.kind), x.name * (x.kind == VARIABLE))
    )


def value_cells(value: ValueReport) -> list[str]:
    gap = value.error
    result = "ok" if gap.ok else f"FAIL from step {value.failed_at}" + (gap.note and f": {gap.note}")
    return [value.kind, value.name, number(gap.absolute), number(gap.relative), share(gap), result]


def time_rows(comparison: Comparison) -> list[list[str]]:
    rows = [["step time (first, with compiling)", "steps", *[name for name, _ in comparison.targets]]]
    for run in comparison.runs:
        times = [
            f"{duration(run.step_seconds(index))} ({duration(first)})"
            for index, first in enumerate(run.first_seconds)
        ]
        count = f"{run.compared} of {run.compared + run.skipped}" if run.skipped else str(run.compared)
        rows.append([run.name, count, *times])
    return rows


def place(op: OpReport) -> str:
    inside = "".join(f", in a {kind}" for kind in op.inside)
    return f"{op.file}:{op.line}, in {op.function}{inside}" + f", pass {op.call}" * ("loop" in op.inside)


def finding(op: OpReport) -> str:
    errors = f"Relative error {number(op.error.relative)}, its own {number(op.own_error.relative)}"
    return f"It {_VERDICTS[op.verdict]}. {errors}{op.error.note and f' ({op.error.note})'}."


def drift(pair: Pair) -> str:
    """An op may only have pushed over the line what earlier steps had built up."""
    before = widest(step.variables for step in pair.steps if step.step < (pair.failed_at or 0))
    if before.share < _NOTABLE_DRIFT or pair.sources[0].verdict == MAKES:
        return ""
    return f"Earlier steps had moved the variables apart by {share(before)} of the tolerance. {_RESTART}"


def why_no_op(pair: Pair) -> str:
    if pair.traced_step is None:
        return "The recording has no values of single ops for that step, so no op can be named."
    if any(op.verdict for op in pair.ops):
        return (
            f"No op makes the error in step {pair.traced_step}: it came in with a feed or a constant, or"
            f" built up in the variables. {_RESTART}"
        )
    if pair.exception:
        return "The ops before it agree."
    return "Each op agrees when it runs alone, so the cause is the rounding of an input or the fusing of ops."
