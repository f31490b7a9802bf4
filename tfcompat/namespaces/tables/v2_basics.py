"""The names whose signatures TensorFlow 2 changed, for arrays, math, control flow and tf.nn."""

import functools

from tfcompat.namespaces import table

export = functools.partial(table.export, api=2)
BASICS, NN = "builders.v2.basics", "builders.v2.nn"

export(
    BASICS,
    """assert_equal assert_greater assert_less assert_rank batch_to_space boolean_mask cond constant
    convert_to_tensor device expand_dims gather gather_nd gradients=graph_gradients hessians
    is_symbolic_tensor linspace map_fn name_scope ones_like pad shape size transpose
    tuple=gated while_loop zeros_like""",
    to="tf",
)
export(BASICS, "argmax argmin", to="tf math")
export(BASICS, "space_to_batch", to="tf nn")
export(BASICS, "confusion_matrix count_nonzero", to="math")
export(BASICS, "poisson", to="random")
export(BASICS, "add=sparse_add concat=sparse_concat split=sparse_split", to="sparse")
export(
    BASICS,
    """assert_all_finite assert_equal assert_greater assert_greater_equal assert_less assert_less_equal
    assert_near assert_negative assert_non_negative assert_non_positive assert_none_equal assert_positive
    assert_rank assert_rank_at_least assert_rank_in assert_scalar""",
    to="debugging",
)
export("builders.control", "case", to="tf")
export("builders.array", "reverse_sequence squeeze where=where_v2", to="tf")
export(
    "builders.math",
    "reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_sum",
    to="tf math",
)
export("builders.linalg", "norm", to="tf linalg")
export("builders.random", "set_seed=set_random_seed", to="random")
export("builders.shape_checks", "assert_shapes", to="debugging")
export("framework.scopes", "get_current_name_scope=get_name_scope inside_function", to="tf")

export(
    NN,
    """avg_pool2d conv1d conv2d conv2d_transpose conv3d conv3d_transpose convolution crelu depth_to_space
    depthwise_conv2d embedding_lookup embedding_lookup_sparse gelu max_pool_with_argmax moments pool
    safe_embedding_lookup_sparse separable_conv2d sigmoid_cross_entropy_with_logits silu swish=silu
    softmax_cross_entropy_with_logits space_to_depth sparse_softmax_cross_entropy_with_logits
    sufficient_statistics weighted_cross_entropy_with_logits weighted_moments""",
    to="nn",
)
export(NN, "in_top_k log_softmax softmax top_k", to="nn math")
export("builders.nn", "dropout=dropout_v2 max_pool=max_pool_v2 avg_pool=avg_pool_v2", to="nn")
