"""The functions of `tf.image`, under the names of TensorFlow 1."""

# ruff: noqa: F401

from tfcompat.builders.image.resize import (
    ResizeMethod,
    resize_area,
    resize_bicubic,
    resize_bilinear,
    resize_images,
    resize_nearest_neighbor,
)
