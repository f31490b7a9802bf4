"""Rewritten `if`, `while` and `for`: Python's own, or cond and while_loop when a graph tensor decides."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from malt.operators.variables import Undefined, UndefinedReturnValue

from tfcompat.builders import control
from tfcompat.builders.control import bodies
from tfcompat.framework import context, dtypes, nest, static_values
from tfcompat.framework.body import Body
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.tensor import EagerTensor, Tensor, is_tensor

OPERATORS = ("if_stmt", "while_stmt", "for_stmt", "if_exp", "and_", "or_", "not_")
Getter = Callable[[], tuple[Any, ...]]
Setter = Callable[[Sequence[Any]], None]
_RETURN_FLAG, _RETURN_VALUE = "do_return", "retval_"


def is_symbolic(value: Any) -> bool:
    return is_tensor(value) and not context.executing_eagerly()


def _flag(value: Any) -> Any:
    """A tensor is true as a Python number or string would be."""
    tensor = convert(value)
    if tensor.dtype.base_dtype is not dtypes.bool:
        raise ValueError(
            f"A condition must be a tf.bool scalar, got {tensor!r}. To test for None, use `is not None`."
        )
    return (
        tensor
        if tensor.sizes == ()
        else raw.Reshape(tensor, constant([], dtypes.int32))
        if all(size in (1, None) for size in tensor.sizes or ())
        else _refuse(tensor)
    )


def _refuse(tensor: Tensor) -> Any:
    raise ValueError(
        f"A condition must be a tf.bool scalar, got {tensor!r}. Use tf.reduce_all or tf.reduce_any."
    )


def not_(a: Any) -> Any:
    return raw.LogicalNot(a) if is_symbolic(a) else not a


def and_(a: Callable[[], Any], b: Callable[[], Any]) -> Any:
    first = a()
    return control.cond(_flag(first), b, lambda: first) if is_symbolic(first) else first and b()


def or_(a: Callable[[], Any], b: Callable[[], Any]) -> Any:
    first = a()
    return control.cond(_flag(first), lambda: first, b) if is_symbolic(first) else first or b()


def if_exp(cond: Any, if_true: Callable[[], Any], if_false: Callable[[], Any], expr_repr: str) -> Any:
    if not is_symbolic(cond):
        return if_true() if cond else if_false()
    return _staged_if(cond, [lambda: (if_true(),), lambda: (if_false(),)], [expr_repr])[0]


def _is_undefined(value: Any) -> bool:
    return isinstance(value, Undefined | UndefinedReturnValue)


def _zeros_like(value: Any, body: Body) -> Any:
    """Stands for a value that is never used, such as the result of a `return` that was not reached."""

    def zeros(item: Any) -> Any:
        if not isinstance(item, Tensor):
            return item
        sizes = [size or 0 for size in item.sizes or ()]
        filler = raw.Fill(
            constant(sizes, dtypes.int32),
            constant(item.dtype.numpy.type(0) if item.dtype is not dtypes.string else "", item.dtype),
        )
        filler.sizes = item.sizes
        return filler

    with body.graph.inside(body):
        return nest.map_structure(zeros, value, expand_composites=True)


def _staged_if(cond: Any, branches: Sequence[Callable[[], Sequence[Any]]], names: Sequence[str]) -> list[Any]:
    predicate, built, states = _flag(cond), [], []
    for branch in branches:
        with bodies.new_body("branch") as body:
            built.append(body)
            states.append(list(branch()))
    shared, kept = {}, []
    for position, name in enumerate(names):
        pair = [state[position] for state in states]
        if name.startswith(_RETURN_VALUE) and _is_undefined(pair[0]) != _is_undefined(pair[1]):
            known = int(_is_undefined(pair[0]))
            with built[known].graph.inside(built[known]):
                pair[known] = bodies.as_tensors(pair[known])
            pair[1 - known] = _zeros_like(pair[known], built[1 - known])
        if pair[0] is pair[1] or all(map(_is_undefined, pair)) or _same_plain(*pair):
            shared[position] = pair[0]
        elif any(map(_is_undefined, pair)):
            side = "main" if _is_undefined(pair[0]) else "else"
            raise ValueError(f"'{name}' must also be initialized in the {side} branch")
        else:
            kept.append((name, pair))
    results = iter(_join_branches(predicate, built, kept))
    return [shared[position] if position in shared else next(results) for position in range(len(names))]


def _same_plain(a: Any, b: Any) -> bool:
    return type(a) is type(b) and isinstance(a, bool | int | float | str) and a == b


def _join_branches(predicate: Tensor, built: list[Body], kept: list[tuple[str, list[Any]]]) -> list[Any]:
    sides: list[list[Any]] = [[], []]
    for name, pair in kept:
        try:
            nest.assert_same_structure(pair[0], pair[1], check_types=False, expand_composites=True)
            for side, body in enumerate(built):
                with body.graph.inside(body):
                    sides[side].append(
                        nest.map_structure(_like, pair[side], pair[1 - side], check_types=False)
                    )
            kinds = [
                [x if x is None else x.dtype.base_dtype.name for x in bodies.flatten(side[-1])]
                for side in sides
            ]
            if kinds[0] != kinds[1]:
                raise TypeError(
                    f"it has dtype {kinds[0]} in the main branch, but {kinds[1]} in the else branch"
                )
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"'{name}' must have the same structure and dtype in both branches: {error}"
            ) from None
    for body, values in zip(built, sides, strict=True):
        body.results = [body.adopt(tensor) for tensor in bodies.flatten(values) if tensor is not None]
    outputs = iter(bodies.add_branches("If", [predicate], built, "cond").outputs)
    return bodies.pack(
        sides[0], [None if x is None else raw.Identity(next(outputs)) for x in bodies.flatten(sides[0])]
    )


def _like(value: Any, other: Any) -> Any:
    """A Python number takes the dtype of the tensor that it meets."""
    if isinstance(value, int | float) and isinstance(other, Tensor):
        return convert(value, preferred_dtype=other.dtype)
    return bodies.as_tensors(value)


def if_stmt(
    cond: Any,
    body: Callable[[], Any],
    orelse: Callable[[], None],
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
    nouts: int,
) -> None:
    """Only the first `nouts` of the names are used afterwards."""
    if not is_symbolic(cond):
        (body if cond else orelse)()
        return
    before = get_state()

    def run(branch: Callable[[], None]) -> Sequence[Any]:
        set_state(before)
        branch()
        return get_state()[:nouts]

    results = _staged_if(cond, [functools.partial(run, body), functools.partial(run, orelse)], names[:nouts])
    set_state([*results, *before[nouts:]])


def _first_values(
    step: Callable[[], None], get_state: Getter, set_state: Setter, names: Sequence[str]
) -> list[Any]:
    """A name that the loop is the first to set starts as zeros. One trial of the body shows its type."""
    state = list(get_state())
    missing = [position for position, value in enumerate(state) if _is_undefined(value) or value is None]
    if missing:
        with bodies.new_body("loop"):
            step()
            trial = [
                None if _is_undefined(x) else bodies.as_tensors(x) for x in (get_state()[i] for i in missing)
            ]
        set_state(state)
        for position, value in zip(missing, trial, strict=True):
            if value is not None and state[position] is None:
                raise ValueError(
                    f"'{names[position]}' is None before the loop, but a tensor after one iteration"
                )
            if value is not None:
                state[position] = _zeros_like(value, get_default_graph().scopes.body)
    return state


def _staged_loop(
    test: Callable[[Any], Any],
    step: Callable[[Any], Any],
    cursor: Any,
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
    options: dict[str, Any],
) -> None:
    """`cursor` is what the loop itself carries; `step` returns the next one."""
    state = _first_values(lambda: step(cursor), get_state, set_state, names)
    carried = [
        position for position, value in enumerate(state) if not _is_undefined(value) and value is not None
    ]
    given = {id(tensor): shape for tensor, shape in options.get("shape_invariants") or ()}
    start = (cursor, [state[position] for position in carried])
    invariants = nest.map_structure(lambda item: given.get(id(item)), start)

    def restore(values: Sequence[Any]) -> None:
        for position, value in zip(carried, values, strict=True):
            state[position] = value
        set_state(state)

    def loop_body(cursor: Any, values: Sequence[Any]) -> Any:
        restore(values)
        cursor, after = step(cursor), get_state()
        for position, value in zip(carried, values, strict=True):
            _check_same_kind(names[position], value, after[position])
        return cursor, [after[position] for position in carried]

    def loop_test(cursor: Any, values: Sequence[Any]) -> Any:
        restore(values)
        return _flag(test(cursor))

    limit = options.get("maximum_iterations")
    restore(
        control.while_loop(
            loop_test, loop_body, start, invariants, maximum_iterations=limit, return_same_structure=True
        )[1]
    )


def _check_same_kind(name: str, before: Any, after: Any) -> None:
    try:
        nest.assert_same_structure(before, after, check_types=False)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"'{name}' does not have the same nested structure after one iteration: {error}"
        ) from None
    for old, new in zip(nest.flatten(before), nest.flatten(after), strict=True):
        if (
            isinstance(old, Tensor)
            and isinstance(new, Tensor)
            and old.dtype.base_dtype is not new.dtype.base_dtype
        ):
            raise TypeError(
                f"'{name}' has dtype {old.dtype.name} before the loop,"
                f" but {new.dtype.name} after one iteration"
            )


def while_stmt(
    test: Callable[[], Any],
    body: Callable[[], Any],
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
    options: dict[str, Any],
) -> None:
    while True:
        # A trial, so that the ops of a test that turns out to be symbolic do not run once too often.
        with bodies.new_body("loop") if not context.executing_eagerly() else context.eager_mode():
            goes_on = test()
        if is_symbolic(goes_on):
            return _staged_loop(
                lambda _: test(), lambda cursor: (body(), cursor)[1], 0, get_state, set_state, names, options
            )
        if not goes_on:
            return None
        body()


def _both(first: Any, second: Callable[[], Any] | None) -> Any:
    """The second test is a flag that `break` or `return` set, so both can be evaluated."""
    return first if second is None else raw.LogicalAnd(first, second())


def for_stmt(
    items: Any,
    extra_test: Callable[[], Any] | None,
    body: Callable[[Any], Any],
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
    options: dict[str, Any],
) -> None:
    state = (get_state, set_state, names, options)
    if not context.executing_eagerly() and hasattr(items, "_iterate_in_graph"):
        return _for_each_element(items._iterate_in_graph(), extra_test, body, state)
    if is_symbolic(items):
        count, read = _rows(items)
        return _staged_loop(
            lambda i: _both(i < count, extra_test), lambda i: (body(read(i)), i + 1)[1], 0, *state
        )
    if extra_test is None or _python_flag(extra_test()):
        for item in items:
            body(item)
            if extra_test is not None and not _python_flag(extra_test()):
                break


def _python_flag(flag: Any) -> Any:
    if is_symbolic(flag):
        raise NotImplementedError(
            "A `break` or `return` that depends on a tensor needs a loop over a tensor."
        )
    return flag


def _rows(items: Any) -> tuple[Any, Callable[[Any], Any]]:
    if hasattr(items, "nrows"):
        return items.nrows(dtypes.int32), lambda index: items[index]
    tensor = convert(items)
    if not isinstance(tensor, EagerTensor) and tensor.op.type == "Range" and tensor.dtype is dtypes.int32:
        # Counting needs no tensor of that length, so a changing limit compiles once.
        start, limit, delta = list[Any](tensor.op.inputs)
        known = static_values.evaluate(delta)
        count = limit - start if known is not None and known == 1 else -((start - limit) // delta)
        return count, lambda index: start + index * delta
    count = raw.Shape(tensor)[0]
    return count, control.TensorArray(tensor.dtype, count).unstack(tensor).read


def _for_each_element(
    get_next: Callable[[], Any], extra_test: Any, body: Callable[[Any], Any], state: Any
) -> None:
    """`get_next()` gives an optional, which is empty at the end of a dataset."""
    get_state, set_state, names, _ = state

    def step(_: Any) -> Any:
        element = get_next()
        has_value = element.has_value()
        if_stmt(
            has_value,
            lambda: body(element.get_value()),
            lambda: None,
            get_state,
            set_state,
            names,
            len(names),
        )
        return has_value

    _staged_loop(lambda has_value: _both(has_value, extra_test), step, True, *state)
