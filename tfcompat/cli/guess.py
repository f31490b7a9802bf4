"""Guesses from its source, without running it, which TensorFlow a program was written for."""

from __future__ import annotations

import ast
import collections
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

MAX_FILES = 200

# Paths under `tensorflow`. One sign of 1 settles it, since 1.15 has most of the names of 2 as well.
# Programs for 2 silence its warnings through `compat.v1.logging`, so that is no sign.
_SIGNS_OF_1 = re.compile(
    r"""(compat\.v1(?!\.logging) | contrib | app | flags | logging | gfile | layers | Session
    | InteractiveSession | ConfigProto | GraphDef | GraphKeys | placeholder\w* | get_variable\w*
    | variable_scope | get_collection | \w+_default_graph | \w+_variables_initializer
    | trainable_variables | enable_eager_execution
    | set_random_seed | random_(normal|uniform) | truncated_normal\w* | nn\.(rnn_cell|dynamic_rnn)
    | train\.(\w+Optimizer|Saver|Supervisor|Monitored\w+) | keras\.backend\.[gs]et_session)\b""",
    re.VERBOSE,
)
_SIGNS_OF_2 = re.compile(
    r"(compat\.v2|GradientTape|function|optimizers|random\.set_seed|summary\.create_file_writer|keras)\b"
)


def guess_api(program: list[str]) -> int:
    """`program` is what would follow `python`."""
    return api_of_names(path for tree in _sources(program) for path in _tensorflow_paths(tree)) or 1


def api_of_names(paths: Iterable[str]) -> int | None:
    """None if no path under `tensorflow` is a sign of either api."""
    api = None
    for path in paths:
        if _SIGNS_OF_1.match(path):
            return 1
        if _SIGNS_OF_2.match(path):
            api = 2
    return api


def _sources(program: list[str]) -> Iterator[ast.AST]:
    """Yields the main source, then the modules beside it that it imports."""
    first, *rest = program[1:] if program[0] == "--" else program
    root = Path.cwd()
    pending: collections.deque[Path] = collections.deque()
    if first == "-c":
        tree = _parse(rest[0])
        yield tree
        pending.extend(_local_imports(tree, root, root))
    elif first == "-m":
        for folder in [root, *map(Path, sys.path)]:
            pending.extend(files_of(folder, rest[0]) + files_of(folder, rest[0] + ".__main__"))
            if pending:
                break
    else:
        script = Path(first, "__main__.py") if os.path.isdir(first) else Path(first)
        if os.path.isfile(script):  # Not a pipe, which can be read only once.
            root = script.resolve().parent
            pending.append(script)
    seen: set[Path] = set()
    while pending and len(seen) < MAX_FILES:
        file = pending.popleft()
        if file not in seen and os.access(file, os.R_OK):
            seen.add(file)
            tree = _parse(file.read_bytes())
            yield tree
            pending.extend(_local_imports(tree, root, file.parent))


def _parse(source: str | bytes) -> ast.AST:
    """Leaves it to Python to complain about the source, when it runs it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ast.parse("")


def files_of(folder: Path, module: str) -> list[Path]:
    base = folder.joinpath(*module.split("."))
    return [file for file in (Path(f"{base}.py"), base / "__init__.py") if os.path.isfile(file)]


def _local_imports(tree: ast.AST, root: Path, folder: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for each in node.names:
                yield from files_of(root, each.name)
        elif isinstance(node, ast.ImportFrom):
            start = folder.joinpath(*[".."] * (node.level - 1)).resolve() if node.level else root
            for name in ["", *(each.name for each in node.names)]:
                yield from files_of(start, f"{node.module or ''}.{name}")


def _tensorflow_paths(tree: ast.AST) -> Iterator[str]:
    """Yields what the source imports or fetches from `tensorflow`, under whatever names it gave them."""
    imported: dict[str, str] = {}
    used = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for each in node.names:
                used.append(prefix + each.name)
                name = each.name if each.asname else each.name.partition(".")[0]
                if (prefix + name).startswith("tensorflow"):
                    imported[each.asname or name] = prefix + name
    inner = {node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    for node in (each for each in ast.walk(tree) if each not in inner):
        attributes = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if isinstance(node, ast.Name) and node.id in imported:
            used.append(".".join([imported[node.id], *reversed(attributes)]))
    return (path.removeprefix("tensorflow.") for path in used if path.startswith("tensorflow."))
