"""The parts of `tf.__internal__`, and the private modules, that Keras 2 uses beyond those of Keras 3."""

from tfcompat.namespaces.table import export

_REGISTRIES, _ENVIRONMENT = "toolkits.keras.registries", "toolkits.keras.environment"


def _internal(module: str, names: str, under: str = "") -> None:
    export(module, names, to=f"__internal__.{under}".rstrip("."), api=2)


_internal("framework.scopes", "get_name_scope")
_internal("tracing.autograph.conversion", "control_status_ctx tf_convert", "autograph")
_internal("toolkits.platform.tf_decorator", "make_decorator unwrap", "decorator")
_internal("toolkits.platform.tf2", "enabled", "tf2")
_internal("framework.dispatch", "GlobalOpDispatcher OpDispatcher add_dispatch_support", "dispatch")
_internal("tracing.function", "Function", "function")
_internal(
    "framework.nest",
    """flatten_up_to get_traverse_shallow_structure is_attrs is_mapping list_to_tuple map_structure_up_to
    sequence_like yield_flat_paths""",
    "nest",
)
_internal("models.losses.weights", "broadcast_weights", "ops")
_internal("builders.state.resource_variable", "is_resource_variable", "ops")
_internal("training.moving_averages", "assign_moving_average", "train")
_internal(
    "training.checkpoints.state_file", "update_checkpoint_state=update_checkpoint_state_internal", "train"
)
_internal(
    "framework.trackable.containers",
    "TrackableDataStructure sticky_attribute_assignment wrap=wrap_or_unwrap",
    "tracking",
)
_internal(
    "toolkits.keras.tracking",
    """CheckpointInitialValueCallable DelegatingTrackableMixin ObjectGraphView saveable_objects_from_trackable
    streaming_restore""",
    "tracking",
)
_internal(
    _REGISTRIES,
    """register_call_context_function register_clear_session_function register_get_session_function
    register_load_context_function register_load_model_function""",
)
_internal("training.checkpoints.statuses", "register_session_provider", "tracking")
_internal(_REGISTRIES, "register_loss_scale_wrapper", "mixed_precision")
_internal(_REGISTRIES, "is_mixed_precision_graph_rewrite_enabled set_using_mixed_precision_policy", "train")
_internal(_REGISTRIES, "BoolGauge", "monitoring")
_internal(
    _REGISTRIES,
    "VersionedTypeRegistration get_setter register_revived_type registered_identifiers",
    "saved_model.load",
)
_internal("training.saved_model.loader", "parse_saved_model", "saved_model")
_internal("training.saved_model.objects.loading", "load_partial", "saved_model")
_internal("pipelines.structured_values", "decode_proto", "saved_model")

export("framework.operator_dispatch", "add eq getitem ne", to="__operators__", api=2)
export("framework.dispatch", "dispatch_for_types", to="python.util.dispatch")
export("framework.scopes", "executing_eagerly_outside_functions", to="tf", api=1)
export("framework.tensor", "Tensor", to="python.framework.tensor")
export("framework.tensor_spec", "NoneTensorSpec", to="python.data.util.structure")
export("namespaces.symbols", "get_canonical_name_for_symbol get_symbol_from_name", to="python.util.tf_export")
export(_ENVIRONMENT, "async_wait context=get_context get_config get_device_name", to="python.eager.context")
export(_ENVIRONMENT, "get_enclosing_xla_context", to="python.ops.control_flow_ops")
export(_ENVIRONMENT, "Trace", to="profiler.experimental", api=2)
export(_REGISTRIES, "KerasModeKeys", to="python.saved_model.model_utils.mode_keys")
export(
    _REGISTRIES, "get_name=type_spec_name lookup=type_spec_class", to="python.framework.type_spec_registry"
)
export(
    _REGISTRIES,
    "do_not_doc_inheritable do_not_generate_docs doc_in_current_and_subclasses for_subclass_implementers",
    to="tools.docs.doc_controls",
)
export("training.checkpoints.checkpoint", "CheckpointOptions", to="train")
export("toolkits.testing.decorators", "disable_cudnn_autotune=unchanged", to="python.framework.test_util")
export("framework.scopes", "name_scope_v1=name_scope", to="python.framework.ops")
export(_ENVIRONMENT, "TF_ListPluggablePhysicalDevices=pluggable_devices", to="python.pywrap_tfe")
export("training.saved_model.objects.saving", "save_and_return_nodes", to="python.saved_model.save")
