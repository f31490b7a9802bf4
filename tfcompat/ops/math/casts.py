"""Conversions between dtypes, and the parts of complex numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.registry import gradient, op
from tfcompat.ops.backend import lax
from tfcompat.ops.gradient_tools import takes_slices, unbroadcast
from tfcompat.ops.math.common import widened

_FRACTION_BITS = {dtypes.bfloat16: 7, dtypes.float16: 10, dtypes.float32: 23, dtypes.float64: 52}


def _to_integer(k: Call, x: Array, target: np.dtype) -> Array:
    """As on x86: what does not fit a register becomes its lowest value, and narrower types wrap."""
    if target == np.uint64:
        return x.astype(target)
    register: Any = np.dtype(np.int64 if target in (np.int64, np.uint32) else np.int32)
    x, lowest = widened(x), np.iinfo(register).min
    fits = k.xp.abs(x) < -float(lowest)
    return k.xp.where(fits, x.astype(register), register.type(lowest)).astype(target)


def _truncated(x: Array, source: DType, target: DType) -> Array:
    """Clears the bits that the narrower type lacks, so that the cast has nothing to round."""
    dropped = _FRACTION_BITS[source] - _FRACTION_BITS[target]
    if dropped <= 0:
        return x
    unsigned = np.dtype(f"uint{8 * source.size}")
    return (x.view(unsigned) & ~unsigned.type((1 << dropped) - 1)).view(x.dtype)


@op("Cast", "x: SrcT -> y: DstT", "SrcT: type; DstT: type; Truncate: bool = False", shape=specs.like_first)
def _cast(k: Call, x: Array, *, SrcT: DType, DstT: DType, Truncate: bool) -> Array:
    if SrcT is DstT:
        return x
    if not (SrcT.is_numeric or SrcT.is_bool) or not (DstT.is_numeric or DstT.is_bool):
        k.fail(f"Cast {SrcT.name} to {DstT.name} is not supported", errors.UnimplementedError)
    if SrcT.is_complex and not DstT.is_complex:
        x = x.real
    if DstT.is_integer and SrcT.real_dtype.is_floating:
        return _to_integer(k, x, DstT.numpy)
    if Truncate and SrcT.is_floating and DstT.is_floating:
        x = k.xp.where(k.xp.isnan(x), x, _truncated(x, SrcT, DstT))
    return x.astype(DstT.numpy)


@gradient("Cast")
@takes_slices
def _cast_gradient(node: Any, grad: Any) -> list[Any]:
    source = node.attrs["SrcT"]
    if not (source.real_dtype.is_floating and node.attrs["DstT"].real_dtype.is_floating):
        return [None]
    if isinstance(grad, IndexedSlices):
        return [IndexedSlices(raw.Cast(grad.values, DstT=source), grad.indices, grad.dense_shape)]
    return [raw.Cast(grad, DstT=source)]


@op(
    "Complex",
    "real: T, imag: T -> out: Tout",
    "T: float32|float64 = float32; Tout: complex = complex64",
    shape=specs.broadcasting,
)
def _complex(k: Call, real: Array, imag: Array) -> Array:
    if k.traced:
        return lax.complex(*k.xp.broadcast_arrays(real, imag))
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), k.dtype())
    result.real, result.imag = real, imag  # `real + 1j * imag` would turn an infinity into NaN.
    return result


_PART = "T: complex = complex64; Tout: float32|float64 = float32"
op("Real", "input: T -> output: Tout", _PART, shape=specs.like_first)(lambda k, x: x.real)
op("Imag", "input: T -> output: Tout", _PART, shape=specs.like_first)(lambda k, x: x.imag)
op("Angle", "input: T -> output: Tout", _PART, shape=specs.like_first)(lambda k, x: k.xp.angle(x))
op("ComplexAbs", "x: T -> y: Tout", _PART, shape=specs.like_first)(lambda k, x: k.xp.abs(x))
op("Conj", "input: T -> output: T", "T: complex = complex64", shape=specs.like_first)(lambda k, x: x.conj())


def _as_real_part(grad: Any, x: Any) -> Any:
    return raw.Complex(grad, np.zeros((), grad.dtype.numpy), Tout=x.dtype)


def _as_imaginary_part(grad: Any, x: Any) -> Any:
    return raw.Complex(np.zeros((), grad.dtype.numpy), grad, Tout=x.dtype)


for _name, _rule in {
    "Real": _as_real_part,
    "Imag": _as_imaginary_part,
    "Angle": lambda g, x: _as_imaginary_part(g, x) / raw.Conj(x),
    "ComplexAbs": lambda g, x: _as_real_part(raw.DivNoNan(g, raw.ComplexAbs(x, Tout=g.dtype)), x) * x,
    "Conj": lambda g, x: raw.Conj(g),
}.items():
    gradient(_name)(lambda node, grad, rule=_rule: [rule(grad, node.inputs[0])])


@gradient("Complex")
def _complex_gradient(node: Any, grad: Any) -> list[Any]:
    real, imag = node.inputs
    return [
        unbroadcast(raw.Real(grad, Tout=real.dtype), real, imag),
        unbroadcast(raw.Imag(grad, Tout=real.dtype), imag, real),
    ]
