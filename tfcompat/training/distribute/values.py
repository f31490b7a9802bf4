"""Values with a part for each of this process's replicas, and how structures of them split and join."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.framework import composite, nest, operators
from tfcompat.framework.composite import CompositeTensor, TypeSpec
from tfcompat.framework.conversion import (
    convert,
    register_tensor_conversion_function,
)
from tfcompat.framework.tensor import Tensor, TensorLike
from tfcompat.training.distribute import contexts


class DistributedValues:
    _values: tuple[Any, ...]

    def __init__(self, values: Sequence[Any]) -> None:
        self._values = tuple(values)

    @property
    def values(self) -> tuple[Any, ...]:
        return self._values

    @property
    def _primary(self) -> Any:
        return self._values[0]

    primary = _primary

    def _get(self) -> Any:
        """The part of the current replica, or else the first."""
        copy = contexts.mode().copy
        return self._values[copy if copy is not None and copy < len(self._values) else 0]

    def __repr__(self) -> str:
        parts = ",\n".join(f"  {index}: {value!r}" for index, value in enumerate(self._values))
        return f"{type(self).__name__}:{{\n{parts}\n}}"


class PerReplica(DistributedValues, CompositeTensor):
    def _components(self) -> tuple[Any, ...]:
        is_settled = Tensor | CompositeTensor  # Converting an eager tensor would capture it in a function.
        return tuple(x if isinstance(x, is_settled) else convert(x) for x in self._values)

    @property
    def _type_spec(self) -> PerReplicaSpec:
        return PerReplicaSpec(*map(composite.type_spec_from_value, self._components()))


class PerReplicaSpec(TypeSpec):
    value_type = PerReplica

    def __init__(self, *value_specs: Any) -> None:
        self._value_specs = value_specs

    @property
    def _component_specs(self) -> Any:
        return self._value_specs

    def _serialize(self) -> Any:
        return self._value_specs

    def _to_components(self, value: Any) -> Any:
        return value._components()

    def _from_components(self, components: Any) -> PerReplica:
        return PerReplica(components)


class Mirrored(DistributedValues, TensorLike):
    """The parts are equal, so it serves as a tensor."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._get(), name)

    def _as_graph_element(self) -> Any:
        part = self._get()
        return part._as_graph_element() if hasattr(part, "_as_graph_element") else part


def _on_part(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args: method(convert(self._get()), *args)


for _name, _method in operators.METHODS.items():
    setattr(Mirrored, _name, _on_part(_method))


def _refuse_as_tensor(value: PerReplica, **_: Any) -> Any:
    raise ValueError(
        "A PerReplica value is not one tensor. Pass it to strategy.run, or use strategy.reduce,"
        " strategy.gather or strategy.experimental_local_results."
    )


register_tensor_conversion_function(Mirrored, lambda value, dtype=None, **_: convert(value._get(), dtype))
register_tensor_conversion_function(PerReplica, _refuse_as_tensor)


def is_variable(value: Any) -> bool:
    return getattr(value, "_is_distributed", False) is True


def container_of(value: Any) -> Any:
    """The distributed variable that `value` is a copy of, or else `value`."""
    owner = value._distributed_container() if hasattr(value, "_distributed_container") else None
    return value if owner is None else owner


def select_replica(replica_id: int, structured: Any) -> Any:
    """Variables stay whole: they choose their copy when they are used."""

    def select(x: Any) -> Any:
        return x.values[replica_id] if isinstance(x, DistributedValues) and not is_variable(x) else x

    return nest.map_structure(select, structured) if holds_distributed(structured) else structured


def holds_distributed(structured: Any) -> bool:
    return any(isinstance(x, DistributedValues) for x in nest.flatten(structured))


def local_results(structured: Any) -> tuple[Any, ...]:
    count = max(
        (len(x.values) for x in nest.flatten(structured) if isinstance(x, DistributedValues)), default=0
    )
    if not count:
        return (structured,)
    return tuple(
        nest.map_structure(lambda x, i=i: x.values[i] if isinstance(x, DistributedValues) else x, structured)
        for i in range(count)
    )


def regroup(values: Sequence[Any], wrap_class: Callable[[Sequence[Any]], Any] = PerReplica) -> Any:
    """One structure from each replica's. A leaf that they all share stays as it is."""
    first = values[0]
    if all(value is first for value in values):
        return first
    if nest.is_sequence(first):
        rows = [list(nest._yield_sorted_items(x)) if nest.is_sequence(x) else None for x in values]
        if any(row is None or [key for key, _ in row] != [key for key, _ in rows[0] or ()] for row in rows):
            raise ValueError(f"The replicas gave different structures: {list(values)}")
        columns = zip(*[[item for _, item in row or ()] for row in rows], strict=True)
        return nest.sequence_like(first, [regroup(column, wrap_class) for column in columns])
    owner = container_of(first)
    if owner is not first and all(container_of(value) is owner for value in values):
        return owner
    return wrap_class(values)
