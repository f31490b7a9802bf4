"""Traces scheduled blocks as the program of one device, inside `shard_map`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework.call import Array
from tfcompat.ops.backend import jnp, lax
from tfcompat.runtime.spmd.meshes import AXIS
from tfcompat.runtime.spmd.schedule import Block, Shared, Solo, Sum, Twins, is_literal, variables


def _apply(equation: Any, operands: Sequence[Array]) -> list[Array]:
    primitive = equation.primitive
    results = primitive.bind(*operands, **primitive.get_bind_params(equation.params))
    return results if primitive.multiple_results else [results]


def _constant(literal: Any) -> np.ndarray:
    return np.asarray(literal.val, literal.aval.dtype)


class Emitter:
    """Each variable has a traced value, which is right on its lane's device, or on all if it has no lane."""

    def __init__(self) -> None:
        self._values: dict[Any, tuple[Array, int | None]] = {}
        self._gathered: dict[int, Array] = {}
        self._index = lax.axis_index(AXIS)

    def define(self, variable: Any, value: Array, lane: int | None = None) -> None:
        self._values[variable] = value, lane

    def home(self, atom: Any) -> int | None:
        return None if is_literal(atom) else self._values[atom][1]

    def on(self, atom: Any, lane: int | None) -> Array:
        """A value that is right on `lane`, or everywhere for None."""
        if is_literal(atom):
            return _constant(atom)
        value, home = self._values[atom]
        if home is None or home == lane or not np.prod(atom.aval.shape):
            return value
        if id(value) not in self._gathered:
            self._gathered[id(value)] = lax.all_gather(value, AXIS)
        return self._gathered[id(value)][home]

    def across(self, atoms: Sequence[Any]) -> Array:
        """A value that is `atoms[lane]` on each lane."""
        values = [self.on(atom, lane) for lane, atom in enumerate(atoms)]
        if all(value is values[0] for value in values):
            return values[0]
        if all(map(is_literal, atoms)) and len({value.tobytes() for value in values}) == 1:
            return values[0]
        return lax.select_n(self._index, *values)

    def run(self, block: Block) -> None:
        match block:
            case Shared(equation):
                results = _apply(equation, [self.on(atom, None) for atom in equation.invars])
                for variable, result in zip(equation.outvars, results, strict=True):
                    self.define(variable, result)
            case Sum(terms, (total,)):
                term = self.across(terms)
                self.define(total, lax.psum(term, AXIS) if term.size else term)
            case Twins(equations):
                columns = zip(*[equation.invars for equation in equations], strict=True)
                results = _apply(equations[0], [self.across(column) for column in columns])
                for lane, equation in enumerate(equations):
                    for variable, result in zip(equation.outvars, results, strict=True):
                        self.define(variable, result, lane)
            case Solo():
                self._run_solo(block)

    def _run_solo(self, block: Solo) -> None:
        # All devices take part in a transfer, so the operands are fetched outside the branch.
        taken = [x for equation in block.equations for x in variables(equation.invars) if x in self._values]
        values = {x: self.on(x, block.lane) for x in dict.fromkeys(taken)}

        def work() -> list[Array]:
            for equation in block.equations:
                operands = [_constant(x) if is_literal(x) else values[x] for x in equation.invars]
                values.update(zip(equation.outvars, _apply(equation, operands), strict=True))
            return [values[x] for x in block.results]

        def rest() -> list[Array]:
            return [jnp.zeros(x.aval.shape, x.aval.dtype) for x in block.results]

        for variable, result in zip(
            block.results, lax.cond(self._index == block.lane, work, rest), strict=True
        ):
            self.define(variable, result, block.lane)
