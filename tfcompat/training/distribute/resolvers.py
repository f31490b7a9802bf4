"""Cluster resolvers: which tasks there are, and which of them this process is."""

from __future__ import annotations

import collections
import json
import os
from typing import Any

from tfcompat.framework.locations import unsupported
from tfcompat.runtime.placement import accelerators
from tfcompat.runtime.servers import parameter_server_refusal
from tfcompat.training.clusters import ClusterSpec


def tf_config() -> dict[str, Any]:
    text = os.environ.get("TF_CONFIG") or "{}"
    try:
        config = json.loads(text)
    except ValueError as error:
        raise ValueError(f"TF_CONFIG is not valid JSON ({error}): {text[:200]!r}") from None
    if not isinstance(config, dict) or not all(
        isinstance(config.get(k, {}), dict) for k in ("cluster", "task")
    ):
        raise ValueError(f'TF_CONFIG must be an object, as must its "cluster" and "task": {text[:200]!r}')
    return config


def has_tpu() -> bool:
    return any(device.platform == "tpu" for device in accelerators())


def _url(address: str, rpc_layer: str | None) -> str:
    return f"{rpc_layer}://{address}" if rpc_layer else address


class ClusterResolver:
    task_type: Any = None
    task_id: Any = None
    rpc_layer: Any = None
    environment: Any = ""

    def cluster_spec(self) -> ClusterSpec:
        raise NotImplementedError(f"{type(self).__name__} does not define cluster_spec")

    def master(self, task_type: Any = None, task_id: Any = None, rpc_layer: Any = None) -> str:
        raise NotImplementedError(f"{type(self).__name__} does not define master")

    def num_accelerators(self, task_type: Any = None, task_id: Any = None, config_proto: Any = None) -> Any:
        """Those of this host."""
        return collections.Counter(device.platform.upper() for device in accelerators())


class SimpleClusterResolver(ClusterResolver):
    def __init__(
        self,
        cluster_spec: ClusterSpec,
        master: str = "",
        task_type: Any = None,
        task_id: Any = None,
        environment: str = "",
        num_accelerators: Any = None,
        rpc_layer: Any = None,
    ) -> None:
        if not isinstance(cluster_spec, ClusterSpec):
            raise TypeError("cluster_spec must be a `tf.train.ClusterSpec`.")
        if not isinstance(master, str):
            raise TypeError("master must be a string.")
        self._cluster_spec, self._master, self._accelerators = cluster_spec, master, num_accelerators or {}
        self.task_type, self.task_id, self.environment, self.rpc_layer = (
            task_type,
            task_id,
            environment,
            rpc_layer,
        )

    def cluster_spec(self) -> ClusterSpec:
        return self._cluster_spec

    def master(self, task_type: Any = None, task_id: Any = None, rpc_layer: Any = None) -> str:
        is_named = task_type is not None and task_id is not None
        address = self._cluster_spec.task_address(task_type, task_id) if is_named else self._master
        return _url(address, rpc_layer or self.rpc_layer)

    def num_accelerators(self, task_type: Any = None, task_id: Any = None, config_proto: Any = None) -> Any:
        return self._accelerators


def _overridable(name: str, read: Any) -> Any:
    """What was set, or else what TF_CONFIG says now."""
    return property(
        lambda self: read(tf_config()) if vars(self)[name] is None else vars(self)[name],
        lambda self, value: vars(self).update({name: value}),
    )


def _task_index(config: dict[str, Any]) -> int | None:
    index = config.get("task", {}).get("index")
    return None if index is None else int(index)


class TFConfigClusterResolver(ClusterResolver):
    task_type = _overridable("task_type", lambda config: config.get("task", {}).get("type"))
    task_id = _overridable("task_id", _task_index)
    rpc_layer = _overridable("rpc_layer", lambda config: config.get("rpc_layer"))

    def __init__(
        self, task_type: Any = None, task_id: Any = None, rpc_layer: Any = None, environment: Any = None
    ) -> None:
        self.task_type, self.task_id, self.rpc_layer, self.environment = (
            task_type,
            task_id,
            rpc_layer,
            environment,
        )

    def cluster_spec(self) -> ClusterSpec:
        return ClusterSpec(tf_config().get("cluster", {}))

    def master(self, task_type: Any = None, task_id: Any = None, rpc_layer: Any = None) -> str:
        if "session_master" in (config := tf_config()):
            return config["session_master"]
        cluster = self.cluster_spec()
        if sum(map(cluster.num_tasks, cluster.jobs)) <= 1:
            return ""
        task = (
            self.task_type if task_type is None else task_type,
            self.task_id if task_id is None else task_id,
        )
        return _url(cluster.task_address(*task), rpc_layer or self.rpc_layer)


class TPUClusterResolver(ClusterResolver):
    """Only the TPU of this host, so the arguments that find a remote one are not used."""

    task_type, task_id = "worker", 0

    def __init__(
        self,
        tpu: Any = None,
        zone: Any = None,
        project: Any = None,
        job_name: str = "worker",
        coordinator_name: Any = None,
        coordinator_address: Any = None,
        credentials: Any = "default",
        service: Any = None,
        discovery_url: Any = None,
    ) -> None:
        if tpu is None and not has_tpu():  # Scripts catch this to fall back on another strategy.
            raise ValueError("Please provide a TPU Name to connect to. This host has no TPU.")
        if tpu not in (None, "", "local", b"", b"local"):
            raise unsupported(
                f"the remote TPU {tpu!r}; run the program on the TPU's own host, with tpu='local'"
            )
        self.task_type = job_name

    @staticmethod
    def connect(tpu: Any = None, zone: Any = None, project: Any = None) -> TPUClusterResolver:
        return TPUClusterResolver(tpu, zone, project)

    def cluster_spec(self) -> ClusterSpec:
        return ClusterSpec({})

    def master(self, task_type: Any = None, task_id: Any = None, rpc_layer: Any = None) -> str:
        return ""

    def get_master(self) -> str:
        return self.master()


def initialize_tpu_system(cluster_resolver: Any = None) -> None:
    """JAX starts the TPU when it is first asked for its devices."""
    accelerators()


def experimental_connect_to_cluster(
    cluster_spec_or_resolver: Any,
    job_name: str = "localhost",
    task_index: int = 0,
    protocol: Any = None,
    make_master_device_default: bool = True,
    cluster_device_filters: Any = None,
) -> None:
    cluster = cluster_spec_or_resolver
    if cluster := cluster.cluster_spec() if isinstance(cluster, ClusterResolver) else ClusterSpec(cluster):
        raise unsupported(f"remote devices, those of {cluster}; use MultiWorkerMirroredStrategy")


def training_tasks(resolver: Any) -> tuple[list[str], int]:
    """The addresses of the tasks that train together, the chief first, and this one's place among them."""
    cluster, job, index = ClusterSpec(resolver.cluster_spec()), resolver.task_type, resolver.task_id
    jobs = {name for name in cluster.jobs if cluster.num_tasks(name)}
    if "ps" in jobs:
        raise parameter_server_refusal('a "ps" job in TF_CONFIG or the cluster')
    if unknown := sorted(jobs - {"chief", "worker", "evaluator"}):
        raise ValueError(
            f"Disallowed task type found in `cluster_spec`: {unknown}. Use chief, worker or evaluator."
        )
    if not jobs or job == "evaluator":
        return [], 0
    if "chief" in jobs and cluster.num_tasks("chief") > 1:
        raise ValueError("There must be at most one 'chief' job.")
    tasks = [(name, i) for name in ("chief", "worker") if name in jobs for i in cluster.task_indices(name)]
    if (job, index) not in tasks:
        raise ValueError(f"The task type {job!r} and index {index!r} name no task of {cluster}.")
    addresses = [cluster.task_address(*task) for task in tasks]
    if len(set(addresses)) < len(addresses):
        raise ValueError(f"Two tasks have the same address: {addresses}")
    return addresses, tasks.index((job, index))
