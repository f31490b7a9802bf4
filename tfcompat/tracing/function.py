"""tf.function: traces a Python function once for each kind of call."""

from __future__ import annotations

import functools
import inspect
import re
import threading
import types
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tfcompat.builders.state.creators import variable_creator_scope
from tfcompat.framework import context, nest, scopes, specs
from tfcompat.framework.composite import TypeSpec
from tfcompat.framework.conversion import convert, first_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.framework.trackable.base import Trackable
from tfcompat.tracing import arguments
from tfcompat.tracing.autograph import conversion
from tfcompat.tracing.concrete import ConcreteFunction, set_results
from tfcompat.tracing.graphs import TracedGraph

Kinds = tuple[tuple[Any, specs.Shape], ...]  # The dtype and the shape of each tensor.
_runs_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    global _runs_eagerly
    _runs_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    return _runs_eagerly


def _kinds(tensors: Sequence[Any]) -> Kinds:
    return tuple(
        [(x.dtype.base_dtype.name, x.sizes if isinstance(x, Tensor) else x.shape.sizes) for x in tensors]
    )


def _covers(general: Kinds, specific: Kinds) -> bool:
    return all(
        a[0] == b[0] and specs.common(a[1], b[1]) == a[1] for a, b in zip(general, specific, strict=True)
    )


def trace(
    name: str,
    function: Callable[..., Any],
    values: dict[str, Any],
    shapes: Sequence[specs.Shape],
    creator: Any,
    keywords: str | None = None,
) -> TracedGraph:
    """Calls `function(values)` in a new graph, with a parameter of the next of `shapes` for each tensor.

    `keywords` names the value that holds `**kwargs`, whose tensors are named after their keys.
    """
    graph, rest = TracedGraph(name), iter(shapes)

    def parameter(value: Any, name: str) -> Tensor:
        value = value if isinstance(value, Tensor | TensorSpec) else eagerly_converted(value)
        wanted = getattr(value, "name", None) if isinstance(value, TensorSpec) else None
        tensor = graph.body.add_parameter(
            value.dtype,
            next(rest),
            getattr(value, "content", None),
            re.sub(r"^[^A-Za-z0-9]|[^A-Za-z0-9_./-]", "x", wanted or name),
        )
        if isinstance(value, Tensor):
            graph.argument_values[tensor] = value
        return tensor

    with graph.tracing(), variable_creator_scope(functools.partial(creator, graph)):
        symbolic = {
            key: (
                {word: arguments.substitute(value[word], parameter, word) for word in sorted(value)}
                if key == keywords
                else arguments.substitute(value, parameter, key)
            )
            for key, value in values.items()
        }
        if keywords:  # The function gets them in the caller's order.
            symbolic[keywords] = {word: symbolic[keywords][word] for word in values[keywords]}
        graph.structured_inputs = nest.map_structure(lambda x: x, symbolic)  # The function may edit its own.
        graph.structured_input_signature = nest.map_structure(_spec_of, symbolic)
        set_results(graph, function(symbolic))
    graph.argument_values = {}
    return graph


def eagerly_converted(value: Any) -> Tensor:
    with context.eager_mode():
        return convert(value)


def _spec_of(value: Any) -> Any:
    return TensorSpec.from_tensor(value) if isinstance(value, Tensor) else getattr(value, "_type_spec", value)


def lifted_variable(graph: TracedGraph, create: Callable[..., Any], **kwargs: Any) -> Any:
    """A variable outlives the trace, so an initial value that the graph computes is computed now."""
    value = kwargs.get("initial_value")
    if (
        not callable(value)
        and not context.executing_eagerly()
        and first_tensor(value, symbolic=True) is not None
    ):
        tensor = convert(value)
        owner = tensor.graph if isinstance(tensor.graph, TracedGraph) else graph
        kwargs["initial_value"] = owner.evaluate_now(tensor) if tensor.graph.building_function else tensor
    return create(**kwargs | {"use_resource": True})


class Function(Trackable):
    def __init__(
        self,
        python_function: Callable[..., Any],
        name: str | None = None,
        input_signature: Any = None,
        autograph: bool = True,
        reduce_retracing: bool = False,
    ) -> None:
        if not callable(python_function):
            raise TypeError(f"tf.function takes a callable, not {python_function!r}")
        if input_signature is not None and (
            not isinstance(input_signature, list | tuple)
            or not all(isinstance(spec, TypeSpec) for spec in nest.flatten(input_signature))
        ):
            raise TypeError(
                f"Invalid input_signature, not a list or tuple of TensorSpecs: {input_signature!r}"
            )
        functools.update_wrapper(self, python_function, updated=())
        self._python_function, self._autograph, self._relaxes = python_function, autograph, reduce_retracing
        self._name = name or getattr(python_function, "__name__", type(python_function).__name__)
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self._signature = inspect.signature(python_function)
        parameters = self._signature.parameters.values()
        is_plain = all(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters)
        self._plain_names = [p.name for p in parameters] if is_plain else None
        self._traces: dict[Hashable, dict[Kinds, ConcreteFunction]] = {}
        self._served: dict[Hashable, ConcreteFunction] = {}
        self._methods: dict[int, Function] = {}
        self._created: list[Any] = []
        self._trace_count = 0
        self._always_creates = False  # Under defun, any trace may make variables, and none is repeated.
        self._lock = threading.RLock()

    @property
    def python_function(self) -> Callable[..., Any]:
        return self._python_function

    def experimental_get_tracing_count(self) -> int:
        return self._trace_count

    @property
    def concrete_functions(self) -> list[ConcreteFunction]:
        return [concrete for traces in self._traces.values() for concrete in traces.values()]

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        return "\n\n".join(each.pretty_printed_signature(verbose) for each in self.concrete_functions)

    def _list_all_concrete_functions(self) -> list[ConcreteFunction]:
        if self.input_signature is not None:
            self.get_concrete_function()
        return self.concrete_functions

    _list_all_concrete_functions_for_serialization = _list_all_concrete_functions

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """Each object has traces and variables of its own, which do not keep it alive."""
        if instance is None or inspect.ismethod(self._python_function):
            return self
        if id(instance) not in self._methods:
            method = _WeakMethod(self._python_function, instance)
            self._methods[id(instance)] = Function(
                method, self._name, self.input_signature, self._autograph, self._relaxes
            )
            self._methods[id(instance)]._always_creates = self._always_creates
            weakref.finalize(instance, self._methods.pop, id(instance), None).atexit = False
        return _Bound(self._methods[id(instance)], instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _runs_eagerly and context.executing_eagerly():
            return self._python_function(*args, **kwargs)
        concrete, tensors = self._find(self._bind(args, kwargs))
        return concrete.call(tensors)

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        if self.input_signature is not None and not args and not kwargs:
            args = self.input_signature
        return self._find(self._bind(args, kwargs), exact=True)[0]

    def get_initialization_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """Traces a first call, and leaves the variables that it creates for the result to initialise."""
        if self._trace_count:
            raise RuntimeError(
                "get_initialization_function cannot be called after the function has been used."
            )
        created = self._created
        self.get_concrete_function(*args, **kwargs)
        is_eager = context.executing_eagerly()
        values = [v.read_value() if is_eager else v.initial_value for v in created]
        for variable in created if is_eager else ():
            raw.DestroyResourceOp(variable.handle)

        def initialize_variables() -> None:
            for variable, value in zip(created, values, strict=True):
                variable.assign(value)

        return Function(initialize_variables, autograph=False).get_concrete_function()

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        if not kwargs and self._plain_names is not None and len(args) == len(self._plain_names):
            values = dict(zip(self._plain_names, args, strict=True))
        else:
            bound = self._signature.bind(*args, **kwargs)
            bound.apply_defaults()
            values = bound.arguments
        if self.input_signature is None:
            return values
        bound = inspect.BoundArguments(self._signature, values)  # type: ignore[arg-type]
        count = len(self.input_signature)
        fitted = arguments.conform(bound.args[:count], self.input_signature)
        return self._signature.bind(*fitted, *bound.args[count:], **bound.kwargs).arguments

    def _find(self, values: dict[str, Any], exact: bool = False) -> tuple[ConcreteFunction, list[Any]]:
        tensors: list[Any] = []
        # A trace that is made for a session's graph holds that graph's variables.
        home = (
            None
            if context.executing_eagerly() or scopes.executing_eagerly_outside_functions()
            else _outer_graph()
        )
        modes = context.local.strategies
        pattern = (
            (home, modes[-1].trace_key if modes else None),
            *[arguments.pattern(value, tensors) for value in values.values()],
        )
        kinds = _kinds(tensors)
        concrete = None if exact else self._served.get((pattern, kinds))
        if concrete is None or (concrete.graph.body.captured and not _is_in_scope(concrete)):
            with self._lock:
                concrete = self._choose(
                    values, pattern, kinds, exact and self.input_signature is None, tensors
                )
            if len(self._served) > 1024:
                self._served.clear()
            self._served[pattern, kinds] = concrete
        return concrete, tensors

    def _choose(
        self, values: dict[str, Any], pattern: Hashable, kinds: Kinds, exact: bool, tensors: list[Any]
    ) -> ConcreteFunction:
        traces = self._traces.setdefault(pattern, {})
        usable = [
            known
            for known in traces
            if (known == kinds if exact else _covers(known, kinds)) and _is_in_scope(traces[known])
        ]
        names = [x.name if isinstance(x, TensorSpec) else None for x in tensors]
        if usable and not (exact and traces[kinds].spec_names != names):
            return traces[next((a for a in usable if all(_covers(b, a) for b in usable)), usable[0])]
        if self.input_signature is not None:
            bound = inspect.BoundArguments(self._signature, values)  # type: ignore[arg-type]
            rest = bound.args[len(self.input_signature) :]
            given, values = (
                values,
                self._signature.bind(*self.input_signature, *rest, **bound.kwargs).arguments,
            )
            described: list[Any] = []
            arguments.pattern(list(values.values()), described)
            kinds, values = _kinds(described), _named_like(given, described)
        elif self._relaxes and not exact:
            for known in traces:
                if [name for name, _ in known] == [name for name, _ in kinds]:
                    kinds = tuple((a[0], specs.common(a[1], b[1])) for a, b in zip(known, kinds, strict=True))
        concrete = traces[kinds] = self._trace(values, pattern, [shape for _, shape in kinds])
        concrete.spec_names = names
        self._served.clear()  # The new trace may suit earlier calls better.
        return concrete

    def _trace(self, values: dict[str, Any], pattern: Any, shapes: list[specs.Shape]) -> ConcreteFunction:
        function = (
            conversion.converted(self._python_function, True) if self._autograph else self._python_function
        )
        signature, may_create = self._signature, self._always_creates or not self._trace_count

        def body(symbolic: dict[str, Any]) -> Any:
            bound = inspect.BoundArguments(signature, symbolic)  # type: ignore[arg-type]
            with conversion.enabled(self._autograph):
                return function(*bound.args, **bound.kwargs)

        def creator(graph: TracedGraph, create: Callable[..., Any], **kwargs: Any) -> Any:
            if context.executing_eagerly() or get_default_graph() is not graph:
                return create(**kwargs)  # Under init_scope, or in an inner function, it is not ours to judge.
            if not may_create:
                raise ValueError(
                    "tf.function only supports singleton tf.Variables created on the first call. Create"
                    " the variable only once, or outside tf.function."
                )
            self._created.append(variable := lifted_variable(graph, create, **kwargs))
            return variable

        keywords = next((p.name for p in signature.parameters.values() if p.kind is p.VAR_KEYWORD), None)
        keywords = keywords if keywords in values else None
        graph = trace(self._name, body, values, shapes, creator, keywords)
        self._trace_count += 1
        if may_create and self._created and not self._always_creates:
            may_create = False
            try:
                graph = trace(self._name, body, values, shapes, creator, keywords)
            except ValueError:
                self._trace_count = 0
                raise
            finally:
                self._created = []
            self._trace_count += 1
        bound = inspect.BoundArguments(signature, graph.structured_inputs)
        graph.structured_inputs, graph.python_signature = (bound.args, bound.kwargs), signature
        bound = inspect.BoundArguments(signature, graph.structured_input_signature)
        described, graph.structured_input_signature = (
            graph.structured_input_signature,
            (bound.args, bound.kwargs),
        )
        return ConcreteFunction(graph, functools.partial(_bind_concrete, signature, described, pattern[1:]))


def _named_like(given: dict[str, Any], described: list[Any]) -> dict[str, Any]:
    """The arguments, with a named spec in place of each tensor that the signature names."""
    rest = iter(described)

    def choose(value: Any) -> Any:
        tensors: list[Any] = []
        arguments.pattern(value, tensors)
        found = [next(rest, None) for _ in tensors]
        return found[0] if len(found) == 1 and isinstance(found[0], TensorSpec) and found[0].name else value

    return {key: nest.map_structure(choose, value) for key, value in given.items()}


def _bind_concrete(
    signature: inspect.Signature,
    described: dict[str, Any],
    patterns: Sequence[Any],
    /,
    *args: Any,
    **kwargs: Any,
) -> list[Any]:
    """An argument that held no tensor when the function was traced may be left out, but not changed."""
    given, tensors = signature.bind_partial(*args, **kwargs).arguments, list[Any]()
    for (name, traced), expected in zip(described.items(), patterns, strict=True):
        if name in given and isinstance(traced, TensorSpec):
            tensors.append(given[name])
        elif name in given:
            if arguments.pattern(given[name], tensors) != expected:
                raise TypeError(
                    f"The function was traced with {name}={traced!r}, but is called with {given[name]!r}"
                )
        elif any(isinstance(item, TypeSpec) for item in nest.flatten(traced)):
            raise TypeError(f"missing a required argument: '{name}'")
    return tensors


def _outer_graph() -> Any:
    return get_default_graph().body.lineage()[-1].graph


def _is_in_scope(concrete: ConcreteFunction) -> bool:
    """An inner function may use tensors of the function that it was traced in."""
    if not concrete.graph.body.captured:
        return True
    lineage = [] if context.executing_eagerly() else get_default_graph().scopes.body.lineage()
    return all(tensor.op.body in lineage for tensor in concrete.graph.body.captured)


class _WeakMethod:
    def __init__(self, function: Callable[..., Any], instance: Any) -> None:
        self._function, self._instance = function, weakref.ref(instance)
        functools.update_wrapper(self, function, updated=())
        self.__signature__ = inspect.signature(self.resolve())

    def resolve(self) -> Callable[..., Any]:
        return types.MethodType(self._function, self._instance())

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return conversion.converted_if_enabled(self.resolve())(*args, **kwargs)


class _Bound(Function):
    """A method's function, holding its object for as long as the caller holds this."""

    def __init__(self, function: Function, instance: Any) -> None:
        self.__dict__ = function.__dict__
        self.__self__ = instance

    __slots__ = ("__self__",)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Bound) and self.__dict__ is other.__dict__

    def __hash__(self) -> int:
        return id(self.__dict__)

    @property
    def python_function(self) -> Callable[..., Any]:
        return self._python_function.resolve()  # type: ignore[attr-defined]


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """Whatever can be is compiled anyway, and the attributes are hints to TensorFlow's optimiser."""
    conversion.check_features(experimental_autograph_options)
    relaxes = bool(reduce_retracing or experimental_relax_shapes)
    if func is None:
        return functools.partial(
            Function, input_signature=input_signature, autograph=autograph, reduce_retracing=relaxes
        )
    return Function(func, None, input_signature, autograph, relaxes)
