"""Variables with a copy on each replica's device: mirrored ones, and those that are combined when read."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from tfcompat.builders import array, control, math, state
from tfcompat.builders.state.options import VariableAggregation, VariableSynchronization, collection_keys
from tfcompat.builders.state.resource_variable import _UpdatedVariable
from tfcompat.framework import context, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor import is_tensor
from tfcompat.training.distribute import contexts, reductions
from tfcompat.training.distribute.contexts import ReduceOp
from tfcompat.training.distribute.values import DistributedValues, Mirrored, PerReplica

Write = Callable[[Any, Any, "str | None"], Any]  # Takes a copy, a value and a name.
_OF_THE_FIRST = """_handle_name _unique_id _shape _dtype _trainable _synchronization _aggregation _constraint
    _in_graph_mode _graph_key _graph_element _initial_value _cached_value""".split()


class DistributedVariable(DistributedValues, state.BaseResourceVariable):
    """In a replica or an update it stands for that one's copy, and elsewhere for all."""

    _is_distributed = True

    def __init__(self, strategy: Any, values: Sequence[Any]) -> None:
        super().__init__(values)
        self._extended = strategy.extended
        for key in _OF_THE_FIRST:
            setattr(self, key, getattr(values[0], key))
        for each in values:
            each._distributed_container = weakref.ref(self)
        if self._in_graph_mode:
            self._initializer_op = control.group([each.initializer for each in values])

    _handle = property(lambda self: self._get().handle)
    device = property(lambda self: self._get().device)
    _devices = property(lambda self: tuple(each.device for each in self._values))
    op = property(lambda self: self._primary.op)
    distribute_strategy = _distribute_strategy = property(lambda self: self._extended._strategy)
    __repr__ = DistributedValues.__repr__

    def _mode(self) -> contexts.Mode:
        now = contexts.mode()
        return now if now.strategy is self._distribute_strategy else contexts.Mode(self._distribute_strategy)

    def _get(self) -> Any:
        return self._values[self._mode().copy or 0]

    def _require_one_copy(self) -> None:
        """Across replicas, a gradient would silently cover the first copy alone."""
        now = contexts.mode()
        if now.strategy is self._distribute_strategy and now.copy is None:
            raise ValueError(f"The gradient for '{self.name}' must be taken in a replica. Use strategy.run.")

    def is_initialized(self, name: str | None = None) -> Any:
        return math.reduce_all([each.is_initialized() for each in self._values], name=name)

    def initialized_value(self) -> Any:
        return self._primary.initialized_value()

    def _read_variable_op(self) -> Any:
        return self.value()

    def value(self) -> Any:
        state.resource_variable.variable_accessed(self)
        return self._get().value()

    def read_value(self) -> Any:
        return array.identity(self.value())

    def to_proto(self, export_scope: str | None = None) -> Any:
        return self._primary.to_proto(export_scope)

    def __deepcopy__(self, memo: dict[Any, Any]) -> Any:
        with self._extended._across_replicas():
            twin = state.Variable(self.read_value(), **self._arguments_of_copy())
        for ours, theirs in zip(self._values, twin.values, strict=True):
            theirs.assign(ours)
        return twin

    def __copy__(self) -> Any:
        return copy.deepcopy(self)

    # Writing

    def _shares(self, value: Any, op_type: str) -> Sequence[Any]:
        """What each copy gets, when `value` is written across the replicas."""
        if isinstance(value, PerReplica):
            raise ValueError(f"'{self.name}' cannot be given a PerReplica value. Reduce it first.")
        if isinstance(value, Mirrored):
            return value.values
        return [convert(value, self._dtype)] * len(self._values)  # Read once, before any copy changes.

    def _write_all(self, write: Write, value: Any, op_type: str, name: str | None) -> Any:
        with self._extended._across_replicas(), self._own_graph():
            shares, writes = self._shares(value, op_type), []
            for index, (each, share) in enumerate(zip(self._values, shares, strict=True)):
                with scopes.device(each.device):
                    writes.append(write(each, share, None if index else name))
            done = None if context.executing_eagerly() else control.group([x.op for x in writes])
            return _Written(self, done)

    def _write_in_replica(self, write: Write, value: Any, op_type: str, name: str | None) -> Any:
        return write(self._get(), value, name)

    def _apply(self, write: Write, value: Any, op_type: str, name: str | None) -> Any:
        now = self._mode()
        if now.replica_context is not None:
            return self._write_in_replica(write, value, op_type, name)
        if now.copy is not None:
            return write(self._get(), value, name)
        return self._write_all(write, value, op_type, name)

    def _write(self, op_type: str, value: Any, name: str | None, read_value: bool) -> Any:
        written = self._apply(lambda each, x, name: each._write(op_type, x, name, True), value, op_type, name)
        return written if read_value else written.op

    def _scatter(self, op_type: str, indices: Any, updates: Any, use_locking: bool, name: str | None) -> Any:
        self._require_local(op_type)
        if self._mode().copy is None:
            indices = convert(indices)
        return self._apply(
            lambda each, x, name: each._scatter(op_type, indices, x, use_locking, name),
            updates,
            op_type,
            name,
        )

    def _strided_slice_assign(
        self, begin: Any, end: Any, strides: Any, value: Any, name: str | None, **masks: int
    ) -> Any:
        def write(each: Any, x: Any, name: str | None) -> Any:
            return each._strided_slice_assign(begin, end, strides, x, name, **masks)

        self._require_local("an assignment to a slice")
        return self._apply(write, value, "ResourceStridedSliceAssign", name)

    def _require_local(self, what: str) -> None:
        """Replicas may write different parts, which cannot be combined like whole values."""
        is_mirrored = isinstance(self, MirroredVariable)
        if self._mode().replica_context and is_mirrored and self.aggregation.name != "NONE":
            raise unsupported(f"{what} in a replica, on the mirrored variable '{self.name}' that aggregates")

    def count_up_to(self, limit: int) -> NoReturn:
        raise unsupported(f"count_up_to on the distributed variable '{self.name}'")

    def _assign_everywhere(self, value: Any) -> Any:
        """For checkpoints, which set every copy wherever they are read."""
        return self._write_all(lambda each, x, _: each.assign(x), value, "AssignVariableOp", None).op

    def load(self, value: Any, session: Any = None) -> None:
        if context.executing_eagerly():
            self.assign(value)
            return
        if not isinstance(self, MirroredVariable):
            raise unsupported(f"load on the sync-on-read variable '{self.name}'; run its assign op")
        for each in self._values:
            each.load(value, session)


class _Written(_UpdatedVariable):
    """What a write to all the copies returns. Its reads, and further writes, wait for that."""

    def __init__(self, whole: DistributedVariable, done: Any) -> None:
        self._whole = whole
        super().__init__(whole._primary, done)

    def _read_variable_op(self) -> Any:
        with self._after_write():
            return self._whole.value()

    def _write(self, *arguments: Any) -> Any:  # type: ignore[override]
        with self._after_write():
            return self._whole._write(*arguments)

    def _scatter(self, *arguments: Any) -> Any:  # type: ignore[override]
        with self._after_write():
            return self._whole._scatter(*arguments)


class MirroredVariable(DistributedVariable):
    def _write_in_replica(self, write: Write, value: Any, op_type: str, name: str | None) -> Any:
        how = self.aggregation.name
        if how == "NONE":
            if context.process.v2_behavior or scopes.executing_eagerly_outside_functions():
                return write(self._get(), value, name)
            raise ValueError(
                f"The mirrored variable '{self.name}' is updated in a replica, so it needs an `aggregation`"
                " that says how to combine the replicas' values."
            )
        if how == "MEAN" and not self.dtype.is_floating and is_tensor(value):
            raise ValueError(
                f"The {self.dtype.name} variable '{self.name}' cannot hold a mean of the replicas."
            )

        def merge(strategy: Any, given: Any) -> Any:
            if how == "ONLY_FIRST_REPLICA":
                given = given.values[0] if isinstance(given, PerReplica) else given
                given = reductions.from_chief(given, self._extended._workers) if is_tensor(given) else given
            elif how == "SUM" or isinstance(given, PerReplica) or is_tensor(given):
                given = self._extended._reduce(ReduceOp(how), [given])[0]
            return self._write_all(write, given, op_type, name)

        own = raw.Identity(convert(value, self._dtype)) if how == "SUM" or is_tensor(value) else value
        return contexts.get_replica_context()._merge(merge, (own,), {})


class SyncOnReadVariable(DistributedVariable):
    """Each replica writes its own copy."""

    _is_metric = False  # The value of a TensorFlow 1 metric covers all replicas wherever it is built.

    def __init__(self, strategy: Any, values: Sequence[Any]) -> None:
        super().__init__(strategy, values)
        if self._in_graph_mode and self.aggregation.name != "NONE":
            self._graph_element = self._total()

    def _total(self) -> Any:
        how = self.aggregation.name
        if how == "NONE":
            raise ValueError(f"'{self.name}' needs an `aggregation` to be read outside a replica.")
        with self._own_graph():
            if how == "ONLY_FIRST_REPLICA":
                return reductions.from_chief(self._primary.value(), self._extended._workers)
            parts = PerReplica([each.value() for each in self._values])
            return math.cast(self._extended._reduce(ReduceOp(how), [parts])[0], self._dtype)

    def value(self) -> Any:
        now = self._mode()
        return self._total() if now.copy is None or now.reads_totals or self._is_metric else super().value()

    def _gather(self, op_type: str, indices: Any, name: str) -> Any:
        if self._mode().copy is not None:
            return super()._gather(op_type, indices, name)
        return (array.gather_nd if op_type.endswith("Nd") else array.gather)(
            self._total(), indices, name=name
        )

    def _shares(self, value: Any, op_type: str) -> Sequence[Any]:
        shares = super()._shares(value, op_type)
        if self.aggregation.name != "SUM":
            return shares
        if op_type != "AssignVariableOp":
            raise ValueError(
                f"'{self.name}' is the sum of its copies, so across replicas it can only be assigned."
            )
        count = self._distribute_strategy.num_replicas_in_sync
        if not self.dtype.is_integer:
            return [share / count for share in shares]
        first = self._extended._first_replica
        return [(share + (count - 1 - first - i)) // count for i, share in enumerate(shares)]


def create_variable(strategy: Any, create: Callable[..., Any], **kwargs: Any) -> Any:
    """A variable creator. Every copy starts from the value of the chief's first."""
    if kwargs.get("variable_def"):
        return create(**kwargs)
    synchronization = VariableSynchronization(kwargs.get("synchronization") or VariableSynchronization.AUTO)
    if synchronization is VariableSynchronization.NONE:
        raise ValueError(f"A distributed variable needs a `synchronization`; '{kwargs['name']}' has NONE.")
    extended, given, copies = strategy.extended, kwargs["initial_value"], list[Any]()
    if given is None:
        raise ValueError("initial_value must be specified.")
    dtype, keys = kwargs.get("dtype"), kwargs.get("collections")
    kwargs |= {
        "collections": [],
        "use_resource": True,
        "caching_device": None,
        "distribute_strategy": strategy,
    }
    kwargs["aggregation"] = kwargs.get("aggregation") or VariableAggregation.NONE

    def first_value() -> Any:
        return reductions.from_chief(convert(given() if callable(given) else given, dtype), extended._workers)

    is_symbolic = is_tensor(given) and getattr(getattr(given, "graph", None), "building_function", False)
    if extended._workers > 1 and not is_symbolic:
        kwargs["initial_value"] = first_value
    with contexts.entered(contexts.Mode(strategy)):
        for index, device in enumerate(extended.worker_devices):
            with scopes.colocate_with(None, ignore_existing=True), scopes.device(device):
                copies.append(create(**kwargs))
            first = copies[0]
            if not first._in_graph_mode:
                copies[-1]._device = device
                if not index and extended._workers > 1 and is_symbolic:
                    with scopes.init_scope():
                        first.assign(reductions.from_chief(first.value(), extended._workers))
            kwargs["name"] = f"{first._shared_name}/replica_{index + 1}/"
            kwargs["initial_value"] = first.initializer.inputs[1] if first._in_graph_mode else first.value
        with scopes.init_scope():
            kind = (
                SyncOnReadVariable if synchronization is VariableSynchronization.ON_READ else MirroredVariable
            )
            whole = kind(strategy, copies)
            _collect(whole, collection_keys(keys, whole.trainable))
    return whole


def _collect(whole: Any, keys: Sequence[Any]) -> None:
    if GraphKeys.METRIC_VARIABLES in keys:
        whole._is_metric = True
    if whole._in_graph_mode:
        trainable = scopes.get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        trainable[:] = [each for each in trainable if not any(each is part for part in whole.values)]
        scopes.add_to_collections(keys, whole)
    elif GraphKeys.GLOBAL_STEP in keys:
        scopes.add_to_collection(GraphKeys.GLOBAL_STEP, whole)
