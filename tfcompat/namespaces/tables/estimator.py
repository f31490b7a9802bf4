"""tf.estimator, tf.feature_column, contrib.tpu and contrib.learn."""

from tfcompat.namespaces.table import alias, export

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
    "saving_hooks": """CheckpointSaverHook CheckpointSaverListener ProfilerHook StepCounterHook
        SummarySaverHook""",
}.items():
    export(f"training.monitoring.{_module}", _names, to="estimator")

for _names, _public, _home in [
    ("InputPipelineConfig RunConfig TPUConfig", "estimator.tpu", "tpu.tpu_config"),
    ("TPUEstimator TPUEstimatorSpec", "estimator.tpu", "tpu.tpu_estimator"),
    ("CrossShardOptimizer", "tpu python.tpu.tpu_optimizer", "tpu.tpu_optimizer"),
    ("cross_replica_sum", "tpu python.tpu.ops.tpu_ops", "ops.tpu_ops"),
]:
    export("toolkits.contrib.tpu", _names, to=f"{_public} contrib.tpu contrib.tpu.python.{_home}", api=1)

for _names, _paths in {
    "batch_parallel core initialize_system outside_compilation replicate rewrite shard shutdown_system": (
        "tpu contrib.tpu python.tpu.tpu contrib.tpu.python.tpu.tpu"
    ),
    "rewrite_for_inference=rewrite": "python.tpu.tpu contrib.tpu.python.tpu.tpu",
    "repeat while_loop": "contrib.tpu python.tpu.training_loop contrib.tpu.python.tpu.training_loop",
    "check_positive_integer": "contrib.tpu.python.tpu.util",
}.items():
    export("toolkits.contrib.tpu_calls", _names, to=_paths, api=1)
export("toolkits.contrib.tpu", "_TPUEstimatorSpec=TPUEstimatorSpec", to=f"{_HOME}.model_fn")
export("toolkits.contrib.nccl", "all_sum", to="python.ops.nccl_ops contrib.nccl", api=1)

for _family, _home in {
    "Baseline": "baseline",
    "DNN": "dnn",
    "DNNLinearCombined": "dnn_linear_combined",
    "Linear": "linear",
}.items():
    _estimator("canned", f"{_family}Classifier {_family}Regressor", f"canned.{_home}", api=1)

_COLUMNS = "python.feature_column"
_COLUMN_HOMES = f"{_COLUMNS}.feature_column {_COLUMNS}.feature_column_lib {_COLUMNS}.feature_column_v2"
for _module, _names, _api in [
    ("numeric", "bucketized_column numeric_column", None),
    (
        "categorical",
        """categorical_column_with_hash_bucket categorical_column_with_identity crossed_column
        categorical_column_with_vocabulary_list weighted_categorical_column""",
        None,
    ),
    ("categorical", "categorical_column_with_vocabulary_file", 1),
    ("categorical", "categorical_column_with_vocabulary_file=vocabulary_file_column_v2", 2),
    ("embeddings", "embedding_column indicator_column", None),
    ("embeddings", "shared_embedding_columns", 1),
    ("layers", "make_parse_example_spec", None),
    ("layers", "input_layer linear_model", 1),
]:
    export(
        f"toolkits.feature_columns.{_module}",
        _names,
        to="feature_column" + f" {_COLUMN_HOMES}" * (_api != 2),
        api=_api,
    )
export(
    "toolkits.feature_columns.layers",
    "classifier_parse_example_spec regressor_parse_example_spec",
    to="estimator",
)

_LEARN = "contrib.learn.python.learn"
export("toolkits.contrib.learn.settings", "ModeKeys RunConfig", to=f"contrib.learn {_LEARN}", api=1)
export("toolkits.contrib.learn.settings", "ModeKeys", to=f"{_LEARN}.estimators.model_fn", api=1)
export("toolkits.contrib.learn.settings", "RunConfig", to=f"{_LEARN}.estimators.run_config", api=1)
for _names, _home in [
    ("TOKENIZER_RE VocabularyProcessor tokenizer", "text"),
    ("CategoricalVocabulary", "categorical_vocabulary"),
]:
    _text = f"{_LEARN}.preprocessing"
    export("toolkits.contrib.learn.text", _names, to=f"{_text} {_text}.{_home}", api=1)
alias("contrib.learn.preprocessing", f"{_LEARN}.preprocessing", api=1)
alias(f"{_LEARN}.monitored_session", "python.training.monitored_session", api=1)
