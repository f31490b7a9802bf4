"""tf.linalg.LinearOperator."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
L = tf.linalg


def numbers(*shape):
    return np.random.RandomState(sum(shape)).uniform(0.5, 1.5, shape)


def full(size=2):
    return L.LinearOperatorFullMatrix(numbers(size, size) + 2 * np.eye(size))


def positive():
    return L.LinearOperatorFullMatrix(
        np.ones((4, 4)) + np.eye(4), is_self_adjoint=True, is_positive_definite=True
    )


def diag(size=4):
    return L.LinearOperatorDiag(numbers(2, size), is_positive_definite=True)


OPERATORS = {
    "full": lambda: full(4),
    "positive": positive,
    "cholesky": lambda: positive().cholesky(),
    "triangle": lambda: L.LinearOperatorLowerTriangular(numbers(2, 4, 4)),
    "diag": diag,
    "identity": lambda: L.LinearOperatorIdentity(4, [2], tf.float64),
    "scaled": lambda: L.LinearOperatorScaledIdentity(4, numbers(2)),
    "householder": lambda: L.LinearOperatorHouseholder(numbers(4)),
    "toeplitz": lambda: L.LinearOperatorToeplitz(np.array([5.0, 1, 2, 0]), np.array([5.0, -1, 3, 1])),
    "adjoint": lambda: full(4).H,
    "inverse": lambda: full(4).inverse(),
    "product": lambda: full(4).matmul(diag()),
    "diag_product": lambda: diag().matmul(diag().inverse().cholesky()),
    "blocks": lambda: L.LinearOperatorBlockDiag([full(3), diag(1)]),
    "kronecker": lambda: L.LinearOperatorKronecker([full(), diag(2)]),
    "update": lambda: L.LinearOperatorLowRankUpdate(diag(), numbers(4, 2), numbers(2), numbers(4, 2) ** 2),
    "symmetric_update": lambda: L.LinearOperatorLowRankUpdate(diag(), numbers(4, 1)),
}


def described(op, x):
    hints = [op.is_non_singular, op.is_self_adjoint, op.is_positive_definite, op.is_square]
    tensors = [
        op.to_dense(),
        op.matmul(x, adjoint=True),
        op.solve(x),
        op.determinant(),
        op.log_abs_determinant(),
        op.trace(),
    ]
    return [type(op).__name__, op.shape.as_list(), hints, [t.shape.as_list() for t in tensors]], tensors


def case_each_kind():
    rows = {name: described(make(), numbers(4, 1)) for name, make in OPERATORS.items()}
    return [row[0] for row in rows.values()], tf.Session().run({name: row[1] for name, row in rows.items()})


def case_circulant():
    one = L.LinearOperatorCirculant(numbers(4).astype("f"), input_output_dtype=tf.complex64)
    two = L.LinearOperatorCirculant2D((numbers(2, 2) + 1j * np.eye(2)).astype("F"))
    x = numbers(4, 2).astype("F")
    rows = [described(op, x) for op in (one, two)]
    return [row[0] for row in rows], tf.Session().run([[row[1] for row in rows], two.convolution_kernel()])


def case_unknown_sizes_and_gradient():
    x = tf.placeholder(tf.float32, [None, None, None])
    op = L.LinearOperatorLowerTriangular(x)
    zeros = L.LinearOperatorZeros(tf.shape(x)[1], 3, is_square=False, is_self_adjoint=False)
    wide = L.LinearOperatorKronecker([L.LinearOperatorFullMatrix(numbers(*s)) for s in [(1, 2), (3, 2)]])
    fetches = [
        op.to_dense(),
        op.batch_shape_tensor(),
        op.solvevec([1.0, 2.0], adjoint=True),
        op.add_to_tensor(x),
    ]
    fetches += [
        tf.gradients(op.log_abs_determinant(), x),
        zeros.matmul(tf.ones([3, 1])),
        wide.to_dense(),
        wide.matvec(numbers(3), adjoint=True),
    ]
    return op.shape.as_list(), tf.Session().run(fetches, {x: numbers(1, 2, 2)})


def case_errors():
    singular = L.LinearOperatorFullMatrix([[1.0, 1.0], [1.0, 1.0]])
    return [
        raises(L.LinearOperatorDiag, 1.0),
        raises(L.LinearOperatorIdentity, -1),
        raises(L.LinearOperatorIdentity, 2.0),
        raises(L.LinearOperatorDiag, [1.0], is_self_adjoint=False),
        raises(full().matmul, np.ones((3, 1))),
        raises(full().matmul, tf.ones((2, 1))),
        raises(full().cholesky),
        raises(L.LinearOperatorFullMatrix(np.ones((2, 3))).determinant),
        raises(lambda: tf.Session().run(singular.assert_non_singular())),
    ]
