"""Writes an Estimator's prediction graph as a SavedModel."""

from __future__ import annotations

import logging
import os
import time
from typing import Any

from tfcompat.formats import file_io
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import errors, scopes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.runtime.session import Session
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.monitoring.scaffold import Scaffold
from tfcompat.training.saved_model import signatures, tag_constants
from tfcompat.training.saved_model.builder import SavedModelBuilder

_log = logging.getLogger("tensorflow")


def versions_in(base: str) -> list[str]:
    """The names of the exports in a folder, oldest first."""
    names = [name.rstrip("/") for name in file_io.list_directory(base)] if file_io.is_directory(base) else []
    return sorted((name for name in names if name.isdecimal() and len(name) == 10), key=int)


def build_all_signature_defs(
    receiver_tensors: Any, export_outputs: Any, receiver_tensors_alternatives: Any = None
) -> dict[str, Any]:
    """A signature for each pair of inputs and output that can be served."""
    groups = {f"{name}:": group for name, group in (receiver_tensors_alternatives or {}).items()}
    found = {}
    for prefix, inputs in {"": receiver_tensors, **groups}.items():
        for key, output in export_outputs.items():
            try:
                signature = output.as_signature_def(inputs if isinstance(inputs, dict) else {"input": inputs})
            except ValueError as error:
                _log.info("The signature %s%s is left out: %s", prefix, key, error)
                continue
            if signatures.is_valid_signature(signature):
                found[f"{prefix}{key or None}"] = signature
    return found


def _write(folder: str, receiver: Any, spec: Any, checkpoint: Any, config: Any, strip: bool) -> Any:
    signature_defs = build_all_signature_defs(
        receiver.receiver_tensors, spec.export_outputs, receiver.receiver_tensors_alternatives
    )
    with Session(config=config) as session:
        main_op = spec.scaffold.local_init_op or Scaffold.default_local_init_op()
        saver = spec.scaffold.saver or Saver(sharded=True)
        try:
            saver.restore(session, checkpoint)
        except errors.NotFoundError as error:
            raise ValueError(f"Could not load all requested variables from checkpoint: {error}") from error
        builder = SavedModelBuilder(folder)
        builder.add_meta_graph_and_variables(
            session,
            [tag_constants.SERVING],
            signature_defs,
            scopes.get_collection(GraphKeys.ASSET_FILEPATHS),
            main_op=main_op,
            strip_default_attrs=strip,
            saver=saver,
        )
    return builder


def export(
    base: Any,
    receiver: Any,
    spec: Any,
    checkpoint: Any,
    config: Any,
    assets_extra: Any,
    as_text: bool,
    strip_default_attrs: bool,
) -> bytes:
    """Saves the default graph in a new folder of `base`, which gets its name once it is complete."""
    base = path_text(base)
    # A server takes the highest number for the newest, also when two exports share a second.
    version = max([int(time.time()), *(int(name) + 1 for name in versions_in(base))])
    final, draft = os.path.join(base, str(version)), os.path.join(base, f"temp-{version}-{os.getpid()}")
    try:
        _write(draft, receiver, spec, checkpoint, config, strip_default_attrs).save(as_text)
        for name, source in (assets_extra or {}).items():
            target = os.path.join(draft, "assets.extra", path_text(name))
            file_io.recursive_create_dir(os.path.dirname(target))
            file_io.copy(source, target)
        file_io.rename(draft, final)
    finally:
        if file_io.file_exists(draft):
            file_io.delete_recursively(draft)
    return os.fsencode(final)
