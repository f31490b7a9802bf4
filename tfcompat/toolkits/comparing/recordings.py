"""What a recording holds: each step's inputs, and what one target made of them.

Ops are named by their number in the form, and cells by their place among the case's keys. So the program is
run again to compare, and the file holds no graph and no source.
"""

from __future__ import annotations

import dataclasses
import math
import os
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.toolkits.comparing import archive
from tfcompat.toolkits.comparing.capture import Case, State
from tfcompat.toolkits.comparing.forms import Form
from tfcompat.toolkits.comparing.probing import Entry
from tfcompat.toolkits.comparing.replay import Outcome
from tfcompat.toolkits.comparing.targets import PRECISIONS, Target

# Past this size, only the first step of each form keeps the values of its ops.
MOST_BYTES_OF_OPS = 256 << 20

Fresh = list[tuple[int, np.ndarray | None]]  # The cells that all targets take from the plain run.


class Recorder:
    def __init__(self, path: str | os.PathLike[str], target: Target, limit: int | None) -> None:
        self._writer, self._steps, self._op_bytes = archive.Writer(path), 0, 0
        self._manifest = {
            "target": target.name,
            "hardware": target.description,
            "precision": target.precision,
            "limit": limit,
        }

    @property
    def has_room(self) -> bool:
        return self._op_bytes < MOST_BYTES_OF_OPS

    def add(
        self,
        case: Case,
        fresh: Fresh,
        outcome: Outcome,
        first_seconds: Any,
        entries: list[Entry] | None,
        is_new: bool,
    ) -> None:
        self._steps += 1
        form = case.form
        step = {
            "run": form.name,
            "fingerprint": form.fingerprint,
            "constants": list(form.constants.items()) if is_new else [],
            "cells": len(case.keys),
            "fresh": fresh,
            "feeds": case.feeds,
            "answers": list(case.answers.items()),
            "outcome": vars(outcome) | {"handed": list(outcome.handed.items())},
            "first_seconds": first_seconds,
            "has_ops": entries is not None,
        }
        self._writer.write(f"step-{self._steps}", step)
        if entries is not None:
            self._op_bytes += self._writer.write(f"ops-{self._steps}", entries)

    def finish(self) -> None:
        self._writer.finish(self._manifest | {"steps": self._steps})

    def close(self) -> None:
        self._writer.close()


@dataclasses.dataclass
class RecordedStep:
    case: Case
    fresh: Fresh
    outcome: Outcome
    first_seconds: float
    has_ops: bool


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"it has a bad {what}")


def _state(values: Any, count: int | None = None) -> State:
    _require(all(x is None or isinstance(x, np.ndarray) for x in values), "value")
    _require(count is None or len(values) == count, "count of values")
    return list(values)


def _placed(pairs: Any, count: int) -> Fresh:
    _require(all(type(position) is int and 0 <= position < count for position, _ in pairs), "cell")
    return list(zip([position for position, _ in pairs], _state([value for _, value in pairs])))


def _seconds(value: Any) -> float:
    _require(0 <= value < math.inf, "time")
    return float(value)


class Recording:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._reader = archive.Reader(path)
        self.path, manifest = self._reader.path, self._reader.manifest
        try:
            with self._reader.checking():
                self.name, self.hardware = f"{manifest['target']} (recorded)", str(manifest["hardware"])
                self.precision, self.limit, self.steps = (
                    manifest[k] for k in ("precision", "limit", "steps")
                )
                _require(self.precision in (None, *PRECISIONS), "precision")
                _require(
                    all(type(n) is int and n > 0 for n in (self.steps, self.limit or 1)), "count of steps"
                )
        except BaseException:
            self.close()
            raise

    def mismatch(self, what: str) -> Exception:
        return errors.FailedPreconditionError(
            None,
            None,
            f"The recording {self.path} was not made by this program with these arguments: {what}.",
        )

    def step(self, number: int, local: Case) -> RecordedStep:
        """The recorded step, which is to take the place of `local`. Its form gets the recorded constants."""
        form, count = local.form, len(local.keys)
        if number > self.steps:
            raise self.mismatch(f"it ends after step {self.steps}, and the program goes on")
        with self._reader.checking():
            step = self._reader.read(f"step-{number}")
            if (step["fingerprint"], step["cells"]) != (form.fingerprint, count):
                raise self.mismatch(
                    f"step {number} ran another graph there ({step['run']}) than here ({form.name})"
                )
            for op, value in step["constants"]:
                _require(value.dtype == form.constants[op].dtype, "constant")
                if value.shape != form.constants[op].shape:
                    raise self.mismatch(f"the constant '{form.ops[op].name}' has another shape")
                form.constants[op] = value
            feeds = [
                ours if theirs is archive.OPAQUE else theirs
                for theirs, ours in zip(step["feeds"], local.feeds, strict=True)
            ]
            for theirs, ours in zip(feeds, local.feeds, strict=True):
                is_alike = type(theirs) is type(ours) and getattr(theirs, "dtype", 0) == getattr(
                    ours, "dtype", 0
                )
                _require(is_alike, "feed")
            answers = {
                int(op): [(list(results), _placed(writes, count)) for results, writes in calls]
                for op, calls in step["answers"]
            }
            outcome = self._outcome(step["outcome"], form, count)
            after = local.after if outcome.error else outcome.state
            case = dataclasses.replace(local, feeds=feeds, answers=answers, after=after)
            fresh, first_seconds = _placed(step["fresh"], count), _seconds(step["first_seconds"])
            return RecordedStep(case, fresh, outcome, first_seconds, bool(step["has_ops"]))

    def _outcome(self, fields: dict[str, Any], form: Form, cells: int) -> Outcome:
        if fields["error"] is not None:
            return Outcome([], [], {}, _seconds(fields["seconds"]), str(fields["error"]))
        handed = {(int(op), int(call), int(position)): x for (op, call, position), x in fields["handed"]}
        _require(all(0 <= op < len(form.ops) for op, _, _ in handed), "op")
        _state(handed.values())
        fetches = [None if x is archive.OPAQUE else x for x in fields["fetches"]]
        state = _state(fields["state"], cells)
        return Outcome(_state(fetches, len(form.results)), state, handed, _seconds(fields["seconds"]))

    def ops(self, number: int) -> list[Entry]:
        def arrays(values: Any) -> State:
            return _state([None if x is archive.OPAQUE else x for x in values])

        with self._reader.checking():
            return [
                Entry(int(op), arrays(xs), arrays(ys)) for op, xs, ys in self._reader.read(f"ops-{number}")
            ]

    def close(self) -> None:
        self._reader.close()
