"""Audio as a WAV file."""

from __future__ import annotations

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Call
from tfcompat.framework.registry import op
from tfcompat.ops.summary.encoding import wav


@op("EncodeWav", "audio: float32, sample_rate: int32 -> contents: string", shape=specs.scalar, on="host")
def _encode_wav(k: Call, audio: np.ndarray, sample_rate: np.ndarray) -> bytes:
    if audio.ndim != 2 or sample_rate.ndim:
        k.fail(f"audio must have shape [frames, channels] and one sample rate, got {list(audio.shape)}")
    return wav(audio, int(sample_rate))
