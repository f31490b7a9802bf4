"""The graph that tf.function traces: it takes eager tensors as parameters, and keeps program order."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

from tfcompat.framework import context, scopes
from tfcompat.framework.body import Body
from tfcompat.framework.graph import FuncGraph
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import EagerTensor, Tensor
from tfcompat.runtime import eager
from tfcompat.runtime.bodies import settled
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.plans import plan_steps
from tfcompat.runtime.programs import Program
from tfcompat.runtime.store import Run

_LARGEST_CONSTANT = 128


class TracedGraph(FuncGraph):
    """The body's parameters are the arguments, then one for each item of `external`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        if scopes.executing_eagerly_outside_functions() and not self.outer_graph.building_function:
            self.seed = context.process.eager_seed
        self.seeds_given = 0
        self.external: list[Any] = []
        self.structured_input_signature: Any = None
        self.structured_inputs: Any = None  # The same structure, with the parameters in it.
        self.python_signature: Any = None
        self.structured_outputs: Any = None
        self.argument_values: dict[Tensor, Any] = {}  # Set while tracing for a call, for initial values.
        self.control_captures: list[Operation] = []  # Ops of outer graphs, which each call waits for.
        self._held: dict[int, Tensor] = {}
        self._variables: dict[int, weakref.ref[Any]] = {}

    def hold(self, tensor: EagerTensor) -> Tensor | None:
        """A gradient may be wanted for a float, and a large constant is slow to compile."""
        if (tensor.dtype.is_integer or tensor.dtype.is_bool) and tensor.value.size <= _LARGEST_CONSTANT:
            return None
        if id(tensor) not in self._held:
            self._held[id(tensor)] = self.add_external(tensor, tensor)
        return self._held[id(tensor)]

    def _control_op(self, item: Any) -> Operation:
        op = super()._control_op(item)
        if op.graph is not self and op not in self.control_captures:
            self.control_captures.append(op)
        return op

    def add_external(self, source: Any, like: Tensor) -> Tensor:
        self.external.append(source)
        return self.body.add_parameter(like.dtype, like.sizes, like.content)

    # It stands at the foot of the tapes while it is traced, to learn which variables it uses.

    def watch_variable(self, variable: Any) -> None:
        self._variables.setdefault(id(variable.handle), weakref.ref(variable))

    def record(self, node: Any) -> None:
        pass

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def variables(self) -> tuple[Any, ...]:
        return tuple(variable for ref in self._variables.values() if (variable := ref()) is not None)

    @property
    def inputs(self) -> list[Tensor]:
        return list(self.body.parameters)

    @property
    def outputs(self) -> list[Any]:
        return self.body.results[: self.body.result_count]

    @property
    def captures(self) -> list[tuple[Any, Tensor]]:
        parameters = self.body.parameters
        return list(zip(self.external, parameters[len(parameters) - len(self.external) :], strict=True))

    @property
    def external_captures(self) -> list[Any]:
        return list(self.external)

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        tapes = context.local.tapes
        with self.as_default(), context.pushed(tapes, None), context.pushed(tapes, self):
            yield
        keep_program_order(self)

    def evaluate_now(self, tensor: Tensor) -> EagerTensor:
        """Runs the part of the graph that makes a new variable's first value."""
        given = {parameter: source for source, parameter in self.captures} | self.argument_values
        pruned = plan_steps(tensor.op.body, [tensor], (), set(tensor.op.body.parameters))
        values = {}
        for source in pruned.sources:
            value = given.get(source, None if source in source.op.body.parameters else source)
            if value is None:
                raise ValueError(
                    f"The initial value of a variable depends on '{source.name}', which has no value yet."
                )
            if not isinstance(value, EagerTensor):
                value = (value.graph if isinstance(value.graph, TracedGraph) else self).evaluate_now(value)
            values[source] = value.value
        call = HostCall(Run(eager.store))
        Program(pruned.steps, pruned.sources, pruned.results).run_in(call.run, values)
        forget_streams([step.op for step in pruned.steps])
        call.op = tensor.op
        return EagerTensor(settled(call, values[tensor]), tensor.dtype.base_dtype)


def forget_streams(ops: list[Operation]) -> None:
    """Frees the random counters of ops that will not run again."""
    for op in ops:
        if op.op_def.initial is not None and op.op_def.cell is not None:
            eager.store.cells.pop(op.op_def.cell(op), None)


def keep_program_order(graph: FuncGraph) -> None:
    """Adds the edges that make every effect run, in the order in which it was written."""
    last: dict[Body, Operation] = {}
    reads: dict[Body, list[Operation]] = {}
    for op in graph.get_operations():  # An op comes after those of its bodies.
        inner = [op.attrs[role] for role in ("cond", "body") if op.type == "While"] + list(
            op.attrs.get("branches", ())
        )
        effect = None if op.op_def.initial else op.op_def.effect  # A random op's counter is its own.
        if any(body.effects for body in inner):
            effect = "other"
        elif inner and any(x.is_alias or x.content is not None for x in op.inputs):
            effect = "read"
        if effect is None:
            continue
        before = [last[op.body]] if op.body in last else []
        if effect == "read":
            reads.setdefault(op.body, []).append(op)
        else:
            before += reads.pop(op.body, [])
            last[op.body], op.body.effects = op, [op]
        op.control_inputs += [other for other in before if other not in op.control_inputs]
