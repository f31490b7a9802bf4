"""Writes tests/data/frames: graphs with TensorFlow 1's control flow, and what runs of them gave.

    python tests/record_frames.py    with TensorFlow 1.15

A program returns its runs, each a pair of fetches and feeds. They follow one another in one session.
"""

import gzip
import json
import os
import shutil

import numpy as np
import tensorflow as tf

FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "frames")
PROGRAMS = {}
cells, slim = tf.nn.rnn_cell, tf.contrib.slim


def frozen(program):
    PROGRAMS[program.__name__] = program, True


def with_variables(program):
    PROGRAMS[program.__name__] = program, False


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def sequences():
    x, lengths = tf.placeholder(tf.float32, [None, None, 2], "x"), tf.placeholder(tf.int32, [None], "lengths")
    return x, lengths, {x: data(3, 4, 2), lengths: [3, 1, 0]}


def trained(loss, *feeds):
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    return [([loss, step], feed) for feed in feeds]


def network(training, **batch_norm):
    x = tf.placeholder(tf.float32, [None, 3, 3, 1], "x")
    parameters = dict(batch_norm, is_training=training, decay=0.5)
    y = slim.conv2d(x, 2, 2, normalizer_fn=slim.batch_norm, normalizer_params=parameters)
    y = slim.dropout(slim.flatten(y), 0.7, is_training=training)
    y = slim.fully_connected(
        y, 2, normalizer_fn=slim.batch_norm, normalizer_params=dict(parameters, fused=False)
    )
    return tf.identity(y, "y"), {x: data(4, 3, 3, 1)}


@frozen
def lstm():
    x, lengths, feed = sequences()
    outputs, state = tf.nn.dynamic_rnn(cells.LSTMCell(3), x, lengths, dtype=tf.float32)
    fetches = [tf.identity(outputs, "y"), state.c]
    return [(fetches, feed), (fetches, {x: feed[x], lengths: [4, 2, 4]})]


@frozen
def stacked_gru_with_dropout():
    (x, _, feed), keep = sequences(), tf.placeholder(tf.float32, [], "keep")
    cell = cells.MultiRNNCell([cells.DropoutWrapper(cells.GRUCell(2), keep, keep) for _ in range(2)])
    outputs, state = tf.nn.dynamic_rnn(cell, x, dtype=tf.float32, parallel_iterations=1)  # Masks in order.
    return [([outputs, state[0]], {x: feed[x], keep: value}) for value in (1.0, 0.6, 0.6)]


@frozen
def bidirectional():
    x, lengths, feed = sequences()
    pair = cells.BasicRNNCell(2), cells.BasicRNNCell(2)
    return [([tf.concat(tf.nn.bidirectional_dynamic_rnn(*pair, x, lengths, dtype=tf.float32)[0], 2)], feed)]


@frozen
def functional_loops():
    x = tf.placeholder(tf.float32, [None, 3], "x")
    nested = tf.map_fn(lambda row: tf.scan(lambda a, b: a * 0.5 + b, row), x)
    plain = tf.while_loop(lambda i, a: tf.reduce_sum(a) < 20, lambda i, a: (i + 1, a * a + 1), [0, x])
    never = tf.while_loop(lambda a: tf.size(a) < 0, lambda a: a + 1, [x])
    return [([nested, *plain, never, tf.foldr(lambda a, b: a - 2 * b, x)], {x: data(4, 3)})]


@frozen
def computed_predicates():
    x = tf.placeholder(tf.float32, [3], "x")
    inner = lambda: tf.cond(x[1] > 0, lambda: x * 2, lambda: tf.constant([1.0, 2, 3]))  # noqa: E731
    nested = tf.cond(x[0] > 0, inner, lambda: tf.map_fn(tf.exp, x))
    chosen = tf.case([(x[0] > 0.5, lambda: x[0]), (x[1] > 0.5, lambda: x[1])], lambda: x[2])
    collatz = lambda n, i: (tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), i + 1)  # noqa: E731
    steps = tf.while_loop(lambda n, i: n > 1, collatz, [tf.cast(tf.abs(x[2]), tf.int32), 0])[1]
    with tf.control_dependencies([tf.assert_less(x[2], 100.0, message="too large")]):
        checked = tf.identity(x, "checked")
    return [([nested, chosen, steps, checked], {x: v}) for v in ([1, 1, 6], [1, -1, 7], [-1, 1, 1])]


@frozen
def frozen_network():
    training = tf.placeholder_with_default(False, [], "training")
    y, feed = network(training)
    return [([y], feed), ([y], {training: True, **feed}), ([y], {training: False, **feed})]


@with_variables
def network_training():
    training = tf.placeholder(tf.bool, [], "training")
    y, feed = network(training)
    on, off = {training: True, **feed}, {training: False, **feed}
    return trained(tf.reduce_sum(tf.square(y - 1)), on, on, off) + [([y], off)]


@with_variables
def updates_in_branches():
    training = tf.placeholder(tf.bool, [], "training")
    y, feed = network(training, updates_collections=None)
    on, off = {training: True, **feed}, {training: False, **feed}
    return [([y], on), ([y], off), ([y], on), ([y], off)]


@with_variables
def training_under_a_computed_predicate():
    x = tf.placeholder(tf.float32, [None, 2], "x")
    with tf.variable_scope("", use_resource=True):
        y = tf.layers.batch_normalization(tf.layers.dense(x, 2), momentum=0.5, training=x[0, 0] > 0)
    w, count = tf.Variable(0.5), tf.Variable(0)
    z = tf.cond(x[0, 0] > 0, lambda: tf.cond(x[0, 1] > 0, lambda: y * w, lambda: y + w), lambda: tf.sin(y))
    counted = tf.cond(x[0, 1] > 0, lambda: tf.assign_add(count, 1), lambda: tf.assign_add(count, 10))
    feeds = [{x: [[a, b], [0.2, 0.7], [0.5, -1]]} for a, b in ((1, 1), (1, -1), (-1, 1), (1, 1))]
    return [([*fetches, counted], feed) for fetches, feed in trained(tf.reduce_sum(tf.sin(z + 1)), *feeds)]


@with_variables
def variables_in_a_loop():
    total, other = tf.Variable(1.0), tf.Variable(2.0, use_resource=True)

    def body(i):
        with tf.control_dependencies([tf.assign_add(total, tf.cast(i, tf.float32)), other.assign_sub(1.0)]):
            return i + 1

    done = tf.while_loop(lambda i: i < 4, body, [0], parallel_iterations=1)
    with tf.control_dependencies([done]):
        return [([total.read_value() * other.read_value()], {})] * 2


@with_variables
def lstm_training():
    x, lengths, feed = sequences()
    outputs, state = tf.nn.dynamic_rnn(cells.LSTMCell(2), tf.layers.dense(x, 2), lengths, dtype=tf.float32)
    return trained(tf.reduce_sum(tf.sin(outputs + 1)) + tf.reduce_sum(state.c), feed, feed, feed)


@with_variables
def gradient_of_a_cond_in_a_loop():
    x, w = tf.placeholder(tf.float32, [None], "x"), tf.Variable(0.5)
    y = tf.scan(lambda a, b: tf.cond(b > 0, lambda: a * w * b, lambda: tf.sin(a) + w), x, 1.0)
    return trained(tf.reduce_sum(y * y), *[{x: [0.5, -1, 2, -3]}] * 3)


@with_variables
def gradient_of_nested_loops():
    x, w = tf.placeholder(tf.float32, [2], "x"), tf.Variable([0.5, -0.3])
    inner = lambda a: tf.while_loop(lambda j, b: j < 2, lambda j, b: (j + 1, tf.tanh(b * w)), [0, a])[1]  # noqa: E731
    y = tf.while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, inner(a) + a), [0, x])[1]
    return trained(tf.reduce_sum(y), *[{x: [1, 2]}] * 3)


@with_variables
def gradient_of_a_loop_in_a_cond():
    x, w = tf.placeholder(tf.float32, [None], "x"), tf.Variable(0.5)
    y = tf.cond(x[0] > 0, lambda: tf.scan(lambda a, b: tf.sin(a * w) + b, x), lambda: x * w)
    return trained(tf.reduce_sum(y * y), *[{x: [first, -1, 2]} for first in (1, -1, 1, 1)])


@frozen
def checks_of_shapes():
    x, weights = tf.placeholder(tf.float32, [None, 2], "x"), tf.placeholder(tf.float32, name="weights")
    loss = tf.losses.mean_squared_error(x, tf.tensordot(weights, data(1, 2), [[1], [0]]), weights)
    return [([tf.identity(loss, "loss")], {x: data(3, 2), weights: data(3, 1, seed=1)})]


@with_variables
def arrays_without_loops():
    x = tf.placeholder(tf.float32, [4, 2], "x")
    array = tf.TensorArray(tf.float32, 3, clear_after_read=False)
    first, second = array.write(0, x[0]), array.write(2, x[1])
    with tf.control_dependencies([second.flow]):
        both = first.gather([0, 2])  # An array is one object, whichever flow is used.
    halves = tf.TensorArray(tf.float32, 2, clear_after_read=False).split(x, [2, 2])
    y = tf.reduce_sum(both * halves.read(1)) + tf.reduce_sum(tf.square(halves.concat()))
    return [([both, y, tf.gradients(y, x)[0]], {x: data(4, 2)})]


@frozen
def chosen_indices():
    indices, array = (
        tf.placeholder(tf.int32, [None], "indices"),
        tf.TensorArray(tf.int32, 3, element_shape=[]),
    )
    start = [0, array.scatter(indices[:1], [7])]
    _, array = tf.while_loop(lambda i, a: i < 2, lambda i, a: (i + 1, a.write(indices[i + 1], i)), start)
    return [([tf.identity(array.stack(), "y")], {indices: [1, 2, 0]})]


@frozen
def growing_array():
    n, array = tf.placeholder(tf.int32, [], "n"), tf.TensorArray(tf.int32, 0, True, element_shape=[])
    _, array = tf.while_loop(lambda i, a: a.size() < n, lambda i, a: (i + 1, a.write(i, i * i)), [0, array])
    return [([array.stack()], {n: value}) for value in (3, 0)]


@with_variables
def gradient_of_nested_arrays():
    x = tf.placeholder(tf.float32, [2, 3], "x")
    y = tf.map_fn(lambda row: tf.scan(lambda a, b: a * b + 1, row), x)
    return [([y, tf.gradients(y * y, x)[0]], {x: data(2, 3)})]


@with_variables
def predicate_that_the_run_changes():
    is_first = tf.Variable(True)
    before = tf.cond(is_first, lambda: 1, lambda: 2)
    with tf.control_dependencies([before]):
        cleared = tf.assign(is_first, False)
    return [([before, tf.cond(cleared, lambda: 3, lambda: 4)], {})] * 2


def record(name, program, freezes):
    tf.set_random_seed(1)
    runs = program()
    init = tf.global_variables_initializer()
    graph_def = tf.get_default_graph().as_graph_def()
    fetched = sorted({getattr(x, "op", x).name for fetches, _ in runs for x in fetches})
    with tf.Session() as sess:
        sess.run(init)
        if freezes:
            graph_def = tf.graph_util.convert_variables_to_constants(sess, graph_def, fetched)
        recorded = [
            {
                "fetches": [x.name for x in fetches],
                "feeds": {x.name: np.asarray(value).tolist() for x, value in feed.items()},
                "values": [np.asarray(value).tolist() for value in sess.run(fetches, feed)],
            }
            for fetches, feed in runs
        ]
    with gzip.GzipFile(os.path.join(FOLDER, name + ".pb.gz"), "wb", mtime=0) as file:
        file.write(graph_def.SerializeToString(deterministic=True))
    with open(os.path.join(FOLDER, name + ".json"), "w") as file:
        json.dump({"init": [] if freezes else [init.name], "runs": recorded}, file)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    os.makedirs(FOLDER)
    for name, (program, freezes) in PROGRAMS.items():
        with tf.Graph().as_default():
            record(name, program, freezes)
