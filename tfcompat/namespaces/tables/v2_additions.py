"""What TensorFlow 2 added or replaced: generators, initializers, resizing, summaries and tf.config."""

import functools

from tfcompat.namespaces import table

export = functools.partial(table.export, api=2)

export(
    "builders.v2.random",
    """Algorithm Generator create_rng_state fold_in get_global_generator set_global_generator split
    stateless_normal stateless_truncated_normal stateless_uniform""",
    to="random",
)
export(
    "builders.v2.random",
    """Algorithm Generator create_rng_state get_global_generator set_global_generator
    stateless_fold_in=fold_in stateless_split=split""",
    to="random.experimental",
)
export(
    "builders.v2.initializers",
    """constant_initializer=Constant ones_initializer=Ones random_normal_initializer=RandomNormal
    random_uniform_initializer=RandomUniform zeros_initializer=Zeros""",
    to="tf",
)
export(
    "builders.v2.image", "ResizeMethod crop_and_resize draw_bounding_boxes resize resize_with_pad", to="image"
)

_SUMMARIES = "training.summaries"
export(f"{_SUMMARIES}.tensorboard", "audio histogram image scalar text", to="summary")
export(
    f"{_SUMMARIES}.recording",
    "record_if should_record_summaries=_should_record_summaries_v2 write",
    to="summary",
)
export(f"{_SUMMARIES}.recording", "get_step set_step summary_scope write_raw_pb", to="summary.experimental")
export(
    f"{_SUMMARIES}.resource_writers",
    "SummaryWriter create_file_writer=create_file_writer_v2 create_noop_writer flush",
    to="summary",
)

export("ops.datasets.base", "AUTOTUNE INFINITE_CARDINALITY=INFINITE UNKNOWN_CARDINALITY=UNKNOWN", to="data")
export("pipelines.datasets.iterators", "Iterator=IteratorV2 IteratorSpec", to="data")
export("pipelines.datasets.iterators", "Optional", to="experimental")
export("pipelines.datasets.methods_v2", "NumpyIterator", to="data")

_CONFIG = "builders.v2.config"
_DEVICES = "get_visible_devices list_logical_devices list_physical_devices set_visible_devices"
table.export(
    _CONFIG,
    f"""{_DEVICES} LogicalDevice LogicalDeviceConfiguration PhysicalDevice get_logical_device_configuration
    get_soft_device_placement set_logical_device_configuration set_soft_device_placement""",
    to="config",
)
table.export(
    _CONFIG,
    f"""{_DEVICES} VirtualDeviceConfiguration=LogicalDeviceConfiguration enable_op_determinism
    enable_tensor_float_32_execution get_memory_growth set_memory_growth tensor_float_32_execution_enabled
    get_virtual_device_configuration=get_logical_device_configuration
    set_virtual_device_configuration=set_logical_device_configuration""",
    to="config.experimental",
)
table.export(
    _CONFIG,
    """get_inter_op_parallelism_threads get_intra_op_parallelism_threads set_inter_op_parallelism_threads
    set_intra_op_parallelism_threads""",
    to="config.threading",
)
table.export(_CONFIG, "get_jit set_jit", to="config.optimizer")
table.export(_CONFIG, "get_log_device_placement set_log_device_placement", to="debugging")
