"""Seeded properties of the random, linear algebra and sparse ops."""

import numpy as np
import pytest

import tfcompat as tf


@pytest.fixture
def sess():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


@pytest.mark.parametrize("seed", range(4))
def test_sparse_ops_agree_with_dense_ones(sess, seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 6, 2)
    a, b = rng.normal(size=(2, rows, columns)) * (rng.random((2, rows, columns)) < 0.4)
    x, y, dense = tf.sparse.from_dense(a), tf.sparse.from_dense(b), tf.sparse.to_dense
    pairs = [
        (dense(tf.sparse.add(x, y)), a + b),
        (dense(tf.sparse.maximum(x, y)), np.maximum(a, b)),
        (dense(tf.sparse.transpose(x)), a.T),
        (dense(tf.sparse.concat(1, [x, y])), np.hstack([a, b])),
        (dense(tf.sparse.reshape(x, [-1, rows])), a.reshape(-1, rows)),
        (tf.sparse.matmul(x, b, adjoint_b=True), a @ b.T),
        (tf.sparse.reduce_sum(x, 0), a.sum(0)),
    ]
    for got, (_, wanted) in zip(sess.run([made for made, _ in pairs]), pairs, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-12)


@pytest.mark.parametrize("draw", [tf.random_uniform, tf.random_normal, tf.truncated_normal])
def test_a_longer_draw_starts_with_the_shorter_one(sess, draw):
    short, long = sess.run([draw([size], seed=5) for size in (1001, 70000)])
    np.testing.assert_allclose(short, long[:1001], atol=1e-6)


def test_categorical_draws_do_not_depend_on_how_many_follow(sess):
    logits = np.random.default_rng(0).normal(size=(1, 2000))
    few, many = sess.run([tf.multinomial(logits, count, seed=1) for count in (10, 1000)])
    np.testing.assert_array_equal(few, many[:, :10])


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (lambda x: tf.svd(x, full_matrices=True)[1], (3, 2)),
        (lambda x: tf.linalg.inv(x, adjoint=True), (3, 3)),
    ],
)
def test_gradients_match_finite_differences(sess, function, shape):
    value, direction = np.random.default_rng(0).normal(size=(2, *shape))
    x = tf.placeholder(tf.float64, shape)
    y = tf.reduce_sum(function(x) ** 2 * np.arange(9.0).reshape(3, 3) ** 2)
    slope = (sess.run(y, {x: value + 1e-6 * direction}) - sess.run(y, {x: value - 1e-6 * direction})) / 2e-6
    assert np.sum(sess.run(tf.gradients(y, x)[0], {x: value}) * direction) == pytest.approx(slope, 1e-5)
