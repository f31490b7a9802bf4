"""The function calls and buffers with which TensorFlow 1.12 prefetches to a device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import device, name_scope
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.text import as_str
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1


def _flat_structure(output_types: Sequence[Any]) -> dict[str, Any]:
    return {"output_types": list(output_types), "output_shapes": [None] * len(output_types)}


def remote_call(
    target: Any, args: Sequence[Any], Tout: Sequence[Any], f: Any, name: str | None = None
) -> list[Any]:
    """Every device is in this process, so it is a plain call."""
    with name_scope(name, "RemoteCall"):
        known = constant_value(convert(target, dtypes.string, "target"))
        with device("" if known is None else as_str(np.asarray(known, object).item())):
            result = f(*args)
    results = list(result) if isinstance(result, list | tuple) else [result] if Tout else []
    if [x.dtype.base_dtype for x in results] != list(map(dtypes.as_dtype, Tout)):
        raise TypeError(
            f"The function returns {[x.dtype.name for x in results]}, but the expected types are {Tout}."
        )
    return results


def function_buffering_resource(
    string_arg: Any,
    target_device: Any,
    f: Any,
    buffer_size: int,
    output_types: Sequence[Any],
    container: str = "",
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Keeps calling `f(string_arg)` in the background, until that raises OutOfRangeError."""
    with name_scope(name, "FunctionBufferingResource") as scope:
        calls = DatasetV1.from_tensors(convert(string_arg, dtypes.string)).repeat()
        results = calls.map(lambda handle: remote_call(target_device, [handle], output_types, f))
        variant = results.prefetch(buffer_size)._variant_tensor
        return raw.StartedIterator(
            variant, container=container, shared_name=shared_name, name=scope, **_flat_structure(output_types)
        )


def function_buffering_resource_get_next(
    function_buffer_resource: Any, output_types: Sequence[Any], name: str | None = None
) -> Any:
    return raw.IteratorGetNext(function_buffer_resource, name=name, **_flat_structure(output_types))


def function_buffering_resource_reset(function_buffer_resource: Any, name: str | None = None) -> Any:
    return raw.RestartIterator(function_buffer_resource, name=name)
