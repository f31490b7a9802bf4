"""tf.data and contrib.data."""

from tfcompat.namespaces.table import export

_DATASET_OPS = "python.data.ops.dataset_ops"
_EXPERIMENTAL = "data.experimental"


def _ours(module: str, names: str, to: str, api: int | None = None) -> None:
    export(f"pipelines.datasets.{module}", names, to=to, api=api)


def _experimental(module: str, names: str, home: str, contrib: bool = True) -> None:
    _ours(module, names, f"{_EXPERIMENTAL} python.data.experimental.ops.{home}")
    if contrib:
        _ours(module, names, f"contrib.data contrib.data.python.ops.{home}", api=1)


def _versioned(module: str, name: str, to: str, home: str, ours: str = "") -> None:
    """A name that gives datasets of each api's own class."""
    v1, v2 = (f"{ours}_v1", f"{ours}_v2") if ours else (f"{name}V1", f"{name}V2")
    _ours(module, f"{name}={v1}", to, api=1)
    _ours(module, f"{name}={v2}", to.split()[0], api=2)
    one, two = ("_v1", "_v2") if name.islower() else ("V1", "V2")
    _ours(module, f"{name}={v1} {name}{one}={v1} {name}{two}={v2}", home)


_ours("dataset", "Dataset=DatasetV2", "data", api=2)
_ours("dataset", "DatasetV2 DatasetSpec from_variant to_variant _VariantDataset=VariantDataset", _DATASET_OPS)
_ours("dataset", "DatasetSpec", "data")
_ours("dataset", "from_variant to_variant", _EXPERIMENTAL)
_ours("dataset", "DatasetStructure=DatasetSpec", _EXPERIMENTAL, api=1)
_ITERATE = "Dataset=DatasetV1 make_one_shot_iterator make_initializable_iterator"
_ours("dataset_v1", _ITERATE, f"data {_DATASET_OPS}", api=1)
_ours("dataset_v1", "DatasetV1 DatasetV1Adapter get_structure", _DATASET_OPS)
_ours("dataset_v1", "get_structure", _EXPERIMENTAL)
for _what in ("types", "shapes", "classes"):
    _ours("dataset_v1", f"get_output_{_what}=get_legacy_output_{_what}", "data", api=1)
    _ours("dataset_v1", f"get_legacy_output_{_what}", _DATASET_OPS)
for _name in ("TextLineDataset", "TFRecordDataset", "FixedLengthRecordDataset"):
    _versioned("readers", _name, "data", "python.data.ops.readers")

_ours("iterators", "Iterator", "data", api=1)
_ours(
    "iterators", "Iterator IteratorV2 GLOBAL_ITERATORS get_next_as_optional", "python.data.ops.iterator_ops"
)
_ours("iterators", "Optional get_next_as_optional", _EXPERIMENTAL)
_ours("iterators", "Optional get_next_as_optional", "contrib.data", api=1)
_ours("iterators", "Optional OptionalSpec", "python.data.ops.optional_ops")
_ours("iterators", "OptionalSpec", "tf")
_ours("iterators", "OptionalStructure=OptionalSpec", _EXPERIMENTAL, api=1)

_ours("options", "Options", f"data {_DATASET_OPS}")
_experimental("options", "OptimizationOptions MapVectorizationOptions", "optimization_options", contrib=False)
for _name in ("Threading", "Stats", "Distribute"):
    _experimental("options", f"{_name}Options", f"{_name.lower()}_options", contrib=False)

export("ops.datasets.base", "AUTOTUNE", to=f"{_EXPERIMENTAL} {_DATASET_OPS}")
export("ops.datasets.base", "AUTOTUNE", to="contrib.data", api=1)
export("ops.datasets.base", "INFINITE_CARDINALITY=INFINITE UNKNOWN_CARDINALITY=UNKNOWN", to=_EXPERIMENTAL)
export("ops.datasets.base", "INFINITE UNKNOWN", to="python.data.experimental.ops.cardinality")

export("framework.sparse_tensor", "SparseTensorSpec", to="tf python.framework.sparse_tensor")
_ours("specs", "TensorArraySpec", "tf python.ops.tensor_array_ops")
_ours(
    "specs",
    "TensorStructure=tensor_structure SparseTensorStructure=sparse_tensor_structure"
    " TensorArrayStructure=tensor_array_structure",
    _EXPERIMENTAL,
    api=1,
)
export("framework.composite", "Structure=TypeSpec", to=_EXPERIMENTAL, api=1)
_ours(
    "nest",
    """is_sequence flatten assert_same_structure pack_sequence_as map_structure assert_shallow_structure
    flatten_up_to map_structure_up_to""",
    "python.data.util.nest",
)
_ours(
    "structure",
    """normalize_element convert_legacy_structure from_compatible_tensor_list from_tensor_list
    get_flat_tensor_specs get_flat_tensor_shapes get_flat_tensor_types to_batched_tensor_list to_tensor_list
    are_compatible type_spec_from_value""",
    "python.data.util.structure",
)
_ours("arguments", "optional_param_to_tensor partial_shape_to_tensor", "python.data.util.convert")
_ours("arguments", "get_seed", "python.data.util.random_seed")

for _home, _names in {
    "batching": "map_and_batch unbatch dense_to_sparse_batch",
    "enumerate_ops": "enumerate_dataset",
    "error_ops": "ignore_errors",
    "get_single_element": "get_single_element",
    "interleave_ops": "parallel_interleave",
    "prefetching_ops": "prefetch_to_device copy_to_device",
    "scan_ops": "scan",
    "shuffle_ops": "shuffle_and_repeat",
    "unique": "unique",
    "writers": "TFRecordWriter",
}.items():
    _experimental("transforms", _names, _home)
_experimental("transforms", "cardinality", "cardinality", contrib=False)
_experimental("transforms", "take_while", "take_while_ops", contrib=False)
_ours(
    "transforms",
    "map_and_batch_with_legacy_function=map_and_batch",
    f"{_EXPERIMENTAL} python.data.experimental.ops.batching",
    api=1,
)
_experimental("grouping", "group_by_window group_by_reducer Reducer bucket_by_sequence_length", "grouping")
_experimental("sampling", "choose_from_datasets sample_from_datasets", "interleave_ops")
_experimental("sampling", "rejection_resample", "resampling")
_versioned(
    "sampling", "Counter", f"{_EXPERIMENTAL} contrib.data", "python.data.experimental.ops.counter", "counter"
)
_versioned(
    "sampling", "RandomDataset", f"{_EXPERIMENTAL} contrib.data", "python.data.experimental.ops.random_ops"
)
_READERS = (
    f"{_EXPERIMENTAL} contrib.data contrib.data.python.ops.readers",
    "python.data.experimental.ops.readers",
)
_versioned("tables", "CsvDataset", *_READERS)
_versioned("tables", "SqlDataset", *_READERS)
_versioned("recipes", "make_csv_dataset", *_READERS, "make_csv_dataset")
_versioned("examples", "make_batched_features_dataset", *_READERS, "make_batched_features_dataset")
_ours("examples", "read_batch_features", "contrib.data contrib.data.python.ops.readers", api=1)
_experimental("examples", "parse_example_dataset", "parsing_ops")

_ours(
    "subclasses",
    "DatasetSource UnaryDataset UnaryUnchangedStructureDataset MapDataset ParallelMapDataset",
    _DATASET_OPS,
)
_ours("buffering", "remote_call", "python.ops.functional_ops")
_ours(
    "buffering",
    "function_buffering_resource function_buffering_resource_get_next function_buffering_resource_reset",
    "python.data.experimental.ops.prefetching_ops contrib.data.python.ops.prefetching_ops",
    api=1,
)
for _home, _names in {
    "batching": "batch_and_drop_remainder padded_batch_and_drop_remainder assert_element_shape",
    "get_single_element": "reduce_dataset",
    "interleave_ops": "sloppy_interleave",
    "sliding": "sliding_window_batch",
}.items():
    export("toolkits.contrib.data", _names, to=f"contrib.data contrib.data.python.ops.{_home}", api=1)
