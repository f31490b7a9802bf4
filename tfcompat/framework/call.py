"""What a kernel is given: its op, an array library, checks and the state."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np

from tfcompat.framework import errors

Array: TypeAlias = Any  # A NumPy array, or a JAX tracer when `Call.traced`.
Message: TypeAlias = str | Callable[..., str]
TEMPORARY = "<temporary>"  # The container whose cells last for one run.


@dataclasses.dataclass(frozen=True, slots=True)
class Handle:
    """The value of a resource tensor. `key` is (container, name)."""

    key: Any


@dataclasses.dataclass(frozen=True, slots=True)
class Ref:
    """The value of a reference tensor. Whoever needs the array reads the cell when it runs."""

    key: Any


class Untraceable(Exception):  # noqa: N818
    """The op cannot be part of a compiled function here, so it will run on the host."""

    op: Any = None
    # Set if knowing this input's value would be enough.
    tensor: Any = None
    # False if the cause lies in this run's shapes or state, and not in the graph.
    lasting = True


def op_error(op: Any, message: str, error: type[errors.OpError] = errors.InvalidArgumentError) -> Exception:
    return error(None, op, f"{op.type} '{op.name}': {message}{op.location.describe()}")  # type: ignore[call-arg]


def render(message: Message, values: Sequence[Any]) -> str:
    values = [np.asarray(value) for value in values]
    return message(*values) if callable(message) else message.format(*[v.tolist() for v in values])


class Call:
    """One run of one kernel. This class computes with NumPy and has no state; the runtime extends it."""

    xp: Any = np
    traced = False
    op: Any
    # The run in progress, for host ops that need its session, store or deadline.
    run: Any = None

    def dtype(self, output: int = 0) -> np.dtype:
        """The declared dtype of an output. Results are cast to it anyway."""
        return self.op.output_dtypes[output].numpy

    def fail(self, message: str, error: type[errors.OpError] = errors.InvalidArgumentError) -> NoReturn:
        """Refuses something that is known without looking at traced values."""
        raise op_error(self.op, message, error)

    def check(
        self,
        ok: Any,
        message: Message,
        *values: Any,
        error: type[errors.OpError] = errors.InvalidArgumentError,
    ) -> None:
        """Fails the run unless the scalar `ok` holds. `values` are small arrays that fill in `message`.

        Under JAX the kernel goes on after a failure, and all later writes are undone.
        """
        if not ok:
            self.fail(render(message, values), error)

    def concrete(self, x: Array) -> np.ndarray:
        """The value as a NumPy array. If it is traced, the op moves to the host."""
        if not isinstance(x, np.ndarray | np.generic | int):
            raise Untraceable("it needs a value that is computed at run time")
        return np.asarray(x)

    def entries(self, vector: Array) -> list[Any]:
        """The entries of an integer vector: Python ints where known, else traced scalars."""
        return np.ravel(vector).tolist()

    def note_entries(self, vector: Array, entries: Sequence[Any]) -> None:
        """Records what a traced vector was packed from, for `entries`."""

    def origin(self, value: Array) -> Any:
        """What `note_origin` recorded for a traced value, or None."""

    def note_origin(self, value: Array, origin: Any) -> None:
        """Records how a traced value was made, so that a later kernel can take a shortcut."""

    def run_bodies(self, inputs: list[Any]) -> list[Any]:
        """Runs the branches or the loop of this op."""
        raise NotImplementedError

    # State. A cell holds an array, or on the host any object, such as a table or a queue.

    @property
    def own(self) -> Ref:
        """The cell that the op itself names."""
        return Ref(self.op.op_def.cell(self.op))

    def peek(self, key: Hashable) -> Any:
        """What a cell holds, or None."""
        raise NotImplementedError

    def write(self, ref: Ref | Handle, value: Any, masked: bool = False) -> None:
        """Replaces what a cell holds; None empties it. Arrays in cells are never changed in place.

        `masked` says that the value is already the old one if a check has failed (see `live_ids`).
        """
        raise NotImplementedError

    def live_ids(self, ids: Array, size: int) -> Array:
        """The ids, or `size` in place of each if a check has failed, so that a scatter drops them."""
        return ids

    def holds(self, ref: Ref | Handle) -> bool:
        return self.peek(ref.key) is not None

    def read(self, ref: Ref | Handle) -> Any:
        value = self.peek(ref.key)
        if value is None:
            container, name = ref.key
            if isinstance(ref, Ref):
                message = f"Attempting to use uninitialized value {name}"
            else:
                message = (
                    f"Error while reading resource variable {name} from Container:"
                    f" {container or 'localhost'}. It is uninitialized or was destroyed."
                    f" Resource {container or 'localhost'}/{name}/Var does not exist"
                )
            self.fail(f"{message}. Run its initializer first.", errors.FailedPreconditionError)
        return value
