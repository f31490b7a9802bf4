"""What recorded cases cannot show about optimizers: how steps compile, eager mode and random inputs."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

import tfcompat
from tfcompat.runtime import policy

OPTIMIZERS = {
    "descent": lambda: tf.train.GradientDescentOptimizer(0.1),
    "adam": lambda: tf.train.AdamOptimizer(0.1),
    "adagrad": lambda: tf.train.AdagradOptimizer(0.1),
    "lazy_adam": lambda: tf.contrib.opt.LazyAdamOptimizer(0.1),
    "momentum_w": lambda: tf.contrib.opt.MomentumWOptimizer(0.1, 0.1, 0.5),
}


@pytest.fixture(autouse=True)
def compiled_in_a_new_graph(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "always")
    with tf.Graph().as_default():
        yield


def sparse_step(name, start, resource=False):
    table = tf.Variable(start, use_resource=resource)
    rows, ids = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.int32, [None])
    step = OPTIMIZERS[name]().apply_gradients([(tf.IndexedSlices(rows, ids), table)])
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess, step, table, rows, ids


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_sparse_step_is_one_compiled_function_and_agrees_with_eager_mode(name):
    """Eager mode sums repeated ids with Unique, so it checks the fixed-shape route independently."""
    random = np.random.default_rng(0)
    start = random.normal(size=(5, 2)).astype(np.float32)
    batches = [(random.normal(size=(7, 2)).astype(np.float32), random.integers(5, size=7)) for _ in range(10)]
    sess, step, table, rows, ids = sparse_step(name, start)
    for values, picked in batches:
        sess.run(step, {rows: values, ids: picked})
    (segment,) = tfcompat.explain(sess, step, {rows: values, ids: picked}).segments
    assert (segment.kind, segment.compilations) == ("compiled", 1)
    with context.eager_mode():
        variable, optimizer = tf.Variable(start), OPTIMIZERS[name]()
        for values, picked in batches:
            optimizer.apply_gradients(
                [(tf.IndexedSlices(tf.constant(values), tf.constant(picked)), variable)]
            )
        expected = variable.numpy()
    np.testing.assert_allclose(sess.run(table), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("resource", [False, True])
@pytest.mark.parametrize("name", ["adagrad", "lazy_adam"])
def test_an_id_out_of_range_changes_nothing(name, resource):
    sess, step, _, rows, ids = sparse_step(name, np.ones((3, 2), np.float32), resource)
    before = sess.run(tf.global_variables())
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"= 3 is not in \[0, 3\)"):
        sess.run(step, {rows: np.ones((3, 2)), ids: [0, 3, 0]})
    np.testing.assert_equal(sess.run(tf.global_variables()), before)


def test_eager_schedules_are_called_at_each_step():
    with context.eager_mode():
        w, count = tf.Variable(0.0), tf.Variable(0, dtype=tf.int64)
        halving, steps = (
            tf.train.exponential_decay(1.0, count, 1, 0.5),
            tf.train.piecewise_constant(count, [1], [7, 8]),
        )
        optimizer, average = (
            tf.train.GradientDescentOptimizer(halving),
            tf.train.ExponentialMovingAverage(0.5),
        )
        for _ in range(3):
            optimizer.apply_gradients([(-1.0, w)], count)
            average.apply([w])
        assert (w.numpy(), count.numpy(), steps().numpy(), average.average(w).numpy()) == (1.75, 3, 8, 1.5)


def test_a_callable_loss_trains_in_a_session():
    w, sess = tf.Variable(1.0, use_resource=True), tf.Session()
    step = tf.train.GradientDescentOptimizer(0.25).minimize(lambda: w * w)
    sess.run(w.initializer)
    sess.run(step)
    assert sess.run(w) == 0.5


def test_scipy_optimises_resource_variables():
    w, sess = tf.Variable(np.zeros(2), use_resource=True), tf.Session()
    solver = tf.contrib.opt.ScipyOptimizerInterface(tf.reduce_sum((w - [3.0, -1.0]) ** 2))
    sess.run(w.initializer)
    solver.minimize(sess)
    np.testing.assert_allclose(sess.run(w), [3.0, -1.0], rtol=1e-6)


def test_several_synchronous_replicas_are_refused():
    with pytest.raises(NotImplementedError, match="more than one replica"):
        tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(0.1), 2)
