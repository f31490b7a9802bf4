"""Builds message classes from descriptors, one `_pb2`-like module for each file."""

from __future__ import annotations

import functools
import importlib.util
import threading
from types import ModuleType
from typing import Any

from google.protobuf import any_pb2, descriptor_pool, message_factory, wrappers_pb2
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from tfcompat.framework.protos.descriptors import file_descriptor, schema

_modules: dict[str, ModuleType] = {}
_lock = threading.RLock()


def _default_pool_is_free() -> bool:
    """A pool defines a name once, so real TensorFlow, even if imported later, keeps the default pool."""
    try:
        spec = importlib.util.find_spec("tensorflow")
    except (ImportError, ValueError):
        return False
    if spec is not None and spec.origin is not None:  # When the name is ours, it has no file.
        return False
    default = descriptor_pool.Default()
    for name in schema().homes:  # Some libraries bring their own copies of a few messages.
        try:
            default.FindFileContainingSymbol(f"tensorflow.{name}")
        except KeyError:
            continue
        return False
    return True


@functools.cache
def pool() -> Any:
    """The default pool if possible: other libraries' generated code looks there for TensorFlow's files."""
    if _default_pool_is_free():
        return descriptor_pool.Default()
    private = descriptor_pool.DescriptorPool()
    for well_known in any_pb2, wrappers_pb2:
        private.AddSerializedFile(well_known.DESCRIPTOR.serialized_pb)
    return private


def module(file_name: str) -> ModuleType:
    with _lock:
        if file_name not in _modules:
            _modules[file_name] = _build_module(file_name)
        return _modules[file_name]


def _build_module(file_name: str) -> ModuleType:
    proto = file_descriptor(file_name)
    imports = {name: module(name) for name in proto.dependency if name in schema().files}
    pool().AddSerializedFile(proto.SerializeToString())
    file = pool().FindFileByName(file_name)
    members: dict[str, Any] = {}
    for index in proto.public_dependency:
        forwarded = vars(imports[proto.dependency[index]])
        members.update({name: value for name, value in forwarded.items() if not name.startswith("_")})
    for name, enum in file.enum_types_by_name.items():
        members[name] = EnumTypeWrapper(enum)
        members.update({value.name: value.number for value in enum.values})
    for name, message in file.message_types_by_name.items():
        members[name] = _build_class(message, name)
    result = ModuleType(file_name.removesuffix(".proto").replace("/", ".") + "_pb2")
    vars(result).update(members, DESCRIPTOR=file)
    return result


def _build_class(descriptor: Any, qualified_name: str) -> type:
    cls: Any = message_factory.GetMessageClass(descriptor)
    for nested in descriptor.nested_types:
        setattr(cls, nested.name, _build_class(nested, f"{qualified_name}.{nested.name}"))
    # Pickle finds the class by these names. Protobuf's own method finds nested ones in the default pool only.
    cls.__module__, cls.__qualname__ = __package__, qualified_name
    cls.__reduce__ = _reduce
    return cls


def _reduce(message: Any) -> tuple[Any, ...]:
    return type(message), (), message.__getstate__()
