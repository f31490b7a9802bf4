"""Reading images between their pixels, and the splines that say where."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, linalg, math
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor

_NEAREST_SQUARED = (
    1e-10  # Closer points count as this far apart, so that logarithms and gradients are finite.
)


def _blended(image: Any, corner: list[Any], shares: list[Any]) -> Any:
    """Blends the pixel at each `corner`, a row and a column, with the three below it and to its right."""
    top, left = (math.cast(at, dtypes.int32) for at in corner)
    down, right = (math.cast(share, image.dtype.base_dtype)[..., None] for share in shares)

    def along(row: Any) -> Any:
        near, far = (
            array.gather_nd(image, array.stack([row, at], -1), batch_dims=1) for at in (left, left + 1)
        )
        return near + right * (far - near)

    upper = along(top)
    return upper + down * (along(top + 1) - upper)


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> Any:
    """`output[b, y, x] = image[b, y - flow[b, y, x, 0], x - flow[b, y, x, 1]]`; edges repeat outwards."""
    with scopes.name_scope(name):
        image, flow = convert_to_tensor(image), convert_to_tensor(flow)
        if any(size is not None and size < 2 for size in image.shape.with_rank(4).as_list()[1:3]):
            raise ValueError(f"The image must be at least 2 by 2, but has shape {image.shape}.")
        corner, shares = [], []
        for axis in (0, 1):
            size = math.cast(array.shape(image)[axis + 1], flow.dtype)
            places = math.range(size, dtype=flow.dtype)
            at = (places if axis else places[:, None]) - flow[..., axis]
            corner.append(math.minimum(math.maximum(array.zeros_like(size), math.floor(at)), size - 2))
            shares.append(math.minimum(math.maximum(array.zeros_like(size), at - corner[-1]), 1))
        warped = _blended(image, corner, shares)
        warped.set_shape(image.shape)
        return warped


def resampler(data: Any, warp: Any, name: str = "resampler") -> Any:
    """`warp` holds points as (x, y). The image fades to zero over one pixel around it."""
    with scopes.name_scope(name, "resampler", [data, warp]):
        data, warp = convert_to_tensor(data), convert_to_tensor(warp)
        data.shape.with_rank(4)
        warp.shape[-1:].assert_is_compatible_with([2])
        size = math.cast(array.shape(data)[2:0:-1], warp.dtype)
        inside = math.logical_and(warp > -1, warp < size)
        at = array.where_v2(inside, warp, array.zeros_like(warp))
        corner = math.floor(at)
        padded = array.pad(data, [[0, 0], [1, 1], [1, 1], [0, 0]])
        found = _blended(
            padded, array.unstack(corner + 1, 2, -1)[::-1], array.unstack(at - corner, 2, -1)[::-1]
        )
        return array.where_v2(math.reduce_all(inside, -1, keepdims=True), found, array.zeros_like(found))


def _basis(points: Any, centres: Any, order: int) -> Any:
    squared = math.reduce_sum(math.squared_difference(points[:, :, None], centres[:, None]), -1)
    floored = math.maximum(squared, _NEAREST_SQUARED)
    if order % 2:
        return floored ** (order / 2)
    return 0.5 * floored ** (order // 2) * math.log(floored)


def _affine(points: Any) -> Any:
    return array.concat([points, array.ones_like(points[..., :1])], 2)


def interpolate_spline(
    train_points: Any,
    train_values: Any,
    query_points: Any,
    order: int,
    regularization_weight: float = 0.0,
    name: str = "interpolate_spline",
) -> Any:
    """The polyharmonic spline through the training points; order 2 is the thin plate."""
    with scopes.name_scope(name):
        points, values, queries = map(convert_to_tensor, (train_points, train_values, query_points))
        width = points.shape.with_rank(3).as_list()[2]
        if width is None or values.shape.with_rank(3).as_list()[2] is None:
            raise ValueError(
                "The dimensionality of the points and of the values must be statically-inferrable."
            )
        kernel = _basis(points, points, order)
        if regularization_weight > 0:
            kernel += regularization_weight * linalg.eye(array.shape(points)[1], dtype=points.dtype)
        constraints = array.pad(array.matrix_transpose(_affine(points)), [[0, 0], [0, 0], [0, width + 1]])
        system = array.concat([array.concat([kernel, _affine(points)], 2), constraints], 1)
        weights = linalg.matrix_solve(system, array.pad(values, [[0, 0], [0, width + 1], [0, 0]]))
        return math.matmul(array.concat([_basis(queries, points, order), _affine(queries)], 2), weights)


def _grid(height: int, width: int, rows: int, columns: int) -> np.ndarray:
    return np.stack(
        np.meshgrid(np.linspace(0, height - 1, rows), np.linspace(0, width - 1, columns), indexing="ij"), -1
    )


def sparse_image_warp(
    image: Any,
    source_control_point_locations: Any,
    dest_control_point_locations: Any,
    interpolation_order: int = 2,
    regularization_weight: float = 0.0,
    num_boundary_points: int = 0,
    name: str = "sparse_image_warp",
) -> tuple[Any, Any]:
    """The warped image and the flow. `num_boundary_points` of 1 pins the corners; more pin the edges too."""
    with scopes.name_scope(name):
        image, points = convert_to_tensor(image), convert_to_tensor(dest_control_point_locations)
        flows = points - convert_to_tensor(source_control_point_locations)
        _, height, width, _ = image.shape.as_list()
        if None in (height, width):
            raise ValueError(f"The image's height and width must be known, but its shape is {image.shape}.")

        def for_each_image(places: np.ndarray) -> Any:
            return array.tile(
                constant(places.reshape(1, -1, 2), points.dtype), [array.shape(points)[0], 1, 1]
            )

        if num_boundary_points > 0:
            grid = _grid(height, width, num_boundary_points + 1, num_boundary_points + 1)
            pins = for_each_image(grid[((grid == 0) | (grid == [height - 1, width - 1])).any(-1)])
            points, flows = array.concat([points, pins], 1), array.concat([flows, array.zeros_like(pins)], 1)
        pixels = for_each_image(_grid(height, width, height, width))
        flat = interpolate_spline(points, flows, pixels, interpolation_order, regularization_weight)
        flow = array.reshape(flat, [-1, height, width, 2])
        flow.set_shape(image.shape[:3].concatenate([2]))
        return dense_image_warp(image, flow), flow
