"""Recognises image files and opens them with Pillow, within a limit on their size."""

from __future__ import annotations

import contextlib
import importlib
import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

LARGEST = 2**29  # Values in a decoded image, all frames and channels together.
_MAGIC = {b"\xff\xd8\xff": "JPEG", b"\x89PNG\r\n\x1a\n": "PNG", b"GIF8": "GIF", b"BM": "BMP"}


class ImageError(Exception):
    """A corrupt or oversized file, or options that do not fit it."""


def kind_of(data: bytes) -> str:
    if data[:4] + data[8:12] == b"RIFFWEBP":
        return "WebP"
    return next((kind for magic, kind in _MAGIC.items() if data.startswith(magic)), "")


def check_size(*sizes: int) -> None:
    if math.prod(sizes) > LARGEST:
        raise ImageError(f"Image too large: {' x '.join(map(str, sizes))} is more than {LARGEST} values")


def check_channels(kind: str, channels: int, allowed: tuple[int, ...]) -> None:
    if channels not in allowed:
        raise ImageError(f"channels must be one of {allowed} for this {kind}, got {channels}")


@contextlib.contextmanager
def opened(data: bytes, kind: str) -> Iterator[Any]:
    """Reads the header only. Naming the plugin keeps Pillow from trying other formats."""
    from PIL import Image

    name = kind.title() if kind.isupper() else kind
    plugin = importlib.import_module(f"PIL.{name}ImagePlugin")
    faults = OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error, zlib.error
    try:
        with getattr(plugin, f"{name}ImageFile")(io.BytesIO(data)) as image:
            yield image
    except (*faults, Image.DecompressionBombError) as error:
        raise ImageError(f"Invalid {kind} data, size {len(data)}: {error}") from None
