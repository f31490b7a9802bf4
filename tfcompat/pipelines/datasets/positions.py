"""Saves and restores the position of an eager iterator."""

from __future__ import annotations

import contextlib
import json
from typing import Any

from tfcompat.framework import errors
from tfcompat.ops.datasets import resuming
from tfcompat.ops.datasets.base import INTERRUPTIONS
from tfcompat.runtime.eager import store
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.store import Run

_VERSION = 1


def _resource(iterator: Any) -> Any:
    return HostCall(Run(store)).peek(iterator._iterator_resource.value.key)


def position(iterator: Any) -> str:
    resource = _resource(iterator)
    return json.dumps({"version": _VERSION, "given": resource.given, "randomness": resource.randomness})


def _parsed(text: bytes) -> tuple[int, list[list[int]]]:
    with contextlib.suppress(ValueError, KeyError, TypeError):
        saved = json.loads(text)
        given, noted = saved["given"], saved["randomness"]
        numbers = [given, *[n for first, second, passes in noted for n in (first, second, passes)]]
        if saved["version"] == _VERSION and all(type(n) is int and 0 <= n < 2**64 for n in numbers):
            return given, noted
    raise errors.DataLossError(None, None, f"This is not the position of an iterator: {text[:80]!r}")


def go_to(iterator: Any, text: bytes) -> None:
    resource, (given, noted) = _resource(iterator), _parsed(text)
    if len(noted) != len(resource.randomness):
        raise errors.FailedPreconditionError(
            None, None, "The saved iterator was over a dataset with other random steps than this one."
        )
    resource.restart(resuming.with_randomness(resource.dataset, noted))
    call = HostCall(Run(store))
    while resource.given < given:
        try:
            if resource.next(call) is None:
                return
        except INTERRUPTIONS:
            raise
        except errors.OpError:  # The first reading met it too, and counted it.
            continue
