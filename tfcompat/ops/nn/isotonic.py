"""The closest sequence that never rises, by pooling adjacent violators."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.ops.gradient_tools import takes_none


def _pools(row: list[float]) -> tuple[list[float], list[int]]:
    """The mean and the length of each run of equal results."""
    means: list[float] = []
    counts: list[int] = []
    for mean in row:
        count = 1
        while means and means[-1] < mean:
            before = counts.pop()
            mean, count = (means.pop() * before + mean * count) / (before + count), before + count
        means.append(mean)
        counts.append(count)
    return means, counts


@op(
    "IsotonicRegression",
    "input: T -> output: output_dtype, segments: int32",
    "T: real; output_dtype: floating = float32",
    shape=lambda x: [x.shape, x.shape],
    on="host",
)
def _isotonic(k: Call, x: Array) -> list[Array]:
    if not x.ndim:
        k.fail("the input must have at least one axis")
    fitted, segments = np.zeros(x.shape), np.zeros(x.shape, np.int32)
    for index in np.ndindex(x.shape[:-1] if x.size else (0,)):
        means, counts = _pools(x[index].astype(np.float64).tolist())
        fitted[index], segments[index] = np.repeat(means, counts), np.repeat(np.arange(len(counts)), counts)
    return [fitted, segments]


@gradient("IsotonicRegression")
@takes_none
def _isotonic_gradient(node: Any, grad: Any, _: Any) -> list[Any]:
    segments = node.outputs[1]
    size, width = raw.Size(segments), raw.Shape(segments)[-1]
    ids = segments + raw.Reshape(raw.Range(0, size, 1), raw.Shape(segments)) // width * width
    sums, counts = (raw.UnsortedSegmentSum(x, ids, size) for x in (grad, raw.OnesLike(grad)))
    means = raw.GatherV2(sums, ids, 0) / raw.GatherV2(counts, ids, 0)
    return [raw.Cast(means, DstT=dtypes.as_dtype(node.attrs["T"]))]
