"""Reductions, products, segments, clipping, sorting, counts and Fourier transforms."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
MATRIX = [[1.0, 3.0, 3.0], [0.0, -2.0, 3.0]]


def fed(feed, value, dtype=np.float32):
    """A placeholder with an unknown batch, so that nothing is folded."""
    value = np.array(value, dtype)
    x = tf.placeholder(value.dtype, (None,) + value.shape[1:] if value.ndim else ())
    feed[x] = value
    return x


def ramp(*shape):
    return (np.arange(np.prod(shape)) * 7 % 5 - 1.5).reshape(shape)


def run(fetches, feed=None):
    return tf.Session().run(fetches, feed)


def examine(ys, xs, feed):
    """Static shapes, values, and the gradients of the squares."""
    grads = [[tf.convert_to_tensor(g) for g in tf.gradients(tf.square(y), xs) if g is not None] for y in ys]
    return [str(y.shape) for y in ys], run((ys, grads), feed)


def case_reductions():
    feed, m = {}, tf.math
    x = fed(feed, MATRIX)
    functions = m.reduce_sum, m.reduce_mean, m.reduce_prod, m.reduce_max, m.reduce_min
    ys = [f(x, *arguments) for f in functions for arguments in ([], [-1], [[0], True])]
    ys += [f(x, 1) for f in (m.reduce_logsumexp, m.reduce_std, m.reduce_variance, m.reduce_euclidean_norm)]
    ys += [
        tf.reduce_mean(x, fed(feed, 1, np.int32)),
        tf.reduce_sum(x, reduction_indices=[0, 0], keep_dims=True),
    ]
    return examine(ys, x, feed)


def case_reductions_of_other_types_and_of_nothing():
    feed = {}
    i, empty = fed(feed, [[-7, 2], [100, 100]], np.int8), fed(feed, np.zeros((0, 2)))
    functions = tf.reduce_sum, tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min
    logic = tf.reduce_all(i > 0, 1), tf.reduce_any(i < 0), tf.count_nonzero(i - 2, 1, dtype=tf.int32)
    return run(
        ([f(i[0]) for f in functions], tf.reduce_sum(i), [f(empty, 0) for f in functions], logic), feed
    )


def case_reduction_errors():
    feed = {}
    x, axis = fed(feed, MATRIX), fed(feed, 2, np.int32)
    return (
        raises(tf.reduce_sum, x, 2),
        raises(tf.reduce_sum, x, axis=0, reduction_indices=0),
        raises(tf.argmax, x, 2),
        raises(tf.reduce_all, x),
        [raises(run, y, feed) for y in (tf.reduce_sum(x, axis), tf.cumsum(x, 2), tf.argmax(x[:0]))],
    )


def case_argmax_and_running_totals():
    feed = {}
    x, holes = fed(feed, ramp(2, 3)), fed(feed, [np.nan, 1.0, 3.0, 3.0, 1.0])
    places = (
        tf.argmax(x),
        tf.argmin(x, dimension=-1, output_type=tf.int32),
        tf.argmax(holes),
        tf.arg_min(holes, 0),
    )
    options = [(0, False, False), (-1, True, True)]
    ys = [f(x, *row) for f in (tf.cumsum, tf.cumprod, tf.math.cumulative_logsumexp) for row in options]
    return run(places, feed), examine(ys[:5], x, feed), run(ys[5], feed)


def case_ranges():
    feed = {}
    n, stop = fed(feed, 4, np.int32), fed(feed, 2.0)
    ys = [tf.range(n), tf.range(5, 0, -2), tf.range(0, 1, 0.3), tf.range(3, dtype=tf.int64), tf.range(n, n)]
    ys += [tf.linspace(1.0, stop, 4), tf.lin_space(1.0, stop, 1), tf.linspace(0.0, 1.0, n)]
    errors = raises(tf.range, 0, 1, 0), raises(tf.range, 3, 1), raises(tf.linspace, 0.0, 1.0, 0)
    return [str(y.shape) for y in ys], run(ys, feed), errors, raises(run, tf.range(n, 0), feed)


def case_matmul():
    feed = {}
    a, b, one = fed(feed, ramp(2, 2)), fed(feed, ramp(3, 2, 2)), fed(feed, ramp(1, 2, 2))
    flips = [(False, False), (True, False), (False, True), (True, True)]
    ys = [tf.matmul(x, y, *flip) for x, y in ((a, a + 1), (b, a)) for flip in flips]
    ys += [
        tf.matmul(one, b, True),
        tf.matmul(a, b),
        tf.matmul(a, a, a_is_sparse=True),
        tf.linalg.matvec(b, a[0]),
    ]
    ys += [tf.trace(b), tf.cross(fed(feed, MATRIX), tf.reshape(b, [4, 3])[:2])]
    z = tf.complex(a, a * a)
    ys += [tf.imag(tf.matmul(z, z + 1, adjoint_a=True)), tf.imag(tf.matmul(z[None], z, transpose_a=True))]
    errors = raises(tf.matmul, a, tf.ones([3, 1])), raises(tf.matmul, a, a[0]), raises(run, a @ a[:1], feed)
    return examine(ys, [a, b, one], feed), errors


def case_tensordot():
    feed = {}
    a, b = fed(feed, ramp(2, 2, 3)), tf.constant(ramp(3, 2), tf.float32)
    ys = [tf.tensordot(a, b, axes) for axes in (1, [[1, -1], [1, 0]], [0, 1])] + [tf.tensordot(b, b, 2)]
    unranked = tf.placeholder_with_default(a, None)
    others = (
        tf.tensordot(unranked, b, 1),
        tf.tensordot(a, b, tf.constant([[1], [1]])),
        tf.tensordot(b[0], b[1], 0),
    )
    return examine(ys, [a, b], feed), run(others, feed), raises(tf.tensordot, b, b, 3)


def case_einsum():
    feed = {}
    a, b = fed(feed, ramp(2, 2, 3)), tf.constant(ramp(3, 2), tf.float32)
    ys = [tf.einsum(equation, a, b) for equation in ("bij,jk->kbi", "...j,jk", "bij,ji->b", "bij,jk->j")]
    ys += [tf.einsum("bij,bkj->bik", a, a), tf.einsum("ij,kj,kl", b, b, b), tf.einsum("bij->jb", a)]
    ys += [tf.einsum("i,j->ij", b[0], b[1]), tf.einsum("ii", b[:2])]
    errors = [raises(tf.einsum, equation, b) for equation in ("ij->k", "ij,jk", "?")]
    return examine(ys, [a, b], feed), errors


def case_segments():
    feed = {}
    x = fed(feed, [[1.0, 0.0], [1.0, 2.0], [-3.0, 0.5], [4.0, 0.0]])
    ordered, loose = fed(feed, [0, 0, 2, 2], np.int32), fed(feed, [2, -1, 0, 2], np.int64)
    picks = fed(feed, [3, 0, 0, 1], np.int32)
    ys = [getattr(tf, "segment_" + kind)(x, ordered) for kind in ("sum", "mean", "max", "min")]
    ys += [getattr(tf, "unsorted_segment_" + kind)(x, loose, 3) for kind in ("sum", "mean", "sqrt_n", "prod")]
    ys += [tf.unsorted_segment_max(x, ordered // 2, 2), tf.segment_max(x, [0, 0, 2, 2])]
    ys += [getattr(tf.sparse, "segment_" + kind)(x, picks, ordered) for kind in ("sum", "mean", "sqrt_n")]
    ys += [tf.sparse_segment_mean(x, picks, ordered, num_segments=4)]
    others = (
        tf.segment_prod(x, ordered),
        tf.unsorted_segment_min(x, loose, 3),
        tf.segment_mean(-picks, ordered),
    )
    faulty = (
        tf.segment_sum(x, picks),
        tf.unsorted_segment_sum(x, loose, 2),
        tf.sparse_segment_sum(x, picks + 1, ordered),
    )
    return examine(ys, x, feed), run(others, feed), [raises(run, y, feed) for y in faulty]


def case_clipping():
    feed = {}
    x = fed(feed, MATRIX)
    ys = [
        tf.clip_by_value(x, 0, 3),
        tf.clip_by_norm(x, 4),
        tf.clip_by_norm(x, 4, [1]),
        tf.clip_by_norm(x * 0, 1),
    ]
    ys += [tf.clip_by_average_norm(x, 0.5), tf.global_norm([x, None, x])]
    rows = tf.IndexedSlices(x, tf.constant([4, 1]))
    (dense, none, sparse), norm = tf.clip_by_global_norm([x, None, rows], 2.0)
    spoiled = tf.clip_by_global_norm([x], 1.0, use_norm=tf.constant(np.inf))
    values = dense, sparse.values, sparse.indices, norm, spoiled, tf.clip_by_norm(rows, 1.0).values
    errors = raises(tf.global_norm, x), raises(tf.clip_by_value, [1.0], [0.0, 0.0], 2.0)
    return examine(ys, x, feed), run(values, feed), none, errors


def case_sorting():
    feed = {}
    x, i = fed(feed, MATRIX), fed(feed, [3, -1, 3, 0], np.int32)
    ys = [
        f(x, axis, way) for f in (tf.sort, tf.argsort) for axis, way in ((0, "ASCENDING"), (-1, "DESCENDING"))
    ]
    ys += [tf.sort(i), tf.argsort(i), tf.sort(tf.placeholder_with_default(x, None), 0)]
    return run((ys, tf.gradients(tf.sort(x)[:, 0], x)), feed), raises(tf.sort, x, direction="UP")


def case_counts():
    feed = {}
    i, x = fed(feed, [1, 1, 4, 0], np.int32), fed(feed, [-1.0, 0.5, 1.0, np.inf])
    ys = [
        tf.bincount(i),
        tf.bincount(i, maxlength=2),
        tf.bincount(i, x, 6),
        tf.bincount(i[:0], dtype=tf.float32),
    ]
    ys += [tf.histogram_fixed_width(x, [0.0, 2.0], 4), tf.histogram_fixed_width_bins(x, [0.0, 2.0], 4)]
    ys += [tf.confusion_matrix(i // 2, i % 2), tf.confusion_matrix(i[:, None] % 2, i % 2, 2, weights=i)]
    faulty = tf.bincount(-i), tf.histogram_fixed_width(x, [1.0, 1.0]), tf.confusion_matrix(i, i, 2)
    return run(ys, feed), [raises(run, y, feed) for y in faulty]


def case_fourier_transforms():
    feed, s = {}, tf.signal
    x = fed(feed, ramp(2, 2, 4))
    z = tf.complex(x, x * x)
    spectra = [s.fft(z), s.ifft2d(z), tf.fft3d(z), s.rfft(x), s.rfft(x, [5]), tf.spectral.rfft2d(x)]
    ys = [tf.imag(y) + 2 * tf.real(y) for y in spectra] + [s.irfft(z), s.irfft2d(z, [2, 6])]
    others = (
        s.rfft2d(x, [3, 2]),
        s.irfft(z, [3]),
        s.irfft3d(s.rfft3d(x)),
        s.fftshift(x[0, 0, :3]),
        s.ifftshift(x[0, :, :3], 1),
    )
    return examine([y / 16 for y in ys], x, feed), run(others, feed), raises(s.fft2d, z[0, 0])


def case_nodes_of_common_builders():
    graph = tf.get_default_graph()
    x, w = tf.placeholder(tf.float32, [None, 2, 3]), tf.placeholder(tf.float32, [3, 3])
    tf.reduce_mean(x), tf.reduce_sum([w, w]), tf.reduce_logsumexp(x, 1), tf.count_nonzero(x), tf.range(1, 3.0)
    tf.cast(1, tf.float32), tf.divide(x, 2), tf.matmul(x, w), tf.argmax(x), tf.add_n([x, x]), tf.sort(x)
    tf.clip_by_value(x, 0, 1), tf.clip_by_norm(x, 1), tf.clip_by_global_norm([x, None, w], 1)
    (
        tf.tensordot(x, w, 1),
        tf.tensordot(w, w, 1),
        tf.einsum("bij,jk->bik", x, w),
        tf.einsum("bij,bkj->bik", x, x),
    )
    return " ".join(op.name for op in graph.get_operations())
