"""tf.nn as TensorFlow 2 spells it."""

from __future__ import annotations

import math as constants
from typing import Any

from tfcompat.builders import array, math, nn
from tfcompat.builders.v2.signatures import REQUIRED, resigned
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope

_TRANSPOSED = "input filters output_shape strides padding data_format dilations name"

avg_pool2d = resigned(nn.avg_pool, "input:value ksize strides padding data_format name")
conv1d = resigned(
    nn.conv1d, "input filters stride padding data_format dilations name", padding=REQUIRED, data_format="NWC"
)
conv2d = resigned(
    nn.conv2d, "input filters strides padding data_format dilations name", padding=REQUIRED, dilations=None
)
conv3d = resigned(
    nn.conv3d, "input filters strides padding data_format dilations name", padding=REQUIRED, dilations=None
)
conv2d_transpose = resigned(nn.conv2d_transpose, _TRANSPOSED, strides=REQUIRED)
conv3d_transpose = resigned(
    nn.conv3d_transpose,
    "input:value filters:filter output_shape strides padding data_format dilations name",
    strides=REQUIRED,
)
convolution = resigned(
    nn.convolution, "input filters:filter strides padding data_format dilations name", padding="VALID"
)
crelu = resigned(nn.crelu, "features axis name")
depth_to_space = resigned(array.depth_to_space, "input block_size data_format name")
space_to_depth = resigned(array.space_to_depth, "input block_size data_format name")
depthwise_conv2d = resigned(nn.depthwise_conv2d, "input filter strides padding data_format dilations name")
separable_conv2d = resigned(
    nn.separable_conv2d, "input depthwise_filter pointwise_filter strides padding data_format dilations name"
)
embedding_lookup = resigned(nn.embedding_lookup, "params ids max_norm name", partition_strategy="div")
embedding_lookup_sparse = resigned(
    nn.embedding_lookup_sparse,
    "params sp_ids sp_weights combiner max_norm name allow_fast_lookup:",
    partition_strategy="div",
    allow_fast_lookup=False,
)
safe_embedding_lookup_sparse = resigned(
    nn.safe_embedding_lookup_sparse,
    "embedding_weights sparse_ids sparse_weights combiner default_id max_norm name allow_fast_lookup:",
    allow_fast_lookup=False,
)
in_top_k = resigned(nn.in_top_k, "targets predictions k name")
log_softmax = resigned(nn.log_softmax, "logits axis name")
softmax = resigned(nn.softmax, "logits axis name")
max_pool_with_argmax = resigned(
    nn.max_pool_with_argmax,
    "input ksize strides padding data_format output_dtype include_batch_in_index name",
)
moments = resigned(nn.moments, "x axes shift keepdims name", keepdims=False)
pool = resigned(
    nn.pool, "input window_shape pooling_type strides padding data_format dilations name", padding="VALID"
)
sigmoid_cross_entropy_with_logits = resigned(nn.sigmoid_cross_entropy_with_logits, "labels logits name")
softmax_cross_entropy_with_logits = resigned(
    nn.softmax_cross_entropy_with_logits_v2, "labels logits axis name", axis=-1
)
sparse_softmax_cross_entropy_with_logits = resigned(
    nn.sparse_softmax_cross_entropy_with_logits, "labels logits name", logits=REQUIRED
)
sufficient_statistics = resigned(nn.sufficient_statistics, "x axes shift keepdims name", keepdims=False)
weighted_moments = resigned(nn.weighted_moments, "x axes frequency_weights keepdims name", keepdims=False)
weighted_cross_entropy_with_logits = resigned(
    nn.weighted_cross_entropy_with_logits, "labels logits pos_weight name", pos_weight=REQUIRED
)


def top_k(
    input: Any, k: Any = 1, sorted: bool = True, index_type: Any = dtypes.int32, name: str | None = None
) -> Any:
    result = nn.top_k(input, k, sorted, name)
    return result._replace(indices=math.cast(result.indices, index_type))


def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Any:
    with name_scope(name, "Gelu", [features]):
        x = convert_to_tensor(features, name="features")
        if not x.dtype.is_floating:
            raise ValueError(f"`features.dtype` must be a floating point tensor, not {x.dtype.name}")
        if approximate:
            return 0.5 * x * (1.0 + math.tanh(constants.sqrt(2 / constants.pi) * (x + 0.044715 * x**3)))
        return 0.5 * x * math.erfc(-x * constants.sqrt(0.5))


def silu(features: Any, beta: Any = 1.0) -> Any:
    x = convert_to_tensor(features, name="features")
    return x * math.sigmoid(math.cast(beta, x.dtype) * x)
