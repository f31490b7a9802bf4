"""`tf.test`, and the private paths that tests import."""

from tfcompat.namespaces.table import empty, export

TEST = "test python.platform.test python.eager.test"
GOOGLETEST = "python.platform.googletest"
UTIL = "python.framework.test_util"

export("toolkits.testing.case", "TestCase", to=TEST)
export("toolkits.testing.case", "TensorFlowTestCase=TestCase EagerSessionWarner FakeEagerSession", to=UTIL)
export("toolkits.testing.stubs", "StubOutForTesting mock", to=f"{TEST} {GOOGLETEST}")

export("toolkits.testing.benchmark", "main", to=f"test python.platform.test {GOOGLETEST}")
export("toolkits.testing.benchmark", "main=eager_main", to="python.eager.test")
export("toolkits.testing.benchmark", "Benchmark benchmark_config", to=f"{TEST} python.platform.benchmark")
export(
    "toolkits.testing.benchmark",
    "TensorFlowBenchmark=Benchmark benchmarks_main",
    to="python.platform.benchmark",
)
export("toolkits.testing.benchmark", "TestCase=absltest.TestCase", to=GOOGLETEST)

export("toolkits.testing.files", "get_temp_dir test_src_dir_path", to=TEST)
export("toolkits.testing.files", "GetTempDir=get_temp_dir test_src_dir_path", to=GOOGLETEST)
export("toolkits.testing.files", "CapturedWrites", to=UTIL)

export("toolkits.testing.hardware", "list_local_devices", to="python.client.device_lib")
export("toolkits.testing.hardware", "gpu_device_name is_gpu_available", to=f"{TEST} {UTIL}")
export(
    "toolkits.testing.hardware", "is_built_with_cuda is_built_with_gpu_support is_built_with_rocm", to=TEST
)
export(
    "toolkits.testing.hardware",
    """device force_cpu force_gpu use_gpu IsGoogleCudaEnabled=is_built_with_cuda
    IsBuiltWithROCm=is_built_with_rocm IsMklEnabled=is_mkl_enabled
    GpuSupportsHalfMatMulAndConv=is_built_with_gpu_support""",
    to=UTIL,
)

export("toolkits.testing.graph_defs", "assert_equal_graph_def", to=f"{TEST} {UTIL}", api=1)
export(
    "toolkits.testing.graph_defs",
    """assert_equal_graph_def_v1=assert_equal_graph_def assert_equal_graph_def_v2
    assert_meta_graph_protos_equal assert_ops_in_graph get_node_def_from_graph""",
    to=UTIL,
)
export(
    "toolkits.testing.decorators",
    """deprecated_graph_mode_only for_all_test_methods generate_combinations_with_testcase_name is_xla_enabled
    run_all_in_graph_and_eager_modes run_cuda_only run_deprecated_v1 run_gpu_only run_in_graph_and_eager_modes
    run_v1_only run_v2_only skip_if IsolateTest also_run_as_tf_function build_as_function_and_v1_graph
    enable_c_shapes=unchanged with_c_shapes=unchanged enable_c_api=unchanged with_c_api=unchanged
    enable_control_flow_v2=unchanged with_control_flow_v2=unchanged enable_output_all_intermediates=unchanged
    disable_control_flow_v2=unchanged_because disable_xla=unchanged_because no_xla_auto_jit=unchanged_because
    enable_tf_xla_constant_folding=unchanged_because xla_allow_fallback=unchanged_because""",
    to=UTIL,
)
export(
    "toolkits.testing.leaks",
    "assert_no_garbage_created assert_no_new_pyobjects_executing_eagerly assert_no_new_tensors",
    to=UTIL,
)
export("toolkits.testing.layouts", "NCHWToNHWC NHWCToNCHW", to=UTIL)

export(
    "toolkits.testing.gradient_checker",
    "compute_gradient compute_gradient_error",
    to=f"{TEST} python.ops.gradient_checker",
    api=1,
)
export(
    "toolkits.testing.gradient_checker",
    "compute_gradient=compute_function_gradient max_error _to_numpy=to_dense",
    to="python.ops.gradient_checker_v2",
)

export("toolkits.testing.gradient_checker", "compute_gradient=compute_function_gradient", to="test", api=2)
export("toolkits.testing.graph_defs", "assert_equal_graph_def=assert_equal_graph_def_v2", to="test", api=2)

_CONTRIB = "contrib.testing.python.framework"
export(
    "toolkits.contrib.testing",
    "FakeSummaryWriter",
    to=f"contrib.testing {_CONTRIB}.fake_summary_writer",
    api=1,
)
export(
    "toolkits.contrib.testing",
    """assert_summary latest_event_file latest_events latest_summaries simple_values_from_events
    to_summary_proto""",
    to=f"contrib.testing {_CONTRIB}.util_test",
    api=1,
)
empty("python.debug")  # Scripts import the debugger at the top, and use it only under a flag.
