"""The smaller packages of tf.contrib."""

from tfcompat.namespaces.table import export, external


def _contrib(module: str, names: str, package: str, home: str = "") -> None:
    to = f"contrib.{package}" + (f" contrib.{package}.{home}" if home else "")
    export(f"toolkits.contrib.{module}", names, to=to, api=1)


_contrib(
    "rnn.frequency", "BidirectionalGridLSTMCell GridLSTMCell TimeFreqLSTMCell", "rnn", "python.ops.rnn_cell"
)
_contrib("rnn.turing", "NTMCell NTMControllerState", "rnn.python.ops.rnn_cell")

_contrib(
    "image.projective",
    """angles_to_projective_transforms compose_transforms flat_transforms_to_matrices
    matrices_to_flat_transforms rotate transform translate translations_to_projective_transforms""",
    "image",
    "python.ops.image_ops",
)
_contrib("image.regions", "bipartite_match connected_components", "image", "python.ops.image_ops")
for _name in ("dense_image_warp", "interpolate_spline", "sparse_image_warp"):
    _contrib("image.warps", _name, "image", f"python.ops.{_name}")
_contrib("image.warps", "resampler", "resampler", "python.ops.resampler_ops")

for _names, _home in [
    ("alpha_dropout", "alpha_dropout"),
    ("scaled_softplus", "scaled_softplus"),
    ("rank_sampled_softmax_loss sampled_sparse_softmax_loss", "sampling_ops"),
    (
        " ".join(
            f"deprecated_flipped_{kind}_cross_entropy_with_logits"
            for kind in ("sigmoid", "softmax", "sparse_softmax")
        ),
        "cross_entropy",
    ),
]:
    _contrib("nn", _names, "nn", f"python.ops.{_home}")
export("builders.nn", "conv1d_transpose nth_element", to="contrib.nn", api=1)
_contrib("nn", "sparsemax sparsemax_loss", "sparsemax")
export("framework.static_values", "constant_value", to="contrib.util", api=1)

_contrib("memory_stats", "BytesInUse BytesLimit MaxBytesInUse", "memory_stats", "python.ops.memory_stats_ops")
_KMEANS = "COSINE_DISTANCE KMEANS_PLUS_PLUS_INIT KMeans RANDOM_INIT SQUARED_EUCLIDEAN_DISTANCE"
_contrib("kmeans", _KMEANS, "factorization", "python.ops.clustering_ops")
_contrib("kmeans", "KMeansClustering", "factorization", "python.ops.kmeans")
export("toolkits.contrib.kmeans", "KMeans=KMeansEstimator", to="estimator.experimental", api=1)
export("toolkits.contrib.kmeans", _KMEANS, to="python.ops.clustering_ops")
export("pipelines.record_input", "RecordInput", to="contrib.framework python.ops.data_flow_ops", api=1)
export(
    "training.checkpoints.warm_starting",
    "load_linear_multiclass_bias_initializer load_variable_slot_initializer",
    to="contrib.framework contrib.framework.python.ops.checkpoint_ops",
    api=1,
)
external(
    "toolkits.keras.loading",
    """activations applications backend callbacks constraints datasets initializers layers losses metrics
    models optimizers preprocessing regularizers utils wrappers""",
    to="contrib.keras contrib.keras.api.keras",
    api=1,
)
export("builders.host_values", "decode_wav encode_wav", to="contrib.framework.python.ops.audio_ops", api=1)

for _module, _home, _names in [
    (
        "selecting",
        "select",
        """can_be_regex check_cios compute_boundary_ts filter_ops filter_ops_from_regex filter_ts
        filter_ts_from_regex get_backward_walk_ops get_forward_walk_ops get_name_scope_ops get_ops_ios
        get_walks_intersection_ops get_walks_union_ops get_within_boundary_ops make_regex select_ops
        select_ops_and_ts select_ts""",
    ),
    (
        "selecting",
        "util",
        "ControlOutputs get_consuming_ops get_generating_ops get_tensors make_list_of_op make_list_of_t",
    ),
    (
        "views",
        "subgraph",
        "SubGraphView make_view make_view_from_scope sgv=make_view sgv_scope=make_view_from_scope",
    ),
    (
        "editing",
        "util",
        """make_placeholder_from_dtype_and_shape make_placeholder_from_tensor placeholder_name
        ph=make_placeholder_from_dtype_and_shape""",
    ),
    (
        "editing",
        "reroute",
        """add_control_inputs remove_control_inputs reroute_inputs reroute_ios reroute_outputs reroute_ts
        swap_inputs swap_ios swap_outputs swap_ts""",
    ),
    ("editing", "edit", "bypass connect detach_control_inputs detach_inputs"),
    ("editing", "transform", "TransformerInfo copy copy_with_input_replacements graph_replace"),
]:
    _contrib(f"graph_editor.{_module}", _names, "graph_editor", _home)
