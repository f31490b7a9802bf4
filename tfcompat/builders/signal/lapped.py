"""The modified discrete cosine transform, and the windows that let it be undone."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.signal.cosine import dct
from tfcompat.builders.signal.framing import frame, overlap_and_add
from tfcompat.builders.signal.sizes import known, scalar, size_of
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope


def _positions(window_length: Any, dtype: Any) -> tuple[Any, Any]:
    """0, 1, 2 and so on, and their number, as floats."""
    if not dtypes.as_dtype(dtype).is_floating:
        raise ValueError(f"A window needs a floating point dtype, not {dtypes.as_dtype(dtype).name}")
    length = scalar(window_length, "window_length")
    positions = math.cast(math.range(length), dtype)
    positions.set_shape([known(length)])
    return positions, math.cast(length, dtype)


def kaiser_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Any:
    with name_scope(name, "kaiser_window", [window_length, beta]):
        positions, length = _positions(window_length, dtype)
        beta = math.cast(convert_to_tensor(beta, preferred_dtype=dtype), dtype)
        offsets = (2 * positions - (length - 1)) / math.maximum(length - 1, 1)
        x = beta * math.sqrt(1 - math.square(offsets))
        # Scaled Bessel functions keep a large beta from overflowing.
        return math.exp(x - beta) * math.bessel_i0e(x) / math.bessel_i0e(beta)


def kaiser_bessel_derived_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Any:
    with name_scope(name, "kaiser_bessel_derived_window", [window_length, beta]):
        sums = math.cumsum(kaiser_window(scalar(window_length, "window_length") // 2 + 1, beta, dtype))
        rising = math.sqrt(sums[:-1] / sums[-1])
        return array.concat([rising, rising[::-1]], 0)


def vorbis_window(window_length: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Any:
    with name_scope(name, "vorbis_window", [window_length]):
        positions, length = _positions(window_length, dtype)
        return math.sin(np.pi / 2 * math.square(math.sin(np.pi * (positions + 0.5) / length)))


def _windowed(frames: Any, length: Any, window_fn: Any) -> Any:
    return frames * (0.5**0.5 if window_fn is None else window_fn(length, dtype=frames.dtype))


def mdct(
    signals: Any,
    frame_length: Any,
    window_fn: Any = vorbis_window,
    pad_end: bool = False,
    norm: str | None = None,
    name: str | None = None,
) -> Any:
    with name_scope(name, "mdct", [signals, frame_length]):
        length = scalar(frame_length, "frame_length")
        if (known(length) or 0) % 4:
            raise ValueError(f"The frame length must be a multiple of 4, not {length}.")
        frames = _windowed(frame(signals, length, length // 2, pad_end), length, window_fn)
        a, b, c, d = array.split(frames, 4, -1)
        return dct(array.concat([-c[..., ::-1] - d, a - b[..., ::-1]], -1), 4, norm=norm)


def inverse_mdct(
    mdcts: Any, window_fn: Any = vorbis_window, norm: str | None = None, name: str | None = None
) -> Any:
    with name_scope(name, "inverse_mdct", [mdcts]):
        mdcts = convert_to_tensor(mdcts, name="mdcts")
        mdcts.shape.with_rank_at_least(2)
        half, folded = size_of(mdcts, -1), dct(mdcts, 4, norm=norm)
        first, second = array.split(folded if norm else folded / math.cast(2 * half, folded.dtype), 2, -1)
        frames = array.concat([second, -second[..., ::-1], -first[..., ::-1], -first], -1)
        return overlap_and_add(_windowed(frames, 2 * half, window_fn), half)
