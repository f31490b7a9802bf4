"""The gradient ops of CropAndResize, which training graphs from TensorFlow hold."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import OPS, op
from tfcompat.ops.backend import jax, jnp
from tfcompat.ops.kernel_gradient import Unchecked


def _pulled_back(k: Call, grads: Array, image: Array, boxes: Array, box_ind: Array, position: int) -> Array:
    """The gradient of the image at position 0, or of the boxes at 1."""
    if grads.ndim != 4 or image.ndim != 4 or (len(grads), grads.shape[3]) != (len(boxes), image.shape[3]):
        k.fail(
            f"grads {specs.show(grads.shape)} do not fit the boxes and the image {specs.show(image.shape)}"
        )
    forward, inputs = OPS["CropAndResize"].kernel, [jnp.asarray(image, np.float32), jnp.asarray(boxes)]
    named = (box_ind >= 0) & (box_ind < len(image))
    k.check(named.all(), f"box_index has values outside [0, {len(image)})", error=errors.OutOfRangeError)

    def crops(varied: Array) -> Any:
        given = [varied if index == position else x for index, x in enumerate(inputs)]
        return forward(
            Unchecked(k, k.op),
            *given,
            box_ind,
            grads.shape[1:3],
            method=k.op.attrs["method"],
            extrapolation_value=0,
        )

    return jax.vjp(crops, inputs[position])[1](jnp.asarray(grads))[0]


@op(
    "CropAndResizeGradImage",
    "grads: float32, boxes: float32, box_ind: int32, image_size: int32 -> output: T",
    "T: float16|float32|float64; method: 'bilinear'|'nearest' = 'bilinear'",
    shape=lambda grads, boxes, box_ind, size: specs.with_rank(size.as_shape(), 4, "image_size"),
    static=["image_size"],
    on="jax",
)
def _of_image(k: Call, grads: Array, boxes: Array, box_ind: Array, image_size: np.ndarray) -> Array:
    return _pulled_back(k, grads, jnp.zeros(image_size.tolist(), np.float32), boxes, box_ind, 0)


@op(
    "CropAndResizeGradBoxes",
    "grads: float32, image: T, boxes: float32, box_ind: int32 -> output: float32",
    "T: signed|float16|float32|float64|uint16|uint8; method: 'bilinear' = 'bilinear'",
    shape=lambda grads, image, boxes, box_ind: boxes.shape,
    on="jax",
)
def _of_boxes(k: Call, grads: Array, image: Array, boxes: Array, box_ind: Array) -> Array:
    return _pulled_back(k, grads, image, boxes, box_ind, 1)
