"""`optimize_loss`: a training step with noise, clipping, decay and summaries."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, initializers, math, random, shape_checks, state, summary
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.tensor import Tensor
from tfcompat.toolkits.contrib.framework.variables import assert_or_get_global_step
from tfcompat.toolkits.contrib.training.train_ops import Pairs, scaled, values_of
from tfcompat.training.moving_averages import assign_moving_average
from tfcompat.training.optimizers import adam, adaptive, descent
from tfcompat.training.optimizers.base import Optimizer

OPTIMIZER_CLS_NAMES: dict[str, Any] = {
    "Adagrad": adaptive.AdagradOptimizer,
    "Adam": adam.AdamOptimizer,
    "Ftrl": adaptive.FtrlOptimizer,
    "Momentum": functools.partial(descent.MomentumOptimizer, momentum=0.9),
    "RMSProp": adaptive.RMSPropOptimizer,
    "SGD": descent.GradientDescentOptimizer,
}
OPTIMIZER_SUMMARIES = ["learning_rate", "loss", "gradients", "gradient_norm", "global_gradient_norm"]


def _rate(given: Any) -> Any:
    if given is None or (isinstance(given, Tensor) and given.shape.ndims == 0):
        return given
    if not isinstance(given, float) or given < 0:
        raise ValueError(
            f"Learning rate should be a 0d Tensor or a float that is not negative. Got {given!r}"
        )
    return state.get_variable("learning_rate", [], trainable=False, initializer=initializers.Constant(given))


def _optimizer(given: Any, rate: Any) -> Any:
    if isinstance(given, str) and given not in OPTIMIZER_CLS_NAMES:
        raise ValueError(
            f"Optimizer name should be one of {list(OPTIMIZER_CLS_NAMES)}, you provided {given}."
        )
    if isinstance(given, str) or (isinstance(given, type) and issubclass(given, Optimizer)):
        if rate is None:
            raise ValueError(f"Learning rate is None, but should be specified if optimizer is {given!r}.")
        kind: Any = OPTIMIZER_CLS_NAMES[given] if isinstance(given, str) else given
        return kind(learning_rate=rate)
    made = given if not callable(given) else given() if rate is None else given(rate)
    if not isinstance(made, Optimizer):
        raise ValueError(
            f"Unrecognized optimizer: expected a name, an Optimizer, or what makes one. Got {made!r}"
        )
    return made


def _noisy(gradient: Any, scale: Any) -> Any:
    if gradient is None:
        return None
    shape = gradient.dense_shape if isinstance(gradient, IndexedSlices) else gradient.shape
    return convert_to_tensor(gradient) + random.truncated_normal(shape) * scale


def _multiplied(pairs: Pairs, factors: Any) -> Pairs:
    found = [factors.get(variable, factors.get(variable.name)) for _, variable in pairs]
    return [(g if factor is None else scaled(g, factor), v) for (g, v), factor in zip(pairs, found)]


def _clipped(pairs: Pairs, clip: Any) -> Pairs:
    if callable(clip):
        return clip(pairs)
    if not isinstance(clip, float):
        raise ValueError(f"Unknown type {type(clip)} for clip_gradients: expected a float or a function")
    gradients, variables = zip(*pairs)
    return list(zip(math.clip_by_global_norm(gradients, clip)[0], variables))


def _summarize_each(pairs: Pairs, wanted: Any) -> None:
    for gradient, variable in pairs:
        label = variable.name.replace(":", "_")
        if gradient is not None and "gradients" in wanted:
            summary.histogram(f"gradients/{label}", values_of(gradient))
        if gradient is not None and "gradient_norm" in wanted:
            summary.scalar(f"gradient_norm/{label}", math.global_norm([values_of(gradient)]))


def _summarize_norm(tag: str, pairs: Pairs, wanted: Any) -> None:
    if "global_gradient_norm" in wanted or "gradient_norm" in wanted:
        summary.scalar(f"global_norm/{tag}", math.global_norm([gradient for gradient, _ in pairs]))


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: Any = None,
    gradient_multipliers: Any = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Any = None,
    update_ops: Any = None,
    variables: Any = None,
    name: Any = None,
    summaries: Any = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Any:
    """Returns the loss, as a tensor that takes the step."""
    loss = convert_to_tensor(loss)
    shape_checks.assert_scalar(loss)
    global_step = assert_or_get_global_step(None, global_step)
    wanted = ["loss", "learning_rate", "global_gradient_norm"] if summaries is None else summaries
    if unknown := set(wanted) - set(OPTIMIZER_SUMMARIES):
        raise ValueError(f"Summaries should be among {OPTIMIZER_SUMMARIES}, you provided {sorted(unknown)}.")
    with state.variable_scope(name, "OptimizeLoss", [loss, global_step]):
        updates = scopes.get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else list(update_ops)
        loss = control.with_dependencies(updates, loss) if updates else loss
        rate = _rate(learning_rate)
        if rate is not None and learning_rate_decay_fn is not None:
            if global_step is None:
                raise ValueError("global_step is required for learning_rate_decay_fn.")
            rate = learning_rate_decay_fn(rate, global_step)
            if "learning_rate" in wanted:
                summary.scalar("learning_rate", rate)
        chosen = _optimizer(optimizer, rate)
        variables = state.trainable_variables() if variables is None else variables
        pairs = chosen.compute_gradients(
            loss, variables, colocate_gradients_with_ops=colocate_gradients_with_ops
        )
        if gradient_noise_scale is not None:
            pairs = [(_noisy(gradient, gradient_noise_scale), variable) for gradient, variable in pairs]
        if gradient_multipliers is not None:
            pairs = _multiplied(pairs, gradient_multipliers)
        _summarize_norm("gradient_norm", pairs, wanted)
        pairs = pairs if clip_gradients is None else _clipped(pairs, clip_gradients)
        if "loss" in wanted:
            summary.scalar("loss", loss)
        _summarize_each(pairs, wanted)
        if clip_gradients is not None:
            _summarize_norm("clipped_gradient_norm", pairs, wanted)
        step = chosen.apply_gradients(
            pairs, global_step=global_step if increment_global_step else None, name="train"
        )
        return control.with_dependencies([step], loss)


def adaptive_clipping_fn(
    std_factor: float = 2.0,
    decay: float = 0.95,
    static_max_norm: Any = None,
    global_step: Any = None,
    report_summary: bool = False,
    epsilon: float = 1e-8,
    name: Any = None,
) -> Callable[[Pairs], Pairs]:
    """Shrinks gradients to the usual norm when their log norm is `std_factor` deviations above its mean."""

    def clip(pairs: Pairs) -> Pairs:
        norm, keep = math.global_norm([gradient for gradient, _ in pairs]), decay
        with state.variable_scope(name, "AdaptiveMaxNorm", [norm]):
            logarithm = math.log(norm + epsilon)
            if global_step is not None:  # Early steps forget faster.
                steps = math.cast(global_step, dtypes.float32)
                keep = math.minimum(decay, steps / (steps + 1.0))
            mean, square = (
                assign_moving_average(
                    state.get_variable(label, [], norm.dtype, initializers.Zeros(), trainable=False),
                    value,
                    keep,
                    False,
                )
                for label, value in (("mean", logarithm), ("sq_mean", math.square(logarithm)))
            )
            limit = math.exp(mean + std_factor * math.sqrt(math.maximum(epsilon, square - math.square(mean))))
        if report_summary:
            summary.scalar("global_norm/adaptive_max_gradient_norm", limit)
        factor = array.where(norm < limit, array.ones_like(norm), math.exp(mean) / norm)
        if static_max_norm is not None:
            factor = math.minimum(static_max_norm / norm, factor)
        return [(scaled(gradient, factor), variable) for gradient, variable in pairs]

    return clip
