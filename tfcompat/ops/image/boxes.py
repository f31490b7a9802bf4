"""Choosing among boxes that overlap, and drawing boxes. A box is two corners, each (y, x)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.strings.tools import host_op, scalars

_CANDIDATES = "boxes: T, scores: T, max_output_size: int32"
_THRESHOLDS = "iou_threshold: T_threshold, score_threshold: T_threshold"
_TYPE = "T: float16|float32 = float32"
_TYPES = f"{_TYPE}; T_threshold: float16|float32 = float32"
_PAD = "pad_to_max_output_size: bool = False"
Overlap = Callable[[int, Array], Array]


def _intersection_over_union(k: Call, boxes: Array, threshold: Array) -> Overlap:
    if not 0 <= threshold <= 1:
        k.fail(f"iou_threshold must be in [0, 1], got {threshold}")
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas = (high - low).prod(1)

    def overlap(one: int, others: Array) -> Array:
        shared = np.maximum(np.minimum(high[one], high[others]) - np.maximum(low[one], low[others]), 0).prod(
            1
        )
        return shared / np.where(shared > 0, areas[one] + areas[others] - shared, 1)

    return overlap


def _suppress(
    overlap: Overlap, scores: Array, most: Array, threshold: Array, floor: Array = -np.inf, sigma: Array = 0
) -> tuple[Array, Array]:
    """The places and scores of the chosen, best first. With `sigma`, overlaps also wear scores down."""
    left = np.flatnonzero(scores > floor)
    current, chosen = scores.copy(), list[int]()
    while left.size and len(chosen) < most:
        place = int(np.argmax(current[left]))
        chosen.append(int(left[place]))
        left = np.delete(left, place)
        shares = overlap(chosen[-1], left)
        if sigma > 0:
            current[left] *= np.exp(-0.5 / sigma * shares * shares)
        left = left[~(shares >= threshold) & (current[left] > floor)]
    return np.array(chosen, np.int32), current[chosen]


def _padded(chosen: Array, size: Array) -> Array:
    return np.pad(chosen, [(0, max(int(size) - len(chosen), 0))] + [(0, 0)] * (chosen.ndim - 1))


def _chosen_shape(boxes: Spec, scores: Spec, *settings: Spec) -> Shape:
    specs.merge(boxes.shape, (*specs.with_rank(scores.shape, 1, "scores"), 4))
    scalars(*settings)
    return (None,)


def _padded_shape(*inputs: Spec, pad_to_max_output_size: bool) -> list[Shape]:
    shape = _chosen_shape(*inputs)
    shape = (inputs[2].integer(),) if pad_to_max_output_size else shape
    return [shape, ()] if len(inputs) == 5 else [shape, shape, ()]


def _by_boxes(k: Call, boxes: Array, scores: Array, most: Array, *settings: Array) -> tuple[Array, Array]:
    if settings[2:] and settings[2] < 0:
        k.fail(f"soft_nms_sigma must be >= 0, got {settings[2]}")
    return _suppress(_intersection_over_union(k, boxes, settings[0]), scores, most, *settings)


@host_op(
    "NonMaxSuppression",
    "boxes: float32, scores: float32, max_output_size: int32 -> selected_indices: int32",
    "iou_threshold: float = 0.5",
    _chosen_shape,
)
def _first_version(k: Call, *inputs: Array, iou_threshold: float) -> Array:
    return _by_boxes(k, *inputs, iou_threshold)[0]


@host_op(
    "NonMaxSuppressionV2",
    f"{_CANDIDATES}, iou_threshold: T_threshold -> selected_indices: int32",
    _TYPES,
    _chosen_shape,
)
@host_op(
    "NonMaxSuppressionV3", f"{_CANDIDATES}, {_THRESHOLDS} -> selected_indices: int32", _TYPES, _chosen_shape
)
def _plain(k: Call, *inputs: Array) -> Array:
    return _by_boxes(k, *inputs)[0]


@host_op(
    "NonMaxSuppressionV4",
    f"{_CANDIDATES}, {_THRESHOLDS} -> selected_indices: int32, valid_outputs: int32",
    f"{_TYPES}; {_PAD}",
    _padded_shape,
)
def _counted(k: Call, *inputs: Array, pad_to_max_output_size: bool) -> list[Array]:
    chosen = _by_boxes(k, *inputs)[0]
    return [_padded(chosen, inputs[2] if pad_to_max_output_size else 0), np.int32(len(chosen))]


@host_op(
    "NonMaxSuppressionV5",
    f"{_CANDIDATES}, iou_threshold: T, score_threshold: T, soft_nms_sigma: T -> selected_indices: int32,"
    " selected_scores: T, valid_outputs: int32",
    f"{_TYPE}; {_PAD}",
    _padded_shape,
)
def _soft(k: Call, *inputs: Array, pad_to_max_output_size: bool) -> list[Array]:
    chosen, scores = _by_boxes(k, *inputs)
    size = inputs[2] if pad_to_max_output_size else 0
    return [_padded(chosen, size), _padded(scores, size), np.int32(len(chosen))]


def _overlaps_shape(overlaps: Spec, scores: Spec, *settings: Spec) -> Shape:
    specs.merge(overlaps.shape, specs.with_rank(scores.shape, 1, "scores") * 2)
    scalars(*settings)
    return (None,)


@host_op(
    "NonMaxSuppressionWithOverlaps",
    "overlaps: float32, scores: float32, max_output_size: int32, overlap_threshold: float32,"
    " score_threshold: float32 -> selected_indices: int32",
    "",
    _overlaps_shape,
)
def _by_overlaps(k: Call, overlaps: Array, *rest: Array) -> Array:
    return _suppress(lambda one, others: overlaps[others, one], *rest)[0]


def _combined_shape(boxes: Spec, scores: Spec, *settings: Spec, pad_per_class: bool) -> list[Shape]:
    batch, count, classes = specs.with_rank(scores.shape, 3, "scores")
    batch, _, variants, _ = specs.with_rank(specs.merge(boxes.shape, (batch, count, None, 4)), 4)
    if variants != 1:
        specs.merge_sizes(variants, classes)
    scalars(*settings)
    per_class, size = settings[0].integer(), settings[1].integer()
    if any(limit is not None and limit < 1 for limit in (per_class, size)):
        raise specs.ShapeError("max_output_size_per_class and max_total_size must be positive")
    if pad_per_class:
        size = min(size, per_class * classes) if size and per_class and classes is not None else None
    return [(batch, size, 4), (batch, size), (batch, size), (batch,)]


@host_op(
    "CombinedNonMaxSuppression",
    "boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32,"
    " iou_threshold: float32, score_threshold: float32 -> nmsed_boxes: float32, nmsed_scores: float32,"
    " nmsed_classes: float32, valid_detections: int32",
    "pad_per_class: bool = False; clip_boxes: bool = True",
    _combined_shape,
)
def _combined(
    k: Call,
    boxes: Array,
    scores: Array,
    per_class: Array,
    total: Array,
    threshold: Array,
    floor: Array,
    *,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Array]:
    batch, _, classes = scores.shape
    size = int(min(total, per_class * classes) if pad_per_class else total)
    boxes = np.broadcast_to(boxes, (*scores.shape, 4))
    results, counts = np.zeros((batch, size, 6), np.float32), np.zeros(batch, np.int32)
    above = np.nextafter(threshold, np.float32(2))  # Here an overlap must exceed the threshold.
    for row in range(batch):
        found = []
        for label in range(classes):
            overlap = _intersection_over_union(k, boxes[row, :, label], threshold)
            chosen = zip(*_suppress(overlap, scores[row, :, label], per_class, above, floor), strict=True)
            found += [[*boxes[row, place, label], score, label] for place, score in chosen]
        best = sorted(found, key=lambda entry: -entry[4])[:size]
        counts[row], results[row, : len(best)] = len(best), np.reshape(best, (-1, 6))
    corners = np.clip(results[..., :4], 0, 1) if clip_boxes else results[..., :4]
    return [corners, results[..., 4], results[..., 5], counts]


# Red, green, blue and alpha, in halves.
_HALVES = "2202 0022 2002 0202 1012 1102 1002 0012 0222 2022"
_PALETTE = np.array([list(map(int, color)) for color in _HALVES.split()]) / 2


def _drawn_shape(images: Spec, boxes: Spec, *_: Spec) -> Shape:
    shape = specs.with_rank(images.shape, 4, "images")
    specs.merge(boxes.shape, (shape[0], None, 4))
    if shape[3] not in (None, 1, 3, 4):
        raise specs.ShapeError(
            f"Channel depth should be either 1 (GRY), 3 (RGB), or 4 (RGBA), got {shape[3]}"
        )
    return shape


@host_op("DrawBoundingBoxes", "images: T, boxes: float32 -> output: T", _TYPE, _drawn_shape)
@host_op(
    "DrawBoundingBoxesV2", "images: T, boxes: float32, colors: float32 -> output: T", _TYPE, _drawn_shape
)
def _draw(k: Call, images: Array, boxes: Array, colors: Array = None) -> Array:
    _, height, width, depth = images.shape
    if colors is None or not colors.size:
        colors = _PALETTE if depth > 1 else np.ones((1, 1))
    elif colors.ndim != 2 or colors.shape[1] < depth:
        k.fail(f"colors must be a matrix with at least {depth} columns, got {specs.show(colors.shape)}")
    drawn = images.copy()
    corners = (boxes * np.array([height - 1, width - 1] * 2, np.float32)).astype(np.int64)
    for image, rows in zip(drawn, corners.tolist(), strict=True):
        for number, (top, left, bottom, right) in enumerate(rows):
            if top > bottom or left > right or min(bottom, right) < 0 or top >= height or left >= width:
                continue
            color = colors[number % len(colors), :depth]
            image[[y for y in (top, bottom) if 0 <= y < height], max(left, 0) : right + 1] = color
            image[max(top, 0) : bottom + 1, [x for x in (left, right) if 0 <= x < width]] = color
    return drawn
