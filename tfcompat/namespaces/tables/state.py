"""Variables, variable scopes, templates and partitioners."""

from tfcompat.namespaces.table import computed, export

VARIABLES = "python.ops.variables"
SCOPES = "python.ops.variable_scope"
RESOURCE_VARIABLES = "python.ops.resource_variable_ops"

export("builders.state.base", "Variable=VariableV1", to="tf", api=1)
export("builders.state.base", "Variable", to="tf", api=2)
export("builders.state.base", "Variable VariableV1 VariableMetaclass AbstractVariable=Variable", to=VARIABLES)
export("builders.state.base", "variable=VariableV1", to=SCOPES)
export("builders.state.ref_variable", "RefVariable", to=VARIABLES)
export("builders.state.options", "VariableAggregation VariableSynchronization", to=f"tf {VARIABLES} {SCOPES}")
export(
    "builders.state.options",
    "VariableAggregationV2=VariableAggregation validate_synchronization_aggregation_trainable",
    to=VARIABLES,
)
export(
    "builders.state.resource_variable",
    """BaseResourceVariable ResourceVariable UninitializedVariable EagerResourceDeleter is_resource_variable
    shape_safe_assign_variable_handle variable_accessed copy_to_graph_uninitialized
    _UnreadVariable=_UpdatedVariable""",
    to=RESOURCE_VARIABLES,
)
export("builders.state.resource_variable", "Variable=ResourceVariable", to="contrib.eager", api=1)
# These two also hold their generated ops, such as `var_handle_op`.
computed(f"{RESOURCE_VARIABLES} python.ops.state_ops", "builders.raw_ops:members")
export("ops.state.resources", "variable_shape", to=RESOURCE_VARIABLES)
export("builders.state.creators", "_to_proto_fn _from_proto_fn", to=RESOURCE_VARIABLES)

export("builders.state.creators", "variable_creator_scope", to=f"tf {SCOPES}")
export("builders.state.creators", "variable_creator_scope_v1=variable_creator_scope", to=SCOPES)
export(
    "builders.state.creators",
    "default_variable_creator default_variable_creator_v2",
    to=f"{VARIABLES} {SCOPES}",
)
export(
    "builders.state.creators",
    "enable_resource_variables disable_resource_variables resource_variables_enabled",
    to=f"tf {SCOPES}",
    api=1,
)

export(
    "builders.state.initialization",
    """global_variables all_variables local_variables model_variables trainable_variables
    moving_average_variables variables_initializer global_variables_initializer local_variables_initializer
    initialize_variables=variables_initializer initialize_all_variables=global_variables_initializer
    initialize_local_variables=local_variables_initializer
    is_variable_initialized assert_variables_initialized report_uninitialized_variables""",
    to=f"tf {VARIABLES}",
    api=1,
)
export("builders.state.initialization", "_all_saveable_objects", to=VARIABLES)
export(
    "builders.state.initialization",
    """variables=variables_initializer global_variables=global_variables_initializer
    local_variables=local_variables_initializer""",
    to="initializers",
    api=1,
)
export(
    "builders.state.resources",
    "register_resource shared_resources local_resources report_uninitialized_resources initialize_resources",
    to="python.ops.resources",
)

export(
    "builders.state.updates",
    """assign assign_add assign_sub count_up_to batch_scatter_update scatter_update scatter_add scatter_sub
    scatter_mul scatter_div scatter_min scatter_max scatter_nd_update scatter_nd_add scatter_nd_sub""",
    to="tf python.ops.state_ops",
    api=1,
)
export(
    "builders.state.updates", "variable_op variable_op_v2 is_variable_initialized", to="python.ops.state_ops"
)

export(
    "builders.state.variable_scopes",
    """VariableScope variable_scope variable_op_scope get_variable get_local_variable get_variable_scope
    no_regularizer""",
    to=f"tf {SCOPES}",
    api=1,
)
export(
    "builders.state.variable_scopes",
    """get_variable_scope_store _VariableScopeStore _VARSCOPESTORE_KEY _get_unique_variable_scope
    _pure_variable_scope""",
    to=SCOPES,
)
export("builders.state.store", "AUTO_REUSE", to=f"tf {SCOPES}", api=1)
export("builders.state.store", "EagerVariableStore", to=f"contrib.eager {SCOPES}", api=1)
export(
    "builders.state.store",
    "with_variable_store _VariableStore _VARSTORE_KEY _ReuseMode _get_default_variable_store",
    to=SCOPES,
)
export("builders.state.templates", "make_template", to="tf contrib.eager python.ops.template", api=1)
export("builders.state.templates", "Template", to="python.ops.template")

PARTITIONERS = "tf python.ops.partitioned_variables"
export("builders.state.variable_scopes", "create_partitioned_variables", to=PARTITIONERS, api=1)
export(
    "builders.state.partitions",
    "fixed_size_partitioner variable_axis_size_partitioner min_max_variable_partitioner",
    to=PARTITIONERS,
    api=1,
)
export("builders.state.partitions", "PartitionedVariable", to=VARIABLES)
export("builders.state.partitions", "_PartitionInfo", to=SCOPES)
