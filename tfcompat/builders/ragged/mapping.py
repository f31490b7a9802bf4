"""`tf.map_fn` where the rows that go in or come out are ragged."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import control, math
from tfcompat.builders.ragged import indexing, joining, partitions
from tfcompat.builders.ragged.specs import RaggedTensorSpec
from tfcompat.builders.ragged.tensor import convert_to_tensor_or_ragged_tensor, is_ragged, rows_of
from tfcompat.framework import context, dtypes, nest
from tfcompat.framework.emit import raw


def map_rows(fn: Callable[..., Any], elems: Any, signature: Any, back_prop: bool = True) -> Any:
    tensors = list(map(convert_to_tensor_or_ragged_tensor, nest.flatten(elems)))
    if signature is None:
        signature = nest.pack_sequence_as(
            elems, [x._type_spec._unbatch() if is_ragged(x) else x.dtype for x in tensors]
        )
    specs = nest.flatten(signature)
    count = rows_of(tensors[0], dtypes.int32)
    for other in tensors[1:]:
        same = raw.Equal(count, rows_of(other, dtypes.int32))
        count = partitions.checked(count, same, "The tensors of elems differ in length")

    def results(index: Any) -> list[Any]:
        result = fn(nest.pack_sequence_as(elems, [indexing.get_item(x, index) for x in tensors]))
        nest.assert_same_structure(signature, result, check_types=False)
        return nest.flatten(result)

    if context.executing_eagerly() and count.numpy():  # Variants would lose the gradient.
        columns = zip(*map(results, range(count.numpy())), strict=True)
        stacked = [
            joining.stack(column) if isinstance(spec, RaggedTensorSpec) else raw.Pack(list(column))
            for spec, column in zip(specs, columns, strict=True)
        ]
        return nest.pack_sequence_as(signature, stacked)

    def encoded(index: Any) -> list[Any]:
        return [
            spec._batch(1)._to_batched_tensor_list(joining.stack([x]))[0]
            if isinstance(spec, RaggedTensorSpec)
            else x
            for spec, x in zip(specs, results(index), strict=True)
        ]

    kinds = [dtypes.variant if isinstance(x, RaggedTensorSpec) else getattr(x, "dtype", x) for x in specs]
    stacked = control.map_fn(encoded, math.range(count), kinds, back_prop=back_prop)
    rows = tensors[0].shape[:1].num_elements()
    return nest.pack_sequence_as(
        signature,
        [
            spec._batch(rows)._from_compatible_tensor_list([raw.Reshape(x, [-1])])
            if isinstance(spec, RaggedTensorSpec)
            else x
            for spec, x in zip(specs, stacked, strict=True)
        ],
    )
