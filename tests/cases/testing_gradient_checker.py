"""The Jacobians of tf.test.compute_gradient."""

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance
from tensorflow.python.ops import gradient_checker_v2

REFERENCE = "tf1"


def case_rows_are_inputs_and_columns_are_outputs():
    x, scale = tf.placeholder(tf.float64, [2]), tf.placeholder(tf.float64, [3, 1])
    with tf.Session():
        feed = {scale: [[1], [2], [3]]}
        return tf.test.compute_gradient(
            x, [2], x * x * scale, [3, 2], np.array([1.0, 5.0]), extra_feed_dict=feed
        )


def case_several_inputs_from_seeded_points():
    a, b = tf.constant([1.0, 2.0], tf.float64), tf.constant(3.0, tf.float64)
    np.random.seed(0)
    with tf.Session():
        return tf.test.compute_gradient([a, b], [[2], []], a * a * b, [2])


def case_complex_numbers_take_two_rows():
    x = tf.constant([1 + 2j], tf.complex128)
    with tf.Session():
        return tf.test.compute_gradient(x, [1], x * x, [1], np.array([1 + 2j]))


def case_sparse_gradients():
    x = tf.constant([[1.0], [2.0], [3.0]], tf.float64)
    with tf.Session():
        return tf.test.compute_gradient(x, [3, 1], tf.gather(x, [2, 0, 2]), [3, 1])


@tolerance(1e-6)  # Differences lose half the digits.
def case_error_finds_a_wrong_gradient():
    x = tf.constant([3.0], tf.float64)
    with tf.Session():
        errors = [
            tf.test.compute_gradient_error(x, [1], y, [1], np.array([3.0]))
            for y in (x * x, x * tf.stop_gradient(x))
        ]
        return errors, raises(tf.test.compute_gradient, x, [1], x * x, [1], np.ones(2))


def case_function_form():
    with tf.Session():
        points = [np.array([1.0, 2.0]), np.array([[3.0], [4.0]])]
        return list(gradient_checker_v2.compute_gradient(lambda a, b: a * b, points))
