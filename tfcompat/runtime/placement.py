"""The devices that a session has, and the check that each op asks for one of them."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tfcompat.framework import context, errors
from tfcompat.framework.call import op_error
from tfcompat.framework.devices import DeviceSpec
from tfcompat.ops.backend import jax

_CPU_MEMORY_LIMIT = 256 << 20  # What TensorFlow reports.


class DeviceAttributes(NamedTuple):
    name: str
    device_type: str
    memory_limit_bytes: int
    incarnation: int


@functools.cache
def accelerators() -> list[Any]:
    """JAX's GPUs or TPUs; `/gpu:N` is the Nth."""
    return [device for device in jax.local_devices() if device.platform != "cpu"]


@contextlib.contextmanager
def running_on(device: Any, compile_mode: str | None = "always") -> Iterator[None]:
    """Sends this thread's runs to one of JAX's devices, by default even those too small to be worth it."""
    before, context.local.compile_mode = context.local.compile_mode, compile_mode
    try:
        with jax.default_device(device):
            yield
    finally:
        context.local.compile_mode = before


def list_devices(config: Any) -> list[DeviceAttributes]:
    counts = dict(config.device_count) if config is not None else {}
    limits = [(device.memory_stats() or {}).get("bytes_limit", 0) for device in accelerators()]
    kinds = {"CPU": [_CPU_MEMORY_LIMIT] * counts.get("CPU", 1), "GPU": limits[: counts.get("GPU")]}
    return [
        DeviceAttributes(f"/job:localhost/replica:0/task:0/device:{kind}:{index}", kind, limit, index + 1)
        for kind, limits in kinds.items()
        for index, limit in enumerate(limits)
    ]


def check_placement(ops: Iterable[Any], config: Any, devices: Callable[[], list[DeviceAttributes]]) -> None:
    wanted = {op.device: op for op in ops if op.device}
    if not wanted or (config is not None and config.allow_soft_placement):
        return
    present = [device.name for device in devices()]
    for name, op in wanted.items():
        spec = DeviceSpec.from_string(name)
        if not any(
            DeviceSpec.from_string(device).make_merged_spec(spec).to_string() == device for device in present
        ):
            raise op_error(
                op,
                f"Cannot assign a device for operation {op.name}: it was explicitly assigned to {name}"
                f" but available devices are [ {', '.join(present)} ]."
                " Set allow_soft_placement=True in the session's config.",
                errors.InvalidArgumentError,
            )
