"""What TensorFlow 2 changed or added for strings, sparse tensors, images, math and tf.nn."""

import functools

from tfcompat.namespaces import table

export = functools.partial(table.export, api=2)

export("builders.v2.strings", "length reduce_join substr to_hash_bucket to_number", to="strings")
export("builders.v2.strings", "serialize_many_sparse serialize_sparse", to="io")
export("builders.sparse", "deserialize_many_sparse", to="io")

NUMBERS = "builders.v2.numbers"
export(NUMBERS, "divide maximum minimum sign", to="tf math")
export(NUMBERS, "range truncatediv", to="tf")
export(NUMBERS, "angle reduce_euclidean_norm reduce_std reduce_variance xlog1py", to="math")
export(
    "builders.v2.images",
    """stateless_random_brightness stateless_random_contrast stateless_random_crop stateless_random_hue
    stateless_random_flip_left_right stateless_random_flip_up_down stateless_random_jpeg_quality
    stateless_random_saturation""",
    to="image",
)
export("builders.image", "encode_png", to="io")
export(
    "builders.v2.layers",
    """batch_norm_with_global_normalization dilation2d erosion2d fractional_avg_pool fractional_max_pool
    nce_loss sampled_softmax_loss""",
    to="nn",
)
export(NUMBERS, "segment_mean segment_sqrt_n segment_sum", to="sparse")
export("builders.shape_checks", "assert_integer assert_type", to="debugging")
