"""What NumPy, SciPy and Pillow have removed."""

from __future__ import annotations

import builtins
import functools
import importlib
import math
import sys
import warnings
from typing import Any

from tfcompat.cli.repairs.restore import restore, restore_aliases


def _taking_ragged(make: Any) -> Any:
    """Before NumPy 1.24, rows of unequal length made an array of objects."""

    @functools.wraps(make)
    def make_array(*args: Any, **options: Any) -> Any:
        try:
            return make(*args, **options)
        except ValueError as error:
            caller = sys._getframe(1)
            # We and installed libraries are written for today's NumPy, and may rely on the error.
            is_ours = caller.f_globals.get("__name__", "").startswith("tfcompat.")
            is_library = is_ours or "-packages" in caller.f_code.co_filename
            has_dtype = len(args) > 1 or options.get("dtype") is not None
            if is_library or has_dtype or "inhomogeneous" not in str(error):
                raise
        return make(*args, **options | {"dtype": object})

    return make_array


def _numpy(np: Any) -> None:
    def asfarray(a: Any, dtype: Any = float) -> Any:
        return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float)

    def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
        return np.isin(ar1, ar2, assume_unique, invert).ravel()

    class Casts:
        def __getitem__(self, dtype: Any) -> Any:
            return lambda value: np.array(value).astype(dtype)

    restore_aliases(np, "bool int float complex object str unicode=str", builtins)
    restore_aliases(
        np,
        """Inf=inf Infinity=inf infty=inf PINF=inf NaN=nan NAN=nan float_=float64 complex_=complex128
        cfloat=complex128 longfloat=longdouble string_=bytes_ unicode_=str_ bool8=bool_ int0=intp uint0=uintp
        product=prod cumproduct=cumprod alltrue=all sometrue=any round_=round mat=asmatrix trapz=trapezoid
        row_stack=vstack rank=ndim AxisError=exceptions.AxisError ComplexWarning=exceptions.ComplexWarning
        RankWarning=exceptions.RankWarning VisibleDeprecationWarning=exceptions.VisibleDeprecationWarning""",
    )
    restore(np, NINF=-math.inf, PZERO=0.0, NZERO=-0.0, math=math, warnings=warnings, cast=Casts())
    restore(np, asfarray=asfarray, in1d=in1d, asscalar=lambda a: a.item(), msort=lambda a: np.sort(a, axis=0))

    text_only = np.fromstring

    @functools.wraps(text_only)
    def fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "", **options: Any) -> Any:
        if sep:
            return text_only(string, dtype=dtype, count=count, sep=sep, **options)
        data = string.encode() if isinstance(string, str) else string
        return np.frombuffer(data, dtype, count, **options).copy()

    np.fromstring = fromstring
    np.array, np.asarray = _taking_ragged(np.array), _taking_ragged(np.asarray)
    np.reshape = _with_newshape(np.reshape)


def _with_newshape(current: Any) -> Any:
    """`np.reshape` once took its array by keyword too, and called its second argument `newshape`."""

    @functools.wraps(current)
    def reshape(*args: Any, **options: Any) -> Any:
        old = [options.pop(name) for name in ("a", "newshape") if name in options]
        return current(*args, *old, **options)

    return reshape


def _scipy_misc(misc: Any) -> None:
    from tfcompat.cli.repairs import images

    restore_aliases(misc, "bytescale fromimage imread imresize imrotate imsave toimage", images)
    restore_aliases(misc, "comb factorial factorial2 logsumexp", importlib.import_module("scipy.special"))


def _scipy_ndimage(ndimage: Any) -> None:
    from tfcompat.cli.repairs import images

    restore(ndimage, imread=images.imread)


def _eigen_solvers(module: Any) -> None:
    restore(module, __path__=[])  # `eigen` was a package, with `arpack` in it.
    solvers = "eigs eigsh svds ArpackError ArpackNoConvergence"
    restore_aliases(module, solvers, importlib.import_module("scipy.sparse.linalg"))


REPAIRS = {
    "numpy": _numpy,
    "PIL.Image": lambda module: restore_aliases(module, "ANTIALIAS=LANCZOS LINEAR=BILINEAR CUBIC=BICUBIC"),
    "scipy.misc": _scipy_misc,
    "scipy.ndimage": _scipy_ndimage,
    "scipy.sparse.linalg.eigen": _eigen_solvers,
    "scipy.sparse.linalg.eigen.arpack": _eigen_solvers,
}
REMOVED_MODULES = ["scipy.misc", "scipy.sparse.linalg.eigen", "scipy.sparse.linalg.eigen.arpack"]
