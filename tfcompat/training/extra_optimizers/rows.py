"""Sparse updates for the rules that have no SparseApply op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders import array, control, math, state
from tfcompat.framework.scopes import control_dependencies
from tfcompat.training.optimizers.adam import cast_scalars
from tfcompat.training.optimizers.fused import FusedOptimizer


def update_rows(
    optimizer: FusedOptimizer,
    rule: Callable[..., Any],
    var: Any,
    grad: Any,
    indices: Any,
    decays: Sequence[str] = (),
) -> Any:
    """Builds one of `ops.training.rules` from nodes, on the rows at `indices`.

    `decays` names, for each slot, the scalar by which its other rows shrink. Rows are overwritten, so an
    index may repeat if its gradient does.
    """
    scalars = cast_scalars(optimizer, var)
    tables = [var, *(optimizer.get_slot(var, name) for name in optimizer._SLOTS)]
    rows = rule(math, *[array.gather(table, indices) for table in tables], grad=grad, **scalars)
    with control_dependencies(rows):
        decayed = [
            state.assign(slot, slot * scalars[by]) for slot, by in zip(tables[1:], decays, strict=False)
        ]
        with control_dependencies(decayed):
            writes = [
                state.scatter_update(table, indices, new) for table, new in zip(tables, rows, strict=True)
            ]
    return control.group(*writes)
