"""Makes a syntax tree of a script or a notebook, from as much of it as can be parsed."""

from __future__ import annotations

import ast
import bisect
import codecs
import dataclasses
import io
import json
import re
import tokenize
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfcompat.cli.checks import files, pins, python2
from tfcompat.cli.checks.files import MEGABYTE, Unreadable
from tfcompat.cli.checks.findings import Finding

MAX_CODE, MAX_NOTEBOOK = 2 * MEGABYTE, 200 * MEGABYTE
_FAILURES = (SyntaxError, ValueError, RecursionError, MemoryError)
_MAGICS_ON_PYTHON = r"%%?(time|timeit|capture|prun|writefile|file|python3?|debug)\b"
_NOT_PYTHON = re.compile(r"[%!?]|[\w.]+\?{1,2}$|(cd|ls|pip3?|conda|cat|mkdir|rm) +[\w./~-]")


@dataclasses.dataclass
class Source:
    body: list[ast.stmt] = dataclasses.field(default_factory=list)
    findings: list[Finding] = dataclasses.field(default_factory=list)
    api: int | None = None  # What a notebook's `%tensorflow_version` asks for.
    # A notebook's lines are counted through all its cells. These are the lines before each cell.
    cell_starts: list[int] = dataclasses.field(default_factory=list)

    def located(self, finding: Finding) -> Finding:
        if not self.cell_starts or finding.line is None:
            return finding
        cell = bisect.bisect_left(self.cell_starts, finding.line)
        return dataclasses.replace(finding, cell=cell, line=finding.line - self.cell_starts[cell - 1])

    def add(self, text: str, lines_before: int = 0) -> None:
        body, found = parse(text)
        if lines_before:
            body = [ast.increment_lineno(statement, lines_before) for statement in body]
        self.body += body
        self.findings += [dataclasses.replace(x, line=(x.line or 1) + lines_before) for x in found]


def _strictly(text: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text).body


def parse(text: str) -> tuple[list[ast.stmt], list[Finding]]:
    try:
        return _strictly(text), []
    except _FAILURES as error:
        fault: Exception = error
    modern, found = python2.modernised(text)
    if isinstance(fault, TabError):
        found.append(
            python2.finding("tabs mixed with spaces", "the indentation in spaces", fault.lineno or 1)
        )
    try:
        body = _strictly(modern)
        if found:
            return body, found
    except _FAILURES as error:
        body, fault = list(_salvaged(modern)), error if found else fault
    cause = getattr(fault, "msg", None) or str(fault) or "it is nested too deeply"
    line = min(getattr(fault, "lineno", None) or 1, text.count("\n") + 1)
    advice = "Correct it. The rest of the file was read a statement at a time."
    return body, [*found, Finding("error", "syntax", "", f"does not parse: {cause}", advice, line)]


def _salvaged(text: str) -> Iterator[ast.stmt]:
    """Every statement that parses alone; of the others, the imports and the dotted names."""
    for first, statement in python2.statements(text):
        if (body := _alone(statement.strip(), first)) is not None:
            yield from body
            continue
        for number, line in enumerate(statement.split("\n"), first):
            body = _alone(line.strip(), number) if re.match(r"\s*(import|from) ", line) else None
            if body is None:
                dotted = re.findall(r"(?<![\w.])[^\W\d]\w*+(?:\.[^\W\d]\w*+){1,20}", line)
                body = [each for name in dotted for each in _alone(name, number) or []]
            yield from body


def _alone(statement: str, line: int) -> list[ast.stmt] | None:
    try:
        body = _strictly(statement + " pass" * statement.endswith(":"))
    except _FAILURES:
        return None
    return [ast.increment_lineno(each, line - 1) for each in body]


def read_script(path: Path) -> Source:
    data = files.read(path, MAX_CODE)
    source, encoding, line = Source(), "utf-8-sig", None
    try:
        # Python itself finds the declaration even in a line that is not UTF-8, which `tokenize` does not.
        bom = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8)
        head = bom + re.sub(rb"[\x80-\xff]", b"?", data[len(bom) : 2000])
        encoding, _ = tokenize.detect_encoding(io.BytesIO(head).readline)
        data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    except (SyntaxError, LookupError, UnicodeError):
        line = 1
    text = files.decode(data, encoding)
    if line:
        advice = "Save it as UTF-8, or start it with a line such as `# coding: latin-1`."
        source.findings.append(Finding("error", "encoding", "", "Python 3 cannot decode it", advice, line))
    source.add(text)
    return source


def _cells(path: Path) -> list[str]:
    """The code of each cell, which is empty for a cell of another kind."""

    def code(cell: Any) -> str:
        parts = cell.get("source", cell.get("input", "")) if cell["cell_type"] == "code" else ""
        return "".join(parts).replace("\r\n", "\n").replace("\r", "\n")

    try:
        notebook = json.loads(files.decode(files.read(path, MAX_NOTEBOOK)), strict=False)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language") or "python"
        sheets = notebook["worksheets"] if "worksheets" in notebook else [notebook]
        cells = [code(cell) for sheet in sheets for cell in sheet["cells"]]
        is_python = "python" in language.lower()
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not JSON ({error})", "Open it in Jupyter and save it again.") from None
    except (AttributeError, KeyError, TypeError):
        raise Unreadable("it is not a notebook", "Open it in Jupyter and save it again.") from None
    if not is_python:
        raise Unreadable(f"its language is {language[:40]}", "Only Python is checked.")
    if sum(map(len, cells)) > MAX_CODE:
        raise Unreadable(f"it has over {MAX_CODE // MEGABYTE} MB of code", "Check a copy without its data.")
    return cells


def read_notebook(path: Path) -> Source:
    source, before = Source(), 0
    for text in _cells(path):
        source.cell_starts.append(before)
        try:
            _strictly(text)
            source.add(text, before)
        except _FAILURES:
            source.add(_without_magics(text, source, before), before)
        before += text.count("\n") + 1
    return source


def _without_magics(text: str, source: Source, before: int) -> str:
    first = text.lstrip()
    is_foreign = first.startswith("%%") and not re.match(_MAGICS_ON_PYTHON, first)
    if re.match(r"%%(write)?file\b", first) and not first.partition("\n")[0].rstrip().endswith(".py"):
        is_foreign = True
    lines = text.split("\n")
    bare = python2.masked(text, []).split("\n")
    depth, goes_on, command = 0, False, ""
    for index, line in enumerate(lines):
        code = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        is_code = bool(bare[index].strip()) and not bare[index].startswith('""')  # Not inside a long string.
        is_code = is_code and depth <= 0 and not (index and bare[index - 1].endswith("\\") and not goes_on)
        if is_foreign or goes_on or (is_code and _NOT_PYTHON.match(code)):
            command = f"{command} {code}"[:200] if goes_on else code
            _read_magic(command, code, source, before + index + 1)
            timed = re.match(r"%(?:time|timeit|prun)(?: +-\w+(?: +\d+)?)* +(.+)", code)
            lines[index] = "" if is_foreign or goes_on else indent + (timed[1] if timed else "pass")
            goes_on = code.endswith("\\") and not timed
        elif is_code and (captured := re.match(r"(\s*[\w, ]++=) *[!%]", line)):
            lines[index] = f"{captured[1]} None"
        else:
            depth += sum(map(bare[index].count, "([{")) - sum(map(bare[index].count, ")]}"))
    return "\n".join(lines)


def _read_magic(command: str, code: str, source: Source, line: int) -> None:
    """`code` is one line of a command that may have several."""
    if version := re.match(r"%tensorflow_version +([12])", code):
        source.api = int(version[1])
        advice = f"Replace it with `import tfcompat; tfcompat.install(api={source.api})`."
        message = "%tensorflow_version was Colab's, and is gone"
        source.findings.append(Finding("warning", "pin", "%tensorflow_version", message, advice, line))
    elif re.search(r"\b(pip3?|conda|mamba)\b", command) and " install " in command:
        source.findings += pins.among(code.replace("'", " ").replace('"', " ").split(), line)
