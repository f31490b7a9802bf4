"""The options that every kind of variable takes."""

from __future__ import annotations

import enum
from typing import Any

from tfcompat.framework import protos
from tfcompat.framework.graph_keys import GraphKeys


class VariableSynchronization(enum.Enum):
    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(enum.Enum):
    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = 3
    ONLY_FIRST_TOWER = 3


def validate_synchronization_aggregation_trainable(
    synchronization: Any, aggregation: Any, trainable: bool | None, name: str | None
) -> tuple[VariableSynchronization, VariableAggregation, bool]:
    """Fills in the defaults: a variable is trainable unless it is synchronized on read."""

    def member(kind: Any, value: Any) -> Any:
        try:
            return kind(0 if value is None else value)
        except ValueError:
            mode = kind.__name__.removeprefix("Variable").lower()
            raise ValueError(f"Invalid variable {mode} mode: {value} for variable: {name}") from None

    synchronization = member(VariableSynchronization, synchronization)
    if trainable is None:
        trainable = synchronization is not VariableSynchronization.ON_READ
    return synchronization, member(VariableAggregation, aggregation), trainable


def collection_keys(collections: Any, trainable: bool) -> list[Any]:
    if collections is None:
        collections = [GraphKeys.GLOBAL_VARIABLES]
    if not isinstance(collections, list | tuple | set):
        raise ValueError(f"The collections of a Variable must be a list, tuple, or set, not {collections!r}")
    return [*collections, GraphKeys.TRAINABLE_VARIABLES] if trainable else list(collections)


def prepend_scope(name: str, scope: str | None) -> str:
    return f"{scope.rstrip('/')}/{name}" if scope else name


def strip_scope(name: str, scope: str | None) -> str:
    return name.removeprefix(f"{scope.rstrip('/')}/") if scope else name


class SaveSliceInfo:
    """Where a variable lies in a larger one, under whose name it is saved."""

    def __init__(
        self,
        full_name: Any = None,
        full_shape: Any = None,
        var_offset: Any = None,
        var_shape: Any = None,
        save_slice_info_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if proto := save_slice_info_def:
            full_name = prepend_scope(proto.full_name, import_scope)
            full_shape, var_offset, var_shape = map(
                list, (proto.full_shape, proto.var_offset, proto.var_shape)
            )
        self.full_name, self.full_shape = full_name, full_shape
        self.var_offset, self.var_shape = var_offset, var_shape

    @property
    def spec(self) -> str:
        """The form that the save and restore ops take: "4 6 0,4:3,3"."""
        extents = (f"{int(start)},{int(n)}" for start, n in zip(self.var_offset, self.var_shape, strict=True))
        return f"{' '.join(str(int(n)) for n in self.full_shape)} {':'.join(extents)}"

    def to_proto(self, export_scope: str | None = None) -> Any:
        if export_scope is not None and not self.full_name.startswith(export_scope):
            return None
        return protos.SaveSliceInfoDef(
            full_name=strip_scope(self.full_name, export_scope),
            **{key: list(map(int, getattr(self, key))) for key in ("full_shape", "var_offset", "var_shape")},
        )
