"""Describes the jobs of a cluster, and places variables on its parameter servers."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfcompat.framework import protos
from tfcompat.framework.devices import DeviceSpec
from tfcompat.framework.text import as_str

STANDARD_PS_OPS = (
    "Variable",
    "VariableV2",
    "AutoReloadVariable",
    *(
        f"Mutable{table}{version}"
        for table in ("HashTable", "HashTableOfTensors", "DenseHashTable")
        for version in ("", "V2")
    ),
    "VarHandleOp",
    "BoostedTreesEnsembleResourceHandleOp",
    "BoostedTreesQuantileStreamResourceHandleOp",
    "ResourceConditionalAccumulator",
)


def _tasks(job: Any, tasks: Any) -> dict[int, str]:
    if not isinstance(job, str | bytes):
        raise TypeError(f"Job name {job!r} must be bytes or unicode")
    if not isinstance(tasks, list | tuple | dict):
        raise TypeError(f"The tasks for job {job!r} must be a list or a dictionary from integers to strings.")
    numbered = dict(sorted(tasks.items()) if isinstance(tasks, dict) else enumerate(tasks))
    for address in numbered.values():
        if not isinstance(address, str | bytes):
            raise TypeError(f"Task address {address!r} must be bytes or unicode")
    return numbered


class ClusterSpec:
    """Maps each job's task numbers to addresses. It only describes; nothing is contacted."""

    def __init__(self, cluster: Any) -> None:
        if isinstance(cluster, ClusterSpec):
            cluster = cluster._cluster_spec
        elif isinstance(cluster, protos.ClusterDef):
            cluster = {job.name: dict(job.tasks) for job in cluster.job}
        elif not isinstance(cluster, Mapping):
            raise TypeError(
                "`cluster` must be a ClusterDef or a dictionary from job names to lists of addresses"
            )
        self._cluster_spec: dict[str, dict[int, str]] = {job: _tasks(job, cluster[job]) for job in cluster}

    def __bool__(self) -> bool:
        return bool(self._cluster_spec)

    def __eq__(self, other: object) -> bool:
        return self._cluster_spec == (other._cluster_spec if isinstance(other, ClusterSpec) else other)

    def __repr__(self) -> str:
        return f"ClusterSpec({dict(sorted(self.as_dict().items()))!r})"

    @property
    def jobs(self) -> list[str]:
        return list(self._cluster_spec)

    def _job(self, job_name: str) -> dict[int, str]:
        if job_name not in self._cluster_spec:
            raise ValueError(f"No such job in cluster: {job_name!r}")
        return self._cluster_spec[job_name]

    def num_tasks(self, job_name: str) -> int:
        return len(self._job(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        return list(self._job(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        tasks = self._job(job_name)
        if task_index not in tasks:
            raise ValueError(f"No task with index {task_index!r} in job {job_name!r}")
        return tasks[task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """The addresses by task number, with None for each gap."""
        tasks = self._job(job_name)
        return [tasks.get(index) for index in range(max(tasks, default=-1) + 1)]

    def as_dict(self) -> dict[str, Any]:
        """A job is a list if its tasks are numbered without gaps, and a dictionary otherwise."""
        return {
            job: list(tasks.values()) if tasks and max(tasks) + 1 == len(tasks) else dict(tasks)
            for job, tasks in self._cluster_spec.items()
        }

    def as_cluster_def(self) -> Any:
        cluster = protos.ClusterDef()
        for job, tasks in sorted(self._cluster_spec.items()):
            cluster.job.add(name=as_str(job), tasks={index: as_str(task) for index, task in tasks.items()})
        return cluster


def replica_device_setter(
    ps_tasks: int = 0,
    ps_device: str = "/job:ps",
    worker_device: str = "/job:worker",
    merge_devices: bool = True,
    cluster: Any = None,
    ps_ops: Sequence[str] | None = None,
    ps_strategy: Callable[[Any], int] | None = None,
) -> Callable[[Any], str] | None:
    """A function for `tf.device` that deals variables to the parameter servers; None if there are none."""
    if cluster is not None:
        ps_tasks = len(ClusterSpec(cluster).as_dict().get(DeviceSpec.from_string(ps_device).job or "", ()))
    if ps_tasks == 0:
        return None
    if ps_strategy is not None and not callable(ps_strategy):
        raise TypeError("ps_strategy must be callable")
    stateful = STANDARD_PS_OPS if ps_ops is None else ps_ops
    turns = itertools.cycle(range(ps_tasks))

    def device_function(op: Any) -> str:
        if op.device and not merge_devices:
            return op.device
        asked = DeviceSpec.from_string(op.device or "")
        op_type = op.op if isinstance(op, protos.NodeDef) else op.type
        if not ps_device or op_type not in stateful:
            return DeviceSpec.from_string(worker_device or "").make_merged_spec(asked).to_string()
        server = DeviceSpec.from_string(ps_device)
        if server.job and asked.job in (None, "", server.job):
            server = server.replace(task=next(turns) if ps_strategy is None else ps_strategy(op))
        return server.make_merged_spec(asked).to_string()

    return device_function
