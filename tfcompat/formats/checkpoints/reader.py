"""What reading is like in both formats: looking a tensor up, checking it, and joining its slices."""

from __future__ import annotations

import abc
import difflib
import math
from typing import Any, NamedTuple

import numpy as np

from tfcompat.formats.checkpoints import slices
from tfcompat.formats.checkpoints.slices import Sizes, Slice
from tfcompat.formats.checkpoints.wire import CorruptError
from tfcompat.framework import arrays, dtypes, errors, specs
from tfcompat.framework.dtypes import DType

_MOST_AXES, _MOST_ELEMENTS = 32, 1 << 56
_NEAREST_KEYS = 5
_KIND_NAMES = {"float16": "half", "float32": "float", "float64": "double"}


class Stored(NamedTuple):
    dtype: DType
    shape: Sizes
    parts: tuple[Slice, ...]


class Item(NamedTuple):
    """A tensor to save; with `part`, it is that slice of the tensor called `name`."""

    name: str
    part: Slice | None
    dtype: DType
    value: np.ndarray


def kind_name(dtype: DType) -> str:
    return _KIND_NAMES.get(dtype.name, dtype.name)


def describe(name: str, type_enum: int, shape: Any, parts: Any) -> Stored:
    """Checks what a file says about a tensor."""
    sizes = tuple(dim.size for dim in shape.dim)
    if (
        len(sizes) > _MOST_AXES
        or min(sizes, default=0) < 0
        or math.prod(filter(None, sizes)) > _MOST_ELEMENTS
    ):
        raise CorruptError(f"{name} has the impossible shape {specs.show(sizes[:_MOST_AXES])}")
    try:
        dtype = dtypes.as_dtype(type_enum).base_dtype
    except TypeError:
        raise CorruptError(f"{name} has the unknown dtype {type_enum}") from None
    found = tuple(Slice.from_proto(sizes, part) for part in parts) or (Slice.whole(sizes),)
    if not all(part.is_valid for part in found) or slices.overlap(found):
        raise CorruptError(f"the slices of {name} overlap or do not fit its shape")
    return Stored(dtype, sizes, found)


def check_item(item: Item) -> None:
    if not item.dtype.is_numpy_compatible:
        raise errors.UnimplementedError(None, None, f"tfcompat cannot save the {item.dtype.name} {item.name}")
    if item.part is not None and item.part.shape != item.value.shape:
        raise errors.InvalidArgumentError(
            None,
            None,
            f"Slice in shape_and_slice specification does not match the shape of the tensor to save:"
            f" {specs.show(item.part.shape)} and {specs.show(item.value.shape)} for {item.name}",
        )


class Reader(abc.ABC):
    path: str
    tensors: dict[str, Stored]

    @abc.abstractmethod
    def _check_part(self, name: str, part: Slice) -> None:
        """Raises unless the files are long enough to hold the part."""

    @abc.abstractmethod
    def _read_part(self, name: str, part: Slice) -> np.ndarray: ...

    def _verify_part(self, name: str, part: Slice) -> None:
        self._read_part(name, part)

    def _nearest(self, name: str) -> list[str]:
        """A changed scope is the usual cause, so keys that differ only by a leading scope come first."""
        rescoped = [key for key in self.tensors if key.endswith(f"/{name}") or name.endswith(f"/{key}")]
        similar = difflib.get_close_matches(name, self.tensors, _NEAREST_KEYS, cutoff=0)
        return list(dict.fromkeys(rescoped + similar))[:_NEAREST_KEYS]

    def missing(self, name: str) -> str:
        """The end of a message about a key that is not here."""
        if not self.tensors:
            return f"{self.path} holds no tensors."
        return f"The nearest of the {len(self.tensors)} keys in {self.path}: {', '.join(self._nearest(name))}"

    def find(self, name: str, dtype: DType | None = None, part: Slice | None = None) -> Stored:
        """Checks all that can be checked without reading the tensor."""
        stored = self.tensors.get(name)
        if stored is None:
            raise errors.NotFoundError(
                None, None, f"Key {name} not found in checkpoint. {self.missing(name)}"
            )
        if dtype is not None and dtype.base_dtype is not stored.dtype:
            raise errors.InvalidArgumentError(
                None,
                None,
                f"tensor_name = {name}; expected dtype {kind_name(dtype.base_dtype)} does not equal"
                f" original dtype {kind_name(stored.dtype)} in {self.path}",
            )
        if part is not None and part.full_shape != stored.shape:
            raise errors.InvalidArgumentError(
                None,
                None,
                f"tensor_name = {name}; shape in shape_and_slice spec {specs.show(part.full_shape)} does not"
                f" match the shape stored in checkpoint: {specs.show(stored.shape)} in {self.path}",
            )
        return stored

    def _sources(self, name: str, stored: Stored, wanted: Slice) -> list[Slice]:
        if not stored.dtype.is_numpy_compatible:
            raise errors.UnimplementedError(
                None, None, f"tfcompat cannot read the {stored.dtype.name} tensor {name} in {self.path}"
            )
        sources = [part for part in stored.parts if part.shared_size(wanted)]
        if sum(part.shared_size(wanted) for part in sources) != wanted.size:
            raise errors.InvalidArgumentError(
                None, None, f"{self.path} does not have sufficient slices for partitioned tensor {name}"
            )
        for part in sources:
            self._check_part(name, part)
        return sources

    def verify(self, name: str, part: Slice | None = None) -> None:
        """Raises what `read` would, and keeps nothing."""
        stored = self.find(name, None, part)
        for source in self._sources(name, stored, part or Slice.whole(stored.shape)):
            self._verify_part(name, source)

    def read(self, name: str, dtype: DType | None = None, part: Slice | None = None) -> np.ndarray:
        """A new array that holds the tensor, or one slice of it."""
        stored = self.find(name, dtype, part)
        wanted = part or Slice.whole(stored.shape)
        sources = self._sources(name, stored, wanted)
        if len(sources) == 1 and sources[0].shape == wanted.shape:
            return self._read_part(name, sources[0])
        result = np.empty(wanted.shape, stored.dtype.numpy)
        for source in sources:
            result[source.within(wanted)] = self._read_part(name, source)[wanted.within(source)]
        return result

    def read_sealed(self, name: str, dtype: DType | None = None, part: Slice | None = None) -> np.ndarray:
        """`read`, for a value that a variable will keep without copying it."""
        return arrays.seal(self.read(name, dtype, part))
