"""Ops that TensorFlow's layout optimiser leaves in a graph: axes and sizes moved between data formats."""

from __future__ import annotations

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op

_SIGNATURE = "x: T -> y: T", "T: index = int32; src_format: string = 'NHWC'; dst_format: string = 'NCHW'"


def _places(k: Call, letters: str, within: str) -> np.ndarray:
    if sorted(letters) != sorted(within) or len(set(letters)) != len(letters):
        k.fail(f"The formats must hold the same letters, once each, but are {letters} and {within}")
    return np.array([within.index(letter) for letter in letters])


@op("DataFormatDimMap", *_SIGNATURE, shape=specs.like_first)
def _dim_map(k: Call, x: Array, *, src_format: str, dst_format: str) -> Array:
    return k.xp.take(k.xp.asarray(_places(k, src_format, dst_format)), x % len(src_format))


@op("DataFormatVecPermute", *_SIGNATURE, shape=specs.like_first)
def _permute(k: Call, x: Array, *, src_format: str, dst_format: str) -> Array:
    if x.shape not in ((len(src_format),), (len(src_format), 2)):
        k.fail(f"The input needs one entry or pair for each axis of {src_format}, got {specs.show(x.shape)}")
    return x[_places(k, dst_format, src_format)]


no_gradient("DataFormatDimMap", "DataFormatVecPermute")
