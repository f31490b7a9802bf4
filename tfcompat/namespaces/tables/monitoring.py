"""Coordinators, queue runners, monitored sessions, hooks and the Supervisor."""

from tfcompat.namespaces.table import export

_TRAIN, _OURS = "train python.training.training", "training.monitoring"
_HOOKS = "python.training.basic_session_run_hooks"
_SESSIONS = "python.training.monitored_session"

export("pipelines.queues.coordinator", "Coordinator", to=f"{_TRAIN} python.training.coordinator")
export("pipelines.queues.coordinator", "LooperThread", to=f"{_TRAIN} python.training.coordinator", api=1)
export(
    "pipelines.queues.runner",
    "QueueRunner add_queue_runner start_queue_runners",
    to=f"{_TRAIN} train.queue_runner python.training.queue_runner python.training.queue_runner_impl",
    api=1,
)

for _module, _names, _home in [
    (
        "protocol",
        "SessionRunArgs SessionRunContext SessionRunHook SessionRunValues",
        "python.training.session_run_hook",
    ),
    ("protocol", "SecondOrStepTimer SessionRunArgs", _HOOKS),
    (
        "hooks",
        """FeedFnHook FinalOpsHook GlobalStepWaiterHook LoggingTensorHook NanLossDuringTrainingError
        NanTensorHook StopAtStepHook""",
        _HOOKS,
    ),
    (
        "saving_hooks",
        "CheckpointSaverHook CheckpointSaverListener ProfilerHook StepCounterHook SummarySaverHook",
        _HOOKS,
    ),
    ("scaffold", "ChiefSessionCreator Scaffold SessionCreator WorkerSessionCreator", _SESSIONS),
    ("sessions", "MonitoredSession MonitoredTrainingSession SingularMonitoredSession", _SESSIONS),
    ("session_manager", "SessionManager", "python.training.session_manager"),
    ("supervisor", "Supervisor", "python.training.supervisor"),
    ("supervisor", "basic_train_loop", "python.training.basic_loops"),
]:
    export(f"{_OURS}.{_module}", _names, to=f"{_TRAIN} {_home}", api=1)

export(f"{_OURS}.protocol", "NeverTriggerTimer", to=_HOOKS)
export(f"{_OURS}.hooks", "_as_graph_element", to=_HOOKS)
export(f"{_OURS}.sessions", "USE_DEFAULT _MonitoredSession=BaseMonitoredSession", to=_SESSIONS)
export(
    f"{_OURS}.wrappers",
    """_CoordinatedSession=CoordinatedSession _HookedSession=HookedSession _PREEMPTION_ERRORS=PREEMPTIONS
    _RecoverableSession=RecoverableSession _WrappedSession=WrappedSession""",
    to=_SESSIONS,
)
export(
    f"{_OURS}.evaluation",
    """_StopAfterNEvalsHook=StopAfterNEvalsHook _evaluate_once=evaluate_once
    _get_latest_eval_step_value=get_latest_eval_step_value
    _get_or_create_eval_step=get_or_create_eval_step""",
    to="python.training.evaluation",
)
