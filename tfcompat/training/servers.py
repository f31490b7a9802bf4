"""tf.train.Server, for the tasks of a cluster that all run in this process."""

from __future__ import annotations

import threading
from typing import Any

from tfcompat.framework import errors, protos
from tfcompat.runtime import servers
from tfcompat.training.clusters import ClusterSpec


def _only(choices: list[Any], what: str) -> Any:
    if len(choices) != 1:
        raise ValueError(f"Must specify an explicit `{what}`.")
    return choices[0]


def _server_def(given: Any, job_name: Any, task_index: Any, protocol: Any, config: Any) -> Any:
    server = protos.ServerDef()
    if isinstance(given, protos.ServerDef):
        server.MergeFrom(given)
    else:
        cluster = ClusterSpec(given)
        job_name = _only(cluster.jobs, "job_name") if job_name is None else job_name
        task_index = _only(cluster.task_indices(job_name), "task_index") if task_index is None else task_index
        server.cluster.MergeFrom(cluster.as_cluster_def())
        server.protocol = "grpc"
    for field, value in (("job_name", job_name), ("task_index", task_index), ("protocol", protocol)):
        if value is not None:
            setattr(server, field, value)
    if config is not None:
        server.default_session_config.MergeFrom(config)
    return server


class Server:
    """Sessions of this process reach it through `target`. It listens on no port, so others cannot."""

    def __init__(
        self,
        server_or_cluster_def: Any,
        job_name: str | None = None,
        task_index: int | None = None,
        protocol: str | None = None,
        config: Any = None,
        start: bool = True,
    ) -> None:
        self._server_def = server = _server_def(server_or_cluster_def, job_name, task_index, protocol, config)
        cluster = {(job.name, i): job.tasks[i] for job in server.cluster.job for i in sorted(job.tasks)}
        name = server.job_name, server.task_index
        if name not in cluster:
            raise errors.InvalidArgumentError(
                None, None, f'Task {name[1]} was not defined in job "{name[0]}"'
            )
        if not cluster[name].rpartition(":")[2].isdigit():
            raise errors.InvalidArgumentError(
                None, None, f'Could not parse port for local server from "{cluster[name]}"'
            )
        self._task = servers.Task(cluster, name, server.default_session_config)
        if start:
            self.start()

    server_def = property(lambda self: self._server_def)

    @property
    def target(self) -> bytes:
        return f"grpc://{self._task.address}".encode()

    def start(self) -> None:
        self._task.start()

    def join(self) -> None:
        """Never returns. Waiting for other processes is refused, since none could connect."""
        if absent := self._task.absent():
            raise servers.parameter_server_refusal(f"Server.join() while the tasks {absent} run elsewhere")
        threading.Event().wait()

    @staticmethod
    def create_local_server(config: Any = None, start: bool = True) -> Server:
        return Server({"localhost": ["localhost:0"]}, config=config, start=start)


def create_local_cluster(
    num_workers: int, num_ps: int, protocol: str = "grpc", worker_config: Any = None, ps_config: Any = None
) -> tuple[list[Server], list[Server]]:
    counts = {"worker": num_workers, "ps": num_ps}
    cluster = {
        job: [servers.unused_address() for _ in range(count)] for job, count in counts.items() if count
    }
    return (
        [Server(cluster, "worker", index, protocol, worker_config) for index in range(num_workers)],
        [Server(cluster, "ps", index, protocol, ps_config) for index in range(num_ps)],
    )
