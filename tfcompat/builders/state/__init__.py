"""Variables, their scopes, and the functions that change them."""

# ruff: noqa: F401

from tfcompat.builders.state.base import Variable as VariableV2
from tfcompat.builders.state.base import VariableV1
from tfcompat.builders.state.creators import (
    disable_resource_variables,
    enable_resource_variables,
    resource_variables_enabled,
    variable_creator_scope,
)
from tfcompat.builders.state.initialization import (
    all_variables,
    assert_variables_initialized,
    global_variables,
    global_variables_initializer,
    is_variable_initialized,
    local_variables,
    local_variables_initializer,
    model_variables,
    moving_average_variables,
    report_uninitialized_variables,
    trainable_variables,
    variables_initializer,
)
from tfcompat.builders.state.options import SaveSliceInfo, VariableAggregation, VariableSynchronization
from tfcompat.builders.state.partitions import (
    PartitionedVariable,
    fixed_size_partitioner,
    min_max_variable_partitioner,
    variable_axis_size_partitioner,
)
from tfcompat.builders.state.ref_variable import RefVariable
from tfcompat.builders.state.resource_variable import (
    BaseResourceVariable,
    ResourceVariable,
    is_resource_variable,
    variable_accessed,
)
from tfcompat.builders.state.store import AUTO_REUSE, EagerVariableStore, _get_default_variable_store
from tfcompat.builders.state.templates import make_template
from tfcompat.builders.state.updates import (
    assign,
    assign_add,
    assign_sub,
    batch_scatter_update,
    count_up_to,
    scatter_add,
    scatter_div,
    scatter_max,
    scatter_min,
    scatter_mul,
    scatter_nd_add,
    scatter_nd_sub,
    scatter_nd_update,
    scatter_sub,
    scatter_update,
)
from tfcompat.builders.state.variable_scopes import (
    VariableScope,
    _get_unique_variable_scope,
    _pure_variable_scope,
    create_partitioned_variables,
    get_local_variable,
    get_variable,
    get_variable_scope,
    no_regularizer,
    variable_op_scope,
    variable_scope,
)

Variable = VariableV1
