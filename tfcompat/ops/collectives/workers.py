"""Joins the worker processes with the runtime of `jax.distributed`, and moves arrays between them.

`jax.distributed.initialize` cannot say where Gloo listens, must precede all other use of JAX, and aborts the
process when a peer dies. So the same service and collectives are started here, for a CPU client of our own.
"""

from __future__ import annotations

import functools
import queue
import socket
import threading
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.ops.backend import jax, jnp, lax

JOIN_SECONDS = 300
WAIT_SECONDS = 600.0  # For a worker that is silent, as when its machine is lost.
_AXIS = "workers"
_RESTART = "Variables keep their values. Restart all workers to resume from the latest checkpoint."


def _host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdigit() or not 0 < int(port) < 1 << 16:
        raise ValueError(f"A worker's address must be host:port, not {address!r}")
    return host.strip("[]"), int(port)


def _require_free(host: str, port: int) -> None:
    """The service would crash the process on an address that it cannot bind."""
    try:
        family, kind, _, _, place = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family, kind) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(place)
    except OSError as error:
        raise errors.UnknownError(
            None, None, f"This worker cannot listen on {host}:{port}: {error}"
        ) from None


def _await_listener(address: str, seconds: float) -> None:
    """The client would abort the process if the service never came."""
    pause, waited = threading.Event(), 0.0
    while waited < seconds:
        try:
            socket.create_connection(_host_and_port(address), timeout=1).close()
            return
        except OSError as error:
            waited += 0.1 + isinstance(error, TimeoutError)
            pause.wait(0.1)
    raise errors.DeadlineExceededError(None, None, f"The chief at {address} did not start in {seconds:g} s")


class Workers:
    """All workers must make the same calls in the same order. The first is the chief."""

    def __init__(self, addresses: Sequence[str], index: int, timeout: float | None) -> None:
        self.addresses, self.index, self.count = list(addresses), index, len(addresses)
        self.timeout = timeout or WAIT_SECONDS
        self._failure: str | None = None
        self._lock = threading.RLock()
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        host, port = [_host_and_port(address) for address in addresses][index]
        _require_free(host, 0 if index else port)
        patience = timeout or JOIN_SECONDS
        if index:
            _await_listener(addresses[0], patience)
        threading.Thread(target=self._serve, name="tfcompat-collectives", daemon=True).start()
        self._within(patience, lambda: self._join(host, patience))

    def _join(self, host: str, patience: float) -> None:
        from jaxlib import _jax, xla_client

        chief, limit = self.addresses[0], int(2 * patience) + JOIN_SECONDS
        service = None
        if not self.index:
            service = _jax.get_distributed_runtime_service(chief, self.count, cluster_register_timeout=limit)
        client = _jax.get_distributed_runtime_client(chief, self.index, init_timeout=limit)
        client.connect()
        make_client: Any = xla_client.make_cpu_client
        self._backend = make_client(
            distributed_client=client,
            node_id=self.index,
            num_nodes=self.count,
            collectives=_jax.make_gloo_tcp_collectives(client, hostname=host),
            num_devices=1,
        )
        devices = sorted(self._backend.devices(), key=lambda device: device.process_index)
        self._rows = jax.sharding.NamedSharding(jax.sharding.Mesh(np.array(devices), (_AXIS,)), jax.P(_AXIS))
        self._compute(_gathered, np.zeros(1, np.int64))
        # The workers are now connected to each other, and learn of a death from their own sockets.
        client.shutdown()
        if service is not None:
            service.shutdown()

    def _serve(self) -> None:
        while True:
            task, answers = self._tasks.get()
            try:
                answers.put(task())
            except Exception as error:
                answers.put(error)

    def _within(self, seconds: float, task: Callable[[], Any]) -> Any:
        """A collective cannot be interrupted, so another thread waits for it."""
        if self._failure:  # A monitored session would retry an UnavailableError for ever.
            raise errors.FailedPreconditionError(None, None, self._failure)
        answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        others = ", ".join(x for position, x in enumerate(self.addresses) if position != self.index)
        self._failure = f"An exchange with the other workers was interrupted. {_RESTART}"
        self._tasks.put((task, answers))
        try:
            answer = answers.get(timeout=seconds)
        except queue.Empty:
            self._failure = f"No answer came in {seconds:g} s from one of the workers {others}. {_RESTART}"
            raise errors.DeadlineExceededError(None, None, self._failure) from None
        if isinstance(answer, Exception):
            self._failure = f"Lost the connection to one of the workers {others}. {_RESTART}"
            raise errors.UnavailableError(None, None, self._failure) from answer
        self._failure = None
        return answer

    def _compute(self, collective: Callable[[Any], Any], row: np.ndarray) -> np.ndarray:
        with jax.enable_x64(True):
            own = jax.device_put(row[None], self._backend.local_devices()[0])
            rows = jax.make_array_from_single_device_arrays((self.count, *row.shape), self._rows, [own])
            return np.array(_program(collective, self._rows)(rows).addressable_data(0))[0]

    def _run(self, collective: Callable[[Any], Any], row: np.ndarray) -> np.ndarray:
        return self._within(self.timeout, lambda: self._compute(collective, row))

    def _agree(self, request: str, number: int = 0) -> list[int]:
        """Each worker's `number`. Gloo would mix up, or crash on, arrays that do not belong together."""
        table = self._run(_gathered, np.array([zlib.crc32(request.encode()), number], np.int64))
        if len(set(table[:, 0])) > 1:
            self._failure = (
                f"The workers are out of step: this one asks for {request[:300]}, and another for something"
                " else. All must run the same steps, and read or save sync-on-read variables together."
            )
            raise errors.FailedPreconditionError(None, None, self._failure)
        return table[:, 1].tolist()

    def numbers(self, request: str, number: int) -> list[int]:
        with self._lock:
            return self._agree(request, number)

    def sum(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The arrays of each dtype travel as one."""
        totals = list(arrays)
        with self._lock:
            self._agree(f"the sums of {[(x.dtype.name, x.shape) for x in arrays]}")
            for dtype in dict.fromkeys(x.dtype for x in arrays if x.size):
                chosen = [i for i, x in enumerate(arrays) if x.dtype == dtype]
                flat = self._run(_summed, np.concatenate([arrays[i].ravel() for i in chosen]))
                parts = np.split(flat, np.cumsum([arrays[i].size for i in chosen])[:-1])
                for i, part in zip(chosen, parts, strict=True):
                    totals[i] = part.reshape(arrays[i].shape)
        return totals

    def gather(self, array: np.ndarray) -> list[np.ndarray]:
        """Each worker's array. They may differ in their first axis."""
        data = np.frombuffer(array.tobytes(), np.uint8)
        row_bytes = array.dtype.itemsize * int(np.prod(array.shape[1:]))
        with self._lock:
            lengths = self._agree(f"the {array.dtype.name} rows of shape {array.shape[1:]}", len(array))
            size = 1 << (max(lengths) * row_bytes).bit_length()  # Few sizes, and so few compilations.
            table = self._run(_gathered, np.pad(data, (0, size - data.size)))
        return [
            np.frombuffer(row[: length * row_bytes].tobytes(), array.dtype).reshape(length, *array.shape[1:])
            for row, length in zip(table, lengths, strict=True)
        ]

    def broadcast(self, array: np.ndarray) -> np.ndarray:
        """The chief's array. Its bytes are added to the others' zeros."""
        data = np.frombuffer(array.tobytes(), np.uint8)
        with self._lock:
            self._agree(f"the chief's {array.dtype.name} value of shape {array.shape}")
            padded = np.zeros(1 << data.size.bit_length(), np.uint8)
            padded[: data.size] = 0 if self.index else data
            return self._run(_summed, padded)[: data.size].view(array.dtype).reshape(array.shape)


def _summed(row: Any) -> Any:
    return lax.psum(row, _AXIS)


def _gathered(row: Any) -> Any:
    return jnp.expand_dims(lax.all_gather(row[0], _AXIS), 0)


@functools.cache
def _program(collective: Callable[[Any], Any], rows: Any) -> Any:
    mapped = jax.shard_map(
        collective, mesh=rows.mesh, in_specs=rows.spec, out_specs=rows.spec, check_vma=False
    )
    return jax.jit(mapped)


_joined: list[Workers] = []


def join(addresses: Sequence[str], index: int, timeout: float | None = None) -> Workers:
    """A process belongs to one cluster, which all its strategies share."""
    if not _joined:
        _joined.append(Workers(addresses, index, timeout))
    workers = _joined[0]
    if (workers.addresses, workers.index) != (list(addresses), index):
        raise RuntimeError(f"This process is already worker {workers.index} of {workers.addresses}.")
    workers.timeout = timeout or workers.timeout
    return workers


def joined() -> Workers:
    if not _joined:
        raise errors.FailedPreconditionError(
            None, None, "This op needs other workers. Create a MultiWorkerMirroredStrategy first."
        )
    return _joined[0]
