"""Control flow and gradients."""

from tfcompat.namespaces.table import computed, export, export_all

FLOW = "python.ops.control_flow_ops"
export("builders.control", "group no_op switch_case", to=f"tf {FLOW}")
export("builders.control", "case cond tuple while_loop", to=f"tf {FLOW}", api=1)
export("builders.control", "merge switch with_dependencies", to=FLOW)
export(
    "builders.control.frames",
    """_Enter=enter _Identity=identity _NextIteration=next_iteration _SwitchRefOrTensor=switch_reference
    exit=leave""",
    to=FLOW,
)
export(
    "builders.control.calls",
    "If=call_if While=call_while For=call_for Gradient=call_gradient symbolic_gradient partitioned_call",
    to="python.ops.functional_ops",
)
export("builders.control.calls", "case=call_case symbolic_gradient", to="python.ops.gen_functional_ops")
export_all("builders.control.lists", to="python.ops.list_ops")
computed("python.ops.list_ops", "builders.raw_ops:members")
export("builders.control.branches", "cond_v2", to="python.ops.cond_v2")
export("builders.control.loops", "while_loop=while_v2", to="python.ops.while_v2")
export("builders.control", "smart_case smart_cond smart_constant_value", to="python.framework.smart_cond")
export("builders.control", "TensorArray", to="tf python.ops.tensor_array_ops")
export("builders.control.tensor_array", "build_ta_with_new_flow", to="python.ops.tensor_array_ops")
export("builders.control", "foldl foldr map_fn scan", to="tf python.ops.functional_ops")
export("builders.control", "map_fn", to="python.ops.map_fn")
export("builders.control", "Defun", to="python.framework.function")
export("builders.control.defun", "_DefinedFunction", to="python.framework.function")

GRADIENTS = "python.ops.gradients python.ops.gradients_impl"
export("builders.gradients", "gradients hessians", to=f"tf {GRADIENTS}", api=1)
export("builders.v2.basics", "gradients_v2=graph_gradients", to="python.ops.gradients_impl")
export("builders.gradients.api", "_hessian_vector_product=hessian_vector_product", to=GRADIENTS)
export(
    "builders.gradients.custom", "get_dependent_variables copy_handle_data", to="python.ops.custom_gradient"
)
export("builders.gradients", "AggregationMethod", to=f"tf {GRADIENTS} python.ops.gradients_util")
export("builders.gradients", "UnconnectedGradients", to=f"tf {GRADIENTS} python.ops.unconnected_gradients")
export("builders.gradients.custom", "grad_pass_through recompute_grad", to="tf python.ops.custom_gradient")
export("builders.gradients", "custom_gradient", to="tf python.ops.custom_gradient python.ops.gradients")

export(
    "builders.control.inspection",
    """GetContainingWhileContext=containing_loop GetContainingCondContext=containing_branch
    IsContainingContext=is_within GetWhileContext=loop_of IsInWhileLoop=is_in_loop IsInCond=is_in_branch
    IsSwitch=is_switch IsMerge=is_merge IsLoopEnter=is_enter IsLoopExit=is_exit
    IsLoopConstantEnter=is_constant_enter OpInContext=is_op_within
    TensorInContext=is_tensor_within IsInXLAContext=is_in_xla_context InXlaContext=is_in_xla_context
    GraphOrParentsInXlaContext=is_in_xla_context""",
    to="python.ops.control_flow_util",
)
export(
    "toolkits.platform.tf2",
    "enable_control_flow_v2 ENABLE_CONTROL_FLOW_V2=CONTROL_FLOW_V2 EnableControlFlowV2=uses_control_flow_v2",
    to="python.ops.control_flow_util",
)
