"""Builds the ops that train a forest and that predict with it."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, control, math, random
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.toolkits.contrib.forest.data import ParseDataTensorOrDict, ParseLabelTensorOrDict
from tfcompat.toolkits.contrib.forest.params import serialized
from tfcompat.toolkits.contrib.forest.variables import ForestVariables, TreeVariables


def _data_inputs(dense: Any, sparse: Any) -> list[Any]:
    if sparse is not None:
        raise unsupported("sparse input to tensor_forest; use tf.sparse.to_dense")
    return [dense, np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0, np.int64)]


class RandomTreeGraphs:
    def __init__(self, variables: Any, params: Any, tree_num: int) -> None:
        self.variables, self.params, self.tree_num = variables, params, tree_num
        self._params = serialized(params)

    def training_graph(
        self,
        input_data: Any,
        input_labels: Any,
        random_seed: int,
        data_spec: Any,
        sparse_features: Any = None,
        input_weights: Any = None,
    ) -> Any:
        tree, stats = self.variables.tree, self.variables.stats
        if stats is None:
            raise ValueError("A forest that was made with training=False cannot be trained.")
        data = _data_inputs(input_data, sparse_features)
        targets = input_labels, np.zeros(0, np.float32) if input_weights is None else input_weights
        attrs = {"input_spec": data_spec.SerializeToString(), "params": self._params}
        leaves = raw.TraverseTreeV4(tree, *data, **attrs)
        update = raw.UpdateModelV4(tree, leaves, *targets, params=self._params)
        finished = raw.ProcessInputV4(tree, stats, *data, *targets, leaves, random_seed=random_seed, **attrs)
        with scopes.control_dependencies([update]):
            return raw.GrowTreeV4(tree, stats, finished, params=self._params)

    def inference_graph(self, input_data: Any, data_spec: Any, sparse_features: Any = None) -> Any:
        data, spec = _data_inputs(input_data, sparse_features), data_spec.SerializeToString()
        return raw.TreePredictionsV4(self.variables.tree, *data, input_spec=spec, params=self._params)

    def size(self) -> Any:
        return raw.TreeSize(self.variables.tree)

    def feature_usage_counts(self) -> Any:
        return raw.FeatureUsageCounts(self.variables.tree, params=self._params)


class RandomForestGraphs:
    def __init__(
        self,
        params: Any,
        tree_configs: Any = None,
        tree_stats: Any = None,
        device_assigner: Any = None,
        variables: Any = None,
        tree_variables_class: Any = TreeVariables,
        tree_graphs: Any = None,
        training: bool = True,
    ) -> None:
        self.params, self.device_assigner = params, device_assigner
        self.variables = variables or ForestVariables(
            params, device_assigner or "", training, tree_variables_class, tree_configs, tree_stats
        )
        builder = tree_graphs or RandomTreeGraphs
        self.trees = [builder(self.variables[number], params, number) for number in range(params.num_trees)]

    def _bagged(self, number: int, data: Any, spec: Any) -> tuple[Any, Any]:
        if not self.params.bagged_features:
            return data, spec
        columns = self.params.bagged_features[number]
        return array.gather(data, columns, axis=1), spec.only(columns)

    def get_all_resource_handles(self) -> list[Any]:
        held = [self.variables[number] for number in range(len(self.trees))]
        return [*(each.tree for each in held), *(each.stats for each in held)]

    def training_graph(
        self,
        input_data: Any,
        input_labels: Any,
        num_trainers: int = 1,
        trainer_id: int = 0,
        **tree_kwargs: Any,
    ) -> Any:
        """Of several trainers, each grows its own share of the trees."""
        data, _, spec = ParseDataTensorOrDict(input_data)
        labels, params = ParseLabelTensorOrDict(input_labels), self.params
        steps = []
        for number in range(*(params.num_trees * x // num_trainers for x in (trainer_id, trainer_id + 1))):
            seed = params.base_random_seed and params.base_random_seed + number
            (own_data, own_spec), own_labels, kwargs = (
                self._bagged(number, data, spec),
                labels,
                dict(tree_kwargs),
            )
            if params.bagging_fraction < 1:
                chances = random.random_uniform(array.shape(data)[:1], seed=seed)
                rows = array.where(chances < params.bagging_fraction)[:, 0]
                own_data, own_labels = array.gather(own_data, rows), array.gather(labels, rows)
                if kwargs.get("input_weights") is not None:
                    kwargs["input_weights"] = array.gather(kwargs["input_weights"], rows)
            steps.append(self.trees[number].training_graph(own_data, own_labels, seed, own_spec, **kwargs))
        return control.group(*steps, name="train")

    def inference_graph(self, input_data: Any, **inference_args: Any) -> tuple[Any, Any, Any]:
        """The mean of the trees' predictions, each example's path through each tree, and their variance."""
        data, _, spec = ParseDataTensorOrDict(input_data)
        results = [
            tree.inference_graph(*self._bagged(number, data, spec), **inference_args)
            for number, tree in enumerate(self.trees)
        ]
        each, paths = (array.stack(list(parts), 1) for parts in zip(*results))
        mean = math.divide(math.reduce_sum(each, 1), float(len(self.trees)), name="probabilities")
        return mean, paths, math.maximum(0.0, math.reduce_mean(each * each, 1) - mean * mean)

    def average_size(self) -> Any:
        return math.reduce_mean(math.cast(array.stack([tree.size() for tree in self.trees]), dtypes.float32))

    def training_loss(self, features: Any, labels: Any, name: str | None = "training_loss") -> Any:
        """Minus the trees' mean size, which falls for as long as they grow."""
        return math.negative(self.average_size(), name=name)

    def validation_loss(self, features: Any, labels: Any) -> Any:
        return self.training_loss(features, labels, None)

    def feature_importances(self) -> Any:
        counts = math.reduce_sum(array.stack([tree.feature_usage_counts() for tree in self.trees]), 0)
        return counts / math.reduce_sum(counts)
