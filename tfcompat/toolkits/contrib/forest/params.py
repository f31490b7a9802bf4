"""A forest's hyperparameters, and their form in the attrs of its ops."""

from __future__ import annotations

import math
import random
from typing import Any, Self

from tfcompat.formats import file_io
from tfcompat.framework import protos
from tfcompat.ops.forest import settings

# Each gives the kinds of leaf and of statistics.
CLASSIFICATION_LEAF_MODEL_TYPES = {"all_dense": (0, 0), "all_sparse": (1, 1), "sparse_then_dense": (3, 3)}
REGRESSION_MODEL_TYPE = (2, 2, 0)
FINISH_TYPES = {"basic": 0, "hoeffding": 2, "bootstrap": 3}
PRUNING_TYPES = {"none": 0, "half": 1, "quarter": 2, "10_percent": 3, "hoeffding": 4}
SPLIT_TYPES = {"less_or_equal": 0, "less": 1}
_FLAGS = """collate_examples checkpoint_stats use_running_stats_method initialize_average_splits
    inference_tree_paths""".split()


class ForestHParams:
    """`num_classes` and `num_features` are required. `regression` and `base_random_seed` may be given.

    `max_fertile_nodes`, `valid_leaf_threshold` and `dominate_method` are kept and unused, as in TensorFlow.
    """

    def __init__(
        self,
        num_trees: int = 100,
        max_nodes: int = 10000,
        bagging_fraction: float = 1.0,
        num_splits_to_consider: Any = 0,
        feature_bagging_fraction: float = 1.0,
        max_fertile_nodes: int = 0,
        split_after_samples: Any = 250,
        valid_leaf_threshold: int = 1,
        dominate_method: str = "bootstrap",
        dominate_fraction: Any = 0.99,
        model_name: str = "all_dense",
        split_finish_name: str = "basic",
        split_pruning_name: str = "none",
        prune_every_samples: Any = 0,
        early_finish_check_every_samples: Any = 0,
        collate_examples: bool = False,
        checkpoint_stats: bool = False,
        use_running_stats_method: bool = False,
        initialize_average_splits: bool = False,
        inference_tree_paths: bool = False,
        param_file: Any = None,
        split_name: str = "less_or_equal",
        **kwargs: Any,
    ) -> None:
        given = {name: value for name, value in locals().items() if name not in ("self", "kwargs")}
        vars(self).update(given, **kwargs)

    def values(self) -> dict[str, Any]:
        return vars(self)

    def fill(self) -> Self:
        """Works out the settings that follow from the others."""
        p: Any = self
        classes, features = p.num_classes, p.num_features
        p.regression = getattr(p, "regression", False)
        p.base_random_seed = getattr(p, "base_random_seed", 0)
        p.num_outputs, p.num_output_columns = classes if p.regression else 1, classes + 1
        p.num_splits_to_consider = p.num_splits_to_consider or min(max(math.isqrt(features), 10), 1000)
        p.bagged_num_features, p.bagged_features = int(p.feature_bagging_fraction * features), None
        if p.feature_bagging_fraction < 1:
            p.bagged_features = [
                random.sample(range(features), p.bagged_num_features) for _ in range(p.num_trees)
            ]
        kinds = REGRESSION_MODEL_TYPE if p.regression else CLASSIFICATION_LEAF_MODEL_TYPES[p.model_name]
        p.leaf_model_type, p.stats_model_type = kinds[:2]
        p.finish_type = FINISH_TYPES["basic" if p.regression else p.split_finish_name]
        p.pruning_type, p.split_type = PRUNING_TYPES[p.split_pruning_name], SPLIT_TYPES[p.split_name]
        return self


def parse_number_or_string_to_proto(proto: Any, param: Any) -> None:
    """A string that is no number is a DepthDependentParam in text form."""
    from google.protobuf import text_format

    try:
        proto.constant_value = float(param)
    except ValueError:
        text_format.Merge(param, proto)


def build_params_proto(params: Any) -> Any:
    from google.protobuf import text_format

    proto = protos.TensorForestParams(
        num_trees=params.num_trees,
        max_nodes=params.max_nodes,
        is_regression=params.regression,
        num_outputs=params.num_classes,
        num_features=params.num_features,
        leaf_type=params.leaf_model_type,
        stats_type=params.stats_model_type,
        pruning_type={"type": params.pruning_type},
        finish_type={"type": params.finish_type},
        inequality_test_type=params.split_type,
        **{name: getattr(params, name) for name in _FLAGS},
    )
    for field, value in [
        (proto.pruning_type.prune_every_samples, params.prune_every_samples),
        (proto.finish_type.check_every_steps, params.early_finish_check_every_samples),
        (proto.split_after_samples, params.split_after_samples),
        (proto.num_splits_to_consider, params.num_splits_to_consider),
        (proto.dominate_fraction, params.dominate_fraction),
    ]:
        parse_number_or_string_to_proto(field, value)
    if params.param_file:
        text_format.Merge(file_io.read_file_to_string(params.param_file), proto)
    return proto


def serialized(params: Any) -> bytes:
    """Refuses what the ops do not support, while the user's line is still at hand."""
    data = build_params_proto(params).SerializeToString()
    settings.parsed(data)
    return data
