"""`tf.nn` without its recurrent networks, and the image resizes."""

from tfcompat.namespaces.table import computed, export

# For each module of TensorFlow's: the names that both apis share, and those that only api 1 has in this form.
_NN_OPS = (
    """atrous_conv2d atrous_conv2d_transpose avg_pool1d avg_pool3d bias_add conv1d_transpose conv_transpose
    elu l2_loss leaky_relu lrn max_pool1d max_pool2d max_pool3d relu relu6 selu softplus softsign
    with_space_to_batch""",
    """avg_pool avg_pool_v2 conv1d conv2d conv2d_backprop_filter conv2d_backprop_input conv2d_transpose conv3d
    conv3d_backprop_filter_v2 conv3d_transpose convolution crelu depthwise_conv2d_native
    depthwise_conv2d_native_backprop_filter depthwise_conv2d_native_backprop_input dilation2d dropout
    erosion2d fractional_avg_pool fractional_max_pool in_top_k log_softmax max_pool max_pool_v2
    max_pool_with_argmax pool softmax softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits_v2
    sparse_softmax_cross_entropy_with_logits top_k xw_plus_b""",
)
_NN_IMPL = (
    "batch_normalization l2_normalize log_poisson_loss normalize_moments zero_fraction",
    """batch_norm_with_global_normalization depthwise_conv2d fused_batch_norm moments relu_layer
    separable_conv2d sigmoid_cross_entropy_with_logits sufficient_statistics swish
    weighted_cross_entropy_with_logits weighted_moments""",
)
_EMBEDDING_OPS = ("", "embedding_lookup embedding_lookup_sparse safe_embedding_lookup_sparse")

for _home, (_shared, _old) in {
    "nn_ops": _NN_OPS,
    "nn_impl": _NN_IMPL,
    "embedding_ops": _EMBEDDING_OPS,
}.items():
    export("builders.nn", _shared, to="nn")
    export("builders.nn", _old, to="nn", api=1)
    export("builders.nn", f"{_shared} {_old}", to=f"python.ops.{_home} python.ops.nn")

export(
    "builders.nn",
    """local_response_normalization=lrn
    depthwise_conv2d_backprop_filter=depthwise_conv2d_native_backprop_filter
    depthwise_conv2d_backprop_input=depthwise_conv2d_native_backprop_input""",
    to="nn",
)
export("builders.nn", "avg_pool2d=avg_pool conv3d_backprop_filter=conv3d_backprop_filter_v2", to="nn", api=1)
export(
    "builders.nn",
    """Convolution avg_pool2d=avg_pool bias_add_v1 conv3d_v1=conv3d dilation2d_v1=dilation2d dropout_v2
    local_response_normalization=lrn max_pool_with_argmax_v1=max_pool_with_argmax nth_element xw_plus_b_v1
    softmax_cross_entropy_with_logits_v2_helper=softmax_cross_entropy_with_logits_v2""",
    to="python.ops.nn_ops python.ops.nn",
)
computed("python.ops.nn_ops python.ops.nn", "builders.raw_ops:members")
export("builders.nn.activations", "_get_noise_shape", to="python.ops.nn_ops")
export("builders.nn", "l2_normalize softplus softsign zero_fraction", to="math")
export("builders.nn", "in_top_k log_softmax softmax top_k", to="math", api=1)
export("builders.nn", "l2_normalize normalize", to="linalg")
export("builders.nn", "normalize", to="python.ops.nn_impl python.ops.nn")
export(
    "training.replica_losses",
    "compute_average_loss scale_regularization_loss",
    to="nn python.ops.nn_impl python.ops.nn",
)

_RESIZES = "ResizeMethod resize_area resize_bicubic resize_bilinear resize_images resize_nearest_neighbor"
export("builders.image", f"{_RESIZES} resize=resize_images", to="image", api=1)
export("builders.image", _RESIZES, to="python.ops.image_ops python.ops.image_ops_impl")
