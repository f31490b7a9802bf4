"""The checksum in TFRecord files, event files and checkpoints."""

from __future__ import annotations

from typing import Any

import google_crc32c
import numpy as np

_MASK_DELTA = 0xA282EAD8


def crc32c(data: Any, start: int = 0) -> int:
    """The CRC32C of a contiguous buffer, going on from `start`, the CRC32C of whatever came before it."""
    if type(data) is not bytes:
        # The library takes arrays but neither memoryviews nor bytearrays. This makes no copy.
        data = np.frombuffer(data, np.uint8)
    return google_crc32c.extend(start, data)


def mask(crc: int) -> int:
    """The form in which files store a CRC, so that data holding its own checksums still checks well."""
    return (((crc >> 15) | (crc << 17)) + _MASK_DELTA) & 0xFFFFFFFF


def masked_crc32c(data: Any) -> int:
    return mask(crc32c(data))
