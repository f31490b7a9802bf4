"""The low-level TPU calls, for one core. Every graph is compiled for JAX's device, so they add little."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders import array
from tfcompat.builders.control import loops
from tfcompat.framework import nest
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.operation import Operation
from tfcompat.framework.scopes import control_dependencies, name_scope

Computation = Callable[..., Any]


def _refuse(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise unsupported(f"`{name}` in a TPU call")


def _check_one_core(count: int) -> None:
    if count != 1:
        raise unsupported(f"a TPU call on {count} cores; use tf.distribute.TPUStrategy")


def check_positive_integer(value: Any, name: str) -> None:
    if not isinstance(value, int):
        raise TypeError(f"{name} must be int, got {type(value)}")
    if value <= 0:
        raise ValueError(f"{name} must be positive, got {value}")


def core(num: int) -> str:
    _check_one_core(num + 1)
    return ""  # The default device.


def initialize_system(embedding_config: Any = None, job: str | None = None) -> Any:
    """JAX starts its devices itself. This is an op, where TensorFlow gives a topology."""
    _refuse(embedding_config=embedding_config, job=job)
    return raw.NoOp(name="ConfigureDistributedTPU")


def shutdown_system(job: str | None = None) -> Any:
    _refuse(job=job)
    return raw.NoOp(name="ShutdownDistributedTPU")


def outside_compilation(computation: Computation, *args: Any, **kwargs: Any) -> Any:
    """The planner finds the ops that need the host."""
    return computation(*args, **kwargs)


def _after_ops(results: Any) -> list[Any]:
    """The tensors among a computation's results, which wait for the ops among them; or else one op."""
    results = results if isinstance(results, list | tuple) else [] if results is None else [results]
    with control_dependencies([x for x in results if isinstance(x, Operation)]):
        return [array.identity(x) for x in results if not isinstance(x, Operation)] or [raw.NoOp()]


def rewrite(
    computation: Computation,
    inputs: Sequence[Any] | None = None,
    infeed_queue: Any = None,
    device_assignment: Any = None,
    name: str | None = None,
) -> Any:
    _refuse(infeed_queue=infeed_queue, device_assignment=device_assignment)
    with name_scope(name) if name else control_dependencies([]):
        results = computation(*nest.map_structure(convert, list(inputs or ())))
        if any(map(nest.is_sequence, results if isinstance(results, list | tuple) else [results])):
            return nest.map_structure(array.identity, results)
        flat = _after_ops(results)
    return flat[0] if isinstance(flat[0], Operation) else flat


def replicate(
    computation: Computation,
    inputs: Sequence[Any] | None = None,
    infeed_queue: Any = None,
    device_assignment: Any = None,
    name: str | None = None,
    maximum_shapes: Any = None,
) -> Any:
    _refuse(maximum_shapes=maximum_shapes)
    inputs = [[]] if inputs is None else inputs
    _check_one_core(len(inputs))
    return [rewrite(computation, inputs[0], infeed_queue, device_assignment, name)]


def shard(
    computation: Computation,
    inputs: Sequence[Any] | None = None,
    num_shards: int = 1,
    input_shard_axes: Any = None,
    outputs_from_all_shards: Any = True,
    output_shard_axes: Any = None,
    infeed_queue: Any = None,
    device_assignment: Any = None,
    name: str | None = None,
) -> Any:
    """One shard has the whole of each input and output, whatever the axes."""
    _check_one_core(num_shards)
    results = rewrite(computation, inputs, infeed_queue, device_assignment, name)
    return [results] if isinstance(results, Operation) else results


def batch_parallel(
    computation: Computation,
    inputs: Sequence[Any] | None = None,
    num_shards: int = 1,
    infeed_queue: Any = None,
    device_assignment: Any = None,
    name: str | None = None,
) -> Any:
    return shard(computation, inputs, num_shards, None, True, None, infeed_queue, device_assignment, name)


def while_loop(
    condition: Computation,
    body: Computation,
    inputs: Sequence[Any] | None = None,
    infeed_queue: Any = None,
    name: str | None = None,
) -> Any:
    """`body` may return ops after its tensors. Without inputs, the result is a constant to run."""
    _refuse(infeed_queue=infeed_queue)
    count = len(inputs or ())

    def step(*values: Any) -> list[Any]:
        results = _after_ops(body(*values[:count]))
        if count:
            return results
        with control_dependencies(results):
            return [array.identity(values[0])]

    start = [convert(x) for x in inputs or [0]]
    return loops.while_loop(lambda *values: condition(*values[:count]), step, start, name=name)


def repeat(
    n: Any,
    body: Computation,
    inputs: Sequence[Any] | None = None,
    infeed_queue: Any = None,
    name: str | None = None,
) -> Any:
    def step(done: Any, *values: Any) -> list[Any]:
        return [done + 1, *_after_ops(body(*values))]

    results = nest.flatten(
        while_loop(lambda done, *_: done < n, step, [0, *(inputs or ())], infeed_queue, name)
    )
    return results[1:] or results[0].op
