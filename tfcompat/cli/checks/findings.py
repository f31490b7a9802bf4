"""What a check finds, and how it is printed."""

from __future__ import annotations

import collections
import dataclasses
import json
from collections.abc import Sequence
from typing import Literal

# An error stops the program when it gets there. A warning may. A note is a known difference.
Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")


@dataclasses.dataclass(frozen=True)
class Finding:
    level: Level
    kind: str
    name: str
    message: str
    advice: str
    line: int | None = None
    cell: int | None = None
    file: str = ""

    @property
    def place(self) -> str:
        return self.file + f":cell {self.cell}" * bool(self.cell) + f":{self.line}" * bool(self.line)


@dataclasses.dataclass
class Report:
    findings: list[Finding]
    apis: dict[str, int | None]  # Each file that was read, and the api if it is a program.

    @property
    def counts(self) -> dict[str, int]:
        found = collections.Counter(finding.level for finding in self.findings)
        return {level: found[level] for level in LEVELS}


def unread(reason: str, advice: str) -> Finding:
    return Finding("warning", "unread", "", f"not checked: {reason}", advice)


def printable(text: str) -> str:
    """Names come from the user's files, and must not steer the terminal or break a line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def as_text(report: Report) -> str:
    """Each piece of advice is given once, under the first finding that needs it."""
    lines, given = [], set()
    for finding in report.findings:
        lines.append(f"{finding.place}: {finding.level}: {finding.message}")
        if (finding.message, finding.advice) not in given:
            given.add((finding.message, finding.advice))
            lines.append(f"    {finding.advice}")
    apis = " and ".join(map(str, sorted({api for api in report.apis.values() if api})))
    counts = ", ".join(_counted(count, level) for level, count in report.counts.items())
    lines.append(f"{counts} in {_counted(len(report.apis), 'file')}" + (apis and f", checked for api {apis}"))
    return "\n".join(map(printable, lines))


def as_json(report: Report) -> str:
    fields: Sequence[str] = ("file", "cell", "line", "level", "kind", "name", "message", "advice")
    return json.dumps(
        {
            "findings": [{key: getattr(finding, key) for key in fields} for finding in report.findings],
            "files": [{"file": file, "api": api} for file, api in report.apis.items()],
            "counts": report.counts,
        },
        indent=1,
    )


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
