"""The variables that `get_variable` has made, by full name, and the rules for sharing them."""

from __future__ import annotations

import contextlib
import enum
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfcompat.builders.state import creators, partitions
from tfcompat.builders.state.base import VariableV1
from tfcompat.builders.state.options import (
    SaveSliceInfo,
    VariableAggregation,
    VariableSynchronization,
    validate_synchronization_aggregation_trainable,
)
from tfcompat.builders.state.resource_variable import ResourceVariable
from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import Location, user_location
from tfcompat.framework.shapes import as_shape

_VARSTORE_KEY = ("__variable_store",)


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE


def _default_initializer(name: str, dtype: Any) -> Any:
    from tfcompat.builders import initializers

    if dtype.is_floating:
        return initializers.glorot_uniform_initializer()
    if dtype.is_integer or dtype.is_bool or dtype is dtypes.string:
        return initializers.zeros_initializer()
    raise ValueError(f"An initializer for variable {name} of {dtype!r} is required")


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _accepts(function: Callable[..., Any], keyword: str) -> bool:
    return any(p.name == keyword or p.kind is p.VAR_KEYWORD for p in _parameters(function))


def _needs_arguments(function: Callable[..., Any]) -> bool:
    return any(
        p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        for p in _parameters(function)
    )


def _is_value(initializer: Any) -> bool:
    return initializer is not None and not callable(initializer)


def _initial_value(
    name: str, shape: Any, dtype: Any, initializer: Any, partition_info: Any
) -> tuple[Any, Any]:
    """The `initial_value` and `dtype` to give to `tf.Variable`."""
    if _is_value(initializer):
        return initializer, None
    if initializer is None:
        initializer = _default_initializer(name, dtype)
    if inspect.isclass(initializer):
        initializer = initializer()
    if shape.is_fully_defined():
        return lambda: initializer(shape.as_list(), dtype=dtype, partition_info=partition_info), dtype
    if _needs_arguments(initializer):
        raise ValueError(
            f"Shape of a new variable ({name}) must be fully defined, but instead was {shape}."
            " The initializer passed is not valid without one."
            " Give a shape, a value, or a callable with no arguments."
        )
    return initializer, None


def _check_shared(name: str, found: Any, shape: Any, dtype: Any) -> None:
    start = f"Trying to share variable {name}, but specified"
    if not shape.is_compatible_with(found.get_shape()):
        raise ValueError(f"{start} shape {shape} and found shape {found.get_shape()}.")
    if not dtype.is_compatible_with(found.dtype):
        raise ValueError(f"{start} dtype {dtype.name} and found dtype {found.dtype.name}.")


def _missing(name: str) -> ValueError:
    return ValueError(
        f"Variable {name} does not exist, or was not created with tf.get_variable()."
        " Did you mean to set reuse=tf.AUTO_REUSE in VarScope?"
    )


class _VariableStore:
    def __init__(self) -> None:
        self._vars: dict[str, Any] = {}
        self._partitioned_vars: dict[str, partitions.PartitionedVariable] = {}
        self._store_eager_variables = False
        self._locations: dict[str, Location] = {}

    def get_variable(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        custom_getter: Any = None,
        constraint: Any = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
    ) -> Any:
        arguments = {key: value for key, value in locals().items() if key not in ("self", "custom_getter")}
        if custom_getter is not None and not callable(custom_getter):
            raise ValueError(f"Passed a custom_getter which is not callable: {custom_getter}")
        if scopes.executing_eagerly_outside_functions():
            arguments["use_resource"] = True
        if context.executing_eagerly():
            if reuse and not self._store_eager_variables:
                raise RuntimeError(
                    "When eager execution is enabled variable reuse is only supported when an"
                    " EagerVariableStore is active."
                )
            if self._store_eager_variables:
                arguments["reuse"] = AUTO_REUSE
        arguments["dtype"] = getattr(dtype, "base_dtype", dtype)
        arguments["synchronization"], arguments["aggregation"], arguments["trainable"] = (
            validate_synchronization_aggregation_trainable(synchronization, aggregation, trainable, name)
        )
        if custom_getter is None:
            return self._true_getter(**arguments)
        if not _accepts(custom_getter, "constraint"):  # Getters older than that argument still work.
            del arguments["constraint"]
        return custom_getter(getter=self._true_getter, **arguments)

    def _true_getter(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        constraint: Any = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
    ) -> Any:
        arguments = {key: value for key, value in locals().items() if key not in ("self", "partitioner")}
        is_scalar = isinstance(shape, Sequence) and not shape
        if (partitioner is not None and not is_scalar) or (reuse is True and name in self._partitioned_vars):
            with scopes.name_scope(None):
                return self._get_partitioned_variable(partitioner=partitioner, **arguments)
        if f"{name}/part_0" in self._vars:
            raise ValueError(
                f"No partitioner was provided, but a partitioned version of the variable was found:"
                f" {name}/part_0."
            )
        return self._get_single_variable(**arguments)

    def _taken(self, name: str) -> ValueError:
        where = self._locations[name].describe("Originally defined") if name in self._locations else ""
        return ValueError(
            f"Variable {name} already exists, disallowed."
            f" Did you mean to set reuse=True or reuse=tf.AUTO_REUSE in VarScope?{where}"
        )

    def _get_single_variable(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        regularizer: Any = None,
        partition_info: Any = None,
        reuse: Any = None,
        use_resource: bool | None = None,
        **options: Any,
    ) -> Any:
        if shape is not None and _is_value(initializer):
            raise ValueError("If initializer is a constant, do not specify shape.")
        dtype, shape = dtypes.as_dtype(dtype), as_shape(shape)
        if name in self._vars:
            if reuse is False:
                raise self._taken(name)
            _check_shared(name, self._vars[name], shape, dtype)
            return self._vars[name]
        if reuse is True:
            raise _missing(name)
        value, dtype = _initial_value(name, shape, dtype.base_dtype, initializer, partition_info)
        if use_resource is None:
            use_resource = creators.resource_variables_enabled()
        variable = VariableV1(
            initial_value=value, name=name, dtype=dtype, use_resource=use_resource, **options
        )
        if self._store_eager_variables or not context.executing_eagerly():
            self._vars[name], self._locations[name] = variable, user_location()
        if self._store_eager_variables and context.executing_eagerly():
            scopes.add_to_collections(options.get("collections") or [GraphKeys.GLOBAL_VARIABLES], variable)
            if variable.trainable:
                scopes.add_to_collection(GraphKeys.TRAINABLE_VARIABLES, variable)
        if regularizer:
            with (
                scopes.init_scope(),
                scopes.colocate_with(variable),
                scopes.name_scope(f"{name}/Regularizer/"),
            ):
                loss = regularizer(variable)
            if loss is not None:
                scopes.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
        return variable

    def _get_partitioned_variable(
        self,
        name: str,
        partitioner: Any,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        reuse: Any = None,
        **options: Any,
    ) -> partitions.PartitionedVariable:
        if name in self._vars:
            raise ValueError(
                f"A partitioner was provided, but an unpartitioned version of the variable was found: {name}."
            )
        dtype, shape = dtypes.as_dtype(dtype), as_shape(shape)
        if _is_value(initializer):
            initializer = convert(initializer, None if hasattr(initializer, "graph") else dtype)
            shape, dtype = shape.merge_with(initializer.shape), initializer.dtype.base_dtype
        counts = None if partitioner is None and reuse else partitions.counts_from(partitioner, shape, dtype)
        if (found := self._partitioned_vars.get(name)) is not None:
            if not reuse:
                raise self._taken(name)
            _check_shared(name, found, shape, dtype)
            if counts is not None and counts != found._get_partitions():
                raise ValueError(
                    f"Trying to reuse partitioned variable {name}, but specified partitions {counts}"
                    f" and found partitions {found._get_partitions()}."
                )
            return found
        if reuse is True or counts is None:
            raise _missing(name)
        sizes, parts = shape.as_list(), []
        for index, (offset, part_shape) in enumerate(partitions.extents(sizes, counts)):
            part_name, source = f"{name}/part_{index}", initializer
            if _is_value(initializer):
                with scopes.name_scope(f"{part_name}/PartitionedInitializer"):
                    source = raw.Slice(initializer, offset, part_shape)
            with scopes.name_scope(None):
                part = self._get_single_variable(
                    part_name,
                    None if _is_value(source) else part_shape,
                    dtype,
                    source,
                    partition_info=partitions._PartitionInfo(sizes, offset),
                    reuse=reuse,
                    **options,
                )
            part._set_save_slice_info(SaveSliceInfo(name, sizes, offset, part_shape))
            parts.append(part)
        whole = partitions.PartitionedVariable(name, shape, dtype, parts, counts)
        if self._store_eager_variables or not context.executing_eagerly():
            self._partitioned_vars[name], self._locations[name] = whole, user_location()
        return whole


def _get_default_variable_store() -> _VariableStore:
    stores = scopes.get_collection_ref(_VARSTORE_KEY)
    if not stores:
        stores.append(_VariableStore())
    return stores[0]


@contextlib.contextmanager
def with_variable_store(store: _VariableStore) -> Iterator[None]:
    stores = scopes.get_collection_ref(_VARSTORE_KEY)
    before, stores[:] = list(stores), [store]
    try:
        yield
    finally:
        stores[:] = before


class EagerVariableStore:
    """Lets `get_variable` keep and share variables in eager mode, where it otherwise makes new ones."""

    def __init__(self, store: _VariableStore | None = None) -> None:
        if store is not None and not store._store_eager_variables:
            raise ValueError(
                "Cannot construct EagerVariableStore from a store that does not hold eager variables."
            )
        self._store = store or _VariableStore()
        self._store._store_eager_variables = True

    def as_default(self) -> contextlib.AbstractContextManager[None]:
        return with_variable_store(self._store)

    def variables(self) -> list[Any]:
        return sorted(self._store._vars.values(), key=lambda variable: variable.name)

    def trainable_variables(self) -> list[Any]:
        return [variable for variable in self.variables() if variable.trainable]

    def non_trainable_variables(self) -> list[Any]:
        return [variable for variable in self.variables() if not variable.trainable]

    def copy(self) -> EagerVariableStore:
        """A store of new variables with the same names and values."""
        other = EagerVariableStore()
        for key, variable in self._store._vars.items():
            other._store._vars[key] = ResourceVariable(
                variable.read_value(), variable.trainable, name=variable._shared_name
            )
        return other


def chained(inner: Any, outer: Any) -> Any:
    """One custom getter from two: `inner` is called first, and its `getter` leads to `outer`."""
    if inner is None or outer is None:
        return outer if inner is None else inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)
