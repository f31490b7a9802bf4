"""Audio as a WAV file."""

from __future__ import annotations

import io
import struct
import wave
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.summary.encoding import wav


@op("EncodeWav", "audio: float32, sample_rate: int32 -> contents: string", shape=specs.scalar, on="host")
def _encode_wav(k: Call, audio: np.ndarray, sample_rate: np.ndarray) -> bytes:
    if audio.ndim != 2 or sample_rate.ndim:
        k.fail(f"audio must have shape [frames, channels] and one sample rate, got {list(audio.shape)}")
    return wav(audio, int(sample_rate))


def _decoded_shapes(
    contents: specs.Spec, *, desired_channels: int, desired_samples: int
) -> list[specs.Shape]:
    specs.with_rank(contents.shape, 0, "contents")
    if min(desired_channels, desired_samples) < -1:
        raise specs.ShapeError("desired_channels and desired_samples must be -1 or at least 0")
    return [tuple(None if size == -1 else size for size in (desired_samples, desired_channels)), ()]


@op(
    "DecodeWav",
    "contents: string -> audio: float32, sample_rate: int32",
    "desired_channels: int = -1; desired_samples: int = -1",
    shape=_decoded_shapes,
    on="host",
)
def _decode_wav(k: Call, contents: np.ndarray, *, desired_channels: int, desired_samples: int) -> list[Any]:
    try:
        with wave.open(io.BytesIO(contents.item())) as file:
            channels, width, rate, count = file.getparams()[:4]
            data = file.readframes(min(count, len(contents.item())))
    except (wave.Error, EOFError, struct.error, RuntimeError) as error:
        k.fail(f"The contents are not a WAV file of PCM samples: {error or 'it ends early'}")
    if width != 2:
        k.fail(f"Can only read 16-bit WAV files, but received {8 * width}")
    if len(data) != count * channels * width:
        k.fail(f"Data too short: the header promises {count} frames, but {len(data)} bytes follow")
    frames = np.frombuffer(data, "<i2").reshape(count, channels) / np.float32(2**15)
    if desired_channels != -1:  # Further channels repeat the last.
        frames = frames[:, np.minimum(np.arange(desired_channels), channels - 1)]
    if desired_samples != -1:
        frames = np.pad(frames[:desired_samples], [(0, max(desired_samples - count, 0)), (0, 0)])
    return [frames, np.array(rate).astype(np.int32)]


no_gradient("DecodeWav")
