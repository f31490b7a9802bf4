"""Writes coverage.md, beside this file, from tfcompat's tables and the recorded names of TensorFlow."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import NamedTuple

from tfcompat.cli.checks import catalog
from tfcompat.namespaces import exclusions

PAGE = Path(__file__).with_name("coverage.md")
INTRODUCTION = """# Coverage

Which of TensorFlow's public names exist in tfcompat. [`tfcompat check`](check.md) says which of the others
your program needs.

`python docs/write_coverage.py` writes this page from the code, and from the names that
`tests/record_names.py` read from TensorFlow 1.15.5 and 2.22. A name is a function, class, constant or
submodule, and it counts once for each module that has it. Methods are not counted, nor is `tf.keras`, which
is [the Keras package](keras.md).
"""


class Row(NamedTuple):
    module: str
    total: int
    lacking: list[str]


def rows(api: int) -> list[Row]:
    found = []
    for module, names in sorted(catalog.recorded(api)[0].items()):
        paths = {name: (*filter(None, module.split(".")), name) for name in sorted(names)}
        counted = {
            name: path
            for name, path in paths.items()
            if not exclusions.covering(".".join(path)) and not catalog.is_from_keras(api, path)
        }
        if counted:
            lacking = [name for name, path in counted.items() if not catalog.has(api, path)]
            found.append(Row(f"tf.{module}".rstrip("."), len(counted), lacking))
    return found


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)


def _section(api: int) -> list[str]:
    every = rows(api)
    lines = [f"## TensorFlow {catalog.VERSIONS[api]}", "", "| Part | Names | Present |", "|---|--:|--:|"]
    parts: dict[str, list[Row]] = {"All but the rows below": [], "`tf.raw_ops`": [], "`tf.contrib`": []}
    for row in every:
        parts.get(f"`{'.'.join(row.module.split('.')[:2])}`", parts["All but the rows below"]).append(row)
    for title, members in parts.items():
        if total := sum(row.total for row in members):
            present = total - sum(len(row.lacking) for row in members)
            lines.append(f"| {title} | {total} | {present} ({100 * present // total}%) |")
    whole = ", ".join(f"`{row.module}`" for row in every if not row.lacking)
    absent = ", ".join(f"`{row.module}`" for row in every if len(row.lacking) == row.total)
    lines += ["", _wrapped(f"**Complete:** {whole}."), "", _wrapped(f"**Absent:** {absent}.")]
    lines += ["", "| In part | Present | Lacking |", "|---|--:|---|"]
    for row in every:
        if 0 < len(row.lacking) < row.total:
            names = f"`{' '.join(row.lacking)}`"
            if row.module == "tf.raw_ops":
                names = "Too many to list. `tfcompat check` names those in a program or a graph file."
            lines.append(f"| `{row.module}` | {row.total - len(row.lacking)} of {row.total} | {names} |")
    return [*lines, ""]


def page() -> str:
    lines = [
        INTRODUCTION,
        "## Left out",
        "",
        "These are not counted. Using one raises an error that says so.",
    ]
    lines += ["", "| Part | What to do |", "|---|---|"]
    lines += [f"| {x.subject[0].upper()}{x.subject[1:]} | {x.advice} |" for x in exclusions.EXCLUSIONS]
    return "\n".join([*lines, "", *_section(1), *_section(2)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
