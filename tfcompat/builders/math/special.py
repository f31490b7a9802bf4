"""`tf.math.special`, and the other functions of one number that TensorFlow 2 added."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tfcompat.builders.math.elementwise import named
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope


def _unary(op_type: str, public_name: str) -> Callable[..., Any]:
    def build(x: Any, name: str | None = None) -> Any:
        return emit(op_type, x, name=name)

    return named(build, op_type, public_name)


bessel_i0, bessel_i1, bessel_j0, bessel_j1, bessel_k0, bessel_k0e, bessel_k1, bessel_k1e = (
    _unary(f"Bessel{kind}", f"bessel_{kind.lower()}") for kind in "I0 I1 J0 J1 K0 K0e K1 K1e".split()
)
bessel_y0, bessel_y1 = _unary("BesselY0", "bessel_y0"), _unary("BesselY1", "bessel_y1")
fresnel_cos, fresnel_sin = _unary("FresnelCos", "fresnel_cos"), _unary("FresnelSin", "fresnel_sin")
dawsn, expint, ndtri, spence = (_unary(name.title(), name) for name in "dawsn expint ndtri spence".split())


def erfcinv(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "erfcinv", [x]):
        return -raw.Ndtri(0.5 * convert_to_tensor(x)) * math.sqrt(0.5)


def sobol_sample(
    dim: Any, num_results: Any, skip: Any = 0, dtype: Any = dtypes.float32, name: str | None = None
) -> Any:
    return raw.SobolSample(dim, num_results, skip, dtype=dtype, name=name)
