"""Ops and bodies that only a plan sees. The graph does not list them, and no tensor counts them as users."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.body import Body
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import OPS, OpDef
from tfcompat.framework.signatures import REQUIRED
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.imported.structure import Unstructured


class Copy(Operation):
    """Does the work of `original`, or a part of it, under its name and with its random stream."""

    def __init__(
        self, body: Body, original: Operation, op_def: OpDef, inputs: list[Tensor], attrs: dict[str, Any]
    ) -> None:
        self.original = original
        self.body, self.graph = body, original.graph
        self.op_def, self.type, self.name = op_def, op_def.name, original.name
        self.inputs, self.attrs, self.control_inputs = inputs, attrs, []
        self.device, self.location = original.device, original.location
        self.output_dtypes = op_def.output_dtypes(attrs)
        self.outputs = [Tensor(self, index, dtype) for index, dtype in enumerate(self.output_dtypes)]

    @property
    def identity(self) -> Any:
        return self.original.identity

    @property
    def node_def(self) -> Any:
        return self.original.node_def


class Writer:
    """Adds copies to `body`, which is `top` or lies inside it, on behalf of the op `original`."""

    original: Operation

    def __init__(self, top: Body) -> None:
        self.top = self.body = top
        self.targets: dict[Operation, None] = {}
        self._ids = itertools.count()
        self._effects: set[Operation] = set()

    def _new(self, op_def: OpDef, inputs: list[Tensor], attrs: dict[str, Any]) -> Copy:
        op = Copy(self.body, self.original, op_def, inputs, attrs)
        op._id = next(self._ids)
        return op

    def add(self, op_type: str | OpDef, *inputs: Tensor, **attrs: Any) -> Copy:
        op_def = OPS[op_type] if isinstance(op_type, str) else op_type
        defaults = {name: attr.default for name, attr in op_def.attrs.items() if attr.default is not REQUIRED}
        op = self._new(op_def, [self.use(tensor) for tensor in inputs], defaults | attrs)
        for tensor in op.outputs:
            tensor.sizes = () if tensor.dtype is dtypes.variant else None
        return op

    def copy(self, inputs: list[Tensor]) -> Copy:
        op = self._new(self.original.op_def, inputs, self.original.attrs)
        for new, old in zip(op.outputs, self.original.outputs, strict=False):
            new.sizes, new.content, new.is_alias = old.sizes, old.content, old.is_alias
        return op

    def constant(self, value: Any, dtype: dtypes.DType = dtypes.int32) -> Tensor:
        array = np.asarray(value, dtype.numpy)
        (tensor,) = self.add("Const", value=array, dtype=dtype).outputs
        tensor.sizes = array.shape
        return tensor

    def same(self, tensor: Tensor, op_type: str = "Identity") -> Tensor:
        (result,) = self.add(op_type, tensor, T=tensor.dtype.base_dtype).outputs
        result.sizes, result.content = tensor.sizes, tensor.content
        result.is_alias = tensor.is_alias and op_type == "Identity"
        return result

    def parameter(self, like: Tensor) -> Tensor:
        (tensor,) = self.add("Placeholder", dtype=like.dtype.base_dtype, shape=like.sizes).outputs
        tensor.sizes, tensor.content = like.sizes, like.content
        self.body.parameters.append(tensor)
        return tensor

    def owner(self, op_type: str, leading: Sequence[Tensor], bodies: Sequence[Body], **attrs: Any) -> Copy:
        """An If or a While, without outputs. `close` adds what its bodies have captured."""
        op = self.add(op_type, *leading, Tin=(), Tout=(), **attrs)
        for body in bodies:
            body.owner = op
        return op

    def close(self, op: Operation, bodies: Sequence[Body]) -> None:
        op.attrs["captured"] = tuple(dict.fromkeys(t for body in bodies for t in body.captured))
        op.inputs += op.attrs["captured"]
        op.attrs["Tin"] = tuple(tensor.dtype.base_dtype for tensor in op.inputs)

    def use(self, tensor: Tensor) -> Tensor:
        """What gives `tensor` in the current body. Out of a branch it comes as one more output."""
        lineage = self.body.lineage()
        while isinstance(tensor.op, Copy) and (home := tensor.op.body) not in lineage:
            if home.kind != "branch" or tensor.is_alias:
                raise Unstructured(f"'{tensor.name}' cannot leave its branch or loop")
            tensor = home.export(tensor)
        for body in lineage:
            if body is self.top or body is tensor.op.body:
                break
            body.captured[tensor] = None
        return tensor

    def _outward(self, op: Operation) -> Operation:
        """Makes `op` run whenever its body does, and returns the body's owner."""
        if op not in self._effects:
            self._effects.add(op)
            op.body.effects.append(op)
        assert op.body.owner is not None
        return op.body.owner

    def awaitable(self, ops: Iterable[Operation]) -> list[Operation]:
        """What ops of the current body wait for in order to wait for `ops`."""
        lineage, found = self.body.lineage(), {}
        for op in ops:
            while op.body not in lineage:
                op = self._outward(op)
            found[op] = True
        return list(found)

    def keep(self, op: Operation) -> None:
        """Makes `op` run although no result may need it."""
        while op.body is not self.top:
            op = self._outward(op)
        self.targets[op] = None
