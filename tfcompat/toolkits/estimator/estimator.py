"""`tf.estimator.Estimator`. Each call builds a new graph, and the state lives in checkpoints."""

from __future__ import annotations

import collections
import contextlib
import copy
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, Self

from tfcompat.builders import control, summary
from tfcompat.formats import file_io
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import context, protos, scopes
from tfcompat.framework.graph import Graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.models.metrics.means import mean
from tfcompat.pipelines.datasets.dataset import DatasetV2
from tfcompat.pipelines.datasets.dataset_v1 import make_initializable_iterator
from tfcompat.runtime.servers import parameter_server_refusal
from tfcompat.toolkits.estimator import replication, results, saving
from tfcompat.toolkits.estimator.config import RunConfig
from tfcompat.toolkits.estimator.spec import LOSS_METRIC_KEY, EstimatorSpec, ModeKeys, checked_hooks
from tfcompat.toolkits.platform.tf_inspect import fn_args
from tfcompat.training import global_step
from tfcompat.training.checkpoints import reading, state_file
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.checkpoints.warm_starting import warm_start
from tfcompat.training.monitoring.evaluation import StopAfterNEvalsHook, evaluate_once
from tfcompat.training.monitoring.hooks import LoggingTensorHook, NanTensorHook, StopAtStepHook
from tfcompat.training.monitoring.protocol import SessionRunHook
from tfcompat.training.monitoring.saving_hooks import CheckpointSaverHook, CheckpointSaverListener
from tfcompat.training.monitoring.scaffold import ChiefSessionCreator
from tfcompat.training.monitoring.sessions import MonitoredSession, MonitoredTrainingSession

_log = logging.getLogger("tensorflow")


class WarmStartSettings(
    collections.namedtuple(
        "WarmStartSettings",
        "ckpt_to_initialize_from vars_to_warm_start var_name_to_vocab_info var_name_to_prev_var_name",
    )
):
    def __new__(
        cls,
        ckpt_to_initialize_from: Any,
        vars_to_warm_start: Any = ".*",
        var_name_to_vocab_info: Any = None,
        var_name_to_prev_var_name: Any = None,
    ) -> Self:
        if not ckpt_to_initialize_from:
            raise ValueError("`ckpt_to_initialize_from` must be set in WarmStartSettings")
        renames = var_name_to_vocab_info or {}, var_name_to_prev_var_name or {}
        return super().__new__(cls, ckpt_to_initialize_from, vars_to_warm_start, *renames)


def _warm_start_settings(source: Any) -> WarmStartSettings | None:
    if isinstance(source, WarmStartSettings | None):
        return source
    if not isinstance(source, str | bytes | os.PathLike):
        raise ValueError(f"warm_start_from must be a string or a WarmStartSettings, not {source!r}")
    exported = os.path.join(path_text(source), "variables", "variables")
    return WarmStartSettings(exported if file_io.file_exists(f"{exported}.index") else path_text(source))


def verify_model_fn_args(model_fn: Any, params: Any) -> None:
    names = set(fn_args(model_fn))
    if "features" not in names:
        raise ValueError(f"model_fn ({model_fn}) must include features argument.")
    if params is not None and "params" not in names:
        raise ValueError(f"model_fn ({model_fn}) does not include params argument, but params were given.")
    if others := sorted(names - {"features", "labels", "mode", "params", "config", "self"}):
        raise ValueError(f"model_fn ({model_fn}) has following not expected args: {others}")


def call_with(function: Callable[..., Any], **offered: Any) -> Any:
    """Passes the function those arguments that it names."""
    return function(**{name: offered[name] for name in fn_args(function) if name in offered})


def _check_positive(**limits: Any) -> None:
    for name, limit in limits.items():
        if limit is not None and limit <= 0:
            raise ValueError(f"Must specify {name} > 0, given: {limit}")


class _StartInput(SessionRunHook):
    def __init__(self, initializer: Any) -> None:
        self._initializer = initializer

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self._initializer)


def _chosen(predictions: Any, keys: Any) -> Any:
    if not keys:
        return predictions
    if not isinstance(predictions, dict):
        raise ValueError("predict_keys argument is not valid in case of non-dict predictions.")
    if not (chosen := {key: value for key, value in predictions.items() if key in keys}):
        raise ValueError(f"Expected to run at least one output from {list(predictions)}, provided {keys}.")
    return chosen


def _examples(batch: Any) -> Iterator[Any]:
    if not isinstance(batch, dict):
        return iter(batch)
    if len({value.shape[0] for value in batch.values()}) > 1:
        shapes = {key: value.shape for key, value in batch.items()}
        raise ValueError(f"Batch length of predictions should be same, but their shapes are {shapes}.")
    return (dict(zip(batch, row)) for row in zip(*batch.values()))


class Estimator:
    def __init__(
        self,
        model_fn: Callable[..., Any],
        model_dir: Any = None,
        config: Any = None,
        params: Any = None,
        warm_start_from: Any = None,
    ) -> None:
        config = RunConfig() if config is None else config
        if not isinstance(config, RunConfig):
            raise ValueError(f"config must be an instance of `RunConfig`, but provided {config!r}.")
        if model_fn is None:
            raise ValueError("model_fn must be provided to Estimator.")
        verify_model_fn_args(model_fn, params)
        model_dir = os.fspath(model_dir) if model_dir else None
        if model_dir and config.model_dir not in (None, model_dir):
            raise ValueError(
                f"model_dir is {model_dir} in the constructor but {config.model_dir} in RunConfig."
            )
        if not (model_dir := model_dir or config.model_dir):
            model_dir = tempfile.mkdtemp()
            _log.warning("Using temporary folder as model directory: %s", model_dir)
        self._session_config = config.session_config or protos.ConfigProto(allow_soft_placement=True)
        for strategy in filter(None, (config.train_distribute, config.eval_distribute)):
            self._session_config = strategy.update_config_proto(self._session_config)
        self._config = config.replace(model_dir=model_dir, session_config=self._session_config)
        self._model_dir, self._model_fn, self._params = model_dir, model_fn, copy.deepcopy(params or {})
        self._warm_start_settings = _warm_start_settings(warm_start_from)

    model_dir = property(lambda self: self._model_dir)
    config = property(lambda self: copy.copy(self._config))
    params = property(lambda self: copy.deepcopy(self._params))

    @property
    def model_fn(self) -> Callable[..., EstimatorSpec]:
        def public_model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
            return self._call_model_fn(features, labels, mode, config)

        return public_model_fn

    def latest_checkpoint(self) -> str | None:
        return state_file.latest_checkpoint(self._model_dir)

    def eval_dir(self, name: str | None = None) -> str:
        return os.path.join(path_text(self._model_dir), f"eval_{name}" if name else "eval")

    def _trained_checkpoint(self) -> str:
        if not (path := self.latest_checkpoint()):
            raise ValueError(f"Could not find trained model in model_dir: {self._model_dir}.")
        return path

    def get_variable_value(self, name: str) -> Any:
        return reading.load_variable(self._trained_checkpoint(), name)

    def get_variable_names(self) -> list[str]:
        return [name for name, _ in reading.list_variables(self._trained_checkpoint())]

    def _create_global_step(self, graph: Graph) -> Any:
        return global_step.create_global_step(graph)

    def _call_input_fn(self, input_fn: Any, mode: str, input_context: Any = None) -> Any:
        offered = {"input_context": input_context} if input_context else {}
        with scopes.device("/cpu:0"):
            return call_with(input_fn, mode=mode, params=self.params, config=self.config, **offered)

    def _call_model_fn(self, features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        if labels is not None and "labels" not in fn_args(self._model_fn):
            raise ValueError("model_fn does not take labels, but input_fn returns labels.")
        offered = {"features": features, "labels": labels, "mode": mode, "config": config}
        spec = call_with(self._model_fn, params=self.params, **offered)
        if not isinstance(spec, EstimatorSpec):
            raise ValueError(f"model_fn should return an EstimatorSpec, but returned {spec!r}.")
        return spec

    @contextlib.contextmanager
    def _building(self, graph: Graph, strategy: Any = None) -> Iterator[Any]:
        """Starts a new graph, and gives its global step."""
        with context.graph_mode(), graph.as_default(), graph.device(self._config.device_fn):
            graph.seed = self._config.tf_random_seed
            with replication.under(strategy):
                yield self._create_global_step(graph)

    def _build(self, input_fn: Any, mode: str, strategy: Any = None) -> tuple[EstimatorSpec, list[Any]]:
        """The model, and the hooks that start its input. Under a strategy each replica gets a whole batch."""
        if strategy is not None:
            dealt = strategy.make_input_fn_iterator(lambda place: self._call_input_fn(input_fn, mode, place))
            spec = replication.merged_spec(strategy, lambda own: self._model(own, mode), dealt.get_next())
            return spec, [_StartInput(dealt.initializer)]
        inputs, hooks = self._call_input_fn(input_fn, mode), []
        if isinstance(inputs, DatasetV2):
            iterator = make_initializable_iterator(inputs)
            inputs, hooks = iterator.get_next(), [_StartInput(iterator.initializer)]
        return self._model(inputs, mode), hooks

    def _model(self, inputs: Any, mode: str) -> EstimatorSpec:
        if not isinstance(inputs, list | tuple):
            inputs = inputs, None
        elif len(inputs) != 2:
            raise ValueError(f"input_fn should return (features, labels) as a len 2 tuple, not {inputs!r}.")
        labels = None if mode == ModeKeys.PREDICT else inputs[1]
        return self._call_model_fn(inputs[0], labels, mode, self.config)

    def _warm_start(self) -> None:
        if self._warm_start_settings:
            _log.info("Warm-starting with WarmStartSettings: %s", (self._warm_start_settings,))
            warm_start(*self._warm_start_settings)

    def _checkpoint_to_read(self, given: Any) -> str | None:
        path = path_text(given) if given else self.latest_checkpoint()
        if not path:
            _log.warning(
                "Could not find trained model in model_dir: %s, running initialization.", self._model_dir
            )
        return path

    def train(
        self,
        input_fn: Any,
        hooks: Any = None,
        steps: int | None = None,
        max_steps: int | None = None,
        saving_listeners: Any = None,
    ) -> Self:
        if steps is not None and max_steps is not None:
            raise ValueError("Can not provide both steps and max_steps.")
        _check_positive(steps=steps, max_steps=max_steps)
        hooks, listeners = list(checked_hooks(hooks)), list(saving_listeners or ())
        if not all(isinstance(listener, CheckpointSaverListener) for listener in listeners):
            raise TypeError(f"saving_listeners must be a list of CheckpointSaverListener, given: {listeners}")
        strategy, resumed = self._config.train_distribute, self.latest_checkpoint()
        if self._config.num_worker_replicas > (strategy.extended._workers if strategy else 1):
            raise parameter_server_refusal("the several workers of TF_CONFIG without such a train_distribute")
        if max_steps and resumed and reading.load_variable(resumed, GraphKeys.GLOBAL_STEP) >= max_steps:
            _log.info("Skipping training since max_steps has already saved.")
            return self
        if steps or max_steps:
            hooks.append(StopAtStepHook(steps, max_steps))
        with self._building(Graph(), strategy) as step:
            global_step._get_or_create_global_step_read()
            spec, input_hooks = self._build(input_fn, ModeKeys.TRAIN, strategy)
            if not resumed:
                self._warm_start()
            loss = self._run_training(spec, step, [*input_hooks, *hooks], listeners)
        _log.info("Loss for final step: %s.", loss)
        return self

    def _run_training(self, spec: EstimatorSpec, step: Any, hooks: list[Any], listeners: list[Any]) -> Any:
        config, loss = self._config, None
        if all(found.op.name != "loss" for found in scopes.get_collection(GraphKeys.SUMMARIES)):
            summary.scalar("loss", spec.loss)
        scopes.add_to_collection(GraphKeys.LOSSES, spec.loss)
        hooks.append(NanTensorHook(spec.loss))
        if config.log_step_count_steps:
            hooks.append(LoggingTensorHook({"loss": spec.loss, "step": step}, config.log_step_count_steps))
        hooks.extend(spec.training_hooks)
        with (
            self._output_folder() as folder,
            self._saving(spec, hooks, listeners if config.is_chief else [], folder) as saving_hooks,
            MonitoredTrainingSession(
                config.master,
                checkpoint_dir=self._model_dir,
                scaffold=spec.scaffold,
                hooks=hooks,
                chief_only_hooks=[*saving_hooks, *(spec.training_chief_hooks if config.is_chief else ())],
                summary_dir=folder,
                save_checkpoint_secs=0,
                save_summaries_steps=config.save_summary_steps,
                config=self._session_config,
                log_step_count_steps=config.log_step_count_steps,
            ) as session,
        ):
            while not session.should_stop():
                _, loss = session.run([spec.train_op, spec.loss])
        if loss is None:
            _log.warning("Training with estimator made no steps. Perhaps input is empty or misspecified.")
        return loss

    def _output_folder(self) -> contextlib.AbstractContextManager[Any]:
        """Every worker saves, since a value may need them all, but only the chief's files are kept."""
        return (
            contextlib.nullcontext(self._model_dir)
            if self._config.is_chief
            else tempfile.TemporaryDirectory()
        )

    @contextlib.contextmanager
    def _saving(
        self, spec: EstimatorSpec, hooks: list[Any], listeners: list[Any], folder: Any
    ) -> Iterator[list[Any]]:
        """Gives the hook that saves, unless the user has one, and lends it the listeners."""
        config = self._config
        if not spec.scaffold.saver and not scopes.get_collection(GraphKeys.SAVERS):
            saver = Saver(
                sharded=True,
                max_to_keep=config.keep_checkpoint_max,
                keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
                defer_build=True,
                save_relative_paths=True,
            )
            scopes.add_to_collection(GraphKeys.SAVERS, saver)
        savers = [
            hook for hook in (*hooks, *spec.training_chief_hooks) if isinstance(hook, CheckpointSaverHook)
        ]
        period, ours = (config.save_checkpoints_secs, config.save_checkpoints_steps), []
        if not savers and any(period):
            savers = ours = [CheckpointSaverHook(folder, *period, scaffold=spec.scaffold)]
            if config.num_worker_replicas > 1:
                ours[0]._timer = replication.ChiefsTimer(*period)
        if listeners and not savers:
            raise ValueError(
                "There should be a CheckpointSaverHook to use saving_listeners. Set save_checkpoints_steps"
                " or save_checkpoints_secs in the RunConfig."
            )
        with contextlib.ExitStack() as restore:
            for hook in savers[:1]:
                restore.callback(setattr, hook, "_listeners", hook._listeners)
                hook._listeners = [*hook._listeners, *listeners]
            yield ours

    def evaluate(
        self,
        input_fn: Any,
        steps: int | None = None,
        hooks: Any = None,
        checkpoint_path: Any = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        _check_positive(steps=steps)
        hooks = [*checked_hooks(hooks), *([StopAfterNEvalsHook(steps)] if steps else [])]
        checkpoint = self._checkpoint_to_read(checkpoint_path)
        with self._building(Graph(), self._config.eval_distribute) as step:
            spec, input_hooks = self._build(input_fn, ModeKeys.EVAL, self._config.eval_distribute)
            for reserved in {LOSS_METRIC_KEY, GraphKeys.GLOBAL_STEP} & spec.eval_metric_ops.keys():
                raise ValueError(f'Metric with name "{reserved}" is not allowed: the Estimator reports it.')
            with replication.plain_variables():
                metrics = dict(sorted({**spec.eval_metric_ops, LOSS_METRIC_KEY: mean(spec.loss)}.items()))
            if not checkpoint:
                self._warm_start()
            found = evaluate_once(
                checkpoint,
                self._config.evaluation_master,
                spec.scaffold,
                control.group(*(update for _, update in metrics.values())),
                final_ops={key: value for key, (value, _) in metrics.items()} | {GraphKeys.GLOBAL_STEP: step},
                hooks=[*input_hooks, *hooks, *spec.evaluation_hooks],
                config=self._session_config,
            )
            results.write_results(self.eval_dir(name), found, checkpoint)
        return found

    def predict(
        self,
        input_fn: Any,
        predict_keys: Any = None,
        hooks: Any = None,
        checkpoint_path: Any = None,
        yield_single_examples: bool = True,
    ) -> Iterator[Any]:
        hooks, checkpoint, graph = checked_hooks(hooks), self._checkpoint_to_read(checkpoint_path), Graph()
        with self._building(graph):
            spec, input_hooks = self._build(input_fn, ModeKeys.PREDICT)
            if not checkpoint:
                self._warm_start()
            predictions = _chosen(spec.predictions, predict_keys)
            creator = ChiefSessionCreator(
                spec.scaffold, self._config.master, self._session_config, None, checkpoint
            )
            session = MonitoredSession(creator, [*input_hooks, *hooks, *spec.prediction_hooks])
        for batch in _batches(graph, session, predictions):
            yield from _examples(batch) if yield_single_examples else [batch]

    def export_saved_model(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Any,
        assets_extra: Any = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
        experimental_mode: str = ModeKeys.PREDICT,
    ) -> bytes:
        receivers = {experimental_mode: serving_input_receiver_fn}
        return self._export(export_dir_base, receivers, assets_extra, as_text, checkpoint_path, True)

    def export_savedmodel(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Any,
        assets_extra: Any = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
        strip_default_attrs: bool = False,
    ) -> bytes:
        receivers = {ModeKeys.PREDICT: serving_input_receiver_fn}
        return self._export(
            export_dir_base, receivers, assets_extra, as_text, checkpoint_path, strip_default_attrs
        )

    def experimental_export_all_saved_models(
        self,
        export_dir_base: Any,
        input_receiver_fn_map: Any,
        assets_extra: Any = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
    ) -> bytes:
        return self._export(
            export_dir_base, input_receiver_fn_map, assets_extra, as_text, checkpoint_path, True
        )

    def _export(self, base: Any, receivers: Any, assets: Any, as_text: bool, path: Any, strip: bool) -> bytes:
        if others := sorted(receivers.keys() - {ModeKeys.PREDICT}):
            raise unsupported(f"exporting an Estimator's graph for the modes {others}")
        if not receivers.get(ModeKeys.PREDICT):
            raise ValueError("An input_receiver_fn must be defined.")
        if not path and self._warm_start_settings and not self.latest_checkpoint():
            path = reading.checkpoint_in(self._warm_start_settings.ckpt_to_initialize_from)
        path = path or self._trained_checkpoint()
        with self._building(Graph()):
            receiver = receivers[ModeKeys.PREDICT]()
            spec = self._call_model_fn_to_export(receiver.features)
            return saving.export(base, receiver, spec, path, self._session_config, assets, as_text, strip)

    def _call_model_fn_to_export(self, features: Any) -> EstimatorSpec:
        return self._call_model_fn(features, None, ModeKeys.PREDICT, self.config)


def _batches(graph: Graph, session: MonitoredSession, fetches: Any) -> Iterator[Any]:
    """The graph is the default only between yields, so that the caller's own graph stays theirs."""
    failure: BaseException | None = None
    try:
        while not session.should_stop():
            with context.graph_mode(), graph.as_default():
                batch = session.run(fetches)
            yield batch
    except BaseException as error:
        failure = error
    with context.graph_mode(), graph.as_default():
        if not session.__exit__(failure and type(failure), failure, None) and failure:
            raise failure


def add_metrics(estimator: Estimator, metric_fn: Callable[..., Any]) -> Estimator:
    if others := sorted(set(fn_args(metric_fn)) - {"features", "labels", "predictions", "config"}):
        raise ValueError(f"metric_fn ({metric_fn}) has following not expected args: {others}")

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        if mode != ModeKeys.EVAL:
            return spec
        more = call_with(
            metric_fn, features=features, labels=labels, predictions=spec.predictions, config=config
        )
        return spec._replace(eval_metric_ops=spec.eval_metric_ops | more)

    return Estimator(model_fn, estimator.model_dir, estimator.config, None, estimator._warm_start_settings)
