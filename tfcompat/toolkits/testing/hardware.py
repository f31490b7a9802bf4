"""What there is to run on. TensorFlow's "GPU" stands for any of JAX's accelerators."""

from __future__ import annotations

import contextlib
import importlib.util
import os
from typing import Any

from tfcompat.framework import protos, scopes
from tfcompat.ops.backend import jax
from tfcompat.runtime.placement import accelerators, list_devices, running_on


def list_local_devices(session_config: Any = None) -> list[Any]:
    found = []
    for each in list_devices(session_config):
        entry = protos.DeviceAttributes(
            name=each.name[each.name.index("/device:") :],
            device_type=each.device_type,
            memory_limit=each.memory_limit_bytes,
            incarnation=each.incarnation,
        )
        if each.device_type == "GPU":
            entry.physical_device_desc = _describe(int(each.name.rpartition(":")[2]))
        found.append(entry)
    return found


def _describe(index: int) -> str:
    gpu = accelerators()[index]
    capability = getattr(gpu, "compute_capability", None)
    suffix = f", compute capability: {capability}" if capability else ""
    return f"device: {index}, name: {gpu.device_kind}{suffix}"


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    for each in accelerators():
        if "cuda" not in each.client.platform_version.lower():
            if not cuda_only:
                return True
        elif tuple(map(int, each.compute_capability.split("."))) >= tuple(min_cuda_compute_capability or ()):
            return True
    return False


def gpu_device_name() -> str:
    return "/device:GPU:0" if accelerators() else ""


def _has_plugin(prefix: str) -> bool:
    plugins = importlib.util.find_spec("jax_plugins")
    folders = (plugins and plugins.submodule_search_locations) or []
    return any(name.startswith(prefix) for folder in folders for name in os.listdir(folder))


def is_built_with_cuda() -> bool:
    """True if JAX's CUDA plugin is installed."""
    return _has_plugin("xla_cuda")


def is_built_with_rocm() -> bool:
    return _has_plugin("xla_rocm")


def is_built_with_gpu_support() -> bool:
    return is_built_with_cuda() or is_built_with_rocm()


def is_mkl_enabled() -> bool:
    return False


def running(use_gpu: bool) -> contextlib.AbstractContextManager[Any]:
    """Where a test's runs go. On the GPU even small ones are compiled, since NumPy would prove nothing."""
    if not accelerators():
        return contextlib.nullcontext()
    return running_on(accelerators()[0]) if use_gpu else running_on(jax.local_devices(backend="cpu")[0], None)


def device(use_gpu: bool) -> contextlib.AbstractContextManager[Any]:
    return force_gpu() if use_gpu and is_gpu_available() else force_cpu()


def use_gpu() -> contextlib.AbstractContextManager[Any]:
    return device(use_gpu=True)


def force_gpu() -> contextlib.AbstractContextManager[Any]:
    return scopes.device("/device:GPU:0")


def force_cpu() -> contextlib.AbstractContextManager[Any]:
    return scopes.device("/device:CPU:0")
