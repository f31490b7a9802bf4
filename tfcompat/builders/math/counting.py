"""Counts of values in bins, and of pairs of classes."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks
from tfcompat.builders.math.casts import cast
from tfcompat.builders.math.reductions import reduce_max, reduce_prod
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope


def bincount(
    arr: Any, weights: Any = None, minlength: Any = None, maxlength: Any = None, dtype: Any = dtypes.int32
) -> Any:
    with name_scope("bincount"):
        arr = convert_to_tensor(arr, dtypes.int32, "arr")
        size = cast(reduce_prod(array.shape(arr)) > 0, dtypes.int32) * (reduce_max(arr) + 1)
        if minlength is not None:
            size = raw.Maximum(convert_to_tensor(minlength, dtypes.int32, "minlength"), size)
        if maxlength is not None:
            size = raw.Minimum(convert_to_tensor(maxlength, dtypes.int32, "maxlength"), size)
        if weights is not None:
            return raw.UnsortedSegmentSum(convert_to_tensor(weights, name="weights"), arr, size)
        return raw.Bincount(arr, size, constant([], dtype))


def histogram_fixed_width(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Any:
    return raw.HistogramFixedWidth(
        values, value_range, nbins, dtype=dtype, name=name or "histogram_fixed_width"
    )


def histogram_fixed_width_bins(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Any:
    """The bin of each value. As in TensorFlow it is int32, whatever `dtype` says."""
    with name_scope(name, "histogram_fixed_width_bins", [values, value_range, nbins]):
        values = convert_to_tensor(values, name="values")
        value_range = convert_to_tensor(value_range, name="value_range")
        fraction = (values - value_range[0]) / (value_range[1] - value_range[0])
        count = cast(convert_to_tensor(nbins, dtypes.int32, "nbins"), fraction.dtype)
        return cast(raw.Maximum(raw.Minimum(raw.Floor(count * fraction), count - 1), 0), dtypes.int32)


def _squeezed_if(wanted: Any, x: Any) -> Any:
    """Drops the last axis, which must then have size 1, if `wanted` turns out true."""
    if x.sizes is not None and x.sizes[-1:] not in ((1,), (None,)):
        return x
    return raw.Reshape(x, raw.Shape(x)[: raw.Rank(x) - cast(wanted, dtypes.int32)])


def remove_squeezable_dimensions(
    labels: Any, predictions: Any, expected_rank_diff: int = 0, name: str | None = None
) -> tuple[Any, Any]:
    """Drops the last axis of whichever has one more than expected."""
    with name_scope(name, "remove_squeezable_dimensions", [labels, predictions]):
        predictions, labels = convert_to_tensor(predictions), convert_to_tensor(labels)
        if predictions.sizes is None or labels.sizes is None:
            extra = raw.Rank(predictions) - raw.Rank(labels) - expected_rank_diff
            return _squeezed_if(raw.Equal(extra, -1), labels), _squeezed_if(raw.Equal(extra, 1), predictions)
        extra = len(predictions.sizes) - len(labels.sizes) - expected_rank_diff
        if extra == 1:
            predictions = array.squeeze(predictions, [-1])
        elif extra == -1:
            labels = array.squeeze(labels, [-1])
        return labels, predictions


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: Any = None,
) -> Any:
    """Rows are labels and columns are predictions."""
    with name_scope(name, "confusion_matrix", [predictions, labels, num_classes, weights]):
        pair = remove_squeezable_dimensions(
            convert_to_tensor(labels, name="labels"), convert_to_tensor(predictions, name="predictions")
        )
        labels, predictions = (cast(x, dtypes.int64) for x in pair)
        if num_classes is None:
            size = raw.Maximum(reduce_max(predictions), reduce_max(labels)) + 1
        else:
            size = cast(num_classes, dtypes.int64)
        tests = []
        for what, classes in (("labels", labels), ("predictions", predictions)):
            tests.append(checks.assert_non_negative(classes, message=f"`{what}` contains negative values"))
            if num_classes is not None:
                tests.append(checks.assert_less(classes, size, message=f"`{what}` out of bound"))
        if weights is None:
            weights = array.ones_like(predictions, dtype)
        else:
            weights = cast(convert_to_tensor(weights, name="weights"), dtype)
            predictions.shape.assert_is_compatible_with(weights.shape)
        with control_dependencies([test for test in tests if test is not None]):
            cells = array.stack([labels, predictions], axis=1)
        cells.set_shape([None, 2])
        return raw.ScatterNd(cells, weights, array.stack([size, size]))
