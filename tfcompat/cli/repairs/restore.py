"""Adds names to a module or class without replacing any."""

from __future__ import annotations

import operator
from typing import Any


def restore(owner: Any, **values: Any) -> None:
    for name, value in values.items():
        if name not in vars(owner):  # `hasattr` would set off the owner's deprecation warnings.
            setattr(owner, name, value)


def restore_aliases(owner: Any, aliases: str, source: Any = None) -> None:
    """`aliases` holds `old=new` pairs, or a bare name that has only moved to `source`."""
    for pair in aliases.split():
        old, _, new = pair.partition("=")
        if old not in vars(owner):
            try:
                setattr(owner, old, operator.attrgetter(new or old)(source or owner))
            except AttributeError:  # The newer name is gone too; programs that need neither still run.
                continue
