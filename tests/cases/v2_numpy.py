"""tf.experimental.numpy. Its switch for tensors cannot be undone, so a test of its own process has that."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf2"
tnp = tf.experimental.numpy
X = np.random.RandomState(0).uniform(0.1, 0.9, (2, 3)).astype(np.float32)
N = np.int32([[4, -6, 0], [9, 2, 3]])
CUBE = np.arange(12.0).reshape(2, 3, 2)
GAPS = [[1.0, np.nan], [3.0, 4.0]]


def plain(value):
    def one(x):
        return x.numpy() if tf.is_tensor(x) else x

    return [one(x) for x in value] if isinstance(value, list | tuple) else one(value)


def each(table):
    """Keys are names of functions; a value lists the arguments of each call."""
    return {
        f"{name} {number}": plain(getattr(tnp, name)(*arguments))
        for names, calls in table.items()
        for name in names.split()
        for number, arguments in enumerate(calls)
    }


def case_elementwise():
    return each(
        {
            "arccos arcsin arcsinh arctan arctanh cos cosh exp exp2 expm1 log log10 log1p log2": [[X]],
            "reciprocal sin sinh sqrt tan tanh rad2deg fix round": [[X]],
            "abs cbrt ceil conj deg2rad floor negative positive sign signbit sinc square": [[N]],
            "bitwise_not logical_not iscomplex isreal isrealobj iscomplexobj": [[N]],
            "isfinite isinf isnan isneginf isposinf": [[[1.0, np.inf, -np.inf, np.nan]]],
            "angle real imag": [[[1 + 2j, -1j]]],
            "add subtract multiply divide maximum minimum less equal": [[X, N], [X, 2.0], [N, 2]],
            "floor_divide mod divmod gcd lcm bitwise_and bitwise_xor logical_or logical_xor power": [[N, 6]],
            "arctan2 hypot logaddexp logaddexp2 nextafter heaviside isclose allclose": [[X - 0.5, X[0]]],
            "around": [[X, 1]],
            "clip": [[N, 0, 3], [X, None, 0.5]],
            "polyval": [[[1.0, 2.0, 3.0], X]],
        }
    )


def case_creating():
    return each(
        {
            "array asarray copy zeros_like ones_like": [[1], [[1, 2.0]], [X]],
            "zeros ones eye identity tri arange diag_indices": [[3]],
            "eye tri": [[2, 3, 1, np.int32]],
            "full": [[(2, 1), 1.5]],
            "full_like": [[N, 2.5]],
            "tril triu diag": [[N, 1]],
            "diag diagflat vander": [[N[0]]],
            "arange": [[1, 2, 0.25], [5, 0, -2], [3, 1]],
            "linspace logspace geomspace": [[1.0, 2.0, 3], [1.0, 2.0, 3, False]],
            "meshgrid ix_": [[[1, 2], [0, 1, 2]]],
        }
    )


def case_arranging():
    return each(
        {
            "ravel flatten squeeze transpose flip fliplr flipud rot90 diff diagonal sort argsort": [[N]],
            "ndim size nonzero where atleast_1d atleast_2d atleast_3d": [[N[0]], [N]],
            "reshape": [[N, -1], [N, (3, 2), "F"]],
            "swapaxes moveaxis": [[CUBE, 0, -1]],
            "concatenate stack hstack vstack dstack": [[[X, N]], [[N[0], N[1]]]],
            "append broadcast_arrays": [[N, N[0]]],
            "split vsplit dsplit": [[CUBE, 2]],
            "hsplit": [[N, [1]]],
            "roll tile repeat expand_dims": [[N, 2]],
            "broadcast_to tile": [[N, (2, 2, 3)]],
            "pad": [[N, [[1, 0], [0, 2]], "reflect"]],
            "take": [[N, [1, 9]], [N, [-1], 1, None, "wrap"]],
            "take_along_axis": [[X, np.int32([[2], [0]]), 1]],
            "compress": [[[False, True], N, 1]],
            "where": [[N, X, 0]],
        }
    )


def case_reducing():
    return each(
        {
            "sum prod all any max min amax ptp argmax argmin cumsum cumprod count_nonzero": [[N], [X, 1]],
            "mean var std average": [[N], [X, 1]],
            "nansum nanprod nanmean": [[GAPS, 0]],
            "average": [[X, 1, X[0], True]],
            "trace": [[CUBE]],
            "dot matmul": [[X, CUBE], [X, N[0]], [X[0], CUBE]],
            "inner outer kron cross array_equal": [[X, N[0]]],
            "vdot tensordot": [[X, N]],
            "einsum": [["ij,kj", X, N]],
        }
    )


def case_gradients_in_a_function():
    @tf.function(input_signature=[tf.TensorSpec([None, 3], tf.float64)])
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tnp.std(tnp.dot(tnp.sinc(x), tnp.ones(3))) + tnp.sum(x**2, dtype=float)
        return y, tape.gradient(y, x)

    return plain(slope(X.astype(np.float64)))


def case_random():
    tnp.random.seed(3)
    draws = tnp.random
    return plain(
        [
            draws.randn(2),
            draws.rand(2, 1),
            draws.uniform(1, 3, (2,)),
            draws.randint(9, size=3),
            draws.poisson(3.0, 2),
        ]
    )
