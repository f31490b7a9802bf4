"""`import tfcompat.v2 as tf` gives TensorFlow 2's namespace, and switches to eager mode."""

from __future__ import annotations

import typing as _typing

from tfcompat.namespaces import modules as _modules

__path__: list[str] = []  # The finder serves its submodules.

_modules.namespace(1, "").enable_v2_behavior()


def __getattr__(name: str) -> _typing.Any:
    return getattr(_modules.namespace(2, ""), name)


def __dir__() -> list[str]:
    return dir(_modules.namespace(2, ""))
