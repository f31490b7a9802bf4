"""The pieces of a hand-made loop. Each keeps a reference a reference, and takes a composite part by part."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.control.ordering import switch
from tfcompat.framework import nest
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw


def _forward(op_type: str, data: Any, name: str | None, use_ref: bool = True, **attrs: Any) -> Any:
    if isinstance(data, CompositeTensor):
        return nest.map_structure(
            lambda part: _forward(op_type, part, None, use_ref, **attrs), data, expand_composites=True
        )
    data = convert(data, as_ref=True)
    return emit(f"Ref{op_type}" if use_ref and data.dtype.is_ref else op_type, data, name=name, **attrs)


def identity(data: Any, name: str | None = None) -> Any:
    return _forward("Identity", data, name)


def next_iteration(data: Any, name: str | None = None) -> Any:
    return _forward("NextIteration", data, name)


def leave(data: Any, name: str | None = None) -> Any:
    return _forward("Exit", data, name)


def enter(
    data: Any,
    frame_name: str,
    is_constant: bool = False,
    parallel_iterations: int = 10,
    use_ref: bool = True,
    use_input_shape: bool = True,
    name: str | None = None,
) -> Any:
    attrs = {"frame_name": frame_name, "is_constant": is_constant, "parallel_iterations": parallel_iterations}
    result = _forward("Enter", data, name, use_ref, **attrs)
    for part in nest.flatten(result, expand_composites=True) if use_input_shape else ():
        part.set_shape(part.op.inputs[0].shape)
    return result


def switch_reference(data: Any, pred: Any, name: str = "Switch") -> Any:
    if not isinstance(data, CompositeTensor) and (data := convert(data, name="data")).dtype.is_ref:
        return raw.RefSwitch(data, pred, name=name)
    return switch(data, pred, name=name)
