"""`tf.Variable`: what both kinds of variable share, and the class call that picks a kind."""

from __future__ import annotations

import abc
import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from tfcompat.builders.state import options
from tfcompat.builders.state.options import VariableAggregation, VariableSynchronization
from tfcompat.framework import context, equality, operators, protos
from tfcompat.framework.conversion import convert, register_tensor_conversion_function
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import init_scope, inside_function, name_scope
from tfcompat.framework.tensor import Tensor, TensorLike, session_for
from tfcompat.framework.trackable.base import VARIABLE_VALUE_KEY, Trackable


def _without_lifting(arguments: dict[str, Any]) -> dict[str, Any]:
    if arguments.pop("experimental_enable_variable_lifting") is False and inside_function():
        raise unsupported("a variable that is local to a function")
    return arguments


def _create_v1(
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
    use_resource: bool | None = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
    shape: Any = None,
    experimental_enable_variable_lifting: bool | None = True,
) -> Any:
    arguments = _without_lifting(dict(locals()))
    from tfcompat.builders.state import creators

    return creators.create(creators.default_variable_creator, arguments)


def _create_v2(
    initial_value: Any = None,
    trainable: bool | None = None,
    validate_shape: bool = True,
    caching_device: Any = None,
    name: str | None = None,
    variable_def: Any = None,
    dtype: Any = None,
    import_scope: str | None = None,
    constraint: Any = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
    shape: Any = None,
    experimental_enable_variable_lifting: bool | None = True,
) -> Any:
    arguments = _without_lifting(dict(locals()))
    from tfcompat.builders.state import creators

    return creators.create(creators.default_variable_creator_v2, arguments)


class VariableMetaclass(abc.ABCMeta):
    """Calling an abstract class goes through the creator stack; subclasses are made as usual."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is VariableV1:
            return _create_v1(*args, **kwargs)
        if cls is Variable:
            return _create_v2(*args, **kwargs)
        return super().__call__(*args, **kwargs)


def _row_scatter(kind: str) -> Callable[..., Any]:
    def method(self: Any, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Any:
        if not isinstance(sparse_delta, IndexedSlices):
            raise TypeError(f"sparse_delta is not IndexedSlices: {sparse_delta}")
        return self._scatter(kind, sparse_delta.indices, sparse_delta.values, use_locking, name)

    return method


def _nd_scatter(kind: str) -> Callable[..., Any]:
    def method(self: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
        return self._scatter(kind, indices, updates, True, name)

    return method


def _stored(attribute: str) -> Any:
    """A read-only property. Subclasses that keep no such attribute override it."""
    return property(lambda self: getattr(self, attribute))


class Variable(TensorLike, Trackable, metaclass=VariableMetaclass):
    __array_priority__ = 100
    SaveSliceInfo = options.SaveSliceInfo

    _save_slice_info: options.SaveSliceInfo | None = None
    _distribute_strategy: Any = None
    _caching_device: Any = None
    _constraint: Any = None
    _initial_value: Any = None
    _initializer_op: Any = None
    _in_graph_mode = True

    trainable = _stored("_trainable")
    synchronization = _stored("_synchronization")
    aggregation = _stored("_aggregation")
    constraint = _stored("_constraint")
    initializer = _stored("_initializer_op")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if args or kwargs:
            raise NotImplementedError(
                "tf.Variable is abstract and holds no value. Subclass RefVariable or ResourceVariable."
            )

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _set_options(
        self,
        trainable: bool | None,
        synchronization: Any,
        aggregation: Any,
        constraint: Any,
        name: str | None,
    ) -> None:
        if constraint is not None and not callable(constraint):
            raise ValueError("The `constraint` argument must be a callable.")
        self._constraint = constraint
        self._synchronization, self._aggregation, self._trainable = (
            options.validate_synchronization_aggregation_trainable(
                synchronization, aggregation, trainable, name
            )
        )

    # Reading

    @property
    def initial_value(self) -> Any:
        if context.executing_eagerly():
            raise RuntimeError("initial_value is not supported when eager execution is enabled.")
        return self._initial_value

    def initialized_value(self) -> Any:
        """The variable's value if it has one, else its initial value."""
        from tfcompat.builders.state import initial_values

        with init_scope():
            if context.executing_eagerly():
                return self.read_value()
            if self._initial_value is None:
                raise ValueError(f"{self.name} has no initial value, and so no `initialized_value`.")
            return initial_values.initialized_value(self)

    def eval(self, session: Any = None) -> Any:
        if context.executing_eagerly():
            raise RuntimeError("Trying to eval in EAGER mode; use .numpy()")
        return self._as_graph_element().eval(session=session)

    def get_shape(self) -> Any:
        return self.shape

    def _shape_as_list(self) -> list[int | None] | None:
        return None if self.shape.ndims is None else self.shape.as_list()

    def _shape_tuple(self) -> tuple[int | None, ...] | None:
        return self.shape.sizes

    @property
    def sizes(self) -> tuple[int | None, ...] | None:
        return self.shape.sizes

    @property
    def _shared_name(self) -> str:
        return self.name.rpartition(":")[0]

    def _dense_var_to_tensor(self, dtype: Any = None, name: str | None = None, as_ref: bool = False) -> Any:
        return self.value()

    def __iter__(self) -> Iterator[Any]:
        if not context.executing_eagerly():
            raise TypeError("'Variable' object is not iterable.")
        return iter(self.value())

    def __getitem__(self, key: Any) -> Any:
        """The slice's value, with an `assign` method that writes to that part of the variable."""
        result = operators.get_item(self.value(), key)
        eager = context.executing_eagerly()
        if not eager and result.op.type != "StridedSlice":
            return result
        default_name = None if eager else f"{result.op.name}/_assign"

        def assign(val: Any, name: str | None = None) -> Any:
            bounds, masks = operators.slice_arguments(key)
            tensors = operators.pack_bounds(bounds) if eager else result.op.inputs[1:]
            return self._strided_slice_assign(*tensors, val, name or default_name, **masks)

        result.assign = assign
        return result

    def __repr__(self) -> str:
        text = f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}"
        if self._in_graph_mode or not context.executing_eagerly():
            return f"{text}>"
        value = self.numpy()
        return f"{text}, numpy={repr(value) if self.sizes else value}>"

    # Writing

    def load(self, value: Any, session: Any = None) -> None:
        """Sets the value without adding a node."""
        if context.executing_eagerly():
            self.assign(value)
        else:
            session_for(self, session).run(self.initializer, {self.initializer.inputs[1]: value})

    scatter_update = _row_scatter("ScatterUpdate")
    scatter_add = _row_scatter("ScatterAdd")
    scatter_sub = _row_scatter("ScatterSub")
    scatter_mul = _row_scatter("ScatterMul")
    scatter_div = _row_scatter("ScatterDiv")
    scatter_min = _row_scatter("ScatterMin")
    scatter_max = _row_scatter("ScatterMax")
    scatter_nd_update = _nd_scatter("ScatterNdUpdate")
    scatter_nd_add = _nd_scatter("ScatterNdAdd")
    scatter_nd_sub = _nd_scatter("ScatterNdSub")

    def batch_scatter_update(
        self, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Any:
        if not isinstance(sparse_delta, IndexedSlices):
            raise TypeError(f"sparse_delta is not IndexedSlices: {sparse_delta}")
        indices, updates = sparse_delta.indices, sparse_delta.values
        with name_scope(name):
            return self._scatter("ScatterNdUpdate", batch_indices(indices), updates, use_locking, None)

    # Saving

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {VARIABLE_VALUE_KEY: self}

    def _set_save_slice_info(self, save_slice_info: options.SaveSliceInfo) -> None:
        self._save_slice_info = save_slice_info

    def _get_save_slice_info(self) -> options.SaveSliceInfo | None:
        return self._save_slice_info

    def _proto(self, variable: Tensor, snapshot: Tensor, export_scope: str | None, is_resource: bool) -> Any:
        if export_scope is not None and not variable.name.startswith(export_scope):
            return None
        parts = {
            "variable_name": variable,
            "snapshot_name": snapshot,
            "initializer_name": self.initializer,
            "initial_value_name": self._initial_value,
        }
        return protos.VariableDef(
            **{
                key: options.strip_scope(part.name, export_scope)
                for key, part in parts.items()
                if part is not None
            },
            is_resource=is_resource,
            trainable=self.trainable,
            synchronization=self.synchronization.value,
            aggregation=self.aggregation.value,
            save_slice_info_def=self._save_slice_info and self._save_slice_info.to_proto(export_scope),
        )

    def _read_proto(self, proto: Any, import_scope: str | None) -> tuple[Any, Any]:
        """Takes the options from a `VariableDef`, and returns the variable's tensor and its snapshot."""

        def element(name: str) -> Any:
            return (
                get_default_graph().as_graph_element(options.prepend_scope(name, import_scope))
                if name
                else None
            )

        self._set_options(
            proto.trainable, proto.synchronization, proto.aggregation, None, proto.variable_name
        )
        self._initializer_op = element(proto.initializer_name)
        self._initial_value = element(proto.initial_value_name)
        if proto.HasField("save_slice_info_def"):
            self._save_slice_info = options.SaveSliceInfo(
                save_slice_info_def=proto.save_slice_info_def, import_scope=import_scope
            )
        return element(proto.variable_name), element(proto.snapshot_name)

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> Any:
        from tfcompat.builders.state import creators

        if context.executing_eagerly():
            raise RuntimeError("from_proto is not supported when eager execution is enabled.")
        return creators.default_variable_creator(variable_def=variable_def, import_scope=import_scope)


class VariableV1(Variable):
    """`tf.Variable` of TensorFlow 1, which takes `collections` and `use_resource`."""


def batch_indices(indices: Any) -> Any:
    """Puts its position in the leading axes before each index, to suit a scatter over several axes."""
    indices = convert(indices, name="indices")
    if indices.sizes is None:
        raise ValueError("batch_scatter_update does not allow indices with unknown shape.")
    rank, dtype = len(indices.sizes), indices.dtype.base_dtype
    shape = raw.Shape(indices, out_type=dtype)
    columns = []
    for axis in range(rank - 1):
        positions = raw.Range(convert(0, dtype), shape[axis], convert(1, dtype))
        along_axis = raw.Reshape(positions, [-1 if other == axis else 1 for other in range(rank)])
        columns.append(raw.BroadcastTo(along_axis, shape))
    return raw.Pack([*columns, indices], axis=rank)


def _on_value(method: Callable[..., Any]) -> Callable[..., Any]:
    return functools.wraps(method)(lambda self, *args: method(self.value(), *args))


for _name, _method in operators.METHODS.items():
    if _name not in vars(Variable):
        setattr(Variable, _name, _on_value(_method))

register_tensor_conversion_function(
    Variable, lambda value, **arguments: value._dense_var_to_tensor(**arguments), priority=101
)
equality.follow_tensor_equality(Variable)
