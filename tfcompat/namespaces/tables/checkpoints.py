"""Savers, checkpoint readers and object checkpoints."""

from tfcompat.namespaces.table import export

_TRAINING = "python.training.training"
_MANAGEMENT = "python.training.checkpoint_management"
_SAVER = "python.training.saver"

export("training.checkpoints.saver", "Saver", to=f"train {_TRAINING} {_SAVER}", api=1)
export("training.checkpoints.saver", "_get_saver_or_default=get_saver_or_default", to=_SAVER)
export("training.checkpoints.builder", "BaseSaverBuilder BulkSaverBuilder", to=_SAVER)
export("toolkits.testing.saveables", "CheckpointedOp", to="python.training.saver_test_utils")
export("framework.trackable.saveable", "SaveSpec SaveableObject", to="python.training.saving.saveable_object")
export(
    "training.checkpoints.saveables",
    """ReferenceVariableSaveable ResourceVariableSaveable op_list_to_dict saveable_objects_for_op set_cpu0
    validate_and_slice_inputs""",
    to="python.training.saving.saveable_object_util",
)

export(
    "training.checkpoints.state_file",
    "get_checkpoint_state latest_checkpoint",
    to=f"train {_TRAINING} {_SAVER} {_MANAGEMENT}",
)
export(
    "training.checkpoints.state_file",
    """checkpoint_exists generate_checkpoint_state_proto get_checkpoint_mtimes remove_checkpoint
    update_checkpoint_state""",
    to=f"train {_TRAINING} {_SAVER} {_MANAGEMENT}",
    api=1,
)
export(
    "training.checkpoints.state_file",
    "checkpoint_exists_internal=checkpoint_exists meta_graph_filename update_checkpoint_state_internal",
    to=_MANAGEMENT,
)

export("training.checkpoints.reading", "NewCheckpointReader", to=f"train {_TRAINING}", api=1)
export(
    "training.checkpoints.reading",
    "CheckpointReader NewCheckpointReader",
    to="pywrap_tensorflow python.pywrap_tensorflow python.training.py_checkpoint_reader",
    api=1,
)
export(
    "training.checkpoints.reading",
    "checkpoints_iterator list_variables load_checkpoint load_variable",
    to=f"train {_TRAINING} python.training.checkpoint_utils",
)
export("training.checkpoints.reading", "wait_for_new_checkpoint", to="python.training.checkpoint_utils")
export(
    "training.checkpoints.initializing",
    "init_from_checkpoint",
    to=f"train {_TRAINING} python.training.checkpoint_utils",
    api=1,
)
export(
    "training.checkpoints.warm_starting",
    "VocabInfo warm_start",
    to=f"train {_TRAINING} python.training.warm_starting_util",
    api=1,
)
export(
    "training.checkpoints.warm_starting",
    "load_and_remap_matrix_initializer load_embedding_initializer",
    to="contrib.framework",
    api=1,
)
export(
    "training.checkpoints.inspecting",
    "main parse_numpy_printoption print_tensors_in_checkpoint_file",
    to="python.tools.inspect_checkpoint",
)

_TRACKING = "python.training.tracking"

export("builders.state.modules", "Module", to="tf python.module.module")
export(
    "builders.state.modules",
    "_is_module _is_variable camel_to_snake valid_identifier",
    to="python.module.module",
)
export("training.checkpoints.checkpoint", "Checkpoint", to=f"train {_TRAINING} {_TRACKING}.util")
export("training.checkpoints.checkpoint", "Checkpoint", to="contrib.eager", api=1)
export("training.checkpoints.checkpoint", "CheckpointV1=Checkpoint", to=f"{_TRACKING}.util")
export("training.checkpoints.manager", "CheckpointManager", to=f"train {_MANAGEMENT}")
export("training.checkpoints.manager", "CheckpointManager", to="contrib.checkpoint", api=1)
export(
    "training.checkpoints.statuses",
    "CheckpointLoadStatus InitializationOnlyStatus NameBasedSaverStatus",
    to=f"{_TRACKING}.util",
)
export(
    "training.checkpoints.object_graph",
    "add_variable gather_initializers list_objects object_metadata",
    to=f"{_TRACKING}.util",
)
export("training.checkpoints.object_graph", "list_objects object_metadata", to="contrib.checkpoint", api=1)
export("training.checkpoints.object_graph", "object_graph_key_mapping", to=_SAVER)
export(
    "framework.trackable.base",
    """OBJECT_CONFIG_JSON_KEY OBJECT_GRAPH_PROTO_KEY VARIABLE_VALUE_KEY Trackable TrackableReference
    no_automatic_dependency_tracking no_automatic_dependency_tracking_scope""",
    to=f"{_TRACKING}.base",
)
export("framework.trackable.base", "CheckpointableBase=Trackable", to="contrib.checkpoint", api=1)
export("framework.trackable.tracking", "AutoTrackable delete_tracking", to=f"{_TRACKING}.tracking")
export(
    "framework.trackable.tracking",
    "Checkpointable=AutoTrackable",
    to="contrib.checkpoint contrib.eager",
    api=1,
)
export(
    "framework.trackable.containers",
    """ListWrapper NoDependency TrackableDataStructure _DictWrapper=DictWrapper sticky_attribute_assignment
    wrap_or_unwrap""",
    to=f"{_TRACKING}.data_structures",
)
export("framework.trackable.containers", "NoDependency", to="contrib.checkpoint", api=1)
export("framework.trackable.python_state", "PythonStringStateSaveable", to=f"{_TRACKING}.base")
export("framework.trackable.python_state", "PythonState", to=f"train.experimental {_TRACKING}.python_state")
export("framework.trackable.python_state", "PythonStateWrapper=PythonState", to="contrib.checkpoint", api=1)
