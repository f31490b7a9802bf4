"""Labelling and matching, by loops of tensor operations."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, control, math
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor


def connected_components(images: Any) -> Any:
    """Numbers the regions of equal nonzero pixels that share edges, from 1, by their first pixels."""
    with scopes.name_scope("connected_components"):
        images = convert_to_tensor(images, name="images")
        if images.shape.ndims not in (2, 3):
            raise TypeError(f"images should have rank 2 (HW) or 3 (NHW). Static shape is {images.shape}")
        shape, flat, count = array.shape(images), array.reshape(images, [-1]), array.size(images)
        places = math.range(count)
        grid = array.reshape(places, shape)
        first = array.concat([array.reshape(part, [-1]) for part in (grid[..., 1:], grid[..., 1:, :])], 0)
        second = array.concat([array.reshape(part, [-1]) for part in (grid[..., :-1], grid[..., :-1, :])], 0)
        second = array.where(math.equal(array.gather(flat, first), array.gather(flat, second)), second, first)

        def joined(roots: Any, _: Any) -> tuple[Any, Any]:
            """Hangs the later of two neighbouring roots under the earlier, and halves every path."""
            one, other = array.gather(roots, first), array.gather(roots, second)
            offers = math.unsorted_segment_min(math.minimum(one, other), math.maximum(one, other), count)
            new = math.minimum(roots, offers)
            new = array.gather(new, new)
            return array.reshape(new, array.shape(roots)), math.reduce_any(math.not_equal(new, roots))

        roots, _ = control.while_loop(lambda _, changed: changed, joined, (places, True), back_prop=False)
        is_set = math.cast(math.not_equal(flat, array.zeros_like(flat)), dtypes.int32)
        numbers = math.cumsum(is_set * math.cast(math.equal(roots, places), dtypes.int32))
        labels = array.reshape(is_set * array.gather(numbers, roots), shape)
        labels.set_shape(images.shape)
        return labels


def bipartite_match(
    distance_mat: Any, num_valid_rows: Any, top_k: int = -1, name: str = "bipartite_match"
) -> tuple[Any, Any]:
    """Pairs rows and columns greedily, nearest first. Each gets its partner, or -1."""
    with scopes.name_scope(name):
        distances = convert_to_tensor(distance_mat, dtypes.float32)
        rows, columns = array.unstack(array.shape(distances), 2)
        valid = math.cast(array.reshape(num_valid_rows, []), dtypes.int32)
        valid = array.where(valid < 0, rows, valid)
        count = math.minimum(valid, columns)
        count = math.minimum(count, top_k) if top_k > 0 else count
        row_ids, column_ids = math.range(rows), math.range(columns)

        def paired(done: Any, by_row: Any, by_column: Any) -> tuple[Any, Any, Any]:
            is_free = math.logical_and(math.logical_and(by_row < 0, row_ids < valid)[:, None], by_column < 0)
            nearest = math.reduce_min(array.where_v2(is_free, distances, float("inf")))
            is_best = math.cast(math.logical_and(is_free, math.equal(distances, nearest)), dtypes.int32)
            best = math.argmax(array.reshape(is_best, [-1]), output_type=dtypes.int32)
            row, column = best // columns, best % columns
            by_row = array.where_v2(math.equal(row_ids, row), column, by_row)
            return done + 1, by_row, array.where_v2(math.equal(column_ids, column), row, by_column)

        start = 0, -array.ones_like(row_ids), -array.ones_like(column_ids)
        return control.while_loop(lambda done, *_: done < count, paired, start, back_prop=False)[1:]
