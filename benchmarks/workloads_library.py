"""TensorFlow 1.x programs that use the model library, summaries and files. Each returns step() -> loss.

Initial values are seeded one by one, so that they are the same on every implementation.
"""

import atexit
import itertools
import os
import shutil
import tempfile

import inputs
import numpy as np
from workloads_v1 import cross_entropy, stack, start, tf, trainer, variables

FROZEN_RNN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "frozen_rnn.pb")


def seeded():
    return tf.random_uniform_initializer(-0.1, 0.1, seed=1)


def clipped_sgd(loss):
    trainable = tf.trainable_variables()
    gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, trainable), 5.0)
    return tf.train.GradientDescentOptimizer(0.5).apply_gradients(zip(gradients, trainable))


def static_rnn():
    m = inputs.Maker()
    _, batches = m.done(lambda: (m.normal(20, 100, 64), m.labels(10, 20)))
    x, y = tf.placeholder(tf.float32, [None, 100, 64]), tf.placeholder(tf.int32, [None])
    with tf.variable_scope("model", initializer=seeded()):
        outputs, _ = tf.nn.static_rnn(
            tf.nn.rnn_cell.BasicLSTMCell(128), tf.unstack(x, 100, 1), dtype=tf.float32
        )
        loss = cross_entropy(tf.layers.dense(outputs[-1], 10), y)
    return trainer(loss, clipped_sgd(loss), (x, y), batches)


def sequence_loss(x, lengths, y):
    with tf.variable_scope("model", initializer=seeded()):
        cell = tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.LSTMCell(128), output_keep_prob=0.9, seed=1)
        outputs, _ = tf.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32, parallel_iterations=1)
        mean = tf.reduce_sum(outputs, 1) / tf.cast(lengths[:, None], tf.float32)
        return cross_entropy(tf.layers.dense(mean, 10), y)


def dynamic_rnn():
    m = inputs.Maker()
    _, batches = m.done(lambda: (m.normal(20, 35, 64), 10 + m.labels(26, 20), m.labels(10, 20)))
    x = tf.placeholder(tf.float32, [None, None, 64])
    lengths, y = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [None])
    loss = sequence_loss(x, lengths, y)
    return trainer(loss, clipped_sgd(loss), (x, lengths, y), batches)


def padded_rnn():
    m = inputs.Maker()
    lengths = np.clip(m.random.lognormal(2.8, 0.45, 6000), 3, 80).astype("int32")
    examples = m.labels(1000, 6000, 80), lengths, m.labels(10, 6000)
    dataset = tf.data.Dataset.from_tensor_slices(examples).map(lambda ids, n, label: (ids[:n], n, label))
    dataset = dataset.padded_batch(20, ([None], [], [])).repeat().prefetch(2)
    ids, lengths, y = tf.data.make_one_shot_iterator(dataset).get_next()
    words = tf.get_variable("words", [1000, 64], initializer=seeded())
    loss = sequence_loss(tf.nn.embedding_lookup(words, ids), lengths, y)
    return trainer(loss, clipped_sgd(loss), (), itertools.repeat(()))


def slim_depthwise():
    slim = tf.contrib.slim
    m = inputs.Maker()
    _, batches = m.done(lambda: (m.normal(32, 32, 32, 3), m.labels(10, 32), True))
    x, y = tf.placeholder(tf.float32, [None, 32, 32, 3]), tf.placeholder(tf.int32, [None])
    is_training = tf.placeholder(tf.bool, [])
    with slim.arg_scope(
        [slim.conv2d, slim.separable_conv2d],
        weights_initializer=seeded(),
        activation_fn=tf.nn.relu6,
        normalizer_fn=slim.batch_norm,
        normalizer_params={"is_training": is_training, "scale": True},
    ):
        h = slim.conv2d(x, 16, 3)
        for depth, stride in ((32, 1), (64, 2), (64, 1), (128, 2)):
            h = slim.separable_conv2d(h, None, 3, depth_multiplier=1, stride=stride)
            h = slim.conv2d(h, depth, 1)
    logits = slim.fully_connected(tf.reduce_mean(h, [1, 2]), 10, None, weights_initializer=seeded())
    loss = cross_entropy(logits, y)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        train_op = tf.train.MomentumOptimizer(0.01, 0.9).minimize(loss)
    return trainer(loss, train_op, (x, y, is_training), batches)


def summaries():
    weights, batches = inputs.mlp()
    v = variables(weights)
    x, y = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.int32, [None])
    loss = cross_entropy(stack(v, x, 3), y)
    tf.summary.scalar("loss", loss)
    for name, variable in v.items():
        tf.summary.scalar(name + "/norm", tf.norm(variable))
        tf.summary.histogram(name + "/values", variable)
    fetches = [loss, tf.summary.merge_all(), tf.train.AdamOptimizer(1e-3).minimize(loss)]
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, True)
    sess, writer, steps = start(), tf.summary.FileWriter(folder), itertools.count()

    def step():
        value, summary, _ = sess.run(fetches, dict(zip((x, y), next(batches))))
        writer.add_summary(summary, next(steps))
        return value

    return step


def frozen_rnn():
    m = inputs.Maker()
    _, batches = m.done(lambda: (m.normal(20, 35, 64), 10 + m.labels(26, 20)))
    with open(FROZEN_RNN, "rb") as file:
        tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
    sess = tf.Session()
    return lambda: np.abs(sess.run("logits:0", dict(zip(("x:0", "lengths:0"), next(batches))))).mean()


def growing_graph():
    """Adds ops in the loop, as many scripts do by mistake."""
    weights, batches = inputs.mlp()
    x, y = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.int32, [None])
    logits, sess = stack(variables(weights), x, 3), start()
    return lambda: sess.run(cross_entropy(logits, y), dict(zip((x, y), next(batches))))
