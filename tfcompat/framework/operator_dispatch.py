"""Dispatches an operator as the public function that means the same, under whose name Keras saves it."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from tfcompat.framework.dispatch import OpDispatcher, add_dispatch_list, dispatch
from tfcompat.framework.emit import emit


def _published(function: Any, name: str) -> Any:
    function._tf_api_names, function.__name__ = (name,), name.rpartition(".")[2]
    return add_dispatch_list(function)


def _binary(apply: Callable[[Any, Any], Any], symbol: str) -> Any:
    return _published(lambda x, y, name=None: apply(x, y), symbol)


def _unary(apply: Callable[[Any], Any], symbol: str) -> Any:
    return _published(lambda x, name=None: apply(x), symbol)


def _equality(apply: Callable[[Any, Any], Any], symbol: str) -> Any:
    return _published(lambda self, other: apply(self, other), symbol)


def _emitter(op_type: str, **attrs: Any) -> Callable[[Any, Any], Any]:
    return functools.partial(emit, op_type, **attrs)


def _getitem(tensor: Any, slice_spec: Any, var: Any = None) -> Any:
    return (tensor if var is None else var)[slice_spec]


add = _binary(operator.add, "__operators__.add")
eq = _equality(_emitter("Equal", incompatible_shape_error=False), "__operators__.eq")
ne = _equality(_emitter("NotEqual", incompatible_shape_error=False), "__operators__.ne")
getitem = _published(_getitem, "__operators__.getitem")
OPERATORS: dict[str, Any] = {
    "add": add,
    "eq": eq,
    "ne": ne,
    "getitem": getitem,
    "sub": _binary(operator.sub, "math.subtract"),
    "mul": _binary(operator.mul, "math.multiply"),
    "truediv": _binary(operator.truediv, "math.truediv"),
    "floordiv": _binary(operator.floordiv, "math.floordiv"),
    "mod": _binary(operator.mod, "math.floormod"),
    "pow": _binary(operator.pow, "math.pow"),
    "and": _binary(operator.and_, "math.logical_and"),
    "or": _binary(operator.or_, "math.logical_or"),
    "xor": _binary(operator.xor, "math.logical_xor"),
    "lt": _binary(operator.lt, "math.less"),
    "le": _binary(operator.le, "math.less_equal"),
    "gt": _binary(operator.gt, "math.greater"),
    "ge": _binary(operator.ge, "math.greater_equal"),
    "matmul": _published(lambda a, b, name=None: a @ b, "linalg.matmul"),
    "neg": _unary(operator.neg, "math.negative"),
    "abs": _unary(operator.abs, "math.abs"),
    "invert": _unary(operator.invert, "math.logical_not"),
}


def dispatching_operator(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    """`method`, for a class that borrows it from Tensor without being convertible to one."""
    word = name.strip("_")
    is_reflected = word not in OPERATORS
    function = OPERATORS.get(word[1:] if is_reflected else word)
    if function is None:
        return method

    @functools.wraps(method)
    def dispatching(*args: Any) -> Any:
        try:
            return method(*args)
        except TypeError:
            result = dispatch(function, args[::-1] if is_reflected else args, {})
            if result is OpDispatcher.NOT_SUPPORTED:
                raise
            return result

    return dispatching
