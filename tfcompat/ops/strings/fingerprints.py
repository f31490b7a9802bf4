"""Fingerprints of whole rows."""

from __future__ import annotations

import struct

import numpy as np

from tfcompat.formats.farmhash import fingerprint64
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.strings.tools import host_op


def _shape(data: Spec, method: Spec) -> Shape:
    if data.rank == 0 or method.rank:
        raise ShapeError("`data` should have at least one dimension, and `method` should be a scalar")
    return (data.shape[0] if data.shape else None, None if method.value is None else 8)


def _digest(data: bytes) -> bytes:
    return struct.pack("<Q", fingerprint64(data))


def _of_row(row: np.ndarray) -> bytes:
    if row.dtype != object:
        return _digest(row.tobytes())
    return _digest(row.item() if row.size == 1 else b"".join(map(_digest, row.flat)))


@host_op("Fingerprint", "data: T, method: string -> fingerprint: uint8", "T: type", _shape)
def _fingerprint(k: Call, data: Array, method: Array) -> Array:
    if method.item() != b"farmhash64":
        k.fail(f"Unsupported method: {method.item()!r}")
    digests = b"".join(_of_row(data[i, ...]) for i in range(len(data)))
    return np.frombuffer(digests, np.uint8).reshape(-1, 8).copy()
