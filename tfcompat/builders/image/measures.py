"""Measures of images: similarity, variation and edges."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, control, math, nn
from tfcompat.builders.image.colors import convert_image_dtype
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope

_SCALE_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)  # Wang, Simoncelli and Bovik, 2003.


def total_variation(images: Any, name: str | None = None) -> Any:
    with name_scope(name, "total_variation"):
        images = convert(images)
        if images.shape.ndims not in (3, 4):
            raise ValueError(f"'images' must be either 3 or 4-dimensional, got shape {images.shape}.")
        down, across = (
            images[..., 1:, :, :] - images[..., :-1, :, :],
            images[..., 1:, :] - images[..., :-1, :],
        )
        return math.reduce_sum(math.abs(down), [-3, -2, -1]) + math.reduce_sum(math.abs(across), [-3, -2, -1])


def image_gradients(image: Any) -> tuple[Any, Any]:
    """The differences to the next row and to the next column; zero where there is none."""
    image = convert(image)
    if image.shape.ndims != 4:
        raise ValueError(f"image_gradients expects a 4D tensor [batch_size, h, w, d], not {image.shape}.")
    down = array.pad(image[:, 1:] - image[:, :-1], [[0, 0], [0, 1], [0, 0], [0, 0]])
    return down, array.pad(image[:, :, 1:] - image[:, :, :-1], [[0, 0], [0, 0], [0, 1], [0, 0]])


def sobel_edges(image: Any) -> Any:
    """Adds a last axis that holds the slopes down and across."""
    image = convert(image)
    padded = array.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    down, across = padded[:, 2:] - padded[:, :-2], padded[:, :, 2:] - padded[:, :, :-2]
    down = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    return array.stack([down, across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]], -1)


def _comparable(first: Any, second: Any, max_val: Any) -> list[Any]:
    """The three in float32, on the scale that the images' dtype implies."""
    first, second = convert(first), convert(second)
    first.shape.with_rank_at_least(3)[-3:].assert_is_compatible_with(second.shape.with_rank_at_least(3)[-3:])
    same = math.reduce_all(math.equal(array.shape(first)[-3:], array.shape(second)[-3:]))
    first = control.with_dependencies([checks.Assert(same, ["The two images differ in size."])], first)
    return [convert_image_dtype(x, dtypes.float32) for x in (first, second, math.cast(max_val, first.dtype))]


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Any:
    with name_scope(name, "PSNR", [a, b]):
        a, b, peak = _comparable(a, b, max_val)
        error = math.reduce_mean(math.squared_difference(a, b), [-3, -2, -1])
        return (20 * math.log(peak) - 10 * math.log(error)) / np.log(10.0)


def _on_batch(function: Any, images: Any) -> Any:
    """Applies a function of one batch of images under any number of leading axes."""
    if images.shape.ndims == 4:
        return function(images)
    shape = array.shape(images)
    flat = array.reshape(images, array.concat([[-1], shape[-3:]], 0))
    flat.set_shape([None, *images.shape[-3:].with_rank(3)])
    result = function(flat)
    whole = array.reshape(result, array.concat([shape[:-3], array.shape(result)[1:]], 0))
    whole.set_shape(images.shape[:-3].concatenate(result.shape[1:]))
    return whole


def _blurred(images: Any, size: int, sigma: float) -> Any:
    bell = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
    bell = (bell / bell.sum()).astype(np.float32)
    for shape in ((size, 1, 1, 1), (1, size, 1, 1)):
        window = array.tile(bell.reshape(shape), [1, 1, array.shape(images)[3], 1])
        images = nn.depthwise_conv2d(images, window, [1, 1, 1, 1], "VALID")
    return images


def _similarity_maps(
    x: Any, y: Any, peak: Any, size: int, sigma: float, k1: float, k2: float
) -> tuple[Any, Any]:
    """For each window and channel, the SSIM and its factor for contrast and structure (Wang et al., 2004)."""
    fits = math.reduce_all(array.shape(x)[-3:-1] >= size)
    x = control.with_dependencies([checks.Assert(fits, [f"An image is smaller than filter_size {size}."])], x)
    mean_x, mean_y, product, squares = (
        _on_batch(lambda batch: _blurred(batch, size, sigma), each) for each in (x, y, x * y, x * x + y * y)
    )
    c1, c2 = math.square(k1 * peak), math.square(k2 * peak)
    cross, power = 2 * mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    structure = (2 * product - cross + c2) / (squares - power + c2)
    return (cross + c1) / (power + c1) * structure, structure


def _similarity(*arguments: Any) -> tuple[Any, Any]:
    """The same, averaged over the windows."""
    whole, structure = _similarity_maps(*arguments)
    return math.reduce_mean(whole, [-3, -2]), math.reduce_mean(structure, [-3, -2])


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
    return_index_map: bool = False,
) -> Any:
    compare: Any = _similarity_maps if return_index_map else _similarity
    return math.reduce_mean(
        compare(*_comparable(img1, img2, max_val), filter_size, filter_sigma, k1, k2)[0], -1
    )


def _halved(images: Any) -> Any:
    """An odd last row or column is averaged with itself."""
    return nn.avg_pool(images, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Sequence[float] = _SCALE_WEIGHTS,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Any:
    with name_scope(None, "MS-SSIM", [img1, img2]):
        x, y, peak = _comparable(img1, img2, max_val)
        factors = []
        for scale in range(len(power_factors)):
            if scale:
                x, y = _on_batch(_halved, x), _on_batch(_halved, y)
            whole, structure = _similarity(x, y, peak, filter_size, filter_sigma, k1, k2)
            factors.append(nn.relu(whole if scale == len(power_factors) - 1 else structure))
        return math.reduce_mean(math.reduce_prod(array.stack(factors, -1) ** list(power_factors), -1), -1)
