"""Counts a loop's iterations while tracing, by running just its counters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Call
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.bodies import Inner
from tfcompat.runtime.steps import Step, as_numpy

_LARGEST_COUNTER = 8


class Count(NamedTuple):
    iterations: int
    is_exact: bool  # Else it is a bound, and the loop may stop sooner.
    final: dict[int, np.ndarray]  # The counters at the end, by position among the loop variables.


def _is_counter(value: Any) -> bool:
    return type(value) is np.ndarray and value.size <= _LARGEST_COUNTER and value.dtype != object


def _evaluate(steps: Sequence[Step], values: dict[Any, Any], arrays: dict[Any, Any]) -> list[Step]:
    """Runs the steps whose inputs are in `values`, and returns them. `arrays` give shapes only."""
    call, ran = Call(), []
    for step in steps:
        known: list[Any] = [values.get(t) for t in step.inputs]
        if step.op_def.shape_only:
            known = [values.get(t, arrays.get(t)) for t in step.inputs]
        if step.op.type == "LogicalAnd" and any(x is not None for x in known):
            ran.append(step)  # One false side is enough.
            if any(x is not None and x.shape == () and not x for x in known):
                values[step.outputs[0]] = np.asarray(False)
            elif all(x is not None for x in known):
                values[step.outputs[0]] = np.asarray(known[0] & known[1])
        elif step.is_pure and all(x is not None for x in known) and all(d is not None for d in step.dtypes):
            if all((specs.size(t.sizes) or 0) <= _LARGEST_COUNTER for t in step.op.outputs):
                call.op = step.op
                step.output_shapes(known)
                values.update(
                    zip(step.outputs, map(as_numpy, step.apply(call, known), step.dtypes), strict=True)
                )
                ran.append(step)
        elif step.op.type in ("LogicalAnd", "Identity", "Squeeze"):
            ran.append(step)  # It may become known in a later iteration.
    return ran


def _needed(steps: Sequence[Step], wanted: set[Tensor]) -> list[Step]:
    kept = []
    for step in reversed(steps):
        if not wanted.isdisjoint(step.outputs):
            kept.append(step)
            wanted.update(step.inputs)
    return kept[::-1]


def count_iterations(
    cond: Inner,
    body: Inner,
    carried: Sequence[int],
    start: Sequence[Any],
    captured: dict[Any, Any],
    limit: int,
) -> Count | None:
    """None if the loop's end does not follow from known values within `limit` iterations."""
    known = {t: value for t, value in captured.items() if type(value) is np.ndarray}
    arrays = {t: value for t, value in captured.items() if hasattr(value, "shape")}
    for index, value in zip(carried, start, strict=True):
        if hasattr(value, "shape"):
            arrays[cond.body.parameters[index]] = arrays[body.body.parameters[index]] = value
    counters = {position: value for position, value in enumerate(start) if _is_counter(value)}

    def run(inner: Inner, steps: Sequence[Step]) -> tuple[dict[Any, Any], list[Step]]:
        values = known | {inner.body.parameters[carried[p]]: value for p, value in counters.items()}
        return values, _evaluate(steps, values, arrays)

    try:
        while True:  # A counter is a variable whose next value follows from counters.
            values, body_steps = run(body, body.steps)
            lost = [p for p in counters if not _is_counter(values.get(body.results[p]))]
            if not lost:
                break
            counters = {p: value for p, value in counters.items() if p not in lost}
        body_steps = _needed(body_steps, {body.results[p] for p in counters})
        cond_steps = _needed(run(cond, cond.steps)[1], {cond.results[0]})
        if not any(cond.body.parameters[carried[p]] in cond.sources for p in counters):
            limit = 0
        is_exact = True
        for iteration in range(limit + 1):
            goes_on = run(cond, cond_steps)[0].get(cond.results[0])
            if goes_on is not None and not goes_on:
                return Count(iteration, is_exact, counters if is_exact else {})
            is_exact = is_exact and goes_on is not None
            if not is_exact and not any(step.op.type == "LogicalAnd" for step in cond_steps):
                return None
            values = run(body, body_steps)[0]
            counters = {p: values[body.results[p]] for p in counters}
    except (errors.OpError, specs.ShapeError, KeyError, ValueError):
        pass  # Running the loop reports the fault, if it gets that far.
    return None
