"""What the forest's ops read from their `params` and `input_spec` attrs."""

from __future__ import annotations

import functools
import re
from typing import Any

import numpy as np

from tfcompat.framework import protos
from tfcompat.framework.locations import unsupported
from tfcompat.framework.text import as_str

MAX_CANDIDATES = 100_000


@functools.lru_cache(256)
def parsed(params: str | bytes) -> Any:
    data = params.encode("utf-8", "surrogateescape") if isinstance(params, str) else params
    settings = protos.TensorForestParams.FromString(data)
    for what, is_asked in {
        "a split_finish_name other than 'basic'": settings.finish_type.type,
        "a split_pruning_name other than 'none'": settings.pruning_type.type,
        "a model_name other than 'all_dense' or 'all_sparse'": max(settings.leaf_type, settings.stats_type)
        > 2,
        "a test other than 'less' or 'less_or_equal'": settings.inequality_test_type > 1,
        "collection_type": settings.collection_type,
        "collate_examples": settings.collate_examples,
        "drop_final_class": settings.drop_final_class,
        "initialize_average_splits": settings.initialize_average_splits,
        "use_running_stats_method": settings.use_running_stats_method,
    }.items():
        if is_asked:
            raise unsupported(f"{what} in tensor_forest")
    if settings.num_outputs < 1:
        raise ValueError(f"A forest needs num_classes of at least 1, not {settings.num_outputs}.")
    return settings


def at_depth(setting: Any, depth: int) -> float:
    match setting.WhichOneof("ParamType"):
        case "linear":
            line = setting.linear
            return min(max(depth * line.slope + line.y_intercept, line.min_val), line.max_val)
        case "exponential":
            curve = setting.exponential
            with np.errstate(all="ignore"):
                return curve.bias + curve.multiplier * np.power(curve.base, curve.depth_multiplier * depth)
        case "threshold":
            step = setting.threshold
            return step.on_value if depth >= step.threshold else step.off_value
    return setting.constant_value


@functools.lru_cache(256)
def categorical_columns(input_spec: str | bytes) -> np.ndarray:
    """For each column of the data, whether its values are categories and have no order."""
    groups = re.findall(r"original_type: (\d) size: (\d{1,8})\}", as_str(input_spec).rpartition("sparse:")[0])
    return np.repeat([kind == "1" for kind, _ in groups], [int(size) for _, size in groups]).astype(bool)
