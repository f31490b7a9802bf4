"""Sorts a jaxpr's equations into blocks that every device can step through together.

A lane is a position in the mesh. Equations that each lane has in the same form become one, which every
device runs on its own operands. Any pairing gives the right values; a good one compiles less.
"""

from __future__ import annotations

import collections
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.runtime.spmd.meshes import Place, marked_place


class Shared(NamedTuple):
    """Every device computes the same."""

    equation: Any


class Sum(NamedTuple):
    """Adds one term from each lane: an all-reduce."""

    invars: list[Any]
    outvars: list[Any]


class Twins(NamedTuple):
    """One equation for each lane, alike but for their operands."""

    equations: list[Any]


class Solo(NamedTuple):
    """Equations that only one lane has. The other devices skip them."""

    lane: int
    equations: list[Any]
    results: list[Any]  # The variables that are used elsewhere.


Block = Shared | Sum | Twins | Solo


def is_literal(atom: Any) -> bool:
    return hasattr(atom, "val")


def variables(atoms: Sequence[Any]) -> list[Any]:
    return [atom for atom in atoms if not is_literal(atom)]


def _kind(atom: Any) -> Hashable:
    return atom.aval.shape, atom.aval.dtype


def fingerprint(value: Any) -> Hashable:
    """Equal for two parameters only if either can stand for the other."""
    if hasattr(value, "eqns"):
        jaxpr = getattr(value, "jaxpr", value)
        numbers: dict[Any, int] = {}

        def atoms(some: Sequence[Any]) -> Hashable:
            return tuple(
                (
                    _kind(x),
                    fingerprint(np.asarray(x.val)) if is_literal(x) else numbers.setdefault(x, len(numbers)),
                )
                for x in some
            )

        head = fingerprint([np.asarray(x) for x in getattr(value, "consts", ())]), atoms(jaxpr.constvars)
        inputs = atoms(jaxpr.invars)
        body = tuple((_form(each), atoms(each.invars), atoms(each.outvars)) for each in jaxpr.eqns)
        return head, inputs, body, atoms(jaxpr.outvars)
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, list | tuple):
        return tuple(map(fingerprint, value))
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value).__name__, value


def _form(equation: Any) -> Hashable:
    parameters = equation.params
    if equation.primitive.name in ("custom_jvp_call", "custom_vjp_call"):  # Nothing differentiates it now.
        return equation.primitive, fingerprint(parameters["call_jaxpr"])
    return equation.primitive, tuple((name, fingerprint(parameters[name])) for name in sorted(parameters))


def _assign_lanes(jaxpr: Any, places: list[Place]) -> list[tuple[Any, int | None]]:
    """Each equation with its lane. An add that completes a sum over all the lanes gives way to a `Sum`."""
    lane_of = {place: lane for lane, place in enumerate(places)}
    lanes: dict[Any, int | None] = {}
    partial: dict[Any, dict[int | None, Any]] = {}
    placed: list[tuple[Any, int | None]] = []
    for equation in jaxpr.eqns:
        operands, name = variables(equation.invars), equation.primitive.name
        sources = {lanes.get(x) for x in operands} - {None}
        lane = lane_of.get(marked_place(equation))  # type: ignore[arg-type]
        if lane is None and len(sources) == 1:  # An op without a device goes where its inputs are.
            (lane,) = sources
        if name == "add" and len(operands) == 2 and _kind(operands[0]) == _kind(operands[1]):
            left, right = (partial.get(x) or {lanes.get(x): x} for x in operands)
            if left.keys().isdisjoint(right) and None not in (terms := left | right):
                if len(terms) == len(places):
                    equation, lane = Sum([terms[i] for i in range(len(places))], equation.outvars), None
                else:
                    partial[equation.outvars[0]] = terms
        lanes.update(dict.fromkeys(equation.outvars, lane))
        placed.append((equation, lane))
    return placed


def _needed(placed: list[tuple[Any, int | None]], results: Sequence[Any]) -> list[tuple[Any, int | None]]:
    live, kept = set(variables(results)), []
    for equation, lane in reversed(placed):
        if not live.isdisjoint(equation.outvars):
            live.update(variables(equation.invars))
            kept.append((equation, lane))
    return kept[::-1]


def _phases(placed: list[tuple[Any, int | None]]) -> list[dict[int | None, list[Any]]]:
    """In a phase the shared equations run first, and then each lane needs nothing from another."""
    made: dict[Any, tuple[int, int | None]] = {}
    phases: dict[int, dict[int | None, list[Any]]] = {}
    for equation, lane in placed:
        sources = [made[x] for x in variables(equation.invars) if x in made]
        number = max((phase + (home not in (None, lane)) for phase, home in sources), default=0)
        made.update(dict.fromkeys(equation.outvars, (number, lane)))
        phases.setdefault(number, {}).setdefault(lane, []).append(equation)
    return [phases[number] for number in sorted(phases)]


def _pair(phase: dict[int | None, list[Any]], count: int) -> list[list[tuple[int, Any]]]:
    """Groups the lanes' equations by their form, their producers' groups, and how many came before."""
    forms: dict[Hashable, int] = {}
    groups: dict[Hashable, list[tuple[int, Any]]] = {}
    for lane in range(count):
        seen: collections.Counter[int] = collections.Counter()
        origins: dict[Any, Hashable] = {}
        for equation in phase.get(lane, ()):
            operands = tuple((_kind(x), None if is_literal(x) else origins.get(x)) for x in equation.invars)
            form = forms.setdefault((_form(equation), operands), len(forms))
            seen[form] += 1
            groups.setdefault((form, seen[form]), []).append((lane, equation))
            origins.update({x: (form, seen[form], i) for i, x in enumerate(equation.outvars)})
    return [group for group in groups.values() if len(group) == count]


def schedule(jaxpr: Any, places: list[Place]) -> list[Block]:
    placed = _needed(_assign_lanes(jaxpr, places), jaxpr.outvars)
    uses = collections.Counter(x for equation, _ in placed for x in variables(equation.invars))
    uses.update(variables(jaxpr.outvars))
    blocks: list[Block] = []
    for phase in _phases(placed):
        blocks += [each if isinstance(each, Sum) else Shared(each) for each in phase.get(None, ())]
        twins = [Twins([equation for _, equation in group]) for group in _pair(phase, len(places))]
        paired = {id(equation) for block in twins for equation in block.equations}
        blocks += twins
        for lane in range(len(places)):
            if rest := [equation for equation in phase.get(lane, ()) if id(equation) not in paired]:
                inside = collections.Counter(x for equation in rest for x in variables(equation.invars))
                results = [x for equation in rest for x in equation.outvars if uses[x] > inside[x]]
                blocks.append(Solo(lane, rest, results))
    return blocks
