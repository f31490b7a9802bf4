"""One trace of a function: called at once in eager mode, or as a node of the graph being built."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tfcompat.builders.control import bodies
from tfcompat.builders.gradients.sums import dense, is_differentiable, total, zeros_for
from tfcompat.builders.gradients.walk import backpropagate, takes_wanted
from tfcompat.framework import context, errors, nest, recording, registry, scopes, specs
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor import EagerTensor, Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.framework.trackable.base import Trackable
from tfcompat.runtime import eager
from tfcompat.runtime.bodies import settled
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.plans import plan_steps
from tfcompat.runtime.programs import Program
from tfcompat.runtime.store import Run
from tfcompat.tracing.descriptions import signature_text
from tfcompat.tracing.graphs import TracedGraph, forget_streams


class _Forward(NamedTuple):
    """Stands, among a backward function's externals, for an input or a result of the forward call."""

    is_result: bool
    position: int


def set_results(graph: TracedGraph, structure: Any) -> None:
    """Makes what a Python function returned the graph's results. An op gives None, and is run."""

    def settle(item: Any) -> Any:
        if hasattr(item, "op_def"):
            graph.body.effects.append(item)
            return None
        try:
            return bodies.as_tensors(item)
        except (TypeError, ValueError):
            raise TypeError(
                f"A function must return tensors, None, or structures of them; found {item!r}"
            ) from None

    structure = nest.map_structure(settle, structure)
    flat = [None if x is None else raw.Identity(x) for x in bodies.flatten(structure)]
    graph.structured_outputs = bodies.pack(structure, flat)
    graph.body.results = [tensor for tensor in flat if tensor is not None]
    graph.body.result_count = len(graph.body.results)


class ConcreteFunction(Trackable):
    """`bind` turns the arguments of a call into the flat tensors that the graph takes."""

    def __init__(self, graph: TracedGraph, bind: Callable[..., list[Any]] | None = None) -> None:
        self.graph, self._bind = graph, bind
        self.name = graph.name
        self.spec_names: list[str | None] = []  # Those of the specs that it was traced for.
        self._programs: dict[int, Program] = {}
        self._backwards: dict[Any, Any] = {}
        weakref.finalize(
            self, forget_streams, [op for op in graph.get_operations() if op.op_def.initial]
        ).atexit = False

    inputs = property(lambda self: self.graph.inputs)
    outputs = property(lambda self: self.graph.outputs)
    variables = property(lambda self: self.graph.variables)
    trainable_variables = property(lambda self: self.graph.trainable_variables)
    captured_inputs = property(lambda self: self.graph.external_captures)
    structured_outputs = property(lambda self: self.graph.structured_outputs)
    structured_input_signature = property(lambda self: self.graph.structured_input_signature)

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(lambda x: getattr(x, "shape", None), self.structured_outputs)

    @property
    def output_dtypes(self) -> Any:
        return nest.map_structure(lambda x: getattr(x, "dtype", None), self.structured_outputs)

    @property
    def arguments(self) -> list[Tensor]:
        return self.inputs[: len(self.inputs) - len(self.graph.external)]

    def __repr__(self) -> str:
        listed = ", ".join(f"{x.op.name}: {TensorSpec(x.shape, x.dtype)}" for x in self.arguments)
        return f"<ConcreteFunction {self.name}({listed})>"

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """Tensor arguments are listed flat, under the names that a flat call takes."""
        parameters = {tensor.op.name: tensor for tensor in self.arguments}
        return signature_text(parameters, self.structured_outputs, self.captured_inputs, verbose)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        parameters = self.arguments
        try:
            given = self._bind(*args, **kwargs) if self._bind else self._bind_flat(args, kwargs)
        except TypeError:
            if not all(isinstance(x, Tensor) for x in (*args, *kwargs.values())):
                raise
            given = self._bind_flat(args, kwargs)
        tensors = [convert(x, preferred_dtype=p.dtype) for x, p in zip(given, parameters, strict=True)]
        for tensor, parameter in zip(tensors, parameters, strict=True):
            if tensor.dtype.base_dtype is not parameter.dtype or not specs.compatible(
                tensor.sizes, parameter.sizes
            ):
                message = f"{self.name} takes {TensorSpec.from_tensor(parameter)}"
                raise TypeError(f"{message}, but got {TensorSpec(tensor.shape, tensor.dtype)}")
        return self.call(tensors)

    def _bind_flat(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        names = [parameter.op.name for parameter in self.arguments]
        if len(args) > len(names) or set(kwargs) != set(names[len(args) :]):
            raise TypeError(
                f"{self.name} takes the arguments {names}, but got {len(args)} and {sorted(kwargs)}"
            )
        return [*args, *[kwargs[name] for name in names[len(args) :]]]

    def call(self, tensors: Sequence[Tensor], external: Sequence[Any] | None = None) -> Any:
        """Takes the flat arguments, and returns the structure that the Python function did."""
        inputs = [*tensors, *(self.graph.external if external is None else external)]
        tapes = list(recording.open_tapes()) if context.local.tapes else []
        for variable in self.variables if tapes else ():
            for tape in tapes:
                tape.watch_variable(variable)
        results: Sequence[Tensor]
        if not context.executing_eagerly():
            inputs = [convert(tensor) for tensor in inputs]
            with scopes.control_dependencies(self.graph.control_captures):
                results = bodies.add_branches("PartitionedCall", inputs, [self.graph.body]).outputs
        else:
            if context.process.called_functions is not None:
                context.process.called_functions[id(self)] = self
            results = (
                self._call_on_tapes(inputs, tapes)
                if tapes
                else self._run(inputs, self.graph.body.result_count)
            )
        return self._pack(results)

    def _pack(self, results: Sequence[Tensor]) -> Any:
        structure, rest = self.graph.structured_outputs, iter(results)
        if type(structure) is Tensor:
            return results[0]
        return bodies.pack(structure, [None if x is None else next(rest) for x in bodies.flatten(structure)])

    def program(self, count: int) -> Program:
        """The plan that gives the first `count` results."""
        if count not in self._programs:
            body = self.graph.body
            if body.captured:
                raise TypeError(
                    f"{self.name} uses '{next(iter(body.captured)).name}', which is out of scope."
                )
            pruned = plan_steps(body, list[Any](body.results[:count]), body.effects, set(body.parameters))
            self._programs[count] = Program(pruned.steps, pruned.sources, pruned.results)
        return self._programs[count]

    def _run(self, inputs: Sequence[Any], count: int) -> list[EagerTensor]:
        body, call = self.graph.body, HostCall(Run(eager.store))
        try:
            values = {
                parameter: tensor.value for parameter, tensor in zip(body.parameters, inputs, strict=True)
            }
        except AttributeError:
            raise TypeError(f"{self.name} is called eagerly, but was given a tensor of a graph.") from None
        if context.local.watcher is None:
            self.program(count).run_in(call.run, values)
        else:
            wanted = body.results[: body.result_count]
            context.local.watcher(self.program(count), call.run, values, body, wanted, body.effects)
        results: list[Any] = body.results[:count]
        return [EagerTensor(settled(call, values[t]), t.dtype.base_dtype, t.content) for t in results]

    # Under a tape, the call also returns what its backward function needs.

    def _call_on_tapes(self, inputs: list[Any], tapes: list[Any]) -> list[EagerTensor]:
        tapes = [tape for tape in tapes if hasattr(tape, "tracks") and any(map(tape.tracks, inputs))]
        wanted = tuple(is_differentiable(x) and any(tape.tracks(x) for tape in tapes) for x in inputs)
        # A gradient of the gradient seeds the saved values too, so each order has a backward function.
        counts = [self.graph.body.result_count]
        for _ in range(sum(1 + tape.persistent for tape in tapes) if any(wanted) else 0):
            counts.append(self._backward(wanted, counts[-1])[1])
        results = self._run(inputs, counts[-1])

        @takes_wanted
        def rule(node: Any, grads: list[Any], _: Any) -> list[Any]:
            last = max(position for position, grad in enumerate(grads) if grad is not None)
            count = next((count for count in counts[:-1] if count > last), None)
            if count is None:
                raise unsupported(
                    "this many gradients of a function under so few tapes; nest one tape for each"
                )
            backward = self._backward(wanted, count)[0]
            if isinstance(backward, Exception):
                raise backward
            seeds = [
                zeros_for(y) if g is None else dense(g)
                for y, g in zip(results[:count], grads, strict=False)
                if _seeds(y)
            ]
            external = [
                (results if x.is_result else inputs)[x.position] if isinstance(x, _Forward) else x
                for x in backward.graph.external
            ]
            return backward.call(seeds, external)

        if any(wanted):
            recording.record(
                recording.Recorded(registry.lookup("IdentityN"), {"_gradient_rule": rule}, inputs, results)
            )
        return results

    def _backward(self, wanted: tuple[bool, ...], count: int) -> tuple[Any, int]:
        """The gradient function of the first `count` results, and how many results it needs."""
        if (wanted, count) not in self._backwards:
            forward, graph = self.graph.body, TracedGraph(f"{self.name}_gradient")

            @functools.cache
            def recall(tensor: Tensor) -> Tensor:
                if tensor.op.type == "Const":
                    return graph.body.add_constant(tensor.op.attrs["value"], tensor.dtype)
                if tensor in forward.parameters:
                    return graph.add_external(_Forward(False, forward.parameters.index(tensor)), tensor)
                return graph.add_external(_Forward(True, forward.save(tensor)), tensor)

            graph.body.forward, graph.body.recall = forward, recall
            backward: Any
            try:
                with graph.tracing():
                    ys: list[Any] = [y for y in forward.results[:count] if _seeds(y)]
                    seeds = [(y, graph.body.add_parameter(y.dtype, y.sizes)) for y in ys]
                    xs = [x for x, is_wanted in zip(forward.parameters, wanted, strict=True) if is_wanted]
                    grads = iter([total(parts) for parts in backpropagate(seeds, xs, forward)])
                    flat = [next(grads) if is_wanted else None for is_wanted in wanted]
                    set_results(
                        graph, [grad if isinstance(grad, IndexedSlices) else dense(grad) for grad in flat]
                    )
                backward = ConcreteFunction(graph)
            except (LookupError, errors.OpError) as error:  # It matters only if the gradient is asked for.
                backward = error
            self._backwards[wanted, count] = backward, len(forward.results)
        return self._backwards[wanted, count]


def _seeds(y: Any) -> bool:
    return is_differentiable(y) and y.dtype.name != "resource"
