"""Reads checkpoints without a graph."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.formats.checkpoints import files, slices
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.filesystem import local_path, path_text
from tfcompat.framework import protos, specs
from tfcompat.framework.dtypes import DType
from tfcompat.framework.text import as_bytes
from tfcompat.training.checkpoints import state_file


class CheckpointReader:
    def __init__(self, filename: Any) -> None:
        self._reader = open_checkpoint(filename)

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(stored.shape) for name, stored in self._reader.tensors.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: stored.dtype for name, stored in self._reader.tensors.items()}

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        return slices.decode_name(as_bytes(tensor_str)) in self._reader.tensors

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        value = self._reader.read(slices.decode_name(as_bytes(tensor_str)))
        return value if value.ndim else value[()]

    def debug_string(self) -> bytes:
        return slices.encode_name(
            "".join(
                f"{name} ({protos.DataType.Name(stored.dtype.as_datatype_enum)}) {specs.show(stored.shape)}\n"
                for name, stored in self._reader.tensors.items()
            )
        )


def NewCheckpointReader(filepattern: Any) -> CheckpointReader:
    return CheckpointReader(filepattern)


def checkpoint_in(ckpt_dir_or_file: Any) -> str:
    """A prefix as it is, or a folder's latest checkpoint."""
    path = path_text(ckpt_dir_or_file)
    if not os.path.isdir(local_path(path)):
        return path
    latest = state_file.latest_checkpoint(path)
    if latest is None:
        state = state_file.get_checkpoint_state(path)
        cause = f" Its state file names {state.model_checkpoint_path}, which is gone." if state else ""
        moved = state and state_file.moved_hint(state.model_checkpoint_path, path)
        raise ValueError(
            f"Couldn't find 'checkpoint' file or checkpoints in given directory {path}."
            f"{cause}{moved or files.prefix_hint(path)}"
        )
    return latest


def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    return CheckpointReader(checkpoint_in(ckpt_dir_or_file))


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def wait_for_new_checkpoint(
    checkpoint_dir: Any,
    last_checkpoint: str | None = None,
    seconds_to_sleep: float = 1,
    timeout: float | None = None,
) -> str | None:
    """Returns None once another wait would pass the timeout."""
    deadline = None if timeout is None else time.time() + timeout
    while (latest := state_file.latest_checkpoint(checkpoint_dir)) in (None, last_checkpoint):
        if deadline is not None and time.time() + seconds_to_sleep > deadline:
            return None
        time.sleep(seconds_to_sleep)
    return latest


def checkpoints_iterator(
    checkpoint_dir: Any,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """Yields each new latest checkpoint. A timeout ends it, unless `timeout_fn` returns False."""
    last = None
    while True:
        latest = wait_for_new_checkpoint(checkpoint_dir, last, timeout=timeout)
        if latest is None:
            if timeout_fn is None or timeout_fn():
                return
            continue
        last, earliest_next = latest, time.time() + min_interval_secs
        yield latest
        if (left := earliest_next - time.time()) > 0:
            time.sleep(left)
