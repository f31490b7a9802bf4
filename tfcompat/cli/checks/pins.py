"""Finds where a project asks for TensorFlow to be installed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from tfcompat.cli.checks.findings import Finding

_PACKAGE = (
    r"(tensorflow([-_.](gpu|cpu|macos|intel|rocm|mkl|base|aarch64|cpu[-_]aws))?|tf[-_]nightly([-_][gc]pu)?)"
)
_REQUIREMENT = re.compile(
    rf"([\w-]+::)?(?P<name>{_PACKAGE})\s*($|[\[=<>!~;@(,]|\s[\d-])|\S*/(?P<wheel>{_PACKAGE})-\d\S*\.whl", re.I
)
_ABOUT_DEPENDENCIES = re.compile(r"requir|depend|deps|extras|packages", re.I)
_ADVICE = "Leave it out and install tfcompat. Install a package that pins it with `pip install --no-deps`."


def among(requirements: Iterable[str], line: int) -> list[Finding]:
    found = []
    for text in map(str.strip, requirements):
        if match := _REQUIREMENT.match(text[:500]):
            name = (match["name"] or match["wheel"]).lower()
            found.append(Finding("warning", "pin", name, f"asks for TensorFlow: {text[:120]}", _ADVICE, line))
    return found


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        yield number, re.sub(r"(^|\s)#.*", "", line).rstrip("\\ \t")


def in_requirements(text: str) -> Iterator[Finding]:
    for number, line in _lines(text):
        yield from among([line], number)


def in_settings(text: str) -> Iterator[Finding]:
    """TOML and INI are read by line: their parsers give no line numbers, and stop at the first fault."""
    section = key = ""
    for number, line in _lines(text):
        if heading := re.fullmatch(r"\[+([^\]]*)\]+", line.strip()):
            section, key = heading[1], ""
            continue
        value = line
        if setting := re.match(r"[\"']?([\w.-]+)[\"']?\s*=(?!=)(.*)", line):
            key, value = setting.groups()
        if not _ABOUT_DEPENDENCIES.search(f"{section} {key}") or key == "packages" or "find" in section:
            continue
        if setting and (named := among([line.replace('"', "").replace("'", "")], number)):  # tensorflow = "*"
            yield from named
        else:
            quoted = [a or b for a, b in re.findall(r"\"([^\"]*)\"|'([^']*)'", value)]
            yield from among(quoted, number) or among(value.split(";"), number)


def in_conda(text: str) -> Iterator[Finding]:
    section = ""
    for number, line in _lines(text):
        if heading := re.match(r"(\w+):", line):
            section, line = heading[1], line[heading.end() :]
        if section in ("dependencies", "requirements"):
            items = line.strip(" []").split(",") if "[" in line[:3] else re.findall(r"^\s*- (.*)", line)
            yield from among([item.strip(" '\"") for item in items], number)


def in_setup(body: list[ast.stmt]) -> Iterator[Finding]:
    """A bare "tensorflow" counts only under a name that speaks of dependencies: it is also a keyword."""
    pending: list[tuple[ast.AST, bool]] = [(statement, False) for statement in body]
    while pending:
        node, inside = pending.pop()
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if inside or re.search(r"[=<>~]=?\s*\d", node.value):
                for offset, line in enumerate(node.value.split("\n")):
                    is_long = node.end_lineno != node.lineno
                    yield from among([line], node.lineno + offset * is_long)
            continue
        labels = [getattr(node, "target", None), *getattr(node, "targets", ()), getattr(node, "func", None)]
        names = [x.id for label in labels if label for x in ast.walk(label) if isinstance(x, ast.Name)]
        if isinstance(node, ast.keyword):
            inside = node.arg != "packages" and bool(_ABOUT_DEPENDENCIES.search(node.arg or "")) or inside
        inside = inside or any(_ABOUT_DEPENDENCIES.search(name) for name in names)
        children = node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node)
        pending += [(child, inside) for child in children]
