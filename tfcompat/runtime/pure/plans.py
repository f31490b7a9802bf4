"""A plan as a pure function of named state and feeds."""

from __future__ import annotations

import collections
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import TEMPORARY, Array, Handle, Untraceable, op_error
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.backend import jax, jnp, lax
from tfcompat.ops.control.values import ABSENT, Known, Leaf, join
from tfcompat.runtime import policy
from tfcompat.runtime.bodies import settled
from tfcompat.runtime.demands import Demands, host_steps
from tfcompat.runtime.executables import every_step
from tfcompat.runtime.fetches import feed_value
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.lowering import Check, Trace, stage, tracing_scope
from tfcompat.runtime.pruning import Pruned
from tfcompat.runtime.store import HOST_ONLY, Store

_OPS_LISTED = 10


def _is_tracer(value: Any) -> bool:
    return isinstance(value, jax.core.Tracer)


def to_callers_dtype(value: Any, what: str) -> Array:
    """The value as a JAX array. 64 bits become 32 if the caller's JAX has no more."""
    if isinstance(value, jax.Array):
        return value
    value = np.asarray(value)
    narrow = value.astype(jax.dtypes.canonicalize_dtype(value.dtype))  # A copy, which JAX may alias.
    if value.dtype.kind in "iu" and not np.array_equal(narrow, value):
        raise OverflowError(f"{what} does not fit {narrow.dtype}. Switch on jax_enable_x64.")
    return jnp.asarray(narrow)


def _refuse_host_ops(pruned: Pruned) -> None:
    reasons = host_steps(pruned.steps, pruned.sources, {})
    for step in reasons:
        if step.op.type == "Placeholder":
            raise op_error(step.op, "the fetches need it, so list it in `feeds`")
    if reasons:
        lines = [
            f"  {step.op.type} '{step.op.name}' ({step.op.location.file}:{step.op.location.line}): {reason}"
            for step, reason in list(reasons.items())[:_OPS_LISTED]
        ]
        more = [f"  and {len(reasons) - _OPS_LISTED} more"] * (len(reasons) > _OPS_LISTED)
        heading = "to_jax needs a graph that JAX can trace. Feed what these ops make, or leave them out:"
        raise errors.UnimplementedError(None, next(iter(reasons)).op, "\n".join([heading, *lines, *more]))


class PurePlan:
    """`given` holds the sources that are not fed. `names` renames cells, by key."""

    def __init__(
        self,
        pruned: Pruned,
        feeds: Sequence[Tensor],
        given: Mapping[Tensor, Any],
        store: Store,
        names: Mapping[Hashable, str],
        tracer: type[Trace],
    ) -> None:
        self._tracer = tracer
        _refuse_host_ops(pruned)
        self._pruned, self._feeds, self._given, self._store = pruned, feeds, dict(given), store
        for tensor in [*feeds, *pruned.results]:
            if tensor is not None and tensor.dtype.base_dtype in (
                dtypes.string,
                dtypes.resource,
                dtypes.variant,
            ):
                raise op_error(tensor.op, f"JAX has no {tensor.dtype.name} arrays", errors.UnimplementedError)
        demands = Demands(pruned.steps, (), pruned.sources)
        self._folded, self._demanded = demands.folded, demands.demanded
        self._streams: dict[Hashable, Any] = {}
        self._keys: dict[Hashable, None] = dict.fromkeys(x.key for x in given.values() if type(x) is Handle)
        for step in every_step(pruned.steps):
            if step.op_def.cell:
                self._keys[key := step.op_def.cell(step.op)] = None
                self._streams |= {key: step.op} if step.op_def.initial else {}
            elif step.is_pure and not step.inputs and step.op.output_dtypes == [dtypes.resource]:
                self._keys[HostCall(None).evaluate(step, [])[0].key] = None  # type: ignore[arg-type,index]
        self._names = self._name_cells(names)
        self._kinds = {key: self._kind(key) for key in self._names}
        self._traces: dict[Hashable, _Trace] = {}

    def _name_cells(self, names: Mapping[Hashable, str]) -> dict[Hashable, str]:
        named, uses = {}, collections.Counter[str]()
        for key in [*[key for key in names if key in self._keys], *self._keys]:
            container, name = key  # type: ignore[misc]
            if key not in named and container != TEMPORARY:  # type: ignore[has-type]
                name = self._streams[key].name if key in self._streams else names.get(key, name)  # type: ignore[has-type]
                named[key] = f"{name}_{uses[name]}" if uses[name] else name
                uses[name] += 1
        return named

    def _kind(self, key: Hashable) -> Any:
        with self._store.lock:
            cell = self._store.cell(key)
            if cell.kind is None and key in self._streams:
                cell.set(self._streams[key].op_def.initial(self._streams[key]))
            if cell.kind == HOST_ONLY:
                raise errors.UnimplementedError(None, None, f"JAX cannot hold '{self._names[key]}'")
            return cell.kind

    # The state. A random counter is three 64-bit numbers, given out as halves so that it is always exact.

    def read_state(self) -> dict[str, Array]:
        with self._store.lock:
            held = {key: self._store.cell(key).get() for key in self._names}
            return {
                self._names[key]: to_callers_dtype(
                    x.view(np.uint32).reshape(-1, 2) if key in self._streams else x, f"'{self._names[key]}'"
                )
                for key, x in held.items()
                if x is not None
            }

    def write_state(self, state: Mapping[str, Any]) -> None:
        values = {}
        for key, name in self._names.items():
            if name in state:
                value = np.array(state[name])
                if key in self._streams:
                    value = value.astype(np.uint32).view(np.uint64).reshape(-1)
                self._check_shape(key, value.shape)
                values[key] = value.astype(self._kinds[key][1]) if self._kinds[key] else value
        with self._store.lock:
            for key, value in values.items():
                self._store.cell(key).set(value)

    def _check_shape(self, key: Hashable, shape: tuple[int, ...]) -> None:
        if self._kinds[key] is not None and shape != self._kinds[key][0]:
            raise ValueError(f"state['{self._names[key]}'] has shape {shape}, not {self._kinds[key][0]}")

    # Calls

    def call(self, state: Mapping[str, Any], given: Sequence[Any]) -> tuple[list[Array], dict[str, Any]]:
        missing = [name for key, name in self._names.items() if self._kinds[key] and name not in state]
        if missing:
            raise ValueError(f"The state lacks {', '.join(map(repr, missing))}")
        keys = tuple(key for key, name in self._names.items() if name in state)
        leaves = [to_callers_dtype(state[self._names[key]], f"'{self._names[key]}'") for key in keys]
        for key, leaf in zip(keys, leaves, strict=True):
            self._check_shape(key, leaf.shape[:1] if key in self._streams else leaf.shape)
        layouts = tuple(self._feed(*pair, leaves) for pair in zip(self._feeds, given, strict=True))
        is_wide = jax.dtypes.canonicalize_dtype(np.int64) == np.int64
        signature = keys, layouts, tuple(Leaf(x.shape, x.dtype) for x in leaves), is_wide
        if signature not in self._traces:
            if len(self._traces) >= policy.EXECUTABLES_KEPT:
                self._traces.pop(next(iter(self._traces)), None)
            self._traces[signature] = _Trace(self, *signature)
        results, written = self._traces[signature].call(leaves)
        return results, dict(state) | {self._names[key]: value for key, value in written.items()}

    def _feed(self, tensor: Tensor, value: Any, leaves: list[Array]) -> Any:
        if not _is_tracer(value) and (tensor in self._demanded or not isinstance(value, jax.Array)):
            value = feed_value(tensor, np.asarray(value) if isinstance(value, Tensor) else value)
            if tensor in self._demanded:
                return Known(value)
        if not specs.compatible(value.shape, tensor.sizes):
            raise ValueError(
                f"Cannot feed value of shape {value.shape} for Tensor '{tensor.name}', which has shape"
                f" '{tensor.shape}'"
            )
        leaves.append(to_callers_dtype(value, f"The value for '{tensor.name}'"))
        return Leaf(value.shape, tensor.dtype.numpy)


class _Trace:
    """The plan traced for one set of shapes. It gives results, written cells, then checks."""

    def __init__(
        self, plan: PurePlan, keys: Sequence[Hashable], layouts: Sequence[Any], leaves: Any, is_wide: bool
    ) -> None:
        self._plan, self._keys, self._layouts = plan, keys, layouts
        self._narrowed = {} if is_wide else _NARROWED
        with tracing_scope():
            try:
                replay, _ = stage(self._function, *leaves)
            except Untraceable as error:
                hint = " If that follows from a feed, pass the feed as a plain value." * (
                    error.tensor is not None
                )
                message = f"JAX cannot trace it: {error}.{hint}"
                raise op_error(error.op, message, errors.UnimplementedError) from None
        self._jitted = jax.jit(replay if is_wide else _widely(replay))

    def _function(self, *arguments: Array) -> list[Array]:
        plan, rest = self._plan, iter(arguments)
        before: dict[Hashable, Any] = dict.fromkeys(plan._keys)
        for key, x in zip(self._keys, rest, strict=False):
            if key in plan._streams:
                before[key] = lax.bitcast_convert_type(x.astype(np.uint32), np.uint64)
            else:
                before[key] = x.astype(plan._kinds[key][1] if plan._kinds[key] else x.dtype)
        values = dict(plan._given)
        for tensor, layout in zip(plan._feeds, self._layouts, strict=True):
            values[tensor] = join(layout, rest).astype(tensor.dtype.numpy)
        trace = plan._tracer(before)
        trace.run_steps(plan._pruned.steps, plan._folded, values)
        results = []
        for tensor in plan._pruned.results:
            assert tensor is not None
            trace.op = tensor.op
            if values[tensor] is ABSENT:
                trace.fail("it is in a branch that is not taken")
            results.append(self._narrow(trace, settled(trace, values[tensor]), f"'{tensor.name}'"))
        state = {}
        for key in trace.written:
            if key in plan._names and (x := trace.cells[key]) is not None and x is not before[key]:
                is_stream = key in plan._streams
                x = lax.bitcast_convert_type(x, np.uint32) if is_stream else x
                state[key] = self._narrow(trace, x, f"'{plan._names[key]}'")
        self._written = list(state)
        self._checks = [(c._replace(failed=None, values=()), len(c.values)) for c in trace.checks]
        if trace.checks:
            # A product, so that gradients are spoiled too.
            results = [
                x * jnp.where(trace.ok, 1, np.nan).astype(x.dtype) if _is_inexact(x) else x for x in results
            ]
            details = [
                x.astype(self._narrowed.get(x.dtype.name, x.dtype)) for c in trace.checks for x in c.values
            ]
            return [*results, *state.values(), jnp.stack([c.failed for c in trace.checks]), *details]
        return [*results, *state.values()]

    def _narrow(self, trace: Trace, value: Any, what: str) -> Array:
        value = jnp.asarray(value)
        narrow = value.astype(self._narrowed.get(value.dtype.name, value.dtype))
        if narrow.dtype != value.dtype and value.dtype.kind in "iu":
            trace.op = self._plan._pruned.steps[-1].op
            trace.check(
                (narrow == value).all(), f"{what} does not fit {narrow.dtype}. Switch on jax_enable_x64"
            )
        return narrow

    def call(self, leaves: list[Array]) -> tuple[list[Array], dict[Hashable, Array]]:
        outputs = iter(self._jitted(*leaves))
        results = [next(outputs) for _ in self._plan._pruned.results]
        written = {key: next(outputs) for key in self._written}
        if self._checks:
            failed = next(outputs)
            _report(
                [check._replace(values=[next(outputs) for _ in range(n)]) for check, n in self._checks],
                failed,
            )
        return results, written


_NARROWED = {"int64": "int32", "uint64": "uint32", "float64": "float32", "complex128": "complex64"}


def _is_inexact(value: Array) -> bool:
    return jnp.issubdtype(value.dtype, np.inexact)


def _widely(function: Callable[..., list[Array]]) -> Callable[..., list[Array]]:
    from tfcompat.runtime.pure import wide  # It imports JAX.

    return lambda *arguments: wide.call(function, *arguments)


def _report(checks: list[Check], failed: Array) -> None:
    if _is_tracer(failed):
        from jax.experimental import checkify

        for index, check in enumerate(checks):
            text = f"A check of {check.op.type} '{check.op.name}' failed{check.op.location.describe()}"
            checkify.debug_check(~failed[index], text.replace("{", "{{").replace("}", "}}"))
    elif (first := np.asarray(failed).tobytes().find(1)) >= 0:
        values = [np.zeros(x.shape, x.dtype) if _is_tracer(x) else x for x in checks[first].values]
        raise checks[first]._replace(values=values).exception()
