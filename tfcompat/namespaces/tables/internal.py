"""The parts of `tf.__internal__`, and the private modules of TensorFlow 2, that Keras 3 uses."""

from tfcompat.namespaces.table import alias, empty, export

export("framework.composite", "CompositeTensor", to="__internal__", api=2)
export("framework.graph", "FuncGraph", to="__internal__", api=2)
export("framework.tensor", "EagerTensor", to="__internal__", api=2)
export("framework.tensor", "Tensor=TensorMarker", to="__internal__.types", api=2)
export("framework.context", "eager_mode", to="__internal__.eager_context", api=2)
export("builders.control", "smart_cond", to="__internal__.smart_cond", api=2)
export(
    "framework.trackable.base",
    "Trackable TrackableReference no_automatic_dependency_tracking",
    to="__internal__.tracking",
    api=2,
)
export("framework.trackable.tracking", "AutoTrackable", to="__internal__.tracking", api=2)
alias("python.trackable.base", "python.training.tracking.base")
alias("python.trackable.data_structures", "python.training.tracking.data_structures")
export("builders.v2.config", "is_op_determinism_enabled", to="python.framework.config")
empty("experimental.dtensor python.ops.linalg.sparse.sparse_csr_matrix_ops", api=2)
