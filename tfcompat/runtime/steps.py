"""An op made ready to run: what the interpreter and the tracer share."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Call, Ref, op_error
from tfcompat.framework.specs import Spec
from tfcompat.ops.control.values import ABSENT
from tfcompat.ops.kernel_gradient import static_positions
from tfcompat.runtime import policy

_PRIORITY = {"assign": 1, "update": 2}
NEVER_DEAD = ("Merge", "RefMerge", "ControlTrigger", "TensorListAddItem")
_SHAPES_KEPT = 128
_OPAQUE = (dtypes.resource, dtypes.variant)
_ERRORS = {MemoryError: errors.ResourceExhaustedError, NotImplementedError: errors.UnimplementedError}


class _Seen(Spec):
    """Notes whether the rule looked at the value, and so whether its answer holds for other values."""

    __slots__ = ("used",)

    @property
    def value(self) -> np.ndarray | None:
        self.used = True
        return self._value


class Step:
    """`inputs` and `outputs` are keys into a run's values; an output that is None is dropped."""

    bodies: Any = None  # The planned branches or loop, if the op has them.
    alone: Any = None  # The op compiled by itself, if it needs JAX outside a compiled segment.
    _uses: dict[Any, int] | None = None
    follows_switch = False
    feeds_dequeue = False  # An enqueue whose queue a later step of the same run takes from.

    def __init__(
        self, op: Any, inputs: Sequence[Any], outputs: Sequence[Any], controls: Sequence[Any] = ()
    ) -> None:
        self.op, self.op_def = op, op.op_def
        self.inputs, self.outputs, self.controls = inputs, outputs, controls
        op_def = self.op_def
        self.kernel = functools.partial(
            op_def.kernel, **{name: op.attrs[name] for name in op_def.kernel_attrs}
        )
        # None for a result that is not an array.
        self.dtypes = [None if d.is_ref or d in _OPAQUE else d.numpy for d in op.output_dtypes]
        self.is_pure = op_def.effect is None and op_def.on == "any" and "captured" not in op.attrs
        self.is_direct = self.is_pure and op_def.has_one_output and self.dtypes[0] is not None
        self.is_direct &= not (op_def.has_list_input or op_def.heavy)
        self.weight = policy.HEAVY_WEIGHT if op_def.heavy else 1
        self.priority = _PRIORITY.get(op_def.effect, 0)
        self._valued: list[int] = []
        self._shapes: dict[Any, Any] = {}

    @functools.cached_property
    def static(self) -> list[int]:
        return self.bodies.static if self.bodies else static_positions(self.op)

    @functools.cached_property
    def _input_dtypes(self) -> list[dtypes.DType]:
        return [dtype for argument in self.op_def.inputs for dtype in argument.dtypes(self.op.attrs)]

    def resolve(self, call: Call, values: list[Any]) -> bool:
        """Reads the cells that aliases among `values` name. False if the op is in a branch not taken."""
        if self.bodies:
            return True
        for position, value in enumerate(values):
            if value is ABSENT and self.op.type not in NEVER_DEAD:
                return False
            if type(value) is Ref and self.op.type != "Identity" and not self._input_dtypes[position].is_ref:
                values[position] = call.read(value)
        return True

    def output_shapes(self, values: list[Any]) -> Sequence[specs.Shape] | None:
        """Runs the shape rule on real shapes, which checks them."""
        op_def = self.op_def
        if op_def.shape is None:
            return None
        key = self._key(values)
        if key not in self._shapes:
            seen = [
                _Seen(
                    dtype.base_dtype,
                    getattr(x, "shape", () if dtype in _OPAQUE else None),
                    x if type(x) is np.ndarray else None,
                )
                for x, dtype in zip(values, self._input_dtypes, strict=True)
            ]
            attrs = self.op.attrs
            results = op_def.shape(
                *op_def.group(seen, attrs), **{name: attrs[name] for name in op_def.shape_attrs}
            )
            valued = sorted({*self._valued, *[i for i, spec in enumerate(seen) if hasattr(spec, "used")]})
            if valued != self._valued or len(self._shapes) > _SHAPES_KEPT:
                self._valued, self._shapes = valued, {}
                key = self._key(values)
            shapes = self._shapes[key] = [
                r.shape if isinstance(r, Spec) else r for r in op_def.ungroup(results)
            ]
            return shapes
        return self._shapes.get(key)

    def _key(self, values: list[Any]) -> Any:
        key = [getattr(value, "shape", None) for value in values]
        for position in self._valued:
            key.append(values[position].tobytes() if type(values[position]) is np.ndarray else None)
        return tuple(key)

    def count_use(self, values: list[Any]) -> int:
        """How often it has now been counted with these shapes."""
        uses = self._uses = {} if self._uses is None or len(self._uses) > _SHAPES_KEPT else self._uses
        key = self._key(values)
        count = uses[key] = uses.get(key, 0) + 1
        return count

    def repeat(self, call: Call, values: list[Any]) -> np.ndarray | None:
        """A direct step's result for arrays of shapes that it has checked. None says to go the long way."""
        shapes = []
        for value in values:
            if type(value) is not np.ndarray:
                return None
            shapes.append(value.shape)
        if self._valued or tuple(shapes) not in self._shapes:
            return None
        try:
            return as_numpy(self.kernel(call, *values), self.dtypes[0])
        except Exception:
            return None  # The step is pure, so it can fail again where the error is explained.

    def apply(self, call: Call, values: list[Any]) -> Sequence[Any]:
        op_def = self.op_def
        if self.bodies:
            return self.kernel(call, values)
        return op_def.ungroup(self.kernel(call, *op_def.group(values, self.op.attrs)))

    def explain(self, error: Exception) -> Exception:
        """Turns whatever a rule or a kernel raised into TensorFlow's exception."""
        if isinstance(error, errors.OpError):
            return error
        kind = next(
            (ours for theirs, ours in _ERRORS.items() if isinstance(error, theirs)),
            errors.InvalidArgumentError,
        )
        return op_error(self.op, str(error) or type(error).__name__, kind)


def as_numpy(value: Any, dtype: np.dtype | None) -> Any:
    """A host result in its declared dtype."""
    if dtype is None or value is ABSENT or value is None or type(value) is Ref:
        return value
    if type(value) is np.ndarray and value.dtype == dtype:
        return value
    return np.asarray(value, object) if dtype.kind == "O" else np.asarray(value).astype(dtype)
