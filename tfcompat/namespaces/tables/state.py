"""Variables, variable scopes, templates and partitioners."""

from tfcompat.namespaces.table import export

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
    shape_safe_assign_variable_handle variable_accessed _UnreadVariable=_UpdatedVariable""",
    to=RESOURCE_VARIABLES,
)
export("builders.state.resource_variable", "Variable=ResourceVariable", to="contrib.eager", api=1)
export("ops.state.resources", "variable_shape", to=RESOURCE_VARIABLES)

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
    """global_variables all_variables local_variables model_variables trainable_variables moving_average_variables
    variables_initializer global_variables_initializer local_variables_initializer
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
