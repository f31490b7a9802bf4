"""The assertions of `tf.test.TestCase` about numbers and arrays. Each takes tensors too."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from absl.testing import absltest

from tfcompat.framework import dtypes, nest
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import EagerTensor, Tensor, is_tensor

_SHOWN = 10


def _widened(array: np.ndarray) -> np.ndarray:
    """NumPy's comparisons do not all take bfloat16."""
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def _listing(wrong: np.ndarray, *arrays: np.ndarray) -> str:
    places = [tuple(index) for index in np.argwhere(wrong)[:_SHOWN].tolist()]
    lines = [f"  {list(at)}: " + " against ".join(str(array[at]) for array in arrays) for at in places]
    return "\n".join([f"Mismatched elements: {np.count_nonzero(wrong)} / {wrong.size}", *lines])


def _is_ragged(value: Any) -> bool:
    return hasattr(value, "row_splits")


def _has_parts(value: Any) -> bool:
    """True for a structure that NumPy could not hold as one array of numbers."""
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):
        return True
    if not isinstance(value, list | tuple):
        return False
    try:
        return np.array(value).dtype == object
    except (ValueError, TypeError, NotImplementedError):
        return True


class ArrayAssertions(absltest.TestCase):
    evaluate: Callable[[Any], Any]

    def _GetNdArray(self, a: Any) -> np.ndarray:
        if is_tensor(a):
            a = a.numpy() if isinstance(a, EagerTensor) else self.evaluate(a)
        if isinstance(a, TensorShape):
            a = None if a.ndims is None else a.as_list()
        try:
            return np.asarray(a)
        except ValueError:  # Rows of different lengths, which NumPy used to keep as objects.
            return np.array(a, dtype=object)

    def _fail_with(self, description: str, msg: Any) -> None:
        raise self.failureException(f"{description}\n{msg}" if msg else description)

    def _same_shaped(self, a: Any, b: Any, msg: Any) -> tuple[np.ndarray, np.ndarray]:
        a, b = self._GetNdArray(a), self._GetNdArray(b)
        if a.shape != b.shape:
            self._fail_with(f"Shape mismatch: expected {a.shape}, got {b.shape} with contents {b}.", msg)
        return _widened(a), _widened(b)

    def assertAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """NaNs in the same places count as equal."""
        if _is_ragged(a) or _is_ragged(b):
            self._assert_ragged(a, b, lambda x, y: self.assertAllEqual(x, y, msg), msg)
            return
        a, b = self._same_shaped(a, b, msg)
        same = (a == b) | ((a != a) & (b != b))
        if not np.all(same):
            self._fail_with(f"Arrays are not equal\n{_listing(~np.asarray(same), a, b)}", msg)

    def _assert_ragged(self, a: Any, b: Any, compare: Callable[[Any, Any], None], msg: Any) -> None:
        """The rows must have the same lengths, and `compare` gets the values as flat lists."""
        rows = [self._nested_lists(each) for each in (a, b)]
        layouts = [nest.map_structure(lambda _: 0, each) for each in rows]
        if layouts[0] != layouts[1]:
            self._fail_with(f"The rows differ in length: {rows[0]} against {rows[1]}", msg)
        compare(*map(nest.flatten, rows))
        if _is_ragged(a) and _is_ragged(b):
            self.assertEqual(a.ragged_rank, b.ragged_rank, msg)

    def _nested_lists(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._nested_lists(item) for item in value]
        if not _is_ragged(value):
            return self._GetNdArray(value).tolist()
        is_symbolic = is_tensor(value.row_splits) and not hasattr(value.row_splits, "numpy")
        return (self.evaluate(value) if is_symbolic else value).to_list()

    def assertAlmostEqual(self, first: Any, second: Any, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """NumPy 2 would round a Python float to the other number's float32 before it subtracts."""
        first, second = (float(x) if isinstance(x, np.floating) else x for x in (first, second))
        super().assertAlmostEqual(first, second, *args, **kwargs)

    def assertNotAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        try:
            self.assertAllEqual(a, b)
        except self.failureException:
            return
        self._fail_with("The two values are equal at all elements.", msg)

    def assertAllClose(self, a: Any, b: Any, rtol: Any = 1e-6, atol: Any = 1e-6, msg: Any = None) -> None:
        """Descends into dicts, named tuples and sequences. `rtol` is relative to `b`."""
        self._assert_close(a, b, rtol, atol, "", msg)

    def _assert_close(self, a: Any, b: Any, rtol: Any, atol: Any, path: str, msg: Any) -> None:
        if _is_ragged(a) or _is_ragged(b):
            self._assert_ragged(a, b, lambda x, y: self._assert_close(x, y, rtol, atol, path, msg), msg)
            return
        if not (_has_parts(a) or _has_parts(b)):
            where = f"Mismatched value: a{path} is different from b{path}. {msg or ''}"
            self._assertArrayLikeAllClose(a, b, rtol, atol, where)
            return
        a, b = (each._asdict() if hasattr(each, "_asdict") else each for each in (a, b))
        if isinstance(a, Mapping) != isinstance(b, Mapping):
            raise ValueError(f"Can't compare dict to non-dict, a{path} vs b{path}. {msg or ''}")
        if isinstance(a, Mapping):
            self.assertCountEqual(a, b, f"mismatched keys: a{path} vs b{path}. {msg or ''}")
            pairs = [(key, a[key], b[key]) for key in a]
        else:
            a, b = (self.evaluate(each) if is_tensor(each) else each for each in (a, b))
            if len(a) != len(b):
                raise ValueError(f"Mismatching length: a{path} has {len(a)} items, b{path} has {len(b)}.")
            pairs = list(zip(range(len(a)), a, b))
        for key, first, second in pairs:
            self._assert_close(first, second, rtol, atol, f"{path}[{key}]", msg)

    def _assertArrayLikeAllClose(
        self, a: Any, b: Any, rtol: Any = 1e-6, atol: Any = 1e-6, msg: Any = None
    ) -> None:
        a, b = self._same_shaped(a, b, msg)
        close = np.asarray(np.isclose(a, b, rtol, atol, equal_nan=True))
        if not close.all():
            self._fail_with(f"Not equal to tolerance rtol={rtol}, atol={atol}\n{_listing(~close, a, b)}", msg)

    def assertNotAllClose(self, a: Any, b: Any, **kwargs: Any) -> None:
        try:
            self.assertAllClose(a, b, **kwargs)
        except self.failureException:
            return
        self._fail_with("The two values are close at all elements", kwargs.get("msg"))

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: Any = None,
    ) -> None:
        a, b = self._GetNdArray(a), self._GetNdArray(b)
        by_type = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        rtols, atols = zip((rtol, atol), *(by_type.get(each.dtype.name, (0, 0)) for each in (a, b)))
        self.assertAllClose(a, b, max(rtols), max(atols), msg)

    def assertNear(self, f1: Any, f2: Any, err: Any, msg: Any = None) -> None:
        if not (f1 == f2 or abs(_as_float(f1) - _as_float(f2)) <= err):
            self._fail_with(f"{f1} != {f2} +/- {err}", msg)

    def assertArrayNear(self, farray1: Any, farray2: Any, err: Any, msg: Any = None) -> None:
        self.assertEqual(len(farray1), len(farray2), msg)
        for first, second in zip(farray1, farray2):
            self.assertNear(_as_float(first), _as_float(second), err, msg)

    def _NDArrayNear(self, ndarray1: Any, ndarray2: Any, err: Any) -> bool:
        return bool(np.linalg.norm(np.subtract(ndarray1, ndarray2)) < err)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: Any, msg: Any = None) -> None:
        self.assertTrue(self._NDArrayNear(ndarray1, ndarray2, err), msg)

    def _assert_every(self, array: np.ndarray, holds: Any, condition: str) -> None:
        if not np.all(holds):
            self._fail_with(f"Not all elements are {condition}\n{_listing(~np.asarray(holds), array)}", None)

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        a = self._GetNdArray(a)
        self._assert_every(a, a > comparison_target, f"greater than {comparison_target}")

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        a = self._GetNdArray(a)
        self._assert_every(a, a < comparison_target, f"less than {comparison_target}")

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        a = self._GetNdArray(a)
        self._assert_every(a, a >= comparison_target, f"greater than or equal to {comparison_target}")

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        a = self._GetNdArray(a)
        self._assert_every(a, a <= comparison_target, f"less than or equal to {comparison_target}")

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        target = _widened(self._GetNdArray(target))
        if target.dtype.kind not in "iuf":
            self._fail_with(f"The value {target} does not have an ordered numeric type: {target.dtype}", None)
        above = target > lower_bound if open_lower_bound else target >= lower_bound
        below = target < upper_bound if open_upper_bound else target <= upper_bound
        interval = f"{'[('[open_lower_bound]}{lower_bound}, {upper_bound}{'])'[open_upper_bound]}"
        self._assert_every(target, above & below, f"in the range {interval}")

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        target = self._GetNdArray(target)
        self._assert_every(target, np.isin(target, list(expected_set)), f"in the set {expected_set}")

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        if isinstance(expected_dtype, dtypes.DType):
            expected_dtype = expected_dtype.as_numpy_dtype
        self.assertEqual(self._GetNdArray(target).dtype, expected_dtype)

    def assertShapeEqual(self, np_array: Any, tf_tensor: Any, msg: Any = None) -> None:
        """Compares with the tensor's static shape."""
        if not isinstance(np_array, np.ndarray | np.generic):
            raise TypeError("np_array must be a Numpy ndarray or Numpy scalar")
        if not isinstance(tf_tensor, Tensor):
            raise TypeError("tf_tensor must be a Tensor")
        self.assertEqual(list(np_array.shape), tf_tensor.shape.as_list(), msg)


def _as_float(value: Any) -> float:
    """NumPy's `float` no longer takes a vector of one element."""
    return float(np.asarray(value).item())
