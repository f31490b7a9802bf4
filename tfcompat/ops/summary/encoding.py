"""Builds a `Summary` message from an array. A `ValueError` here is an `InvalidArgumentError` of the op."""

from __future__ import annotations

import functools
import io
import sys
import wave
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, protos, specs

RED = np.array([255, 0, 0, 255], np.uint8)
_LARGEST = sys.float_info.max


def scalar_text(value: np.ndarray, what: str) -> bytes:
    if value.shape not in ((), (1,)):
        raise ValueError(f"{what} must be a scalar, but has shape {specs.show(value.shape)}")
    return value.item()


def scalars(tags: np.ndarray, values: np.ndarray) -> Any:
    if tags.shape != values.shape:
        names = b", ".join(tags.flat).decode(errors="replace")
        raise ValueError(
            f"tags and values not the same shape: {specs.show(tags.shape)} != {specs.show(values.shape)}"
            f" (tag '{names}')"
        )
    summary = protos.Summary()
    for tag, value in zip(tags.flat, values.astype(np.float32).ravel().tolist()):
        summary.value.add(tag=tag, simple_value=value)
    return summary


@functools.cache
def _bucket_limits() -> np.ndarray:
    """Buckets grow by a tenth from 1e-12 to 1e20, on both sides of zero."""
    positive = [1e-12]
    while (following := positive[-1] * 1.1) < 1e20:
        positive.append(following)
    side = np.array([*positive, _LARGEST])
    return np.concatenate([-side[::-1], [0.0], side])


def histogram(tag: bytes, values: np.ndarray) -> Any:
    # Sorting and then finding the 1,551 limits is several times quicker than finding each value's bucket.
    narrow = values.dtype == np.float32 or values.dtype.itemsize < 4
    ordered = np.sort(values.astype(np.float32 if narrow else np.float64, copy=False), axis=None)
    ordered = ordered.astype(np.float64, copy=False)
    low, high = (ordered[0], ordered[-1]) if ordered.size else (_LARGEST, -_LARGEST)
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(
            f"{'Nan' if np.isnan(high) else 'Infinity'} in summary histogram for: {tag.decode()}"
        )
    limits = _bucket_limits()
    below = np.append(np.searchsorted(ordered, limits[:-1]), ordered.size)
    counts = np.diff(below, prepend=0)
    kept = (counts > 0) | np.append(counts[1:] > 0, True)  # A run of empty buckets is stored as one.
    message = protos.HistogramProto(
        min=low,
        max=high,
        num=ordered.size,
        sum=ordered.sum(),
        sum_squares=np.square(ordered).sum(),
        bucket_limit=limits[kept].tolist(),
        bucket=counts[kept].tolist(),
    )
    return protos.Summary(value=[{"tag": tag, "histo": message}])


def _tagged(tag: bytes, kind: bytes, batch: np.ndarray, limit: int) -> Iterator[tuple[bytes, np.ndarray]]:
    for index, item in enumerate(batch[:limit]):
        yield b"%s/%s/%d" % (tag, kind, index) if limit > 1 else b"%s/%s" % (tag, kind), item


def _to_bytes(image: np.ndarray, bad_color: np.ndarray) -> np.ndarray:
    """Stretches floats over 0..255, or with zero at 128 if any is negative."""
    if image.dtype == np.uint8:
        return image
    depth, same_type = image.shape[-1], image.dtype.type
    if bad_color.ndim != 1 or len(bad_color) < depth:
        raise ValueError(f"bad_color must be a vector of at least {depth} values, not {bad_color.tolist()}")
    good = np.isfinite(image).all(-1, keepdims=True)
    image = np.where(good, image, same_type(0))
    signed, reach = image.min() < 0, np.float32(np.abs(image).max())
    scale = 0 if reach < 1e-6 else np.float32(127 if signed else 255) / reach
    scaled = image * same_type(scale) + same_type(128 if signed else 0)
    return np.where(good, np.clip(scaled, 0, 255).astype(np.uint8), bad_color[:depth].astype(np.uint8))


def images(tag: bytes, batch: np.ndarray, limit: int, bad_color: np.ndarray) -> Any:
    from PIL import Image

    if batch.ndim != 4 or batch.shape[3] not in (1, 3, 4):
        raise ValueError(f"Tensor must be 4-D with last dim 1, 3, or 4, not {specs.show(batch.shape)}")
    height, width, depth = batch.shape[1:]
    if not height * width:
        raise ValueError(f"input tensor must have non-zero dims. Found: {list(batch.shape)}.")
    summary = protos.Summary()
    for name, image in _tagged(tag, b"image", batch, limit):
        pixels, png = _to_bytes(image, bad_color), io.BytesIO()
        Image.fromarray(pixels[..., 0] if depth == 1 else pixels).save(png, "PNG")
        fields = {"height": height, "width": width, "colorspace": depth}
        summary.value.add(tag=name, image={**fields, "encoded_image_string": png.getvalue()})
    return summary


def wav(frames: np.ndarray, sample_rate: int) -> bytes:
    scaled = np.nan_to_num(frames.astype(np.float64)) * 32768
    samples = np.clip(np.trunc(scaled + np.copysign(0.5, scaled)), -32768, 32767).astype(np.int16)
    encoded = io.BytesIO()
    with wave.open(encoded, "wb") as file:
        file.setparams((frames.shape[1], 2, sample_rate, len(frames), "NONE", ""))
        file.writeframes(samples.tobytes())
    return encoded.getvalue()


def audio(tag: bytes, batch: np.ndarray, sample_rate: float, limit: int) -> Any:
    if batch.ndim not in (2, 3):
        raise ValueError(f"Tensor must be 3-D or 2-D, got: {specs.show(batch.shape)}")
    if not sample_rate > 0:
        raise ValueError(f"sample_rate must be > 0, not {sample_rate}")
    summary = protos.Summary()
    for name, clip in _tagged(tag, b"audio", batch if batch.ndim == 3 else batch[..., None], limit):
        fields = {"sample_rate": sample_rate, "length_frames": clip.shape[0], "num_channels": clip.shape[1]}
        encoded = wav(clip, max(round(sample_rate), 1))
        summary.value.add(
            tag=name, audio={**fields, "encoded_audio_string": encoded, "content_type": "audio/wav"}
        )
    return summary


def tensor(value: np.ndarray, **fields: Any) -> Any:
    """`fields` are those of `Summary.Value`. Numbers are stored as raw bytes, which plugins count on."""
    summary = protos.Summary()
    stored = summary.value.add(**fields).tensor
    stored.tensor_shape.SetInParent()
    for size in value.shape:
        stored.tensor_shape.dim.add(size=size)
    if value.dtype == object:
        stored.dtype = dtypes.string.as_datatype_enum
        stored.string_val.extend(value.flat)
    else:
        stored.dtype, stored.tensor_content = dtypes.as_dtype(value.dtype).as_datatype_enum, value.tobytes()
    return summary


def parse(kind: Any, serialized: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return kind.FromString(serialized)
    except DecodeError:
        raise ValueError(f"Could not parse {serialized[:40]!r} as a serialized {kind.__name__}") from None
