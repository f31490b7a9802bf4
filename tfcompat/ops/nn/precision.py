"""Sixteen-bit floats are summed in single precision; the runtime casts the results back."""

from __future__ import annotations

import numpy as np

from tfcompat.framework.call import Array


def widened(x: Array) -> Array:
    return x.astype(np.float32) if x.dtype.itemsize == 2 and x.dtype.kind not in "iu" else x
