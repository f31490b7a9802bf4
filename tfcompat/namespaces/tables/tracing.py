"""tf.function, AutoGraph and tapes."""

from tfcompat.namespaces.table import export

export("tracing.tape", "GradientTape", to="tf python.eager.backprop")
export("framework.recording", "stop_recording", to="python.eager.tape python.eager.record")
export("tracing.function", "function", to="tf python.eager.def_function")
export(
    "tracing.function", "Function run_functions_eagerly functions_run_eagerly", to="python.eager.def_function"
)
export(
    "tracing.function",
    """run_functions_eagerly functions_run_eagerly experimental_run_functions_eagerly=run_functions_eagerly
    experimental_functions_run_eagerly=functions_run_eagerly""",
    to="config",
)
export("tracing.concrete", "ConcreteFunction", to="python.eager.function")
export("tracing.autograph.conversion", "to_graph to_code set_verbosity", to="autograph")
export("tracing.autograph.conversion", "do_not_convert set_loop_options Feature", to="autograph.experimental")
export(
    "framework.equality",
    "enable_tensor_equality disable_tensor_equality",
    to="tf python.framework.ops",
    api=1,
)
export("tracing.tape", "GradientTape", to="autodiff", api=2)
export("tracing.concrete", "ConcreteFunction", to="types.experimental", api=2)
export(
    "tracing.function",
    "GenericFunction=Function PolymorphicFunction=Function",
    to="types.experimental",
    api=2,
)
export("tracing.python_function", "py_function", to="tf")
export("tracing.python_function", "eager_py_func=py_function", to="python.ops.script_ops")
export("tracing.python_function", "numpy_function", to="tf", api=2)
export("tracing.vectorized", "vectorized_map", to="tf")
