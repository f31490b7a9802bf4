"""Functions that are read from a SavedModel. Each trace is imported when it is first used."""

from __future__ import annotations

import functools
import inspect
import re
import types
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders.importing.functions import Library
from tfcompat.framework import nest, protos
from tfcompat.framework.composite import CompositeTensor, TypeSpec
from tfcompat.framework.conversion import convert
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.structured_values import decode_proto
from tfcompat.tracing import arguments
from tfcompat.tracing.concrete import ConcreteFunction, set_results
from tfcompat.tracing.function import Function
from tfcompat.tracing.graphs import TracedGraph


def import_trace(graph_def: Any, name: str, saved: Any, bound: Sequence[Any]) -> TracedGraph:
    """`bound` has the variable or the tensor for each input that follows the arguments."""
    graph, specs = TracedGraph(name), decode_proto(saved.canonicalized_input_signature)

    def parameter(spec: Any, fallback: str) -> Any:
        if not isinstance(spec, TensorSpec):
            return spec
        label = re.sub(r"^[^A-Za-z0-9]|[^A-Za-z0-9_./-]", "x", spec.name or fallback)
        return graph.body.add_parameter(spec.dtype, spec.shape.sizes, name=label)

    with graph.tracing():
        graph.structured_inputs = arguments.substitute(specs, parameter, "input")
        for value in bound:
            if hasattr(value, "handle"):
                graph.watch_variable(value)
            tensor = getattr(value, "handle", value)
            graph.add_external(tensor, tensor)
        with Library(graph_def)._nodes(protos.NameAttrList(name=name), graph.inputs, "") as nodes:
            results = nodes.results(nodes.returns)
        outputs, expected = decode_proto(saved.output_signature), list[Any]()
        arguments.pattern(outputs, expected)
        if [x.dtype for x in expected] != [x.dtype.base_dtype for x in results[: len(expected)]]:
            raise ValueError(f"the results of {name} are not those that its signature describes")
        rest = iter(results)

        def result(spec: Any, _: str) -> Tensor:
            (tensor := next(rest)).set_shape(spec.shape)
            return tensor

        set_results(graph, arguments.substitute(outputs, result, "output"))
    graph.structured_input_signature = specs
    return graph


def _canonical(signature: inspect.Signature, args: Any, kwargs: Any) -> dict[str, Any]:
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return dict(bound.arguments)


class _Mismatch(Exception):
    pass


def _collect(expected: Any, given: Any, converts: bool, found: dict[int, list[Any]]) -> None:
    """Notes, under the id of each spec in `expected`, the tensors that `given` has for it."""
    if isinstance(expected, TensorSpec):
        if not isinstance(given, Tensor):
            if given is None or not (converts or hasattr(given, "dtype")):
                raise _Mismatch
            given = convert(given, preferred_dtype=expected.dtype)
        if given.dtype.base_dtype is not expected.dtype or not expected.shape.is_compatible_with(given.shape):
            raise _Mismatch
        found[id(expected)] = [given]
    elif isinstance(expected, TypeSpec):
        if not isinstance(given, CompositeTensor) or not expected.is_compatible_with(given):
            raise _Mismatch
        found[id(expected)] = nest.flatten(given, expand_composites=True)
    elif isinstance(expected, dict):
        if not nest.is_sequence(given) or not hasattr(given, "keys") or set(given) != set(expected):
            raise _Mismatch
        for key, item in expected.items():
            _collect(item, given[key], converts, found)
    elif isinstance(expected, list | tuple):
        if not isinstance(given, list | tuple):
            raise _Mismatch
        for pair in zip(expected, given, strict=True):
            _collect(pair[0], pair[1], converts, found)
    elif isinstance(given, Tensor) or (given == expected) is not True:
        raise _Mismatch


class RestoredTrace(ConcreteFunction):
    def __init__(self, name: str, saved: Any, make_graph: Callable[[], TracedGraph]) -> None:
        self.name, self._saved, self._make_graph = name, saved, make_graph
        self._programs, self._backwards, self._bind = {}, {}, None
        self._signature: inspect.Signature | None = None
        self._keywords: list[str] = []

    @functools.cached_property
    def graph(self) -> TracedGraph:  # type: ignore[override]
        graph = self._make_graph()
        graph.python_signature = self._signature
        return graph

    @functools.cached_property
    def structured_input_signature(self) -> Any:  # type: ignore[override]
        return decode_proto(self._saved.canonicalized_input_signature)

    @property
    def structured_outputs(self) -> Any:  # type: ignore[override]
        return self.graph.structured_outputs

    def stand_alone(self, keywords: Sequence[str], signature: inspect.Signature | None) -> None:
        """Tells how it is called when it is an attribute or a signature itself."""
        self._keywords, self._signature = list(keywords), signature
        self._bind = self._bind_structured if signature else None

    def _bind_flat(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        names = self._keywords
        if len(names) != len(self.arguments):
            return super()._bind_flat(args, kwargs)
        if len(args) > len(names) or set(kwargs) != set(names[len(args) :]):
            raise TypeError(
                f"{self.name} takes the arguments {names}, but got {len(args)} and {sorted(kwargs)}"
            )
        return [*args, *[kwargs[name] for name in names[len(args) :]]]

    def _bind_structured(self, *args: Any, **kwargs: Any) -> list[Any]:
        assert self._signature is not None
        traced = _canonical(self._signature, *self.structured_input_signature)
        fixed = {k: v for k, v in traced.items() if not any(isinstance(x, TypeSpec) for x in nest.flatten(v))}
        given = fixed | dict(self._signature.bind_partial(*args, **kwargs).arguments)
        if (tensors := self.match(self._signature, given, True)) is None:
            raise TypeError(f"{self.name} was traced for {traced}, but is called with {given}")
        return tensors

    def match(self, signature: inspect.Signature, given: dict[str, Any], converts: bool) -> list[Any] | None:
        """The flat arguments, if this trace serves the call."""
        specs, found = self.structured_input_signature, dict[int, list[Any]]()
        try:
            _collect(_canonical(signature, *specs), given, converts, found)
        except (_Mismatch, TypeError, ValueError):
            return None
        return [
            tensor for spec in nest.flatten(specs) if isinstance(spec, TypeSpec) for tensor in found[id(spec)]
        ]

    @functools.cached_property
    def looseness(self) -> tuple[int, int]:
        shapes = [x.shape for x in nest.flatten(self.structured_input_signature) if isinstance(x, TensorSpec)]
        return sum(x.sizes is None for x in shapes), sum((x.sizes or ()).count(None) for x in shapes)


class RestoredFunction(Function):
    """Its Python code is gone, so it serves only the calls that were traced before it was saved."""

    def __init__(
        self, traces: list[RestoredTrace], signature: inspect.Signature, input_signature: Any
    ) -> None:
        def restored_function_body(*args: Any, **kwargs: Any) -> Any:
            return _dispatch(traces, signature, _canonical(signature, args, kwargs))

        restored_function_body.__signature__ = signature  # type: ignore[attr-defined]
        super().__init__(restored_function_body, None, input_signature, autograph=False)
        self._restored, self.__signature__ = traces, signature

    @property
    def concrete_functions(self) -> list[ConcreteFunction]:
        return list(self._restored)

    @property
    def function_spec(self) -> Any:
        """Keras 2 looks here for an argument called `training`."""
        spec = inspect.getfullargspec(self._python_function)
        return types.SimpleNamespace(fullargspec=spec, arg_names=spec.args)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _dispatch(self._restored, self._signature, self._bind_all(args, kwargs))

    def _bind_all(self, args: Any, kwargs: Any) -> dict[str, Any]:
        bound = inspect.BoundArguments(self._signature, self._bind(args, kwargs))  # type: ignore[arg-type]
        bound.apply_defaults()
        return dict(bound.arguments)


def _dispatch(traces: list[RestoredTrace], signature: inspect.Signature, given: dict[str, Any]) -> Any:
    if not traces:
        raise ValueError(
            "Found zero restored functions: this function was never traced before it was saved. Call it, or"
            " give it an input_signature, and save again."
        )
    for converts in (False, True):
        for trace in sorted(traces, key=lambda trace: trace.looseness):
            if (tensors := trace.match(signature, given, converts)) is not None:
                return trace.call(tensors)
    options = "".join(f"\n  {trace.structured_input_signature}" for trace in traces)
    raise ValueError(
        f"Could not find matching concrete function to call loaded from the SavedModel. Got:\n  {given}\n"
        f"Expected these arguments to match one of the following {len(traces)} option(s):{options}"
    )
