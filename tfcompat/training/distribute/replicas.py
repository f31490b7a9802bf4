"""Calls a function once for each replica. Threads let the calls pause at `merge_call`; one runs at a time."""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import re
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tfcompat.builders import array, state
from tfcompat.builders.state.variable_scopes import get_variable_scope_store
from tfcompat.framework import context, nest, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor_or_composite
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.tracing.autograph import conversion
from tfcompat.tracing.tape import GradientTape
from tfcompat.training.distribute import contexts, values
from tfcompat.training.summaries import resource_writers


class ReplicaContext:
    """`options` choose how replicas communicate, which cannot change a result."""

    def __init__(self, strategy: Any, replica_id_in_sync_group: int = 0) -> None:
        self.strategy, self._replica_id = strategy, replica_id_in_sync_group
        self._thread: _Replica | None = None

    num_replicas_in_sync = num_towers = property(lambda self: self.strategy.num_replicas_in_sync)
    distribution_strategy = property(lambda self: self.strategy)
    tower_id = property(lambda self: self._replica_id)
    device = property(lambda self: self.devices[0])

    @property
    def replica_id_in_sync_group(self) -> Any:
        is_default = self is contexts.default_mode().replica_context
        return self._replica_id if is_default else constant(self._replica_id)

    @property
    def devices(self) -> tuple[str, ...]:
        extended = self.strategy.extended
        return (extended._devices[self._replica_id - extended._first_replica],)

    def merge_call(self, merge_fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        return self._merge(conversion.converted_if_enabled(merge_fn), args, kwargs or {})

    def _merge(self, merge_fn: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if self._thread is None:
            with contexts.entered(contexts.Mode(self.strategy)):
                return merge_fn(self.strategy, *args, **kwargs)
        if contexts.get_replica_context() is not self:
            raise RuntimeError("merge_call must be called in the replica that the context belongs to.")
        return self._thread.pause(merge_fn, args, kwargs)

    def _combined(self, value: Any, combine: Callable[[list[Any]], list[Any]]) -> Any:
        flat = [convert_to_tensor_or_composite(x) for x in nest.flatten(value)]
        if self.num_replicas_in_sync > 1:
            # A tensor that all the replicas share still counts once for each.
            own = [x if isinstance(x, IndexedSlices) else array.identity(x) for x in flat]
            flat = self._merge(lambda _, given: combine(given), (own,), {})
        return nest.pack_sequence_as(value, flat)

    def all_reduce(self, reduce_op: Any, value: Any, options: Any = None) -> Any:
        how = contexts.as_reduce_op(reduce_op)
        return self._exchanged(value, functools.partial(self.strategy.extended._reduce, how), how)

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        if any(isinstance(x, IndexedSlices) for x in nest.flatten(value)):
            raise NotImplementedError("all_gather does not support IndexedSlices")
        return self._exchanged(value, lambda given: self.strategy.gather(given, axis), axis)

    def _exchanged(self, value: Any, combine: Callable[[list[Any]], list[Any]], how: Any) -> Any:
        """The gradient of an exchange is an exchange: each replica's input reaches every replica's loss."""
        flat = [convert_to_tensor_or_composite(x) for x in nest.flatten(value)]
        results = self._combined(flat, combine)
        if self.num_replicas_in_sync > 1:
            results = [
                self._with_gradient(x, y, how)
                if not isinstance(x, IndexedSlices) and x.dtype.is_floating
                else y
                for x, y in zip(flat, results, strict=True)
            ]
        return nest.pack_sequence_as(value, results)

    def _with_gradient(self, given: Any, result: Any, how: Any) -> Any:
        from tfcompat.builders.gradients import custom_gradient

        def backward(grad: Any) -> Any:
            if isinstance(how, contexts.ReduceOp):
                return self.all_reduce(how, grad)
            total, size = self.all_reduce("SUM", grad), array.shape(given)[how]
            sizes = self.all_gather(array.reshape(size, [1]), 0)
            return array.split(total, sizes, how, self.num_replicas_in_sync)[self._replica_id]

        fixed = array.stop_gradient(result)
        return custom_gradient(lambda _: (array.identity(fixed), backward))(given)


class _Merge(NamedTuple):
    function: Callable[..., Any]
    args: Any
    kwargs: Any
    name_scope: str
    variable_scope: Any
    controls: Sequence[Any]


class _Abandoned(BaseException):
    """Unwinds a paused replica after another has failed."""


def _thread_state() -> list[tuple[Any, dict[str, Any]]]:
    """Copies of the scopes that are open in this thread."""
    graphs = {*context.local.graphs, get_default_graph()}
    holders = [*context.inherited, *[graph.scopes for graph in graphs], get_variable_scope_store()]
    return [
        (holder, {k: copy.copy(v) if isinstance(v, list | dict) else v for k, v in vars(holder).items()})
        for holder in holders
    ]


class _Replica(threading.Thread):
    def __init__(
        self, strategy: Any, index: int, task: Callable[[], Any], made: dict[str, list[Any]]
    ) -> None:
        super().__init__(name=f"replica_{index}", daemon=True)
        self._strategy, self._index, self._task, self._made = strategy, index, task, made
        self._taken: collections.Counter[str] = collections.Counter()
        self._state, self._body = _thread_state(), _current_body()
        self._may_run, self._has_paused = threading.Semaphore(0), threading.Semaphore(0)
        self.merge: _Merge | None = None
        self.answer: Any = None  # What the pending merge returns, or in the end the task.
        self.error: BaseException | None = None
        self.is_abandoned = False
        self.start()

    def advance(self) -> None:
        """Lets it run to its next merge or its end. Only the first replica's summaries count."""
        summaries = scopes.get_collection_ref(GraphKeys.SUMMARIES)
        count = len(summaries)
        self._may_run.release()
        self._has_paused.acquire()
        if self._index:
            del summaries[count:]
        if self.error is not None:
            raise self.error

    def abandon(self) -> None:
        self.is_abandoned = True
        self._may_run.release()

    def _wait(self) -> None:
        if not self.is_abandoned:
            self._may_run.acquire()
        if self.is_abandoned:
            raise _Abandoned

    def pause(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if _current_body() is not self._body:
            raise RuntimeError(
                "`merge_call` was called inside a tf.function, a cond or a loop that one replica began."
                " Replicas cannot meet there: aggregate gradients and update mirrored variables outside it."
            )
        controls = () if context.executing_eagerly() else get_default_graph().scopes.controls
        self.merge = _Merge(
            function, args, kwargs, scopes.get_name_scope(), state.get_variable_scope(), controls
        )
        self._has_paused.release()
        self._wait()
        self.merge = None
        return self.answer

    def _shared_variable(self, create: Callable[..., Any], **kwargs: Any) -> Any:
        """Later replicas get the variables that the first made. Their layers' names have higher numbers."""
        name = re.sub(r"_\d+(?=/|$)", "", kwargs.get("name") or "Variable")
        made = self._made.setdefault(name, [])
        if not self._index:
            made.append(create(**kwargs))
        elif self._taken[name] == len(made):
            raise RuntimeError(
                f"Replica {self._index} creates the variable '{name}', which the first did not."
            )
        self._taken[name] += 1
        return made[self._taken[name] - 1] if self._index else made[-1]

    def _enter(self, stack: contextlib.ExitStack) -> None:
        for holder, settings in self._state:
            vars(holder).update(settings)
        # A tape around the replicas would give a gradient for one copy of a variable alone.
        context.local.tapes = [tape for tape in context.local.tapes if not isinstance(tape, GradientTape)]
        extended, store = self._strategy.extended, get_variable_scope_store()
        replica = ReplicaContext(self._strategy, extended._first_replica + self._index)
        replica._thread = self
        stack.enter_context(contexts.entered(contexts.Mode(self._strategy, replica, self._index)))
        stack.enter_context(scopes.device(extended.worker_devices[self._index]))
        stack.enter_context(state.variable_creator_scope(self._shared_variable))
        if self._index:
            stack.enter_context(scopes.name_scope(f"replica_{self._index}"))
            resource_writers.defaults.is_recording = False
            store.current_scope = copy.copy(store.current_scope)
            if not store.current_scope.reuse:
                store.current_scope.reuse_variables()

    def run(self) -> None:
        try:
            self._wait()
            with contextlib.ExitStack() as stack:
                self._enter(stack)
                self.answer = self._task()
        except BaseException as error:
            self.error = error
        self._has_paused.release()


def _current_body() -> Any:
    return None if context.executing_eagerly() else get_default_graph().scopes.body


def _merged(strategy: Any, merges: Sequence[_Merge]) -> Any:
    first, store = merges[0], get_variable_scope_store()
    args, kwargs = (
        values.regroup(column) for column in zip(*[(x.args, x.kwargs) for x in merges], strict=True)
    )
    before, store.current_scope = store.current_scope, first.variable_scope
    try:
        with scopes.name_scope(first.name_scope and f"{first.name_scope}/"):
            with scopes.control_dependencies([op for merge in merges for op in merge.controls]):
                return first.function(strategy, *args, **kwargs)
    finally:
        store.current_scope = before


def call_for_each(strategy: Any, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """The caller is in the strategy's cross-replica context."""
    made: dict[str, list[Any]] = {}
    replicas: list[_Replica] = []
    try:
        for index in range(len(strategy.extended.worker_devices)):
            own_args, own_kwargs = values.select_replica(index, (args, kwargs))
            replicas.append(
                _Replica(strategy, index, functools.partial(function, *own_args, **own_kwargs), made)
            )
        while True:
            for replica in replicas:
                replica.advance()
            merges = [replica.merge for replica in replicas if replica.merge]
            if not merges:
                return values.regroup([replica.answer for replica in replicas])
            if len(merges) < len(replicas):
                raise RuntimeError(
                    "Some replicas made a different number of replica_context().merge_call() calls."
                )
            answer = _merged(strategy, merges)
            for index, replica in enumerate(replicas):
                replica.answer = values.select_replica(index, answer)
    finally:
        for replica in replicas:
            replica.abandon()
