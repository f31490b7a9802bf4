"""PNG, at 8 or 16 bits."""

from __future__ import annotations

import io
import struct
import zlib

import numpy as np

from tfcompat.formats.images.opening import ImageError, check_channels, check_size, opened

_GRAY, _RGB, _PALETTE, _GRAY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_DEPTHS = {_GRAY: 1, _RGB: 3, _PALETTE: 3, _GRAY_ALPHA: 2, _RGBA: 4}
_GRAY_WEIGHTS = np.array([9797, 19234, 3737], np.uint32)  # libpng's, in 15 bits.


def _unpacked(data: bytes, layout: str) -> np.ndarray:
    with opened(data, "PNG") as image:
        image.tile = [tile._replace(args=layout) for tile in image.tile]
        return np.asarray(image)


def _sixteen_bits(data: bytes, color: int) -> np.ndarray:
    """Pillow keeps one byte of each colour sample, so it is asked for each byte in turn."""
    if color == _GRAY_ALPHA:
        return _unpacked(data, "RGBA").view(">u2").astype(np.uint16)
    mode = "RGB" if color == _RGB else "RGBA"
    return _unpacked(data, f"{mode};16B").astype(np.uint16) << 8 | _unpacked(data, f"{mode};16L")


def _stored(data: bytes, channels: int) -> np.ndarray:
    """The samples, with alpha if the file has it, or if it names a transparent colour and alpha is wanted."""
    with opened(data, "PNG") as image:
        bits, color, clear = data[24], data[25], image.info.get("transparency")
        check_size(image.height, image.width, max(channels, _DEPTHS.get(color, 4)))
        if color == _PALETTE:
            return np.asarray(image.convert("RGB" if clear is None else "RGBA"))
        if bits == 16:
            pixels = np.asarray(image, np.uint16) if color == _GRAY else _sixteen_bits(data, color)
        else:
            pixels = np.asarray(image.convert("L") if bits == 1 else image)
    pixels = np.atleast_3d(pixels)
    if clear is None or channels not in (2, 4):
        return pixels
    key = np.multiply(clear, {2: 85, 4: 17}.get(bits, 1))
    alpha = (pixels != key).any(2, keepdims=True) * np.iinfo(pixels.dtype).max
    return np.concatenate([pixels, alpha.astype(pixels.dtype)], 2)


def decode(data: bytes, channels: int = 0, wide: bool = False) -> np.ndarray:
    """`wide` asks for 16 bits."""
    check_channels("PNG", channels, (0, 1, 3, 4))
    pixels = _stored(data, channels)
    depth, deep = pixels.shape[2], pixels.dtype == np.uint16
    if channels not in (0, depth):
        colors = pixels[..., : 3 if depth > 2 else 1]
        if channels == 1 and depth > 2:
            colors = ((colors @ _GRAY_WEIGHTS + (16384 if deep else 0)) >> 15).astype(pixels.dtype)[..., None]
        # As in TensorFlow, an added alpha has the file's bit depth: it is 1, not 255, for a one-bit image.
        result = np.full((*pixels.shape[:2], channels), (1 << data[24]) - 1, pixels.dtype)
        result[..., :3] = colors
        if channels == 4 and depth == 2:
            result[..., 3] = pixels[..., 1]
        pixels = result
    if deep == wide:
        return pixels
    return pixels * np.uint16(257) if wide else (pixels >> 8).astype(np.uint8)


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def encode(pixels: np.ndarray, compression: int = -1) -> bytes:
    from PIL import Image

    height, width, depth = pixels.shape
    check_channels("PNG", depth, (1, 2, 3, 4))
    if not pixels.size or not -1 <= compression <= 9:
        raise ImageError(
            f"Expected some pixels and a compression in [-1, 9], got {pixels.shape} and {compression}"
        )
    if pixels.dtype == np.uint8:
        file = io.BytesIO()
        Image.fromarray(pixels[..., 0] if depth == 1 else pixels).save(
            file, "PNG", compress_level=compression
        )
        return file.getvalue()
    # Pillow writes no colour at 16 bits.
    header = struct.pack(">IIBB3x", width, height, 16, (_GRAY, _GRAY_ALPHA, _RGB, _RGBA)[depth - 1])
    rows = b"".join(b"\0" + row.tobytes() for row in pixels.astype(">u2"))
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows, compression)), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(_chunk(*chunk) for chunk in chunks)
