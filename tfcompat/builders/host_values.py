"""Sounds, fingerprints and the time: single ops that run on the host."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.emit import raw


def timestamp(name: str | None = None) -> Any:
    return raw.Timestamp(name=name)


def fingerprint(data: Any, method: Any = "farmhash64", name: str | None = None) -> Any:
    return raw.Fingerprint(data, method, name=name)


def decode_wav(
    contents: Any, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> Any:
    return raw.DecodeWav(
        contents, desired_channels=desired_channels, desired_samples=desired_samples, name=name
    )


def encode_wav(audio: Any, sample_rate: Any, name: str | None = None) -> Any:
    return raw.EncodeWav(audio, sample_rate, name=name)
