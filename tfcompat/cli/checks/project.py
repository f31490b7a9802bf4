"""Checks a set of files together, since a program's modules share their aliases and their api."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tfcompat.cli import guess
from tfcompat.cli.checks import catalog, files, graphs, names, pins, sources
from tfcompat.cli.checks.files import File, Unreadable
from tfcompat.cli.checks.findings import Finding, Report, unread
from tfcompat.cli.checks.sources import Source
from tfcompat.cli.checks.uses import Bindings, Walker

_MAX_IMPORT_DEPTH = 12
_PROGRAMS = ("script", "setup", "notebook")
_TEXT_CHECKS = {
    "requirements": pins.in_requirements,
    "settings": pins.in_settings,
    "conda": pins.in_conda,
    "c++": graphs.in_cpp,
}


class _Program(NamedTuple):
    source: Source
    walker: Walker

    @property
    def sign(self) -> int | None:
        """The api that the file's own names point to."""
        paths = (".".join(use.path[1:]) for use in self.walker.uses if use.path[0] == "tensorflow")
        return guess.api_of_names(paths)

    @property
    def chosen_api(self) -> int | None:
        return self.walker.installed_api or self.source.api


class _Reader:
    """Reads each program once, be it checked or only imported from."""

    def __init__(self, api: int | None, roots: list[Path]) -> None:
        self._api, self._roots = api, roots
        self._read: dict[str, _Program] = {}
        self._open: set[str] = set()

    def program(self, path: Path, kind: str = "script") -> _Program:
        key = os.path.realpath(path)
        if key not in self._read:
            source = sources.read_notebook(path) if kind == "notebook" else sources.read_script(path)
            walker = Walker(
                lambda module: catalog.star_names(module, self._api or 1),
                lambda module, level: self._neighbour(path, module, level),
            )
            self._open.add(key)
            walker.walk(source.body)
            self._open.remove(key)
            if path.name == "setup.py":
                source.findings += pins.in_setup(source.body)
            source.body = []
            self._read[key] = _Program(source, walker)
        return self._read[key]

    def find(self, importer: Path, module: str, level: int) -> Path | None:
        """Looks beside the importer, then in the folders above it that are being checked."""
        above = list(importer.absolute().parents)
        inside = [folder for folder in above[1:] if any(map(folder.is_relative_to, self._roots))]
        folders = above[level - 1 : level] if level else [above[0], *inside, *self._roots]
        return next((path for folder in folders for path in guess.files_of(folder, module)), None)

    def _neighbour(self, importer: Path, module: str, level: int) -> Bindings | None:
        path = self.find(importer, module, level)
        if path is None or os.path.realpath(path) in self._open or len(self._open) > _MAX_IMPORT_DEPTH:
            return None
        try:
            return self.program(path).walker.names
        except (Unreadable, OSError):
            return None


def check(paths: Iterable[Path], api: int | None = None) -> Report:
    paths = list(paths)
    reader = _Reader(api, [path.absolute() for path in paths if path.is_dir()])
    found: dict[str, list[Finding]] = {}
    programs: dict[str, _Program] = {}
    for file in files.find(paths):
        name = str(file.path)
        try:
            if file.kind in _PROGRAMS:
                programs[name] = reader.program(file.path, file.kind)
            found[name] = list(_without_names(file))
        except Unreadable as error:
            found[name] = [unread(*error.args)]
        except OSError as error:
            found[name] = [unread(error.strerror or str(error), "Make it readable, or remove it.")]

    candidates = dict.fromkeys(programs, [api]) if api else _guess_apis(programs, reader)
    assigned = {path for program in programs.values() for path in program.walker.assigned}
    apis: dict[str, int | None] = dict.fromkeys(found)
    for name, program in programs.items():
        apis[name], judged = _judged(program, candidates[name], assigned)
        every = [*program.source.findings, *program.walker.findings, *judged]
        found[name] = [program.source.located(each) for each in sorted(every, key=lambda x: x.line or 0)]
    placed = [dataclasses.replace(each, file=name) for name in found for each in found[name]]
    return Report(list(dict.fromkeys(placed)), apis)


def _without_names(file: File) -> Iterator[Finding]:
    if file.kind == "graph":
        yield from graphs.in_graph(file)
    elif file.kind == "unknown":
        raise Unreadable("its name is not that of a program, a graph or a list of packages", "Rename it.")
    elif file.kind in _TEXT_CHECKS:
        try:
            text = files.decode(files.read(file.path, sources.MAX_CODE))
        except Unreadable:
            if file.named or file.kind != "conda":  # Most YAML is data.
                raise
        else:
            yield from _TEXT_CHECKS[file.kind](text)


def _reached(starts: Iterable[str], edges: Mapping[str, list[str]]) -> set[str]:
    found, pending = set(), list(starts)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += edges[name]
    return found


def _guess_apis(programs: dict[str, _Program], reader: _Reader) -> dict[str, list[int]]:
    """The apis that each file may be for, the likeliest first. A folder may hold programs for both.

    As in `tfcompat run`, a program is a file with all that it imports, and one sign of 1 settles it.
    """
    by_path = {os.path.realpath(name): name for name in programs}
    imports: dict[str, list[str]] = {name: [] for name in programs}
    importers: dict[str, list[str]] = {name: [] for name in programs}
    for name, program in programs.items():
        for module, level in program.walker.imports:
            path = reader.find(Path(name), module, level)
            if path and (other := by_path.get(os.path.realpath(path))):
                imports[name].append(other)
                importers[other].append(name)

    def sharing_a_program(wanted: Callable[[_Program], bool]) -> set[str]:
        starts = [name for name, program in programs.items() if wanted(program)]
        return _reached(_reached(starts, importers), imports)

    ones, twos = sharing_a_program(lambda x: x.sign == 1), sharing_a_program(lambda x: x.sign == 2)
    apis = dict.fromkeys(programs, [2] if twos and not ones else [1, 2] if twos - ones else [1])
    apis |= dict.fromkeys(twos, [2, 1] if ones else [2]) | dict.fromkeys(ones, [1])
    apis |= dict.fromkeys(sharing_a_program(lambda x: x.chosen_api == 2), [2])
    return apis | dict.fromkeys(sharing_a_program(lambda x: x.chosen_api == 1), [1])


def _judged(program: _Program, apis: list[int], assigned: set[catalog.Path]) -> tuple[int, list[Finding]]:
    """Takes the api that lacks the fewest of the file's names."""
    results = [(api, list(names.judge(program.walker.uses, api, assigned))) for api in apis]
    return min(results, key=lambda result: sum(x.kind in ("other-api", "argument") for x in result[1]))
