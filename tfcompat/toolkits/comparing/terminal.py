"""A comparison as text."""

from __future__ import annotations

from collections.abc import Iterator

from tfcompat.toolkits.comparing import wording
from tfcompat.toolkits.comparing.reports import INHERITS, Comparison, Pair

_SOURCES_SHOWN = 5


def _columns(rows: list[list[str]]) -> Iterator[str]:
    rows = [[wording.printable(cell).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _diagnosis(pair: Pair) -> Iterator[str]:
    if pair.exception:
        yield pair.exception
    if not pair.sources:
        yield wording.why_no_op(pair)
        return
    first, *others = pair.sources
    yield f"First op to diverge, in step {pair.traced_step}: {first.type} '{first.name}'"
    yield f"  at {wording.place(first)}"
    if first.source:
        yield f"    {first.source}"
    yield f"  {wording.finding(first)}"
    if drift := wording.drift(pair):
        yield f"  {drift}"
    for op in others[:_SOURCES_SHOWN]:
        yield f"Then {op.type} '{op.name}' {op.verdict} error, at {wording.place(op)}"
    if len(others) > _SOURCES_SHOWN:
        yield f"and {len(others) - _SOURCES_SHOWN} more."
    yield f"Ops that only inherit error: {sum(op.verdict == INHERITS for op in pair.ops)}."


def _lines(comparison: Comparison) -> Iterator[str]:
    yield from (f"{name}: {hardware}" for name, hardware in comparison.targets)
    yield from ("", *_columns(wording.time_rows(comparison)))
    for pair in comparison.pairs:
        yield from ("", f"{pair.target} against {pair.reference} ({wording.tolerances(pair)})")
        yield from _columns([wording.VALUE_HEADS, *map(wording.value_cells, wording.shown_values(pair))])
        if not pair.ok:
            yield from ("", *_diagnosis(pair))
    yield from ("", *comparison.notes, wording.headline(comparison))


def table(comparison: Comparison) -> str:
    return wording.printable("\n".join(_lines(comparison)))
