"""Classes of `dataset_ops` that libraries derive from, or construct in place of calling a method."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.pipelines.datasets.dataset import DatasetV2, VariantDataset


class DatasetSource(DatasetV2):
    """A dataset with no input."""


class UnaryDataset(DatasetV2):
    def __init__(self, input_dataset: DatasetV2, variant_tensor: Any) -> None:
        self._input_dataset = input_dataset
        super().__init__(variant_tensor)

    def _inputs(self) -> list[DatasetV2]:
        return [self._input_dataset]


class UnaryUnchangedStructureDataset(UnaryDataset):
    @property
    def element_spec(self) -> Any:
        return self._input_dataset.element_spec


class ParallelMapDataset(VariantDataset):
    def __init__(
        self,
        input_dataset: DatasetV2,
        map_func: Callable[..., Any],
        num_parallel_calls: Any,
        use_inter_op_parallelism: bool = True,
        preserve_cardinality: bool = False,
        use_legacy_function: bool = False,
    ) -> None:
        """There is one kind of function here, so `use_legacy_function` changes nothing."""
        mapped = input_dataset._map(
            map_func,
            num_parallel_calls,
            use_inter_op_parallelism=use_inter_op_parallelism,
            preserve_cardinality=preserve_cardinality,
        )
        super().__init__(mapped._variant_tensor, mapped.element_spec, [mapped])


class MapDataset(ParallelMapDataset):
    def __init__(
        self,
        input_dataset: DatasetV2,
        map_func: Callable[..., Any],
        use_inter_op_parallelism: bool = True,
        preserve_cardinality: bool = False,
        use_legacy_function: bool = False,
    ) -> None:
        super().__init__(input_dataset, map_func, None, use_inter_op_parallelism, preserve_cardinality)
