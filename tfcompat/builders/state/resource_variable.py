"""Variables behind a handle. Each use reads a snapshot; they work in graphs and in eager mode."""

from __future__ import annotations

import contextlib
import itertools
from typing import Any, NoReturn

import numpy as np

from tfcompat.builders.state import initial_values, options
from tfcompat.builders.state.base import VariableV1
from tfcompat.framework import context, dtypes, recording, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.specs import Spec
from tfcompat.runtime import eager

_serial_numbers, _creations = itertools.count(), itertools.count()


def variable_accessed(variable: Any) -> None:
    if context.local.tapes:
        for tape in recording.open_tapes():
            tape.watch_variable(variable)


def is_resource_variable(var: Any) -> bool:
    return isinstance(var, BaseResourceVariable) or hasattr(var, "_should_act_as_resource_variable")


def shape_safe_assign_variable_handle(handle: Any, shape: Any, value: Any, name: str | None = None) -> Any:
    value = convert(value)
    shape.assert_is_compatible_with(value.shape)
    return raw.AssignVariableOp(handle, value, name=name)


def _new_handle(scope: str, shape: Any, dtype: Any) -> tuple[Any, dict[str, Any]]:
    """A handle, and the arguments of `BaseResourceVariable` that go with it."""
    name = scope[:-1]
    # Eager names need not differ, and two variables must not share a cell.
    shared_name = f"{name}_{next(_serial_numbers)}" if context.executing_eagerly() else name
    with initial_values.placed_with(name, keep_device=True):
        handle = raw.VarHandleOp(shape=shape, dtype=dtype, shared_name=shared_name, name=scope)
    handle.content = Spec(dtypes.as_dtype(dtype).base_dtype, as_shape(shape).sizes)
    return handle, {"handle_name": name, "unique_id": shared_name, "shape": shape, "dtype": dtype}


class EagerResourceDeleter:
    """Frees a resource when the last object that holds this is dropped."""

    def __init__(self, handle: Any, handle_device: str) -> None:
        self._cells, self._key = eager.store.cells, handle.value.key

    def __del__(self) -> None:
        # The collector calls this at any moment, even inside NumPy, where running an op can crash Python.
        self._cells.pop(self._key, None)


class BaseResourceVariable(VariableV1):
    """A variable around a handle that already exists."""

    _handle_deleter: EagerResourceDeleter | None = None

    handle = property(lambda self: self._handle)
    dtype = property(lambda self: self._dtype)
    shape = property(lambda self: self._shape)
    name = property(lambda self: self._handle_name)
    op = property(lambda self: self._handle.op)
    graph = property(lambda self: self._handle.graph)
    _device = ""  # An eager handle has no device of its own.
    device = property(lambda self: self._device or self._handle.device)

    def __init__(
        self,
        trainable: bool | None = None,
        shape: Any = None,
        dtype: Any = None,
        handle: Any = None,
        constraint: Any = None,
        synchronization: Any = None,
        aggregation: Any = None,
        distribute_strategy: Any = None,
        name: str | None = None,
        unique_id: str | None = None,
        handle_name: str | None = None,
        graph_element: Any = None,
        initial_value: Any = None,
        initializer_op: Any = None,
        is_initialized_op: Any = None,
        cached_value: Any = None,
        save_slice_info: Any = None,
        handle_deleter: Any = None,
        **unused_kwargs: Any,
    ) -> None:
        self._set_options(trainable, synchronization, aggregation, constraint, name)
        self._in_graph_mode = not scopes.executing_eagerly_outside_functions()
        self._handle, self._handle_name, self._unique_id = handle, f"{handle_name or 'Variable'}:0", unique_id
        self._creation_order = next(_creations)
        self._shape, self._dtype = as_shape(shape), dtypes.as_dtype(dtype).base_dtype
        self._graph_element, self._cached_value = graph_element, cached_value
        self._initial_value, self._initializer_op = initial_value, initializer_op
        self._is_initialized_op, self._save_slice_info = is_initialized_op, save_slice_info
        self._distribute_strategy = distribute_strategy
        self._graph_key = get_default_graph()._graph_key
        if not self._in_graph_mode:
            self._handle_deleter = handle_deleter or EagerResourceDeleter(handle, handle.device)

    def __del__(self) -> None:
        self._handle_deleter = None

    # Reading

    @property
    def create(self) -> Any:
        if not self._in_graph_mode:
            raise RuntimeError("Calling create is not supported when eager execution is enabled.")
        return self._initializer_op

    def _as_graph_element(self) -> Any:
        return self._graph_element

    def _read_variable_op(self) -> Any:
        variable_accessed(self)
        return raw.ReadVariableOp(self._handle, dtype=self._dtype)

    def value(self) -> Any:
        if self._cached_value is not None:
            variable_accessed(self)
            return self._cached_value
        if not self._in_graph_mode:
            return self._read_variable_op()
        with scopes.colocate_with(None, ignore_existing=True), scopes.device(self._handle.device):
            return self._read_variable_op()

    def read_value(self) -> Any:
        with scopes.name_scope("Read"), scopes.device(self.device):
            value = self._read_variable_op()
        return raw.Identity(value)

    def sparse_read(self, indices: Any, name: str | None = None) -> Any:
        return self._gather("ResourceGather", indices, name or "Gather")

    def gather_nd(self, indices: Any, name: str | None = None) -> Any:
        return self._gather("ResourceGatherNd", indices, name or "GatherNd")

    def _gather(self, op_type: str, indices: Any, name: str) -> Any:
        variable_accessed(self)
        return raw.Identity(emit(op_type, self._handle, indices, dtype=self._dtype, name=name))

    def is_initialized(self, name: str | None = None) -> Any:
        return raw.VarIsInitializedOp(self._handle, name=name)

    def numpy(self) -> Any:
        if not context.executing_eagerly():
            raise NotImplementedError("numpy() is only available when eager execution is enabled.")
        return self.value().numpy()

    def set_shape(self, shape: Any) -> None:
        self._shape = self._shape.merge_with(shape)
        self._handle.content = Spec(self._dtype, self._shape.sizes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.numpy(), dtype)

    def __bool__(self) -> bool:
        return bool(self.value())

    def __int__(self) -> int:
        return int(self.value())

    def __float__(self) -> float:
        return float(self.value())

    def __complex__(self) -> complex:
        return complex(self.value())

    # Writing

    def _lazy_read(self, op: Any) -> Any:
        variable_accessed(self)
        return _UpdatedVariable(self, op)

    def _write(self, op_type: str, value: Any, name: str | None, read_value: bool) -> Any:
        with self._own_graph():
            value = convert(value, self._dtype)
            if op_type == "AssignVariableOp":
                self._shape.assert_is_compatible_with(value.shape)
            with self._after_cached_read():
                update = emit(op_type, self._handle, value, name=name)
            return self._lazy_read(update) if read_value else update

    def _own_graph(self) -> contextlib.AbstractContextManager[Any]:
        elsewhere = self._in_graph_mode and not scopes.inside_function()
        return self.graph.as_default() if elsewhere else contextlib.nullcontext()

    def _after_cached_read(self) -> contextlib.AbstractContextManager[Any]:
        return scopes.control_dependencies([] if self._cached_value is None else [self._cached_value])

    def assign(
        self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Writes to a resource are always whole, so `use_locking` changes nothing."""
        return self._write("AssignVariableOp", value, name, read_value)

    def assign_add(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("AssignAddVariableOp", delta, name, read_value)

    def assign_sub(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("AssignSubVariableOp", delta, name, read_value)

    def _scatter(self, op_type: str, indices: Any, updates: Any, use_locking: bool, name: str | None) -> Any:
        with self._own_graph():
            updates = convert(updates, self._dtype)
            return self._lazy_read(emit(f"Resource{op_type}", self._handle, indices, updates, name=name))

    def _strided_slice_assign(
        self, begin: Any, end: Any, strides: Any, value: Any, name: str | None, **masks: int
    ) -> Any:
        with self._own_graph():
            value = convert(value, self._dtype)
            return self._lazy_read(
                raw.ResourceStridedSliceAssign(self._handle, begin, end, strides, value, name=name, **masks)
            )

    def count_up_to(self, limit: int) -> Any:
        return raw.ResourceCountUpTo(self._handle, limit=limit, T=self._dtype)

    def _refuse_in_place(self, other: Any) -> NoReturn:
        raise RuntimeError(
            "An operator such as += would not change the variable. Use assign_add, assign_sub or assign"
            " to change it, or `x = variable + value` to get a new Tensor."
        )

    __iadd__ = __isub__ = __imul__ = __idiv__ = __itruediv__ = __ipow__ = _refuse_in_place

    # Saving and copying

    def to_proto(self, export_scope: str | None = None) -> Any:
        if context.executing_eagerly():
            raise RuntimeError("to_proto is not supported when eager execution is enabled.")
        snapshot = self._graph_element if self._cached_value is None else self._cached_value
        return self._proto(self._handle, snapshot, export_scope, is_resource=True)

    def _arguments_of_copy(self) -> dict[str, Any]:
        kept = ("trainable", "constraint", "dtype", "synchronization", "aggregation")
        return {"name": self._shared_name, **{key: getattr(self, key) for key in kept}}

    def __deepcopy__(self, memo: dict[Any, Any]) -> Any:
        if not context.executing_eagerly():
            raise NotImplementedError("__deepcopy__() is only available when eager execution is enabled.")
        return ResourceVariable(self.read_value(), **self._arguments_of_copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.numpy(), self._arguments_of_copy())


def _unpickle(value: Any, arguments: dict[str, Any]) -> ResourceVariable:
    return ResourceVariable(value, **arguments)


class ResourceVariable(BaseResourceVariable):
    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        dtype: Any = None,
        variable_def: Any = None,
        import_scope: str | None = None,
        constraint: Any = None,
        distribute_strategy: Any = None,
        synchronization: Any = None,
        aggregation: Any = None,
        shape: Any = None,
    ) -> None:
        """`validate_shape` has no effect, as in TensorFlow; `shape` is how to leave sizes open."""
        if variable_def:
            if initial_value is not None:
                raise ValueError("variable_def and initial_value are mutually exclusive.")
            self._init_from_proto(variable_def, import_scope)
            return
        self._set_options(trainable, synchronization, aggregation, constraint, name)
        keys = options.collection_keys(collections, self._trainable)
        with scopes.init_scope(), scopes.name_scope(name or "Variable", values=[initial_value]) as scope:
            with scopes.name_scope("Initializer"), initial_values.placed_with(scope[:-1]):
                value = initial_values.as_tensor(initial_value, dtype, scope)
            if shape is not None and not value.shape.is_compatible_with(shape):
                raise ValueError(
                    f"The initial value's shape ({value.shape}) is not compatible with the explicitly"
                    f" supplied `shape` argument ({shape})."
                )
            handle, arguments = _new_handle(scope, value.shape if shape is None else shape, value.dtype)
            super().__init__(
                self._trainable,
                handle=handle,
                constraint=constraint,
                synchronization=synchronization,
                aggregation=aggregation,
                distribute_strategy=distribute_strategy,
                **arguments,
            )
            self._caching_device = caching_device
            if self._in_graph_mode:
                self._add_nodes(value)
                scopes.add_to_collections(keys, self)
            else:
                raw.AssignVariableOp(handle, value)
                if GraphKeys.GLOBAL_STEP in keys:
                    scopes.add_to_collection(GraphKeys.GLOBAL_STEP, self)

    def _add_nodes(self, value: Any) -> None:
        self._initial_value = value
        with scopes.name_scope("IsInitialized"):
            self._is_initialized_op = self.is_initialized()
        with scopes.colocate_with(None, ignore_existing=True):
            with scopes.name_scope("Assign") as scope, scopes.device(self.device):
                value = initial_values.guarded(value, self._shared_name)
                self._initializer_op = raw.AssignVariableOp(self._handle, value, name=scope)
            with scopes.name_scope("Read"):
                with scopes.device(self.device):
                    self._graph_element = self._read_variable_op()
                if self._caching_device is not None:
                    with scopes.device(self._caching_device):
                        self._cached_value = raw.Identity(self._graph_element)

    def _init_from_proto(self, variable_def: Any, import_scope: str | None = None) -> None:
        if context.executing_eagerly():
            raise ValueError("A variable cannot be made from a variable_def when eager execution is enabled.")
        if not variable_def.is_resource:
            raise ValueError("Trying to restore Variable as ResourceVariable.")
        self._handle, snapshot = self._read_proto(variable_def, import_scope)
        attrs = self._handle.op.attrs
        self._shape, self._dtype = TensorShape.of(attrs["shape"]), attrs["dtype"]
        self._handle_name = self._unique_id = self._handle.name
        self._graph_key = self.graph._graph_key
        self._cached_value = None if snapshot.op.type == "ReadVariableOp" else snapshot
        while snapshot.op.type != "ReadVariableOp":
            snapshot = snapshot.op.inputs[0]
        self._graph_element = snapshot


class UninitializedVariable(BaseResourceVariable):
    """A variable with no initializer, which gets its value from an assignment or a checkpoint."""

    def __init__(
        self,
        trainable: bool | None = None,
        caching_device: Any = None,
        name: str | None = None,
        shape: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        with scopes.init_scope(), scopes.name_scope(name or "Variable") as scope:
            handle, arguments = _new_handle(scope, shape, dtype)
            super().__init__(trainable, handle=handle, **arguments, **kwargs)
            if self._in_graph_mode:
                with scopes.name_scope("Read"):
                    self._graph_element = self._read_variable_op()


def copy_to_graph_uninitialized(var: BaseResourceVariable) -> UninitializedVariable:
    """A variable like `var` in the default graph, without its value."""
    return UninitializedVariable(shape=var.shape, **var._arguments_of_copy())


class _UpdatedVariable(BaseResourceVariable):
    """What a write returns: the same variable, whose reads wait for that write."""

    op = property(lambda self: self._parent_op)

    def __init__(self, variable: BaseResourceVariable, parent_op: Any) -> None:
        shared = "_handle _handle_name _handle_deleter _unique_id _shape _dtype _in_graph_mode _graph_key"
        for key in shared.split():
            setattr(self, key, getattr(variable, key))
        self._set_options(variable.trainable, variable.synchronization, variable.aggregation, None, None)
        self._parent_op, self._cached_value = parent_op, None
        self._graph_element = None if parent_op is None else self._read_variable_op()

    @property
    def name(self) -> str:
        return "UnreadVariable" if self._parent_op is None else self._parent_op.name

    def _after_write(self) -> contextlib.AbstractContextManager[Any]:
        return scopes.control_dependencies([] if self._parent_op is None else [self._parent_op])

    def _read_variable_op(self) -> Any:
        with self._after_write():
            return super()._read_variable_op()

    def value(self) -> Any:
        return self._read_variable_op()

    def read_value(self) -> Any:
        return self._read_variable_op()

    def _gather(self, *arguments: Any) -> Any:  # type: ignore[override]
        with self._after_write():
            return super()._gather(*arguments)

    def _write(self, *arguments: Any) -> Any:  # type: ignore[override]
        with self._after_write():
            return super()._write(*arguments)

    def _scatter(self, *arguments: Any) -> Any:  # type: ignore[override]
        with self._after_write():
            return super()._scatter(*arguments)
