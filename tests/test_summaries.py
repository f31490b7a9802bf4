"""What recorded cases cannot show about summaries: how steps are compiled, and what survives an exit."""

import numpy as np
import programs
import pytest
import tensorflow as tf
from programs import complaints
from tensorflow.python.ops import summary_ops_v2

import tfcompat


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tfcompat.runtime.policy.compile_mode", "always")
    tf.reset_default_graph()


def logged(folder):
    paths = sorted(tf.gfile.Glob(f"{folder}/events.*"))
    return [(e.step, v) for path in paths for e in tf.train.summary_iterator(path) for v in e.summary.value]


def training_step(summary, use_resource):
    x = tf.placeholder(tf.float32, [None, 3])
    with tf.variable_scope("", use_resource=use_resource):
        step = tf.train.get_or_create_global_step()
        hidden = tf.nn.relu(tf.layers.batch_normalization(tf.layers.dense(x, 4), training=True))
        loss = tf.reduce_mean(tf.square(tf.layers.dense(hidden, 1) - 1))
    rate = tf.train.exponential_decay(0.1, step, 10, 0.5)
    optimizer = tf.train.AdamOptimizer(rate)
    pairs = optimizer.compute_gradients(loss)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        train = optimizer.apply_gradients(pairs, step)
    for name, value in {
        "loss": loss,
        "rate": rate,
        "step": step,
        "zeros": tf.nn.zero_fraction(hidden),
    }.items():
        summary.scalar(name, value)
    summary.histogram("hidden", hidden)
    summary.image("input", tf.reshape(x, [-1, 1, 3, 1]))
    for gradient, _ in pairs:
        summary.histogram("gradient", gradient)
    for variable in tf.global_variables():
        summary.histogram(variable.op.name, variable)
    return train, loss, {x: np.arange(6).reshape(2, 3)}


def compiled_calls(sess, fetches, feed):
    return [s.calls for s in tfcompat.explain(sess, fetches, feed).segments if s.kind == "compiled"]


@pytest.mark.parametrize("use_resource", [False, True])
def test_merged_summaries_leave_the_step_in_one_compiled_call(use_resource):
    train, loss, feed = training_step(tf.summary, use_resource)
    fetches = [train, loss, tf.summary.merge_all()]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(3):
            kernel = sess.run(tf.trainable_variables()[0])
            _, value, summary = sess.run(fetches, feed)
            values = {v.tag: v for v in tf.Summary.FromString(summary).value}
            assert (values["step"].simple_value, values["loss"].simple_value) == (step, value)
            assert values["dense/kernel_1"].histo.max == kernel.max()
        assert compiled_calls(sess, fetches, feed) == [3], tfcompat.explain(sess, fetches, feed)


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("every", [None, 2])
def test_writing_ops_leave_the_step_in_one_compiled_call(every, use_resource):
    summary = tf.contrib.summary
    writer = summary.create_file_writer("logs")
    with tf.variable_scope("", use_resource=use_resource):
        when = (
            summary.record_summaries_every_n_global_steps(every)
            if every
            else summary.always_record_summaries()
        )
    with writer.as_default(), when:
        train, _, feed = training_step(summary, use_resource)
    fetches = [train, summary.all_summary_ops(), writer.flush()]
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), writer.init()])
        for _ in range(3):
            sess.run(fetches, feed)
        steps = [(step, v.simple_value) for step, v in logged("logs") if v.tag == "step"]
        assert steps == [(n, n) for n in range(0, 3, every or 1)]
        assert compiled_calls(sess, fetches, feed) == [3], tfcompat.explain(sess, fetches, feed)


def test_reopening_within_a_second_loses_nothing():
    writer = tf.summary.FileWriter("logs")
    for step in range(3):
        writer.add_summary(tf.Summary(value=[{"tag": "a", "simple_value": step}]), step)
        writer.close()
        writer.reopen()
    assert [step for step, _ in logged("logs")] == [0, 1, 2]


UNCLOSED = """
import atexit, os, tfcompat as tf
def log(step):
    writer.add_summary(tf.Summary(value=[{"tag": "a"}]), step)
    sess.run(write, {n: step})
atexit.register(log, 2)
writer, n, sess = tf.summary.FileWriter("python"), tf.placeholder(tf.int64, []), tf.Session()
with tf.contrib.summary.create_file_writer("ops").as_default(), tf.contrib.summary.always_record_summaries():
    write = tf.contrib.summary.scalar("a", 1.0, step=n)
sess.run(tf.contrib.summary.summary_writer_initializer_op())
log(1)
raise SystemExit(3)
"""


def test_a_script_that_never_closes_its_writers_ends_and_loses_nothing():
    done = programs.python("-c", UNCLOSED)
    assert (done.returncode, complaints(done)) == (3, "")
    assert [[step for step, _ in logged(folder)] for folder in ("python", "ops")] == [[1, 2], [1, 2]]


def test_closing_a_session_writes_what_its_writers_hold():
    writer = summary_ops_v2.create_file_writer_v2("logs")
    with writer.as_default():
        write = summary_ops_v2.write("a", 1.0, step=4)
    with tf.Session() as sess:
        sess.run(writer.init())
        sess.run(write)
    assert [step for step, _ in logged("logs")] == [4]


def test_other_stores_are_refused_by_name():
    with pytest.raises(tf.errors.UnimplementedError, match=r"(?s)scheme 'gs'.*test_summaries.py"):
        tf.summary.FileWriter("gs://bucket/logs")
    assert tf.gfile.ListDirectory(".") == []
    with pytest.raises(NotImplementedError, match="create_db_writer"):
        tf.contrib.summary.create_db_writer("logs.db")
