"""Separates two spirals with tf.Module, GradientTape and tf.function. It needs no Keras.

tfcompat run examples/custom_training_loop.py
"""

import numpy as np
import tensorflow as tf


def make_spirals(count, seed):
    random = np.random.RandomState(seed)
    labels, radius = random.randint(2, size=count), random.uniform(0.2, 1, count)
    angle = 6 * radius + np.pi * labels
    points = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)
    return (points + random.normal(0, 0.02, points.shape)).astype(np.float32), labels.astype(np.int64)


class Network(tf.Module):
    def __init__(self, sizes):
        super().__init__()
        shapes = list(zip(sizes, sizes[1:]))
        self.kernels = [tf.Variable(tf.random.normal(shape) * (2 / shape[0]) ** 0.5) for shape in shapes]
        self.biases = [tf.Variable(tf.zeros(size)) for size in sizes[1:]]

    def __call__(self, x):
        for kernel, bias in zip(self.kernels[:-1], self.biases[:-1]):
            x = tf.nn.relu(x @ kernel + bias)
        return x @ self.kernels[-1] + self.biases[-1]


tf.random.set_seed(0)
network = Network([2, 32, 32, 2])
velocities = [tf.Variable(tf.zeros_like(weight)) for weight in network.trainable_variables]


@tf.function
def train_step(points, labels):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, network(points)))
    weights = network.trainable_variables
    for weight, velocity, gradient in zip(weights, velocities, tape.gradient(loss, weights)):
        velocity.assign(0.9 * velocity + gradient)
        weight.assign_sub(0.05 * velocity)
    return loss


batches = tf.data.Dataset.from_tensor_slices(make_spirals(2048, seed=0)).shuffle(2048).batch(64)
for epoch in range(15):
    losses = [train_step(points, labels) for points, labels in batches]
    print("epoch %d loss %.4f" % (epoch, tf.reduce_mean(losses)))

points, labels = make_spirals(512, seed=1)
hits = tf.argmax(network(tf.constant(points)), axis=1) == labels
print("test accuracy %.3f" % tf.reduce_mean(tf.cast(hits, tf.float32)))
