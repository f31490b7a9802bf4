"""Savers, checkpoint readers and object checkpoints."""

from tfcompat.namespaces.table import export

_TRAINING = "python.training.training"
_MANAGEMENT = "python.training.checkpoint_management"
_SAVER = "python.training.saver"

export("training.checkpoints.saver", "Saver", to=f"train {_TRAINING} {_SAVER}", api=1)
export("training.checkpoints.saver", "_get_saver_or_default=get_saver_or_default", to=_SAVER)
export("training.checkpoints.saver", "_all_saveable_objects=all_saveable_objects", to="python.ops.variables")
export("training.checkpoints.builder", "BaseSaverBuilder BulkSaverBuilder", to=_SAVER)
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
