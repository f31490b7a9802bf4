"""Elementwise functions, casts and complex numbers."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
NAN, INF = np.nan, np.inf


def fed(feed, value, dtype=np.float32):
    """A placeholder with an unknown batch, so that nothing is folded."""
    value = np.array(value, dtype)
    x = tf.placeholder(value.dtype, (None,) + value.shape[1:] if value.ndim else ())
    feed[x] = value
    return x


def run(fetches, feed):
    return tf.Session().run(fetches, feed)


def derivatives(y, xs):
    return [g for g in tf.gradients(y, xs) if g is not None]


def case_unary_values_and_gradients():
    feed = {}
    x = fed(feed, [0.25, 0.75], np.float64)
    names = """abs negative sign square sqrt rsqrt reciprocal exp expm1 log log1p sin cos tan sinh cosh tanh asin
    acos atan asinh atanh sigmoid log_sigmoid floor ceil rint round erf erfc lgamma digamma bessel_i0 bessel_i0e
    bessel_i1 bessel_i1e reciprocal_no_nan""".split()
    ys = {name: getattr(tf.math, name)(x) for name in names}
    ys["acosh"] = tf.acosh(x + 1)
    return run({name: (y, derivatives(y, x)) for name, y in ys.items()}, feed)


def case_gradient_ops_to_the_third_order():
    feed, results = {}, {}
    x = fed(feed, [0.25, 1.5], np.float64)
    for function in (tf.tanh, tf.sigmoid, tf.sqrt, tf.rsqrt, tf.reciprocal):
        (first,) = tf.gradients(function(x), x)
        (second,) = tf.gradients(first, x)
        results[first.op.type] = second, tf.gradients(second, x)
    return run(results, feed)


def case_binary_values_and_broadcast_gradients():
    feed = {}
    x, y = fed(feed, [[0.5, 2.0], [3.0, 0.0]], np.float64), fed(feed, [2.0, 0.75], np.float64)
    names = """add subtract multiply divide truediv realdiv div floordiv floormod pow maximum minimum
    squared_difference div_no_nan""".split()
    zs = {name: getattr(tf, name)(x, y) for name in names}
    zs.update({name: getattr(tf.math, name)(x, y) for name in ("xlogy", "xdivy", "multiply_no_nan")})
    zs["atan2"] = tf.atan2(x, x + y)  # TensorFlow 1.15 cannot differentiate it across a broadcast.
    return run({name: (z, derivatives(z, [x, y])) for name, z in zs.items()}, feed)


def case_zeros_and_nan():
    feed = {}
    x, y = fed(feed, [0.0, NAN, 1.0, INF]), fed(feed, [0.0, 0.0, NAN, 0.0])
    m = tf.math
    pairs = [f(x, y) for f in (m.maximum, m.minimum, m.divide_no_nan, m.multiply_no_nan, m.xlogy, m.xdivy)]
    singles = [f(x) for f in (m.sign, m.is_nan, m.is_inf, m.is_finite, m.sigmoid)]
    at_zero = [tf.gradients(f(y[:1]), y) for f in (tf.abs, tf.sqrt, m.bessel_i1e, lambda v: v**2)]
    return run((pairs, singles, at_zero, tf.sigmoid(-x * 200)), feed)


def case_division_and_rounding():
    feed = {}
    i, j = fed(feed, [7, -7, 7, -7], np.int32), fed(feed, [2, 2, -2, -2], np.int32)
    x, y = fed(feed, [1.0, -7.5, 2.5, -0.5]), fed(feed, [0.1, 2.0, -2.0, 3.0])
    functions = tf.div, tf.divide, tf.floordiv, tf.mod, tf.truncatediv, tf.truncatemod
    return run(([f(i, j) for f in functions], [f(x, y) for f in functions], tf.round(x), tf.round(i)), feed)


def case_powers():
    feed = {}
    x, i, n = fed(feed, [-1.5, 0.0, 2.0]), fed(feed, [3, -1, 0], np.int64), fed(feed, [70, 65, 0], np.int64)
    return run(([x**e for e in (0, 1, 2, 3, 7, -1, -2, 0.5, 20)], i**3, i**n, tf.pow(2.0, x)), feed)


def case_integer_errors():
    feed = {}
    i, j = fed(feed, [1, 2], np.int32), fed(feed, [1, 0], np.int32)
    faulty = [tf.div(i, j), i // j, i % j, tf.truncatediv(i, j), tf.truncatemod(i, j), i ** (j - 1)]
    return [raises(run, z, feed) for z in faulty], raises(tf.sqrt, i), raises(tf.add, i, tf.constant(1.0))


def case_comparisons_logic_and_strings():
    feed = {}
    x, s = fed(feed, [1.0, 2.0, NAN]), fed(feed, [b"a", b"b\0"], object)
    compared = [
        f(x, 2.0) for f in (tf.equal, tf.not_equal, tf.less, tf.less_equal, tf.greater, tf.greater_equal)
    ]
    logic = [f(x > 1, x < 3) for f in (tf.logical_and, tf.logical_or, tf.logical_xor)], tf.logical_not(x > 1)
    strings = tf.add(s, "!"), tf.add(s[0], s[1]), tf.equal(s, "a"), tf.not_equal(s, s), tf.count_nonzero(s)
    return run((compared, logic, strings), feed)


def case_bitwise():
    feed, b = {}, tf.bitwise
    results = []
    for dtype in (np.int8, np.uint16, np.int64):
        x, y = fed(feed, np.array([5, -3, 100]).astype(dtype), dtype), fed(feed, [1, 2, 7], dtype)
        functions = b.bitwise_and, b.bitwise_or, b.bitwise_xor, b.left_shift, b.right_shift
        results.append([f(x, y) for f in functions] + [b.invert(x), tf.raw_ops.PopulationCount(x=x)])
    return run(results, feed)


def case_casts():
    feed = {}
    x, i = fed(feed, [-1.7, 0.0, 1.007, 300.9]), fed(feed, [-200, 5, 70000], np.int32)
    cast = [tf.cast(x, t) for t in (tf.int32, tf.int64, tf.uint8, tf.bool, tf.float16, tf.complex64)]
    saturated = [tf.saturate_cast(v, t) for v in (x, i) for t in (tf.uint8, tf.int16)]
    unfit = tf.to_int32(fed(feed, [NAN, INF, 3e9]))
    rounded = tf.to_float(tf.to_bfloat16(x))
    text = raises(run, tf.cast(x, tf.string), feed)
    values = run(
        (cast, saturated, unfit, rounded, tf.cast(i, tf.int8), tf.gradients(tf.to_double(x), x)), feed
    )
    return values, text, tf.cast(x, tf.float32) is x


def case_complex_numbers():
    feed = {}
    x, y = fed(feed, [1.0, -2.0], np.float64), fed(feed, [0.5, 3.0], np.float64)
    z = tf.complex(x, y)
    parts = [f(z) for f in (tf.real, tf.imag, tf.angle, tf.abs)]
    functions = tf.conj, tf.sign, tf.tanh, tf.sqrt, tf.exp, tf.square, lambda v: v * v / (v + 1)
    parts += [tf.imag(f(z)) for f in functions if f is not tf.sign] + [tf.real(tf.sign(z) + z)]
    return run([(part, tf.gradients(part, [x, y])) for part in parts], feed)


def case_special_functions():
    feed = {}
    a, x = fed(feed, [1.0, 2.0, 3.0], np.float64), fed(feed, [0.25, 0.5, 0.75], np.float64)
    ys = [tf.igamma(a, x), tf.igammac(a, x), tf.zeta(a + 1, x), tf.polygamma(a, x), tf.betainc(a, a + 1, x)]
    ys += [tf.lbeta(x), tf.math.polyval([a, a, a], x)]
    p, q = fed(feed, [0.0, 1.0, -1.0, 0.5]), fed(feed, [1.0, 0.0, 1.0, 2.0])
    edges = tf.igamma(p, q), tf.igammac(p, q), tf.digamma(p), tf.zeta(p, q), tf.betainc(p, q, q)
    return run(([(y, tf.gradients(y, x)) for y in ys], tf.gradients(ys[0], a), edges), feed)


def case_sums_of_lists():
    feed = {}
    x = fed(feed, [[1.0, 2.0]])
    rows = tf.IndexedSlices(x, tf.constant([1]), tf.constant([2, 2]))
    total = tf.accumulate_n([x, x, x * x], shape=[1, 2])
    values = (
        total,
        tf.gradients(total, x),
        tf.add_n([rows, rows]),
        tf.add_n([rows]),
        tf.scalar_mul(2, rows).values,
    )
    errors = (
        raises(tf.add_n, []),
        raises(tf.add_n, [x, tf.ones([3])]),
        raises(tf.accumulate_n, [x, x], shape=[3]),
        raises(tf.accumulate_n, [x, x], tensor_dtype=tf.int32),
        raises(tf.scalar_mul, [1.0, 2.0], x),
    )
    return run(values, feed), total.op.type, total.shape.as_list(), errors
