"""The unit of saving: some tensors to write, and a way to take them back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


class SaveSpec:
    """One tensor to save. A callable `tensor` is called at each use, and needs `dtype` and `device`."""

    def __init__(
        self, tensor: Any, slice_spec: str, name: str, dtype: Any = None, device: Any = None
    ) -> None:
        self._tensor, self.slice_spec, self.name = tensor, slice_spec, name
        if not callable(tensor):
            dtype, device = tensor.dtype, tensor.device if device is None else device
        elif dtype is None or device is None:
            raise AssertionError("A SaveSpec of a callable needs an explicit dtype and device.")
        self.dtype, self.device = dtype, device

    @property
    def tensor(self) -> Any:
        return self._tensor() if callable(self._tensor) else self._tensor


class SaveableObject:
    """`op` is whatever owns the values; no two saveables of a Saver may share one."""

    def __init__(self, op: Any, specs: Sequence[SaveSpec], name: str) -> None:
        self.op, self.specs, self.name = op, specs, name

    @property
    def optional_restore(self) -> bool:
        """Whether `assert_consumed` lets this value go unmatched."""
        return False

    @property
    def device(self) -> str:
        return self.specs[0].device

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Sequence[Any] | None) -> Any:
        """Returns an op that takes back one tensor for each spec, reshaped to `restored_shapes` if given."""
        raise ValueError(f"{type(self).__name__} does not define `restore`.")
