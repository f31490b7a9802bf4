"""A comparison as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import html
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfcompat.toolkits.comparing import wording
from tfcompat.toolkits.comparing.reports import AMPLIFIES, INHERITS, MAKES, Comparison, OpReport, Pair

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>tfcompat compare</title>
<style>
:root { color-scheme: light dark; --ink: #1c2128; --soft: #636c76; --rule: #d8dee4; --paper: #fff;
  --red: #cf222e; --green: #1a7f37; --blue: #0969da; --amber: #bf8700; --purple: #8250df }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --soft: #9198a1; --rule: #30363d;
  --paper: #0d1117; --red: #ff7b72; --green: #3fb950; --blue: #58a6ff; --amber: #d29922; --purple: #bc8cff } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 960px; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { font-size: 1.4em } h2 { font-size: 1.2em; margin-top: 2em } h3 { font-size: 1em; margin: 1.6em 0 .3em }
p { margin: .4em 0 } pre { margin: .4em 0; white-space: pre-wrap }
.pass { color: var(--green) } .fail { color: var(--red) } .soft { color: var(--soft) }
.finding { border-left: 4px solid var(--red); padding: .2em 1em; margin: 1em 0 }
.wide { overflow-x: auto } table { border-collapse: collapse; width: 100%; font-size: .9em }
th, td { text-align: left; padding: .25em .8em .25em 0; border-bottom: 1px solid var(--rule) }
td { font-variant-numeric: tabular-nums } summary { cursor: pointer; margin: 1em 0 .4em }
svg { width: 100%; min-width: 600px } svg text { font-size: 12px; fill: var(--soft) }
svg line { stroke: var(--rule) } svg .limit { stroke: var(--red); stroke-dasharray: 5 4 }
svg circle { fill: currentColor } svg polyline { fill: none; stroke: currentColor; opacity: .55 }
.within, .fetches { color: var(--blue) } .makes { color: var(--red) } .amplifies { color: var(--amber) }
.inherits { color: var(--soft) } .variables { color: var(--purple) } .own { color: var(--green) }
.legend span { margin-right: 1.2em; font-size: .9em; white-space: nowrap }
</style></head><body>"""
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 940, 250, 64, 16, 14, 40
_EDGE = 16  # The rows for an error of zero and an infinite one lie this far outside the scale.
_MOST_POINTS, _MOST_DECADES = 1500, 12


class Point(NamedTuple):
    x: int
    share: float
    kind: str
    label: str


def _text(value: object) -> str:
    return html.escape(wording.printable(str(value)))


def _table(rows: Sequence[Sequence[str]], classes: Sequence[str] = ()) -> str:
    head = "".join(f"<th>{_text(cell)}</th>" for cell in rows[0])
    body = "".join(
        f'<tr class="{kind}">' + "".join(f"<td>{_text(cell)}</td>" for cell in row) + "</tr>"
        for row, kind in zip(rows[1:], classes or [""] * len(rows))
    )
    return f'<div class="wide"><table><tr>{head}</tr>{body}</table></div>'


def _thinned(points: list[Point]) -> list[Point]:
    """Keeps the worst of each stretch, and every source of error."""
    size = math.ceil(len(points) / _MOST_POINTS) or 1
    stretches = (points[start : start + size] for start in range(0, len(points), size))
    return [max(each, key=lambda p: (p.kind in (MAKES, AMPLIFIES), p.share)) for each in stretches]


def _plot(series: dict[str, list[Point]], legend: dict[str, str], across: str) -> Iterator[str]:
    """Error as a multiple of the tolerance, on a logarithmic scale."""
    points = [point for each in series.values() for point in each]
    powers = [math.log10(point.share) for point in points if 0 < point.share < math.inf]
    low = max(math.floor(min([*powers, -1])), -_MOST_DECADES)
    high = min(math.ceil(max([*powers, 1])), _MOST_DECADES)
    last, top, bottom = max((point.x for point in points), default=1), _TOP + _EDGE, _HEIGHT - _BOTTOM - _EDGE

    def x(position: int) -> str:
        return f"{_LEFT + (position - 0.5) / last * (_WIDTH - _LEFT - _RIGHT):.1f}"

    def y(share: float) -> str:
        if share in (0, math.inf):
            return str(top - _EDGE if share else bottom + _EDGE)
        return (
            f"{bottom - (min(max(math.log10(share), low), high) - low) / (high - low) * (bottom - top):.1f}"
        )

    keys = "".join(f'<span><b class="{kind}">&#9679;</b> {words}</span>' for kind, words in legend.items())
    yield f'<p class="legend">{keys}</p><div class="wide">'
    yield f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Error by {across}">'
    stride = math.ceil((high - low) / 7)
    rows = {10.0**power: f"1e{power}" for power in range(low, high + 1) if power % stride == 0}
    for share, label in (rows | {0: "0", 1: "tolerance", math.inf: "inf"}).items():
        kind = ' class="limit"' * (share == 1)
        yield f'<line{kind} x1="{_LEFT}" x2="{_WIDTH - _RIGHT}" y1="{y(share)}" y2="{y(share)}"/>'
        yield f'<text x="{_LEFT - 6}" y="{y(share)}" dy="4" text-anchor="end">{label}</text>'
    for position in range(1, last + 1, math.ceil(last / 12)):
        yield f'<text x="{x(position)}" y="{_HEIGHT - _BOTTOM + 18}" text-anchor="middle">{position}</text>'
    yield f'<text x="{(_LEFT + _WIDTH) / 2}" y="{_HEIGHT - 4}" text-anchor="middle">{across}</text>'
    for line, each in series.items():
        each = _thinned(each)
        if line:
            corners = " ".join(f"{x(p.x)},{y(p.share)}" for p in each if p.share)  # Shapes have no error.
            yield f'<polyline class="{line}" points="{corners}"/>'
        for p in each:
            radius = 5.5 if p.kind in (MAKES, AMPLIFIES) else 1.8 if p.kind == "own" else 3
            yield f'<circle class="{p.kind}" cx="{x(p.x)}" cy="{y(p.share)}" r="{radius}">'
            yield f"<title>{_text(p.label)}</title></circle>"
    yield "</svg></div>"


def _op_cells(position: int, op: OpReport) -> list[str]:
    errors = wording.number(op.error.relative), wording.number(op.own_error.relative)
    return [str(position), op.name, op.type, *errors, op.verdict or "ok", f"{op.file}:{op.line}"]


def _along_the_graph(pair: Pair) -> Iterator[str]:
    total, own = [], []
    for position, op in enumerate(pair.ops, 1):
        label = f"{op.type} '{op.name}', {op.file}:{op.line}\n{op.source}\nrelative error "
        total.append(
            Point(position, op.error.share, op.verdict or "within", label + wording.number(op.error.relative))
        )
        own.append(Point(position, op.own_error.share, "own", label + wording.number(op.own_error.relative)))
    legend = {"within": "within the tolerance", MAKES: "makes error", AMPLIFIES: "amplifies it"}
    legend |= {INHERITS: "inherits it", "own": "the op's own error, on equal inputs"}
    yield f"<h3>Error along the graph in step {pair.traced_step}, as a multiple of the tolerance</h3>"
    yield from _plot({"": own, INHERITS: total}, legend, "op, in the order run")
    heads = ["", "op", "type", "rel error", "its own", "verdict", "line"]
    rows = [_op_cells(position, op) for position, op in enumerate(pair.ops, 1)]
    yield f"<details><summary>All {wording.counted(len(rows), 'op')}</summary>"
    yield _table([heads, *rows], [op.verdict for op in pair.ops]) + "</details>"


def _over_steps(pair: Pair) -> Iterator[str]:
    series = {
        kind: [
            Point(
                step.step,
                gap.share,
                kind,
                f"step {step.step}, {step.run}: {wording.share(gap)} of the tolerance",
            )
            for step in pair.steps
            for gap in [getattr(step, kind)]
        ]
        for kind in ("variables", "fetches")
    }
    yield "<h3>Error over steps, as a multiple of the tolerance</h3>"
    yield from _plot(series, {"fetches": "worst fetch", "variables": "worst variable"}, "step")


def _findings(pair: Pair) -> Iterator[str]:
    yield '<div class="finding">'
    if pair.exception:
        yield f"<pre>{_text(pair.exception)}</pre>"
    if op := pair.first_divergence:
        yield f"<p>First op to diverge: <b>{_text(op.type)} <code>{_text(op.name)}</code></b></p>"
        yield f'<p class="soft">{_text(wording.place(op))}</p><pre>{_text(op.source)}</pre>'
        yield f"<p>{_text(wording.finding(op))} {_text(wording.drift(pair))}</p>"
    else:
        yield f"<p>{_text(wording.why_no_op(pair))}</p>"
    yield "</div>"


def _parts(comparison: Comparison) -> Iterator[str]:
    yield _HEAD
    yield f'<h1 class="{"pass" if comparison.ok else "fail"}">{_text(wording.headline(comparison))}</h1>'
    for note in [*[f"{name}: {hardware}" for name, hardware in comparison.targets], *comparison.notes]:
        yield f'<p class="soft">{_text(note)}</p>'
    for pair in comparison.pairs:
        yield f"<h2>{_text(pair.target)} against {_text(pair.reference)}</h2>"
        if not pair.ok:
            yield from _findings(pair)
        if pair.ops:
            yield from _along_the_graph(pair)
        yield from _over_steps(pair)
        values = wording.shown_values(pair)
        yield f"<h3>Largest errors ({_text(wording.tolerances(pair))})</h3>"
        rows = [wording.VALUE_HEADS, *map(wording.value_cells, values)]
        yield _table(rows, ["" if value.error.ok else "fail" for value in values])
    yield "<h2>Time</h2>" + _table(wording.time_rows(comparison))
    yield "</body></html>\n"


def page(comparison: Comparison) -> str:
    return "\n".join(_parts(comparison))
