"""What Keras 2 asks about the runtime. Ops here run at once, and no kernel or trace is kept for it."""

from __future__ import annotations

import contextlib
from typing import Any

from tfcompat.builders.random import seeds
from tfcompat.framework import context, protos


class _Context:
    def clear_kernel_cache(self) -> None:
        """TensorFlow's kernels hold the streams of seeded ops, which so start again."""
        seeds.restart_eager_streams()


def get_context() -> _Context:
    return _Context()


def get_config() -> Any:
    return protos.ConfigProto()


def get_device_name() -> str:
    return context.local.eager_device


def pluggable_devices() -> list[Any]:
    return []


def async_wait() -> None:
    """Every eager op has finished by the time that it returns."""


def get_enclosing_xla_context() -> None:
    """There is no special context: whatever can be compiled is."""


class Trace(contextlib.nullcontext["Trace"]):
    """Marks a span for TensorFlow's profiler. JAX's profile does not show it."""

    def __init__(self, name: str, **kwargs: Any) -> None:
        super().__init__(self)

    def set_metadata(self, **kwargs: Any) -> None:
        pass
