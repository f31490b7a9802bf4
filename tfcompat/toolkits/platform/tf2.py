"""The switches between TensorFlow 1 and 2 behaviour, and the flag that tells libraries which is on."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.state import creators
from tfcompat.framework import context, equality, shapes

__all__ = ["disable", "enable", "enabled"]


def enabled() -> bool:
    return context.process.v2_behavior


def enable() -> None:
    context.process.v2_behavior = True


def disable() -> None:
    context.process.v2_behavior = False


def enable_v2_behavior() -> None:
    enable()
    context.process.eager = True
    shapes.enable_v2_tensorshape()
    creators.enable_resource_variables()
    equality.enable_tensor_equality()


def disable_v2_behavior() -> None:
    disable()
    context.process.eager = False
    shapes.disable_v2_tensorshape()
    creators.disable_resource_variables()
    equality.disable_tensor_equality()


def enable_control_flow_v2() -> None:
    """Control flow is functional in either version, so only the flag changes."""
    context.process.control_flow_v2 = True


def disable_control_flow_v2() -> None:
    context.process.control_flow_v2 = False


def control_flow_v2_enabled() -> bool:
    chosen = context.process.control_flow_v2
    return enabled() if chosen is None else chosen


class _ControlFlowV2Flag:
    """Stands for a bool that the functions above change after it was imported."""

    def __bool__(self) -> bool:
        return control_flow_v2_enabled()

    def __repr__(self) -> str:
        return repr(bool(self))


CONTROL_FLOW_V2 = _ControlFlowV2Flag()


def uses_control_flow_v2(graph: Any) -> bool:
    return control_flow_v2_enabled() or graph.building_function
