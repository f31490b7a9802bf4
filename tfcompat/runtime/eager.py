"""Runs single ops at once, with the kernels and the cells that sessions use."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, recording
from tfcompat.framework.locations import Location, user_location
from tfcompat.framework.registry import OpDef
from tfcompat.framework.specs import Spec
from tfcompat.framework.tensor import EagerTensor
from tfcompat.ops.control.values import ABSENT
from tfcompat.ops.kernel_gradient import static_positions
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.steps import Step
from tfcompat.runtime.store import Run, Store

store = Store()
_quietly = np.errstate(all="ignore")(Step.repeat)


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


class Prepared:
    """An op with settled attrs, ready to be called on eager tensors again and again."""

    def __init__(self, op_def: OpDef, attrs: tuple[tuple[str, Any], ...]) -> None:
        if op_def.name == "Placeholder":
            raise RuntimeError("tf.placeholder() is not compatible with eager execution.")
        self._op = op = _Op(op_def, dict(attrs))
        self._step = Step(op, (), [None] * len(op.output_dtypes))
        self._after = _AFTER.get(op.type)
        self.is_reusable = _is_reusable(op_def, op.attrs)
        # A pure op keeps nothing in its call, so one call object serves every thread.
        self._call = HostCall(Run(store))
        self._call.step, self._call.op = self._step, op

    def __call__(self, inputs: Sequence[Any]) -> list[EagerTensor]:
        op, step = self._op, self._step
        try:
            values = [tensor.value for tensor in inputs]
        except AttributeError:
            stray = next(tensor for tensor in inputs if not isinstance(tensor, EagerTensor))
            raise TypeError(
                f"An op outside of the function that is being built, {op.type}, runs eagerly but was passed"
                f" {stray!r}, which is out of scope: it belongs to a graph, such as that of a tf.function."
            ) from None
        result = _quietly(step, self._call, values) if step.is_direct else None
        outputs = (
            self._evaluate(inputs, values) if result is None else [EagerTensor(result, op.output_dtypes[0])]
        )
        if context.process.check_outputs:
            context.process.check_outputs(op.type, outputs)
        if context.local.tapes:
            recording.record(recording.Recorded(op.op_def, op.attrs, inputs, outputs))
        return outputs

    def _evaluate(self, inputs: Sequence[Any], values: list[Any]) -> list[EagerTensor]:
        op, step = self._op, self._step
        if (op.op_def.on == "jax" or op.op_def.heavy) and step.alone is None:
            op.inputs = inputs  # Which inputs are static may depend on them.
            step.static, op.inputs = static_positions(op), ()
        with np.errstate(all="ignore"):
            results: Any = HostCall(Run(store)).evaluate(step, values)
        outputs = list(
            map(EagerTensor, [ABSENT] * len(step.outputs) if results is None else results, op.output_dtypes)
        )
        if self._after:
            self._after(op.attrs, inputs, outputs)
        elif not self.is_reusable and op.op_def.initial and op.op_def.cell:
            if not op.attrs.get("shared_name"):  # Later ops find a queue by its name.
                store.cells.pop(op.op_def.cell(op), None)
        return outputs


def _describe_variable(attrs: dict[str, Any], inputs: Any, outputs: Any) -> None:
    outputs[0].content = Spec(attrs["dtype"], attrs["shape"])


def _keep_content(attrs: dict[str, Any], inputs: Any, outputs: Any) -> None:
    outputs[0].content = inputs[0].content


def _drop_cell(attrs: dict[str, Any], inputs: Any, outputs: Any) -> None:
    store.cells.pop(inputs[0].value.key, None)


_AFTER = {"VarHandleOp": _describe_variable, "Identity": _keep_content, "DestroyResourceOp": _drop_cell}
_cached = functools.lru_cache(maxsize=2048)(Prepared)


def _is_reusable(op_def: OpDef, attrs: dict[str, Any]) -> bool:
    """A seed that was drawn for one call never comes again, so its op and its stream are not kept."""
    return op_def.is_reusable and attrs.get("seed2", -1) != context.local.drawn_seed


def prepare(op_def: OpDef, attrs: dict[str, Any]) -> Prepared:
    return (_cached if _is_reusable(op_def, attrs) else Prepared)(op_def, tuple(attrs.items()))


context.process.prepare = prepare
