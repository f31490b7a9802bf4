"""Names that Keras 2 mentions while it loads or checks types, for features that tfcompat lacks.

Only Keras's own code finds them; to a program they are absent. Nothing is an instance of one, and calling
one is refused. A name that a table exports needs no stand-in, and gets none.
"""

from __future__ import annotations

import functools
from typing import Any, NoReturn

from tfcompat.namespaces import missing

_STRATEGIES = """CentralStorageStrategy MirroredStrategy MultiWorkerMirroredStrategy OneDeviceStrategy
    ParameterServerStrategy TPUStrategy"""
_BY_MODULE = {
    "": "RaggedTensor RaggedTensorSpec",
    "__internal__": "feature_column",
    "__internal__.distribute": "ShardedVariable",
    "__operators__": "ragged_getitem",
    "distribute": f"{_STRATEGIES} DistributedDataset DistributedValues",
    "distribute.experimental": _STRATEGIES,
    "distribute.experimental.coordinator": "ClusterCoordinator RemoteValue",
    "experimental.dtensor": "DTensorDataset DVariable Layout Mesh",
    "mixed_precision": "DynamicLossScale FixedLossScale LossScale",
    "ragged": "RaggedTensorValue",
    "types.experimental": "TraceType",
    "python.data.ops.from_generator_op": "_GeneratorDataset",
    "python.data.ops.from_sparse_tensor_slices_op": "_SparseTensorSliceDataset",
    "python.data.ops.from_tensor_slices_op": "_TensorSliceDataset",
    "python.data.ops.from_tensors_op": "_TensorDataset",
    "python.data.ops.range_op": "_RangeDataset",
    "python.distribute.distribute_utils": "cache_variable_reads",
    "python.ops.ragged.ragged_map_ops": "map_fn",
    "python.ops.ragged.ragged_util": "assert_splits_match",
    "python.trackable.base": "CheckpointInitialValue",
}
NAMES = frozenset(
    f"{module}.{name}".lstrip(".") for module, names in _BY_MODULE.items() for name in names.split()
)
MODULES = frozenset(
    module.rsplit(".", cut)[0] for module in _BY_MODULE for cut in range(module.count(".") + 1)
)
_BORROWED_OPERATORS = ("__getitem__", "__add__", "__radd__", "__mul__", "__rmul__")


class _StandIn(type):
    _path: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        from tfcompat.framework.locations import unsupported

        raise unsupported(f"tf.{cls._path}, which Keras needs for this")

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") and name not in _BORROWED_OPERATORS:
            raise AttributeError(name)
        return stand_in(f"{cls._path}.{name}")


@functools.cache
def stand_in(path: str) -> type:
    return _StandIn(path.rpartition(".")[2], (), {"_path": path})


def keras_is_asking() -> bool:
    frame = missing.user_frame()
    return frame is not None and frame.f_globals.get("__name__", "").startswith("keras.src.")
