"""JPEG.

TensorFlow decodes with libjpeg's fast DCT and smooth upsampling of the chroma. Pillow offers the fast DCT
only with blocky upsampling, so smoothing and conversion to RGB are done here, with libjpeg's rounding.
"""

from __future__ import annotations

import io
import struct
from typing import Any

import numpy as np

from tfcompat.formats.images.opening import ImageError, check_channels, check_size, opened

_LONGEST_SIDE = 65500
_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"


def shape(data: bytes) -> tuple[int, int, int]:
    with opened(data, "JPEG") as image:
        return image.height, image.width, image.layers


def _chroma_steps(image: Any, ratio: int) -> tuple[int, int]:
    """By how much the decoder stretches the chroma, down and across."""
    (_, across, down, _), *chroma = image.layer
    stored_as_rgb = image.info.get("adobe_transform") == 0 or image.layer[0][0] == ord("R")
    if len(chroma) != 2 or stored_as_rgb or chroma[0][1:3] != chroma[1][1:3]:
        return 1, 1
    steps = down // chroma[0][2], across // chroma[0][1]
    # At a reduced size, a larger DCT of the chroma takes the place of stretching it both ways.
    smoothed = ((2, 2), (1, 2), (2, 1)) if ratio == 1 else ((1, 2), (2, 1)) if ratio < 8 else ()
    return steps if steps in smoothed else (1, 1)


def _doubled(plane: np.ndarray, first_bias: int, second_bias: int) -> np.ndarray:
    """Twice the rows, each three parts of the nearer row and one of the farther, not yet divided."""
    padded, triple = np.concatenate([plane[:1], plane, plane[-1:]]), 3 * plane
    doubled = np.empty_like(plane, shape=(2 * plane.shape[0], plane.shape[1]))
    doubled[::2], doubled[1::2] = triple + padded[:-2] + first_bias, triple + padded[2:] + second_bias
    return doubled


def _smoothed(blocky: np.ndarray, down: int, across: int) -> np.ndarray:
    plane = blocky[::down, ::across].astype(np.int16)
    if across == 1:
        plane = _doubled(plane, 1, 2) >> 2
    elif plane.shape[1] <= 2:
        return blocky
    elif down == 1:
        plane = _doubled(plane.T, 1, 2).T >> 2
    else:
        plane = _doubled(_doubled(plane, 0, 0).T, 8, 7).T >> 4
    return plane[: blocky.shape[0], : blocky.shape[1]]


def _to_rgb(pixels: np.ndarray, down: int, across: int) -> np.ndarray:
    blue, red = (_smoothed(pixels[..., i], down, across).astype(np.int32) - 128 for i in (1, 2))
    luma, result = pixels[..., 0].astype(np.int32), np.empty_like(pixels)
    for channel, shift in enumerate((91881 * red, -22554 * blue - 46802 * red, 116130 * blue)):
        result[..., channel] = np.clip(luma + (shift + 32768 >> 16), 0, 255)
    return result


def decode(
    data: bytes, channels: int = 0, ratio: int = 1, fancy_upscaling: bool = True, dct_method: str = ""
) -> np.ndarray:
    check_channels("JPEG", channels, (0, 1, 3))
    if ratio not in (1, 2, 4, 8) or dct_method not in ("", "INTEGER_FAST", "INTEGER_ACCURATE"):
        raise ImageError(
            f"ratio must be 1, 2, 4 or 8 and dct_method INTEGER_FAST or INTEGER_ACCURATE,"
            f" got {ratio} and {dct_method!r}"
        )
    fast = dct_method != "INTEGER_ACCURATE"
    with opened(data, "JPEG") as image:
        check_size(image.height, image.width, max(channels, image.layers))
        steps = (1, 1) if channels == 1 else _chroma_steps(image, ratio)
        if steps != (1, 1) and not fast and not fancy_upscaling:
            raise NotImplementedError("dct_method='INTEGER_ACCURATE' with fancy_upscaling=False")
        by_hand = steps != (1, 1) and fast and fancy_upscaling
        size = -(-image.width // ratio), -(-image.height // ratio)
        image.draft("YCbCr" if by_hand else "L" if channels == 1 else image.mode, None)
        image._size, image.decoderconfig = size, (ratio, int(fast))
        image.tile = [tile._replace(extents=(0, 0, *size)) for tile in image.tile]
        pixels, adobe = np.atleast_3d(np.asarray(image)), "adobe" in image.info
    if by_hand:
        return _to_rgb(pixels, *steps)
    if pixels.shape[2] == 4:
        check_channels("CMYK JPEG", channels, (0, 3))
        light = (255 - pixels if adobe else pixels).astype(np.uint16)
        return (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)
    return pixels.repeat(3, 2) if channels > pixels.shape[2] else pixels


def encode(
    pixels: np.ndarray,
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    density: tuple[int, int] = (300, 300),
    xmp: bytes = b"",
) -> bytes:
    from PIL import Image

    check_channels("JPEG", pixels.shape[2], (1, 3))
    if not 0 <= quality <= 100:
        raise ImageError(f"quality must be in [0,100], got {quality}")
    if not pixels.size or max(pixels.shape) > _LONGEST_SIDE or len(_XMP_PREFIX + xmp) > 65533:
        raise ImageError(
            f"A JPEG has sides of 1 to {_LONGEST_SIDE} pixels and under 64 KB of metadata, got {pixels.shape}"
        )
    file, gray = io.BytesIO(), pixels.shape[2] == 1
    Image.fromarray(pixels[..., 0] if gray else pixels).save(
        file,
        "JPEG",
        quality=max(quality, 1),
        progressive=progressive,
        optimize=optimize_size,
        subsampling=2 if chroma_downsampling and not gray else 0,
        xmp=xmp,
    )
    data = file.getvalue()
    # The JFIF header's density, which Pillow writes only in inches.
    return (
        data[:13]
        + struct.pack(">BHH", 1 if density_unit == "in" else 2, *(n % 2**16 for n in density))
        + data[18:]
    )
