"""Runs restores so that one which fails changes no variable."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfcompat.formats.checkpoints import slices
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.checkpoints.reader import Reader
from tfcompat.formats.checkpoints.slices import Slice
from tfcompat.framework import errors, specs
from tfcompat.framework.operation import Operation
from tfcompat.framework.specs import Shape
from tfcompat.framework.tensor import EagerTensor, Tensor
from tfcompat.training.checkpoints.saveables import ResourceVariableSaveable

_READS = ("RestoreV2", "RestoreSlice", "Restore")
_ASSIGNS = ("Assign", "AssignVariableOp")
_PASSES_ON = ("Identity", "Reshape")
# A larger restore is checked first and then read in batches, so that memory never holds it twice.
BATCH_BYTES = 1 << 26


class Load(NamedTuple):
    """One output of a restore op. `assign` is the op that stores it, if nothing else is done with it."""

    name: str
    part: Slice | None
    tensor: Tensor
    assign: Operation | None


def _check_shape(reader: Reader, name: str, found: Shape, wanted: Shape, variable: str) -> None:
    if not specs.compatible(wanted, found):
        raise errors.InvalidArgumentError(
            None,
            None,
            f"Assign requires shapes of both tensors to match. lhs shape= {specs.show(wanted)}"
            f" rhs shape= {specs.show(found)}: the variable {variable} does not fit {name} in {reader.path}",
        )


def _check_size(reader: Reader, name: str, found: Shape, wanted: Shape) -> None:
    if specs.is_known(wanted) and specs.size(found) != specs.size(wanted):
        raise errors.InvalidArgumentError(
            None,
            None,
            f"Input to reshape is a tensor with {specs.size(found)} values, but the requested shape has"
            f" {specs.size(wanted)}: {name} in {reader.path}",
        )


def _ancestors(targets: Iterable[Operation]) -> set[Operation]:
    found, pending = set(), list(targets)
    while pending:
        if (op := pending.pop()) not in found:
            found.add(op)
            pending += [tensor.op for tensor in op.inputs] + op.control_inputs
    return found


def _assignment(tensor: Tensor, ops: set[Operation]) -> Operation | None:
    while True:
        users = [op for op in tensor.consumers() if op in ops]
        if len(users) != 1 or users[0].type not in _ASSIGNS + _PASSES_ON:
            return None
        if users[0].type in _ASSIGNS:
            return users[0]
        tensor = users[0].outputs[0]


def _loads(read: Operation, ops: set[Operation]) -> Iterator[Load]:
    if all(tensor.op.type == "Const" for tensor in read.inputs[1:]):
        names, *parts = [list(map(slices.decode_name, t.op.attrs["value"].flat)) for t in read.inputs[1:]]
        for name, part, tensor in zip(names, parts[0] if parts else [""], read.outputs):
            yield Load(name, slices.parse(part), tensor, _assignment(tensor, ops))


class GraphRestore:
    """What some restore ops would read, and where it would go. They may come from an imported graph."""

    def __init__(self, targets: Sequence[Operation], path_tensor: Tensor) -> None:
        self._targets, self._path_tensor = list(targets), path_tensor
        ops = _ancestors(targets)
        reads = [op for op in ops if op.type in _READS and op.inputs[0] is path_tensor]
        self._loads = [load for op in sorted(reads, key=lambda op: op._id) for load in _loads(op, ops)]
        assigns = {load.assign for load in self._loads}
        self._only_assigns = None not in assigns and assigns == {
            op for op in ops if op.op_def.effect not in (None, "read") and op not in reads
        }
        # Reads run before assignments, unless an edge or a saveable of another kind orders them otherwise.
        self._reads_come_first = len(reads) == 1 or (
            self._only_assigns and not any(op.control_inputs for op in reads)
        )

    def _check(self, session: Any, reader: Reader, load: Load) -> int:
        """Returns the size in bytes."""
        stored = reader.find(load.name, load.tensor.dtype, load.part)
        shape = load.part.shape if load.part else stored.shape
        if load.assign is not None:
            variable, value = load.assign.inputs
            while value.op.type == "Identity":
                value = value.op.inputs[0]
            wanted = variable.sizes if variable.content is None else variable.content.shape
            if value.op.type == "Reshape":
                _check_size(reader, load.name, shape, value.sizes)
            elif load.assign.attrs.get("validate_shape", True) and not specs.compatible(wanted, shape):
                _check_shape(
                    reader, load.name, shape, _present_shape(session, variable, wanted), variable.op.name
                )
        return math.prod(shape) * stored.dtype.size

    def run(self, session: Any, path: str, feeds: Mapping[Any, Any] | None = None) -> None:
        feeds = {**(feeds or {}), self._path_tensor: path}
        if self._loads:
            reader = open_checkpoint(path)
            sizes = [self._check(session, reader, load) for load in self._loads]
            in_batches = self._only_assigns and sum(sizes) > BATCH_BYTES and len(sizes) > 1
            if in_batches or not self._reads_come_first:
                for load in self._loads:
                    reader.verify(load.name, load.part)
            if in_batches:
                for batch in _batches(self._loads, sizes):
                    _run_batch(session, reader, batch, feeds)
                return
        session.run(self._targets, feeds)


def _run_batch(session: Any, reader: Reader, batch: Sequence[Load], feeds: Mapping[Any, Any]) -> None:
    values = {load.tensor: reader.read_sealed(load.name, None, load.part) for load in batch}
    session.run([load.assign for load in batch], {**feeds, **values})


def _batches(loads: Sequence[Load], sizes: Sequence[int]) -> Iterator[list[Load]]:
    batch: list[Load] = []
    total = 0
    for load, size in zip(loads, sizes):
        if batch and total + size > BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(load)
        total += size
    yield batch


def _present_shape(session: Any, variable: Tensor, declared: Shape) -> Shape:
    """An assignment without `validate_shape` may have changed a reference variable's shape."""
    try:
        return session.run(variable).shape if variable.dtype.is_ref else declared
    except errors.FailedPreconditionError:
        return declared


def _check_saveable(reader: Reader, saveable: Any, reshape: bool) -> int:
    """Returns the size in bytes."""
    total = 0
    for spec in saveable.specs:
        part = slices.parse(spec.slice_spec)
        stored = reader.find(spec.name, spec.dtype, part)
        shape = part.shape if part else stored.shape
        if reshape:
            _check_size(reader, spec.name, shape, spec.tensor.sizes)
        elif isinstance(saveable, ResourceVariableSaveable) and not saveable.op.shape.is_compatible_with(
            shape
        ):
            raise ValueError(
                f"Shapes {saveable.op.shape} and {shape} are incompatible: the variable {saveable.op.name}"
                f" does not fit {spec.name} in {reader.path}"
            )
        total += math.prod(shape) * stored.dtype.size
    return total


def restore_eagerly(reader: Reader, saveables: Sequence[Any], reshape: bool = False) -> None:
    def read(saveable: Any) -> list[EagerTensor]:
        return [
            EagerTensor(
                reader.read_sealed(spec.name, None, slices.parse(spec.slice_spec)), spec.dtype.base_dtype
            )
            for spec in saveable.specs
        ]

    values: Iterable[list[EagerTensor]] = map(read, saveables)
    if sum(_check_saveable(reader, saveable, reshape) for saveable in saveables) > BATCH_BYTES:
        for spec in (spec for saveable in saveables for spec in saveable.specs):
            reader.verify(spec.name, slices.parse(spec.slice_spec))
    else:
        values = list(values)
    for saveable, tensors in zip(saveables, values):
        saveable.restore(tensors, [spec.tensor.shape for spec in saveable.specs] if reshape else None)
