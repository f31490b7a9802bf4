"""Arrays, math, control flow and checks, as TensorFlow 2 spells them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, checks, control, gradients, math, ragged, shape_checks, sparse
from tfcompat.builders import random as draws
from tfcompat.builders.v2.arrays import tensor_scatter_nd_max as tensor_scatter_max
from tfcompat.builders.v2.arrays import tensor_scatter_nd_min as tensor_scatter_min
from tfcompat.builders.v2.signatures import REQUIRED, resigned
from tfcompat.framework import conversion, dtypes, nest, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.tensor import EagerTensor, Tensor

argmax = resigned(math.argmax, "input axis output_type name")
argmin = resigned(math.argmin, "input axis output_type name")
boolean_mask = resigned(array.boolean_mask, "tensor mask axis name")
cond = resigned(control.cond, "pred true_fn false_fn name", strict=True)
confusion_matrix = resigned(math.confusion_matrix, "labels predictions num_classes weights dtype name")
convert_to_tensor = resigned(conversion.convert_to_tensor, "value dtype dtype_hint name")
count_nonzero = resigned(math.count_nonzero, "input axis keepdims dtype name", input=REQUIRED)
expand_dims = resigned(array.expand_dims, "input axis name", axis=REQUIRED)
gather = resigned(array.gather, "params indices validate_indices axis batch_dims name")
gather_nd = resigned(
    array.gather_nd, "params indices batch_dims name bad_indices_policy:", bad_indices_policy=""
)
gated = resigned(control.tuple, "tensors control_inputs name")
graph_gradients = resigned(
    gradients.gradients,
    "ys xs grad_ys name gate_gradients aggregation_method stop_gradients unconnected_gradients",
)
constant = conversion.constant_v2
hessians = resigned(gradients.hessians, "ys xs gate_gradients aggregation_method name")
ones_like = resigned(array.ones_like, "input:tensor dtype name layout:", layout=None)
fill = resigned(array.fill, "dims value name layout:", layout=None)
ones, zeros = (resigned(f, "shape dtype name layout:", layout=None) for f in (array.ones, array.zeros))
scatter_nd = resigned(
    array.scatter_nd, "indices updates shape bad_indices_policy: name", bad_indices_policy=""
)
pad = resigned(array.pad, "tensor paddings mode constant_values name")
poisson = resigned(draws.random_poisson, "shape lam dtype seed name")
transpose = resigned(array.transpose, "a perm conjugate name")
zeros_like = resigned(array.zeros_like, "input:tensor dtype name layout:", layout=None)
batch_to_space = resigned(array.batch_to_space_nd, "input block_shape crops name")
space_to_batch = resigned(array.space_to_batch_nd, "input block_shape paddings name")
while_loop = resigned(
    control.while_loop,
    "cond body loop_vars shape_invariants parallel_iterations back_prop swap_memory maximum_iterations name",
    return_same_structure=True,
)
sparse_add = resigned(sparse.sparse_add, "a b threshold", threshold=0)
sparse_concat = resigned(
    sparse.sparse_concat, "axis sp_inputs expand_nonconcat_dims name", expand_nonconcat_dims=False
)
sparse_split = resigned(sparse.sparse_split, "sp_input num_split axis name")
tensor_scatter_nd_add, tensor_scatter_nd_sub, tensor_scatter_nd_max, tensor_scatter_nd_min = (
    resigned(function, "tensor indices updates bad_indices_policy: name", bad_indices_policy="")
    for function in (
        array.tensor_scatter_add,
        array.tensor_scatter_sub,
        tensor_scatter_max,
        tensor_scatter_min,
    )
)

_COMPARED = "x y message summarize name"
assert_equal, assert_greater, assert_greater_equal, assert_less, assert_less_equal = (
    resigned(getattr(checks, f"assert_{name}"), _COMPARED)
    for name in "equal greater greater_equal less less_equal".split()
)
assert_negative, assert_non_negative, assert_non_positive, assert_positive = (
    resigned(getattr(checks, f"assert_{name}"), "x message summarize name")
    for name in "negative non_negative non_positive positive".split()
)
assert_none_equal = resigned(checks.assert_none_equal, "x y summarize message name")
assert_near = resigned(checks.assert_near, "x y rtol atol message summarize name")
assert_all_finite = resigned(checks.verify_tensor_all_finite, "x message name", x=REQUIRED, message=REQUIRED)
assert_rank = resigned(shape_checks.assert_rank, "x rank message name")
assert_rank_at_least = resigned(shape_checks.assert_rank_at_least, "x rank message name")
assert_rank_in = resigned(shape_checks.assert_rank_in, "x ranks message name")
assert_scalar = resigned(shape_checks.assert_scalar, "tensor message name")


def shape(input: Any, out_type: Any = None, name: str | None = None) -> Any:
    return array.shape(input, name, out_type or dtypes.int32)


def size(input: Any, out_type: Any = None, name: str | None = None) -> Any:
    return array.size(input, name, out_type or dtypes.int32)


def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: int = 0) -> Any:
    with scopes.name_scope(name, "linspace", [start, stop]):
        start = convert(start, preferred_dtype=getattr(stop, "dtype", None))
        stop = convert(stop, start.dtype)
        if start.dtype.is_integer:
            start, stop = (math.cast(end, dtypes.float64) for end in (start, stop))
        first, last = (array.expand_dims(x, axis) for x in (start + 0 * stop, stop + 0 * start))
        count = math.cast(num, dtypes.int32)
        along = 1 + (count - 1) * array.one_hot(
            axis % array.rank(first), array.rank(first), dtype=dtypes.int32
        )
        steps = array.reshape(math.range(count), along)
        values = first + (last - first) / math.cast(math.maximum(count - 1, 1), first.dtype) * math.cast(
            steps, first.dtype
        )
        return array.where_v2(math.logical_and(raw.Equal(steps, count - 1), count > 1), last, values)


def map_fn(
    fn: Callable[..., Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    kinds = dtype if fn_output_signature is None else fn_output_signature
    if any(
        isinstance(x, ragged.RaggedTensor | ragged.RaggedTensorSpec) for x in nest.flatten([elems, kinds])
    ):
        return ragged.map_rows(fn, elems, kinds, back_prop)
    kinds = nest.map_structure(
        lambda kind: getattr(kind, "dtype", kind) if hasattr(kind, "_serialize") else kind, kinds
    )
    return control.map_fn(fn, elems, kinds, None, back_prop, False, infer_shape, name)


def is_symbolic_tensor(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and not isinstance(tensor, EagerTensor)


def device(device_name: Any) -> Any:
    if callable(device_name):
        raise RuntimeError("tf.device does not support functions.")
    return scopes.device(device_name)


def name_scope(name: str) -> Any:
    if not isinstance(name, str):
        raise ValueError(f"name for name_scope must be a string, not {name!r}.")
    return scopes.name_scope(name)
