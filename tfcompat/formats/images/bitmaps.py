"""GIF, WebP and BMP."""

from __future__ import annotations

import struct

import numpy as np

from tfcompat.formats.images.opening import ImageError, check_channels, check_size, opened

_BMP_HEADER = struct.Struct("<10xI4xii2xHI")


def decode_gif(data: bytes, channels: int = 0) -> np.ndarray:
    """All the frames, as RGB."""
    check_channels("GIF", channels, (0, 3))
    with opened(data, "GIF") as image:
        count, frames = image.n_frames, []
        for number in range(count):
            image.seek(number)
            check_size(count, image.height, image.width, 3)
            frames.append(np.asarray(image.convert("RGBA"))[..., :3])
        return np.stack(frames)


def decode_webp(data: bytes, channels: int = 0) -> np.ndarray:
    """All the frames. Those of an animation have four channels."""
    check_channels("WebP", channels, (0, 3, 4))
    with opened(data, "WebP") as image:
        count, frames = image.n_frames, []
        depth = channels or (4 if count > 1 else len(image.mode))
        check_size(count, image.height, image.width, 4)
        for number in range(count):
            image.seek(number)
            frames.append(np.asarray(image.convert("RGBA"))[..., :depth])
        return np.stack(frames)


def decode_bmp(data: bytes, channels: int = 0) -> np.ndarray:
    """The stored bytes, as in TensorFlow: Pillow would apply a palette and drop a fourth channel."""
    if len(data) < _BMP_HEADER.size:
        raise ImageError(f"Incomplete bmp content: {len(data)} bytes")
    start, width, height, bits, compression = _BMP_HEADER.unpack_from(data)
    if bits not in (8, 24, 32) or compression not in (0, 3) or width < 1 or not height:
        raise ImageError(f"Expected an uncompressed BMP of 8, 24 or 32 bits, got {width} x {height} x {bits}")
    depth, rows = bits // 8, abs(height)
    check_channels("BMP", channels, (0, depth))
    check_size(rows, width, depth)
    stride = (width * depth + 3) // 4 * 4
    if len(data) < start + (rows - 1) * stride + width * depth:
        raise ImageError(f"Incomplete bmp content: {len(data)} bytes for {width} x {rows} pixels")
    pixels = np.ndarray((rows, width, depth), np.uint8, data, start, (stride, depth, 1))
    return pixels[:: -1 if height > 0 else 1, :, [0] if depth == 1 else [2, 1, 0, 3][:depth]]
