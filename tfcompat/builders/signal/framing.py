"""Cuts a signal into overlapping frames, and puts it together again."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.signal.sizes import extended, known, not_negative, scalar, size_of
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope


def _positions(count: Any, length: Any, step: Any) -> Any:
    """Where in the signal each entry of each frame lies."""
    return array.expand_dims(math.range(count) * step, 1) + math.range(length)


def _step(frame_step: Any) -> Any:
    step = scalar(frame_step, "frame_step")
    if isinstance(step, int) and step < 1:
        raise ValueError(f"frame_step must be positive, not {step}")
    return step


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: Any = -1,
    name: str | None = None,
) -> Any:
    """Replaces `axis` with two: the frames, and the `frame_length` entries of each."""
    with name_scope(name, "frame", [signal, frame_length, frame_step, pad_value]):
        signal = convert_to_tensor(signal, name="signal")
        signal.shape.with_rank_at_least(1)
        length, step, axis = scalar(frame_length, "frame_length"), _step(frame_step), scalar(axis, "axis")
        sizes = signal.sizes if isinstance(axis, int) else None
        if sizes is not None and not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"axis {axis} is out of range for a signal of shape {signal.shape}")
        axis %= array.rank(signal) if sizes is None else len(sizes)
        samples = size_of(signal, axis)
        if pad_end:
            count = -(-samples // step)
            missing = not_negative(length + step * (count - 1) - samples)
            signal = extended(signal, axis, missing, convert_to_tensor(pad_value, signal.dtype.base_dtype))
        else:
            count = not_negative(1 + (samples - length) // step)
        frames = array.gather(signal, _positions(count, length, step), axis=axis)
        frames.set_shape(sizes and (*sizes[:axis], known(count), known(length), *sizes[axis + 1 :]))
        return frames


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Any:
    """Sums the frames in the last two axes, each starting `frame_step` after the one before."""
    with name_scope(name, "overlap_and_add", [signal, frame_step]):
        signal = convert_to_tensor(signal, name="signal")
        signal.shape.with_rank_at_least(2)
        if not convert_to_tensor(frame_step).dtype.is_integer:
            raise ValueError(f"frame_step must be an integer, not {frame_step!r}")
        step, count, length = _step(frame_step), size_of(signal, -2), size_of(signal, -1)
        samples, outer = length + step * (count - 1), array.shape(signal)[:-2]
        rows = array.reshape(signal, [math.reduce_prod(outer), count * length])
        positions = array.reshape(_positions(count, length, step), [count * length])
        sums = math.unsorted_segment_sum(array.transpose(rows), positions, samples)
        result = array.reshape(array.transpose(sums), array.concat([outer, [samples]], 0))
        result.set_shape(signal.sizes and (*signal.sizes[:-2], known(samples)))
        return result
