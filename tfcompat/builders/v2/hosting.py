"""Calls about the machine that runs a program: the profiler, DLPack and asynchronous execution."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.formats import filesystem
from tfcompat.framework import errors
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.locations import unsupported
from tfcompat.ops.backend import jax

ProfilerOptions = collections.namedtuple(
    "ProfilerOptions",
    "host_tracer_level python_tracer_level device_tracer_level delay_ms",
    defaults=[2, 0, 1, None],
)
_is_profiling = False


def start(logdir: Any, options: Any = None) -> None:
    """Starts JAX's profiler, whose files TensorBoard reads."""
    global _is_profiling
    if _is_profiling:
        raise errors.AlreadyExistsError(None, None, "Another profiler is running.")
    options, theirs = options or ProfilerOptions(), jax.profiler.ProfileOptions()
    if options.delay_ms or options.device_tracer_level != 1:
        raise unsupported("a profiler with `delay_ms` or `device_tracer_level`")
    theirs.host_tracer_level, theirs.python_tracer_level = options[:2]
    jax.profiler.start_trace(filesystem.path_text(logdir), profiler_options=theirs)
    _is_profiling = True


def stop() -> None:
    global _is_profiling
    if not _is_profiling:
        raise errors.UnavailableError(None, None, "Cannot export profiling results. No profiler is running.")
    _is_profiling = False
    jax.profiler.stop_trace()


@contextlib.contextmanager
def Profile(logdir: Any, options: Any = None) -> Iterator[None]:
    start(logdir, options)
    try:
        yield
    finally:
        stop()


class _HostCapsule:
    """NumPy reads a capsule only from an object that offers one."""

    def __init__(self, capsule: Any) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: Any) -> Any:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0


def to_dlpack(tf_tensor: Any) -> Any:
    """A copy, since the receiver may write to it."""
    return np.array(convert(tf_tensor)).__dlpack__()


def from_dlpack(dlcapsule: Any) -> Any:
    try:
        return constant(np.from_dlpack(_HostCapsule(dlcapsule)).copy())
    except (BufferError, RuntimeError, ValueError) as error:
        message = f"from_dlpack takes an unused capsule of a tensor in the host's memory: {error}"
        raise errors.InvalidArgumentError(None, None, message) from None


def async_scope() -> contextlib.AbstractContextManager[None]:
    """Ops may then finish late. Ours finish at once, which such a program must also accept."""
    return contextlib.nullcontext()


def async_clear_error() -> None:
    """An error is raised by the op that meets it, so none is ever pending."""
