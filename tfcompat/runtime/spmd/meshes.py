"""Which devices a segment runs on, and the marks that say where each traced equation belongs."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from tfcompat.framework.devices import DeviceSpec
from tfcompat.ops.backend import jax
from tfcompat.runtime.placement import accelerators

AXIS = "replicas"
MOST_CPUS = 64
Place = tuple[str, int]  # A device's type and index. Jobs and tasks all live in this process.
_MARK = re.compile(r"on_device_([A-Z]+)_(\d+)")


@functools.lru_cache(maxsize=1024)
def place_of(device: str) -> Place | None:
    spec = DeviceSpec.from_string(device)
    kind, index = spec.device_type, spec.device_index
    return (kind, index) if kind in ("CPU", "GPU", "TPU") and index is not None else None


def marking(place: Place | None) -> contextlib.AbstractContextManager[Any]:
    """Marks the equations that are traced inside. The innermost mark counts."""
    return jax.named_scope("on_device_{}_{}".format(*place or ("ANY", 0)))


def marked_place(equation: Any) -> Place | None:
    marks = _MARK.findall(str(equation.source_info.name_stack))
    return (marks[-1][0], int(marks[-1][1])) if marks else None


def places_of(ops: Iterable[Any]) -> list[Place]:
    """The devices that share the work, or none if the default device does it all.

    One program cannot span two platforms, so beside accelerators the ops of a CPU run on all of those.
    """
    asked = sorted({place for op in ops if (place := place_of(op.device))})
    fast = [place for place in asked if place[0] != "CPU" and place[1] < len(accelerators())]
    places = fast or [place for place in asked if place[0] == "CPU" and place[1] < MOST_CPUS]
    return places if any(index for _, index in places) else []


@functools.cache
def _cpus(count: int) -> list[Any]:
    """JAX fixes its count of CPU devices when it starts. More come from a client of our own."""
    with contextlib.suppress(RuntimeError):
        if len(present := jax.local_devices(backend="cpu")) >= count:
            return present
    from jaxlib import xla_client

    client: Any = xla_client.make_cpu_client(num_devices=count)
    return client.local_devices()


def mesh_of(places: list[Place]) -> Any:
    kind, last = places[-1]
    devices = _cpus(last + 1) if kind == "CPU" else accelerators()
    return jax.sharding.Mesh(np.array([devices[index] for _, index in places]), (AXIS,))
