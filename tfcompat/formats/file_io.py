"""The functions of `tf.io.gfile`, and of `tf.gfile`, which has other names for their parameters."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import shutil
import stat as modes
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.formats import filesystem
from tfcompat.formats.file_objects import FileIO
from tfcompat.formats.filesystem import local_path, path_text, translated
from tfcompat.framework import errors
from tfcompat.framework.text import as_bytes

_BLOCK = 1 << 24


@dataclasses.dataclass
class FileStatistics:
    length: int = -1
    mtime_nsec: int = 0
    is_directory: bool = False


def file_exists_v2(path: Any) -> bool:
    return os.path.exists(local_path(path))


def is_directory_v2(path: Any) -> bool:
    return os.path.isdir(local_path(path))


def stat_v2(path: Any) -> FileStatistics:
    with translated(path) as local:
        found = os.stat(local)
    return FileStatistics(found.st_size, found.st_mtime_ns, modes.S_ISDIR(found.st_mode))


def get_matching_files_v2(pattern: Any) -> list[str]:
    patterns = [pattern] if isinstance(pattern, str | bytes | os.PathLike) else pattern
    return [path for each in patterns for path in filesystem.matching_files(each)]


def list_directory_v2(path: Any) -> list[str]:
    if not is_directory_v2(path):
        raise errors.NotFoundError(None, None, f"Could not find directory {path_text(path)}")
    with translated(path) as local:
        return os.listdir(local)


def walk_v2(
    top: Any, topdown: bool = True, onerror: Callable[[Exception], Any] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Like `os.walk`, but follows links to folders."""
    top = path_text(top)
    try:
        names = list_directory_v2(top)
    except errors.NotFoundError as error:
        if onerror:
            onerror(error)
        return
    folders: list[str] = []
    files: list[str] = []
    for name in names:
        (folders if is_directory_v2(os.path.join(top, name)) else files).append(name)
    if topdown:
        yield top, folders, files
    for name in folders:
        yield from walk_v2(os.path.join(top, name), topdown, onerror)
    if not topdown:
        yield top, folders, files


def create_dir_v2(path: Any) -> None:
    with translated(path) as local, contextlib.suppress(FileExistsError):
        os.mkdir(local or ".")


def recursive_create_dir_v2(path: Any) -> None:
    filesystem.make_directories(path)


def delete_file_v2(path: Any) -> None:
    with translated(path) as local:
        os.remove(local)


def delete_recursively_v2(path: Any) -> None:
    """Removes links without following them, so nothing outside the folder is lost."""
    with translated(path) as local:
        local = local.rstrip("/") or local
        if os.path.islink(local):
            os.remove(local)
        else:
            shutil.rmtree(local)


def _refuse_existing(path: Any, overwrite: bool) -> None:
    if not overwrite and file_exists_v2(path):
        raise errors.AlreadyExistsError(None, None, f"{path_text(path)}; file already exists")


def copy_v2(src: Any, dst: Any, overwrite: bool = False) -> None:
    _refuse_existing(dst, overwrite)
    if stat_v2(src).is_directory:
        raise errors.InvalidArgumentError(None, None, f"{path_text(src)}; cannot copy a directory")
    source, target = local_path(src), local_path(dst)
    try:
        shutil.copyfile(source, target)
    except shutil.SameFileError:
        pass
    except OSError as error:
        raise filesystem.os_error(error, error.filename or dst) from None


def rename_v2(src: Any, dst: Any, overwrite: bool = False) -> None:
    _refuse_existing(dst, overwrite)
    with translated(src) as local:
        os.replace(local, local_path(dst))


def read_file_to_string(filename: Any, binary_mode: bool = False) -> Any:
    with FileIO(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Any, file_content: Any) -> None:
    with FileIO(filename, "w") as file:
        file.write(file_content)


def atomic_write_string_to_file(filename: Any, contents: Any, overwrite: bool = True) -> None:
    _refuse_existing(filename, overwrite)
    filesystem.write_atomically(filename, as_bytes(contents))


def filecmp(filename_a: Any, filename_b: Any) -> bool:
    with FileIO(filename_a, "rb") as a, FileIO(filename_b, "rb") as b:
        if a.size() != b.size():
            return False
        return all(block == b.read(_BLOCK) for block in iter(lambda: a.read(_BLOCK), b""))


def file_crc32(filename: Any, block_size: int = _BLOCK) -> str:
    crc = 0
    with FileIO(filename, "rb") as file:
        while block := file.read(block_size):
            crc = zlib.crc32(block, crc)
    return hex(crc)


def file_exists(filename: Any) -> bool:
    return file_exists_v2(filename)


def is_directory(dirname: Any) -> bool:
    return is_directory_v2(dirname)


def stat(filename: Any) -> FileStatistics:
    return stat_v2(filename)


def get_matching_files(filename: Any) -> list[str]:
    return get_matching_files_v2(filename)


def list_directory(dirname: Any) -> list[str]:
    return list_directory_v2(dirname)


def walk(top: Any, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    return walk_v2(top, in_order)


def create_dir(dirname: Any) -> None:
    create_dir_v2(dirname)


def recursive_create_dir(dirname: Any) -> None:
    recursive_create_dir_v2(dirname)


def delete_file(filename: Any) -> None:
    delete_file_v2(filename)


def delete_recursively(dirname: Any) -> None:
    delete_recursively_v2(dirname)


def copy(oldpath: Any, newpath: Any, overwrite: bool = False) -> None:
    copy_v2(oldpath, newpath, overwrite)


def rename(oldname: Any, newname: Any, overwrite: bool = False) -> None:
    rename_v2(oldname, newname, overwrite)


def join(path: Any, *paths: Any) -> str:
    return os.path.join(*map(os.fsdecode, (path, *paths)))
