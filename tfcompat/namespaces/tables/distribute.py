"""tf.distribute."""

from tfcompat.namespaces.table import export

_OURS = "training.distribute"

export(
    _OURS,
    """InputContext ReplicaContext Strategy StrategyExtended get_replica_context get_strategy has_strategy
    in_cross_replica_context""",
    to="distribute python.distribute.distribute_lib",
)
export(_OURS, "MirroredStrategy OneDeviceStrategy ReduceOp", to="distribute")
export(
    _OURS,
    """DistributedDataset DistributedIterator DistributedValues MultiWorkerMirroredStrategy
    ParameterServerStrategy TPUStrategy""",
    to="distribute",
    api=2,
)
export(
    _OURS,
    "CentralStorageStrategy MultiWorkerMirroredStrategy ParameterServerStrategy TPUStrategy ValueContext",
    to="distribute.experimental",
)
export(_OURS, "strategy_supports_no_merge_call", to="__internal__.distribute", api=2)
export(_OURS, "maybe_merge_call", to="__internal__.distribute.interim", api=2)
