"""tf.py_function: Python that runs eagerly inside a graph, and can be differentiated."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders import python_calls
from tfcompat.framework import context, dtypes, errors, recording
from tfcompat.framework.call import Call
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import Graph
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.tensor import EagerTensor
from tfcompat.ops.python_calls import calling_python
from tfcompat.tracing.tape import GradientTape


def _results(returned: Any, kinds: Sequence[dtypes.DType]) -> list[Any]:
    if not kinds:
        return []
    values = (
        returned
        if isinstance(returned, list | tuple)
        and (len(kinds) > 1 or len(returned) == 1 and isinstance(returned[0], EagerTensor))
        else [returned]
    )
    if len(values) != len(kinds):
        raise ValueError(f"the function returns {len(values)} values, but Tout lists {len(kinds)}")
    return [
        convert(0 if value is None and kind.is_floating else value, kind)
        for value, kind in zip(values, kinds, strict=True)
    ]


@op(
    "EagerPyFunc",
    "input: Tin -> output: Tout",
    "token: string; is_async: bool = False; Tin: list(type); Tout: list(type); function: object = None",
    shape=lambda inputs, *, Tout: [None] * len(Tout),
    on="host",
    effect="other",
)
def _eager_py_func(k: Call, values: list[Any], *, function: Any, Tin: Any, Tout: Any) -> list[Any]:
    """The last output is the tape of this call, so that the gradient does not call the function again."""
    if function is None:
        k.fail("a saved graph does not hold Python functions", errors.NotFoundError)
    inputs = [
        EagerTensor(value.copy(), dtype) if hasattr(value, "copy") else value
        for value, dtype in zip(values, Tin, strict=True)
    ]
    with Graph().as_default(), context.eager_mode(), recording.stop_recording(), calling_python(k):
        with GradientTape(persistent=True, watch_accessed_variables=False) as tape:
            tape.watch([x for x in inputs if isinstance(x, EagerTensor)])
            outputs = _results(function(*inputs), Tout[:-1])
    return [*[tensor.value for tensor in outputs], (tape, inputs, outputs)]


def _call(function: Any, inputs: list[Any], kinds: list[Any], name: str | None = None) -> Any:
    return raw.EagerPyFunc(inputs, token="", Tout=[*kinds, dtypes.variant], function=function, name=name)


def _backward(record: Any, *grads: Any) -> list[Any]:
    tape, inputs, outputs = record
    floats = [x for x in inputs if x.dtype.is_floating or x.dtype.is_complex]
    return [
        convert(g)
        for g in tape.gradient(
            [y for y in outputs if y.dtype.is_floating or y.dtype.is_complex], floats, grads, "zero"
        )
    ]


@gradient("EagerPyFunc")
def _gradient(node: Any, *grads: Any) -> list[Any]:
    varied = [x.dtype.is_floating or x.dtype.is_complex for x in node.inputs]
    kinds = [x.dtype for x, is_varied in zip(node.inputs, varied, strict=True) if is_varied]
    seeds = [
        grad
        for y, grad in zip(node.outputs[:-1], grads, strict=False)
        if y.dtype.is_floating or y.dtype.is_complex
    ]
    results = iter(_call(_backward, [node.outputs[-1], *seeds], kinds))
    return [next(results) if is_varied else None for is_varied in varied]


def py_function(func: Any = None, inp: Any = None, Tout: Any = None, name: str | None = None) -> Any:
    if inp is None:
        return _decorator(py_function, func, Tout=Tout, name=name)
    if not callable(func):
        raise ValueError(f"Expected func to be callable, got func of type {type(func)}")
    is_list = isinstance(Tout, list | tuple)
    kinds = [
        dtypes.as_dtype(
            getattr(kind, "dtype", kind) if hasattr(kind, "shape") and hasattr(kind, "_serialize") else kind
        )
        for kind in (Tout if is_list else [Tout])
    ]
    if context.executing_eagerly():
        results = _results(func(*map(convert, inp)), kinds)
    else:
        *results, tape = _call(func, list(inp), kinds, name)
        if not kinds:
            return tape.op
    return results if is_list else results[0]


def numpy_function(
    func: Any = None, inp: Any = None, Tout: Any = None, stateful: bool = True, name: str | None = None
) -> Any:
    if inp is None:
        return _decorator(numpy_function, func, Tout=Tout, stateful=stateful, name=name)
    return python_calls.py_func(func, inp, Tout, stateful, name)


def _decorator(call: Callable[..., Any], func: Any, **options: Any) -> Any:
    if options["Tout"] is None:
        raise TypeError(f"{call.__name__} needs `Tout`, the dtypes of its results.")
    if func is None:
        return functools.partial(_decorator, call, **options)
    return functools.wraps(func)(lambda *args: call(func, args, **options))
