"""Control flow and gradients."""

from tfcompat.namespaces.table import export

FLOW = "python.ops.control_flow_ops"
export("builders.control", "group no_op switch_case", to=f"tf {FLOW}")
export("builders.control", "case cond tuple while_loop", to=f"tf {FLOW}", api=1)
export("builders.control", "merge switch with_dependencies", to=FLOW)
export("builders.control", "smart_case smart_cond smart_constant_value", to="python.framework.smart_cond")
export("builders.control", "TensorArray", to="tf python.ops.tensor_array_ops")
export("builders.control.tensor_array", "build_ta_with_new_flow", to="python.ops.tensor_array_ops")
export("builders.control", "foldl foldr map_fn scan", to="tf python.ops.functional_ops")
export("builders.control", "map_fn", to="python.ops.map_fn")
export("builders.control", "Defun", to="python.framework.function")

GRADIENTS = "python.ops.gradients python.ops.gradients_impl"
export("builders.gradients", "gradients hessians", to=f"tf {GRADIENTS}", api=1)
export("builders.gradients", "AggregationMethod", to=f"tf {GRADIENTS} python.ops.gradients_util")
export("builders.gradients", "UnconnectedGradients", to=f"tf {GRADIENTS} python.ops.unconnected_gradients")
export("builders.gradients.custom", "grad_pass_through recompute_grad", to="tf python.ops.custom_gradient")
export("builders.gradients", "custom_gradient", to="tf python.ops.custom_gradient python.ops.gradients")
