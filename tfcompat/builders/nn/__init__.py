"""The functions of `tf.nn`, under the names of TensorFlow 1."""

# ruff: noqa: F401

from tfcompat.builders.nn.activations import (
    bias_add,
    bias_add_v1,
    crelu,
    dropout,
    dropout_v2,
    elu,
    leaky_relu,
    relu,
    relu6,
    relu_layer,
    selu,
    softplus,
    softsign,
    swish,
    xw_plus_b,
    xw_plus_b_v1,
)
from tfcompat.builders.nn.atrous import with_space_to_batch
from tfcompat.builders.nn.convolutions import (
    Convolution,
    atrous_conv2d,
    conv1d,
    conv2d,
    conv3d,
    convolution,
    depthwise_conv2d,
    depthwise_conv2d_native,
    dilation2d,
    erosion2d,
    separable_conv2d,
)
from tfcompat.builders.nn.embeddings import (
    embedding_lookup,
    embedding_lookup_sparse,
    safe_embedding_lookup_sparse,
)
from tfcompat.builders.nn.normalization import (
    batch_norm_with_global_normalization,
    batch_normalization,
    fused_batch_norm,
    l2_normalize,
    lrn,
    normalize,
)
from tfcompat.builders.nn.pooling import (
    avg_pool,
    avg_pool1d,
    avg_pool3d,
    avg_pool_v2,
    fractional_avg_pool,
    fractional_max_pool,
    max_pool,
    max_pool1d,
    max_pool2d,
    max_pool3d,
    max_pool_v2,
    max_pool_with_argmax,
    pool,
)
from tfcompat.builders.nn.softmaxes import (
    log_poisson_loss,
    log_softmax,
    sigmoid_cross_entropy_with_logits,
    softmax,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from tfcompat.builders.nn.statistics import (
    in_top_k,
    l2_loss,
    moments,
    normalize_moments,
    nth_element,
    sufficient_statistics,
    top_k,
    weighted_moments,
    zero_fraction,
)
from tfcompat.builders.nn.transposed import (
    atrous_conv2d_transpose,
    conv1d_transpose,
    conv2d_backprop_filter,
    conv2d_backprop_input,
    conv2d_transpose,
    conv3d_backprop_filter_v2,
    conv3d_transpose,
    conv_transpose,
    depthwise_conv2d_native_backprop_filter,
    depthwise_conv2d_native_backprop_input,
)
