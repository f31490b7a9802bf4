"""Public functions under the names that they have in TensorFlow's own modules, such as `softmax_v2`."""

from tfcompat.namespaces.table import repeat

_HOMES = {
    "autograph.core.converter": "Feature=v1.autograph.experimental.Feature",
    "autograph.impl.api": """do_not_convert=v1.autograph.experimental.do_not_convert
        to_code=v2.autograph.to_code to_code_v1=v1.autograph.to_code to_graph=v2.autograph.to_graph
        to_graph_v1=v1.autograph.to_graph""",
    "autograph.lang.directives": "set_loop_options=v1.autograph.experimental.set_loop_options",
    "autograph.utils.ag_logging": "set_verbosity=v1.autograph.set_verbosity",
    "data.experimental.ops.interleave_ops": """
        choose_from_datasets_v1=v1.data.experimental.choose_from_datasets
        choose_from_datasets_v2=v2.data.experimental.choose_from_datasets
        sample_from_datasets_v1=v1.data.experimental.sample_from_datasets
        sample_from_datasets_v2=v2.data.experimental.sample_from_datasets""",
    "eager.context": """VirtualDeviceConfiguration=v1.config.experimental.VirtualDeviceConfiguration
        get_log_device_placement=v1.debugging.get_log_device_placement
        set_log_device_placement=v1.debugging.set_log_device_placement""",
    "framework.config": """
        get_inter_op_parallelism_threads=v1.config.threading.get_inter_op_parallelism_threads
        get_intra_op_parallelism_threads=v1.config.threading.get_intra_op_parallelism_threads
        get_memory_growth=v1.config.experimental.get_memory_growth
        get_optimizer_jit=v1.config.optimizer.get_jit
        get_soft_device_placement=v1.config.get_soft_device_placement
        get_virtual_device_configuration=v1.config.experimental.get_virtual_device_configuration
        get_visible_devices=v1.config.experimental.get_visible_devices
        list_logical_devices=v1.config.experimental.list_logical_devices
        list_physical_devices=v1.config.experimental.list_physical_devices
        set_inter_op_parallelism_threads=v1.config.threading.set_inter_op_parallelism_threads
        set_intra_op_parallelism_threads=v1.config.threading.set_intra_op_parallelism_threads
        set_memory_growth=v1.config.experimental.set_memory_growth
        set_optimizer_jit=v1.config.optimizer.set_jit
        set_soft_device_placement=v1.config.set_soft_device_placement
        set_virtual_device_configuration=v1.config.experimental.set_virtual_device_configuration
        set_visible_devices=v1.config.experimental.set_visible_devices""",
    "framework.indexed_slices": "convert_to_tensor_or_indexed_slices=v1.convert_to_tensor_or_indexed_slices",
    "framework.ops": """convert_to_tensor_v2=v2.convert_to_tensor device_v2=v2.device
        name_scope_v2=v2.name_scope""",
    "framework.tensor_conversion_registry": """
        register_tensor_conversion_function=v1.register_tensor_conversion_function""",
    "ops.array_ops": """batch_to_space_v2=v2.batch_to_space boolean_mask_v2=v2.boolean_mask
        depth_to_space_v2=v2.nn.depth_to_space expand_dims_v2=v2.expand_dims gather_nd_v2=v2.gather_nd
        ones_like_v2=v2.ones_like reverse_sequence_v2=v2.reverse_sequence shape_v2=v2.shape size_v2=v2.size
        space_to_batch_v2=v2.space_to_batch space_to_depth_v2=v2.nn.space_to_depth squeeze_v2=v2.squeeze
        transpose_v2=v2.transpose zeros_like_v2=v2.zeros_like""",
    "ops.check_ops": """assert_equal_v2=v2.assert_equal
        assert_greater_equal_v2=v2.debugging.assert_greater_equal assert_greater_v2=v2.assert_greater
        assert_integer_v2=v2.debugging.assert_integer assert_less_equal_v2=v2.debugging.assert_less_equal
        assert_less_v2=v2.assert_less assert_near_v2=v2.debugging.assert_near
        assert_negative_v2=v2.debugging.assert_negative
        assert_non_negative_v2=v2.debugging.assert_non_negative
        assert_non_positive_v2=v2.debugging.assert_non_positive
        assert_none_equal_v2=v2.debugging.assert_none_equal assert_positive_v2=v2.debugging.assert_positive
        assert_rank_at_least_v2=v2.debugging.assert_rank_at_least
        assert_rank_in_v2=v2.debugging.assert_rank_in assert_rank_v2=v2.assert_rank
        assert_scalar_v2=v2.debugging.assert_scalar assert_shapes_v2=v2.debugging.assert_shapes
        assert_type_v2=v2.debugging.assert_type""",
    "ops.confusion_matrix": "confusion_matrix_v1=v1.confusion_matrix",
    "ops.control_flow_ops": """case_v2=v2.case cond_for_tf_v2=v2.cond tuple_v2=v2.tuple
        while_loop_v2=v2.while_loop""",
    "ops.embedding_ops": """embedding_lookup_sparse_v2=v2.nn.embedding_lookup_sparse
        embedding_lookup_v2=v2.nn.embedding_lookup
        safe_embedding_lookup_sparse_v2=v2.nn.safe_embedding_lookup_sparse""",
    "ops.gradients": "GradientTape=v1.GradientTape",
    "ops.gradients_impl": "HessiansV2=v2.hessians",
    "ops.image_ops": """ResizeMethodV1=v1.image.ResizeMethod crop_and_resize_v1=v1.image.crop_and_resize
        crop_and_resize_v2=v2.image.crop_and_resize draw_bounding_boxes_v2=v2.image.draw_bounding_boxes
        non_max_suppression_with_overlaps=v1.image.non_max_suppression_overlaps
        resize_image_with_pad_v1=v1.image.resize_image_with_pad
        resize_image_with_pad_v2=v2.image.resize_with_pad resize_images_v2=v2.image.resize""",
    "ops.image_ops_impl": """ResizeMethodV1=v1.image.ResizeMethod
        crop_and_resize_v1=v1.image.crop_and_resize crop_and_resize_v2=v2.image.crop_and_resize
        draw_bounding_boxes_v2=v2.image.draw_bounding_boxes
        non_max_suppression_with_overlaps=v1.image.non_max_suppression_overlaps
        resize_image_with_pad_v1=v1.image.resize_image_with_pad
        resize_image_with_pad_v2=v2.image.resize_with_pad resize_images_v2=v2.image.resize""",
    "ops.init_ops_v2": """Constant=v2.constant_initializer Ones=v2.ones_initializer
        RandomNormal=v2.random_normal_initializer RandomUniform=v2.random_uniform_initializer
        Zeros=v2.zeros_initializer constant=v2.constant_initializer
        constant_initializer=v2.constant_initializer normal=v2.random_normal_initializer
        one=v2.ones_initializer ones=v2.ones_initializer ones_initializer=v2.ones_initializer
        random_normal=v2.random_normal_initializer random_normal_initializer=v2.random_normal_initializer
        random_uniform=v2.random_uniform_initializer
        random_uniform_initializer=v2.random_uniform_initializer uniform=v2.random_uniform_initializer
        zero=v2.zeros_initializer zeros=v2.zeros_initializer zeros_initializer=v2.zeros_initializer""",
    "ops.linalg.linalg": "band_part=v1.linalg.band_part transpose=v1.linalg.transpose",
    "ops.linalg.linalg_impl": "band_part=v1.linalg.band_part",
    "ops.linalg_ops": "norm_v2=v2.norm",
    "ops.math_ops": """argmax_v2=v2.argmax argmin_v2=v2.argmin bincount_v1=v1.bincount
        count_nonzero_v2=v2.math.count_nonzero reduce_all_v1=v1.reduce_all reduce_any_v1=v1.reduce_any
        reduce_logsumexp_v1=v1.reduce_logsumexp reduce_max_v1=v1.reduce_max reduce_mean_v1=v1.reduce_mean
        reduce_min_v1=v1.reduce_min reduce_prod_v1=v1.reduce_prod reduce_sum_v1=v1.reduce_sum
        scalar_mul_v2=v2.scalar_mul sparse_segment_mean_v2=v2.sparse.segment_mean
        sparse_segment_sqrt_n_v2=v2.sparse.segment_sqrt_n sparse_segment_sum_v2=v2.sparse.segment_sum""",
    "ops.nn": """batch_norm_with_global_normalization_v2=v2.nn.batch_norm_with_global_normalization
        bidirectional_dynamic_rnn=v1.nn.bidirectional_dynamic_rnn conv1d_v2=v2.nn.conv1d
        conv2d_transpose_v2=v2.nn.conv2d_transpose conv2d_v2=v2.nn.conv2d
        conv3d_transpose_v2=v2.nn.conv3d_transpose conv3d_v2=v2.nn.conv3d convolution_v2=v2.nn.convolution
        crelu_v2=v2.nn.crelu depthwise_conv2d_v2=v2.nn.depthwise_conv2d dilation2d_v2=v2.nn.dilation2d
        dynamic_rnn=v1.nn.dynamic_rnn embedding_lookup_sparse_v2=v2.nn.embedding_lookup_sparse
        embedding_lookup_v2=v2.nn.embedding_lookup erosion2d_v2=v2.nn.erosion2d
        fractional_avg_pool_v2=v2.nn.fractional_avg_pool fractional_max_pool_v2=v2.nn.fractional_max_pool
        in_top_k_v2=v2.nn.in_top_k l2_normalize_v2=v2.nn.l2_normalize log_softmax_v2=v2.nn.log_softmax
        max_pool_with_argmax_v2=v2.nn.max_pool_with_argmax moments_v2=v2.nn.moments
        nce_loss_v2=v2.nn.nce_loss pool_v2=v2.nn.pool raw_rnn=v1.nn.raw_rnn
        safe_embedding_lookup_sparse_v2=v2.nn.safe_embedding_lookup_sparse
        sampled_softmax_loss_v2=v2.nn.sampled_softmax_loss separable_conv2d_v2=v2.nn.separable_conv2d
        sigmoid_cross_entropy_with_logits_v2=v2.nn.sigmoid_cross_entropy_with_logits
        softmax_v2=v2.nn.softmax
        sparse_softmax_cross_entropy_with_logits_v2=v2.nn.sparse_softmax_cross_entropy_with_logits
        static_rnn=v1.nn.static_rnn static_state_saving_rnn=v1.nn.static_state_saving_rnn
        sufficient_statistics_v2=v2.nn.sufficient_statistics
        weighted_cross_entropy_with_logits_v2=v2.nn.weighted_cross_entropy_with_logits
        weighted_moments_v2=v2.nn.weighted_moments""",
    "ops.nn_impl": """batch_norm_with_global_normalization_v2=v2.nn.batch_norm_with_global_normalization
        depthwise_conv2d_v2=v2.nn.depthwise_conv2d l2_normalize_v2=v2.nn.l2_normalize
        moments_v2=v2.nn.moments nce_loss_v2=v2.nn.nce_loss
        sampled_softmax_loss_v2=v2.nn.sampled_softmax_loss separable_conv2d_v2=v2.nn.separable_conv2d
        sigmoid_cross_entropy_with_logits_v2=v2.nn.sigmoid_cross_entropy_with_logits
        sufficient_statistics_v2=v2.nn.sufficient_statistics
        weighted_cross_entropy_with_logits_v2=v2.nn.weighted_cross_entropy_with_logits
        weighted_moments_v2=v2.nn.weighted_moments""",
    "ops.nn_ops": """conv1d_v2=v2.nn.conv1d conv2d_transpose_v2=v2.nn.conv2d_transpose
        conv2d_v2=v2.nn.conv2d conv3d_transpose_v2=v2.nn.conv3d_transpose conv3d_v2=v2.nn.conv3d
        convolution_v2=v2.nn.convolution crelu_v2=v2.nn.crelu dilation2d_v2=v2.nn.dilation2d
        erosion2d_v2=v2.nn.erosion2d fractional_avg_pool_v2=v2.nn.fractional_avg_pool
        fractional_max_pool_v2=v2.nn.fractional_max_pool in_top_k_v2=v2.nn.in_top_k
        log_softmax_v2=v2.nn.log_softmax max_pool_with_argmax_v2=v2.nn.max_pool_with_argmax
        pool_v2=v2.nn.pool softmax_v2=v2.nn.softmax
        sparse_softmax_cross_entropy_with_logits_v2=v2.nn.sparse_softmax_cross_entropy_with_logits""",
    "ops.numerics": "verify_tensor_all_finite_v2=v2.debugging.assert_all_finite",
    "ops.parallel_for.control_flow_ops": "vectorized_map=v1.vectorized_map",
    "ops.parsing_ops": "parse_single_example_v2_unoptimized=v2.io.parse_single_example",
    "ops.ragged.ragged_string_ops": """string_bytes_split=v1.strings.bytes_split
        string_split=v1.string_split string_split_v2=v2.strings.split strings_split_v1=v1.strings.split
        unicode_decode=v1.strings.unicode_decode unicode_encode=v1.strings.unicode_encode
        unicode_split=v1.strings.unicode_split""",
    "ops.signal.signal": """fft=v1.fft fft2d=v1.fft2d fft3d=v1.fft3d ifft=v1.ifft ifft2d=v1.ifft2d
        ifft3d=v1.ifft3d""",
    "ops.sparse_ops": """serialize_many_sparse_v2=v2.io.serialize_many_sparse
        serialize_sparse_v2=v2.io.serialize_sparse sparse_add_v2=v2.sparse.add
        sparse_concat_v2=v2.sparse.concat sparse_reduce_max_v2=v2.sparse.reduce_max
        sparse_reduce_sum_v2=v2.sparse.reduce_sum sparse_split_v2=v2.sparse.split""",
    "ops.stateful_random_ops": """Generator=v2.random.experimental.Generator
        create_rng_state=v2.random.experimental.create_rng_state
        get_global_generator=v2.random.experimental.get_global_generator
        set_global_generator=v2.random.experimental.set_global_generator""",
    "ops.string_ops": """reduce_join_v2=v2.strings.reduce_join string_length_v2=v2.strings.length
        string_to_hash_bucket_v1=v1.string_to_hash_bucket string_to_number_v1=v1.string_to_number
        substr_deprecated=v1.substr substr_v2=v2.strings.substr""",
    "pywrap_tensorflow_internal": "NewCheckpointReader=v1.train.NewCheckpointReader",
    "training.training": """BytesList=v1.train.BytesList ClusterDef=v1.train.ClusterDef
        Example=v1.train.Example Feature=v1.train.Feature FeatureList=v1.train.FeatureList
        FeatureLists=v1.train.FeatureLists Features=v1.train.Features FloatList=v1.train.FloatList
        Int64List=v1.train.Int64List JobDef=v1.train.JobDef PythonState=v1.train.experimental.PythonState
        SaverDef=v1.train.SaverDef SequenceExample=v1.train.SequenceExample ServerDef=v1.train.ServerDef
        summary_iterator=v1.train.summary_iterator""",
}
for _home, _names in _HOMES.items():
    repeat(_names, to=f"python.{_home}")
