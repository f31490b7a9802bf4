"""Runs single ops at once, with the kernels and the cells that sessions use."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes
from tfcompat.framework.locations import Location, user_location
from tfcompat.framework.registry import OpDef
from tfcompat.framework.specs import Spec
from tfcompat.framework.tensor import EagerTensor
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.steps import Step, as_numpy
from tfcompat.runtime.store import Run, Store

store = Store()


class _Op:
    """Stands for every call of an op with these attrs."""

    def __init__(self, op_def: OpDef, attrs: dict[str, Any]) -> None:
        self.op_def, self.attrs = op_def, attrs
        self.type = self.name = op_def.name
        self.output_dtypes = op_def.output_dtypes(attrs)
        self.inputs: Sequence[Any] = ()

    @property
    def identity(self) -> Any:
        return self.type, tuple(sorted(self.attrs.items()))

    @property
    def location(self) -> Location:
        return user_location()

    @property
    def node_def(self) -> None:
        return None


def _new_step(op_def: OpDef, attrs: tuple[tuple[str, Any], ...]) -> Step:
    op = _Op(op_def, dict(attrs))
    return Step(op, (), [None] * len(op.output_dtypes))


_cached_step = functools.lru_cache(maxsize=2048)(_new_step)


def execute(op_def: OpDef, inputs: list[Any], attrs: dict[str, Any]) -> list[EagerTensor]:
    for tensor in inputs:
        if not isinstance(tensor, EagerTensor):
            raise TypeError(
                f"{op_def.name} is running eagerly, but was given the graph tensor {tensor.name}."
            )
    if op_def.name == "Placeholder":
        raise RuntimeError("tf.placeholder() is not compatible with eager execution.")
    cacheable = all(attr.kind not in ("object", "tensor") for attr in op_def.attrs.values())
    step = (_cached_step if cacheable else _new_step)(op_def, tuple(attrs.items()))
    if op_def.on == "jax" and step.alone is None:
        step.op.inputs = inputs  # Which inputs are static may depend on them.
    with np.errstate(all="ignore"):
        results = HostCall(Run(store)).evaluate(step, [tensor.value for tensor in inputs])
    assert results is not None
    outputs = [
        EagerTensor(as_numpy(r, n), d)
        for r, n, d in zip(results, step.dtypes, step.op.output_dtypes, strict=True)
    ]
    if op_def.name == "VarHandleOp":
        outputs[0].content = Spec(attrs["dtype"], attrs["shape"])
    elif op_def.name == "Identity" and outputs[0].dtype is dtypes.resource:
        outputs[0].content = inputs[0].content
    elif op_def.name == "DestroyResourceOp":
        store.cells.pop(inputs[0].value.key, None)
    return outputs


context.process.execute = execute
