"""`tf.estimator.RunConfig`."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Callable
from typing import Any, Self

from tfcompat.framework import protos
from tfcompat.framework.locations import unsupported
from tfcompat.training.clusters import ClusterSpec
from tfcompat.training.distribute import resolvers
from tfcompat.training.distribute.strategies import Strategy

USE_DEFAULT: Any = object()
_COUNTS = """save_summary_steps save_checkpoints_steps save_checkpoints_secs keep_checkpoint_max"""
_POSITIVE = "keep_checkpoint_every_n_hours log_step_count_steps session_creation_timeout_secs"
_RULES: dict[str, tuple[Callable[[Any], Any], str]] = {
    **dict.fromkeys(_COUNTS.split(), (lambda n: n >= 0, "should be >= 0")),
    **dict.fromkeys(_POSITIVE.split(), (lambda n: n > 0, "should be > 0")),
    **dict.fromkeys(
        ("train_distribute", "eval_distribute"),
        (lambda x: isinstance(x, Strategy), "must be a tf.distribute.Strategy"),
    ),
    "model_dir": (bool, "should be non-empty"),
    "tf_random_seed": (lambda seed: isinstance(seed, int), "must be integer"),
    "session_config": (lambda c: isinstance(c, protos.ConfigProto), "must be instance of ConfigProto"),
    "device_fn": (
        lambda fn: callable(fn) and list(inspect.signature(fn).parameters) == ["op"],
        'must be callable with exactly one argument "op"',
    ),
    "protocol": (lambda name: name in ("grpc", "grpc+verbs"), "should be grpc or grpc+verbs"),
}


def _setting(name: str) -> Any:
    return property(lambda self: getattr(self, f"_{name}"))


class RunConfig:
    # These three only matter between processes, so they are kept and have no effect.
    protocol = _setting("protocol")
    experimental_max_worker_delay_secs = _setting("experimental_max_worker_delay_secs")
    session_creation_timeout_secs = _setting("session_creation_timeout_secs")

    model_dir = _setting("model_dir")
    tf_random_seed = _setting("tf_random_seed")
    save_summary_steps = _setting("save_summary_steps")
    save_checkpoints_steps = _setting("save_checkpoints_steps")
    save_checkpoints_secs = _setting("save_checkpoints_secs")
    session_config = _setting("session_config")
    keep_checkpoint_max = _setting("keep_checkpoint_max")
    keep_checkpoint_every_n_hours = _setting("keep_checkpoint_every_n_hours")
    log_step_count_steps = _setting("log_step_count_steps")
    train_distribute = _setting("train_distribute")
    eval_distribute = _setting("eval_distribute")
    device_fn = _setting("device_fn")
    cluster_spec = _setting("cluster_spec")
    task_type = _setting("task_type")
    master = _setting("master")
    evaluation_master = _setting("evaluation_master")
    service = _setting("service")
    task_id = _setting("task_id")
    global_id_in_cluster = _setting("global_id_in_cluster")
    num_worker_replicas = _setting("num_worker_replicas")
    num_ps_replicas = property(lambda self: 0)
    is_chief = property(lambda self: self._task_type != "evaluator" and not self._global_id_in_cluster)

    def __init__(
        self,
        model_dir: Any = None,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_steps: Any = USE_DEFAULT,
        save_checkpoints_secs: Any = USE_DEFAULT,
        session_config: Any = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        train_distribute: Any = None,
        device_fn: Any = None,
        protocol: str | None = None,
        eval_distribute: Any = None,
        experimental_distribute: Any = None,
        experimental_max_worker_delay_secs: float | None = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        given = locals()
        settings = {name: given[name] for name in _SETTINGS}
        if save_checkpoints_secs is USE_DEFAULT:
            settings["save_checkpoints_secs"] = 600 if save_checkpoints_steps is USE_DEFAULT else None
        if save_checkpoints_steps is USE_DEFAULT:
            settings["save_checkpoints_steps"] = None
        folder = self._read_environment()
        if folder and model_dir and os.fspath(model_dir) != folder:
            raise ValueError(f"model_dir is {model_dir} in the RunConfig but {folder} in TF_CONFIG.")
        self._set({**settings, "model_dir": folder or model_dir})

    def _read_environment(self) -> str | None:
        """Takes this process's part from TF_CONFIG, and returns the folder that it names."""
        described = resolvers.tf_config()
        cluster = described.get("cluster", {})
        self._cluster_spec, self._service = ClusterSpec(cluster), described.get("service")
        self._task_type = next(iter(cluster), "worker")
        self._task_id, self._global_id_in_cluster, self._num_worker_replicas = 0, 0, 1
        if sum(len(tasks) for tasks in cluster.values()) > 1:
            resolver = resolvers.TFConfigClusterResolver()
            addresses, self._global_id_in_cluster = resolvers.training_tasks(resolver)
            self._task_type, self._task_id = resolver.task_type, resolver.task_id
            self._num_worker_replicas = len(addresses)
        self._master = self._evaluation_master = ""
        return described.get("model_dir")

    def _set(self, settings: dict[str, Any]) -> None:
        periods = {"save_checkpoints_steps", "save_checkpoints_secs"}
        chosen = {name for name in periods if settings.get(name) is not None}
        if chosen == periods:
            raise ValueError("`save_checkpoints_steps` and `save_checkpoints_secs` cannot be both set.")
        if chosen:
            settings = dict.fromkeys(periods) | settings
        for name, value in settings.items():
            if value is not None and name == "experimental_distribute":
                raise unsupported(
                    "RunConfig(experimental_distribute=...); pass train_distribute or eval_distribute"
                )
            if value is not None and name in _RULES and not _RULES[name][0](value):
                raise ValueError(f"{name} {_RULES[name][1]}, but is {value!r}")
            setattr(self, f"_{name}", os.fspath(value) if isinstance(value, os.PathLike) else value)

    def replace(self, **kwargs: Any) -> Self:
        if unknown := sorted(kwargs.keys() - set(_SETTINGS)):
            raise ValueError(f"Replacing {unknown[0]} is not supported. Allowed properties are {_SETTINGS}.")
        changed = copy.copy(self)
        changed._set(kwargs)
        return changed


_SETTINGS = list(inspect.signature(RunConfig).parameters)
