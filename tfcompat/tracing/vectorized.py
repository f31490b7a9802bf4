"""vectorized_map."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import control
from tfcompat.builders.control import bodies
from tfcompat.framework import context, nest
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.tracing.autograph import conversion
from tfcompat.tracing.function import function


def vectorized_map(
    fn: Callable[..., Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """Maps in one compiled loop. Every op can run in that, so there is nothing to fall back from."""
    elems = nest.map_structure(convert_to_tensor, elems)
    if context.executing_eagerly():
        return function(lambda elems: vectorized_map(fn, elems), autograph=False)(elems)
    fn, flat = conversion.converted(fn), nest.flatten(elems)
    count = raw.Shape(flat[0])[0]
    for tensor in flat[1:]:
        count = raw.Maximum(count, raw.Shape(tensor)[0])

    def row(index: Any) -> Any:  # An element of length 1 is broadcast.
        return fn(
            nest.pack_sequence_as(elems, [x[0] if x.sizes and x.sizes[0] == 1 else x[index] for x in flat])
        )

    with bodies.new_body("loop"):  # A trial, which shows the structure and the dtypes of the results.
        kinds = nest.map_structure(lambda x: convert_to_tensor(x).dtype, row(0))
    return control.map_fn(row, raw.Range(0, count, 1), kinds)
