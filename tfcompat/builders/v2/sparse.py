"""The functions of tf.sparse that TensorFlow 2 added or changed, and its CTC decoder."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, checks, math, sparse
from tfcompat.builders.nn import ctc
from tfcompat.framework import dtypes, nest
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.sparse_tensor import SparseTensor


def _reduction(to_dense: Callable[..., Any], to_sparse: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(
        sp_input: Any,
        axis: Any = None,
        keepdims: Any = None,
        output_is_sparse: bool = False,
        name: Any = None,
    ) -> Any:
        with name_scope(name, "SparseReduce"):
            return (to_sparse if output_is_sparse else to_dense)(sp_input, axis, bool(keepdims))

    return reduce


reduce_max = _reduction(sparse.sparse_reduce_max, sparse.sparse_reduce_max_sparse)
reduce_sum = _reduction(sparse.sparse_reduce_sum, sparse.sparse_reduce_sum_sparse)


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """Calls `op` with the values of each sparse argument. All must have the same indices."""
    found = [x for x in nest.flatten((args, kwargs)) if isinstance(x, SparseTensor)]
    if not found:
        raise ValueError("No SparseTensor in argument list of map_values")
    first = found[0]
    same = [checks.assert_equal(x.indices, first.indices) for x in found[1:]]
    same += [checks.assert_equal(x.dense_shape, first.dense_shape) for x in found[1:]]
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, SparseTensor) else x, (args, kwargs)
    )
    with control_dependencies([check for check in same if check is not None]):
        return SparseTensor(first.indices, op(*args, **kwargs), first.dense_shape)


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True, blank_index: int | None = None
) -> tuple[list[Any], Any]:
    if blank_index in (None, -1):
        return ctc.ctc_greedy_decoder(inputs, sequence_length, merge_repeated)
    inputs = convert_to_tensor(inputs)
    count = array.shape(inputs)[2]
    blank = convert_to_tensor(blank_index) + (count if int(blank_index or 0) < 0 else 0)
    # Only the best class of each step counts, so it alone is moved to where the op wants the blank.
    best = math.argmax(inputs, 2, output_type=dtypes.int32)
    moved = array.one_hot(array.where_v2(math.equal(best, blank), count, best), count + 1, dtype=inputs.dtype)
    decoded, _ = ctc.ctc_greedy_decoder(moved, sequence_length, merge_repeated)
    return decoded, ctc.ctc_greedy_decoder(inputs, sequence_length, merge_repeated)[1]
