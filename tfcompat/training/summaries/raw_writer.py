"""`pywrap_tensorflow.EventsWriter`, through which some loggers write their own events."""

from __future__ import annotations

import os
from typing import Any

from tfcompat.formats import events
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import protos


class EventsWriter:
    """The file is made at first use, and again at the first use after `Close`."""

    def __init__(self, file_prefix: Any) -> None:
        self._folder, self._prefix = os.path.split(path_text(file_prefix))
        self._suffix: Any = ""
        self._writer: events.EventsWriter | None = None

    def _opened(self) -> events.EventsWriter:
        if self._writer is None:
            self._writer = events.EventsWriter(self._folder or ".", self._suffix, prefix=self._prefix)
        return self._writer

    def InitWithSuffix(self, suffix: Any) -> None:
        self._suffix = suffix
        self._opened()

    def FileName(self) -> bytes:
        return os.fsencode(self._opened().path)

    def WriteEvent(self, event: Any) -> None:
        if getattr(getattr(event, "DESCRIPTOR", None), "name", None) != protos.Event.DESCRIPTOR.name:
            raise TypeError(f"Expected an Event, not {type(event)}")
        self._opened().write(event)

    def Flush(self) -> None:
        if self._writer is not None:
            self._writer.flush()

    def Close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()
