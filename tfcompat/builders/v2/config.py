"""tf.config: the devices, and settings that a TensorFlow 2 script makes before it starts."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from tfcompat.framework.locations import unsupported
from tfcompat.runtime import placement


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    memory_limit: Any = None
    experimental_priority: Any = None
    experimental_device_ordinal: Any = None


# Settings that are kept and reported. None of them can change a result: JAX manages memory and threads,
# runs repeat exactly, and products always use full precision.
_settings: dict[Any, Any] = {
    "soft_placement": True,
    "log_placement": False,
    "tf32": True,
    "inter": 0,
    "intra": 0,
    "jit": "",
    "determinism": False,
}


def _setting(key: str) -> tuple[Any, Any]:
    return lambda: _settings[key], lambda value: _settings.update({key: value})


get_soft_device_placement, set_soft_device_placement = _setting("soft_placement")
get_inter_op_parallelism_threads, set_inter_op_parallelism_threads = _setting("inter")
get_intra_op_parallelism_threads, set_intra_op_parallelism_threads = _setting("intra")
tensor_float_32_execution_enabled, enable_tensor_float_32_execution = _setting("tf32")
get_jit, set_jit = _setting("jit")
get_log_device_placement, set_log_device_placement = _setting("log_placement")


def is_op_determinism_enabled() -> bool:
    return _settings["determinism"]


def enable_op_determinism() -> None:
    """A CPU is deterministic already."""
    if placement.accelerators() and "deterministic_ops" not in os.environ.get("XLA_FLAGS", ""):
        raise unsupported(
            "switching determinism on at run time; set XLA_FLAGS=--xla_gpu_deterministic_ops=true"
        )
    _settings["determinism"] = True


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    found = [("CPU", 0), *[("GPU", index) for index in range(len(placement.accelerators()))]]
    return [
        PhysicalDevice(f"/physical_device:{kind}:{i}", kind)
        for kind, i in found
        if device_type in (None, kind)
    ]


def _known(device: Any) -> PhysicalDevice:
    if device not in list_physical_devices():
        raise ValueError(f"Unrecognized device: {device!r}")
    return device


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return list_physical_devices(device_type)


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    """Work goes to the first accelerator, so a list that holds it is honoured."""
    chosen = [_known(device) for device in (devices if isinstance(devices, list) else [devices])]
    first = list_physical_devices("GPU")[:1]
    if device_type in (None, "GPU") and first and first[0] not in chosen:
        raise unsupported(
            "hiding the first accelerator at run time; set CUDA_VISIBLE_DEVICES or JAX_PLATFORMS=cpu"
        )


def get_memory_growth(device: Any) -> bool | None:
    return _settings.get(("growth", _known(device)))


def set_memory_growth(device: Any, enable: bool) -> None:
    if _known(device).device_type != "GPU":
        raise ValueError("Cannot set memory growth on non-GPU and non-Pluggable devices")
    _settings["growth", device] = enable


def get_logical_device_configuration(device: Any) -> Any:
    return _settings.get(("logical", _known(device)))


def set_logical_device_configuration(device: Any, logical_devices: list[LogicalDeviceConfiguration]) -> None:
    _settings["logical", _known(device)] = list(logical_devices)


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    kinds = [
        x.device_type
        for x in list_physical_devices(device_type)
        for _ in get_logical_device_configuration(x) or [None]
    ]
    return [LogicalDevice(f"/device:{kind}:{kinds[:i].count(kind)}", kind) for i, kind in enumerate(kinds)]


def get_experimental_options() -> dict[str, Any]:
    return {"disable_model_pruning": False, "disable_meta_optimizer": False, **_settings.get("optimizer", {})}


def set_experimental_options(options: dict[str, Any]) -> None:
    """They switch TensorFlow's rewrites of graphs, of which only mixed precision changes results."""
    if any(value for key, value in options.items() if key.startswith("auto_mixed_precision")):
        raise unsupported("the rewrite to mixed precision; use Keras's mixed precision")
    _settings["optimizer"] = get_experimental_options() | options
