"""Sampled losses, morphology and fractional pooling, as TensorFlow 2 spells them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import nn, random
from tfcompat.builders.nn import candidates
from tfcompat.builders.v2.signatures import REQUIRED, resigned

_SAMPLED = (
    "weights biases labels inputs num_sampled num_classes num_true sampled_values remove_accidental_hits"
)
nce_loss = resigned(candidates.nce_loss, f"{_SAMPLED} name", partition_strategy="div")
sampled_softmax_loss = resigned(
    candidates.sampled_softmax_loss, f"{_SAMPLED} seed name", partition_strategy="div"
)
batch_norm_with_global_normalization = resigned(
    nn.batch_norm_with_global_normalization,
    "input mean variance beta gamma variance_epsilon scale_after_normalization name",
    scale_after_normalization=REQUIRED,
)


def _require_channels_last(data_format: str) -> None:
    if data_format != "NHWC":
        raise ValueError(f"`data_format` values other than 'NHWC' are not supported, got {data_format!r}")


def dilation2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Any:
    _require_channels_last(data_format)
    return nn.dilation2d(input, filters, strides, dilations, padding, name)


def erosion2d(
    value: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Any:
    _require_channels_last(data_format)
    return nn.erosion2d(value, filters, strides, dilations, padding, name)


def _fractional(pool: Callable[..., Any]) -> Callable[..., Any]:
    def build(
        value: Any,
        pooling_ratio: Any,
        pseudo_random: bool = False,
        overlapping: bool = False,
        seed: int = 0,
        name: str | None = None,
    ) -> Any:
        if isinstance(pooling_ratio, int | float):
            pooling_ratio = [pooling_ratio]
        if len(pooling_ratio) < 3:
            pooling_ratio = [1.0, pooling_ratio[0], pooling_ratio[-1], 1.0]
        seeds = random.get_seed(seed) if seed else (0, 0)
        return pool(value, pooling_ratio, pseudo_random, overlapping, bool(seed), *seeds, name)

    build.__name__ = pool.__name__
    return build


fractional_avg_pool, fractional_max_pool = map(_fractional, (nn.fractional_avg_pool, nn.fractional_max_pool))
