"""TPUEstimator and its companions. The model runs as one shard, with the whole batch, on JAX's device."""

from __future__ import annotations

import collections
import copy
from collections.abc import Callable
from typing import Any, Self

from tfcompat.builders import array, initializers, state
from tfcompat.framework import dtypes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.models.losses.reduction import Reduction
from tfcompat.toolkits.estimator import config as estimator_config
from tfcompat.toolkits.estimator.estimator import Estimator, call_with, verify_model_fn_args
from tfcompat.toolkits.estimator.spec import EstimatorSpec, ModeKeys, checked_hooks
from tfcompat.toolkits.platform.tf_inspect import fn_args
from tfcompat.training.distribute.contexts import get_replica_context
from tfcompat.training.monitoring.protocol import SessionRunArgs, SessionRunHook
from tfcompat.training.optimizers.base import Optimizer


class InputPipelineConfig:
    PER_SHARD_V1 = 1
    PER_HOST_V1 = 2
    PER_HOST_V2 = 3
    BROADCAST = 4
    SLICED = 5


class TPUConfig(
    collections.namedtuple(
        "TPUConfig",
        "iterations_per_loop num_shards num_cores_per_replica per_host_input_for_training tpu_job_name"
        " initial_infeed_sleep_secs input_partition_dims eval_training_input_configuration"
        " experimental_host_call_every_n_steps",
        defaults=(2, None, None, True, None, None, None, InputPipelineConfig.PER_HOST_V1, 1),
    )
):
    """How work is spread over a TPU's cores. As with `use_tpu=False`, it has no effect."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        config = super().__new__(cls, *args, **kwargs)
        for name in "iterations_per_loop", "num_shards":
            if isinstance(count := getattr(config, name), int) and count <= 0:
                raise ValueError(f"TPUConfig {name} must be positive, got {count}")
        if isinstance(per_host := config.per_host_input_for_training, bool):
            kind = InputPipelineConfig.PER_HOST_V1 if per_host else InputPipelineConfig.PER_SHARD_V1
            return config._replace(per_host_input_for_training=kind)
        return config


class RunConfig(estimator_config.RunConfig):
    def __init__(
        self,
        tpu_config: Any = None,
        evaluation_master: str | None = None,
        master: str | None = None,
        cluster: Any = None,
        **kwargs: Any,
    ) -> None:
        if remote := cluster or master or evaluation_master:
            raise unsupported(f"a remote TPU ({remote!r}); run the program on the TPU's own host")
        super().__init__(**kwargs)
        self._tpu_config = tpu_config or TPUConfig()

    tpu_config = property(lambda self: self._tpu_config)
    cluster = property(lambda self: None)

    def replace(self, **kwargs: Any) -> Self:
        tpu_config = kwargs.pop("tpu_config", self._tpu_config)
        changed = super().replace(**kwargs)
        changed._tpu_config = tpu_config
        return changed


class _AlsoRun(SessionRunHook):
    def __init__(self, fetches: Any) -> None:
        self._fetches = fetches

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._fetches)


def _called(call: Any) -> Any:
    function, tensors = call
    return function(**tensors) if isinstance(tensors, dict) else function(*tensors)


class TPUEstimatorSpec(
    collections.namedtuple(
        "TPUEstimatorSpec",
        "mode predictions loss train_op eval_metrics export_outputs scaffold_fn host_call training_hooks"
        " evaluation_hooks prediction_hooks",
        defaults=(None, None, None, None, None, None, None, None, None, None),
    )
):
    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        spec = super().__new__(cls, *args, **kwargs)
        for name in "eval_metrics", "host_call":
            if (call := getattr(spec, name)) is None:
                continue
            if not isinstance(call, tuple | list) or len(call) != 2:
                raise ValueError(f"{name} should be a function and its tensors, not {call!r}.")
            if not callable(call[0]):
                raise TypeError(f"{name}[0] should be callable.")
            if not isinstance(call[1], tuple | list | dict):
                raise ValueError(f"{name}[1] should be tuple or list, or dict.")
        hooks = "training_hooks", "evaluation_hooks", "prediction_hooks"
        return spec._replace(**{name: checked_hooks(getattr(spec, name)) for name in hooks})

    def as_estimator_spec(self) -> EstimatorSpec:
        metrics = self.eval_metrics and _called(self.eval_metrics)
        host = [_AlsoRun(_called(self.host_call))] if self.host_call else []
        return EstimatorSpec(
            self.mode,
            self.predictions,
            self.loss,
            self.train_op,
            metrics,
            self.export_outputs,
            scaffold=self.scaffold_fn and self.scaffold_fn(),
            training_hooks=[*self.training_hooks, *host],
            evaluation_hooks=[*self.evaluation_hooks, *host],
            prediction_hooks=[*self.prediction_hooks, *host],
        )


def _with(params: Any, **items: Any) -> Any:
    """A copy of a dict or an HParams, with the items that are not None."""
    params = copy.deepcopy(params)
    for key, value in items.items():
        if value is None:
            continue
        if hasattr(params, "set_hparam"):
            (params.set_hparam if key in params else params.add_hparam)(key, value)
        else:
            params[key] = value
    return params


class TPUEstimator(Estimator):
    """`batch_axis`, `eval_on_tpu` and `export_to_tpu` have no effect, as with `use_tpu=False`."""

    def __init__(
        self,
        model_fn: Any = None,
        model_dir: Any = None,
        config: Any = None,
        params: Any = None,
        use_tpu: bool = True,
        train_batch_size: int | None = None,
        eval_batch_size: int | None = None,
        predict_batch_size: int | None = None,
        batch_axis: Any = None,
        eval_on_tpu: bool = True,
        export_to_tpu: bool = True,
        export_to_cpu: bool = True,
        warm_start_from: Any = None,
        embedding_config_spec: Any = None,
        export_saved_model_api_version: Any = 1,
    ) -> None:
        if not isinstance(config, RunConfig):
            raise ValueError("`config` must be provided with type `tpu_config.RunConfig`")
        if params is not None and any(key in params for key in ("batch_size", "context")):
            raise ValueError(f"batch_size and context are reserved keys but existed in params {params}.")
        if use_tpu and train_batch_size is None:
            raise ValueError("`train_batch_size` cannot be `None`")
        if embedding_config_spec is not None:
            raise unsupported("TPUEstimator's embedding_config_spec")
        if not export_to_cpu:
            raise unsupported("TPUEstimator(export_to_cpu=False), which exports only a TPU graph")
        verify_model_fn_args(model_fn, params)
        super().__init__(self._on_one_shard(model_fn), model_dir, config, params, warm_start_from)
        self._is_exporting = False
        self._batch_sizes = {
            ModeKeys.TRAIN: train_batch_size,
            ModeKeys.EVAL: eval_batch_size,
            ModeKeys.PREDICT: predict_batch_size,
        }

    def _on_one_shard(self, model_fn: Any) -> Callable[..., Any]:
        def shard_fn(features: Any, labels: Any, mode: str, params: Any, config: Any) -> Any:
            if labels is not None and "labels" not in fn_args(model_fn):
                raise ValueError("model_fn does not take labels, but input_fn returns labels.")
            if "params" not in fn_args(model_fn):
                raise ValueError(
                    f"model_fn ({model_fn}) needs a params argument, to be given the batch size."
                )
            batch_size = None if self._is_exporting else self._batch_sizes[mode]
            params = _with(params, batch_size=batch_size, use_tpu=False)
            spec = call_with(
                model_fn, features=features, labels=labels, mode=mode, params=params, config=config
            )
            return spec.as_estimator_spec() if isinstance(spec, TPUEstimatorSpec) else spec

        return shard_fn

    def _create_global_step(self, graph: Any) -> Any:
        return state.get_variable(
            GraphKeys.GLOBAL_STEP,
            [],
            dtypes.int64,
            initializers.Zeros(),
            trainable=False,
            use_resource=True,
            collections=[GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP],
        )

    def _call_input_fn(self, input_fn: Any, mode: str, input_context: Any = None) -> Any:
        if "params" not in fn_args(input_fn):
            raise ValueError(f"input_fn ({input_fn}) needs a params argument, to be given the batch size.")
        params = _with(self._params, batch_size=self._batch_sizes[mode])
        offered = {"input_context": input_context} if input_context else {}
        return call_with(input_fn, mode=mode, params=params, config=self.config, **offered)

    def _call_model_fn_to_export(self, features: Any) -> EstimatorSpec:
        self._is_exporting = True
        try:
            return super()._call_model_fn_to_export(features)
        finally:
            self._is_exporting = False


def _check_one_shard(group_assignment: Any) -> None:
    if group_assignment is not None and [list(group) for group in group_assignment] != [[0]]:
        raise unsupported(f"group_assignment={group_assignment}; there is one shard")


def cross_replica_sum(x: Any, group_assignment: Any = None, name: str | None = None) -> Any:
    _check_one_shard(group_assignment)
    replica = get_replica_context()
    return array.identity(
        x if replica is None else replica.all_reduce("SUM", x), name=name or "CrossReplicaSum"
    )


class CrossShardOptimizer(Optimizer):
    """The sum and the mean over one shard are that shard's gradient."""

    def __init__(
        self,
        opt: Any,
        reduction: str = Reduction.MEAN,
        name: str = "CrossShardOptimizer",
        group_assignment: Any = None,
    ) -> None:
        if reduction not in (Reduction.SUM, Reduction.MEAN):
            raise ValueError(f"Unsupported reduction: {reduction}.")
        _check_one_shard(group_assignment)
        super().__init__(False, name)
        self._opt = opt

    def compute_gradients(self, loss: Any, var_list: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        return self._opt.compute_gradients(loss, var_list=var_list, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        return self._opt.apply_gradients(grads_and_vars, global_step, name)

    def get_slot(self, *args: Any, **kwargs: Any) -> Any:
        return self._opt.get_slot(*args, **kwargs)

    def get_slot_names(self) -> Any:
        return self._opt.get_slot_names()

    def variables(self) -> Any:
        return self._opt.variables()
