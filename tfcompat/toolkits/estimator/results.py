"""Evaluation results in event files."""

from __future__ import annotations

import glob
import logging
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from tfcompat.formats import file_io
from tfcompat.formats.events import summary_iterator
from tfcompat.framework import protos
from tfcompat.framework.tensor_protos import make_tensor_proto
from tfcompat.training.summaries.file_writer import FileWriterCache

_log = logging.getLogger("tensorflow")


def _add(summary: Any, key: str, value: Any) -> None:
    if isinstance(value, np.float32 | np.int32 | np.int64 | float | int):
        summary.value.add(tag=key, simple_value=value)
    elif isinstance(value, np.ndarray):
        summary.value.add(tag=key, node_name=key, tensor=make_tensor_proto(value))
    elif isinstance(value, bytes):
        try:
            parts = protos.Summary.FromString(value).value
        except DecodeError:
            _log.warning("Skipping summary for %s, cannot parse string to Summary.", key)
            return
        for index, part in enumerate(parts):
            part.tag = f"{key}/{index}"
        summary.value.extend(parts)
    else:
        _log.warning("Skipping summary for %s, which is a %s.", key, type(value).__name__)


def write_results(folder: str, results: dict[str, Any], checkpoint: str | None) -> None:
    step, summary, writer = results["global_step"], protos.Summary(), FileWriterCache.get(folder)
    shown = [f"{key} = {value!s}" for key, value in sorted(results.items()) if not isinstance(value, bytes)]
    _log.info("Saving dict for global step %d: %s", step, ", ".join(shown))
    for key, value in results.items():
        if key != "global_step":
            _add(summary, key, value)
    writer.add_summary(summary, step)
    if checkpoint:
        path = protos.Summary.Value(tag="checkpoint_path", tensor=make_tensor_proto(checkpoint))
        writer.add_summary(protos.Summary(value=[path]), step)
    writer.flush()


def scalars_in(pattern: str) -> Iterator[tuple[int, dict[str, float]]]:
    """The step and the scalars of each event that has some, in the files that match."""
    for path in sorted(file_io.get_matching_files(pattern)):
        for event in summary_iterator(path):
            if found := {v.tag: v.simple_value for v in event.summary.value if v.HasField("simple_value")}:
                yield event.step, found


def read_eval_metrics(eval_dir: Any) -> dict[int, dict[str, float]]:
    by_step: dict[int, dict[str, float]] = {}
    if file_io.file_exists(eval_dir):
        for step, scalars in scalars_in(os.path.join(glob.escape(eval_dir), "events.out.tfevents.*")):
            by_step.setdefault(step, {}).update(scalars)
    return dict(sorted(by_step.items()))
