"""What a run compiles, where it is cut, and what survives a failure."""

import os
import signal
import sys
import threading

import numpy as np
import pytest
import tensorflow as tf

import tfcompat
from tfcompat.runtime import executables, policy


@pytest.fixture(autouse=True)
def fresh_graph(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "auto")
    with tf.Graph().as_default():
        yield


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def kinds(sess, fetches, feed=None):
    return [segment.kind for segment in tfcompat.explain(sess, fetches, feed).segments]


def classifier(width=4):
    """Returns the fetches and the feed of a step with an embedding, dropout, checks and Adam."""
    ids, labels = tf.placeholder(tf.int32, [None, 3]), tf.placeholder(tf.int32, [None])
    features = tf.reduce_mean(tf.nn.embedding_lookup(tf.get_variable("table", [9, width]), ids), 1)
    hidden = tf.nn.dropout(tf.matmul(features, tf.get_variable("w", [width, width])), rate=0.1)
    logits = tf.matmul(tf.tanh(hidden), tf.get_variable("out", [width, 2], use_resource=True))
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    step = tf.train.AdamOptimizer(0.05).minimize(loss, tf.train.get_or_create_global_step())
    return [loss, step], {ids: [[0, 1, 2], [3, 3, 8]], labels: [0, 1]}


def test_a_steady_step_is_one_compiled_call_that_donates_its_state():
    import jax

    (fetches, feed), sess = classifier(), start()
    first = sess.run(fetches, feed)[0]
    before = [cell.buffer for cell in sess._store.cells.values() if cell.buffer is not None]
    compilations = []

    def listener(event, *_, **__):
        compilations.extend([event] * event.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(listener)
    try:
        losses = [sess.run(fetches, feed)[0] for _ in range(99)]
    finally:
        jax.monitoring.unregister_event_duration_listener(listener)

    (segment,) = tfcompat.explain(sess, fetches, feed).segments
    assert (segment.kind, segment.compilations, segment.calls, segment.interpreted) == ("compiled", 1, 100, 0)
    assert not compilations
    assert segment.donated == len(before) == len(tf.global_variables()) + 1  # And dropout's counter.
    assert all(buffer.is_deleted() for buffer in before)
    assert losses[-1] < first / 10


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_a_step_lowers_for_an_accelerator(platform):
    (fetches, feed), image = classifier(), tf.ones([2, 6, 6, 1])
    pooled = tf.nn.max_pool(tf.nn.conv2d(image, tf.get_variable("k", [3, 3, 1, 2]), 1, "SAME"), 2, 2, "SAME")
    fetches.append(tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.scan(tf.multiply, pooled)))
    sess = start()
    sess.run(fetches, feed)
    (segment,) = tfcompat.explain(sess, fetches, feed).segments
    text = segment.lower(platform).as_text()
    assert all(op in text for op in ("dot_general", "convolution", "while", "scatter"))
    assert "callback" not in text
    assert text.count("tf.aliasing_output") + text.count("jax.buffer_donor") == segment.donated


def test_initialisers_and_one_off_runs_are_not_compiled():
    for index in range(5):
        tf.get_variable(f"w{index}", [3, 3])
    fetches = [tf.global_variables_initializer(), tf.constant(2.0) * tf.constant(3.0)]
    sess = tf.Session()
    for fetch in fetches:
        sess.run(fetch)
        assert [segment.compilations for segment in tfcompat.explain(sess, fetch).segments] == [0]


def test_a_last_short_batch_is_interpreted_and_a_common_one_compiled():
    (fetches, feed), sess = classifier(), start()
    short = {key: value[:1] for key, value in feed.items()}
    report = lambda: tfcompat.explain(sess, fetches, feed).segments[0]  # noqa: E731
    sess.run(fetches, feed)
    sess.run(fetches, short)
    assert (report().compilations, report().interpreted) == (1, 1)
    for _ in range(250):
        sess.run(fetches, short)
    assert report().compilations == 2


def test_explain_names_each_cut_with_the_users_line():
    x, w = tf.placeholder(tf.float32, [None]), tf.Variable(1.0)
    middle = tf.py_func(np.sort, [x * w], tf.float32, name="sorter")
    y = tf.reduce_sum(tf.ones([tf.cast(tf.reduce_max(middle * w), tf.int32, name="size")]))
    explanation = tfcompat.explain(start(), y, {x: None})
    assert [segment.kind for segment in explanation.segments] == ["compiled", "host", "compiled", "compiled"]
    text = str(explanation)
    assert f"PyFunc 'sorter' ({__file__}:" in text
    assert "a shape depends on the value of" in text


def test_a_size_computed_from_a_feed_is_part_of_the_key_and_the_feed_is_not(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "always")
    lengths, w = tf.placeholder(tf.int32, [2]), tf.Variable(2.0)
    y = tf.reduce_sum(tf.sequence_mask(lengths, dtype=tf.float32) * w)
    sess = start()
    assert [sess.run(y, {lengths: v}) for v in ([1, 3], [3, 2], [4, 1])] == [8, 10, 10]
    assert [(s.kind, s.compilations) for s in tfcompat.explain(sess, y, {lengths: None}).segments] == [
        ("host", 0),
        ("compiled", 2),
    ]


def test_control_flow_and_its_gradient_stay_in_one_function():
    x, lengths = tf.placeholder(tf.float32, [None, None]), tf.placeholder(tf.int32, [None])
    training, w = tf.placeholder_with_default(False, []), tf.Variable(0.5)
    steps = tf.shape(x)[1]

    def body(t, h, out):
        h = tf.cond(tf.reduce_sum(h) > 0, lambda: tf.tanh(h * w), lambda: h - w) + x[:, t]
        h = tf.cond(training, lambda: tf.nn.dropout(h, rate=0.5), lambda: h)
        return t + 1, h, out.write(t, h)

    goes_on = lambda t, *_: tf.logical_and(t < steps, t < tf.reduce_max(lengths))  # noqa: E731
    out = tf.while_loop(goes_on, body, (0, x[:, 0], tf.TensorArray(tf.float32, steps)))[2].stack()
    step, sess = tf.train.GradientDescentOptimizer(0.1).minimize(out**2), start()
    for longest in (1, 2, 3):  # The first run is interpreted, in case the shape goes on changing.
        sess.run(step, feed := {x: np.ones([2, 3]), lengths: [1, longest], training: True})
    assert [(s.kind, s.compilations, s.calls) for s in tfcompat.explain(sess, step, feed).segments] == [
        ("compiled", 1, 2)
    ]


def test_second_derivative_through_a_loop():
    x = tf.placeholder(tf.float64, [])
    y = tf.foldl(lambda p, k: p * x + k, tf.constant([1.0, 2.0, 3.0], tf.float64), x)  # x^4 + x^2 + 2x + 3
    first = tf.gradients(y, x)
    assert start().run([y, first, tf.gradients(first, x)], {x: 2.0}) == [27.0, [38.0], [50.0]]


def test_a_loss_beside_its_training_op_is_the_loss_before_the_step():
    w = tf.Variable([3.0])
    loss = tf.reduce_sum(w * w)
    train = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    assert start().run([train, loss, w])[1:] == [9.0, [1.5]]


def test_an_error_gives_the_op_the_values_and_the_users_line():
    (fetches, feed), sess = classifier(), start()
    ids = next(iter(feed))
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        sess.run(fetches, feed | {ids: [[0, 1, 2], [3, 77, 8]]})
    message = caught.value.message
    assert "GatherV2 'embedding_lookup': indices[1,1] = 77 is not in [0, 9)" in message
    assert f"built at {__file__}:" in message
    assert "features = tf.reduce_mean(tf.nn.embedding_lookup(" in message


def test_a_failed_step_changes_nothing_and_training_goes_on():
    (fetches, feed), sess = classifier(), start()
    ids, labels = feed
    sess.run(fetches, feed)
    before = sess.run(tf.global_variables())
    for fault in ({ids: [[0, 1, 2], [3, 77, 8]]}, {labels: [0, 5]}, {labels: [0]}):
        with pytest.raises(tf.errors.InvalidArgumentError):
            sess.run(fetches, feed | fault)
        np.testing.assert_equal(sess.run(tf.global_variables()), before)
    sess.run(fetches, feed)
    assert sess.run(tf.train.get_global_step()) == 2


def assert_whole(sess):
    """Every variable can be read, and all belong to the same step."""
    values = {v.op.name: sess.run(v) for v in tf.global_variables()}
    assert values["beta2_power"] == pytest.approx(0.999 ** (values["global_step"] + 1), rel=2e-4)
    return values["global_step"]


def test_ctrl_c_in_a_training_loop_leaves_every_variable_whole():
    (fetches, feed), sess = classifier(width=200), start()
    sess.run(fetches, feed)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for delay in np.random.RandomState(0).uniform(0.001, 0.01, 40):
            timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
            with pytest.raises(KeyboardInterrupt):
                timer.start()
                while True:
                    sess.run(fetches, feed)
            timer.join()
            steps = assert_whole(sess)
    finally:
        signal.signal(signal.SIGINT, handler)
    sess.run(fetches, feed)
    assert assert_whole(sess) == steps + 1


def test_an_interrupt_while_the_state_is_committed_loses_nothing(monkeypatch):
    (fetches, feed), sess = classifier(), start()
    commit, interrupts = executables.Executable._commit, [KeyboardInterrupt(), None, KeyboardInterrupt()]

    def interrupted(*arguments):
        if interrupts and (interrupt := interrupts.pop()):
            raise interrupt
        commit(*arguments)

    monkeypatch.setattr(executables.Executable, "_commit", interrupted)
    for done in (1, 2):  # The first call, and a warm one.
        with pytest.raises(KeyboardInterrupt):
            sess.run(fetches, feed)
        assert assert_whole(sess) == done


def test_a_timeout_ends_an_endless_loop():
    loop = tf.while_loop(lambda i: i >= 0, lambda i: i * 1, [0])
    with pytest.raises(tf.errors.DeadlineExceededError):
        tf.Session().run(loop, options=tf.RunOptions(timeout_in_ms=50))


def python_calls(action):
    count = 0

    def profiler(frame, event, _):
        nonlocal count
        count += 1

    sys.setprofile(profiler)
    try:
        action()
    finally:
        sys.setprofile(None)
    return count


def plan_chain(length):
    with tf.Graph().as_default():
        y = x = tf.placeholder(tf.float32, [None])
        for _ in range(length // 2):
            y = tf.negative(tf.add(y, x))
        fetches, sess = [y, tf.gradients(y, x)[0]], tf.Session()
        assert kinds(sess, fetches, {x: None}) == ["compiled"]
        return sess, fetches, x


def test_a_chain_of_20000_ops_and_its_gradient_plans_and_runs(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "never")
    sess, fetches, x = plan_chain(20_000)
    assert sess.run(fetches, {x: [3.0]}) == [[3.0], [1.0]]


def test_the_work_to_build_and_plan_is_linear():
    plan_chain(10)
    short, long = (python_calls(lambda n=n: plan_chain(n)) for n in (200, 1600))
    assert long < 8.2 * short


@pytest.mark.parametrize("seed", range(12))
def test_compiled_and_interpreted_runs_of_a_random_program_agree(seed, monkeypatch):
    rng = np.random.RandomState(seed)
    x = tf.placeholder(tf.float64, [3])
    variables = [tf.Variable(rng.randn(3), use_resource=kind) for kind in (False, True)]

    def build(values, depth):
        a, b = (values[i] for i in rng.randint(len(values), size=2))
        choice = rng.randint(8 if depth else 5)
        inner = lambda *more: grow([*values, *more], 2, depth - 1)[-1]  # noqa: E731
        if choice == 3:
            counter = tf.Variable(lambda: np.zeros(3), trainable=False)
            return a * tf.stop_gradient(counter.assign_add(np.ones(3)) / 2)
        if choice == 4:
            return a + tf.reshape(tf.py_func(np.cos, [b], tf.float64), [3])
        if choice == 5:
            return tf.cond(a[0] > b[1], inner, inner)
        if choice == 6:
            return tf.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, inner(v) + v), (0, a))[1]
        if choice == 7:
            return tf.map_fn(lambda item: inner(a * item)[0], b)
        return [tf.sin(a) * b, a + tf.tanh(b), a * tf.random_uniform([3], dtype=tf.float64, seed=1)][choice]

    def grow(values, count, depth):
        for _ in range(count):
            values = [*values, build(values, depth)]
        return values

    loss = tf.reduce_sum(tf.sin(grow([x, *map(tf.convert_to_tensor, variables)], 4, 2)))
    fetches = [loss, tf.train.GradientDescentOptimizer(0.1).minimize(loss)]
    feeds, results = rng.randn(2, 3), []
    for mode in ("always", "never"):
        monkeypatch.setattr(policy, "compile_mode", mode)
        sess = start()
        losses = [sess.run(fetches, {x: feed})[0] for feed in feeds]
        results.append(np.concatenate([losses, *sess.run(tf.global_variables())]))
    np.testing.assert_allclose(*results, rtol=1e-9, atol=1e-12)
