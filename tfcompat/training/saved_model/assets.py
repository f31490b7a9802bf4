"""Files that a graph names in string constants, and that move with its SavedModel."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from tfcompat.builders.state.options import prepend_scope
from tfcompat.formats import file_io, filesystem
from tfcompat.framework import dtypes, errors, protos
from tfcompat.framework.tensor import Tensor
from tfcompat.training.saved_model import constants, utils


def path_in(tensor: Any) -> str:
    if not isinstance(tensor, Tensor) or tensor.op.type != "Const":
        raise TypeError(f"Asset path tensor must be a constant Tensor, got {tensor!r}.")
    if tensor.dtype is not dtypes.string or tensor.sizes not in ((), (1,)):
        raise TypeError(f"Asset path tensor must be a scalar of dtype string, got {tensor!r}.")
    path = os.fsdecode(tensor.op.attrs["value"].item())
    if os.path.basename(path) in ("", ".", ".."):
        raise ValueError(f"Invalid asset filepath tensor {tensor}: {path!r} does not name a file.")
    return path


def get_asset_filename_to_add(asset_filepath: Any, asset_filename_map: Mapping[Any, Any]) -> Any:
    """The file's own name, with a number if a different file has taken that."""
    first = name = os.path.basename(asset_filepath)
    count = 0
    while name in asset_filename_map:
        other = asset_filename_map[name]
        if other == asset_filepath or file_io.filecmp(asset_filepath, other):
            break
        count += 1
        name = first + (b"_%d" % count if isinstance(first, bytes) else f"_{count}")
    return name


def copy_assets_to_destination_dir(asset_filename_map: Mapping[Any, Any], destination_dir: Any) -> None:
    for name, source in asset_filename_map.items():
        utils.get_or_create_assets_dir(destination_dir)
        if not file_io.file_exists(target := _inside(destination_dir, filesystem.path_text(name))):
            file_io.copy(source, target)


def _inside(export_dir: Any, name: str) -> str:
    if (
        not name
        or os.path.isabs(name)
        or os.path.splitdrive(name)[0]
        or ".." in name.replace("\\", "/").split("/")
    ):
        message = f"The asset {name!r} of {filesystem.path_text(export_dir)} is outside its assets folder."
        raise errors.InvalidArgumentError(None, None, message)
    return os.path.join(utils.get_assets_dir(export_dir), name)


def get_asset_tensors(
    export_dir: Any, meta_graph_def_to_load: Any, import_scope: str | None = None
) -> dict[str, bytes]:
    """Feeds that point the graph's asset tensors at the files in `export_dir`."""
    assets, collections = list(meta_graph_def_to_load.asset_file_def), meta_graph_def_to_load.collection_def
    if not assets and constants.ASSETS_KEY in collections:
        assets = [
            protos.AssetFileDef.FromString(each.value)
            for each in collections[constants.ASSETS_KEY].any_list.value
        ]
    return {
        prepend_scope(each.tensor_info.name, import_scope): os.fsencode(_inside(export_dir, each.filename))
        for each in assets
    }
