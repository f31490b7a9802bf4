"""Calls a function that needs 64-bit types from JAX code that has them switched off.

A scope around tracing is not enough, since JAX lowers and transposes after the scope has ended. So the
function is one primitive, and each of its rules opens the scope again. Arguments and results are 32-bit.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive, jaxpr_as_fun
from jax.interpreters import ad, batching, mlir

from tfcompat.framework.call import Array
from tfcompat.runtime.lowering import stage, tracing_scope

_wide = Primitive("tfcompat")
_wide.multiple_results = True


class _Traced:
    """Hides the trace from JAX, which would otherwise look into it with its own settings."""

    def __init__(self, closed: Any) -> None:
        self.results, self.function = closed.out_avals, jaxpr_as_fun(closed)
        self.jitted = jax.jit(self.function)

    def __repr__(self) -> str:
        return "<64-bit function>"


def call(function: Callable[..., list[Array]], *arguments: Array) -> list[Array]:
    with tracing_scope():
        _, closed = stage(function, *map(jax.typeof, arguments))
    return _wide.bind(*arguments, traced=_Traced(closed))


@_wide.def_impl
def _run(*arguments: Array, traced: _Traced) -> list[Array]:
    with tracing_scope():
        return traced.jitted(*arguments)


def _lower(context: Any, *arguments: Any, traced: _Traced) -> Any:
    with tracing_scope():
        return mlir.lower_fun(traced.function, multiple_results=True)(context, *arguments)


def _batch(arguments: Sequence[Array], axes: Sequence[Any], *, traced: _Traced) -> Any:
    return call(jax.vmap(traced.function, tuple(axes)), *arguments), [0] * len(traced.results)


def _varying(function: Callable[..., list[Array]], moves: Sequence[bool], fixed: Sequence[Array]) -> Any:
    """`function` of just the arguments that move."""

    def partial(*moving: Array) -> list[Array]:
        sources = iter(fixed), iter(moving)
        return function(*[next(sources[is_moving]) for is_moving in moves])

    return partial


def _pick(items: Sequence[Any], flags: Sequence[bool], wanted: bool = True) -> list[Any]:
    return [item for item, flag in zip(items, flags, strict=True) if flag == wanted]


def _derive(primals: Sequence[Array], tangents: Sequence[Any], *, traced: _Traced) -> Any:
    moves = [type(tangent) is not ad.Zero for tangent in tangents]
    inexact = [jnp.issubdtype(result.dtype, np.inexact) for result in traced.results]

    def derivative(*arguments: Array) -> list[Array]:
        at, along = arguments[: len(moves)], arguments[len(moves) :]
        function = _varying(traced.function, moves, _pick(at, moves, False))
        return _pick(jax.jvp(function, _pick(at, moves), list(along))[1], inexact)

    changes = iter(call(derivative, *primals, *_pick(tangents, moves)))
    return _wide.bind(*primals, traced=traced), [
        next(changes) if flag else ad.Zero(result.to_tangent_aval())
        for result, flag in zip(traced.results, inexact, strict=True)
    ]


def _transpose(cotangents: Sequence[Any], *arguments: Any, traced: _Traced) -> list[Any]:
    linear = [ad.is_undefined_primal(argument) for argument in arguments]
    known, kinds = _pick(arguments, linear, False), [x.aval for x in _pick(arguments, linear)]
    given = [type(cotangent) is not ad.Zero for cotangent in cotangents]

    def transposed(*values: Array) -> list[Array]:
        function = _varying(traced.function, linear, values[: len(known)])
        zeros = [jnp.zeros(kind.shape, kind.dtype) for kind in kinds]
        return list(jax.vjp(lambda *xs: _pick(function(*xs), given), *zeros)[1](list(values[len(known) :])))

    results = iter(call(transposed, *known, *_pick(cotangents, given)))
    return [next(results) if flag else None for flag in linear]


_wide.def_abstract_eval(lambda *_, traced: [result.update(weak_type=False) for result in traced.results])
mlir.register_lowering(_wide, _lower)
batching.primitive_batchers[_wide] = _batch
ad.primitive_jvps[_wide] = _derive
ad.primitive_transposes[_wide] = _transpose
