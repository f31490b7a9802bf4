"""What the bounds and masks of a strided slice select, for the ops that read one and those that write one.

An index such as a loop counter may be traced, as long as the size of the selection does not depend on it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, ShapeError, Size, Spec
from tfcompat.framework.static_values import known_entries
from tfcompat.ops.array import sliding
from tfcompat.ops.array.tools import (
    vector_entries,
)
from tfcompat.ops.backend import jnp, lax, scatter

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
MASK_ATTRS = "; ".join(f"{name}: int = 0" for name in MASKS)
BOUNDS = ("begin", "end", "strides")
_OPEN: Any = type("Open", (), {})()  # A bound that its mask leaves out. None is a bound that is not known.
_SEARCHED = 64


class Cut(NamedTuple):
    """One item of an index. Its bounds are ints, traced scalars, None or `_OPEN`."""

    kind: str  # "range", "index" or "new"
    begin: Any = _OPEN
    end: Any = _OPEN
    step: Any = 1

    def as_slice(self) -> slice:
        return slice(*[None if bound is _OPEN else bound for bound in self[1:]])

    @property
    def is_known(self) -> bool:
        return all(bound is _OPEN or isinstance(bound, int) for bound in self[1:])


def _kind(masks: Mapping[str, int], position: int) -> str:
    for kind, mask in (
        ("ellipsis", "ellipsis_mask"),
        ("new", "new_axis_mask"),
        ("index", "shrink_axis_mask"),
    ):
        if masks[mask] >> position & 1:
            return kind
    return "range"


def _cuts(rank: int, bounds: Sequence[Sequence[Any]], masks: Mapping[str, int]) -> list[Cut]:
    """One cut for each axis of the input and each new axis."""
    if len(set(map(len, bounds))) > 1:
        raise ShapeError(f"begin, end and strides must have equal lengths, got {list(map(len, bounds))}")
    kinds = [_kind(masks, position) for position in range(len(bounds[0]))]
    if kinds.count("ellipsis") > 1:
        raise ShapeError("Multiple ellipses in slice spec not allowed")
    spare = rank - kinds.count("range") - kinds.count("index")
    if spare < 0:
        raise ShapeError(f"Index out of range using input dim {rank}; input has only {rank} dims")
    cuts = []
    for position, (kind, begin, end, step) in enumerate(zip(kinds, *bounds)):
        if kind in ("range", "index") and isinstance(step, int) and step == 0:
            raise ShapeError(f"strides[{position}] must be non-zero")
        if kind == "ellipsis":
            cuts += [Cut("range")] * spare
        elif kind == "new":
            cuts.append(Cut(kind))
        elif kind == "index":
            if isinstance(step, int) and step < 0:
                raise ShapeError("only stride 1 allowed on non-range indexing")
            cuts.append(Cut(kind, begin))
        else:
            begin = _OPEN if masks["begin_mask"] >> position & 1 else begin
            cuts.append(Cut(kind, begin, _OPEN if masks["end_mask"] >> position & 1 else end, step))
    return cuts if "ellipsis" in kinds else cuts + [Cut("range")] * spare


def _out_of_bounds(index: Any, axis: int) -> str:
    return f"slice index {index} of dimension {axis} out of bounds."


def _selected_shape(shape: tuple[Size, ...], cuts: Sequence[Cut]) -> tuple[Size, ...]:
    sizes: list[Size] = []
    axes = enumerate(shape)
    for cut in cuts:
        if cut.kind == "new":
            sizes.append(1)
            continue
        axis, size = next(axes)
        if cut.kind == "range":
            sizes.append(len(range(size)[cut.as_slice()]) if size is not None and cut.is_known else None)
        elif size is not None and (size == 0 or (cut.is_known and not -size <= cut.begin < size)):
            raise ShapeError(_out_of_bounds(cut.begin if cut.is_known else "?", axis))
    return tuple(sizes)


def slice_shape(
    x: Spec,
    begin: Spec,
    end: Spec,
    strides: Spec,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> Shape:
    """The shape rule of the selection."""
    bounds = [vector_entries(*pair) for pair in zip((begin, end, strides), BOUNDS)]
    count = next((len(bound) for bound in bounds if bound is not None), None)
    if x.shape is None or count is None:
        return None
    masks = dict(zip(MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    filled = [(None,) * count if bound is None else bound for bound in bounds]
    if None in filled[0] + filled[1]:  # TensorFlow then infers from no begin or end at all.
        filled[:2] = [(None,) * len(bound) for bound in filled[:2]]
    return _selected_shape(x.shape, _cuts(len(x.shape), filled, masks))


def _follows_from_shapes(tensor: Any) -> bool:
    pending = [tensor]
    for _ in range(_SEARCHED):
        if not pending:
            return True
        node = pending.pop().op
        if node.type != "Const" and not node.op_def.shape_only:
            if not node.inputs or node.op_def.is_stateful or node.op_def.on != "any":
                return False
            pending.extend(node.inputs)
    return False


def is_open(vector: Any, positions: Sequence[int]) -> bool:
    """Whether one of these entries of an integer vector may still be unknown while tracing."""
    entries = known_entries(vector)
    missing = [at for at in positions if entries is None or at >= len(entries) or entries[at] is None]
    if not missing:
        return False
    node = vector.op
    parts = [node.inputs[at] for at in missing] if node.type == "Pack" else [vector]
    return not all(map(_follows_from_shapes, parts))


def static_bounds(node: Any) -> list[str]:
    """The `static` rule of an op whose inputs 1 to 3 are the bounds: those that decide a size."""
    vectors = node.inputs[1:4]
    count = next((vector.sizes[0] for vector in vectors if specs.is_known(vector.sizes)), None)
    if count is None:
        return list(BOUNDS)
    ranges = [position for position in range(count) if _kind(node.attrs, position) == "range"]
    masks = node.attrs["begin_mask"], node.attrs["end_mask"], 0
    return [
        name
        for name, vector, mask in zip(BOUNDS, vectors, masks)
        if is_open(vector, [position for position in ranges if not mask >> position & 1])
    ]


def _running_cuts(k: Call, shape: tuple[int, ...], *bounds: Array) -> list[Cut]:
    try:
        cuts = _cuts(len(shape), [k.entries(bound) for bound in bounds], k.op.attrs)
        _selected_shape(shape, cuts)
    except ShapeError as error:
        k.fail(str(error))
    return cuts


def _settled(k: Call, cut: Cut) -> Cut:
    """A range with known bounds."""
    return Cut(cut.kind, *[bound if bound is _OPEN else int(k.concrete(bound)) for bound in cut[1:]])


def _traced_index(k: Call, index: Array, size: int, axis: int) -> Array:
    k.check((index >= -size) & (index < size), _out_of_bounds("{}", axis), index)
    return jnp.where(index < 0, index + size, index)


def _key(cuts: Sequence[Cut]) -> tuple[Any, ...]:
    """The NumPy index. Its ellipsis keeps a single entry an array."""
    return (*[{"new": None, "index": cut.begin}.get(cut.kind, cut.as_slice()) for cut in cuts], ...)


def _starts(starts: Sequence[Any]) -> list[Array]:
    return [jnp.asarray(start, np.int32) for start in starts]


def block_starts(k: Call, shape: Any, begin: Array, end: Array, strides: Array) -> tuple[int, ...] | None:
    """Where the selection starts, if it is a known block that keeps every axis."""
    cuts = _running_cuts(k, shape, begin, end, strides)
    if len(cuts) != len(shape) or not all(cut.kind == "range" and cut.is_known for cut in cuts):
        return None
    spans = [range(size)[cut.as_slice()] for size, cut in zip(shape, cuts)]
    return tuple(span.start for span in spans) if all(span.step == 1 for span in spans) else None


def read(k: Call, x: Array, begin: Array, end: Array, strides: Array) -> Array:
    """The selection from `x`. The masks are the attrs of `k.op`."""
    cuts = _running_cuts(k, x.shape, begin, end, strides)
    cuts = [_settled(k, cut) if cut.kind == "range" else cut for cut in cuts]
    if all(cut.is_known for cut in cuts):
        selection = x[_key(cuts)]
        if k.traced and (corner := block_starts(k, x.shape, begin, end, strides)):
            k.note_origin(selection, sliding.Window(x, corner))
        return selection
    starts, sizes = [0] * x.ndim, list(x.shape)
    for axis, cut in enumerate(cut for cut in cuts if cut.kind != "new"):
        if not cut.is_known:
            starts[axis], sizes[axis] = _traced_index(k, cut.begin, x.shape[axis], axis), 1
    window = lax.dynamic_slice(x, _starts(starts), sizes)
    return window[_key([cut if cut.is_known else Cut("index", 0) for cut in cuts])]


def _clamped(bound: Any, size: int, absent: int) -> Any:
    return absent if bound is _OPEN else jnp.clip(jnp.where(bound < 0, bound + size, bound), 0, size)


def write(k: Call, x: Array, begin: Array, end: Array, strides: Array, value: Array) -> Array:
    """A copy of `x` with `value`, which has the shape of the selection, in its place.

    Since `value` tells the sizes, the bounds of a range may be traced too.
    """
    cuts = _running_cuts(k, x.shape, begin, end, strides)
    selected = _selected_shape(x.shape, cuts)
    mismatch = f"the slice has shape {specs.show(selected)} but its value has shape {specs.show(value.shape)}"
    if not specs.compatible(selected, value.shape):
        k.fail(mismatch, errors.InvalidArgumentError)
    if not k.traced:
        return scatter(k, x, _key(cuts), value)
    lengths = iter(value.shape)
    window: list[tuple[Any, int, int]] = []  # The start, length and step along each axis.
    for cut in cuts:
        length = 1 if cut.kind == "index" else next(lengths)
        if cut.kind == "new":
            continue
        size = x.shape[len(window)]
        if cut.kind == "index":
            start = cut.begin % size if cut.is_known else _traced_index(k, cut.begin, size, len(window))
            window.append((start, 1, 1))
        elif cut.is_known or int(k.concrete(cut.step)) != 1:
            span = range(size)[_settled(k, cut).as_slice()]
            window.append((span.start, length, span.step if length > 1 else 1))
        else:
            if length > size:
                k.fail(mismatch)
            start = _clamped(cut.begin, size, 0)
            k.check(jnp.maximum(_clamped(cut.end, size, size) - start, 0) == length, mismatch)
            window.append((start, length, 1))
    if not value.size:
        return x
    value = jnp.reshape(value, [length for _, length, _ in window])
    if all(step == 1 for *_, step in window):
        return lax.dynamic_update_slice(x, value, _starts([start for start, *_ in window]))
    index = [jnp.asarray(start + step * np.arange(length)) for start, length, step in window]
    return jnp.asarray(x).at[jnp.ix_(*index)].set(value, unique_indices=True, mode="drop")
