"""`tf.app.run`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import absl.app

from tfcompat.toolkits.platform import flags


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Parses the flags, calls `main` with the arguments that are left, and exits with its result."""
    absl.app.run(
        main or sys.modules["__main__"].main,
        argv,
        flags_parser=lambda arguments: flags.FLAGS(arguments, known_only=True),
    )
