"""Paths of the data files that lie beside the caller's source."""

from __future__ import annotations

import os
import sys


def _callers_folder() -> str:
    return os.path.dirname(sys._getframe(2).f_code.co_filename)


def get_data_files_path() -> str:
    return _callers_folder()


def get_path_to_datafile(path: str) -> str:
    return os.path.join(_callers_folder(), path)


def readahead_file_path(path: str, readahead: str = "128M") -> str:
    """Local files have no read-ahead setting, so the path is unchanged."""
    return path
