"""The words for a name that tfcompat does not have."""

from __future__ import annotations

import linecache
import os
import sys
from types import FrameType

from tfcompat.namespaces import exclusions

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_IMPORT_SYSTEM = ("<frozen importlib", os.path.join(os.path.dirname(os.__file__), "importlib"))


def user_frame() -> FrameType | None:
    """Returns the innermost frame outside tfcompat and the import system."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith((_PACKAGE, *_IMPORT_SYSTEM)):
        frame = frame.f_back
    return frame


def lacks(stock_message: str, path: str, obstacle: str | None = None) -> str:
    """Adds to Python's own message, which programs match on, what is lacking and who asked for it."""
    message = f"{stock_message}: {obstacle or f'tfcompat lacks tf.{path}'}"
    if excluded := exclusions.covering(path):
        message += f". {excluded}"
    frame = user_frame()
    if frame is None:
        return message
    file, line = frame.f_code.co_filename, frame.f_lineno
    source = linecache.getline(file, line).strip()
    return f"{message}\n  used at {file}:{line}" + (f"\n    {source}" if source else "")
