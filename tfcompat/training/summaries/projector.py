"""Tells TensorBoard's embedding projector what to show."""

from __future__ import annotations

import os
from typing import Any

from tfcompat.formats import filesystem


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    """Writes the `ProjectorConfig` into the writer's folder."""
    from google.protobuf import text_format

    logdir = summary_writer.get_logdir()
    if logdir is None:
        raise ValueError("Summary writer must have a logdir")
    path = os.path.join(filesystem.path_text(logdir), "projector_config.pbtxt")
    filesystem.write_atomically(path, text_format.MessageToString(config).encode())
