"""A graph-level seed gives TensorFlow's random numbers inside control flow, and after it."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf1"
cells = tf.nn.rnn_cell


def fed(shape, dtype=tf.float32):
    return tf.placeholder(dtype, shape)


def noise(x):
    return x + tf.random_normal([])


def twice(body, x, **options):
    return tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, body(y)), (0, x), **options)[1]


def recurrent(cell, batch=None, steps=None, with_lengths=False, **options):
    lengths = fed([batch], tf.int32) if with_lengths else None
    return tf.nn.dynamic_rnn(cell, fed([batch, steps, 3]), lengths, dtype=tf.float32, **options)


def both_ways(lengths):
    pair = cells.GRUCell(2), cells.GRUCell(2)
    return tf.nn.bidirectional_dynamic_rnn(*pair, fed([None, 4, 3]), lengths, dtype=tf.float32)


def normalized(shape, training, **options):
    return tf.layers.batch_normalization(fed(shape), training=training, **options)


def dropped(cell):
    return cells.DropoutWrapper(cell, output_keep_prob=fed([]))


CONTROL_FLOW = {
    "cond": lambda x, p: tf.cond(p, lambda: noise(x * x), lambda: noise(x)),
    "cond_of_outer": lambda x, p: tf.cond(p, lambda: (x, x), lambda: (noise(x), 1.0)),
    "cond_of_ops": lambda x, p: tf.cond(p, lambda: tf.group(noise(x)), tf.no_op),
    "nested_conds": lambda x, p: tf.cond(p, lambda: tf.cond(p, lambda: noise(x), lambda: x), lambda: x),
    "loop": lambda x, p: twice(lambda y: noise(y * x), x),
    "bounded_loop": lambda x, p: twice(noise, x, maximum_iterations=5),
    "nested_loops": lambda x, p: twice(lambda y: twice(lambda z: noise(z * x), y), x),
    "cond_in_loop": lambda x, p: twice(lambda y: tf.cond(p, lambda: noise(x), lambda: y), x),
    "map_fn": lambda x, p: tf.map_fn(noise, fed([None])),
    "map_fn_of_known": lambda x, p: tf.map_fn(noise, fed([3])),
    "scan": lambda x, p: tf.scan(lambda a, b: noise(a + b), fed([None]), x),
    "foldl": lambda x, p: tf.foldl(lambda a, b: noise(a + b), fed([None]), x),
    "dropout": lambda x, p: tf.layers.dropout(fed([None, 2]), training=p),
    "batch_norm": lambda x, p: normalized([None, 2], p),
    "fused_batch_norm": lambda x, p: normalized([None, 2, 2, 2], p),
    "bare_batch_norm": lambda x, p: normalized([None, 2], p, center=False, scale=False),
    "bare_fused_batch_norm": lambda x, p: normalized([None, 2, 2, 2], p, scale=False),
    "frozen_batch_norm": lambda x, p: normalized([None, 2], p, trainable=False),
    "slim_unfused_batch_norm": lambda x, p: tf.contrib.layers.batch_norm(
        fed([None, 2]), is_training=p, fused=False
    ),
    "known_scan": lambda x, p: tf.scan(lambda a, b: noise(a + b), fed([3])),
    "loop_in_cond": lambda x, p: tf.cond(p, lambda: twice(noise, x), lambda: x),
    "slim_dropout": lambda x, p: tf.contrib.layers.dropout(fed([None, 2]), is_training=p),
    "slim_batch_norm": lambda x, p: tf.contrib.layers.batch_norm(fed([None, 2, 2, 2]), is_training=p),
}
RECURRENT = {
    "basic_lstm": lambda x, p: recurrent(cells.BasicLSTMCell(2)),
    "known_sizes": lambda x, p: recurrent(cells.BasicRNNCell(2), 2, 4),
    "time_major": lambda x, p: recurrent(cells.GRUCell(2), 4, None, time_major=True),
    "lengths": lambda x, p: recurrent(cells.LSTMCell(2), with_lengths=True),
    "lengths_of_known": lambda x, p: recurrent(cells.GRUCell(2), 2, 4, True),
    "stacked": lambda x, p: recurrent(cells.MultiRNNCell([dropped(cells.LSTMCell(2)) for _ in "ab"])),
    "bidirectional": lambda x, p: both_ways(None),
    "bidirectional_lengths": lambda x, p: both_ways(fed([None], tf.int64)),
    "static": lambda x, p: tf.nn.static_rnn(cells.LSTMCell(2), [fed([None, 3])] * 2, dtype=tf.float32),
}


def seeds(build):
    """The seeds of the random ops that `build` makes, and of one after them."""
    with tf.Graph().as_default() as graph:
        tf.set_random_seed(1)
        build(fed([]), fed([], tf.bool))
        tf.random_uniform([])
        return [op.get_attr("seed2") for op in graph.get_operations() if op.type.startswith("Random")]


def case_seeds_in_and_after_control_flow():
    return {name: seeds(build) for name, build in CONTROL_FLOW.items()}


def case_seeds_in_and_after_recurrent_layers():
    return {name: seeds(build) for name, build in RECURRENT.items()}


def case_a_seeded_recurrent_model_starts_as_in_tensorflow():
    tf.set_random_seed(777)
    x = fed([None, 2, 3])
    outputs, _ = tf.nn.dynamic_rnn(cells.BasicLSTMCell(2), x, dtype=tf.float32)
    logits = tf.layers.dense(outputs[:, -1], 2)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(logits, {x: np.ones((1, 2, 3))})
