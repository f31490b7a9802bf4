"""Endless sources, and datasets that choose their elements at random."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, math, random
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import arguments, structure
from tfcompat.pipelines.datasets.dataset import DatasetV2, VariantDataset
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1, DatasetV1Adapter
from tfcompat.pipelines.datasets.transforms import Transformation, scan

_INDEX = TensorSpec([], dtypes.int64)
_SMOOTHING = 10  # The count that each class starts with, when the distribution is estimated.


def counter_v2(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Any:
    with name_scope("counter"):
        start, step = convert(start, dtype, "start"), convert(step, dtype, "step")
        return DatasetV2.from_tensors(0).repeat().apply(scan(start, lambda count, _: (count + step, count)))


def counter_v1(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Any:
    return DatasetV1Adapter(counter_v2(start, step, dtype))


class RandomDatasetV2(VariantDataset):
    def __init__(
        self, seed: Any = None, rerandomize_each_iteration: Any = None, name: str | None = None
    ) -> None:
        seeds = arguments.get_seed(seed)
        numbers = raw.RandomDataset(
            *seeds, rerandomize=bool(rerandomize_each_iteration), **structure.attrs(_INDEX)
        )
        super().__init__(numbers, _INDEX)


class RandomDatasetV1(RandomDatasetV2, DatasetV1):
    pass


def choose_from_datasets(
    datasets: Sequence[DatasetV2], choice_dataset: DatasetV2, stop_on_empty_dataset: bool = False
) -> Any:
    if not structure.are_compatible(choice_dataset.element_spec, _INDEX):
        raise TypeError("`choice_dataset` must be a dataset of scalar `tf.int64` tensors.")
    spec = datasets[0].element_spec
    for dataset in datasets[1:]:
        spec = structure.common_spec(spec, dataset.element_spec, "The datasets to choose from")
    return datasets[0]._make(
        "DirectedInterleaveDataset",
        choice_dataset._variant_tensor,
        [dataset._variant_tensor for dataset in datasets],
        spec=spec,
        sources=[choice_dataset, *datasets],
        stop_on_empty_dataset=stop_on_empty_dataset,
    )


def sample_from_datasets(
    datasets: Sequence[DatasetV2], weights: Any = None, seed: Any = None, stop_on_empty_dataset: bool = False
) -> Any:
    return sampled(datasets, weights, RandomDatasetV2(seed), stop_on_empty_dataset)


def sampled(
    datasets: Sequence[DatasetV2], weights: Any, words: DatasetV2, stop_on_empty_dataset: bool
) -> Any:
    def choose(logits: Any, seeds: Any) -> Any:
        return array.squeeze(raw.StatelessMultinomial(logits, 1, seeds), [0, 1])

    if isinstance(weights, DatasetV2):
        logits = weights.map(lambda *chances: array.reshape(math.log(chances, name="logits"), [1, -1]))
        choices = DatasetV2.zip((logits, words.batch(2))).map(choose)
        return choose_from_datasets(datasets, choices, stop_on_empty_dataset)
    fixed: Any = [[1.0] * len(datasets)]
    if weights is not None:
        weights = convert(weights, name="weights")
        if weights.dtype.base_dtype not in (dtypes.float32, dtypes.float64):
            raise TypeError(
                "`weights` must be convertible to a tensor of `tf.float32` or `tf.float64` elements."
            )
        if not weights.shape.is_compatible_with([len(datasets)]):
            raise ValueError("`weights` must be a vector of length `len(datasets)`.")
        known = constant_value(weights) if context.process.v2_behavior else None
        if known is not None and (known > 0).any() and not known.all():  # Or the others could never end.
            datasets = [dataset for dataset, weight in zip(datasets, known, strict=True) if weight]
            weights = convert(known[known != 0])
        fixed = array.expand_dims(math.log(weights, name="logits"), 0)
    if len(datasets) == 1:
        return datasets[0]
    return choose_from_datasets(
        datasets, words.batch(2).map(lambda seeds: choose(fixed, seeds)), stop_on_empty_dataset
    )


def _running_distribution(classes: Any, class_count: Any) -> Any:
    def count(seen: Any, label: Any) -> tuple[Any, Any]:
        seen = seen + array.one_hot(label, class_count, dtype=dtypes.int64)
        return seen, math.cast(math.truediv(seen, math.reduce_sum(seen)), dtypes.float32)

    return classes.apply(scan(array.fill([class_count], convert(_SMOOTHING, dtypes.int64)), count))


def _chances(have: Any, want: Any) -> tuple[Any, Any]:
    """The chance to keep an element of each class, and the share of the output that is taken unfiltered.

    The output mixes the plain input with a filtered copy, which needs none of the most plentiful class.
    """
    ratios = want / (have + 1.1754944e-38)
    least, most = math.reduce_min(ratios), math.reduce_max(ratios)
    return (ratios - least) / (most - least), least


def rejection_resample(
    class_func: Callable[..., Any], target_dist: Any, initial_dist: Any = None, seed: Any = None
) -> Transformation:
    def apply(dataset: Any) -> Any:
        want, classes = convert(target_dist, name="target_dist"), dataset.map(class_func)
        if initial_dist is None:
            have = _running_distribution(classes, want.shape.as_list()[0] or array.shape(want)[0])
            chances = have.map(lambda distribution: _chances(distribution, want))
        else:
            chances = dataset.from_tensors(
                _chances(convert(initial_dist, name="initial_dist"), want)
            ).repeat()
            if _are_equal(initial_dist, target_dist):
                return dataset.zip((classes, dataset))
        kept = (
            dataset.zip((classes, chances, dataset))
            .filter(
                lambda label, chance, _: random.random_uniform([], seed=seed) < array.gather(chance[0], label)
            )
            .map(lambda label, _, element: (label, element))
        )
        shares = chances.map(lambda _, unfiltered: [unfiltered, 1.0 - unfiltered])
        return sample_from_datasets([dataset.zip((classes, dataset)), kept], shares, seed)

    return apply


def _are_equal(first: Any, second: Any) -> bool:
    a, b = (constant_value(convert(x)) for x in (first, second))
    return a is not None and b is not None and bool(np.array_equal(a, b))
