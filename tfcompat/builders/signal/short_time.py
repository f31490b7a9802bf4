"""The short-time Fourier transform and its inverse."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.signal.framing import frame, overlap_and_add
from tfcompat.builders.signal.sizes import fitted, scalar
from tfcompat.builders.signal.windows import hann_window
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope

_POWERS_OF_TWO = [1 << exponent for exponent in range(31)]


def _transform_length(fft_length: Any, frame_length: Any) -> Any:
    """By default, the smallest power of two that holds a frame."""
    if fft_length is not None:
        return scalar(fft_length, "fft_length")
    if isinstance(frame_length, int):
        return 1 << (frame_length - 1).bit_length()
    return array.gather(_POWERS_OF_TWO, math.count_nonzero(math.less(_POWERS_OF_TWO, frame_length)))


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Any = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Any:
    """Turns [..., samples] into [..., frames, fft_length // 2 + 1]."""
    with name_scope(name, "stft", [signals, frame_length, frame_step]):
        length = scalar(frame_length, "frame_length")
        frames = frame(signals, length, frame_step, pad_end)
        if window_fn is not None:
            frames *= window_fn(convert_to_tensor(length), dtype=frames.dtype)
        return math.rfft(frames, [_transform_length(fft_length, length)])


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Any = hann_window,
    name: str | None = None,
) -> Any:
    """Undoes `stft` exactly only when `window_fn` comes from `inverse_stft_window_fn`."""
    with name_scope(name, "inverse_stft", [stfts]):
        stfts = convert_to_tensor(stfts, name="stfts")
        stfts.shape.with_rank_at_least(2)
        length = scalar(frame_length, "frame_length")
        frames = fitted(math.irfft(stfts, [_transform_length(fft_length, length)]), length)
        if window_fn is not None:
            frames *= window_fn(convert_to_tensor(length), dtype=frames.dtype)
        return overlap_and_add(frames, frame_step)


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: Any = hann_window, name: str | None = None
) -> Callable[..., Any]:
    """Makes the window whose products with the forward one sum to 1 wherever frames overlap fully."""
    step = scalar(frame_step, "frame_step")

    def inverse_window(frame_length: Any, dtype: Any) -> Any:
        with name_scope(name, "inverse_stft_window_fn", [frame_length]):
            length = scalar(frame_length, "frame_length")
            forward = forward_window_fn(convert_to_tensor(length), dtype=dtype)
            phases = math.range(length) % step
            energies = math.unsorted_segment_sum(math.square(forward), phases, step)
            return forward / array.gather(energies, phases)

    return inverse_window
