"""Which public functions and operators take ragged tensors, and what they do with them."""

from __future__ import annotations

import functools
import importlib
import inspect
import operator
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.ragged import elementwise, indexing, joining, reductions
from tfcompat.builders.ragged.dynamic_shape import DynamicRaggedShape
from tfcompat.builders.ragged.tensor import (
    RaggedTensor,
    convert_to_tensor_or_ragged_tensor,
    is_ragged,
    rank_of,
)
from tfcompat.framework import dispatch, dtypes, equality, operators
from tfcompat.framework.conversion import convert
from tfcompat.framework.locations import unsupported

Function = Callable[..., Any]

# By the number of leading parameters that are operands, and by package. A list counts as one parameter.
_ELEMENTWISE = {
    1: {
        "array": "identity ones_like stop_gradient zeros_like",
        "checks": "check_numerics",
        "math": """abs acos acosh add_n angle asin asinh atan atanh cast ceil conj cos cosh digamma erf erfc
            exp expm1 floor imag invert is_finite is_inf is_nan lgamma log log1p log_sigmoid logical_not
            negative real reciprocal rint round rsqrt saturate_cast sigmoid sign sin sinh sqrt square tan
            tanh""",
        "nn": "dropout dropout_v2 elu leaky_relu relu relu6 selu softplus softsign",
        "strings": """as_string decode_base64 encode_base64 regex_full_match regex_replace string_join
            string_length string_lower string_strip string_to_hash_bucket string_to_hash_bucket_fast
            string_to_hash_bucket_strong string_to_number string_upper substr unicode_transcode""",
        "v2.nn": "gelu silu",
    },
    2: {
        "math": """add atan2 bitwise_and bitwise_or bitwise_xor complex div div_no_nan divide equal floordiv
            floormod greater greater_equal left_shift less less_equal logical_and logical_or logical_xor
            maximum minimum multiply multiply_no_nan not_equal pow realdiv right_shift squared_difference
            subtract truediv truncatediv truncatemod xdivy xlogy"""
    },
    3: {"math": "clip_by_value"},
}
_OLD_NAMES = {"reduction_indices": "axis", "keep_dims": "keepdims", "dim": "axis", "squeeze_dims": "axis"}
_WITHOUT_EFFECT = ("name", "validate_indices")


def _size(x: Any, out_type: Any = None) -> Any:
    return array.size(x.flat_values, out_type=out_type or dtypes.int32)


def _rank(x: Any) -> Any:
    return array.rank(x.flat_values) + x.ragged_rank


def _one_hot(
    x: Any, depth: Any, on_value: Any = None, off_value: Any = None, axis: Any = None, dtype: Any = None
) -> Any:
    if axis is not None:
        axis = axis % (rank_of(x) + 1) - x.ragged_rank
        if axis < 1:
            raise ValueError("The axis of one_hot must come after the ragged axes.")
    return x.with_flat_values(array.one_hot(x.flat_values, depth, on_value, off_value, axis, dtype))


def _package(name: str) -> Any:
    return importlib.import_module(f"tfcompat.builders.{name}")


@functools.cache
def _operand_counts() -> dict[Function, int]:
    """Made on first use, because those packages import this one."""
    return {
        inspect.unwrap(getattr(_package(package), name)): count
        for count, packages in _ELEMENTWISE.items()
        for package, names in packages.items()
        for name in names.split()
    }


@functools.cache
def _handlers() -> dict[Function, Function]:
    """A handler takes the first argument by position, and the others by the names that it declares."""
    nn = _package("nn")

    def embedding_lookup(params: Any, ids: Any, partition_strategy: str = "mod", max_norm: Any = None) -> Any:
        return ids.with_flat_values(
            nn.embedding_lookup(params, ids.flat_values, partition_strategy, max_norm=max_norm)
        )

    handlers: dict[Function, Function] = {
        array.concat: joining.concat,
        array.stack: joining.stack,
        array.reshape: lambda x, shape: array.reshape(x.flat_values, shape),
        array.tile: joining.tile,
        array.gather: indexing.gather,
        array.gather_nd: indexing.gather_nd,
        array.batch_gather: lambda x, indices: indexing.gather(x, indices, batch_dims=len(indices.shape) - 1),
        array.expand_dims: indexing.expand_dims,
        array.squeeze: indexing.squeeze,
        array.reverse: indexing.reverse,
        array.where: elementwise.where_v1,
        array.where_v2: elementwise.where,
        array.one_hot: _one_hot,
        array.size: _size,
        array.rank: _rank,
        _package("v2.basics").size: _size,
        _package("v2.basics").shape: DynamicRaggedShape,
        _package("strings").reduce_join: reductions.reduce_join,
        nn.softmax: reductions.softmax,
        nn.embedding_lookup: embedding_lookup,
        math.unsorted_segment_mean: reductions.segment_mean,
        math.unsorted_segment_sqrt_n: functools.partial(reductions.segment_mean, finish=math.sqrt),
    }
    for name in ("sum", "prod", "min", "max"):
        dense, combine = getattr(math, f"reduce_{name}"), getattr(math, f"unsorted_segment_{name}")
        handlers[dense] = functools.partial(reductions.reduce, dense, combine)
        handlers[combine] = functools.partial(reductions.by_segment, combine)
    for name in ("mean", "variance", "std", "any", "all"):
        handlers[getattr(math, f"reduce_{name}")] = getattr(reductions, f"reduce_{name}")
    return handlers


def _holds_ragged(value: Any) -> bool:
    return is_ragged(value) or (isinstance(value, list | tuple) and any(map(is_ragged, value)))


def _on_flat_values(function: Function, given: dict[str, Any], count: int) -> Any:
    names = list(given)[:count]
    first = given[names[0]]
    if count == 1 and isinstance(first, list | tuple):
        if any(map(is_ragged, first)):
            return elementwise.apply(lambda *flats: function(**given | {names[0]: list(flats)}), *first)
    elif any(is_ragged(given[name]) for name in names):
        if given.get("noise_shape") is not None:
            raise ValueError("noise_shape is not supported for a RaggedTensor")
        operands = [given[name] for name in names]
        return elementwise.apply(
            lambda *flats: function(**given | dict(zip(names, flats, strict=True))), *operands
        )
    return dispatch.OpDispatcher.NOT_SUPPORTED


class _RaggedDispatcher(dispatch.GlobalOpDispatcher):
    def handle(self, op: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not any(map(_holds_ragged, [*args, *kwargs.values()])):
            return self.NOT_SUPPORTED
        original, signature = inspect.unwrap(op), inspect.signature(op)
        given = dict(signature.bind(*args, **kwargs).arguments)
        if original in _operand_counts():
            return _on_flat_values(op.__wrapped__, given, _operand_counts()[original])  # type: ignore[attr-defined]
        if original not in _handlers():
            return self.NOT_SUPPORTED
        handler, named = _handlers()[original], {}
        given = {k: convert_to_tensor_or_ragged_tensor(x) if is_ragged(x) else x for k, x in given.items()}
        first = given.pop(next(iter(given)))
        for name, value in given.items():
            if name in _WITHOUT_EFFECT or value is signature.parameters[name].default:
                continue
            if _OLD_NAMES.get(name, name) not in inspect.signature(handler).parameters:
                raise unsupported(f"`{name}` in {op.__name__} of a RaggedTensor")
            named[_OLD_NAMES.get(name, name)] = value
        return handler(first, **named)


def _binary(function: Function, reflected: bool = False) -> Function:
    def method(x: Any, y: Any) -> Any:
        if not is_ragged(y):
            y = convert(y, preferred_dtype=x.dtype)
        return elementwise.apply(function, *((y, x) if reflected else (x, y)))

    return method


def _comparison(function: Function, if_different: bool) -> Function:
    def compare(x: Any, y: Any) -> Any:
        if y is None or not equality.tensor_equality_enabled():
            return (x is not y) == if_different
        return _binary(function)(x, y)

    return compare


def _methods() -> dict[str, Function]:
    methods: dict[str, Function] = {
        "__getitem__": indexing.get_item,
        "__eq__": _comparison(lambda x, y: math.equal(x, y), False),
        "__ne__": _comparison(lambda x, y: math.not_equal(x, y), True),
    }
    for name in "neg abs invert".split():
        methods[f"__{name}__"] = functools.partialmethod(  # type: ignore[assignment]
            lambda x, function: elementwise.apply(function, x), getattr(operator, name)
        )
    for name in "add sub mul div truediv floordiv mod pow and or xor".split():
        function = operators.METHODS[f"__{name}__"]
        methods[f"__{name}__"], methods[f"__r{name}__"] = _binary(function), _binary(function, reflected=True)
    return methods | {f"__{name}__": _binary(getattr(operator, name)) for name in "lt le gt ge".split()}


for _name, _method in _methods().items():
    setattr(RaggedTensor, _name, _method)
_RaggedDispatcher().register()
