"""A private copy of a form's graph for one target: in its types, and with outside ops replayed."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.body import Body
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import OpDef
from tfcompat.ops.backend import PRODUCT_PRECISION, lax
from tfcompat.runtime.plans import plan_steps
from tfcompat.runtime.programs import Program
from tfcompat.toolkits.comparing.forms import Form, bodies_of
from tfcompat.toolkits.comparing.targets import Target

# In another type these would draw other numbers, or mean something else.
_DRAWING = ("Random", "TruncatedNormal", "Multinomial")
_BY_BITS = ("Bitcast", "NextAfter")
_PRODUCTS = (
    *("MatMul", "BatchMatMul", "Einsum", "Conv2D", "Conv3D", "DepthwiseConv2d"),
    *("LSTMBlockCell", "BlockLSTM", "GRUBlockCell"),
)
_TF32_BITS = 10


class CopiedOp(Operation):
    original: Operation
    number: int

    @property
    def identity(self) -> Any:
        return self.original.identity


def _twin(item: Any) -> Any:
    """`copy.copy` would hand back the user's own tensor."""
    new = object.__new__(type(item))
    vars(new).update(vars(item))
    return new


def _draws(name: str) -> bool:
    return any(word in name for word in _DRAWING) and name not in ("RandomShuffle", "RandomGammaGrad")


def _input_dtypes(op_def: OpDef, attrs: dict[str, Any]) -> list[DType]:
    return [dtype for argument in op_def.inputs for dtype in argument.dtypes(attrs)]


def _kernel_attrs(op_def: OpDef, attrs: dict[str, Any], target: Target) -> dict[str, Any]:
    """The attrs with the target's types, wherever the kernel has those."""
    attrs = dict(attrs)
    if op_def.name == "KernelGradient":
        forward = attrs["forward"]
        inner = _kernel_attrs(forward.op_def, forward.attrs, target)
        taken, made = _input_dtypes(forward.op_def, inner), forward.op_def.output_dtypes(inner)
        attrs["forward"] = forward._replace(attrs=inner, output_dtypes=made)
        attrs["Tin"] = (*taken, *[made[i] for i in forward.seeded])
        attrs["Tout"] = tuple(taken[i] for i in forward.varied)
    elif not _draws(op_def.name) and op_def.name not in _BY_BITS:
        for name, attr in op_def.attrs.items():
            if attr.kind == "list(type)":
                attrs[name] = tuple(map(target.dtype, attrs[name]))
            elif attr.kind == "type":
                new = target.dtype(attrs[name])
                # An op on a variable has no choice: the variable holds the new type.
                if (
                    attr.allowed is None
                    or new in attr.allowed
                    or op_def.effect in ("read", "assign", "update")
                ):
                    attrs[name] = new
    return attrs


def _as_tf32(x: Array) -> Array:
    if getattr(x, "dtype", None) != np.float32:
        return x
    if not isinstance(x, np.ndarray):
        return lax.reduce_precision(x, 8, _TF32_BITS)
    fraction, exponent = np.frexp(x)
    return np.asarray(np.ldexp(np.round(np.ldexp(fraction, _TF32_BITS + 1)), exponent - _TF32_BITS - 1))


def _adapted(op: CopiedOp, target: Target, is_tf32: bool) -> OpDef:
    """The op with a kernel that takes the target's types, though it computes in those of its attrs."""
    op_def, view = op.op_def, _twin(op)
    view.output_dtypes = op_def.output_dtypes(op.attrs)
    wanted = _input_dtypes(op_def, op.attrs)
    attrs = {name: op.attrs[name] for name in op_def.kernel_attrs}

    def kernel(k: Call, *arguments: Any) -> Any:
        flat = [x for argument in arguments for x in (argument if isinstance(argument, list) else [argument])]
        flat = [
            x.astype(d.numpy) if target.dtype(d) is not d else x for x, d in zip(flat, wanted, strict=True)
        ]
        if is_tf32 and target.simulates_tf32:
            flat = [_as_tf32(x) for x in flat]
        token = PRODUCT_PRECISION.set("high" if is_tf32 and not target.simulates_tf32 else "highest")
        k.op = view
        try:
            return op_def.kernel(k, *op_def.group(flat, op.attrs), **attrs)
        finally:
            k.op = op
            PRODUCT_PRECISION.reset(token)

    return dataclasses.replace(op_def, kernel=kernel)


def _replayed(op: CopiedOp) -> OpDef:
    has_one_output = op.op_def.has_one_output

    def kernel(k: Call, *arguments: Any) -> Any:
        flat = [x for argument in arguments for x in (argument if isinstance(argument, list) else [argument])]
        results = flat if op.type == "Print" else k.run.replay(k, op.number, flat)
        return results[0] if has_one_output else results

    return dataclasses.replace(op.op_def, kernel=kernel, shape=None)


class Copy:
    """The user's graph is left as it is. `kept` lists the op types that lack the target's precision."""

    def __init__(self, form: Form, target: Target) -> None:
        self._form, self._target = form, target
        self._ops: dict[Operation, CopiedOp] = {}
        self._bodies: dict[Body, Body] = {}
        self.kept: set[str] = set()
        for op in form.ops:
            self._connect(op)
        self.fed, self.results = self._tensors(form.fed), self._tensors(form.results)
        pruned = plan_steps(
            self._body(form.body),
            self.results,
            [self._op(op) for op in form.targets],
            set(self.fed),
            form.may_not_end,
            rewrites=False,  # Reports speak of the graph's own ops.
        )
        self.program = Program(pruned.steps, pruned.sources, pruned.results)

    def _body(self, body: Body) -> Body:
        if body not in self._bodies:
            self._bodies[body] = _twin(body)
            self._bodies[body].stateless_plan = None
        return self._bodies[body]

    def _op(self, op: Operation) -> CopiedOp:
        """Has no inputs until it is connected; an op that is fed never is."""
        if op not in self._ops:
            new = self._ops[op] = object.__new__(CopiedOp)
            vars(new).update(vars(op), original=op, inputs=[], control_inputs=[], device="")
            new.body, new.outputs = self._body(op.body), [_twin(tensor) for tensor in op.outputs]
            new.output_dtypes = [self._target.dtype(dtype) for dtype in op.output_dtypes]
            for tensor, dtype in zip(new.outputs, new.output_dtypes, strict=True):
                tensor.op, tensor.dtype, tensor._consumers = new, dtype, []
        return self._ops[op]

    def _tensors(self, tensors: Sequence[Any]) -> list[Any]:
        return [None if t is None else self._op(t.op).outputs[t.value_index] for t in tensors]

    def _connect(self, op: Operation) -> None:
        new, target = self._op(op), self._target
        new.number, new.attrs = self._form.index[op], _kernel_attrs(op.op_def, op.attrs, target)
        new.inputs, new.control_inputs = self._tensors(op.inputs), [self._op(x) for x in op.control_inputs]
        for tensor in new.inputs:
            tensor._consumers.append(new)
        if bodies := bodies_of(op):
            copies = [self._connect_body(body) for body in bodies]
            new.attrs["captured"] = self._tensors(op.attrs["captured"])
            new.attrs |= (
                {"cond": copies[0], "body": copies[1]} if op.type == "While" else {"branches": copies}
            )
        elif op in self._form.outside:
            new.op_def = _replayed(new)
        elif op.type == "Const":
            new.attrs["value"] = target.value(self._form.constants[new.number])
        else:
            own = [*_input_dtypes(op.op_def, new.attrs), *op.op_def.output_dtypes(new.attrs)]
            lacks = any(target.dtype(dtype) is not dtype for dtype in own)
            is_tf32 = target.precision == "tf32" and op.attrs.get("forward", op).type.startswith(_PRODUCTS)
            if lacks or is_tf32:
                new.op_def = _adapted(new, target, is_tf32)
            if lacks and not _draws(op.type) and dtypes.resource not in own:
                self.kept.add(op.attrs.get("forward", op).type)

    def _connect_body(self, body: Body) -> Body:
        new = self._body(body)
        new.parameters, new.results = self._tensors(body.parameters), self._tensors(body.results)
        new.effects = [self._op(op) for op in body.effects]
        return new
