"""`tf.test.StubOutForTesting`, and `tf.test.mock`, which is the standard library's."""

from __future__ import annotations

import contextlib
import inspect
from typing import Any, Self
from unittest import mock


class StubOutForTesting:
    """Replaces attributes, and puts them back on `CleanUp` or at the end of a `with` block."""

    def __init__(self) -> None:
        self._set, self._smart_set = contextlib.ExitStack(), contextlib.ExitStack()

    def Set(self, parent: Any, child_name: str, new_child: Any) -> None:
        self._set.enter_context(mock.patch.object(parent, child_name, new_child))

    def SmartSet(self, obj: Any, attr_name: str, new_attr: Any) -> None:
        """An attribute that an instance gets from its class is replaced on the class."""
        if not (inspect.ismodule(obj) or inspect.isclass(obj) or attr_name in getattr(obj, "__dict__", ())):
            obj = type(obj)
        self._smart_set.enter_context(mock.patch.object(obj, attr_name, new_attr))

    def UnsetAll(self) -> None:
        self._set.close()

    def SmartUnsetAll(self) -> None:
        self._smart_set.close()

    def CleanUp(self) -> None:
        self.SmartUnsetAll()
        self.UnsetAll()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.CleanUp()
