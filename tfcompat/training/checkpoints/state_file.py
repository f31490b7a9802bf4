"""The text file `checkpoint`, which names a folder's checkpoints, and questions about their files."""

from __future__ import annotations

import logging
import ntpath
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tfcompat.formats.checkpoints import files
from tfcompat.formats.filesystem import local_path, path_text
from tfcompat.framework import protos

_log = logging.getLogger("tensorflow")
_V2 = 2


def state_path(save_dir: Any, latest_filename: Any) -> str:
    return os.path.join(path_text(save_dir), "checkpoint" if latest_filename is None else latest_filename)


def _is_absolute(path: str) -> bool:
    return os.path.isabs(path) or "://" in path


def generate_checkpoint_state_proto(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Any = None,
    all_model_checkpoint_timestamps: Any = None,
    last_preserved_timestamp: float | None = None,
) -> Any:
    """With a relative `save_dir`, relative paths are rewritten to start from it."""
    save_dir, latest = path_text(save_dir), path_text(model_checkpoint_path)
    paths = [path_text(path) for path in all_model_checkpoint_paths or ()]
    if paths[-1:] != [latest]:
        paths.append(latest)
    if all_model_checkpoint_timestamps and len(all_model_checkpoint_timestamps) != len(paths):
        raise ValueError(
            f"Checkpoint timestamps, if provided, must match checkpoint paths (got paths {paths} and"
            f" timestamps {all_model_checkpoint_timestamps})"
        )
    if not _is_absolute(save_dir):
        paths = [path if _is_absolute(path) else os.path.relpath(path, save_dir or ".") for path in paths]
    return protos.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )


def update_checkpoint_state_internal(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Any = None,
    latest_filename: str | None = None,
    save_relative_paths: bool = False,
    all_model_checkpoint_timestamps: Any = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    from google.protobuf import text_format

    target = state_path(save_dir, latest_filename)
    *paths, latest = map(path_text, [*(all_model_checkpoint_paths or ()), model_checkpoint_path])
    if target == latest:
        raise RuntimeError(
            f"Save path '{latest}' conflicts with path used for checkpoint state. Use another one."
        )
    if save_relative_paths and os.path.isabs(save_dir):
        *paths, latest = [os.path.relpath(path, save_dir) for path in [*paths, latest]]
    elif save_relative_paths:
        *paths, latest = [os.path.relpath(path) if os.path.isabs(path) else path for path in [*paths, latest]]
    state = generate_checkpoint_state_proto(
        save_dir, latest, paths, all_model_checkpoint_timestamps, last_preserved_timestamp
    )
    with files.replacing(local_path(target)) as file:
        file.write(text_format.MessageToString(state, as_utf8=False).encode())


def update_checkpoint_state(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Any = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: Any = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    update_checkpoint_state_internal(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        latest_filename,
        False,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )


def _read_state(path: str) -> Any:
    from google.protobuf import text_format

    try:
        with open(path, "rb") as file:
            data = file.read()
        # The file is often edited by hand, and Windows editors add a byte order mark.
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        return text_format.Merge("\n".join(text.splitlines()), protos.CheckpointState())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, text_format.Error) as error:
        _log.warning("%s: Checkpoint ignored, since the file cannot be read: %s", path, error)
        return None


def get_checkpoint_state(checkpoint_dir: Any, latest_filename: str | None = None) -> Any:
    """The CheckpointState, with paths that can be opened from here, or None."""
    folder = path_text(checkpoint_dir)
    path = local_path(state_path(folder, latest_filename))
    state = _read_state(path)
    if state is None:
        return None
    if not state.model_checkpoint_path:
        raise ValueError(f"Invalid checkpoint state loaded from {path}: it names no model_checkpoint_path")
    recorded = [state.model_checkpoint_path, *state.all_model_checkpoint_paths]
    found = [each if _is_absolute(each) else os.path.join(folder, each) for each in recorded]
    state.model_checkpoint_path, state.all_model_checkpoint_paths[:] = found[0], found[1:]
    if advice := moved_hint(found[0], folder):
        _log.error("%s names %s, which is gone.%s", path, found[0], advice)
    return state


def moved_hint(recorded: str, folder: str) -> str:
    """Advice for a folder that was moved or copied while its state file holds the old place."""
    beside = os.path.join(folder, ntpath.basename(recorded))  # Splits at either kind of slash.
    if _is_here(recorded) or not _is_here(beside):
        return ""
    return (
        f" The folder seems to have been moved: the checkpoint {beside!r} is beside the state file."
        " Restore that, or put its name in the state file."
    )


def _is_here(prefix: str) -> bool:
    return ("://" not in prefix or prefix.startswith("file://")) and checkpoint_exists(prefix)


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    if _is_here(state.model_checkpoint_path):
        return state.model_checkpoint_path
    _log.error("Couldn't match files for checkpoint %s", state.model_checkpoint_path)
    return None


def _main_files(prefix: Any) -> list[str]:
    path = local_path(prefix)
    return files.matching(f"{path}.index") or files.matching(path)


def checkpoint_exists(checkpoint_prefix: Any) -> bool:
    return bool(_main_files(checkpoint_prefix))


def get_checkpoint_mtimes(checkpoint_prefixes: Iterable[Any]) -> list[float]:
    """Checkpoints that do not exist are left out."""
    return [os.path.getmtime(found[0]) for found in map(_main_files, checkpoint_prefixes) if found]


def meta_graph_filename(checkpoint_filename: Any, meta_graph_suffix: str = "meta") -> str:
    """The shards of a V1 checkpoint share one meta graph."""
    return f"{re.sub(r'-[0-9?]+-of-[0-9]+$', '', path_text(checkpoint_filename))}.{meta_graph_suffix}"


def remove_checkpoint(
    checkpoint_prefix: Any, checkpoint_format_version: int = _V2, meta_graph_suffix: str = "meta"
) -> None:
    prefix = local_path(checkpoint_prefix)
    if checkpoint_format_version == _V2:
        # The index goes first, so that a half-removed checkpoint is not found.
        paths: Sequence[str] = [f"{prefix}.index", *files.with_ending(prefix, files.DATA_PATTERN)]
    else:
        paths = files.matching(prefix)
    for path in [*paths, meta_graph_filename(prefix, meta_graph_suffix)]:
        files.remove(path)
