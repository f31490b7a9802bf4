"""tf.distribute, contrib.distribute and servers."""

from tfcompat.namespaces.table import export

_PUBLIC, _EXPERIMENTAL, _CONTRIB = "distribute", "distribute.experimental", "contrib.distribute"
_LIB = "python.distribute.distribute_lib python.training.distribute"
_CONTEXT = f"""{_LIB} python.distribute.distribution_strategy_context
    python.training.distribution_strategy_context"""
_VALUES = "python.distribute.values contrib.distribute.python.values"
_RESOLVERS = "distribute.cluster_resolver contrib.cluster_resolver python.distribute.cluster_resolver"
_CROSS_DEVICE = "python.distribute.cross_device_ops"


def _ours(module: str, names: str, to: str, api: int | None = None) -> None:
    export(f"training.distribute.{module}", names, to=to, api=api)


_ours(
    "contexts",
    "get_replica_context get_strategy has_strategy in_cross_replica_context",
    f"{_PUBLIC} {_CONTEXT}",
)
_ours("contexts", "experimental_set_strategy", f"{_PUBLIC} {_CONTEXT}")
_OLDER = """get_cross_replica_context get_cross_tower_context=get_cross_replica_context
    get_tower_context=get_replica_context get_distribution_strategy=get_strategy
    has_distribution_strategy=has_strategy"""
_ours("contexts", _OLDER, _CONTEXT)
_ours(
    "contexts",
    f"{_OLDER} get_replica_context get_strategy has_strategy in_cross_replica_context",
    _CONTRIB,
    1,
)
_ours("contexts", "InputContext", f"{_PUBLIC} {_LIB}")
_ours("contexts", "ReduceOp", f"{_PUBLIC} python.distribute.reduce_util")
_ours("contexts", "ValueContext", _EXPERIMENTAL)
_ours(
    "contexts", "strategy_supports_no_merge_call variable_sync_on_read_context", "__internal__.distribute", 2
)
_ours("contexts", "maybe_merge_call", "__internal__.distribute.interim", 2)
_ours("updates", "get_loss_reduction", f"{_PUBLIC} {_CONTRIB} {_LIB}", 1)
_ours("replicas", "ReplicaContext", f"{_PUBLIC} {_LIB}")
_ours("replicas", "ReplicaContext TowerContext=ReplicaContext", _CONTRIB, 1)
_ours("extended", "StrategyExtended", f"{_PUBLIC} {_LIB}")

_ours("strategies", "Strategy", f"{_PUBLIC} {_LIB}")
_ours("strategies", "MirroredStrategy", f"{_PUBLIC} python.distribute.mirrored_strategy")
_ours("strategies", "OneDeviceStrategy", f"{_PUBLIC} python.distribute.one_device_strategy")
_ours("strategies", "CollectiveAllReduceStrategy", "python.distribute.collective_all_reduce_strategy")
_ours(
    "strategies",
    """MultiWorkerMirroredStrategy=CollectiveAllReduceStrategy ParameterServerStrategy
    TPUStrategy=TPUStrategyV2""",
    _PUBLIC,
    2,
)
_ours(
    "strategies",
    """CentralStorageStrategy ParameterServerStrategy TPUStrategy=TPUStrategyV1
    MultiWorkerMirroredStrategy=_CollectiveAllReduceStrategyExperimental""",
    _EXPERIMENTAL,
)
_ours("strategies", "TPUStrategy", _EXPERIMENTAL, 2)
_ours(
    "strategies",
    "DistributionStrategy=Strategy ParameterServerStrategy TPUStrategy=TPUStrategyV1",
    _CONTRIB,
    1,
)
for _name, _module in (
    ("MirroredStrategy", "mirrored_strategy"),
    ("OneDeviceStrategy", "one_device_strategy"),
    ("CollectiveAllReduceStrategy", "collective_all_reduce_strategy"),
):
    export("toolkits.contrib.distribute", _name, to=f"{_CONTRIB} {_CONTRIB}.python.{_module}", api=1)

_ours("values", "DistributedValues", _PUBLIC, 2)
_ours("values", "DistributedValues Mirrored PerReplica PerReplicaSpec select_replica", _VALUES, 1)
_ours("variables", "DistributedVariable MirroredVariable SyncOnReadVariable", _VALUES, 1)
_ours("variables", "TowerLocalVariable=SyncOnReadVariable", f"{_CONTRIB}.python.values", 1)
export(
    "toolkits.contrib.distribute",
    "PerDevice PerDeviceDataset select_device",
    to=f"{_CONTRIB}.python.values",
    api=1,
)
_ours("inputs", "DistributedDataset DistributedIterator", f"{_PUBLIC} python.distribute.input_lib", 2)
_ours("inputs", "auto_shard_dataset", "python.distribute.input_ops")

_ours(
    "options",
    "CrossDeviceOps HierarchicalCopyAllReduce NcclAllReduce ReductionToOneDevice",
    f"{_PUBLIC} {_CROSS_DEVICE}",
)
_ours(
    "options",
    "AllReduceCrossDeviceOps AllReduceCrossTowerOps=AllReduceCrossDeviceOps CrossDeviceOps",
    f"{_CONTRIB} {_CROSS_DEVICE}",
    1,
)
_ours("options", "InputReplicationMode RunOptions", f"{_PUBLIC} {_LIB}")
_ours("options", "InputOptions", _PUBLIC, 2)
_ours(
    "options",
    "CollectiveCommunication=CommunicationImplementation CommunicationImplementation CommunicationOptions",
    _EXPERIMENTAL,
)

_ours(
    "resolvers",
    "ClusterResolver SimpleClusterResolver TFConfigClusterResolver TPUClusterResolver",
    _RESOLVERS,
    1,
)
_ours(
    "resolvers",
    "ClusterResolver SimpleClusterResolver TFConfigClusterResolver TPUClusterResolver",
    "distribute.cluster_resolver",
    2,
)
_ours("resolvers", "initialize_tpu_system", "tpu.experimental")
_ours("resolvers", "initialize_tpu_system", _CONTRIB, 1)
_ours("resolvers", "experimental_connect_to_cluster", "config")

export("training.servers", "Server", to=f"{_PUBLIC} python.training.server_lib")
export("training.servers", "Server", to="train python.training.training", api=1)
export("training.servers", "create_local_cluster", to="test python.framework.test_util python.platform.test")
