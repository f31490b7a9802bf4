"""Judges each use of a TensorFlow name."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Collection, Iterable, Iterator
from types import ModuleType

from tfcompat.cli.checks import calls, catalog, differences
from tfcompat.cli.checks.catalog import Lookup, Path
from tfcompat.cli.checks.findings import Finding, Level
from tfcompat.cli.checks.uses import Use
from tfcompat.namespaces import exclusions, finder, modules

_GUARDED = " (the program may be ready for that)"


def _is_tfcompats_own(path: Path) -> bool:
    import tfcompat

    name = path[1] if path[0] == "tfcompat" and path[1:] else "v2"
    return name != "v2" and name in {*vars(tfcompat), *tfcompat._OWN_FUNCTIONS, *finder.OWN_MODULES}


def judge(uses: Iterable[Use], api: int, assigned: Collection[Path]) -> Iterator[Finding]:
    """`assigned` is what the program adds to TensorFlow. Notes and absent packages are said once."""
    added = {catalog.settled(path, api) for path in assigned}
    said = set()
    for use in sorted(uses, key=lambda use: use.line):
        if not _is_tfcompats_own(use.path):
            for finding in _judged(use, api, added):
                is_once = finding.level == "note" or finding.kind == "package"
                key = finding.level, finding.message, is_once or finding.line
                if key not in said:
                    said.add(key)
                    yield finding


def _judged(use: Use, root_api: int, added: Collection[tuple[int, Path]]) -> Iterator[Finding]:
    api, path = catalog.settled(use.path, root_api)
    if use.path[0] == "tfcompat":
        root_api = catalog.settled(use.path[:2], root_api)[0]
    if any((api, path[:length]) in added for length in range(1, len(path) + 1)):
        return
    lookup = catalog.look_up(api, path, root_api)
    level: Level = "warning" if use.guarded else "error"
    name = ".".join(["tf", *use.path[2 if use.path[:2] == ("tfcompat", "v2") else 1 :]])
    if lookup.found < len(path):
        if len(use.path) - len(path) + lookup.found >= use.reported:
            kind, message, advice = _lack(name, api, path, lookup)
            yield Finding(level, kind, name, message + _GUARDED * use.guarded, advice, use.line)
        return
    if use.call and path and (order := calls.old_order(path[-1], use.call, api)):
        message = f"{name} {'is' if order[0] else 'seems to be'} called as before TensorFlow 1.0"
        yield Finding(level if order[0] else "warning", "old-order", name, message, order[1], use.line)
    elif use.call and (refusal := calls.refusal(lookup.value, use.call)):
        there = catalog.look_up(3 - api, path, 3 - api)
        fits = there.found == len(path) and there.value and not calls.refusal(there.value, use.call)
        advice = refusal[1] + f" The call is right for `--api {3 - api}`." * bool(fits)
        yield Finding(level, "argument", name, f"{name} {refusal[0]}", advice, use.line)
    given = {x.arg: x.value for x in use.call.keywords if x.arg} if use.call else {}
    keywords = {key for key, value in given.items() if not isinstance(value, ast.Constant) or value.value}
    for row in differences.applying(".".join(path) if path[:1] != ("keras",) else "", keywords):
        # A variable may hold None, which is not refused.
        is_certain = not isinstance(given.get(row.keyword or ""), ast.Name | ast.Attribute | ast.IfExp)
        row_level: Level = "note" if not row.refused else level if is_certain and use.call else "warning"
        kind, advice = "refused" if row.refused else "different", f"{row.advice} See {row.page}."
        yield Finding(row_level, kind, name, f"{name} {row.text}", advice, use.line)


def _lack(name: str, api: int, path: Path, lookup: Lookup) -> tuple[str, str, str]:
    """The kind of finding, its message and its advice."""
    known, absent = path[: lookup.found], path[lookup.found]
    if lookup.obstacle:
        return "package", f"tf.{'.'.join([*known, absent])} needs another package", lookup.obstacle
    if excluded := exclusions.covering(".".join(path)):
        kind = "custom-op" if excluded is exclusions.CUSTOM_OPS else "left-out"
        return kind, f"{name}: tfcompat leaves out {excluded.subject}", excluded.advice
    other, version = 3 - api, catalog.VERSIONS[api]
    there = catalog.look_up(other, path, other)
    if there.found == len(path) or there.obstacle:
        instead = f"write tf.compat.v{other}.{'.'.join(path)}"
        advice = f"Run with `--api {other}`" + (f", or {instead}." if path[0] != "contrib" else ".")
        return "other-api", f"{name} is in api {other}, and not in api {api}", advice
    owner = lookup.value
    module = owner._address.path if isinstance(owner, modules.Namespace) else ".".join(known)
    theirs = catalog.tensorflows(api, module)
    ours = [each for each in dir(owner) if each[:1] != "_"]
    close = [] if absent in theirs else difflib.get_close_matches(absent[:100], ours, 1, 0.8)
    # Contrib and the root have modules that can be imported, and are not attributes until then.
    is_listed = bool(theirs) and isinstance(owner, ModuleType) and absent[:1] != "_"
    may_be_module = known[:1] == ("contrib",) or (not known and lookup.found + 1 < len(path))
    is_known = absent in theirs or absent in catalog.tensorflows(other, module)
    if is_listed and not is_known and (close or not may_be_module):
        advice = f"Did you mean {close[0]}?" if close else "It is misspelt, or from another version."
        return "unknown", f"{name} is not in tfcompat, nor in TensorFlow {version}", advice
    advice = "Write it from other ops, or call NumPy through tf.numpy_function."
    if path[0] in ("python", "core") or not theirs:
        advice = "Use a public name of TensorFlow in its place, or copy the code into the program."
    return "missing", f"tfcompat lacks {name}", f"Did you mean {close[0]}?" if close else advice
