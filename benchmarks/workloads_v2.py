"""Ordinary TensorFlow 2.x programs. Each returns step() -> loss."""

import inputs
import tensorflow as tf


def eager_mlp(wrap=lambda function: function):
    weights, batches = inputs.mlp()
    v = {name: tf.Variable(value) for name, value in weights.items()}

    @wrap
    def train(x, y):
        with tf.GradientTape() as tape:
            h = tf.nn.relu(tf.matmul(x, v["fc0_w"]) + v["fc0_b"])
            h = tf.nn.relu(tf.matmul(h, v["fc1_w"]) + v["fc1_b"])
            logits = tf.matmul(h, v["fc2_w"]) + v["fc2_b"]
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
        trainable = list(v.values())
        for variable, gradient in zip(trainable, tape.gradient(loss, trainable)):
            variable.assign_sub(0.1 * gradient)
        return loss

    return lambda: train(*next(batches)).numpy()


def function_mlp():
    return eager_mlp(tf.function)


def eager_small_ops():
    weights, batches = inputs.policy()
    w = tf.constant(weights["fc0_w"][:, :8])

    def step():
        h = tf.constant(next(batches)[0])
        for _ in range(20):  # five ops a turn
            h = tf.tanh(tf.matmul(h, w) + 0.1) * 2.0 - h
        return h.numpy()[0, 0]

    return step
