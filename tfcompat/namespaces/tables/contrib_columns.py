"""Sequence columns, contrib.layers' columns, and the modules that programs reach through slim."""

from tfcompat.namespaces.table import alias, export

_SEQUENCES = "toolkits.feature_columns.sequences"
_CONTRIB = "contrib.feature_column contrib.feature_column.python.feature_column.sequence_feature_column"
_NAMES = "sequence_numeric_column " + " ".join(
    f"sequence_categorical_column_with_{kind}"
    for kind in ("hash_bucket", "identity", "vocabulary_file", "vocabulary_list")
)
_HOME = "python.feature_column"
export(_SEQUENCES, _NAMES, to=f"feature_column {_HOME}.sequence_feature_column {_HOME}.feature_column_lib")
export(_SEQUENCES, f"{_NAMES} sequence_input_layer", to=_CONTRIB, api=1)
export("toolkits.feature_columns.layers", "InputLayer", to=f"contrib.slim {_HOME}.feature_column", api=1)

_LAYERS = "contrib.layers.python.layers"
for _module, _home, _names in [
    (
        "kinds",
        f"{_LAYERS}.feature_column",
        """bucketized_column crossed_column embedding_column one_hot_column real_valued_column
        scattered_embedding_column shared_embedding_columns sparse_column_with_hash_bucket
        sparse_column_with_integerized_feature sparse_column_with_keys sparse_column_with_vocabulary_file
        weighted_sparse_column""",
    ),
    (
        "models",
        f"{_LAYERS}.feature_column",
        "create_feature_spec_for_parsing make_place_holder_tensors_for_base_features",
    ),
    (
        "models",
        f"{_LAYERS}.feature_column_ops",
        """check_feature_columns infer_real_valued_columns input_from_feature_columns transform_features
        joint_weighted_sum_from_feature_columns parse_feature_columns_from_examples
        parse_feature_columns_from_sequence_examples sequence_input_from_feature_columns
        weighted_sum_from_feature_columns""",
    ),
    (
        "targets",
        f"{_LAYERS}.target_column",
        "ProblemType binary_svm_target get_default_binary_metrics_for_eval"
        " multi_class_target regression_target",
    ),
    (
        "hashing",
        f"{_LAYERS}.embedding_ops",
        """embedding_lookup_sparse_with_distributed_aggregation scattered_embedding_lookup
        scattered_embedding_lookup_sparse""",
    ),
    ("hashing", "contrib.layers.python.ops.bucketization_op", "bucketize"),
    ("hashing", "contrib.layers.python.ops.sparse_feature_cross_op", "sparse_feature_cross"),
]:
    export(
        f"toolkits.contrib.columns.{_module}",
        _names,
        to=f"contrib.layers contrib.slim {_LAYERS} {_home}",
        api=1,
    )
    alias(f"contrib.slim.{_home.rpartition('.')[2]}", _home, api=1)
export(
    "toolkits.contrib.layers.stateless",
    "dense_to_sparse_tensor",
    to="contrib.layers.python.ops.sparse_ops",
    api=1,
)
alias("contrib.layers.feature_column", f"{_LAYERS}.feature_column", api=1)
export(
    "toolkits.contrib.columns.kinds",
    """_BucketizedColumn _CrossedColumn _EmbeddingColumn _FeatureColumn _OneHotColumn _RealValuedColumn
    _SparseColumn _WeightedSparseColumn""",
    to=f"{_LAYERS}.feature_column",
    api=1,
)
export(
    "builders.sparse",
    "SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY=DEFAULT_HASH_KEY",
    to="contrib.layers contrib.slim contrib.layers.python.ops.sparse_feature_cross_op",
    api=1,
)

export(
    "toolkits.platform.deprecation",
    "deprecated deprecated_arg_values deprecated_args",
    to="contrib.slim.deprecation",
    api=1,
)
# slim's star imports bring these along, and programs write slim.nn.relu or slim.init_ops.
for _package, _modules in {
    "python.ops": """array_ops clip_ops control_flow_ops init_ops math_ops nn nn_ops parsing_ops random_ops
        resource_variable_ops sparse_ops string_ops variable_scope vs=variable_scope vars_=variables""",
    "python.framework": "dtypes ops sparse_tensor sparse_tensor_py=sparse_tensor tensor_shape",
    "python.training": "moving_averages optimizer_=optimizer train=training",
    "python.util": "nest",
    "python.platform": "logging=tf_logging resource_loader",
    "python.summary": "summary",
    "python.feature_column": "fc_core=feature_column",
    "contrib.layers.python.ops": "contrib_sparse_ops=sparse_ops",
    "contrib": "contrib_framework=framework lookup metric_ops=metrics",
    "contrib.framework.python.framework": "checkpoint_utils",
    "contrib.framework.python.ops": "contrib_variables=variables",
    "contrib.losses.python.losses": "loss_ops",
    _LAYERS: "fc=feature_column",
}.items():
    for _entry in _modules.split():
        _public, _, _real = _entry.partition("=")
        alias(f"contrib.slim.{_public}", f"{_package}.{_real or _public}", api=1)
