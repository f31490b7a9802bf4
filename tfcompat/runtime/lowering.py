"""Traces steps with JAX. It is pure: the state is a dict that it is given, never the store."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Array, Call, Handle, Message, Ref, Untraceable, op_error, render
from tfcompat.ops.backend import is_known, jax, jnp, lax
from tfcompat.ops.control.values import ABSENT
from tfcompat.runtime import policy
from tfcompat.runtime.steps import Step, as_numpy

_LARGEST_FOLDED = 256


class Check(NamedTuple):
    failed: Array
    values: Sequence[Array]
    op: Any
    message: Message
    error: type[errors.OpError]

    def exception(self) -> Exception:
        return op_error(self.op, render(self.message, self.values), self.error)


@contextlib.contextmanager
def tracing_scope() -> Iterator[None]:
    """The JAX settings that kernels count on, whatever the user's are."""
    with jax.enable_x64(True), jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        with np.errstate(all="ignore"):
            yield


def stage(function: Callable[..., list[Array]], *leaves: Any) -> tuple[Callable[..., list[Array]], Any]:
    """Traces `function` once. Returns what replays the trace, and the trace."""
    from jax.extend.core import jaxpr_as_fun

    closed = jax.make_jaxpr(function)(*[jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves])
    return jaxpr_as_fun(closed), closed


def _as_declared(value: Any, dtype: np.dtype | None) -> Any:
    if not isinstance(value, jax.Array):
        return as_numpy(value, dtype)
    if dtype is not None and (value.dtype != dtype or value.weak_type):
        return lax.convert_element_type(value, dtype)
    return value


class Trace(Call):
    """A write holds only if `ok`: every check before it passed. A run stops where the interpreter would."""

    traced = True
    is_differentiable = False  # Whether JAX may go on to differentiate what is traced.
    breaks: Container[Step] = ()  # Nothing is fused across the results of these.
    step: Step

    def __init__(self, cells: dict[Hashable, Any], outer_ok: Array | None = None) -> None:
        self.xp, self.cells = jnp, dict(cells)
        self.written: dict[Hashable, None] = {}
        self.checks: list[Check] = []
        self.ok = outer_ok  # None until there is a check.
        self._entries: dict[int, tuple[Array, list[Any]]] = {}
        self._origins: dict[int, tuple[Array, Any]] = {}
        self._numpy = Call()

    # Checks

    def check(
        self,
        ok: Any,
        message: Message,
        *values: Any,
        error: type[errors.OpError] = errors.InvalidArgumentError,
    ) -> None:
        if isinstance(ok, jax.Array):
            # What is known stays out of the compiled function; that includes all strings.
            known = [None if isinstance(value, jax.Array) else value for value in values]

            def fill(*traced: Any) -> str:
                rest = iter(traced)
                return render(message, [next(rest) if value is None else value for value in known])

            traced = [value for value in values if isinstance(value, jax.Array)]
            self.add_check(Check(~ok.reshape(()), traced, self.op, fill, error))
        elif not ok:
            self.fail("a check failed", error)  # The host runs it again, and gives the real message.

    def add_check(self, check: Check) -> None:
        self.ok = ~check.failed if self.ok is None else self.ok & ~check.failed
        self.checks.append(check)

    # Partly known vectors

    def entries(self, vector: Array) -> list[Any]:
        if is_known(vector):
            return np.ravel(vector).tolist()
        if id(vector) in self._entries:
            return list(self._entries[id(vector)][1])
        flat = vector.ravel()
        return [flat[index] for index in range(vector.size)]

    def note_entries(self, vector: Array, entries: Sequence[Any]) -> None:
        self._entries[id(vector)] = vector, [x.item() if is_known(x) else x for x in entries]

    def origin(self, value: Array) -> Any:
        return self._origins.get(id(value), (None, None))[1]

    def note_origin(self, value: Array, origin: Any) -> None:
        self._origins[id(value)] = value, origin

    # State

    def peek(self, key: Hashable) -> Any:
        if key not in self.cells:
            raise Untraceable("it uses a resource that is chosen at run time")
        return self.cells[key]

    def write(self, ref: Ref | Handle, value: Any, masked: bool = False) -> None:
        old, ok = self.peek(ref.key), self.ok
        if value is not None:
            value = _as_declared(value, value.dtype)
        if ok is not None and not masked:
            if old is not None and value is not None and (old.shape, old.dtype) == (value.shape, value.dtype):
                value = jnp.where(ok, value, old)
            elif self.op.op_def.cell is None:  # An op's own cell, such as a temporary, needs no protection.
                raise passing(Untraceable("it initialises or reshapes a variable after a check"))
        self.set_cell(ref.key, value)

    def set_cell(self, key: Hashable, value: Any) -> None:
        self.cells[key], self.written[key] = value, None

    def live_ids(self, ids: Array, size: int) -> Array:
        return ids if self.ok is None else jnp.where(self.ok, ids, size)

    # Steps

    def run_bodies(self, inputs: list[Any]) -> list[Any]:
        try:
            return self.step.bodies.trace(self, inputs)
        except errors.OpError as error:  # It may lie in a branch that is never taken.
            raise passing(Untraceable(f"its body fails to trace: {error.message.splitlines()[0]}")) from error
        except Untraceable as error:
            if error.op is not None:
                error.args = (f"its body holds {error.op.type} '{error.op.name}', and {error}",)
            error.tensor = None
            raise

    def run_steps(self, steps: Sequence[Step], folded: Container[Step], values: dict[Any, Any]) -> None:
        """Adds the steps' outputs to `values`."""
        for step in steps:
            results = self._evaluate(step, [values[key] for key in step.inputs], step in folded)
            if step in self.breaks and isinstance(results[0], jax.Array):
                results = lax.optimization_barrier(results)
            values.update(zip(step.outputs, results, strict=True))

    def apply(self, step: Step, call: Call, inputs: list[Any]) -> Sequence[Any]:
        return step.apply(call, inputs)

    def _evaluate(self, step: Step, inputs: list[Any], must_fold: bool) -> Sequence[Any]:
        self.step, self.op = step, step.op
        try:
            if not step.resolve(self, inputs):
                return [ABSENT] * len(step.outputs)
            for position in step.static:
                if isinstance(inputs[position], jax.Array):
                    error = Untraceable("it needs a value that is computed at run time")
                    error.tensor = step.inputs[position]
                    raise error
            shapes = step.output_shapes(inputs)
            self._numpy.op = step.op
            results = self.apply(
                step, self._numpy if _folds(step, inputs, shapes, must_fold) else self, inputs
            )
            return [_as_declared(result, dtype) for result, dtype in zip(results, step.dtypes, strict=True)]
        except Untraceable as error:
            error.op = step.op
            raise
        except (errors.OpError, specs.ShapeError) as error:
            raise step.explain(error) from None
        except Exception as error:
            if policy.compile_mode == "always" or step.op_def.on == "jax":
                raise op_error(step.op, f"it fails to trace: {error!r}", errors.InternalError) from error
            refusal = passing(Untraceable(f"JAX refuses it: {type(error).__name__}"))
            refusal.op = step.op
            raise refusal from error


def passing(error: Untraceable) -> Untraceable:
    error.lasting = False
    return error


def _folds(step: Step, inputs: list[Any], shapes: Any, must_fold: bool) -> bool:
    if not step.is_pure or dtypes.variant in step.op.output_dtypes:
        return False
    if step.op_def.shape_only or not inputs:
        return True
    if not all(type(value) is np.ndarray for value in inputs):
        return False
    if must_fold or shapes is None or any(value.dtype == object for value in inputs):
        return True
    return all((specs.size(shape) or 0) <= _LARGEST_FOLDED for shape in shapes)
