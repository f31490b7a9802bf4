"""Values that are known while the graph is being built."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Call
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.specs import Shape, Spec
from tfcompat.framework.tensor import EagerTensor, Tensor, is_tensor

# Builders branch on `constant_value`, so it sees through the same ops as TensorFlow's and no more.
_TRANSPARENT = frozenset(
    "Const Shape Size Rank Range Cast Concat ConcatV2 Pack Unpack Split Fill Equal GreaterEqual "
    "StopGradient CheckNumerics Identity".split()
)
_LARGEST_FOLDED = 4096


def _can_fold(tensor: Tensor, allowed: Container[str] | None) -> bool:
    op = tensor.op
    if allowed is not None:
        return op.type in allowed
    small = (specs.size(tensor.sizes) or 0) <= _LARGEST_FOLDED
    opaque = op.type == "PlaceholderWithDefault" or op.op_def.is_stateful or "captured" in op.attrs
    return small and op.op_def.on == "any" and not opaque and tensor.dtype is not dtypes.variant


def _fold(op: Any, inputs: list[Any]) -> list[np.ndarray | None]:
    call, op_def = Call(), op.op_def
    call.op = op
    attrs = {name: op.attrs[name] for name in op_def.kernel_attrs}
    try:
        with np.errstate(all="ignore"):
            results = op_def.ungroup(op_def.kernel(call, *op_def.group(inputs, op.attrs), **attrs))
    except (errors.OpError, specs.ShapeError, ValueError, IndexError):  # Running it reports the fault.
        return [None] * len(op.outputs)
    return [np.asarray(r, t.dtype.numpy) for r, t in zip(results, op.outputs, strict=True)]


def evaluate(target: Tensor, allowed: Container[str] | None = None) -> np.ndarray | None:
    """The tensor's value if it follows from constants and static shapes, through `allowed` op types."""
    if isinstance(target, EagerTensor):
        return target.value
    if target.op.type == "Const":
        return target.op.attrs["value"]
    known: dict[Tensor, Any] = target.graph.known_values if allowed is None else {}
    pending = [target]
    while pending:
        tensor = pending[-1]
        op = tensor.op
        if tensor in known:
            pending.pop()
        elif op.type == "Const":
            known[tensor] = op.attrs["value"]
        elif not _can_fold(tensor, allowed):
            known[tensor] = None
        elif op.op_def.shape_only:
            shapes: list[Any] = [x.sizes for x in op.inputs]
            if op.type == "Rank" and shapes[0] is not None:
                shapes = [(1,) * len(shapes[0])]
            if all(map(specs.is_known, shapes)):
                known.update(zip(op.outputs, _fold(op, [np.broadcast_to(0, s) for s in shapes]), strict=True))
            else:
                known[tensor] = None
        elif any(x in known and known[x] is None for x in op.inputs):
            known[tensor] = None
        elif missing := [x for x in op.inputs if x not in known]:
            pending.extend(missing)
        else:
            known.update(zip(op.outputs, _fold(op, [known[x] for x in op.inputs]), strict=True))
    return known[target]


def known_entries(tensor: Tensor, depth: int = 8) -> Shape:
    """The entries of an integer tensor, flattened, with None for each one that is not known."""
    value = evaluate(tensor)
    if value is not None:
        return tuple(value.ravel().tolist())
    op = tensor.op
    if op.type == "Shape":
        return op.inputs[0].sizes
    if depth and op.type == "Pack" and op.attrs["axis"] in (0, -len(tensor.sizes or ())):
        blank = specs.unknown(specs.size(tensor.sizes and tensor.sizes[1:]))
        return specs.concatenate(*[known_entries(x, depth - 1) or blank for x in op.inputs])
    if depth and tensor.sizes is not None and len(tensor.sizes) == 1:
        if op.type in ("Cast", "Identity") and op.inputs[0].dtype.is_integer:
            return known_entries(op.inputs[0], depth - 1)
        if op.type == "ConcatV2":
            return specs.concatenate(*[known_entries(x, depth - 1) for x in op.inputs[:-1]])
        if op.type == "StridedSlice" and not any(
            op.attrs[f"{kind}_mask"] for kind in ("ellipsis", "new_axis", "shrink_axis")
        ):
            whole, bounds = known_entries(op.inputs[0], depth - 1), [evaluate(x) for x in op.inputs[1:]]
            if whole is not None and all(bound is not None for bound in bounds):
                begin, end, step = (np.ravel(bound).item() for bound in bounds)  # type: ignore[arg-type]
                return whole[
                    None if op.attrs["begin_mask"] else begin : None if op.attrs["end_mask"] else end : step
                ]
    return specs.unknown(specs.size(tensor.sizes))


class TensorView(Spec):
    """A tensor as shape rules see it. Values are worked out only if a rule asks."""

    __slots__ = ()

    def __init__(self, tensor: Tensor) -> None:
        self.dtype, self.shape = tensor.dtype.base_dtype, tensor.sizes
        self._value, self.content = tensor, tensor.content

    @property
    def value(self) -> np.ndarray | None:
        return evaluate(self._value)

    def integers(self) -> Shape:
        return known_entries(self._value)


def constant_value(tensor: Any, partial: bool = False) -> Any:
    """The value if it is easily known, else None. A tensor that gave one can no longer be fed."""
    if isinstance(tensor, EagerTensor):
        return tensor.numpy()
    if not isinstance(tensor, Tensor):
        return None if is_tensor(tensor) else tensor
    value = evaluate(tensor, _TRANSPARENT)
    if value is None and partial and tensor.op.type == "Pack":
        value = np.array([constant_value(x, partial) for x in tensor.op.inputs], object)
    if value is not None:
        tensor.graph.prevent_feeding(tensor)
        return value.copy()
    return None


def constant_value_as_shape(tensor: Tensor) -> TensorShape:
    """Reads an integer vector as a shape, in which -1 stands for an unknown size."""
    if tensor.sizes == () and (value := evaluate(tensor)) is not None and value == -1:
        return TensorShape(None)
    tensor.shape.assert_has_rank(1)
    entries = known_entries(tensor)
    return TensorShape.of(entries and tuple(None if n is None or n < 0 else n for n in entries))
