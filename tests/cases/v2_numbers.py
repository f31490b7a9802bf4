"""The numerical functions that TensorFlow 2 added."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf2"


def data(*shape, seed=0, dtype=np.float32):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(dtype)


def plain(value):
    return tf.nest.map_structure(lambda x: x.numpy() if tf.is_tensor(x) else x, value)


def with_gradients(function, *arguments):
    tensors = [tf.constant(x) for x in arguments]
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        result = function(*tensors)
        total = tf.reduce_sum(tf.sin(result))
    return plain((result, tape.gradient(total, tensors)))


def compiled(function, *tensors, **options):
    """For the ops that TensorFlow has only under XLA."""
    return tf.function(lambda *tensors: function(*tensors, **options), jit_compile=True)(*tensors)


def case_special_functions():
    x = np.float64([0.3, 1.0, 2.5])
    names = [name for name in dir(tf.math.special) if not name.startswith("_")]
    results = {name: with_gradients(getattr(tf.math.special, name), x) for name in names}
    results["erfcinv"] = with_gradients(tf.math.erfcinv, np.float32([0.1, 1.0, 1.7]))
    results["at zero"] = with_gradients(lambda x: tf.math.special.bessel_j1(x), np.float32([0, -1]))
    results["outside"] = plain([tf.math.special.expint([-1.0, 0.0]), tf.math.special.spence([-1.0, 0.0])])
    return results


def case_eig():
    x = data(2, 3, 3, dtype=np.float64) + np.diag([1.0, 3.0, -6.0])
    z = tf.complex(x, data(2, 3, 3, seed=1, dtype=np.float64)).numpy()
    return [
        with_gradients(lambda x: tf.math.real(tf.linalg.eigvals(x)), x),
        with_gradients(lambda x: abs(tf.linalg.eig(x)[1]), x),  # The phase of a vector is arbitrary.
        with_gradients(lambda z: abs(tf.eig(z)[1]) * tf.math.imag(tf.eig(z)[0])[:, None], z),
        plain(tf.eigvals(np.float32([[1, 2, 0], [-2, 1, 1], [0, 3, -5]]))),
        raises(tf.eig, data(2, 3)),
    ]


def case_solvers():
    both, perm = plain(tuple(tf.linalg.lu(data(2, 3, 3) + np.float32(3 * np.eye(3)[[1, 2, 0]]))))
    bands, rhs = data(2, 4) + np.float32(2), data(3, 4, 2, seed=1)
    alpha, beta = np.float32([1, 4, 2, -3]), np.float32([0.5, 1, -1])
    return [
        with_gradients(lambda x: tf.linalg.lu_reconstruct(x, perm), both),
        with_gradients(lambda x: tf.linalg.lu_matrix_inverse(x, perm, True), both),
        with_gradients(lambda x, b: tf.linalg.lu_solve(x, perm, b), both, data(3, 2)),
        raises(tf.linalg.lu_solve, both, perm[0], data(3, 2)),
        with_gradients(tf.linalg.banded_triangular_solve, bands, rhs),
        with_gradients(lambda a, b: tf.linalg.banded_triangular_solve(a, b, False, True), bands, rhs),
        plain(tf.linalg.banded_triangular_solve(bands[:1], rhs[0])),
        plain(tf.linalg.eigh_tridiagonal(alpha, beta)),
        plain(tf.linalg.eigh_tridiagonal(alpha, beta, select="i", select_range=(1, 2))),
        plain(tf.linalg.eigh_tridiagonal(alpha, beta, select="v", select_range=(0.0, 3.0))),
        plain(abs(tf.linalg.eigh_tridiagonal(alpha, beta, False)[1])),
    ]


def case_selection():
    x = data(2, 6)
    return [
        plain(tuple(tf.math.approx_max_k(x, 2))),
        plain(tuple(compiled(tf.nn.approx_min_k, x, k=1, reduction_dimension=0))),
        with_gradients(lambda x: tf.approx_top_k(x, 2)[0], x),
        plain(tf.nn.isotonic_regression([[3, 1, 2], [1, 1, 0]])),
        plain(tf.nn.isotonic_regression(x.T, decreasing=False, axis=0)),
        with_gradients(lambda x: tf.nn.isotonic_regression(x)[0], x),
    ]


def case_root_convolutions():
    x, w, ones = data(1, 4, 4, 2), data(2, 2, 2, 2, seed=1), [1] * 4
    return plain(
        [
            tf.conv(x, w, [1, 2, 1, 1], "SAME"),
            tf.conv(x[None], w, ones, "EXPLICIT", [0, 0, 1, 0, 0, 2, 0, 0], batch_dims=2),
        ]
    )


def case_lapped_transform():
    x, signal = data(2, 16), tf.signal
    return [
        plain([signal.kaiser_window(n, 4.0) for n in (1, 4, 5)]),
        plain([signal.kaiser_bessel_derived_window(8, dtype=tf.float64), signal.vorbis_window(5)]),
        with_gradients(lambda x: signal.mdct(x, 8), x),
        plain(signal.mdct(x, 4, None, True, "ortho")),
        with_gradients(signal.inverse_mdct, data(3, 4)),
        plain(signal.inverse_mdct(data(3, 4), signal.kaiser_bessel_derived_window, "ortho")),
        raises(signal.mdct, x, 6),
    ]


def case_draws():
    generator, counts, probs = tf.random.Generator.from_seed(5), [[8.0], [90.0]], [0.0, 0.2, 0.7, 1.0]
    return plain(
        [
            tf.random.stateless_poisson([3, 2], [1, 2], [2.0, 40.0]),
            tf.random.stateless_binomial([3, 2, 4], [1, 2], counts, probs),
            raises(tf.random.stateless_binomial, [3], [1, 2], counts, probs),
            generator.binomial([2, 2, 4], counts, probs),
            generator.state.numpy(),
            tf.math.sobol_sample(3, 5, 2),
            raises(tf.math.sobol_sample, 0, 5),
            tf.nn.experimental.general_dropout(data(2, 3), 0.5, generator.uniform),
        ]
    )


def case_truncated_normal_has_the_right_moments():
    low = np.float32([-1, 2, -np.inf, 50])
    high = np.float32([3, 2.5, -1, 60])
    x = tf.random.stateless_parameterized_truncated_normal([40000, 4], [1, 2], 0.0, 1.0, low, high).numpy()
    return x.mean(0, np.float64).round(1), bool(((x >= low) & (x <= high)).all()), x.dtype.name
