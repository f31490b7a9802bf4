"""cond, case and switch_case."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfcompat.builders.arguments import renamed
from tfcompat.builders.control import bodies
from tfcompat.framework import context, dtypes, nest, numbering, static_values
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.operation import Operation
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.tensor import Tensor, is_tensor


def _unless_alone(result: Any, strict: bool) -> Any:
    is_alone = isinstance(result, list | tuple) and len(result) == 1
    return result[0] if is_alone and not strict else result


def _as_value(item: Any, marker: Any) -> Any:
    """A branch that returns an op gives a tensor that waits for it."""
    if not isinstance(item, Operation):
        return item
    with control_dependencies([item]), numbering.counted_as(1, with_crossings=False):
        return raw.Identity(marker)


def _as_slices(value: Any, index_type: dtypes.DType) -> IndexedSlices:
    if not isinstance(value, IndexedSlices):
        shape = raw.Shape(value)
        value = IndexedSlices(value, raw.Range(0, shape[0], 1), shape)
    indices, shape = (
        x if x is None else raw.Cast(x, DstT=index_type) for x in (value.indices, value.dense_shape)
    )
    return IndexedSlices(value.values, indices, shape)


def as_indexed_slices(x: Any, optimize: bool = True) -> IndexedSlices:
    """Every row of a tensor. `optimize` only chooses whether its shape may be a constant."""
    if not isinstance(x, Tensor | IndexedSlices):
        raise TypeError(f"Not a Tensor or IndexedSlices: {type(x)}")
    return x if isinstance(x, IndexedSlices) else _as_slices(x, dtypes.int32)


def _reconcile(built: list[Any], results: list[Any]) -> list[Any]:
    """Where one branch gives indexed slices, all do, and with one type of index."""
    flat = [nest.flatten(result) for result in results]
    for position, column in enumerate(zip(*flat, strict=False)):
        kinds = {x.indices.dtype for x in column if isinstance(x, IndexedSlices)}
        if kinds and all(isinstance(x, IndexedSlices | Tensor) for x in column):
            for body, items in zip(built, flat, strict=True):
                with body.graph.inside(body):
                    items[position] = _as_slices(items[position], max(kinds, key=lambda kind: kind.size))
    return [nest.pack_sequence_as(result, items) for result, items in zip(results, flat, strict=True)]


def _check_keys(first: Any, other: Any) -> None:
    """A list may stand for a tuple, but values must not pass from one key to another."""
    if isinstance(first, Mapping) and isinstance(other, Mapping):
        if set(first) != set(other):
            raise ValueError(
                f"The two structures don't have the same nested structure: {list(first)} and {list(other)}"
            )
        first, other = list(first.values()), [other[key] for key in first]
    if isinstance(first, list | tuple) and isinstance(other, list | tuple):
        for pair in zip(first, other, strict=True):
            _check_keys(*pair)


def _branch(op_type: str, chooser: Tensor, functions: Sequence[Callable[[], Any]], strict: bool) -> Any:
    built, results = [], []
    for function in functions:
        with bodies.new_body("branch") as body:
            result = _unless_alone(function(), strict)
            if result is None and not body.graph.building_function:
                raise ValueError("Each branch function must have a return value.")
            built.append(body)
            results.append(nest.map_structure(lambda x: _as_value(x, chooser), bodies.as_tensors(result)))
            for tensor in bodies.flatten(results[-1]):
                if tensor is not None:
                    body.adopt(tensor)  # Now, so that it is counted before the next branch's random ops.
    results = _reconcile(built, results)
    for body, result in zip(built, results, strict=True):
        try:
            nest.assert_same_structure(results[0], result, check_types=strict, expand_composites=True)
            _check_keys(results[0], result)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Incompatible return values of the branches: {error}") from None
        flat = bodies.flatten(result)
        kinds = [
            [x if x is None else x.dtype.base_dtype for x in xs] for xs in (bodies.flatten(results[0]), flat)
        ]
        if kinds[0] != kinds[1]:
            raise ValueError(f"Outputs of the branches must have the same type: {kinds[0]} and {kinds[1]}")
        body.results = [body.adopt(tensor) for tensor in flat if tensor is not None]
    # Each result gets an op of its own, so that waiting for one does not run the others.
    with numbering.counted_as(0):
        outputs = iter(bodies.add_branches(op_type, [chooser], built).outputs)
    flat = [
        None if x is None else raw.Identity(next(outputs), name="Merge") for x in bodies.flatten(results[0])
    ]
    return bodies.pack(results[0], flat)


def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    try:
        functions = [renamed(true_fn=true_fn, fn1=fn1), renamed(false_fn=false_fn, fn2=fn2)]
    except ValueError as error:
        raise TypeError(f"cond(): {error}") from None
    for role, function in zip(("true_fn", "false_fn"), functions, strict=True):
        if not callable(function):
            raise TypeError(f"{role} must be callable, but is {function!r}.")
    if context.executing_eagerly():
        return _unless_alone(functions[0 if pred else 1](), strict)
    if isinstance(pred, bool):
        raise TypeError("pred must not be a Python bool")
    with name_scope(name, "cond", [pred]):
        pred = convert(pred, name="pred")
        if pred.dtype.base_dtype is not dtypes.bool:
            raise TypeError(f"pred must have type bool, but has type {pred.dtype.name}")
        pred = bodies.scalar_predicate(pred)
        numbering.cross(pred)
        numbering.skip(4)  # The predicate's Switch, and three Identity nodes.
        return _branch("If", pred, functions, strict)


def cond_v2(pred: Any, true_fn: Any, false_fn: Any, name: str | None = "cond") -> Any:
    return cond(bodies.scalar_predicate(convert(pred), True), true_fn, false_fn, name=name)


def smart_constant_value(pred: Any) -> bool | None:
    if isinstance(pred, Tensor):
        value = static_values.constant_value(pred)
        if value is None and hasattr(pred, "op"):
            value = static_values.evaluate(pred)
        return None if value is None else bool(value)
    if is_tensor(pred):
        return None
    if pred in (0, 1):
        return bool(pred)
    raise TypeError(f"`pred` must be a Tensor, or a Python bool, or 1 or 0. Found instead: {pred!r}")


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("`true_fn` and `false_fn` must be callable.")
    value = smart_constant_value(pred)
    if value is None:
        return cond(pred, true_fn, false_fn, name=name)
    return true_fn() if value else false_fn()


def _pairs(pred_fn_pairs: Any, exclusive: bool, allow_python: bool) -> list[tuple[Any, Any]]:
    if not isinstance(pred_fn_pairs, list | tuple | dict):
        raise TypeError("fns must be a list, tuple, or dict")
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    if isinstance(pred_fn_pairs, dict) and not isinstance(pred_fn_pairs, collections.OrderedDict):
        if not context.executing_eagerly():
            pairs.sort(key=lambda pair: getattr(pair[0], "name", ""))
        elif not exclusive:
            raise ValueError("Unordered dictionaries need `exclusive=True` when eager execution is enabled.")
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError("Each entry in pred_fn_pairs must be a 2-tuple")
        is_flag = pair[0].dtype.base_dtype is dtypes.bool if is_tensor(pair[0]) else allow_python
        if not is_flag:
            raise TypeError(f"pred must be a Tensor of type bool, got {pair[0]!r}")
        if not callable(pair[1]):
            raise TypeError(f"fn for pred {pair[0]!r} must be callable.")
    return pairs


def _assert_count(predicates: list[Any], compare: Callable[..., Any], message: str) -> Any:
    flags = raw.Pack(predicates, name="preds_c")
    return raw.Assert(
        compare(raw.Sum(raw.Cast(flags, DstT=dtypes.int32), [0]), 1),
        [message, flags],
        summarize=len(predicates),
    )


def _case(choose: Callable[..., Any], pairs: list[Any], default: Any, exclusive: bool, name: str) -> Any:
    if default is None and not pairs:
        raise ValueError("tf.case needs at least one pair, or a default.")
    if default is not None and not callable(default):
        raise TypeError("default must be callable.")
    predicates = [pair[0] for pair in pairs]
    with name_scope(name, "case", predicates):
        checks = []
        if exclusive and pairs:
            message = "Input error: exclusive=True: more than 1 conditions evaluated as True:"
            checks.append(_assert_count(predicates, raw.LessEqual, message))
        if default is None:
            message = "Input error: None of conditions evaluated as True:"
            checks.append(_assert_count(predicates, raw.GreaterEqual, message))
            pairs, default = pairs[:-1], pairs[-1][1]
            if not pairs:  # The result must wait for the check even if it is an existing tensor.
                pairs = [(predicates[0], default)]
        for predicate, function in reversed(pairs):
            default = functools.partial(choose, predicate, function, default)
        with control_dependencies(checks):
            return default()


def case(
    pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, strict: bool = False, name: str = "case"
) -> Any:
    pairs = _pairs(pred_fn_pairs, exclusive, False)
    return _case(functools.partial(cond, strict=strict), pairs, default, exclusive, name)


def smart_case(
    pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, name: str = "smart_case"
) -> Any:
    return _case(smart_cond, _pairs(pred_fn_pairs, exclusive, True), default, exclusive, name)


def switch_case(branch_index: Any, branch_fns: Any, default: Any = None, name: str = "switch_case") -> Any:
    if not isinstance(branch_index, Tensor) or not branch_index.dtype.is_integer:
        raise TypeError(f"branch_index must be an integer Tensor, saw {branch_index!r}")
    if not isinstance(branch_fns, list | tuple | dict):
        raise TypeError("branch_fns must be a list, tuple, or dict")
    pairs = list(branch_fns.items() if isinstance(branch_fns, dict) else branch_fns)
    if not pairs:
        raise ValueError("Must provide at least one item in branch_fns")
    if callable(pairs[0]):
        pairs = list(enumerate(pairs))
    if not all(
        isinstance(p, tuple) and len(p) == 2 and isinstance(p[0], int) and callable(p[1]) for p in pairs
    ):
        raise TypeError(
            "Each entry in branch_fns must be a callable, or a pair of a key and a callable."
            " A key must be a Python `int`."
        )
    if sorted(key for key, _ in pairs) != list(range(len(pairs))):
        raise ValueError(f"branch indices must be unique, and must form contiguous range [0, {len(pairs)})")
    functions = [function for _, function in sorted(pairs, key=lambda pair: pair[0])] + [default] * (
        default is not None
    )
    if context.executing_eagerly():
        index = int(branch_index)  # type: ignore[call-overload]
        return functions[index if 0 <= index < len(functions) else -1]()
    with name_scope(name, "case", [branch_index]):
        return _branch("Case", branch_index, functions, True)
