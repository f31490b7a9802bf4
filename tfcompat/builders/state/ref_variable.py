"""TensorFlow 1's default variable: a mutable tensor that its consumers read when they run."""

from __future__ import annotations

import contextlib
from typing import Any

from tfcompat.builders.state import initial_values, options
from tfcompat.builders.state.base import VariableV1
from tfcompat.framework import context, scopes
from tfcompat.framework.emit import emit, raw


def _of_tensor(attribute: str) -> Any:
    return property(lambda self: getattr(self._variable, attribute))


class RefVariable(VariableV1):
    name = _of_tensor("name")
    dtype = _of_tensor("dtype")
    shape = _of_tensor("shape")
    op = _of_tensor("op")
    graph = _of_tensor("graph")
    device = _of_tensor("device")

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Any = None,
        synchronization: Any = None,
        aggregation: Any = None,
        shape: Any = None,
    ) -> None:
        """`expected_shape` has no effect, as in TensorFlow."""
        if variable_def:
            if initial_value is not None:
                raise ValueError("variable_def and initial_value are mutually exclusive.")
            self._variable, self._snapshot = self._read_proto(variable_def, import_scope)
            return
        self._set_options(trainable, synchronization, aggregation, constraint, name)
        keys = options.collection_keys(collections, self._trainable)
        self._caching_device = caching_device
        with scopes.init_scope():
            if context.executing_eagerly():
                raise RuntimeError("RefVariable is not supported when eager execution is enabled.")
            with scopes.name_scope(name, "Variable", [initial_value]) as scope:
                self._build(scope, initial_value, dtype, shape, validate_shape)
            scopes.add_to_collections(keys, self)
        self._graph_key = self.graph._graph_key

    def _build(self, scope: str, initial_value: Any, dtype: Any, shape: Any, validate_shape: bool) -> None:
        name, late = scope[:-1], callable(initial_value)
        with contextlib.ExitStack() as stack:
            if late:
                stack.enter_context(scopes.name_scope("Initializer"))
                stack.enter_context(initial_values.placed_with(name))
            value = self._initial_value = initial_values.as_tensor(initial_value, dtype, scope)
        if validate_shape and not value.shape.is_fully_defined():
            raise ValueError(f"initial_value must have a shape specified: {value}")
        if shape is None and validate_shape:
            shape = value.shape
        with initial_values.placed_with(name, keep_device=True) if late else contextlib.nullcontext():
            self._variable = raw.VariableV2(shape=shape, dtype=value.dtype, name=scope)
        self._initializer_op = raw.Assign(
            self._variable, initial_values.guarded(value, name), validate_shape=validate_shape
        ).op
        device = self._caching_device
        with scopes.colocate_with(self.op) if device is None else scopes.device(device):
            self._snapshot = raw.Identity(self._variable, name="read")

    def _as_graph_element(self) -> Any:
        return self._variable

    def _ref(self) -> Any:
        return self._variable

    def _dense_var_to_tensor(self, dtype: Any = None, name: str | None = None, as_ref: bool = False) -> Any:
        return self._ref() if as_ref else self.value()

    def value(self) -> Any:
        return self._snapshot

    def read_value(self) -> Any:
        """A new read, which waits for the control dependencies that are open."""
        return raw.Identity(self._variable, name="read")

    def is_initialized(self, name: str | None = None) -> Any:
        return raw.IsVariableInitialized(self._variable, name=name)

    def set_shape(self, shape: Any) -> None:
        self._variable.set_shape(shape)
        self._snapshot.set_shape(shape)

    def _write(self, op_type: str, value: Any, use_locking: bool, name: str | None, read_value: bool) -> Any:
        result = emit(op_type, self._variable, value, use_locking=use_locking, name=name)
        return result if read_value else result.op

    def assign(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("Assign", value, use_locking, name, read_value)

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("AssignAdd", delta, use_locking, name, read_value)

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("AssignSub", delta, use_locking, name, read_value)

    def _scatter(self, op_type: str, indices: Any, updates: Any, use_locking: bool, name: str | None) -> Any:
        return emit(op_type, self._variable, indices, updates, use_locking=use_locking, name=name)

    def _strided_slice_assign(
        self, begin: Any, end: Any, strides: Any, value: Any, name: str | None, **masks: int
    ) -> Any:
        return raw.StridedSliceAssign(self._variable, begin, end, strides, value, name=name, **masks)

    def count_up_to(self, limit: int) -> Any:
        return raw.CountUpTo(self._variable, limit=limit)

    def to_proto(self, export_scope: str | None = None) -> Any:
        return self._proto(self._variable, self._snapshot, export_scope, is_resource=False)
