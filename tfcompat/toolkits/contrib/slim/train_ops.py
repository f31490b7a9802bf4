"""slim's spelling of `create_train_op`."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.scopes import name_scope
from tfcompat.toolkits.contrib.training import train_ops


def add_gradients_summaries(grads_and_vars: Any) -> list[Any]:
    return train_ops.summarize_gradients_as(grads_and_vars, "/")


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = train_ops.USE_GLOBAL_STEP,
    update_ops: Any = None,
    variables_to_train: Any = None,
    clip_gradient_norm: Any = 0,
    summarize_gradients: bool = False,
    gate_gradients: int = 1,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    gradient_multipliers: Any = None,
    check_numerics: bool = True,
) -> Any:
    """Gradients are multiplied first and clipped after."""
    options = {
        key: value
        for key, value in locals().items()
        if key not in ("clip_gradient_norm", "gradient_multipliers")
    }

    def transform(pairs: train_ops.Pairs) -> train_ops.Pairs:
        if gradient_multipliers:
            with name_scope("multiply_grads"):
                pairs = train_ops.multiply_gradients(pairs, gradient_multipliers)
        if clip_gradient_norm > 0:
            with name_scope("clip_grads"):
                pairs = train_ops.clip_gradient_norms(pairs, clip_gradient_norm)
        return pairs

    return train_ops.create_train_op(**options, transform_grads_fn=transform)
