"""The ops of one branch, loop body or function, and how values cross its border.

A body is a region of its graph, so names, collections and scopes work inside it as they do outside.
Its ops use outer tensors directly; those are `captured`, and become inputs of the op that runs it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.errors import InaccessibleTensorError
from tfcompat.framework.specs import Shape, Spec
from tfcompat.framework.tensor import EagerTensor, Tensor

if TYPE_CHECKING:
    from tfcompat.framework.graph import Graph
    from tfcompat.framework.operation import Operation

Kind = Literal["graph", "branch", "loop", "function"]


class Body:
    def __init__(self, graph: Graph, parent: Body | None, kind: Kind, name: str = "") -> None:
        self.graph, self.parent, self.kind, self.name = graph, parent, kind, name
        self.parameters: list[Tensor] = []
        self.results: list[Tensor | None] = []  # None where only another branch has a value.
        self.initial_values: dict[Tensor, Tensor] = {}  # Of a loop's parameters.
        self.result_count = 0  # How many of a function's results are the user's; its gradient adds more.
        self.has_zero_gradients = False  # A Defun gives zeros, not None, for an argument that it ignores.
        self.effects: list[Operation] = []  # Ops that run although no result needs them.
        self.captured: dict[Tensor, None] = {}
        self.entered: set[Any] = set()  # What `count_crossing` has seen; a loop's two bodies share it.
        self.owner: Operation | None = None
        # A gradient's body stands beside the `forward` body, whose tensors it gets through `recall`.
        self.forward: Body | None = None
        self.recall: Callable[[Tensor], Tensor]
        self.stateless_plan: Any = None  # Kept by the runtime for a dataset's function.
        self._exported: dict[Any, Any] = {}

    @property
    def is_control_flow(self) -> bool:
        return self.kind in ("branch", "loop")

    def lineage(self) -> list[Body]:
        bodies = [self]
        while (parent := bodies[-1].parent) is not None:
            bodies.append(parent)
        return bodies

    def add(self, op_type: str, inputs: list[Tensor], name: str, after: Any = (), **attrs: Any) -> Operation:
        """Adds an op of our own here, whatever scopes the user has open."""
        with self.graph.control_dependencies(None), self.graph.inside(self), self.graph.name_scope(None):
            with self.graph.control_dependencies(after):
                return self.graph.add_op(op_type, inputs, attrs, self.graph.unique_name(f"{self.name}{name}"))

    def add_constant(self, value: Any, dtype: dtypes.DType, after: Any = ()) -> Tensor:
        return self.add(
            "Const", [], "Const", after, value=np.asarray(value, dtype.numpy), dtype=dtype
        ).outputs[0]

    def add_parameter(
        self, dtype: dtypes.DType, shape: Shape, content: Spec | None = None, name: str = "Identity"
    ) -> Tensor:
        (tensor,) = self.add("Placeholder", [], name, dtype=dtype.base_dtype, shape=shape).outputs
        tensor.content = content
        self.parameters.append(tensor)
        return tensor

    def adopt(self, tensor: Tensor) -> Tensor:
        """The tensor that ops of this body use to get `tensor`'s value."""
        if isinstance(tensor, EagerTensor) and (held := self.graph.hold(tensor)) is not None:
            tensor = held
        if isinstance(tensor, EagerTensor):
            if tensor.dtype in (dtypes.resource, dtypes.variant):
                return self.add("EagerValue", [], "captured", tensor=tensor, dtype=tensor.dtype).outputs[0]
            return self.add_constant(tensor.value, tensor.dtype)
        home = tensor.op.body
        if home is self:
            return tensor
        lineage = self.lineage()
        if home in lineage:
            self.captured[tensor] = None
            self.count_crossing(tensor, home)
            return tensor
        for body in lineage:
            if body.forward is home:
                return self.adopt(body.recall(tensor))
        home._require_exit(tensor, lineage)
        value, live = self.adopt_export(tensor), self.adopt_export(home._pivot())
        (checked,) = self.add("BranchValue", [value, live], "BranchValue", T=value.dtype).outputs
        return checked

    def count_crossing(self, key: Any, home: Body) -> None:
        """TensorFlow adds an Enter or a Switch for each loop or branch that a tensor first passes into."""
        for body in self.lineage():
            if body is home or not body.is_control_flow:
                return
            if key not in body.entered:
                body.entered.add(key)
                self.graph._last_id += 1
                self.graph.crossings += 1

    def differentiates(self, other: Body) -> bool:
        return any(body.forward is other for body in self.lineage())

    def adopt_export(self, tensor: Tensor) -> Tensor:
        lineage = self.lineage()
        while tensor.op.body not in lineage:
            tensor.op.body._require_exit(tensor, lineage)
            tensor = tensor.op.body.export(tensor)
        return self.adopt(tensor)

    def await_op(self, op: Operation) -> Operation:
        """The op that ops of this body wait for in order to wait for `op`."""
        if op.body is self or op.body in self.lineage() or self.differentiates(op.body):
            return op
        op.body._require_exit(op, self.lineage())
        done = self.adopt_export(op.body._pivot(op))
        return self.add("Identity", [done], "done", T=dtypes.bool).outputs[0].op

    def _pivot(self, after: Operation | None = None) -> Tensor:
        """True when this branch was taken, once `after` has run."""
        key = ("pivot", after)
        if key not in self._exported:
            self._exported[key] = self.add_constant(True, dtypes.bool, [after] if after else [])
        return self._exported[key]

    def _require_exit(self, element: Tensor | Operation, lineage: list[Body]) -> None:
        if self.lineage()[-1] is not lineage[-1]:
            raise ValueError(f"{element!r} must be from the same graph as the op that uses it.")
        if self.kind != "branch" or self.owner is None:
            where = {"branch": "an unfinished cond", "loop": "a while loop"}.get(self.kind, "a function")
            in_function = any(body.kind == "function" for body in self.lineage())
            raise (InaccessibleTensorError if in_function else ValueError)(
                f"Cannot use '{element.name}' here because it is in {where}. What is defined in another"
                " function or code block must be returned from there."
            )

    def save(self, tensor: Tensor) -> int:
        """Makes a tensor of this branch or function one more result, and returns its position."""
        if tensor not in self._exported:
            self._exported[tensor] = len(self.results)
            for branch in self.owner.attrs["branches"] if self.owner else [self]:
                branch.results.append(tensor if branch is self else None)
        return self._exported[tensor]

    def export(self, tensor: Tensor, owner: Operation | None = None) -> Tensor:
        """The output of `owner` that gives `tensor`, absent when another branch ran."""
        owner, position = owner or self.owner, self.save(tensor)
        assert owner is not None
        # A function has many callers, and each catches up when it needs to.
        for result in self.results[len(owner.outputs) :]:
            assert result is not None
            owner.add_output(result.dtype, result.sizes, result.content)
        return owner.outputs[position]
