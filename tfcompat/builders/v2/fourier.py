"""Fourier transforms over any axes, taken one axis at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.signal.sizes import fitted, size_of
from tfcompat.builders.v2.selection import swapped_with_last
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value

# The power of the number of points that scales a forward transform.
_POWERS = {None: 0.0, "backward": 0.0, "ortho": -0.5, "forward": -1.0}


def _integers(value: Any, what: str) -> list[int]:
    known = constant_value(convert_to_tensor(value))
    if known is None:
        raise unsupported(f"`{what}` that is computed at run time, in an N-dimensional Fourier transform")
    return np.ravel(known).tolist()


def _complex_of(dtype: Any) -> Any:
    return dtypes.complex128 if dtype.real_dtype == dtypes.float64 else dtypes.complex64


def _along(x: Any, axis: int, length: Any, is_inverse: bool, is_real: bool) -> Any:
    x = swapped_with_last(x, axis)
    if not is_real:
        x = (raw.IFFT if is_inverse else raw.FFT)(fitted(x, length))
    elif is_inverse:
        x = raw.IRFFT(fitted(x, length // 2 + 1), array.stack([length]), Treal=x.dtype.real_dtype)
    else:
        x = raw.RFFT(fitted(x, length), array.stack([length]), Tcomplex=_complex_of(x.dtype))
    return swapped_with_last(x, axis)


def _transform(is_inverse: bool, is_real: bool) -> Callable[..., Any]:
    def transform(
        input_tensor: Any, fft_length: Any = None, axes: Any = None, norm: Any = None, name: str | None = None
    ) -> Any:
        if norm not in _POWERS:
            raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
        with name_scope(name, "fftnd", [input_tensor]):
            wanted = dtypes.float32 if is_real and not is_inverse else dtypes.complex64
            x = convert_to_tensor(input_tensor, None if hasattr(input_tensor, "dtype") else wanted)
            lengths = None if fft_length is None else _integers(fft_length, "fft_length")
            axes = range(-len(lengths or x.shape), 0) if axes is None else _integers(axes, "axes")
            if lengths is None:
                lengths = [size_of(x, axis) for axis in axes]
                if is_real and is_inverse:
                    lengths[-1] = 2 * (lengths[-1] - 1)
            if len(lengths) != len(axes):
                raise ValueError(f"fft_length has {len(lengths)} entries, and axes has {len(axes)}")
            # The real transform is that of the last axis: the first step forward, and the last one back.
            steps = list(enumerate(zip(axes, lengths, strict=True), 1))
            for count, (axis, length) in steps if is_inverse else reversed(steps):
                x = _along(x, axis, length, is_inverse, is_real and count == len(steps))
            if not (power := _POWERS[norm]):
                return x
            points = math.cast(math.reduce_prod(lengths), x.dtype.real_dtype)
            return x * math.cast(points ** (-power if is_inverse else power), x.dtype)

    return transform


fftnd, ifftnd = _transform(False, False), _transform(True, False)
rfftnd, irfftnd = _transform(False, True), _transform(True, True)


def raw_fftnd(input: Any, fft_length: Any, axes: Any, name: str | None = None) -> Any:
    return fftnd(input, fft_length, axes, name=name)


def raw_ifftnd(input: Any, fft_length: Any, axes: Any, name: str | None = None) -> Any:
    return ifftnd(input, fft_length, axes, name=name)


def raw_rfftnd(
    input: Any, fft_length: Any, axes: Any, Tcomplex: Any = dtypes.complex64, name: str | None = None
) -> Any:
    return math.cast(rfftnd(input, fft_length, axes), Tcomplex, name)


def raw_irfftnd(
    input: Any, fft_length: Any, axes: Any, Treal: Any = dtypes.float32, name: str | None = None
) -> Any:
    return math.cast(irfftnd(input, fft_length, axes), Treal, name)
