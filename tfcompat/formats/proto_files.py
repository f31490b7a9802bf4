"""Files that hold one protocol buffer, in binary or as text."""

from __future__ import annotations

import os
from typing import Any

from tfcompat.formats import filesystem
from tfcompat.framework import protos


def packed(message: Any) -> Any:
    """The message as an `Any`, the form in which a collection can hold it."""
    result = protos.CollectionDef().any_list.value.add()
    result.Pack(message)
    return result


def write_proto(message: Any, path: Any, as_text: bool) -> None:
    """A reader sees the old file or the new one, never a part."""
    from google.protobuf import text_format

    if as_text:
        contents = text_format.MessageToString(message, descriptor_pool=protos.descriptor_pool()).encode()
    else:
        contents = message.SerializeToString(deterministic=True)
    filesystem.make_directories(os.path.dirname(filesystem.path_text(path)))
    filesystem.write_atomically(path, contents)


def read_proto(message_type: Any, path: Any, as_text: bool | None = None) -> Any:
    """Tries both forms unless told which. Raises OSError, as TensorFlow's readers of graphs do."""
    from google.protobuf import message, text_format

    name = filesystem.path_text(path)
    if not os.path.isfile(filesystem.local_path(path)):
        raise OSError(f"File {name} does not exist.")
    with filesystem.open_binary(path) as file:
        contents = file.read()
    cause: Exception | None = None
    try:
        # Text may happen to decode as binary, while binary that is also valid text is next to impossible.
        if as_text is not False:
            text = contents.decode("utf-16" if contents[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
            return text_format.Merge(text, message_type(), descriptor_pool=protos.descriptor_pool())
    except text_format.ParseError as error:
        if as_text or text[:200].replace("\n", "").replace("\r", "").replace("\t", "").isprintable():
            cause = error
    except (UnicodeError, RecursionError) as error:
        cause = error if as_text else None
    try:
        if cause is None:
            return message_type.FromString(contents)
    except message.DecodeError as error:
        cause = error
    raise OSError(f"Cannot parse file {name} as a {message_type.DESCRIPTOR.name}: {str(cause)[:500]}.")
