"""Linear algebra: values, static shapes, gradients and errors."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
la = tf.linalg


def data(*shape, seed=0):
    return np.random.RandomState(seed + sum(shape)).randn(*shape)


def complex_data(*shape):
    return data(*shape) + 1j * data(*shape, seed=1)


def positive(x):
    return x @ x.swapaxes(-1, -2).conj() + np.eye(x.shape[-1])


def check(function, *values, gradients=True):
    """The static shapes, the results and the gradient of a weighted sum, for an unknown batch."""
    inputs = [tf.placeholder(value.dtype, (None, *value.shape[1:])) for value in values]
    feed, sess = dict(zip(inputs, values)), tf.Session()
    outputs = tf.nest.flatten(function(*inputs))
    if not gradients:
        return [str(y.shape) for y in outputs], sess.run(outputs, feed)
    weights = [tf.cast(tf.sin(tf.cast(tf.range(tf.size(y)) + 1, tf.float64)), y.dtype) for y in outputs]
    slopes = tf.gradients(outputs, inputs, [tf.reshape(w, tf.shape(y)) for w, y in zip(weights, outputs)])
    return [str(y.shape) for y in outputs], sess.run([outputs, slopes], feed)


def fails(function, *values):
    inputs = [tf.placeholder(tf.float32) for _ in values]
    return raises(tf.Session().run, function(*inputs), dict(zip(inputs, values)))


SQUARE, RHS = data(2, 3, 3), data(2, 3, 2)


def case_inverse_and_determinants():
    return [
        check(la.inv, SQUARE),
        check(la.inv, complex_data(1, 2, 2)),
        # TensorFlow 1.15's gradient overlooks `adjoint`, so finite differences check ours.
        check(lambda a: la.inv(a, adjoint=True), complex_data(1, 2, 2), gradients=False),
        check(la.det, SQUARE),
        check(la.slogdet, SQUARE, gradients=False),
        check(la.logdet, positive(SQUARE)),
    ]


def case_solvers():
    return [
        check(la.solve, SQUARE, RHS),
        check(lambda a, b: la.solve(a, b, adjoint=True), complex_data(1, 2, 2), complex_data(1, 2, 1)),
        check(la.triangular_solve, SQUARE, RHS),
        check(lambda a, b: la.triangular_solve(a, b, lower=False, adjoint=True), SQUARE, RHS),
        check(lambda a, b: la.cholesky_solve(la.cholesky(a), b), positive(SQUARE), RHS),
    ]


def case_least_squares():
    deficient = np.array([[[1.0, 2.0], [2.0, 4.0], [3.0, 6.0]]])
    return [
        check(lambda a, b: la.lstsq(a, b, 0.5), data(1, 3, 2), data(1, 3, 1)),
        check(la.lstsq, data(1, 2, 3), data(1, 2, 1)),
        check(lambda a, b: la.lstsq(a, b, fast=False), deficient, data(1, 3, 1), gradients=False),
    ]


def case_cholesky_lu_and_qr():
    return [
        check(la.cholesky, np.tril(positive(SQUARE))),
        check(la.cholesky, positive(complex_data(1, 2, 2))),
        check(la.lu, SQUARE, gradients=False),
        check(la.qr, data(1, 4, 3)),
        check(lambda a: la.qr(a, full_matrices=True), data(1, 3, 2), gradients=False),
    ]


def case_eigenvalues_up_to_signs():
    def unsigned(a):
        values, vectors = la.eigh(a)
        return values, vectors * vectors[:, :1]

    return check(unsigned, SQUARE), check(la.eigvalsh, SQUARE)


def case_singular_values_up_to_signs():
    def unsigned(a, full=False):
        s, u, v = la.svd(a, full)
        return s, u * u[:, :1], v * v[:, :1]

    return [
        check(unsigned, data(1, 4, 2)),
        check(unsigned, data(1, 2, 3)),
        check(lambda a: unsigned(a, True), data(1, 3, 3)),
        check(lambda a: unsigned(a, True), data(1, 3, 2), gradients=False),
        check(lambda a: la.svd(a, compute_uv=False), RHS),
        check(lambda a: la.svd(a, compute_uv=False), complex_data(1, 2, 3), gradients=False),
        check(la.pinv, RHS),
        check(lambda a: [la.matrix_rank(a), la.matrix_rank(a, 1.0)], RHS * [1.0, 0.0], gradients=False),
    ]


def case_matrix_functions():
    return [
        check(la.expm, data(2, 2, 2)),
        check(la.sqrtm, positive(SQUARE) + 0.1 * SQUARE),
        check(la.logm, complex_data(1, 2, 2), gradients=False),
        check(la.adjoint, complex_data(1, 2, 3)),
    ]


def case_tridiagonal():
    rows, vector = data(2, 3, 4), data(2, 4)

    def from_sequence(d, b):
        return la.tridiagonal_solve([d[:, 0, 1:], d[:, 1], d[:, 2]], b, "sequence")

    return [
        check(la.tridiagonal_solve, rows, data(2, 4, 2)),
        check(from_sequence, rows, vector, gradients=False)[1],
        check(
            lambda a, b: la.tridiagonal_solve(a, b, "matrix", True), SQUARE, data(2, 1, 3), gradients=False
        )[1],
        check(la.tridiagonal_matmul, rows, data(2, 4, 2))[1],
    ]


def case_norms():
    rows = [("euclidean", None), (1, None), (3, 1), (np.inf, -1), (2, 0)]
    rows += [(kind, (2, 1)) for kind in ("fro", 1, np.inf)]
    return [
        check(lambda a: [tf.norm(a, *row) for row in rows], RHS),
        check(lambda a: tf.norm(a, 2, [-1, 0], keepdims=True), RHS)[1],
        check(tf.norm, complex_data(1, 2), gradients=False),
    ]


def case_eye():
    n = tf.placeholder(tf.int32, [])
    made = [tf.eye(2), tf.eye(2, 3, [1], tf.int32), tf.eye(n), tf.eye(2, n, [n - 2], tf.bool), tf.eye(0)]
    return [str(x.shape) for x in made], tf.Session().run(made, {n: 3})


def case_nodes():
    x = tf.placeholder(tf.float32, [2, 2])
    tf.norm(x), tf.norm(x, 1, axis=1), tf.eye(3), tf.eye(3, 2), tf.eye(tf.constant(3)), tf.svd(x)
    return [op.name + ":" + op.type for op in tf.get_default_graph().get_operations()]


def case_empty_matrices():
    x = tf.zeros([2, 0, 0])
    return tf.Session().run(
        [la.inv(x), la.det(x), la.cholesky(x), la.solve(x, tf.zeros([2, 0, 1])), la.eigvalsh(x)]
    )


def case_errors():
    singular, rhs = [[1.0, 2.0], [2.0, 4.0]], [[1.0], [1.0]]
    return [
        fails(la.inv, singular),
        fails(la.inv, [[np.nan]]),
        fails(la.solve, singular, rhs),
        fails(la.triangular_solve, [[1.0, 2.0], [2.0, 0.0]], rhs),
        fails(la.cholesky, [[1.0, 2.0], [2.0, 1.0]]),
        fails(la.lu, singular),
        fails(la.det, [[1.0, 2.0]]),
        fails(la.solve, singular, [[1.0]]),
        raises(la.inv, tf.zeros([2, 3])),
        raises(la.cholesky, tf.zeros([2])),
        raises(la.inv, tf.zeros([2, 2], tf.int32)),
        raises(tf.norm, singular, "fro"),
        raises(tf.norm, singular, 3, (0, 1)),
        raises(tf.eye, 2.5),
    ]


def case_nan_in_cholesky_and_determinants():
    x = tf.placeholder(tf.float32)
    return tf.Session().run([la.cholesky(x), la.det(x), *la.slogdet(x)], {x: [[[np.nan]], [[4.0]]]})
