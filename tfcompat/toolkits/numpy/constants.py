"""The types and constants that are NumPy's own."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework.tensor import Tensor
from tfcompat.toolkits.numpy.promotion import result_type

ndarray = Tensor
bool_, object_, string_, unicode_, inexact = np.bool_, np.object_, np.bytes_, np.str_, np.inexact
int8, int16, int32, int64, int_ = np.int8, np.int16, np.int32, np.int64, np.int64
uint8, uint16, uint32, uint64 = np.uint8, np.uint16, np.uint32, np.uint64
float16, float32, float64, float_ = np.float16, np.float32, np.float64, np.float64
complex64, complex128, complex_ = np.complex64, np.complex128, np.complex128
e, inf, pi, newaxis, iinfo = np.e, np.inf, np.pi, None, np.iinfo


def issubdtype(arg1: Any, arg2: Any) -> bool:
    return np.issubdtype(result_type(arg1).numpy if hasattr(arg1, "base_dtype") else arg1, arg2)
