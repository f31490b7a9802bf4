"""GatherTree, the last step of a beam search."""

from __future__ import annotations

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec


def _tree_shape(step_ids: Spec, parent_ids: Spec, max_sequence_lengths: Spec, end_token: Spec) -> Shape:
    specs.with_rank(end_token.shape, 0, "end_token")
    batch = specs.with_rank(max_sequence_lengths.shape, 1, "max_sequence_lengths")
    shape = specs.merge(specs.with_rank(step_ids.shape, 3, "step_ids"), parent_ids.shape)
    return specs.merge(shape, (None, batch[0] if batch else None, None))


@op(
    "GatherTree",
    "step_ids: T, parent_ids: T, max_sequence_lengths: int32, end_token: T -> beams: T",
    "T: int32",
    shape=_tree_shape,
    on="host",
)
def _gather_tree(k: Call, step_ids: Array, parent_ids: Array, lengths: Array, end_token: Array) -> Array:
    count, batch, width = step_ids.shape
    beams, sources = np.full_like(step_ids, end_token), np.tile(np.arange(width), (batch, 1))
    for time in reversed(range(count)):
        rows = time < lengths
        live = sources[rows]
        if (wrong := live[(live < 0) | (live >= width)]).size:
            k.fail(f"Saw invalid parent id {wrong[0]} at time {time + 1}, with {width} beams")
        beams[time, rows] = np.take_along_axis(step_ids[time, rows], live, 1)
        sources[rows] = np.take_along_axis(parent_ids[time, rows], live, 1)
    return np.where(np.logical_or.accumulate(beams == end_token), end_token, beams)


no_gradient("GatherTree")
