"""TensorFlow's protocol buffers: `protos.GraphDef`, `protos.DataType` and every other top-level type.

They are real protobuf classes, built on first use from the tables in `schema/`, so no generated code ties
us to one version of protobuf.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any


def module(file_name: str) -> ModuleType:
    """What protoc would make of a file, such as "tensorflow/core/protobuf/config.proto"."""
    from tfcompat.framework.protos import classes

    return classes.module(file_name)


def module_at(path: str) -> ModuleType | None:
    """The module at a path under `tensorflow`, such as "core.protobuf.config_pb2", if there is one."""
    from tfcompat.framework.protos.descriptors import schema

    file_name = f"tensorflow/{path.removesuffix('_pb2').replace('.', '/')}.proto"
    return module(file_name) if file_name in schema().files else None


def descriptor_pool() -> Any:
    """The pool that holds our types. Give it to `text_format` when a message may hold an expanded `Any`."""
    from tfcompat.framework.protos import classes

    return classes.pool()


def __getattr__(name: str) -> Any:
    if name[:1].isupper():
        from tfcompat.framework.protos.descriptors import schema

        if name in schema().homes:
            return globals().setdefault(name, getattr(module(schema().homes[name]), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
