"""How the objects in a collection become protos in a MetaGraphDef, and back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


class _Functions(NamedTuple):
    proto_type: Any = None
    to_proto: Callable[..., Any] | None = None
    from_proto: Callable[..., Any] | None = None


_registered: dict[str, _Functions] = {}


def register_proto_function(
    collection_name: str, proto_type: Any = None, to_proto: Any = None, from_proto: Any = None
) -> None:
    """`proto_type` may be the name of one of TensorFlow's messages, which is then built only when needed."""
    for name, function in {"to_proto": to_proto, "from_proto": from_proto}.items():
        if function and not callable(function):
            raise TypeError(f"{name} must be callable.")
    if collection_name in _registered:
        raise KeyError(f"Registering two proto functions with name '{collection_name}'")
    _registered[collection_name] = _Functions(proto_type, to_proto, from_proto)


def get_collection_proto_type(collection_name: str) -> Any:
    from tfcompat.framework import protos

    proto_type = _registered.get(collection_name, _Functions()).proto_type
    return getattr(protos, proto_type) if isinstance(proto_type, str) else proto_type


def get_to_proto_function(collection_name: str) -> Callable[..., Any] | None:
    return _registered.get(collection_name, _Functions()).to_proto


def get_from_proto_function(collection_name: str) -> Callable[..., Any] | None:
    return _registered.get(collection_name, _Functions()).from_proto
