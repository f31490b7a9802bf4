"""The stacks of default graphs and sessions, in the form in which old code reaches for them."""

from __future__ import annotations

import contextlib
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.graph import get_default_graph


class _SessionStack:
    @property
    def stack(self) -> list[Any]:
        return context.local.sessions

    def get_default(self) -> Any:
        return context.get_default_session()

    def get_controller(self, default: Any) -> contextlib.AbstractContextManager[Any]:
        return default.as_default()

    def is_cleared(self) -> bool:
        return not self.stack

    def reset(self) -> None:
        self.stack.clear()


class _GraphStack(_SessionStack):
    @property
    def stack(self) -> list[Any]:
        return context.local.graphs

    def get_default(self) -> Any:
        return get_default_graph()

    def reset(self) -> None:
        self.stack.clear()
        context.process.graph = None


sessions, graphs = _SessionStack(), _GraphStack()


def has_default_graph() -> bool:
    return bool(context.local.graphs)
