"""Mel filter banks and cepstra, by HTK's conventions."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.signal.cosine import dct
from tfcompat.builders.signal.sizes import known, scalar, size_of
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value


def _mels(hertz: Any) -> Any:
    return 1127.0 * math.log(1.0 + hertz / 700.0)


def _check_band(lower: float, upper: float, rate: Any) -> None:
    if not 0 <= lower < upper:
        raise ValueError(f"Need 0 <= lower_edge_hertz < upper_edge_hertz, but they are {lower} and {upper}")
    if rate is not None and upper > rate / 2:
        raise ValueError(f"upper_edge_hertz is {upper}, above half the sample_rate of {rate}")


def linear_to_mel_weight_matrix(
    num_mel_bins: Any = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    """One column for each triangular filter, with a peak of 1."""
    with name_scope(name, "linear_to_mel_weight_matrix") as scope:
        dtype, rate = dtypes.as_dtype(dtype), convert_to_tensor(sample_rate)
        bands, bins = (
            scalar(num_mel_bins, "num_mel_bins"),
            scalar(num_spectrogram_bins, "num_spectrogram_bins"),
        )
        if isinstance(bands, int) and bands < 1:
            raise ValueError(f"num_mel_bins must be positive, not {bands}")
        if not dtype.is_floating:
            raise ValueError(f"Mel weights need a floating point dtype, not {dtype.name}")
        _check_band(lower_edge_hertz, upper_edge_hertz, constant_value(rate))
        zero, low, high = (convert_to_tensor(x, dtype) for x in (0.0, lower_edge_hertz, upper_edge_hertz))
        mels = array.expand_dims(_mels(math.linspace(zero, math.cast(rate, dtype) / 2, bins)), 1)
        edges = math.linspace(_mels(low), _mels(high), bands + 2)
        left, peak, right = edges[:-2], edges[1:-1], edges[2:]
        slopes = math.minimum((mels - left) / (peak - left), (right - mels) / (right - peak))
        weights = math.maximum(zero, slopes, name=scope)
        weights.set_shape([known(bins), known(bands)])
        return weights


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Any:
    with name_scope(name, "mfccs_from_log_mel_spectrograms", [log_mel_spectrograms]):
        x = convert_to_tensor(log_mel_spectrograms, dtypes.float32)
        x.shape.with_rank_at_least(1)
        bands = size_of(x, -1)
        if known(bands) == 0:
            raise ValueError(f"The spectrograms have no mel bins: their shape is {x.shape}")
        return dct(x) * math.rsqrt(2 * math.cast(bands, dtypes.float32))
