"""A ragged tensor's value, as a session fetches and feeds it."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np


class RaggedTensorValue:
    def __init__(self, values: Any, row_splits: Any) -> None:
        is_vector = isinstance(row_splits, np.ndarray) and row_splits.ndim == 1
        if not is_vector or row_splits.dtype.name not in ("int32", "int64"):
            raise TypeError(f"Give the row splits as a NumPy vector of int32 or int64, not {row_splits!r}")
        if isinstance(values, RaggedTensorValue):
            if (inner := values.row_splits.dtype) != row_splits.dtype:
                raise ValueError(
                    f"The row splits are {row_splits.dtype}, but those of the values are {inner}"
                )
        elif not isinstance(values, np.ndarray | np.generic):
            raise TypeError(f"The values are a {type(values).__name__}; use a NumPy array or a ragged value")
        self.values: Any = values
        self.row_splits: Any = row_splits

    @classmethod
    def from_parts(cls, parts: Any) -> Any:
        """`parts` holds the row splits, outermost first, and then the flat values."""
        return parts[0] if len(parts) == 1 else cls(cls.from_parts(parts[1:]), parts[0])

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    @property
    def flat_values(self) -> Any:
        return getattr(self.values, "flat_values", self.values)

    @property
    def nested_row_splits(self) -> tuple[Any, ...]:
        return (self.row_splits, *getattr(self.values, "nested_row_splits", ()))

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    @property
    def shape(self) -> tuple[int | None, ...]:
        return (len(self.row_splits) - 1, None, *self.values.shape[1:])

    def to_list(self) -> list[Any]:
        items = self.values.to_list() if isinstance(self.values, RaggedTensorValue) else self.values.tolist()
        return [items[start:stop] for start, stop in itertools.pairwise(self.row_splits.tolist())]

    def __str__(self) -> str:
        return f"<tf.RaggedTensorValue {self.to_list()}>"

    def __repr__(self) -> str:
        return f"tf.RaggedTensorValue(values={self.values!r}, row_splits={self.row_splits!r})"
