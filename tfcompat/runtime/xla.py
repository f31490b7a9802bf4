"""Compiles a function with the options and the allocator that suit it."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from tfcompat.ops.backend import jax

# TensorFlow rounds half-precision results after every op.
_EVERYWHERE = {"xla_allow_excess_precision": False}
_ON_CPU = {
    # Or XLA copies whatever a step both reads and updates: a table, Adam's slots, a loop's sums.
    "xla_cpu_copy_insertion_use_region_analysis": True,
    # Or it drops our barriers before it fuses.
    "xla_disable_hlo_passes": "cse_barrier_expander",
}
_MMAP_LIMIT = 24 << 20
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def platform() -> str:
    """That of the device which this thread's work goes to."""
    device = jax.config.jax_default_device
    return jax.default_backend() if device is None else getattr(device, "platform", device)


def on_cpu() -> bool:
    # Without a plugin there is no need to spend a second importing JAX.
    return ("jax" not in sys.modules and not _has_plugin()) or platform() == "cpu"


@functools.cache
def _has_plugin() -> bool:
    return "PJRT_NAMES_AND_LIBRARY_PATHS" in os.environ or any(map(find_spec, ("jax_plugins", "libtpu")))


@functools.cache
def _is_understood(option: str, value: Any) -> bool:
    """Experimental options come and go with JAX's releases."""
    try:
        jax.jit(lambda x: x, compiler_options={option: value}).lower(0).compile()
    except Exception:
        return False
    return True


@functools.cache
def _keep_scratch_memory() -> None:
    """glibc unmaps a large block when it is freed, so every step would fault its scratch memory in again."""
    if sys.platform == "linux" and os.environ.get("TFCOMPAT_TUNE_ALLOCATOR") != "0":
        mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
        if mallopt is not None:
            mallopt(_M_MMAP_MAX, 0)
            mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def compile_function(
    function: Callable[..., Any], arguments: Sequence[Any], donated: int, cpu_options: dict[str, Any]
) -> Any:
    """A jitted function that is already compiled for `arguments`, and donates the first few."""
    options = {k: v for k, v in (_ON_CPU | cpu_options).items() if _is_understood(k, v)} if on_cpu() else {}
    jitted = jax.jit(function, donate_argnums=range(donated), compiler_options=_EVERYWHERE | options)
    memory = jitted.lower(*arguments).compile().memory_analysis()
    if on_cpu() and memory is not None and memory.temp_size_in_bytes > _MMAP_LIMIT:
        _keep_scratch_memory()
    return jitted
