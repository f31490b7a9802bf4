"""Reads the tables in `schema/` and turns each file there into a FileDescriptorProto.

Indentation nests the lines, which are:

    file PATH [package=NAME] [syntax=proto2] [forwards=PATH]
      enum NAME
        NUMBER NAME
      message NAME
        NUMBER NAME TYPE [oneof=NAME] [packed]

A TYPE is a scalar type or a name, looked up from the innermost message outwards; `[TYPE]` is repeated and
`{KEY:TYPE}` is a map. Imports follow from the types that a file uses. The fields are those of TensorFlow 1.15
and 2.22 together, and a type that moved between them is in its file of 1.15.
"""

from __future__ import annotations

import functools
from importlib import resources
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2

_Field = descriptor_pb2.FieldDescriptorProto


class Line(NamedTuple):
    words: list[str]
    children: list[Line]

    def option(self, name: str, default: str = "") -> str:
        found = (word.partition("=")[2] for word in self.words if word.startswith(f"{name}="))
        return next(found, default)


class Schema:
    """All files, with an index of the types in them."""

    def __init__(self, text: str) -> None:
        self.files = {line.words[1]: line for line in _parse(text)}
        self.homes: dict[str, str] = {}  # The short name of a top-level type -> its file.
        self.types = {  # Full name -> (kind, file).
            ".google.protobuf.Any": ("message", "google/protobuf/any.proto"),
            **{
                f".google.protobuf.{kind}Value": ("message", "google/protobuf/wrappers.proto")
                for kind in ("Bool", "Int32", "String")
            },
        }
        for name, file in self.files.items():
            self.homes.update({line.words[1]: name for line in file.children})
            self._index(file, "." + file.option("package", "tensorflow"), name)

    def _index(self, parent: Line, scope: str, file_name: str) -> None:
        for line in parent.children:
            kind, name = line.words[:2]
            if kind in ("message", "enum"):
                self.types[f"{scope}.{name}"] = kind, file_name
                self._index(line, f"{scope}.{name}", file_name)

    def resolve(self, name: str, scope: str) -> str:
        while f"{scope}.{name}" not in self.types:
            if not scope:
                raise KeyError(f"The schema has no type {name}")
            scope = scope.rpartition(".")[0]
        return f"{scope}.{name}"


def _parse(text: str) -> list[Line]:
    open_lines = [Line([], [])]
    for row in filter(str.strip, text.splitlines()):
        depth = (len(row) - len(row.lstrip())) // 2
        line = Line(row.split(), [])
        open_lines[depth].children.append(line)
        open_lines[depth + 1 :] = [line]
    return open_lines[0].children


@functools.cache
def schema() -> Schema:
    tables = (resources.files(__package__) / "schema").iterdir()
    return Schema("\n".join(table.read_text("utf-8") for table in tables if table.name.endswith(".txt")))


def file_descriptor(file_name: str) -> descriptor_pb2.FileDescriptorProto:
    line = schema().files[file_name]
    file = descriptor_pb2.FileDescriptorProto(
        name=file_name, package=line.option("package", "tensorflow"), syntax=line.option("syntax", "proto3")
    )
    if forwarded := line.option("forwards"):
        file.dependency.append(forwarded)
        file.public_dependency.append(0)
    _add_members(file, file, line, f".{file.package}")
    return file


def _add_members(file: Any, owner: Any, parent: Line, scope: str) -> None:
    for line in parent.children:
        kind, name = line.words[:2]
        if kind == "enum":
            enum = owner.enum_type.add(name=name)
            for value in line.children:
                enum.value.add(number=int(value.words[0]), name=value.words[1])
        elif kind == "message":
            siblings = file.message_type if owner is file else owner.nested_type
            _add_members(file, siblings.add(name=name), line, f"{scope}.{name}")
        else:
            _add_field(file, owner, line, scope)


def _add_field(file: Any, message: Any, line: Line, scope: str) -> None:
    number, name, type_name = line.words[:3]
    label = _Field.LABEL_REPEATED if type_name[0] in "[{" else _Field.LABEL_OPTIONAL
    field = message.field.add(name=name, number=int(number), label=label)
    if type_name[0] == "{":
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        for index, (part, part_type) in enumerate(zip(("key", "value"), type_name[1:-1].split(":")), 1):
            _set_type(
                file, entry.field.add(name=part, number=index, label=_Field.LABEL_OPTIONAL), part_type, scope
            )
        field.type, field.type_name = _Field.TYPE_MESSAGE, f"{scope}.{entry.name}"
    else:
        _set_type(file, field, type_name.strip("[]"), scope)
    if "packed" in line.words[3:]:
        field.options.packed = True
    if oneof := line.option("oneof"):
        if all(oneof != each.name for each in message.oneof_decl):
            message.oneof_decl.add(name=oneof)
        field.oneof_index = [each.name for each in message.oneof_decl].index(oneof)


def _set_type(file: Any, field: Any, type_name: str, scope: str) -> None:
    kind = type_name
    if not type_name.islower():
        field.type_name = schema().resolve(type_name, scope)
        kind, home = schema().types[field.type_name]
        if home != file.name and home not in file.dependency:
            file.dependency.append(home)
    field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
