"""The common math, array, nn and linalg operations, at the edges where libraries disagree."""

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance

REFERENCE = "tf1"
INF, NAN = float("inf"), float("nan")


def run(*fetches):
    with tf.Session() as sess:
        return sess.run(list(fetches))


def fed(value, dtype=None):
    """Returns a tensor whose value is not known at build time."""
    value = tf.constant(value, dtype)
    return tf.placeholder_with_default(value, value.shape)


def wave(*shape):
    """Returns distinct float32 values between -1 and 1."""
    return fed(np.sin(1.7 * np.arange(1, np.prod(shape) + 1)).reshape(shape).astype(np.float32))


def count(*shape):
    return fed(np.arange(np.prod(shape), dtype=np.int32).reshape(shape))


# Element-wise math


def case_integer_division_and_remainder():
    a, b = fed([7, -7, 7, -7, 0]), fed([2, 2, -2, -2, 5])
    return run(
        tf.div(a, b),
        tf.floordiv(a, b),
        tf.truncatediv(a, b),
        tf.mod(a, b),
        tf.truncatemod(a, b),
        tf.divide(a, b),
        tf.truediv(tf.cast(a, tf.int8), tf.cast(b, tf.int8)),
    )


def case_integer_faults_are_errors():
    a, zero = fed([4, 2]), fed([1, 0])
    return [raises(run, t) for t in (a // zero, a % zero, tf.div(a, zero), tf.pow(a, -zero))], run(a / zero)


def case_float_division_and_remainder():
    a, b = fed([5.5, -5.5, 5.5, 1.0, 0.0]), fed([2.0, 2.0, -2.0, 0.0, 0.0])
    return run(
        tf.div(a, b),
        tf.floordiv(a, b),
        tf.floormod(a, b),
        tf.truncatemod(a, b),
        tf.div_no_nan(a, b),
        tf.reciprocal(b),
        tf.math.multiply_no_nan(a / b, b),
    )


def case_integer_arithmetic_wraps_and_stays_exact():
    return run(
        fed([250], tf.uint8) + 10,
        fed([100], tf.int16) * 400,
        tf.pow(fed([3], tf.int64), 35),
        tf.matmul(fed([[2**24 + 1, 1]]), [[1], [2]]),
        tf.square(fed([46340])),
    )


def case_rounding():
    x = fed([-2.5, -1.5, -0.4, 0.5, 1.5, 2.5, 2.51])
    return run(
        tf.round(x),
        tf.rint(x),
        tf.floor(x),
        tf.ceil(x),
        tf.sign(x),
        tf.round(fed([3, -3])),
        tf.sign(fed([-4, 0, 4])),
    )


def case_casts():
    x = fed([-1.9, -0.5, 0.0, 0.9, 200.7])
    narrow = [tf.cast(fed([300, -1, 128]), d) for d in (tf.uint8, tf.int8, tf.bool)]
    return run(
        tf.cast(x, tf.int32),
        tf.cast(x, tf.bool),
        tf.to_int64(x),
        tf.to_float(x > 0),
        tf.saturate_cast(x * 2, tf.uint8),
        tf.cast(fed([1 + 2j]), tf.float64),
        *narrow,
    )


def case_bit_operations():
    a, b, bits = fed([12, -8]), fed([10, 1]), tf.bitwise
    return run(
        bits.bitwise_and(a, b),
        bits.bitwise_or(a, b),
        bits.bitwise_xor(a, b),
        bits.invert(a),
        bits.left_shift(a, b),
        bits.right_shift(a, b),
        tf.bitcast(fed([1.0]), tf.int32),
        tf.bitcast(a, tf.uint8),
    )


def case_exponentials_and_roots_at_their_limits():
    x = fed([-1.0, 0.0, 0.25, 50.0, INF])
    return run(
        tf.log(x),
        tf.log1p(x),
        tf.sqrt(x[:4]),
        tf.rsqrt(x[:4]),
        tf.exp(x[:4]),
        tf.expm1(x[:4]),
        tf.pow(fed([0.0, -8.0, -2.0, 0.0]), [0.0, 0.5, 3.0, -1.0]),
        tf.math.xlogy(x[1], x[1]),
    )


def case_trigonometric_functions():
    x = fed([-0.9, 0.0, 0.3])
    functions = [
        tf.sin,
        tf.cos,
        tf.tan,
        tf.asin,
        tf.acos,
        tf.atan,
        tf.sinh,
        tf.cosh,
        tf.tanh,
        tf.asinh,
        tf.atanh,
    ]
    return run(
        tf.stack([f(x) for f in functions]),
        tf.acosh(x + 2),
        tf.atan2(fed([0.0, 0.0, -1.0]), [0.0, -1.0, 0.0]),
    )


def case_special_functions():
    x = fed([0.1, 1.0, 4.5], tf.float64)
    return run(
        tf.erf(x),
        tf.erfc(x),
        tf.lgamma(x),
        tf.digamma(x),
        tf.igamma(x, x[::-1]),
        tf.lbeta(x),
        tf.betainc(x, x + 1, x / 5),
    )


def case_comparisons_with_nan_and_infinity():
    x = fed([NAN, INF, -INF, 1.0])
    return run(
        tf.is_nan(x),
        tf.is_inf(x),
        tf.is_finite(x),
        tf.equal(x, x),
        tf.not_equal(x, x),
        x >= 1,
        tf.where(tf.is_finite(x), x, tf.zeros_like(x)),
        x * fed(0.0),
    )


def case_complex_numbers():
    z = tf.complex(fed([3.0, -1.0]), fed([4.0, 0.5]))
    return run(
        tf.abs(z),
        tf.angle(z),
        tf.real(z * z),
        tf.imag(tf.conj(z)),
        tf.exp(z / 4),
        tf.matmul([z], [z], adjoint_b=True),
        tf.fft(z),
        tf.signal.rfft(wave(4)),
    )


@tolerance(0)
def case_half_precision_rounds_after_every_operation():
    x = fed([2048.0, 0.1, 60000.0], tf.float16)
    one = fed(1.0, tf.float16)
    return run(
        (x + one) - x,
        (x * 2) / fed(2.0, tf.float16),
        x * x,
        tf.cast(fed([1e-8, 1e5, 1.0004]), tf.float16),
        tf.cast(tf.cast(fed([1.5, 300.0]), tf.bfloat16), tf.float32),
    )


def case_half_precision_networks():
    x = tf.cast(wave(2, 3), tf.float16)
    return run(
        tf.matmul(x, x, transpose_b=True),
        tf.nn.softmax(x),
        tf.reduce_mean(x, 1),
        tf.tanh(x),
        tf.nn.moments(x, [1])[1],
        tf.nn.softmax_cross_entropy_with_logits_v2(labels=tf.nn.softmax(-x), logits=x),
    )


def case_clipping():
    x = fed([[3.0, -4.0], [0.0, 0.0]])
    clipped, norm = tf.clip_by_global_norm([x, None, x[0]], 2.0)
    return clipped[1], run(
        tf.clip_by_value(x, [-1.0, -5.0], 2.0),
        tf.clip_by_value(count(4), 1, 2),
        tf.clip_by_norm(x, 2.5),
        tf.clip_by_norm(x, 1.0, axes=[1]),
        clipped[0],
        norm,
    )


# Reductions


def case_reductions_keep_the_input_dtype():
    small, signed = fed([200, 100, 3], tf.uint8), fed([[1, 2], [-1, -2], [5, 0]])
    return run(
        tf.reduce_sum(small),
        tf.reduce_prod(fed([100, 3], tf.int8)),
        tf.reduce_mean(signed, 1),
        tf.reduce_sum(signed),
        tf.cumsum(small),
        tf.count_nonzero(signed, 0),
        tf.add_n([signed] * 3),
    )


def case_reduction_axis_forms():
    x = count(2, 1, 3)
    return run(
        tf.reduce_sum(x, []),
        tf.reduce_sum(x, [0, -1]),
        tf.reduce_max(x, reduction_indices=0, keep_dims=True),
        tf.reduce_min(x, keepdims=True),
        tf.reduce_prod(x + 1, fed([2])),
        tf.reduce_any(x > 4, 2),
        tf.reduce_all(x > 0, (1, 2)),
    )


def case_reductions_over_nothing():
    empty = fed(np.zeros([0, 2], np.float32))
    whole = tf.cast(empty, tf.int32)
    values = run(
        tf.reduce_sum(empty, 0),
        tf.reduce_prod(empty),
        tf.reduce_mean(empty),
        tf.reduce_max(empty, 0),
        tf.reduce_min(empty),
        tf.reduce_max(whole),
        tf.reduce_all(empty > 0),
        tf.reduce_max(empty, 1),
        tf.matmul(empty, empty, True),
    )
    return values, raises(run, tf.argmax(empty, 0))


def case_argmax_defaults_to_the_first_axis_and_the_first_tie():
    x = fed([[1.0, 3.0, 3.0], [1.0, 0.0, 3.0]])
    return run(
        tf.argmax(x),
        tf.argmax(x, 1),
        tf.argmin(x, dimension=0),
        tf.argmax(x, -1, output_type=tf.int32),
        tf.arg_max(x, 1),
    )


def case_statistics_and_norms():
    x = wave(2, 3)
    extremes = tf.reduce_logsumexp(fed([[1000.0, 1000.0], [-INF, -INF], [-INF, 0.0]]), 1)
    return run(
        extremes,
        tf.math.reduce_std(x, 1),
        tf.math.reduce_variance(x),
        tf.norm(x),
        tf.norm(x, 1, axis=1),
        tf.norm(x, np.inf),
        tf.norm(x, 1, axis=[0, 1]),
        tf.nn.l2_loss(x),
        tf.nn.zero_fraction(tf.nn.relu(x)),
    )


def case_cumulative_operations():
    x = count(2, 3) + 1
    return run(
        tf.cumsum(x),
        tf.cumsum(x, 1, exclusive=True),
        tf.cumsum(x, -1, reverse=True),
        tf.cumprod(x, 1, exclusive=True, reverse=True),
    )


def case_sorted_segments_fill_gaps():
    x, ids = fed([-1.0, -2.0, 3.0, 5.0]), fed([0, 0, 3, 3])
    values = run(
        *[
            f(x, ids)
            for f in (tf.segment_sum, tf.segment_mean, tf.segment_max, tf.segment_min, tf.segment_prod)
        ]
    )
    return values, raises(run, tf.segment_sum(x, fed([1, 0, 2, 2])))


def case_unsorted_segments_drop_negative_ids():
    x, ids = fed([-1.0, -2.0, 3.0, 5.0]), fed([2, -1, 0, 2])
    functions = [
        tf.unsorted_segment_sum,
        tf.unsorted_segment_mean,
        tf.unsorted_segment_max,
        tf.unsorted_segment_min,
        tf.unsorted_segment_prod,
        tf.unsorted_segment_sqrt_n,
    ]
    return run(*[f(x, ids, 4) for f in functions]), raises(run, tf.unsorted_segment_sum(x, ids, 2))


def case_counting():
    x = fed([3, 1, 3, 0, 3])
    histogram = tf.histogram_fixed_width(fed([-5.0, 0.0, 0.5, 1.0, 9.0]), [0.0, 1.0], 4)
    return run(
        tf.bincount(x),
        tf.bincount(x, wave(5), minlength=5),
        tf.bincount(x, maxlength=2),
        histogram,
        tf.confusion_matrix(x, x[::-1]),
        tf.unique_with_counts(x),
        tf.setdiff1d(x, [0, 9]),
    )


def case_top_k_and_sorting_with_ties():
    x = fed([[1.0, 3.0, 3.0, 1.0], [2.0, 2.0, 2.0, 5.0]])
    ordered = [
        tf.sort(x, direction="DESCENDING"),
        tf.argsort(wave(5)),
        tf.argsort(wave(2, 2), 0, "DESCENDING"),
    ]
    return run(
        tf.nn.top_k(x, 3),
        tf.nn.top_k(x),
        tf.nn.in_top_k(x, [2, 2], 1),
        tf.nn.in_top_k(x, [3, 2], 2),
        tf.searchsorted([[1.0, 3.0, 3.0]], x[:1], "right"),
        *ordered,
    )


# Arrays


def case_ranges_and_fills():
    made = [
        tf.range(5, 0, -2),
        tf.range(0, 1, 0.3),
        tf.range(3, dtype=tf.float64),
        tf.range(fed(2, tf.int64)),
        tf.range(0),
        tf.linspace(0.0, 1.0, 4),
        tf.linspace(2.0, 5.0, 1),
    ]
    fills = [
        tf.fill([2], "x"),
        tf.zeros([], tf.bool),
        tf.zeros([1], tf.string),
        tf.ones_like(count(2), tf.float16),
        tf.eye(2, 3, [1], tf.int32),
    ]
    return run(*made + fills), raises(run, tf.range(fed(3), 0))


def case_one_hot():
    ids = fed([0, 2, -1, 3])
    return run(
        tf.one_hot(ids, 3),
        tf.one_hot(ids, 3, 5, -1, axis=0),
        tf.one_hot(fed(1, tf.uint8), 2, True, False),
        tf.one_hot([[0], [1]], 2, axis=1, dtype=tf.int64),
    )


def case_strided_slice_masks():
    x = count(2, 3, 4)
    return run(
        tf.strided_slice(x, [1, 2], [2, 0], [1, -1]),
        tf.strided_slice(x, [1, 1, 1], [0, 2, 0], [1, 1, 2], begin_mask=1, end_mask=5),
        tf.strided_slice(x, [0, -1], [0, 0], [1, 1], ellipsis_mask=1, shrink_axis_mask=2),
        tf.strided_slice(x, [0, 1, 0], [0, 2, 1], new_axis_mask=1, shrink_axis_mask=2),
        tf.strided_slice(x, [-9, 9, 3], [9, -9, 4], [2, -2, 1]),
    )


def case_slices_at_run_time_offsets_are_not_clamped():
    x = count(5)
    good = run(tf.slice(x, fed([3]), [-1]), tf.slice(x, fed([5]), [0]), x[fed(-2)], x[fed(3) : fed(3) + 4])
    return good, [
        raises(run, t) for t in (tf.slice(x, fed([4]), [2]), tf.slice(x, fed([-1]), [1]), x[fed(5)])
    ]


def case_gather_forms():
    x = count(2, 3)
    picks = fed([[2, 0], [1, 1]])
    return run(
        tf.gather(x, 1),
        tf.gather(x, picks, axis=-1),
        tf.gather(x, picks, batch_dims=1),
        tf.batch_gather(x, picks),
        tf.gather(x, tf.zeros([0], tf.int32)),
        tf.gather_nd(x, [[1, 2], [0, 0]]),
        tf.gather_nd(x, [[[1]]]),
        tf.gather_nd(x, [[2], [0]], batch_dims=1),
    )


def case_scatter_nd_sums_duplicates():
    x = count(3, 2)
    values = run(
        tf.scatter_nd([[1], [1], [0]], x, [3, 2]),
        tf.tensor_scatter_update(x, [[2, 1]], [-1]),
        tf.tensor_scatter_add(x, [[0], [0]], x[1:]),
        tf.dynamic_stitch([[0, 1], [1, 2]], [[1, 2], [3, 4]]),
    )
    return values, raises(run, tf.scatter_nd(fed([[3]]), [1], [3]))


def case_where_selects_rows_with_a_vector_condition():
    x, rows = count(2, 2), fed([True, False])
    return run(
        tf.where(rows, x, -x),
        tf.where_v2(rows, x, -x),
        tf.where_v2(x > 1, x, 9),
        tf.where(x > 0),
        tf.where(fed(False), x, x + 1),
    ), raises(tf.where, x > 1, x, 9)


def case_masks():
    x = count(2, 2, 2)
    return run(
        tf.boolean_mask(x, [[True, False], [False, True]]),
        tf.boolean_mask(x, [False, True], axis=2),
        tf.sequence_mask(fed([1, 0, 3])),
        tf.sequence_mask([[1], [5]], 2, tf.float32),
    )


def case_joining_and_splitting():
    x = count(2, 4)
    return run(
        tf.concat([x, x[:, :0], x[:, :1]], -1),
        tf.stack([x[0], x[1]], 1),
        tf.unstack(x),
        tf.split(x, 2, 1),
        tf.split(x, [1, -1, 0], 1),
        tf.tile(x[:, :1], [2, 2]),
        tf.tile(x, [0, 1]),
    )


def case_rearranging():
    x = count(2, 1, 3)
    return run(
        tf.transpose(x),
        tf.squeeze(x),
        tf.reverse(x, [0, -1]),
        tf.roll(x, [1, -4], [0, 2]),
        tf.matrix_transpose(x),
        tf.broadcast_to(x[0], [2, 3]),
        tf.meshgrid([1, 2, 3], [4, 5]),
        tf.repeat(count(3), [2, 0, 1]),
        tf.invert_permutation([2, 0, 1]),
    )


def case_reverse_sequence():
    x = count(3, 4)
    return run(
        tf.reverse_sequence(x, [2, 0, 4], seq_axis=1),
        tf.reverse_sequence(x, fed([3, 1, 2, 0], tf.int64), seq_dim=0, batch_dim=1),
    )


def case_padding_modes():
    x, widths = count(2, 3), [[1, 0], [2, 1]]
    return run(
        tf.pad(x, widths),
        tf.pad(x, fed(widths), constant_values=-1),
        tf.pad(x, widths, "REFLECT"),
        tf.pad(x, widths, "symmetric"),
    ), raises(run, tf.pad(x, fed([[2, 0], [0, 0]]), "REFLECT"))


def case_space_depth_and_patches():
    x = count(1, 2, 4, 2)
    patches = tf.extract_image_patches(count(1, 3, 3, 1), [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "SAME")
    return run(
        tf.space_to_depth(x, 2),
        tf.depth_to_space(count(1, 1, 2, 8), 2),
        tf.space_to_batch_nd(x, [1, 2], [[0, 0], [1, 1]]),
        patches,
    )


def case_diagonals_and_bands():
    x = count(2, 3, 3) + 1
    return run(
        tf.diag([1, 2]),
        tf.diag_part(x[0]),
        tf.matrix_diag(x[0, :2, :2]),
        tf.matrix_diag_part(x),
        tf.matrix_set_diag(x[0], [0, 0, 0]),
        tf.matrix_band_part(x[0], -1, 0),
        tf.matrix_band_part(x[0], 0, 1),
        tf.trace(x),
    )


def case_sparse_basics():
    s = tf.SparseTensor([[0, 1], [1, 0], [1, 2]], fed([1.0, 2.0, 3.0]), [2, 3])
    dense = tf.sparse_tensor_to_dense
    return run(
        dense(s, -1.0),
        tf.sparse_tensor_dense_matmul(s, wave(2, 2), adjoint_a=True),
        tf.sparse_reduce_sum(s, 1),
        dense(tf.sparse_softmax(s)),
        dense(tf.sparse_transpose(s)),
        tf.sparse_add(s, tf.ones([2, 3])),
        tf.sparse_to_dense([[1]], [3], 7),
    )


# Neural networks


def case_activations():
    x = fed([-100.0, -1.0, 0.0, 0.5, 7.0, 100.0])
    functions = [
        tf.nn.relu,
        tf.nn.relu6,
        tf.nn.elu,
        tf.nn.selu,
        tf.nn.leaky_relu,
        tf.nn.softplus,
        tf.nn.softsign,
        tf.sigmoid,
        tf.log_sigmoid,
        tf.nn.swish,
        tf.nn.crelu,
    ]
    return run(*[f(x) for f in functions])


def case_softmax_axes_and_extremes():
    x = fed([[1000.0, 999.0, -INF], [-1e9, -1e9, -1e9]])
    return run(
        tf.nn.softmax(x),
        tf.nn.log_softmax(x),
        tf.nn.softmax(wave(2, 2, 2), axis=1),
        tf.nn.log_softmax(wave(2, 2), dim=0),
    )


def case_cross_entropies():
    logits, labels = fed([[2.0, -1.0, 0.5], [100.0, -100.0, 0.0]]), fed([[0.2, 0.3, 0.9], [0.0, 1.0, 0.0]])
    return run(
        tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits),
        tf.nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits, axis=0),
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[[2, 1]], logits=[logits]),
        tf.nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits),
        tf.nn.weighted_cross_entropy_with_logits(labels, logits, 3.0),
    )


def case_cross_entropy_rejects_bad_labels():
    logits = wave(2, 3)
    out_of_range = [
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=fed([0, bad]), logits=logits) for bad in (3, -1)
    ]
    one_hot = raises(tf.nn.sparse_softmax_cross_entropy_with_logits, labels=count(2, 3), logits=logits)
    return (
        [raises(run, t) for t in out_of_range],
        one_hot,
        raises(tf.nn.softmax_cross_entropy_with_logits, logits, logits),
    )


def case_same_convolution_pads_more_at_the_end():
    x = wave(1, 4, 5, 2)
    return run(
        *[
            tf.nn.conv2d(x, wave(h, w, 2, 1), [1, s, t, 1], "SAME")
            for h, w, s, t in ((2, 4, 1, 1), (3, 3, 2, 2), (1, 2, 3, 2))
        ]
    )


def case_valid_explicit_and_dilated_convolution():
    x, k = wave(1, 5, 5, 1), wave(2, 2, 1, 2)
    explicit = tf.nn.conv2d(x, k, [1, 3, 3, 1], [[0, 0], [2, 0], [0, 1], [0, 0]])
    return run(
        tf.nn.conv2d(x, k, 2, "VALID"),
        explicit,
        tf.nn.atrous_conv2d(x, k[..., :1], 3, "SAME"),
        tf.nn.convolution(x, k, "VALID", dilation_rate=[2, 3]),
    )


def case_convolution_in_one_and_three_dimensions():
    volume = wave(1, 3, 3, 3, 1)
    return run(
        tf.nn.conv1d(wave(2, 5, 2), wave(4, 2, 1), 2, "SAME"),
        tf.nn.conv3d(volume, wave(2, 2, 2, 1, 1), [1, 2, 1, 2, 1], "SAME"),
        tf.nn.max_pool3d(volume, [1, 2, 2, 2, 1], [1, 2, 2, 2, 1], "SAME"),
    )


def case_depthwise_and_separable_convolution():
    x, k = wave(1, 3, 4, 2), wave(2, 2, 2, 3)
    return run(
        tf.nn.depthwise_conv2d(x, k, [1, 2, 2, 1], "SAME"),
        tf.nn.separable_conv2d(x, k, wave(1, 1, 6, 2), [1, 1, 1, 1], "VALID"),
    )


def case_transposed_convolution_follows_the_output_shape():
    x, k = wave(1, 2, 2, 2), wave(3, 3, 1, 2)
    settings = [(4, "SAME"), (3, "SAME"), (5, "VALID"), (6, "VALID")]
    values = run(
        *[tf.nn.conv2d_transpose(x, k, [1, n, n, 1], [1, 2, 2, 1], padding) for n, padding in settings]
    )
    return values, raises(run, tf.nn.conv2d_transpose(x, k, fed([1, 7, 7, 1]), [1, 2, 2, 1], "SAME"))


def case_pooling_ignores_the_padding():
    x = wave(1, 3, 5, 1) - 2
    settings = [
        ([1, 2, 2, 1], [1, 2, 2, 1], "SAME"),
        ([1, 3, 4, 1], [1, 1, 2, 1], "SAME"),
        ([1, 2, 3, 1], [1, 2, 2, 1], "VALID"),
    ]
    return run(*[pool(x, *s) for pool in (tf.nn.avg_pool, tf.nn.max_pool) for s in settings])


def case_other_pooling():
    x = wave(2, 2, 4, 2)
    across_channels = tf.nn.max_pool(x, [1, 1, 1, 2], [1, 1, 1, 2], "VALID")
    return run(
        tf.nn.max_pool_with_argmax(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME"),
        across_channels,
        tf.nn.pool(wave(1, 6, 1), [2], "AVG", "VALID", dilation_rate=[2]),
    )


def case_channels_first():
    x = wave(1, 2, 2, 3)
    return run(
        tf.nn.bias_add(x, [10.0, 20.0], data_format="NCHW"),
        tf.nn.bias_add(x, [1.0, 2.0, 3.0]),
        tf.nn.xw_plus_b(x[0, 0], wave(3, 1), [1.0]),
    )


def case_normalisation():
    x = wave(3, 4)
    mean, variance = tf.nn.moments(x, [0])
    tiny = fed([[0.0, 0.0], [3e-7, 4e-7], [3.0, 4.0]])
    return run(
        mean,
        variance,
        tf.nn.batch_normalization(x, mean, variance, None, 2.0, 1e-3),
        tf.nn.l2_normalize(tiny, 1),
        tf.nn.l2_normalize(x[:1]),
        tf.nn.lrn(wave(1, 1, 1, 6), 1, 2.0, 0.5, 0.75),
        tf.nn.moments(fed([1e4, 1e4 + 1]), [0])[1],
    )


def case_fused_batch_norm_reports_the_unbiased_variance():
    x, scale, offset = wave(2, 1, 2, 2), [1.0, 2.0], [0.0, 1.0]
    inference = tf.nn.fused_batch_norm(x, scale, offset, [0.1, 0.2], [1.0, 4.0], is_training=False)[0]
    return run(tf.nn.fused_batch_norm(x, scale, offset), inference)


def case_embedding_lookups():
    table = wave(4, 2) * 3
    ids = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], tf.constant([1, 3, 0], tf.int64), [2, 2])
    weights = tf.SparseTensor(ids.indices, [2.0, 0.5, 1.0], [2, 2])
    bags = [tf.nn.embedding_lookup_sparse(table, ids, weights, combiner=c) for c in ("sum", "mean", "sqrtn")]
    return run(
        tf.nn.embedding_lookup(table, [[3], [0]], max_norm=1.0),
        tf.nn.embedding_lookup([table[:2], table[2:]], [1, 2]),
        *bags,
    )


def case_resizing_has_no_half_pixel_offset():
    x = wave(1, 2, 3, 1)
    return run(
        tf.image.resize_bilinear(x, [3, 5]),
        tf.image.resize_bilinear(x, [3, 5], align_corners=True),
        tf.image.resize_nearest_neighbor(x, [3, 2]),
        tf.image.resize_images(count(2, 2, 1), [1, 4]),
    )


# Linear algebra


def case_matrix_products():
    a, b = wave(2, 2, 3), wave(3, 2)
    return run(
        tf.matmul(a, a, transpose_a=True),
        tf.matmul(a, b),
        tf.matmul(b, a[0], True, True),
        tf.linalg.matvec(a, b[:, 0]),
        tf.tensordot(a, b, [[2, 0], [0, 1]]),
        tf.einsum("bij,jk->kbi", a, b),
        tf.cross(a[0], a[1]),
        tf.squared_difference(a, a[0]),
    )


def case_solving_and_inverting():
    a, b = fed([[4.0, 1.0], [2.0, 3.0]], tf.float64), fed([[1.0], [2.0]], tf.float64)
    root = tf.cholesky(tf.matmul(a, a, True))
    return run(
        tf.matrix_inverse(a),
        tf.matrix_solve(a, b, adjoint=True),
        tf.matrix_triangular_solve(a, b),
        tf.matrix_determinant(a),
        tf.linalg.slogdet(a[::-1]),
        root,
        tf.cholesky_solve(root, b),
        tf.matrix_solve_ls(a, b, 0.5),
        tf.cholesky(a),
    )


def case_singular_matrices_are_errors():
    singular, indefinite = fed([[1.0, 2.0], [2.0, 4.0]]), fed([[1.0, 2.0], [2.0, 1.0]])
    return [
        raises(run, t)
        for t in (tf.matrix_inverse(singular), tf.matrix_solve(singular, indefinite), tf.cholesky(indefinite))
    ]


def case_decompositions():
    a = fed([[2.0, 0.5], [-1.0, 3.0], [0.5, 1.0]], tf.float64)
    s, u, v = tf.svd(a)
    q, r = tf.qr(a)
    values, vectors = tf.self_adjoint_eig(tf.matmul(a, a, True))
    return run(
        s,
        tf.matmul(u * s, v, transpose_b=True),
        tf.abs(v),
        tf.abs(r),
        tf.matmul(q, r),
        values,
        tf.abs(vectors),
        tf.linalg.expm(a[:2]),
    )
