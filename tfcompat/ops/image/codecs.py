"""The ops that decode and encode image files."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.formats import images
from tfcompat.formats.images import jpeg, png
from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.strings.tools import as_bytes, host_op, packed, scalars

_CHANNELS = "channels: int = 0"
_JPEG = (
    f"{_CHANNELS}; ratio: int = 1; fancy_upscaling: bool = True; try_recover_truncated: bool = False;"
    " acceptable_fraction: float = 1; dct_method: string = ''"
)


def _attempt(k: Call, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except images.ImageError as error:
        k.fail(str(error))
    except NotImplementedError as error:
        k.fail(f"tfcompat does not support {error}", errors.UnimplementedError)


def _kind(k: Call, contents: Array, *wanted: str) -> str:
    data = contents.item()
    kind = images.kind_of(data)
    if kind not in wanted:
        found = kind or (f"an unknown format starting with {data[:16]!r}" if data else "an empty file")
        k.fail(f"Expected image ({', '.join(wanted)}), got {found}")
    return kind


def _decoded(k: Call, contents: Array, kind: str) -> Array:
    """Each decoder reads the other formats too, since files often have the wrong extension."""
    attrs, data = k.op.attrs, contents.item()
    channels, wide = attrs.get("channels", 0), k.dtype() != np.uint8
    if kind == "PNG":
        return _attempt(k, png.decode, data, channels, wide)
    if kind == "JPEG":
        if (
            attrs.get("try_recover_truncated")
            and attrs["acceptable_fraction"] < 1
            and b"\xff\xd9" not in data[-64:]
        ):
            k.fail("tfcompat does not support recovering a truncated JPEG", errors.UnimplementedError)
        options = {name: attrs[name] for name in ("ratio", "fancy_upscaling", "dct_method") if name in attrs}
        pixels = _attempt(k, jpeg.decode, data, channels, **options)
    else:
        pixels = _attempt(k, getattr(images, f"decode_{kind.lower()}"), data, channels)
    return pixels * np.uint16(257) if wide else pixels


def _image_shape(contents: Spec, *window: Spec, channels: int) -> Shape:
    scalars(contents)
    if channels < 0:
        raise ShapeError(f"channels must be non-negative, got {channels}")
    sizes = None
    if window:
        specs.merge(window[0].shape, (4,))
        sizes = window[0].integers()
    height, width = (n if n and n > 0 else None for n in (sizes or (None,) * 4)[2:])
    return (height, width, channels or None)


@host_op("DecodeJpeg", "contents: string -> image: uint8", _JPEG, _image_shape)
@host_op(
    "DecodePng", "contents: string -> image: dtype", f"{_CHANNELS}; dtype: uint16|uint8 = uint8", _image_shape
)
def _decode(k: Call, contents: Array) -> Array:
    pixels = _decoded(k, contents, _kind(k, contents, "JPEG", "PNG", "GIF"))
    if pixels.ndim == 4 and len(pixels) != 1:
        k.fail(
            f"Got {len(pixels)} frames, but animated gifs can only be decoded by decode_gif or decode_image"
        )
    return pixels.reshape(pixels.shape[-3:])


@host_op("DecodeAndCropJpeg", "contents: string, crop_window: int32 -> image: uint8", _JPEG, _image_shape)
def _decode_and_crop(k: Call, contents: Array, window: Array) -> Array:
    pixels, (top, left, height, width) = _decode(k, contents), window.tolist()
    if not (0 <= top < top + height <= pixels.shape[0] and 0 <= left < left + width <= pixels.shape[1]):
        k.fail(f"Invalid JPEG data or crop window: {window.tolist()} for an image of {pixels.shape[:2]}")
    return pixels[top : top + height, left : left + width]


@host_op("DecodeBmp", "contents: string -> image: uint8", _CHANNELS, _image_shape)
def _decode_bmp(k: Call, contents: Array) -> Array:
    return _decoded(k, contents, _kind(k, contents, "BMP"))


@host_op(
    "DecodeGif",
    "contents: string -> image: uint8",
    "",
    lambda contents: specs.concatenate(scalars(contents), (None, None, None, 3)),
)
def _decode_gif(k: Call, contents: Array) -> Array:
    return _decoded(k, contents, _kind(k, contents, "GIF"))


@host_op(
    "DecodeWebP",
    "contents: string -> image: dtype",
    f"{_CHANNELS}; dtype: uint8 = uint8",
    lambda contents, *, channels: specs.concatenate(scalars(contents), (None, None, None, channels or None)),
)
def _decode_webp(k: Call, contents: Array) -> Array:
    return _decoded(k, contents, _kind(k, contents, "WebP"))


def _any_shape(contents: Spec, *, expand_animations: bool) -> Shape:
    scalars(contents)
    return None if expand_animations else (None, None, None)


@host_op(
    "DecodeImage",
    "contents: string -> image: dtype",
    f"{_CHANNELS}; dtype: uint8|uint16|float32 = uint8; expand_animations: bool = True",
    _any_shape,
)
def _decode_any(k: Call, contents: Array, *, expand_animations: bool) -> Array:
    kind = _kind(k, contents, "JPEG", "PNG", "GIF", "BMP", "WebP")
    pixels = _decoded(k, contents, kind)
    pixels = pixels[0] if kind in ("GIF", "WebP") and not expand_animations else pixels
    if k.dtype() == np.uint16 and kind != "PNG":
        return pixels & 0xFF00  # As `convert_image_dtype` widens eight bits.
    return pixels * np.float32(1 / 65535) if k.dtype() == np.float32 else pixels


@host_op(
    "ExtractJpegShape",
    "contents: string -> image_shape: output_type",
    "output_type: index = int32",
    lambda contents: specs.concatenate(scalars(contents), (3,)),
)
def _jpeg_shape(k: Call, contents: Array) -> Array:
    return np.array(_attempt(k, jpeg.shape, contents.item()))


def _encoded_shape(image: Spec, *quality: Spec) -> Shape:
    specs.with_rank(image.shape, 3, "image")
    return scalars(*quality)


@host_op(
    "EncodePng",
    "image: T -> contents: string",
    "compression: int = -1; T: uint16|uint8 = uint8",
    _encoded_shape,
)
def _encode_png(k: Call, image: Array, *, compression: int) -> Array:
    return packed([_attempt(k, png.encode, image, compression)], ())


@host_op(
    "EncodeJpeg",
    "image: uint8 -> contents: string",
    "format: ''|'grayscale'|'rgb' = ''; quality: int = 95; progressive: bool = False;"
    " optimize_size: bool = False; chroma_downsampling: bool = True; density_unit: 'in'|'cm' = 'in';"
    " x_density: int = 300; y_density: int = 300; xmp_metadata: string = ''",
    _encoded_shape,
)
def _encode_jpeg(k: Call, image: Array, *, format: str, quality: int, xmp_metadata: str) -> Array:
    attrs = k.op.attrs
    if format and image.shape[2] != {"grayscale": 1, "rgb": 3}[format]:
        k.fail(f"format {format} does not fit an image with {image.shape[2]} channels")
    options = {
        name: attrs[name] for name in ("progressive", "optimize_size", "chroma_downsampling", "density_unit")
    }
    density = attrs["x_density"], attrs["y_density"]
    return packed(
        [_attempt(k, jpeg.encode, image, quality, density=density, xmp=as_bytes(xmp_metadata), **options)], ()
    )


@host_op("EncodeJpegVariableQuality", "images: uint8, quality: int32 -> contents: string", "", _encoded_shape)
def _encode_at_quality(k: Call, image: Array, quality: Array) -> Array:
    return packed([_attempt(k, jpeg.encode, image, quality.item())], ())
