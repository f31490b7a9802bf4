"""Finds a checkpoint of either format by its prefix."""

from __future__ import annotations

import os
from typing import Any

from tfcompat.formats.checkpoints import files
from tfcompat.formats.checkpoints.bundle import open_bundle
from tfcompat.formats.checkpoints.legacy import LegacyReader
from tfcompat.formats.checkpoints.reader import Reader
from tfcompat.formats.filesystem import local_path
from tfcompat.framework import errors


def open_checkpoint(prefix: Any) -> Reader:
    path = local_path(prefix)
    if os.path.exists(f"{path}.index"):
        return open_bundle(path)
    found = files.matching(path)
    if not found:
        raise errors.NotFoundError(
            None,
            None,
            f"Unsuccessful TensorSliceReader constructor: Failed to find any matching files for {path}."
            + files.prefix_hint(path),
        )
    try:
        return LegacyReader(path, found)
    except (errors.DataLossError, errors.FailedPreconditionError) as error:
        hint = files.prefix_hint(path)
        message = f"Unable to open table file {path}.{hint}" if hint else error.message
        raise errors.DataLossError(None, None, message) from None
