"""One form of run: the ops that it may execute, numbered so that another process finds the same numbers."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.body import Body
from tfcompat.framework.call import TEMPORARY, Handle, Ref
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.toolkits.comparing.targets import PRECISIONS

# Host ops that only route values, and whose state ends with the run.
_ROUTING = (
    *("Switch", "Merge", "Enter", "Exit", "NextIteration", "Ref", "Placeholder", "FakeParam"),
    *("TensorList", "EmptyTensorList", "TensorArray", "StackV2", "StackPush", "StackPop", "StackClose"),
)
_NAMES_SHOWN = 3


def is_inexact(dtype: dtypes.DType) -> bool:
    return dtype.is_floating or dtype.is_complex


def is_outside(op: Operation) -> bool:
    """Whether the op runs once, in the plain run, and all targets get its results from there."""
    if op.op_def.on != "host" or (op.type.startswith(_ROUTING) and op.type != "MergeV2Checkpoints"):
        return False
    taken, made = [t.dtype.base_dtype for t in op.inputs], op.output_dtypes
    return (
        op.op_def.is_stateful
        or op.type.startswith("PyFunc")
        or any(dtype in (dtypes.variant, dtypes.resource) for dtype in (*taken, *made))
        # A summary's bytes differ with the last bit of a number, so the number is compared instead.
        or (dtypes.string in made and any(map(is_inexact, taken)))
        # A parser's dtype describes the bytes, and cannot follow the target.
        or (dtypes.string in taken and any(map(is_inexact, made)))
    )


def bodies_of(op: Operation) -> Sequence[Body]:
    if "captured" not in op.attrs:
        return ()
    return (op.attrs["cond"], op.attrs["body"]) if op.type == "While" else op.attrs["branches"]


def named_cells(values: Iterable[Any]) -> list[Hashable]:
    return [value.key for value in values if isinstance(value, Handle | Ref)]


class Form:
    def __init__(
        self, body: Body, results: Sequence[Any], targets: Sequence[Operation], fed: Sequence[Tensor]
    ) -> None:
        self.body, self.targets, self.fed = body, list(targets), list(fed)
        if body.kind == "graph":
            self.results = list(dict.fromkeys(results))
            self.result_names = [tensor.name for tensor in self.results]
            names = [*self.result_names, *[op.name for op in targets]]
            more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
            self.name = ", ".join(names[:_NAMES_SHOWN]) + more
        else:
            self.results, self.name = list(results), f"{getattr(body.graph, 'name', 'function')}()"
            self.result_names = [f"{self.name}[{index}]" for index in range(len(results))]
        self.index: dict[Operation, int] = {}
        self.ops: list[Operation] = []
        self._given = set(fed)
        pending = [*self._makers(self.results), *targets]
        while pending:
            if (op := pending.pop()) not in self.index:
                self.index[op] = len(self.ops)
                self.ops.append(op)
                pending += self._needs(op)
        self.outside = {op for op in self.ops if is_outside(op)}
        owners = [op for op in self.ops if op.op_def.cell and op not in self.outside]
        self.owners: dict[Any, Operation] = {op.op_def.cell(op): op for op in owners if op.op_def.cell}
        held = named_cells(op.attrs["tensor"].value for op in self.ops if op.type == "EagerValue")
        self.keys = [key for key in self.owners if key[0] != TEMPORARY] + held
        # Another process may have drawn other constants; a recording then supplies its own.
        self.constants = {i: op.attrs["value"] for i, op in enumerate(self.ops) if op.type == "Const"}

    def _makers(self, tensors: Iterable[Any]) -> list[Operation]:
        return [tensor.op for tensor in tensors if tensor is not None and tensor not in self._given]

    def _needs(self, op: Operation) -> Iterator[Operation]:
        yield from self._makers(op.inputs)
        yield from op.control_inputs
        for body in bodies_of(op):
            yield from self._makers(body.results)
            yield from body.effects

    @functools.cached_property
    def coarsest(self) -> str:
        """The coarsest floating type in the graph."""
        made = [t.dtype for op in self.ops for t in op.outputs] + [t.dtype for t in self.fed]
        names = {dtype.base_dtype.real_dtype.name for dtype in made if is_inexact(dtype)}
        return max(names, key=PRECISIONS.index, default="float64")

    @functools.cached_property
    def may_not_end(self) -> bool:
        """Whether a loop's condition looks at floats, so that another precision might never meet it."""
        conditions = {op.attrs["cond"] for op in self.ops if op.type == "While"}
        return any(is_inexact(t.dtype) for op in self.ops if op.body in conditions for t in op.inputs)

    @functools.cached_property
    def fingerprint(self) -> str:
        """Covers op types, dtypes and edges. Names may hold counters, and attrs may hold paths and seeds."""
        fed = {tensor: position for position, tensor in enumerate(self.fed)}

        def edge(t: Any) -> Any:
            return (
                None
                if t is None
                else (fed[t] if t in fed else (self.index[t.op], t.value_index), t.dtype.name)
            )

        rows = [(op.type, [edge(t) for t in op.inputs]) for op in self.ops]
        return hashlib.sha256(repr((rows, [edge(t) for t in self.results])).encode()).hexdigest()
