"""Finds the user's line, so that errors point at their code and not at ours."""

from __future__ import annotations

import contextlib
import linecache
import os
import sys
from types import FrameType
from typing import NamedTuple

_NOT_THE_USERS = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__, "<frozen")


class Location(NamedTuple):
    file: str
    line: int
    function: str

    def describe(self, verb: str = "built") -> str:
        source = linecache.getline(self.file, self.line).strip()
        return f"\n  {verb} at {self.file}:{self.line}, in {self.function}" + (source and f"\n    {source}")


REWRITTEN: dict[tuple[str, int], Location] = {}  # Where each line that AutoGraph wrote came from.


def user_location() -> Location:
    frame: FrameType = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_NOT_THE_USERS):
        frame = frame.f_back
    place = frame.f_code.co_filename, frame.f_lineno
    return REWRITTEN.get(place) or Location(*place, frame.f_code.co_name)


def unsupported(what: str) -> NotImplementedError:
    """The error for a feature that we lack, with the line that asked for it."""
    return NotImplementedError(f"tfcompat does not support {what}{user_location().describe('called')}")
