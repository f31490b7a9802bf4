"""Learning rates that depend on the step. In eager mode each returns a function for the current rate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import pi
from typing import Any

from tfcompat.builders import array, checks, math, random
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert_n_to_tensor, convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.static_values import constant_value


def _now_or_later(rate: Callable[[], Any]) -> Any:
    return rate if context.executing_eagerly() else rate()


def _schedule(name: str, formula: Callable[..., Any], learning_rate: Any, global_step: Any) -> Any:
    """Calls `formula(rate, cast, scope)`, where `cast` converts to the dtype of the rate."""
    if global_step is None:
        raise ValueError(f"global_step is required for the schedule {name}.")

    def current() -> Any:
        with name_scope(name) as scope:
            rate = convert_to_tensor(learning_rate, name="initial_learning_rate")
            return formula(rate, lambda x: math.cast(x, rate.dtype.base_dtype), scope)

    return _now_or_later(current)


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    def formula(rate: Any, cast: Any, scope: str) -> Any:
        period, factor = cast(decay_steps), cast(decay_rate)
        periods = cast(global_step) / period
        return math.multiply(
            rate, math.pow(factor, math.floor(periods) if staircase else periods), name=scope
        )

    return _schedule(name or "ExponentialDecay", formula, learning_rate, global_step)


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    factor = math.exp(math.negative(decay_rate))
    return exponential_decay(learning_rate, global_step, decay_steps, factor, staircase, name)


def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    def formula(rate: Any, cast: Any, scope: str) -> Any:
        period, slope = cast(decay_steps), cast(decay_rate)
        periods = cast(global_step) / period
        periods = math.floor(periods) if staircase else periods
        return raw.RealDiv(
            rate, math.add(cast(convert_to_tensor(1)), math.multiply(slope, periods)), name=scope
        )

    return _schedule(name or "InverseTimeDecay", formula, learning_rate, global_step)


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Any:
    def formula(rate: Any, cast: Any, scope: str) -> Any:
        end, exponent, step, period = map(cast, (end_learning_rate, power, global_step, decay_steps))
        if cycle:  # The period stretches to the first of its multiples that reaches the step.
            period *= array.where(math.equal(step, 0), array.ones_like(step), math.ceil(step / period))
        else:
            step = math.minimum(step, decay_steps if isinstance(decay_steps, int | float) else period)
        done = step / period
        return math.add(math.multiply(rate - end, math.pow(1 - done, exponent)), end, name=scope)

    return _schedule(name or "PolynomialDecay", formula, learning_rate, global_step)


def _falling_cosine(half_turns: Any) -> Any:
    """From 1 at 0 to 0 at 1."""
    return 0.5 * (1.0 + math.cos(math.cast(convert_to_tensor(pi), half_turns.dtype) * half_turns))


def cosine_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, alpha: Any = 0.0, name: str | None = None
) -> Any:
    def formula(rate: Any, cast: Any, scope: str) -> Any:
        period = cast(decay_steps)
        cosine = _falling_cosine(math.minimum(cast(global_step), period) / period)
        return math.multiply(rate, (1 - alpha) * cosine + alpha)

    return _schedule(name or "CosineDecay", formula, learning_rate, global_step)


def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Any:
    def formula(rate: Any, cast: Any, scope: str) -> Any:
        floor, stretch, fade = cast(alpha), cast(t_mul), cast(m_mul)
        elapsed = cast(global_step) / cast(first_decay_steps)
        # The lengths of the periods are a geometric series, unless they are all equal.
        even = math.equal(stretch, 1.0)
        ratio = array.where(even, stretch + 1.0, stretch)
        restarts = math.floor(math.log(1.0 - elapsed * (1.0 - ratio)) / math.log(ratio))
        length = ratio**restarts
        done = (elapsed - (1.0 - length) / (1.0 - ratio)) / length
        restarts = array.where(even, math.floor(elapsed), restarts)
        done = array.where(even, elapsed - restarts, done)
        return math.multiply(rate, (1 - floor) * (fade**restarts * _falling_cosine(done)) + floor, name=scope)

    return _schedule(name or "SGDRDecay", formula, learning_rate, global_step)


def _linear_cosine(
    global_step: Any, decay_steps: Any, num_periods: Any, alpha: Any, beta: Any, noise: Any = None
) -> Callable[..., Any]:
    def formula(rate: Any, cast: Any, scope: str) -> Any:
        period = cast(decay_steps)
        step = math.minimum(cast(global_step), period)
        line = (period - step) / period
        if noise is not None:
            variance, decay = map(cast, noise)
            deviation = math.sqrt(variance / math.pow(1.0 + step, decay))
            line += random.random_normal(line.shape, stddev=deviation, dtype=line.dtype)
        cosine = _falling_cosine(2.0 * cast(num_periods) * (step / period))
        return math.multiply(rate, (cast(alpha) + line) * cosine + cast(beta), name=scope)

    return formula


def linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Any:
    formula = _linear_cosine(global_step, decay_steps, num_periods, alpha, beta)
    return _schedule(name or "LinearCosineDecay", formula, learning_rate, global_step)


def noisy_linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    initial_variance: Any = 1.0,
    variance_decay: Any = 0.55,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Any:
    noise = (initial_variance, variance_decay)
    formula = _linear_cosine(global_step, decay_steps, num_periods, alpha, beta, noise)
    return _schedule(name or "NoisyLinearCosineDecay", formula, learning_rate, global_step)


def _like_step(boundary: Any, dtype: dtypes.DType) -> Any:
    found = boundary.dtype.base_dtype
    if found is dtypes.int32 and dtype is dtypes.int64:  # Python's integers convert to int32.
        return math.cast(boundary, dtype)
    if found is not dtype:
        raise ValueError(f"Boundaries ({found!r}) must have the same dtype as x ({dtype!r}).")
    return boundary


def _one_piece_checks(passed: list[Any]) -> list[Any]:
    """With boundaries out of order, a step may fall into several pieces."""
    clashes = [math.logical_and(math.logical_not(first), second) for first, second in pairwise(passed)]
    message = "piecewise_constant: the step is in more than one piece; the boundaries must increase"
    return [checks.Assert(math.logical_not(math.reduce_any(clashes)), [message])]


def piecewise_constant(
    x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None
) -> Any:
    """`values[i]` up to and including `boundaries[i]`, and the last value after the last boundary."""
    edges, levels = convert_n_to_tensor(boundaries), convert_n_to_tensor(values)
    if len(edges) != len(levels) - 1:
        raise ValueError("The length of boundaries should be 1 less than the length of values")
    kinds = list(dict.fromkeys(level.dtype.base_dtype for level in levels))
    if len(kinds) > 1:
        raise ValueError(f"Values must have elements all with the same dtype ({kinds[0]!r} vs {kinds[1]!r}).")
    known = [constant_value(edge) for edge in edges]
    ordered = all(a is not None and b is not None and a <= b for a, b in pairwise(known))
    step_type = (x if hasattr(x, "get_shape") else convert_to_tensor(x)).dtype.base_dtype
    edges = [_like_step(edge, step_type) for edge in edges]

    def current() -> Any:
        with name_scope(name or "PiecewiseConstant"):
            step, result = convert_to_tensor(x), levels[0]
            passed = [step > edge for edge in edges]
            with control_dependencies([] if ordered else _one_piece_checks(passed)):
                for after, level in zip(passed, levels[1:], strict=True):
                    result = raw.Select(after, level, result)
            return result

    return _now_or_later(current)
