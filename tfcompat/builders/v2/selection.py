"""The largest entries along an axis, and monotone fits."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import array, nn
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import name_scope

ApproxTopK = collections.namedtuple("ApproxTopK", "values indices")


def swapped_with_last(x: Any, axis: int) -> Any:
    if axis == -1:
        return x
    order = list(range(len(x.shape)))
    if not -len(order) <= axis < len(order):
        raise ValueError(f"axis {axis} is not in [{-len(order)}, {len(order)})")
    order[axis], order[-1] = order[-1], order[axis]
    return array.transpose(x, order)


def approx_top_k(
    input: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    is_max_k: bool = True,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> ApproxTopK:
    """The result is exact, so it meets any recall, whatever the size of the input."""
    if not aggregate_to_topk:
        raise unsupported("`aggregate_to_topk=False`")
    if not 0 < recall_target <= 1:
        raise ValueError(f"recall_target must be in (0, 1], not {recall_target}")
    with name_scope(name, "ApproxTopK", [input]):
        x = swapped_with_last(convert_to_tensor(input), reduction_dimension)
        values, indices = nn.top_k(x if is_max_k else -x, k)
        parts = values if is_max_k else -values, indices
        return ApproxTopK(*[swapped_with_last(part, reduction_dimension) for part in parts])


def _extreme(is_max_k: bool) -> Any:
    def approximate(
        operand: Any,
        k: int,
        reduction_dimension: int = -1,
        recall_target: float = 0.95,
        reduction_input_size_override: int = -1,
        aggregate_to_topk: bool = True,
        name: str | None = None,
    ) -> ApproxTopK:
        sizes = reduction_input_size_override, aggregate_to_topk
        return approx_top_k(operand, k, reduction_dimension, recall_target, is_max_k, *sizes, name)

    return approximate


approx_max_k, approx_min_k = _extreme(True), _extreme(False)


def isotonic_regression(inputs: Any, decreasing: bool = True, axis: int = -1) -> tuple[Any, Any]:
    x = swapped_with_last(convert_to_tensor(inputs), axis)
    kind = x.dtype if x.dtype.is_floating else dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
    fitted, segments = raw.IsotonicRegression(x if decreasing else -x, output_dtype=kind)
    return swapped_with_last(fitted if decreasing else -fitted, axis), swapped_with_last(segments, axis)
