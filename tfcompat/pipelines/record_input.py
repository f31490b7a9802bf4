"""RecordInput, as a dataset."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array
from tfcompat.framework import scopes
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1
from tfcompat.pipelines.datasets.readers import TFRecordDatasetV1


class RecordInput:
    """Endless shuffled batches of records, each record once in each epoch.

    `parallelism` and `shift_ratio` are unused: they only stir an order that TensorFlow leaves to its threads.
    """

    def __init__(
        self,
        file_pattern: Any,
        batch_size: int = 1,
        buffer_size: int = 1,
        parallelism: int = 1,
        shift_ratio: float = 0,
        seed: int = 0,
        name: str | None = None,
        batches: int | None = None,
        compression_type: Any = None,
    ) -> None:
        self._pattern, self._batch_size, self._buffer_size = file_pattern, batch_size, buffer_size
        self._seed, self._name, self._batches = seed, name, batches
        self._compression = {None: "", 0: "", 1: "ZLIB", 2: "GZIP"}.get(compression_type, compression_type)

    def get_yield_op(self) -> Any:
        """With `batches`, that many lists of single records."""
        with scopes.name_scope(self._name, "RecordInput"):
            count = self._batch_size * (self._batches or 1)
            files = DatasetV1.list_files(self._pattern, shuffle=True, seed=self._seed)
            records = TFRecordDatasetV1(files, self._compression).shuffle(self._buffer_size, self._seed)
            batch = records.repeat().batch(count, drop_remainder=True).make_one_shot_iterator().get_next()
            if self._batches is None:
                return batch
            singles = array.unstack(batch, count)
            return [singles[first :: self._batches] for first in range(self._batches)]
