"""How far apart two values are, and how far they may be."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np


class Tolerance(NamedTuple):
    rtol: float
    atol: float


# By the coarsest type that a step computes in.
TOLERANCES = {
    "float64": Tolerance(1e-9, 1e-11),
    "float32": Tolerance(1e-4, 1e-5),
    "tf32": Tolerance(1e-2, 1e-3),
    "float16": Tolerance(1e-2, 1e-3),
    "bfloat16": Tolerance(1e-1, 1e-2),
}


class Gap(NamedTuple):
    """The largest error of any element. `share` is the part of the tolerance that it uses."""

    absolute: float = 0.0
    relative: float = 0.0
    share: float = 0.0
    note: str = ""

    @property
    def ok(self) -> bool:
        return self.share <= 1


def check_tolerance(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, numbers.Real) and 0 <= float(value) < math.inf):
        raise ValueError(f"{name} must be a finite number that is not negative, not {value!r}.")


def widest(gaps: Iterable[Gap]) -> Gap:
    absolute, relative, share, notes = zip(Gap(), *gaps)
    return Gap(max(absolute), max(relative), max(share), next(filter(None, notes), ""))


def _unlike(note: str) -> Gap:
    return Gap(math.inf, math.inf, math.inf, note)


def measure(a: Any, b: Any, tolerance: Tolerance) -> Gap:
    """Floats must be within `atol + rtol * size`, and all else equal. What is not an array is passed over.

    An element's size is at least the median of the sizes that are not zero: a sum that happens to come out
    near zero carries the rounding error of its terms.
    """
    if not isinstance(a, np.ndarray) or not isinstance(b, np.ndarray):
        is_lone = isinstance(a, np.ndarray) or isinstance(b, np.ndarray)
        return _unlike("only one target has a value") if is_lone else Gap()
    if a.shape != b.shape:
        return _unlike(f"shapes {list(a.shape)} and {list(b.shape)}")
    if a.dtype == object or b.dtype == object:
        return Gap() if np.array_equal(a, b) else _unlike("the strings differ")
    with np.errstate(all="ignore"):
        wide = np.complex128 if "c" in (a.dtype.kind, b.dtype.kind) else np.float64
        x, y = a.ravel().astype(wide), b.ravel().astype(wide)
        is_exact = a.dtype.kind in "iub"
        differs = (a != b).ravel() if is_exact else (x != y) & ~(np.isnan(x) & np.isnan(y))
        if a.dtype != b.dtype and {a.dtype.kind, b.dtype.kind} <= set("fV"):
            # An empty maximum or minimum is the end of its type's range.
            ends = x / float(ml_dtypes.finfo(a.dtype).max), y / float(ml_dtypes.finfo(b.dtype).max)
            differs &= (ends[0] != ends[1]) | (np.abs(ends[0]) != 1)
        if not differs.any():
            return Gap()
        sizes = np.maximum(np.abs(x), np.abs(y))
        if not np.isfinite(sizes[differs]).all():
            return _unlike(
                "NaN on one target" if np.isnan(sizes[differs]).any() else "infinite on one target"
            )
        usable = sizes[(sizes > 0) & np.isfinite(sizes)]
        middle = (usable.size - 1) // 2
        sizes = np.maximum(sizes[differs], np.partition(usable, middle)[middle])
        error = np.abs(x[differs] - y[differs])
        absolute, relative = float(error.max()), float((error / sizes).max())
        if is_exact:
            return Gap(absolute, relative, math.inf, f"{differs.sum()} of {differs.size} differ")
        return Gap(absolute, relative, float((error / (tolerance.atol + tolerance.rtol * sizes)).max()))
