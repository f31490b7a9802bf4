"""Device names, such as `/job:worker/replica:0/task:1/device:GPU:0`, with any part left out."""

from __future__ import annotations

import functools
from typing import Any, Self

_FIELDS = ("job", "replica", "task", "device_type", "device_index")
# These may be written without "device:", in either case.
_SHORT_TYPES = ("CPU", "GPU", "TPU")


@functools.lru_cache(maxsize=1024)
def _parse(spec: str) -> tuple[Any, ...]:
    found: dict[str, Any] = {}
    for part in filter(None, spec.split("/")):
        key, *rest = part.split(":")
        if len(rest) == 1 and key in ("job", "replica", "task"):
            found[key] = rest[0]
            continue
        if key == "device" and (len(rest) == 2 or (len(rest) == 1 and rest[0].upper() in _SHORT_TYPES)):
            key, *rest = rest
        elif len(rest) > 1 or key.upper() not in _SHORT_TYPES:
            raise ValueError(f"Unknown attribute: '{key}' in '{spec}'")
        if "device_type" in found:
            raise ValueError(f"Cannot specify multiple device types: {spec}")
        found["device_type"] = key
        if rest and rest[0] != "*":
            found["device_index"] = rest[0]
    return tuple(_settle(field, found.get(field)) for field in _FIELDS)


def _settle(field: str, value: Any) -> Any:
    if value is None:
        return None
    if field == "job":
        return str(value)
    if field == "device_type":
        return value.upper() if value.upper() in _SHORT_TYPES else value
    return int(value)


class DeviceSpecV2:
    """An immutable, possibly partial, device name."""

    __slots__ = _FIELDS
    job: str | None
    replica: int | None
    task: int | None
    device_type: str | None
    device_index: int | None

    def __init__(
        self,
        job: Any = None,
        replica: Any = None,
        task: Any = None,
        device_type: Any = None,
        device_index: Any = None,
    ) -> None:
        self._assign((job, replica, task, device_type, device_index))

    def _assign(self, values: tuple[Any, ...]) -> None:
        for field, value in zip(_FIELDS, values, strict=True):
            object.__setattr__(self, field, _settle(field, value))

    def _values(self) -> tuple[Any, ...]:
        return self.job, self.replica, self.task, self.device_type, self.device_index

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Cannot set {name!r}: this DeviceSpec is immutable. Use replace().")

    @classmethod
    def from_string(cls, spec: str | None) -> Self:
        return cls(*_parse(spec or ""))

    def parse_from_string(self, spec: str) -> Self:
        return self.from_string(spec)

    def to_string(self) -> str:
        parts = [f"/{field}:{value}" for field in _FIELDS[:3] if (value := getattr(self, field)) is not None]
        if self.device_type is not None:
            index = "*" if self.device_index is None else self.device_index
            parts.append(f"/device:{self.device_type}:{index}")
        return "".join(parts)

    def make_merged_spec(self, dev: DeviceSpecV2) -> Self:
        """A new spec with `dev`'s fields, and this one's where `dev` has none."""
        pairs = zip(self._values(), dev._values(), strict=True)
        return type(self)(*(mine if theirs is None else theirs for mine, theirs in pairs))

    def replace(self, **kwargs: Any) -> Self:
        return type(self)(**dict(zip(_FIELDS, self._values(), strict=True)) | kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpecV2) and self.to_string() == other.to_string()

    def __hash__(self) -> int:
        return hash(self.to_string())

    def __repr__(self) -> str:
        return f"DeviceSpec({self.to_string()!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values()


class DeviceSpec(DeviceSpecV2):
    """TensorFlow 1's device name, which can be changed in place."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, _settle(name, value) if name in _FIELDS else value)

    def parse_from_string(self, spec: str) -> Self:
        self._assign(_parse(spec or ""))
        return self

    def merge_from(self, dev: DeviceSpecV2) -> None:
        self._assign(self.make_merged_spec(dev)._values())


def is_device_spec(obj: Any) -> bool:
    return isinstance(obj, DeviceSpecV2)


def check_valid(spec: str) -> None:
    _parse(spec)


def canonical_name(device: str | DeviceSpecV2 | None) -> str:
    return (device if isinstance(device, DeviceSpecV2) else DeviceSpec.from_string(device)).to_string()


@functools.lru_cache(maxsize=1024)
def merge(outer: str, inner: str) -> str:
    """The canonical name with `inner`'s fields, and `outer`'s where `inner` has none."""
    return DeviceSpec.from_string(outer).make_merged_spec(DeviceSpec.from_string(inner)).to_string()


class MergeDevice:
    """A device function that fills in the fields that a node's own device leaves out."""

    def __init__(self, spec: str | DeviceSpecV2 | None) -> None:
        self._name = canonical_name(spec)

    def __call__(self, node_def: Any) -> DeviceSpec:
        return DeviceSpec.from_string(self.shortcut_string_merge(node_def))

    def shortcut_string_merge(self, node_def: Any) -> str:
        return merge(self._name, node_def.device or "")

    @property
    def is_null_merge(self) -> bool:
        return not self._name


def merge_device(spec: Any) -> MergeDevice:
    return spec if isinstance(spec, MergeDevice) else MergeDevice(spec)
