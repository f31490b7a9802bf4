"""wrap_function, and the eager helpers of TensorFlow 1."""

from tfcompat.namespaces.table import alias, export

export("tracing.wrapped", "wrap_function", to="tf", api=1)
export(
    "tracing.wrapped",
    "wrap_function WrappedFunction function_from_graph_def",
    to="python.eager.wrap_function",
)
export("tracing.backprop", "defun", to="python.eager.function")
export(
    "tracing.backprop",
    """gradients_function val_and_grad_function implicit_grad implicit_val_and_grad make_vjp
    aggregate_indexed_slices_gradients""",
    to="python.eager.backprop",
)
export("toolkits.contrib.eager.basics", "num_gpus", to="python.eager.context")
export("framework.graph", "FuncGraph", to="python.framework.func_graph")

for _module, _names in {
    "tracing.backprop": """defun gradients_function value_and_gradients_function=val_and_grad_function
        implicit_gradients=implicit_grad implicit_value_and_gradients=implicit_val_and_grad make_vjp""",
    "tracing.tape": "GradientTape",
    "tracing.function": "function",
    "tracing.python_function": "py_func=py_function",
    "builders.gradients": "custom_gradient",
    "framework.context": "executing_eagerly in_eager_mode=executing_eagerly",
    "framework.scopes": "enable_eager_execution",
    "framework.tensor_spec": "TensorSpec",
    "toolkits.contrib.eager.basics": "Iterator Saver num_gpus seterr",
    "toolkits.contrib.eager.network": "Network Sequential",
}.items():
    export(_module, _names, to="contrib.eager", api=1)
export("toolkits.contrib.eager.network", "Network Sequential", to="contrib.eager.python.network", api=1)
export(
    "toolkits.contrib.eager.metrics",
    "Metric Mean Accuracy",
    to="contrib.eager.metrics contrib.eager.python.metrics",
    api=1,
)
alias("contrib.eager.python.tfe", "contrib.eager", api=1)
