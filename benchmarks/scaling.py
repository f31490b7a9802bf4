"""How cost grows with the size of a graph: `tfcompat run benchmarks/scaling.py`, or on TensorFlow 1.15."""

import time

import numpy as np
import tensorflow as tf


def chain(nodes):
    """About `nodes` nodes with its gradient, and one variable."""
    w, h = tf.Variable(np.eye(16, dtype="float32")), tf.ones([8, 16])
    for _ in range(nodes // 5):
        h = tf.tanh(tf.matmul(h, w))
    return tf.train.GradientDescentOptimizer(1e-3).minimize(tf.reduce_sum(h))


def layers(variables):
    h = tf.ones([8, 16])
    for _ in range(variables // 2):
        h = tf.layers.dense(h, 16, tf.tanh)
    return tf.train.AdamOptimizer().minimize(tf.reduce_sum(h))


def timed(action):
    started = time.perf_counter()
    return action(), time.perf_counter() - started


def measure(model, size):
    with tf.Graph().as_default() as graph, tf.Session() as sess:
        train, building = timed(lambda: model(size))
        sess.run(tf.global_variables_initializer())
        _, first = timed(lambda: sess.run(train))
        step = np.median([timed(lambda: sess.run(train))[1] for _ in range(50)])
    return len(graph.get_operations()), building, first, 1e3 * step


measure(layers, 2)  # Imports.
print("%-8s %6s %7s %8s %8s %8s" % ("model", "size", "nodes", "build s", "first s", "step ms"))
for model, size in ((chain, 1000), (chain, 10000), (layers, 40), (layers, 400)):
    print("%-8s %6d %7d %8.2f %8.2f %8.2f" % (model.__name__, size, *measure(model, size)), flush=True)
