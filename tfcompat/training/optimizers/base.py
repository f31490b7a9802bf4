"""The base class of optimizers. Its underscored methods are TensorFlow's interface for subclasses."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeVar

from tfcompat.builders import array, control, math, state
from tfcompat.builders import gradients as differentiation
from tfcompat.framework import context, dtypes, nest
from tfcompat.framework.conversion import convert_to_tensor, convert_to_tensor_or_composite
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import (
    control_dependencies,
    get_collection,
    get_collection_ref,
    init_scope,
    name_scope,
)
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.trackable.base import Trackable, TrackableReference
from tfcompat.tracing.tape import GradientTape
from tfcompat.training import slots, strategy

F = TypeVar("F", bound=Callable[..., Any])
Pairs = Sequence[tuple[Any, Any]]


def takes_repeats(repeats: Literal["sum", "zero"] | Callable[[Any], Any]) -> Callable[[F], F]:
    """Marks a sparse method that is right for the output of `SumRepeatedRows`, which keeps shapes fixed.

    A method that hands the gradient on gives a function from the optimizer to the method that gets it.
    An override loses the mark, and so gets unique indices as it does in TensorFlow.
    """

    def mark(method: F) -> F:
        vars(method)["repeats"] = repeats
        return method

    return mark


def _deduplicate_indexed_slices(values: Any, indices: Any) -> tuple[Any, Any]:
    ids, positions = array.unique(indices)
    return math.unsorted_segment_sum(values, positions, array.shape(ids)[0]), ids


def _graph_of(variable: Any) -> Any:
    """None for a variable that was made in eager mode."""
    try:
        return variable.op.graph
    except AttributeError:
        return None


def _var_key(var: Any) -> Any:
    if hasattr(var, "_distributed_container"):  # The copies of a variable share their slots.
        var = var._distributed_container()
    graph = _graph_of(var)
    return var._unique_id if graph is None else (graph, var.op.name)


def _require_optimizable(var: Any) -> None:
    if not isinstance(var, state.VariableV2 | Tensor):
        raise NotImplementedError(f"Trying to optimize unsupported type {type(var).__name__}: {var!r}")


def _as_gradient(grad: Any) -> Any:
    if grad is None or isinstance(grad, IndexedSlices):
        return grad
    try:
        converted = convert_to_tensor_or_composite(grad)
    except TypeError:
        converted = None
    if not isinstance(converted, Tensor):
        raise TypeError(f"Gradient must be convertible to a Tensor or IndexedSlices, or None: {grad!r}")
    return converted


class Optimizer(Trackable):
    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking, self._name = use_locking, name
        self._slots: dict[str, dict[Any, Any]] = {}
        self._non_slot_dict: dict[tuple[str, Any], Any] = {}

    def get_name(self) -> str:
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Any:
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        if all(grad is None for grad, _ in pairs):
            raise ValueError(
                f"No gradients provided for any variable: the loss {loss} does not depend on the variables"
                f" {[str(var) for _, var in pairs]} through ops that have gradients."
            )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        if callable(loss):
            with GradientTape() as tape:
                tape.watch([] if var_list is None else var_list)
                value = self._scale_loss(loss())
            var_list = nest.flatten(tape.watched_variables() if var_list is None else var_list)
            with control_dependencies([value]):
                return list(zip(tape.gradient(value, var_list, grad_loss), var_list, strict=True))
        if context.executing_eagerly():
            raise RuntimeError("`loss` should be a function when eager execution is enabled.")
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(
                f"gate_gradients must be Optimizer.GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients!r}"
            )
        loss = self._scale_loss(loss)
        self._assert_valid_dtypes([loss] if grad_loss is None else [loss, grad_loss])
        if var_list is None:
            var_list = state.trainable_variables() + get_collection(GraphKeys.TRAINABLE_RESOURCE_VARIABLES)
        var_list = nest.flatten(var_list)
        if not var_list:
            raise ValueError("No variables to optimize.")
        for var in var_list:
            _require_optimizable(var)
        grads = differentiation.gradients(
            loss,
            var_list,
            grad_ys=grad_loss,
            gate_gradients=gate_gradients == self.GATE_OP,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
        )
        if gate_gradients == self.GATE_GRAPH:
            grads = control.tuple(grads)
        pairs = list(zip(grads, var_list, strict=True))
        self._assert_valid_dtypes([v for g, v in pairs if g is not None and v.dtype != dtypes.resource])
        return pairs

    @staticmethod
    def _scale_loss(loss_value: Any) -> Any:
        return strategy.current().scale_loss(loss_value)

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        given = [(_as_gradient(grad), var) for grad, var in grads_and_vars]
        if not given:
            raise ValueError("No variables provided.")
        for _, var in given:
            _require_optimizable(var)
        pairs = [(grad, var) for grad, var in given if grad is not None]
        if not pairs:
            raise ValueError(f"No gradients provided for any variable: {[str(var) for _, var in given]}.")
        apply = functools.partial(self.__apply, global_step=global_step, name=name)
        return strategy.current().merge_gradients(apply, pairs)

    # Our own helpers have mangled names, so that a subclass cannot override one by accident.

    def __apply(self, pairs: Pairs, global_step: Any, name: str | None) -> Any:
        replicas, eager = strategy.current(), context.executing_eagerly()
        for _, var in pairs:
            if isinstance(var, Tensor):
                raise NotImplementedError(f"Trying to update a Tensor, which is not a variable: {var!r}")
        with init_scope():
            self._create_slots([var for _, var in pairs])
        with name_scope(name, self._name) as scope:
            self._prepare()
            updates = []
            for grad, var in pairs:
                with name_scope("update_" + ("" if eager or _graph_of(var) is None else var.op.name)):
                    updates.append(replicas.update(var, self.__update, grad))
            step = replicas.finish(self._finish, updates, scope if global_step is None else "update")
            if global_step is not None:
                with control_dependencies([step]):
                    step = replicas.update(global_step, _count_step, replicas.node_name(scope))
        if not eager:
            step = step.op if isinstance(step, Tensor) else step
            train_ops = get_collection_ref(GraphKeys.TRAIN_OP)
            if step not in train_ops:
                train_ops.append(step)
        return step

    def __update(self, var: Any, grad: Any) -> Any:
        resource = state.is_resource_variable(var)
        if isinstance(grad, IndexedSlices):
            if var.constraint is not None:
                raise RuntimeError("Cannot use a constraint function on a sparse variable.")
            if resource:
                return self._resource_apply_sparse_duplicate_indices(grad.values, var, grad.indices)
            return self._apply_sparse_duplicate_indices(grad, var)
        update = self._resource_apply_dense(grad, var) if resource else self._apply_dense(grad, var)
        if var.constraint is None:
            return update
        with control_dependencies([update]):
            return var.assign(var.constraint(var))

    def __sum_repeats(self, method: Any, values: Any, indices: Any) -> tuple[Any, Any]:
        repeats = getattr(method, "repeats", None)
        while callable(repeats):
            repeats = getattr(repeats(self), "repeats", None)
        if repeats is None or context.executing_eagerly():
            return _deduplicate_indexed_slices(values, indices)
        return raw.SumRepeatedRows(values, indices, repeats=repeats)

    # What subclasses define

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        """Makes whatever state the updates of these variables need."""

    def _prepare(self) -> None:
        """Makes the tensors that all updates of one step share."""

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _apply_dense")

    def _resource_apply_dense(self, grad: Any, handle: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_dense")

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _apply_sparse")

    def _resource_apply_sparse(self, grad: Any, handle: Any, indices: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_sparse")

    def _apply_sparse_duplicate_indices(self, grad: Any, var: Any) -> Any:
        values, indices = self.__sum_repeats(self._apply_sparse, grad.values, grad.indices)
        return self._apply_sparse(IndexedSlices(values, indices, grad.dense_shape), var)

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, handle: Any, indices: Any) -> Any:
        values, indices = self.__sum_repeats(self._resource_apply_sparse, grad, indices)
        return self._resource_apply_sparse(values, handle, indices)

    def _finish(self, update_ops: Sequence[Any], name_scope: str) -> Any:
        return control.group(*update_ops, name=name_scope)

    def _valid_dtypes(self) -> set[Any]:
        return {dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64}

    def _assert_valid_dtypes(self, tensors: Iterable[Any]) -> None:
        valid = self._valid_dtypes()
        for tensor in tensors:
            if tensor.dtype.base_dtype not in valid:
                names = sorted(dtype.name for dtype in valid)
                raise ValueError(
                    f"Invalid type {tensor.dtype.base_dtype!r} for {tensor.name}, expected: {names}."
                )

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    # State

    def get_slot(self, var: Any, name: str) -> Any:
        held = self._slots.get(name)
        return held.get(_var_key(var)) if held else None

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[Any]:
        """The optimizer's own variables in the default graph, sorted by name."""
        every = [*self._non_slot_variables(), *(v for held in self._slots.values() for v in held.values())]
        here = (None, get_default_graph())
        return sorted((v for v in every if _graph_of(v) in here), key=lambda v: v.name)

    def _slot_dict(self, slot_name: str) -> dict[Any, Any]:
        return self._slots.setdefault(slot_name, {})

    def __slot(self, var: Any, slot_name: str, create: Callable[..., Any], *args: Any) -> Any:
        held, key = self._slot_dict(slot_name), _var_key(var)
        if key not in held:
            held[key] = create(var, *args)
            self._handle_deferred_dependencies((slot_name, key), held[key])
        return held[key]

    def _get_or_make_slot(self, var: Any, val: Any, slot_name: str, op_name: str) -> Any:
        return self.__slot(var, slot_name, slots.create_slot, val, op_name)

    def _get_or_make_slot_with_initializer(
        self, var: Any, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Any:
        return self.__slot(
            var, slot_name, slots.create_slot_with_initializer, initializer, shape, dtype, op_name
        )

    def _zeros_slot(self, var: Any, slot_name: str, op_name: str) -> Any:
        return self.__slot(var, slot_name, slots.create_zeros_slot, op_name)

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Any) -> Any:
        key = (name, None if context.executing_eagerly() else colocate_with.graph)
        if key not in self._non_slot_dict:
            with strategy.current().colocate_vars_with(colocate_with):
                self._non_slot_dict[key] = state.VariableV1(
                    initial_value,
                    name=name,
                    trainable=False,
                    use_resource=state.is_resource_variable(colocate_with),
                )
            self._handle_deferred_dependencies(name, self._non_slot_dict[key])
        return self._non_slot_dict[key]

    def _get_non_slot_variable(self, name: str, graph: Any = None) -> Any:
        return self._non_slot_dict.get((name, graph))

    def _non_slot_variables(self) -> Iterable[Any]:
        return self._non_slot_dict.values()

    # Object checkpoints

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        """An optimizer may serve several graphs; a checkpoint holds the variables of the default one."""
        here = None if context.executing_eagerly() else get_default_graph()
        own = {name: v for (name, graph), v in getattr(self, "_non_slot_dict", {}).items() if graph is here}
        return super()._checkpoint_dependencies + [
            TrackableReference(name, own[name]) for name in sorted(own)
        ]

    def _lookup_dependency(self, name: str, cached_dependencies: Any = None) -> Any:
        return dict(self._checkpoint_dependencies).get(name)

    def _create_or_restore_slot_variable(
        self, slot_variable_position: Any, slot_name: str, variable: Any
    ) -> None:
        """In a graph a slot waits until it is needed, since making it here would add nodes."""
        slot, stored = self.get_slot(variable, slot_name), slot_variable_position.variable_spec()
        if slot is None and stored is not None and context.executing_eagerly():
            slot = self._get_or_make_slot(
                variable, array.zeros(stored.shape, stored.dtype), slot_name, self._name
            )
        if slot is None:
            waiting = self._deferred_dependencies.setdefault((slot_name, _var_key(variable)), [])
            waiting.append(slot_variable_position)
        else:
            slot_variable_position.restore(slot)


def _count_step(global_step: Any, name: str) -> Any:
    if state.is_resource_variable(global_step):
        return raw.AssignAddVariableOp(global_step.handle, convert_to_tensor(1, global_step.dtype), name=name)
    return state.assign_add(global_step, 1, name=name)
