"""`create_train_op`, and the changes to gradients that it can apply."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import checks, control, math, state, summary
from tfcompat.framework import scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.toolkits.platform import tf_logging
from tfcompat.training.global_step import get_or_create_global_step

Pairs = list[tuple[Any, Any]]  # Gradients with their variables.
USE_GLOBAL_STEP = 0  # None already means that no step is counted.


def values_of(gradient: Any) -> Any:
    return gradient.values if isinstance(gradient, IndexedSlices) else gradient


def with_values(gradient: Any, change: Callable[[Any], Any]) -> Any:
    """Changes a gradient's values, and leaves a sparse one sparse."""
    if isinstance(gradient, IndexedSlices):
        return IndexedSlices(change(gradient.values), gradient.indices, gradient.dense_shape)
    return None if gradient is None else change(gradient)


def scaled(gradient: Any, factor: Any) -> Any:
    return with_values(
        gradient,
        lambda values: (
            values * math.cast(convert_to_tensor(factor, preferred_dtype=values.dtype), values.dtype)
        ),
    )


def clip_gradient_norms(gradients_to_variables: Any, max_norm: Any) -> Pairs:
    """Clips each gradient by its own norm."""
    return [
        (with_values(gradient, lambda values: math.clip_by_norm(values, max_norm)), variable)
        for gradient, variable in gradients_to_variables
    ]


def clip_gradient_norms_fn(max_norm: Any) -> Callable[[Any], Pairs]:
    return lambda gradients_to_variables: clip_gradient_norms(gradients_to_variables, max_norm)


def multiply_gradients(grads_and_vars: Any, gradient_multipliers: Any) -> Pairs:
    """The keys of `gradient_multipliers` are variables or the names of their ops."""
    if not isinstance(grads_and_vars, list):
        raise ValueError("`grads_and_vars` must be a list.")
    if not gradient_multipliers or not isinstance(gradient_multipliers, dict):
        raise ValueError("`gradient_multipliers` must be a dict that is not empty.")
    pairs = []
    for gradient, variable in grads_and_vars:
        factor = gradient_multipliers.get(variable, gradient_multipliers.get(variable.op.name))
        if factor is not None and gradient is None:
            raise ValueError(f"Requested multiple of `None` gradient, for {variable.op.name}.")
        pairs.append((gradient if factor is None else scaled(gradient, factor), variable))
    return pairs


def summarize_gradients_as(pairs: Any, joint: str) -> list[Any]:
    made = []
    for gradient, variable in pairs:
        if gradient is None:
            tf_logging.info("Var %s has no gradient", variable.op.name)
            continue
        tag, values = f"{variable.op.name}{joint}gradient", values_of(gradient)
        made += [summary.histogram(tag, values), summary.scalar(f"{tag}_norm", math.global_norm([values]))]
    return made


def add_gradients_summaries(grads_and_vars: Any) -> list[Any]:
    return summarize_gradients_as(grads_and_vars, "_")


def _after_updates(loss: Any, update_ops: Any) -> Any:
    known = scopes.get_collection(GraphKeys.UPDATE_OPS)
    updates = known if update_ops is None else list(update_ops)
    if set(map(id, known)) - set(map(id, updates)):
        tf_logging.warning("The update_ops of create_train_op leave out some of GraphKeys.UPDATE_OPS")
    if not updates:
        return loss
    with scopes.control_dependencies(updates):
        barrier = control.no_op(name="update_barrier")
    return control.with_dependencies([barrier], loss)


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = USE_GLOBAL_STEP,
    update_ops: Any = None,
    variables_to_train: Any = None,
    transform_grads_fn: Any = None,
    summarize_gradients: bool = False,
    gate_gradients: int = 1,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    check_numerics: bool = True,
) -> Any:
    """Returns the loss, as a tensor that runs the update ops and takes a step."""
    if global_step is USE_GLOBAL_STEP:
        global_step = get_or_create_global_step()
    loss, trainable = _after_updates(total_loss, update_ops), state.trainable_variables()
    variables = trainable if variables_to_train is None else list(variables_to_train)
    frozen = [each.name for each in variables if not each.trainable and not any(each is v for v in trainable)]
    if frozen or not variables:
        raise AssertionError(
            f"These variables are not trainable: {frozen}" if frozen else "No variables to train"
        )
    pairs = optimizer.compute_gradients(
        loss,
        variables,
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
    )
    pairs = transform_grads_fn(pairs) if transform_grads_fn else pairs
    if summarize_gradients:
        with scopes.name_scope("summarize_grads"):
            add_gradients_summaries(pairs)
    step = optimizer.apply_gradients(pairs, global_step=global_step)
    with scopes.name_scope("train_op"):
        checked = checks.check_numerics(loss, "LossTensor is inf or nan") if check_numerics else loss
        train_op = control.with_dependencies([step], checked)
    scopes.add_to_collection(GraphKeys.TRAIN_OP, train_op)
    return train_op
