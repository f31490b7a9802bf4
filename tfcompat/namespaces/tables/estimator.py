"""tf.estimator, tf.feature_column, contrib.tpu and contrib.learn."""

from tfcompat.namespaces.table import export

_HOME = "python.estimator"


def _estimator(module: str, names: str, home: str, to: str = "estimator", api: int | None = None) -> None:
    export(f"toolkits.estimator.{module}", names, to=to, api=api)
    export(f"toolkits.estimator.{module}", names, to=f"{_HOME}.{home}")


_CORE = f"estimator {_HOME}.estimator_lib"
_estimator("config", "RunConfig", "run_config", _CORE)
_estimator("spec", "EstimatorSpec ModeKeys", "model_fn", _CORE)
_estimator("estimator", "Estimator WarmStartSettings", "estimator", _CORE)
_estimator("estimator", "add_metrics", "extenders")
_estimator("schedule", "EvalSpec TrainSpec train_and_evaluate", "training", _CORE)
_estimator("exporters", "BestExporter Exporter FinalExporter LatestExporter", "exporter", _CORE)
export("toolkits.estimator.spec", "AVERAGE_LOSS_METRIC_KEY LOSS_METRIC_KEY", to=f"{_HOME}.model_fn")
export("toolkits.estimator.estimator", "_verify_model_fn_args=verify_model_fn_args", to=f"{_HOME}.estimator")
export("toolkits.estimator.estimator", "add_metrics", to="contrib.estimator", api=1)
export("toolkits.platform.tf_inspect", "fn_args", to=f"{_HOME}.util")
export("training.checkpoints.warm_starting", "VocabInfo", to=f"{_CORE} {_HOME}.estimator")

_EXPORT = f"estimator.export {_HOME}.export.export_lib"
_OUTPUTS = "ClassificationOutput ExportOutput PredictOutput RegressionOutput"
_estimator("export_outputs", _OUTPUTS, "export.export_output", _EXPORT)
_estimator(
    "receivers",
    """ServingInputReceiver TensorServingInputReceiver build_parsing_serving_input_receiver_fn
    build_raw_serving_input_receiver_fn""",
    "export.export",
    _EXPORT,
)
export("toolkits.estimator.saving", "build_all_signature_defs", to=f"{_HOME}.export.export")
for _library in ("numpy", "pandas"):
    _estimator("inputs", f"{_library}_input_fn", f"inputs.{_library}_io", "estimator.inputs", api=1)

_STOPPING = """make_early_stopping_hook stop_if_higher_hook stop_if_lower_hook stop_if_no_decrease_hook
    stop_if_no_increase_hook"""
_estimator("early_stopping", _STOPPING, "early_stopping", "estimator.experimental")
export("toolkits.estimator.early_stopping", _STOPPING, to="contrib.estimator", api=1)
export("toolkits.estimator.results", "read_eval_metrics", to="contrib.estimator", api=1)

for _module, _names in {
    "protocol": "SecondOrStepTimer SessionRunArgs SessionRunContext SessionRunHook SessionRunValues",
    "hooks": """FeedFnHook FinalOpsHook GlobalStepWaiterHook LoggingTensorHook NanLossDuringTrainingError
        NanTensorHook StopAtStepHook""",
    "saving_hooks": "CheckpointSaverHook CheckpointSaverListener ProfilerHook StepCounterHook SummarySaverHook",
}.items():
    export(f"training.monitoring.{_module}", _names, to="estimator")

for _names, _public, _home in [
    ("InputPipelineConfig RunConfig TPUConfig", "estimator.tpu", "tpu.tpu_config"),
    ("TPUEstimator TPUEstimatorSpec", "estimator.tpu", "tpu.tpu_estimator"),
    ("CrossShardOptimizer", "tpu python.tpu.tpu_optimizer", "tpu.tpu_optimizer"),
    ("cross_replica_sum", "tpu python.tpu.ops.tpu_ops", "ops.tpu_ops"),
]:
    export("toolkits.contrib.tpu", _names, to=f"{_public} contrib.tpu contrib.tpu.python.{_home}", api=1)
