"""Names that 1.15 lacks. TensorFlow 2 gives most of them in `compat.v1` too, so api 1 has those."""

from tfcompat.namespaces.table import export

_SPECIAL, _LINALG, _SELECTION = "builders.math.special", "builders.v2.linalg", "builders.v2.selection"
export(_SPECIAL, "erfcinv ndtri sobol_sample", to="math")
export(
    _SPECIAL,
    """bessel_i0 bessel_i1 bessel_j0 bessel_j1 bessel_k0 bessel_k0e bessel_k1 bessel_k1e bessel_y0 bessel_y1
    dawsn expint fresnel_cos fresnel_sin spence""",
    to="math.special",
)
export("builders.math", "bessel_i0e bessel_i1e", to="math.special")

export(_LINALG, "eig eigvals", to="tf linalg", api=2)
export(_LINALG, "banded_triangular_solve tridiagonal_solve", to="linalg", api=2)
export(_LINALG, "eigh_tridiagonal lu_matrix_inverse lu_reconstruct lu_solve", to="linalg")
export(_LINALG, "conjugate_gradient", to="linalg.experimental")

export(_SELECTION, "approx_top_k", to="tf")
export(_SELECTION, "approx_max_k approx_min_k", to="math nn")
export(_SELECTION, "isotonic_regression", to="nn", api=2)
export("builders.v2.convolutions", "conv conv2d_backprop_filter_v2 conv2d_backprop_input_v2", to="tf")

export("builders.v2.fourier", "fftnd ifftnd irfftnd rfftnd", to="signal")
export(
    "builders.v2.fourier", "fftnd=raw_fftnd ifftnd=raw_ifftnd irfftnd=raw_irfftnd rfftnd=raw_rfftnd", to="tf"
)
export(
    "builders.signal.lapped",
    "inverse_mdct kaiser_bessel_derived_window kaiser_window mdct vorbis_window",
    to="signal",
)

export(
    "builders.v2.stateless",
    "stateless_binomial stateless_parameterized_truncated_normal stateless_poisson",
    to="random",
)
export("builders.v2.stateless", "general_dropout", to="nn.experimental")

# What the other tables give to api 2 alone.
_GENERATORS = "Algorithm Generator create_rng_state get_global_generator set_global_generator"
export("builders.v2.random", f"{_GENERATORS} fold_in split", to="random", api=1)
export(
    "builders.v2.random",
    f"{_GENERATORS} stateless_fold_in=fold_in stateless_split=split",
    to="random.experimental",
    api=1,
)
export("builders.v2.basics", "is_symbolic_tensor", to="tf", api=1)
export("builders.v2.numbers", "xlog1py", to="math", api=1)
export("builders.v2.nn", "silu", to="nn", api=1)
export("builders.image", "encode_png", to="io", api=1)
export(
    "ops.datasets.base",
    "AUTOTUNE INFINITE_CARDINALITY=INFINITE UNKNOWN_CARDINALITY=UNKNOWN",
    to="data",
    api=1,
)
export("pipelines.datasets.methods_v2", "NumpyIterator", to="data", api=1)
export("pipelines.datasets.iterators", "Optional", to="experimental", api=1)
export("framework.tensor_spec", "NoneTensorSpec", to="tf")

_COUNTING = "builders.v2.counting"
export(_COUNTING, "bincount", to="sparse")
export(_COUNTING, "cross sampled_addmm", to="sparse", api=2)
export(_COUNTING, "cross=ragged_cross cross_hashed=ragged_cross_hashed", to="ragged")
export(_COUNTING, "ragged_fill_empty_rows ragged_fill_empty_rows_grad", to="tf")
export(
    "builders.v2.basics",
    """fill ones scatter_nd tensor_scatter_nd_add tensor_scatter_nd_max tensor_scatter_nd_min
    tensor_scatter_nd_sub zeros""",
    to="tf",
    api=2,
)

export(
    "builders.v2.boxes",
    "adjust_jpeg_quality extract_glimpse non_max_suppression_padded sample_distorted_bounding_box",
    to="image",
    api=2,
)
export("builders.v2.boxes", "decode_webp", to="image io")
export("builders.v2.images", "stateless_sample_distorted_bounding_box", to="image", api=2)
export("pipelines.parsing.ragged", "RaggedFeature", to="io")

_DATASETS = "pipelines.datasets"
export(
    f"{_DATASETS}.additions",
    """DatasetInitializer SHARD_HINT assert_cardinality dense_to_ragged_batch from_list
    index_table_from_dataset pad_to_cardinality table_from_dataset""",
    to="data.experimental",
)
export(f"{_DATASETS}.additions", "at", to="data.experimental", api=2)
export(f"{_DATASETS}.saving", "load save", to="data.experimental", api=2)
export(f"{_DATASETS}.functions", "enable_debug_mode", to="data.experimental")
export(f"{_DATASETS}.options", "AutotuneAlgorithm AutotuneOptions ServiceOptions", to="data.experimental")
export(f"{_DATASETS}.options", "ThreadingOptions", to="data")
export("ops.datasets.base", "AUTOTUNE", to="python.data.experimental")

export(
    "builders.v2.debugging",
    """disable_check_numerics disable_traceback_filtering enable_check_numerics enable_traceback_filtering
    is_traceback_filtering_enabled""",
    to="debugging",
)
export("tracing.forward", "ForwardAccumulator", to="autodiff", api=2)
export("training.summaries.traces", "graph trace_export trace_off trace_on", to="summary", api=2)
export("training.checkpoints.viewing", "CheckpointView", to="train", api=2)
export("toolkits.platform.builds", "get_build_info", to="sysconfig")
export("toolkits.platform.builds", "is_built_with_xla", to="test")
export("toolkits.platform.builds", "compile jit_scope", to="xla.experimental")

_HOSTING = "builders.v2.hosting"
export(_HOSTING, "Profile ProfilerOptions start stop", to="profiler.experimental", api=2)
export(_HOSTING, "from_dlpack to_dlpack", to="experimental.dlpack", api=2)
export(_HOSTING, "async_clear_error async_scope", to="experimental")
export("builders.v2.config", "get_experimental_options set_experimental_options", to="config.optimizer")
export(_LINALG, "triangular_solve", to="linalg", api=2)
export(
    "builders.linalg.operators.structured",
    "LinearOperatorBlockLowerTriangular LinearOperatorPermutation LinearOperatorTridiag",
    to="linalg",
)
export("pipelines.parsing.messages", "decode_proto encode_proto", to="io")
