"""A file that moves with the SavedModel of the object that holds it."""

from __future__ import annotations

import os
from typing import Any

from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert, register_tensor_conversion_function
from tfcompat.framework.trackable.base import Trackable


class Asset(Trackable):
    def __init__(self, path: Any) -> None:
        with scopes.init_scope():
            given = os.fsencode(path) if isinstance(path, os.PathLike | str) else path
            self._path = convert(given, dtypes.string, "asset_path")

    @property
    def asset_path(self) -> Any:
        return self._path


register_tensor_conversion_function(
    Asset, lambda asset, dtype=None, name=None, as_ref=False: convert(asset.asset_path, dtype)
)
