"""When a step is compiled, and what the user is told about it."""

import numpy as np
import pytest
import tensorflow as tf
from programs import output, run

import tfcompat
from tfcompat.runtime import notices, policy, unrolling, xla


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    """The functions that have been compiled."""
    functions, compile_function = [], xla.compile_function
    monkeypatch.setattr(xla, "compile_function", lambda *args: functions.append(1) or compile_function(*args))
    monkeypatch.setattr(policy, "compile_mode", "auto")
    with tf.Graph().as_default():
        yield functions


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def test_changing_lengths_compile_each_loop_once_and_train_as_the_interpreter_does(compiled, monkeypatch):
    tf.set_random_seed(1)
    x, lengths = tf.placeholder(tf.float32, [2, None, 3]), tf.placeholder(tf.int32, [2])
    cell = tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.BasicRNNCell(4), output_keep_prob=0.8)
    outputs, last = tf.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
    loss = tf.reduce_mean(tf.square(outputs - 1)) + tf.reduce_mean(last)
    fetches = [outputs, loss, tf.train.GradientDescentOptimizer(0.1).minimize(loss)]
    random = np.random.RandomState(0)
    feeds = [
        {x: random.randn(2, n, 3), lengths: random.randint(n + 1, size=2)}
        for n in [3, 9, 4, 12, 1, 64, 7, 30, 2, 70, 5]
    ] + [{x: np.ones([2, 6, 3]), lengths: [0, 0]}]
    sess = start()
    padded = [sess.run(fetches, feed)[:2] for feed in feeds]
    assert len(compiled) == 2

    monkeypatch.setattr(policy, "compile_mode", "never")
    sess = start()
    for feed, results in zip(feeds, padded):
        for ours, plain in zip(results, sess.run(fetches, feed)):
            np.testing.assert_allclose(ours, plain, rtol=1e-4, atol=1e-6)


def test_a_padded_loop_still_checks_its_indices(compiled):
    x, count = tf.placeholder(tf.float32, [1, None]), tf.placeholder(tf.int32, [])
    items = tf.TensorArray(tf.float32, tf.shape(x)[1]).unstack(x[0])
    _, total = tf.while_loop(lambda i, _: i < count, lambda i, s: (i + 1, s + items.read(i)), [0, 0.0])
    sess = tf.Session()
    assert [sess.run(total, {x: np.ones([1, n]), count: n}) for n in range(1, 6)] == [1, 2, 3, 4, 5]
    assert len(compiled) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"index = 6 is not in \[0, 6\)"):
        sess.run(total, {x: np.ones([1, 6]), count: 7})


def test_a_graph_that_keeps_growing_stops_compiling_and_keeps_few_plans(compiled):
    x, sess = tf.placeholder(tf.float32, [1, 2, 2, 1]), tf.Session()
    feed = {x: np.ones([1, 2, 2, 1])}
    features = tf.nn.conv2d(x, tf.ones([2, 2, 1, 1]), 1, "VALID")
    assert [sess.run(tf.reduce_sum(features + n), feed) for n in range(40)] == list(range(4, 44))
    assert len(compiled) == policy.GROWTHS
    assert len(sess._programs) == policy.GROWTHS + policy.GROWN_KEPT


def test_recompiling_is_reported_once_with_the_tensor(capsys, monkeypatch):
    monkeypatch.setattr(notices, "MANY_COMPILATIONS", 2)
    steady, x = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [1, None, 2, 1], "picture")
    y, sess = tf.nn.conv2d(x, tf.ones([2, 2, 1, 1]), 1, "VALID") * steady, tf.Session()
    for height in [2, 3, 4] * 201:  # Often enough for each to be worth compiling.
        sess.run(y, {steady: 1, x: np.ones([1, height, 2, 1])})
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "keeps changing" in line]
    assert "'picture:0'" in line and "test_compiling.py" in line and "[1,2,2,1]" in line.replace(" ", "")


def test_a_slow_compilation_says_so(capsys, monkeypatch):
    monkeypatch.setattr(notices, "SLOW_SECONDS", 0)
    tf.Session().run(tf.nn.conv2d(tf.ones([1, 2, 2, 1]), tf.ones([2, 2, 1, 1]), 1, "VALID", name="mine"))
    assert "still compiling 1 ops, up to 'mine'" in capsys.readouterr().err


@pytest.mark.parametrize("shares", [True, False])
def test_fusion_is_cut_in_an_unrolled_recurrence_but_not_in_a_residual_network(shares, monkeypatch):
    monkeypatch.setattr(unrolling, "_LONG_CHAIN", 12)
    state, sess = tf.placeholder_with_default(tf.ones([1, 2]), [1, 2]), tf.Session()
    weight, expected = tf.constant([[0.1, 0], [0, 0.1]]), np.ones([1, 2])
    feed = {state: expected}
    for _ in range(12):
        state += tf.matmul(state, weight if shares else weight * 1)
    np.testing.assert_allclose(sess.run(state, feed), expected * 1.1**12, rtol=1e-5)
    (segment,) = tfcompat.explain(sess, state, feed).segments
    assert ("optimization_barrier" in segment.lower("cpu").as_text()) == shares


CACHED = """
import jax, tensorflow as tf
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event.split("/")[-1]))
v = tf.Variable(1.0)
step = tf.train.GradientDescentOptimizer(0.25).minimize(v * v)
with tf.Session() as sess:
    sess.run(v.initializer), sess.run(step)
    print(sess.run(v), "cache_hits" in events)
"""


def test_a_second_launch_compiles_nothing(tmp_path):
    variables = {"TFCOMPAT_CACHE_DIR": str(tmp_path), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    launches = [run(*options, "-c", CACHED, **variables) for options in ([], [], ["--no-cache"])]
    assert list(map(output, launches)) == ["0.5 False", "0.5 True", "0.5 False"]
    assert "tfcompat" not in launches[1].stderr and "cpu_aot" not in launches[1].stderr


def test_a_repeated_run_notices_what_has_changed():
    with tf.Graph().as_default(), tf.Session() as sess:
        x, v = tf.placeholder(tf.float32, [None]), tf.Variable([2.0], validate_shape=False)
        with tf.control_dependencies([tf.assert_positive(x)]):
            y = tf.reduce_sum(tf.identity(x)) * v
        sess.run(v.initializer)
        for size in [2] * 5 + [3] * 5 + [2]:
            assert sess.run(y, {x: np.ones(size)}).tolist() == [2.0 * size]
        assert tfcompat.explain(sess, y, {x: [1, 1]}).segments[-1].calls > 2
        with pytest.raises(tf.errors.InvalidArgumentError):
            sess.run(y, {x: [1, -1]})
        with pytest.raises(ValueError, match="Cannot feed"):
            sess.run(y, {x: [[1, 1]]})
        sess.run(tf.assign(v, [1.0, 3.0], validate_shape=False))
        assert sess.run(y, {x: [1, 1]}).tolist() == [2.0, 6.0]


def test_a_convolution_is_not_compiled_for_each_length():
    with tf.Graph().as_default(), tf.Session() as sess:
        x, w = tf.placeholder(tf.float32, [2, None, 3]), tf.Variable(tf.ones([2, 3, 4]))
        grad = tf.gradients(tf.nn.conv1d(x, w, 1, "VALID"), w)[0]
        sess.run(w.initializer)
        for length in range(3, 12):
            assert (sess.run(grad, {x: np.ones([2, length, 3])}) == 2 * (length - 1)).all()
        assert tfcompat.explain(sess, grad, {x: np.ones([2, 3, 3])}).segments[-1].compilations == 0
