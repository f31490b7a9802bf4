"""Parts of a tensor: as the save ops spell them, as protos, and as keys of a table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import errors, protos

WHOLE = (0, -1)  # The extent that covers an axis of any length.

Sizes = tuple[int, ...]


class Slice(NamedTuple):
    """A start and a length along each axis of a tensor of `full_shape`."""

    full_shape: Sizes
    extents: tuple[tuple[int, int], ...]

    @classmethod
    def whole(cls, shape: Sizes) -> Slice:
        return cls(shape, (WHOLE,) * len(shape))

    @classmethod
    def from_proto(cls, shape: Sizes, proto: Any) -> Slice:
        return cls(shape, tuple((e.start, e.length) if e.HasField("length") else WHOLE for e in proto.extent))

    @property
    def is_valid(self) -> bool:
        return len(self.extents) == len(self.full_shape) and all(
            extent == WHOLE or (min(extent) >= 0 and sum(extent) <= size)
            for extent, size in zip(self.extents, self.full_shape)
        )

    @property
    def shape(self) -> Sizes:
        return tuple(size if n < 0 else n for (_, n), size in zip(self.extents, self.full_shape))

    @property
    def bounds(self) -> list[tuple[int, int]]:
        return [(start, start + n) for (start, _), n in zip(self.extents, self.shape)]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def within(self, other: Slice) -> tuple[slice, ...]:
        """Selects, from an array that holds `other`, what it shares with this slice."""
        return tuple(
            slice(max(start - first, 0), max(min(stop, last) - first, 0))
            for (start, stop), (first, last) in zip(self.bounds, other.bounds)
        )

    def shared_size(self, other: Slice) -> int:
        return math.prod(max(part.stop - part.start, 0) for part in self.within(other))

    def to_proto(self) -> Any:
        proto = protos.TensorSliceProto()
        for extent in self.extents:
            proto.extent.add(**({} if extent == WHOLE else {"start": extent[0], "length": extent[1]}))
        return proto

    def key(self, name: str) -> bytes:
        """Where a table keeps this slice of the tensor `name`. These keys sort before every name."""
        escapes = {0x00: b"\x00\xff", 0xFF: b"\xff\x00"}
        text = b"".join(escapes.get(byte) or bytes([byte]) for byte in encode_name(name))
        rank = bytes([1, len(self.extents)] if self.extents else [0])
        return b"\0" + text + b"\0\1" + rank + b"".join(_ordered(n) for pair in self.extents for n in pair)


def _ordered(number: int) -> bytes:
    """A signed number whose bytes sort as it does: as many leading ones as bytes, inverted if negative."""
    if number < 0:
        return bytes(byte ^ 0xFF for byte in _ordered(~number))
    width = number.bit_length() // 7 + 1
    return (((1 << width) - 1) << 7 * width | number).to_bytes(width, "big")


def encode_name(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


def decode_name(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


def parse(spec: str) -> Slice | None:
    """Reads "4 6 0,4:-", the full shape and then the extents. The empty text means the whole tensor."""
    if not spec:
        return None
    try:
        *sizes, last = spec.split(" ")
        pairs = [WHOLE if text == "-" else tuple(map(int, text.split(","))) for text in last.split(":")]
        part = Slice(tuple(map(int, sizes)), tuple((start, n) for start, n in pairs))
        if part.is_valid and min(part.full_shape) >= 0:
            return part
    except ValueError:
        pass
    raise errors.InvalidArgumentError(
        None, None, f"{spec!r} is not a shape and a slice within it, such as '4 6 0,2:-'"
    )


def overlap(parts: Sequence[Slice]) -> bool:
    if len(parts) < 2:
        return False
    bounds = np.array([part.bounds for part in parts], np.int64).reshape(len(parts), -1, 2)
    starts, stops = bounds[..., 0], bounds[..., 1]
    return any(
        (np.maximum(starts[:i], starts[i]) < np.minimum(stops[:i], stops[i])).all(axis=1).any()
        for i in range(1, len(parts))
    )
