"""Defun: a Python function built once as a graph, and called like an op."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfcompat.builders.control import bodies
from tfcompat.framework import context, dtypes
from tfcompat.framework.body import Body
from tfcompat.framework.conversion import convert
from tfcompat.framework.graph import FuncGraph, get_default_graph, graph_of
from tfcompat.framework.locations import unsupported
from tfcompat.framework.operation import Operation

# These tune TensorFlow's optimiser, and cannot change a result.
_HINTS = (
    "noinline",
    "compiled",
    "separate_compiled_gradients",
    "capture_by_value",
    "capture_resource_var_by_value",
)


@contextlib.contextmanager
def function_body(name: str) -> Iterator[Body]:
    """Whatever has an effect in a function runs, whether or not a result needs it."""
    graph = FuncGraph(name)
    with graph.as_default():
        yield graph.body
    ops = graph.get_operations()
    acting = {
        body.owner for op in ops if op.op_def.effect not in (None, "read") for body in op.body.lineage()
    }
    graph.body.effects = [
        op for op in ops if op.body is graph.body and (op in acting or op.op_def.effect not in (None, "read"))
    ]


class _DefinedFunction:
    def __init__(self, function: Callable[..., Any], input_types: Sequence[Any], options: Defun) -> None:
        self._func, self._input_types, self._options = function, list(input_types), options
        self.name = options.func_name or getattr(function, "__name__", "function").strip("<>")
        self.python_grad_func = options.python_grad_func
        self._bodies: dict[Any, Body] = {}

    @property
    def grad_func_name(self) -> str | None:
        return self._options.grad_func and self._options.grad_func.name

    @property
    def declared_input_types(self) -> list[Any]:
        return list(self._input_types)

    @property
    def captured_inputs(self) -> list[Any]:
        return list(self._body(tuple(self._input_types)).captured)

    def _body(self, types: tuple[Any, ...]) -> Body:
        key = (get_default_graph().body.lineage()[-1], types)
        if key not in self._bodies:
            with function_body(self.name) as body:
                result = self._func(*[body.add_parameter(dtype, None) for dtype in types])
                results = [] if result is None else result if isinstance(result, list | tuple) else [result]
                if any(item is None for item in results):
                    raise ValueError(f"Function {self.name} can not return None.")
                body.results = [body.adopt(convert(item)) for item in results]
            body.result_count = len(results)
            self._bodies[key] = body
        return self._bodies[key]

    def add_to_graph(self, g: Any) -> None:
        if self._options.grad_func and self.python_grad_func:
            raise ValueError(f"Gradient defined twice for function {self.name}")
        with g.as_default():
            self._body(tuple(self._input_types))

    def __call__(self, *args: Any, name: str | None = None, **hints: Any) -> Any:
        if context.executing_eagerly():
            return self._func(*map(convert, args))
        if set(hints) - set(_HINTS):
            raise ValueError(f"Unknown keyword arguments: {sorted(set(hints) - set(_HINTS))}")
        is_overloaded = not self._input_types and inspect.signature(self._func).parameters
        if not is_overloaded and len(args) != len(self._input_types):
            raise ValueError(f"Expected number of arguments: {len(self._input_types)}, received: {len(args)}")
        with graph_of(args).as_default():
            inputs = [
                convert(x, kind)
                for x, kind in zip(args, self._input_types or [None] * len(args), strict=True)
            ]
            body = self._body(tuple(tensor.dtype.base_dtype for tensor in inputs))
            op = bodies.add_branches("PartitionedCall", inputs, [body], name or self.name)
        return self._finish(op, body)

    def _finish(self, op: Operation, body: Body) -> Any:
        op.attrs["_gradient_rule"], body.has_zero_gradients = self._gradient_rule(), True
        outputs = op.outputs[: body.result_count]
        if self._options.grad_func and not self.python_grad_func and not body.captured:
            kinds = tuple(tensor.dtype.base_dtype for tensor in (*op.inputs, *outputs))
            with op.graph.as_default():
                op.attrs["_gradient_body"] = self._options.grad_func._body(kinds)  # For a saved graph.
        shapes = self._options.shape_func(op) if self._options.shape_func else [None] * len(outputs)
        for tensor, shape in zip(outputs, shapes, strict=True):
            tensor.set_shape(shape)
        return op if not outputs else outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _gradient_rule(self) -> Callable[..., Any] | None:
        backward = self._options.grad_func
        return self.python_grad_func or (backward and (lambda op, *grads: backward(*op.inputs, *grads)))


class Defun:
    def __init__(self, *input_types: Any, **kwargs: Any) -> None:
        self._input_types = [dtypes.as_dtype(kind) for kind in input_types]
        self.func_name, self.shape_func = kwargs.pop("func_name", None), kwargs.pop("shape_func", None)
        self.grad_func, self.python_grad_func = (
            kwargs.pop("grad_func", None),
            kwargs.pop("python_grad_func", None),
        )
        for key in set(kwargs) - {*_HINTS, "out_names"}:
            if not key.startswith(("_", "experimental_")):
                raise unsupported(f"the argument `{key}` of Defun")

    def __call__(self, func: Callable[..., Any]) -> _DefinedFunction:
        if not callable(func):
            raise ValueError(f"function {func} must be callable")
        spec = inspect.getfullargspec(func)
        if spec.varkw or spec.defaults:
            raise ValueError("Functions with argument defaults or keywords arguments are not supported.")
        count = len(spec.args) - inspect.ismethod(func)
        if self._input_types and (
            len(self._input_types) < count or (len(self._input_types) > count and not spec.varargs)
        ):
            raise ValueError(
                "The function has fewer or more arguments than the number of specified input types."
            )
        return _DefinedFunction(func, self._input_types, self)
