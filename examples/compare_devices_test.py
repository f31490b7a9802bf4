"""Checks that a model computes the same on every device.

Run it with pytest. The fixtures `tf_device` and `assert_agree` come from tfcompat's plugin.
"""

import numpy as np
import pytest

import tfcompat as tf

# Readings with a large offset, such as air pressure in pascals.
READINGS = (1000 + np.random.default_rng(0).normal(size=(16, 8))).astype(np.float32)


@pytest.fixture
def session():
    with tf.Graph().as_default(), tf.Session() as session:
        tf.set_random_seed(0)
        yield session


def stable_variance(x):
    return tf.reduce_mean(tf.square(x - tf.reduce_mean(x, 1, keepdims=True)), 1, keepdims=True)


def textbook_variance(x):
    mean = tf.reduce_mean(x, 1, keepdims=True)
    mean_square = tf.reduce_mean(tf.square(x), 1, keepdims=True)
    return tf.subtract(mean_square, tf.square(mean), name="variance")


def model(session, variance):
    x = tf.placeholder(tf.float32, [None, 8])
    loss = tf.reduce_mean(tf.square(tf.layers.dense(variance(x), 1) - 1))
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    session.run(tf.global_variables_initializer())
    return loss, train, {x: READINGS}


def test_it_learns(tf_device, session):
    loss, train, feed = model(session, stable_variance)
    losses = [session.run([loss, train], feed)[0] for _ in range(20)]
    assert losses[-1] < losses[0] / 2


def test_training_agrees_with_double_precision(assert_agree, session):
    loss, train, feed = model(session, stable_variance)
    assert_agree([loss, train], feed, steps=10)


def test_the_textbook_variance_is_caught(session):
    loss, _, feed = model(session, textbook_variance)
    comparison = tf.compare(loss, feed, on=["cpu", "cpu:float64"])
    print(comparison)
    assert not comparison.ok
    assert comparison.first_divergence.name == "variance"
