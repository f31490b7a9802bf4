"""What a step can run on: a device or the host, in the graph's own types or in another precision."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors
from tfcompat.framework.dtypes import DType
from tfcompat.ops.backend import jax
from tfcompat.ops.control.values import HostList
from tfcompat.runtime.placement import accelerators, running_on

PRECISIONS = ("float64", "float32", "tf32", "float16", "bfloat16")  # From the finest.
_FORM = re.compile(rf"/?(?:device:)?(host|cpu|gpu|cuda|tpu)(?::(\d{{1,6}}))?(?::({'|'.join(PRECISIONS)}))?")


@dataclasses.dataclass(frozen=True)
class Target:
    name: str
    device: Any  # JAX's. The host uses a CPU for the few kernels that need JAX.
    is_host: bool
    precision: str | None

    @property
    def simulates_tf32(self) -> bool:
        return self.precision == "tf32" and self.device.platform != "gpu"

    @property
    def description(self) -> str:
        what = (
            f"NumPy {np.__version__}"
            if self.is_host
            else f"{self.device.device_kind}, JAX {jax.version.__version__}"
        )
        return what + ", simulated TensorFloat-32" * self.simulates_tf32

    def active(self, compiles: bool = True) -> contextlib.AbstractContextManager[None]:
        return running_on(self.device, "always" if compiles and not self.is_host else "never")

    def dtype(self, dtype: DType) -> DType:
        """The type that stands for `dtype` here."""
        if self.precision in (None, "tf32") or not (dtype.is_floating or dtype.is_complex):
            return dtype
        wide = dtypes.complex128 if self.precision == "float64" else dtypes.complex64
        new = wide if dtype.is_complex else dtypes.as_dtype(self.precision)
        return new.ref if dtype.is_ref else new

    def value(self, value: Any) -> Any:
        if isinstance(value, HostList):
            return HostList(tuple(map(self.value, value.items)))
        if not isinstance(value, np.ndarray) or value.dtype == object:
            return value
        with np.errstate(all="ignore"):
            return value.astype(self.dtype(dtypes.as_dtype(value.dtype)).numpy, copy=False)


def _devices() -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    with contextlib.suppress(RuntimeError):  # JAX_PLATFORMS may leave the CPU out.
        found["cpu"] = jax.local_devices(backend="cpu")
    for device in accelerators():
        found.setdefault(device.platform, []).append(device)
    return found


def present() -> list[str]:
    return [f"{kind}:{index}" for kind, devices in _devices().items() for index in range(len(devices))]


def parse(name: str) -> Target:
    if not isinstance(name, str):
        raise TypeError(f"A target is a string such as 'gpu:0' or 'cpu:float64', not {name!r}.")
    name = name.strip()
    match = _FORM.fullmatch(name.lower())
    if match is None:
        raise ValueError(
            f"Cannot read the target {name!r}. Write DEVICE[:INDEX][:PRECISION], where DEVICE is host, cpu,"
            f" gpu or tpu and PRECISION is one of {', '.join(PRECISIONS)}."
            f" Present: host, {', '.join(present())}."
        )
    kind, index = {"cuda": "gpu"}.get(match[1], match[1]), int(match[2] or 0)
    found = _devices()
    devices = next(iter(found.values()))[:1] if kind == "host" else found.get(kind, [])
    if index >= len(devices):
        raise errors.InvalidArgumentError(
            None, None, f"The target {name!r} is not on this machine. Present: host, {', '.join(present())}."
        )
    return Target(name, devices[index], kind == "host", match[3])


def parse_all(names: str | Sequence[str]) -> list[Target]:
    return [parse(name) for name in (names.split(",") if isinstance(names, str) else names)]
