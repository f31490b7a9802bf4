"""`strategy.extended`: the devices, and the steps that strategies and optimizers are built from."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfcompat.builders import array, control, state
from tfcompat.framework import context, nest, scopes
from tfcompat.framework.devices import DeviceSpec
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import is_tensor
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1
from tfcompat.tracing.autograph import conversion
from tfcompat.tracing.function import Function, functions_run_eagerly
from tfcompat.training import strategy as plain
from tfcompat.training.distribute import contexts, reductions, replicas, values, variables
from tfcompat.training.distribute.contexts import Mode
from tfcompat.training.distribute.updates import ReplicatedUpdates

_FIRST_CPU = DeviceSpec.from_string("/job:localhost/replica:0/task:0/device:CPU:0")


def full_name(device: Any) -> str:
    name = getattr(device, "name", device)
    if not isinstance(name, str):
        raise TypeError(f"A device is named by a string, not {device!r}")
    spec = DeviceSpec.from_string(name if name.startswith("/") else f"/{name}")
    return _FIRST_CPU.make_merged_spec(spec).to_string()


class StrategyExtended:
    """With one replica in all, variables are plain and `run` calls its function once."""

    experimental_require_static_shapes = False
    experimental_should_init = True

    def __init__(
        self, container_strategy: Any, devices: Sequence[Any] = ("",), worker: int = 0, workers: int = 1
    ) -> None:
        self._strategy, self._devices = container_strategy, tuple(map(full_name, devices))
        if len(set(self._devices)) < len(self._devices):
            raise ValueError(f"No duplicates allowed in `devices` argument: {list(devices)}")
        self._worker, self._workers = worker, workers
        self._first_replica = worker * len(self._devices)
        self._num_replicas_in_sync = workers * len(self._devices)
        self._is_replicated = self._num_replicas_in_sync > 1
        self._updates = ReplicatedUpdates(self) if self._is_replicated else plain.Strategy()
        self._creator = functools.partial(variables.create_variable, container_strategy)

    should_checkpoint = should_save_summary = property(lambda self: self._worker == 0)
    experimental_between_graph = property(lambda self: self._workers > 1)
    worker_devices_by_replica = property(lambda self: [[device] for device in self.worker_devices])
    _task_id = property(lambda self: getattr(self._strategy.cluster_resolver, "task_id", None))
    _global_batch_size = True

    def _container_strategy(self) -> Any:
        return self._strategy

    @property
    def worker_devices(self) -> tuple[str, ...]:
        if self._strategy is contexts.default_mode().strategy:
            raise RuntimeError("The default tf.distribute.Strategy has no list of devices.")
        return self._devices

    parameter_devices = worker_devices

    def non_slot_devices(self, var_list: Any) -> tuple[str, ...]:
        return self._devices

    def _in_multi_worker_mode(self) -> bool:
        return self._workers > 1

    def _use_merge_call(self) -> bool:
        return self._is_replicated

    # Variables

    @contextlib.contextmanager
    def _across_replicas(self) -> Iterator[None]:
        creators = context.local.variable_creators
        with contextlib.ExitStack() as stack:
            stack.enter_context(contexts.entered(Mode(self._strategy)))
            if self._is_replicated and self._creator not in creators:
                stack.enter_context(state.variable_creator_scope(self._creator))
            yield

    def colocate_vars_with(self, colocate_with_variable: Any) -> Any:
        """Every distributed variable has a copy on every device."""
        if self._is_replicated and contexts.get_strategy() is not self._strategy:
            return self._across_replicas()
        return contextlib.nullcontext()

    def variable_created_in_scope(self, v: Any) -> bool:
        return not self._is_replicated or v._distribute_strategy is self._strategy

    def value_container(self, value: Any) -> Any:
        return values.container_of(value)

    def read_var(self, replica_local_var: Any) -> Any:
        with contexts.entered(Mode(self._strategy)):
            return array.identity(replica_local_var)

    # Replicas

    def call_for_each_replica(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not self._is_replicated:
            args, kwargs = values.select_replica(0, (args, kwargs))
            with contexts.entered(Mode(self._strategy, replicas.ReplicaContext(self._strategy), 0)):
                return fn(*args, **kwargs)
        contexts.require_cross_replica(self._strategy, "Running the replicas")
        with self._strategy.scope():
            if isinstance(fn, Function):
                return self._around_replicas(fn)(*args, **kwargs)
            result = replicas.call_for_each(self._strategy, fn, args, kwargs)
        return nest.map_structure(_as_one_op, result) if scopes.inside_function() else result

    def _around_replicas(self, function: Function) -> Callable[..., Any]:
        """Replicas cannot meet inside traces of their own, so one trace holds them all."""

        def replica(*args: Any, **kwargs: Any) -> Any:
            bound = inspect.BoundArguments(function._signature, function._bind(args, kwargs))  # type: ignore[arg-type]
            body = function._python_function
            with conversion.enabled(function._autograph):
                return conversion.converted_if_enabled(body)(*bound.args, **bound.kwargs)

        def whole(*args: Any, **kwargs: Any) -> Any:
            return self.call_for_each_replica(replica, args, kwargs)

        if not context.executing_eagerly() or functions_run_eagerly():
            return whole
        wrappers = vars(function).setdefault("_around_replicas", {})
        if self not in wrappers:
            wrappers[self] = Function(
                whole, function._name, autograph=False, reduce_retracing=function._relaxes
            )
        return wrappers[self]

    # Reductions. `options` choose how replicas communicate, which cannot change a result.

    def _reduce(self, reduce_op: Any, given: Sequence[Any]) -> list[Any]:
        return reductions.reduced(contexts.as_reduce_op(reduce_op), given, len(self._devices), self._workers)

    def broadcast_to(self, tensor: Any, destinations: Any) -> Any:
        if len(self._devices) == 1 or isinstance(destinations, str) or isinstance(tensor, int | float):
            return tensor
        return values.Mirrored([tensor] * len(self._devices))

    def reduce_to(self, reduce_op: Any, value: Any, destinations: Any, options: Any = None) -> Any:
        return self.batch_reduce_to(reduce_op, [(value, destinations)])[0]

    def batch_reduce_to(self, reduce_op: Any, value_destination_pairs: Any, options: Any = None) -> list[Any]:
        contexts.require_cross_replica(self._strategy, "A reduction")
        pairs = list(value_destination_pairs)
        totals = self._reduce(reduce_op, [value for value, _ in pairs])
        return [self.broadcast_to(total, place) for total, (_, place) in zip(totals, pairs, strict=True)]

    # Updates

    def update(
        self, var: Any, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, group: bool = True
    ) -> Any:
        now = contexts.mode()
        if self._is_replicated and now.strategy is self._strategy and now.replica_context is not None:
            return now.replica_context._merge(
                lambda _, *given, **named: self.update(var, fn, given, named, group), args, kwargs or {}
            )
        fn = conversion.converted_if_enabled(fn)
        if not values.is_variable(var):
            return self._beside([None], lambda _, *a, **k: fn(var, *a, **k), args, kwargs, group)
        copies = range(len(var.values)) if now.copy is None else [now.copy]
        return self._beside(copies, lambda i, *a, **k: fn(var.values[i], *a, **k), args, kwargs, group)

    def update_non_slot(
        self,
        colocate_with: Any,
        fn: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        group: bool = True,
    ) -> Any:
        copies, fn = range(len(self._devices)), conversion.converted_if_enabled(fn)
        return self._beside(
            copies if self._is_replicated else [None], lambda _, *a, **k: fn(*a, **k), args, kwargs, group
        )

    def _beside(
        self, copies: Sequence[int | None], function: Callable[..., Any], args: Any, kwargs: Any, group: bool
    ) -> Any:
        """Calls `function(copy, ...)` on each copy's device, or for None once, where we are."""
        results = []
        for copy in copies:
            own_args, own_kwargs = values.select_replica(copy or 0, (args, kwargs or {}))
            with contextlib.ExitStack() as stack:
                if copy is not None:
                    stack.enter_context(contexts.entered(Mode(self._strategy, None, copy)))
                    stack.enter_context(scopes.device(self._devices[copy]))
                    stack.enter_context(scopes.name_scope(f"update_{copy}"))
                results.append(function(copy, *own_args, **own_kwargs))
        if group:
            return values.regroup(results, _grouped)
        return nest.map_structure(lambda *parts: parts, *results)

    def experimental_make_numpy_dataset(self, numpy_input: Any, session: Any = None) -> Any:
        """Arrays need no variables to stay out of the compiled functions, so `session` has nothing to run."""
        return DatasetV1.from_tensor_slices(numpy_input)


def _grouped(parts: Sequence[Any]) -> Any:
    """Whoever uses one part of an update's result makes all of them run."""
    if all(isinstance(part, Operation) for part in parts):
        return control.group(*parts)
    if context.executing_eagerly() or not all(map(is_tensor, parts)):
        return values.Mirrored(parts)
    tensors = [array.identity(part) for part in parts]
    with scopes.control_dependencies(tensors):
        return values.Mirrored([array.identity(tensor) for tensor in tensors])


def _as_one_op(value: Any) -> Any:
    """A function may return an op, but not inside a composite."""
    is_ops = isinstance(value, values.PerReplica) and all(isinstance(x, Operation) for x in value.values)
    return control.group(*value.values) if is_ops else value
