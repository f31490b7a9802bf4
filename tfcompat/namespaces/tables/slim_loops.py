"""The parts of slim and tf.contrib.training that stand on queues and monitored sessions."""

from tfcompat.namespaces.table import alias, export, export_all

_SLIM, _TRAINING = "contrib.slim.python.slim", "contrib.training.python.training"
_EVALUATION = f"contrib.training {_TRAINING}.evaluation"

export("toolkits.contrib.training.loops", "train", to=f"contrib.training {_TRAINING}.training", api=1)
export("toolkits.contrib.training.loops", "SummaryAtEndHook evaluate_repeatedly", to=_EVALUATION, api=1)
export(
    "training.monitoring.evaluation",
    "StopAfterNEvalsHook evaluate_once get_or_create_eval_step",
    to=_EVALUATION,
    api=1,
)
export(
    "training.checkpoints.reading",
    "checkpoints_iterator wait_for_new_checkpoint",
    to=f"{_EVALUATION} {_SLIM}.evaluation",
    api=1,
)
export(
    "toolkits.contrib.training.buckets",
    "bucket bucket_by_sequence_length",
    to=f"contrib.training {_TRAINING}.bucket_ops",
    api=1,
)

export("toolkits.contrib.slim.learning", "train train_step", to=f"{_SLIM}.learning", api=1)
export_all("toolkits.contrib.slim.tfexample_decoder", to=f"{_SLIM}.data.tfexample_decoder", api=1)
alias("contrib.slim.tfexample_decoder", f"{_SLIM}.data.tfexample_decoder", api=1)
for _module, _names, _home in [
    ("evaluation", "evaluate_once evaluation_loop", "evaluation"),
    ("reading", "NestedQueueRunnerError QueueRunners", "queues"),
    ("reading", "prefetch_queue", "data.prefetch_queue"),
    ("reading", "ParallelReader get_data_files parallel_read single_pass_read", "data.parallel_reader"),
    ("providers", "Dataset", "data.dataset"),
    ("providers", "DataDecoder", "data.data_decoder"),
    ("providers", "DataProvider", "data.data_provider"),
    ("providers", "DatasetDataProvider", "data.dataset_data_provider"),
]:
    export(f"toolkits.contrib.slim.{_module}", _names, to=f"{_SLIM}.{_home}", api=1)
    alias(f"contrib.slim.{_home.removeprefix('data.')}", f"{_SLIM}.{_home}", api=1)
