"""tfcompat.to_jax."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes, nest, protos
from tfcompat.framework.call import Array
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.ops.backend import jax
from tfcompat.runtime import eager
from tfcompat.runtime import fetches as forms
from tfcompat.runtime.plans import plan_steps
from tfcompat.runtime.pure.plans import PurePlan
from tfcompat.tracing.concrete import ConcreteFunction
from tfcompat.tracing.derivatives import DifferentiableTrace
from tfcompat.tracing.function import Function

State = dict[str, Array]
_SERVING = "serving_default"


class PureFunction:
    """`f(state, *feed_values)` gives `(results, new_state)`, and changes nothing."""

    def __init__(self, plan: PurePlan, call: Callable[..., tuple[Any, State]]) -> None:
        self._plan, self._call = plan, call

    def __call__(self, state: Mapping[str, Any], *values: Any, **named: Any) -> tuple[Any, State]:
        if not isinstance(state, Mapping):
            raise TypeError(f"The first argument is the state, a dict by variable name; got {type(state)}")
        return self._call(state, *values, **named)

    def read_state(self) -> State:
        """A copy of what the variables and random counters hold now."""
        return self._plan.read_state()

    def write_state(self, state: Mapping[str, Any]) -> None:
        """Assigns the variables and random counters that `state` names: all of them, or none."""
        self._plan.write_state(state)


def to_jax(fetches: Any, feeds: Any = None, session: Any = None) -> tuple[PureFunction, State]:
    """Graph elements, a `tf.function` or a loaded SavedModel as a pure JAX function, with its state."""
    if feeds is not None and not isinstance(feeds, list | tuple):
        feeds = [feeds]
    if isinstance(fetches, protos.MetaGraphDef):
        fetches = _serving(fetches.signature_def)
    if isinstance(fetches, protos.SignatureDef):
        feeds = feeds or [fetches.inputs[key].name for key in sorted(fetches.inputs)]
        fetches = {key: output.name for key, output in fetches.outputs.items()}
    if callable(fetches) or hasattr(fetches, "signatures"):
        if session is not None:
            raise ValueError("A function has its own variables, so to_jax takes no `session` with it")
        function = _from_function(fetches if callable(fetches) else _serving(fetches.signatures), feeds)
    else:
        function = _from_session(fetches, list(feeds or ()), session)
    return function, function.read_state()


def _serving(signatures: Mapping[str, Any]) -> Any:
    if _SERVING not in signatures and len(signatures) != 1:
        raise ValueError(f"Give to_jax one of the model's signatures: {sorted(signatures)}")
    return signatures[_SERVING if _SERVING in signatures else next(iter(signatures))]


def _from_session(fetches: Any, feeds: list[Any], session: Any) -> PureFunction:
    session = session or next(reversed(context.local.sessions), None)
    if session is None:
        raise ValueError("to_jax needs the `session` that holds the variables; there is no default one")
    while not hasattr(session, "_store"):  # A monitored session wraps a plain one.
        session = session._sess
    session._check_usable()
    graph, leaves = session.graph, list[Any]()
    rebuild = forms.flatten_fetches(graph, fetches, leaves)
    fed = [forms.feed_tensor(graph, part) for key in nest.flatten(feeds) for part in forms.feed_parts(key)]
    results, targets = [x for x in leaves if type(x) is Tensor], [x for x in leaves if type(x) is Operation]
    pruned = plan_steps(graph.body, results, targets, set(fed), keys_flags=False)
    plan = PurePlan(pruned, fed, {}, session._store, {}, DifferentiableTrace)

    def call(state: State, *values: Any) -> tuple[Any, State]:
        if len(values) != len(feeds):
            raise TypeError(
                f"This function takes the state and {len(feeds)} values to feed, not {len(values)}"
            )
        flat = nest.flatten_up_to(feeds, list(values))
        pairs = [
            pair for item in zip(nest.flatten(feeds), flat, strict=True) for pair in forms.feed_pairs(*item)
        ]
        outputs, state = plan.call(state, [value for _, value in pairs])
        rest = iter(outputs)
        return rebuild(iter([next(rest) if isinstance(x, Tensor) else None for x in leaves])), state

    return PureFunction(plan, call)


def _plan_function(concrete: ConcreteFunction) -> PurePlan:
    graph, body = concrete.graph, concrete.graph.body
    pruned = plan_steps(body, graph.outputs, body.effects, set(body.parameters), keys_flags=False)
    given = {parameter: source.value for source, parameter in graph.captures}
    names = {variable.handle.value.key: variable.name.removesuffix(":0") for variable in graph.variables}
    return PurePlan(pruned, concrete.arguments, given, eager.store, names, DifferentiableTrace)


def _is_array(value: Any) -> bool:
    return isinstance(value, Tensor | np.ndarray | np.generic | jax.Array)


def _spec(value: Any, like: Any = None) -> Any:
    """The dtype is that of `like`, the example, since JAX may have narrowed the value."""
    if not _is_array(value):
        return value
    return TensorSpec(tuple(value.shape), dtypes.as_dtype((value if like is None else like).dtype))


def _from_function(function: Any, examples: Sequence[Any] | None) -> PureFunction:
    if isinstance(function, ConcreteFunction):
        first, function = function, None
    else:
        method = getattr(function, "__call__", None)  # noqa: B004 - a loaded object's is its saved function.
        if not hasattr(function, "get_concrete_function"):
            function = method if hasattr(method, "get_concrete_function") else Function(function)
        traces = list(getattr(function, "concrete_functions", ()))
        if examples is not None or getattr(function, "input_signature", None) is not None:
            first = function.get_concrete_function(*nest.map_structure(_spec, list(examples or ())))
        elif len(traces) == 1:
            first = traces[0]
        else:
            raise ValueError("Give to_jax examples of the function's arguments, or TensorSpecs, as `feeds`")
    plan_of = functools.lru_cache(maxsize=16)(_plan_function)

    def call(state: State, *values: Any, **named: Any) -> tuple[Any, State]:
        concrete, parameters = first, first.arguments
        flat = _flat_arguments(first, values, named, examples)
        if function is not None and not named and not all(map(_fits, flat, parameters)):
            likes = iter(parameters)
            specs = nest.map_structure(lambda x: _spec(x, next(likes)) if _is_array(x) else x, list(values))
            concrete = function.get_concrete_function(*specs)
        outputs, state = plan_of(concrete).call(state, flat)
        rest, structure = iter(outputs), concrete.structured_outputs
        return nest.map_structure(lambda x: _rebuilt(x, rest), structure), state

    return PureFunction(plan_of(first), call)


def _fits(value: Any, parameter: Tensor) -> bool:
    return parameter.shape.is_compatible_with(np.shape(value))


def _flat_arguments(
    concrete: ConcreteFunction, values: Sequence[Any], named: dict[str, Any], examples: Sequence[Any] | None
) -> list[Any]:
    """The values for the trace's tensors. A Python argument was fixed by the trace, and may be left out."""
    flat = []
    for position, value in enumerate(values):
        example = examples[position] if examples is not None and position < len(examples) else None
        if example is None:
            flat += nest.flatten(value) if any(map(_is_array, nest.flatten(value))) else [value]
            continue
        for fixed, given in zip(nest.flatten(example), nest.flatten_up_to(example, value), strict=True):
            if _is_array(fixed) or isinstance(fixed, TensorSpec):
                flat.append(given)
            elif _is_array(given) or given != fixed:
                raise ValueError(f"The function was traced for the Python value {fixed!r}, but got {given!r}")
    names = [parameter.op.name for parameter in concrete.arguments]
    if len(flat) > len(names) or set(named) != set(names[len(flat) :]):
        raise TypeError(f"This function takes the state and {names}, but got {len(flat)} and {sorted(named)}")
    return flat + [named[name] for name in names[len(flat) :]]


def _rebuilt(item: Any, outputs: Any) -> Any:
    """A composite tensor comes back as a tuple of its parts, which JAX can carry."""
    if item is None or isinstance(item, Tensor):
        return None if item is None else next(outputs)
    return tuple(_rebuilt(part, outputs) for part in nest.flatten(item, expand_composites=True))
