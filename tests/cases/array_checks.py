"""Assertions, printing and calls to Python."""

import os

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"

# x has shape [?, 2] and u an unknown rank. Both are fed [[0, 1]].
CHECKS = """
tf.assert_equal(x, u); tf.assert_equal(x, 1.0); tf.assert_equal([1, 2], [1, 3]); tf.assert_none_equal(x, 2.0)
tf.assert_less(x, 1.0); tf.assert_less_equal(x, 1.0); tf.assert_greater(x, 0.0); tf.assert_greater_equal(x, 0.0)
tf.assert_positive(x); tf.assert_positive([0]); tf.assert_non_negative(x); tf.assert_negative(x - 2)
tf.assert_non_positive(x); tf.assert_near(x, u + 1e-7); tf.assert_near(x, u + 1e-3); tf.assert_near(x, 0.0, atol=2)
tf.assert_rank(x, 2); tf.assert_rank(x, 1); tf.assert_rank(u, 1); tf.assert_rank(x, [2]); tf.assert_rank(x, 2.0)
tf.assert_rank_at_least(u, 1); tf.assert_rank_at_least(x, 3); tf.assert_rank_in(u, [0, 2]); tf.assert_rank_in(u, [1])
tf.assert_integer(x); tf.assert_integer([1]); tf.assert_type(x, tf.int32); tf.assert_scalar(x)
tf.assert_same_float_dtype([x], tf.float64); tf.assert_proper_iterable(x); tf.verify_tensor_all_finite(1 / x, 'm')
tf.debugging.assert_shapes([(x, ('N', 2)), (u, ('N', 'M'))]); tf.debugging.assert_shapes([(x, ('N', 'N'))])
tf.debugging.assert_shapes([(x, ('N', 3))]); tf.debugging.assert_shapes([(u, (..., 2)), (1.0, (1,))])
tf.debugging.assert_shapes([(u, ('N',))]); tf.debugging.assert_shapes([(u, (None, 3))])
"""


def outcome(row, names, session):
    stage = "building"
    try:
        check = eval(row, names)
        stage = "running"
        session.run(check, {names["x"]: [[0, 1]], names["u"]: [[0, 1]]})
    except Exception as error:
        return "%s while %s" % (type(error).__name__, stage)
    return "holds"


def case_assertions():
    names = {"tf": tf, "x": tf.placeholder(tf.float32, [None, 2]), "u": tf.placeholder(tf.float32)}
    rows, session = (
        [row.strip() for line in CHECKS.strip().splitlines() for row in line.split(";")],
        tf.Session(),
    )
    return {row: outcome(row, names, session) for row in rows}


def failure_text(check, feed):
    try:
        tf.Session().run(check, feed)
    except tf.errors.InvalidArgumentError as error:
        return error.message.split("assertion failed: ")[1].splitlines()[0]


def case_what_a_failed_assert_shows():
    x = tf.placeholder(tf.float32, [None, 3])
    data = ['{a}\n"', x, x[0] > 0, tf.ones([2, 2, 2], tf.int64), np.float64(1 / 3), tf.ones([0])]
    feed = {x: np.arange(6).reshape(2, 3) / 3}
    return [failure_text(tf.Assert(x[0, 0] > 0, data, count), feed) for count in (None, 4, -1)]


def case_order_tests():
    tests = tf.is_non_decreasing, tf.is_strictly_increasing
    return tf.Session().run([test(x) for test in tests for x in ([1, 1, 2], [[1.0], [2.0]], [2, 1], [3])])


def case_checking_every_tensor():
    x = tf.placeholder(tf.float32, [])
    tf.identity(1 / x)
    check, session = tf.add_check_numerics_ops(), tf.Session()
    return session.run(check, {x: 1}), raises(session.run, check, {x: 0})


def case_print_passes_values_and_gradients_on():
    x = tf.constant([1.0, 2.0])
    y, session = tf.Print(x, [x, "text"], "x is ", first_n=1), tf.Session()
    return [session.run([y, tf.gradients(y * y, x)]) for _ in range(2)]


def case_print_to_a_file():
    x, path = tf.reshape(tf.range(24.0) / 3, [2, 3, 4]), os.path.abspath("printed.txt")
    options, session = {"output_stream": "file://" + path}, tf.Session()
    session.run(tf.print("{} %s", x, None, summarize=1, sep="|", **options))
    session.run(tf.print([x[0, 0], {"k": x[0, 0, 1], "b": tf.constant(["c"])}], end="!", **options))
    session.run(tf.print(tf.constant("alone"), **options))
    session.run(tf.print(tf.SparseTensor([[0]], [1], [2]), **options))
    with open(path) as file:
        return file.read(), raises(tf.print, 1, output_stream="screen"), raises(tf.print, 1, flush=True)


def case_py_func_values():
    x, kept = tf.constant([1, 2]), np.zeros(2)

    def change(a):
        a += 1
        return a

    return tf.Session().run(
        [
            tf.numpy_function(change, [x + 0], tf.int32),
            x,
            tf.py_func(lambda: kept, [], tf.float64),
            tf.py_func(
                lambda a, b: (type(a).__name__, [b.decode(), "é"]),
                [1.0, "b"],
                [tf.string] * 2,
                stateful=False,
            ),
            tf.py_func(lambda: None, [], []),
        ]
    )


def case_py_func_results_that_do_not_fit():
    functions = [lambda: 1.0, lambda: [1, 2], lambda: None, lambda: {}]
    return [raises(tf.Session().run, tf.py_func(function, [], tf.int64)) for function in functions]
