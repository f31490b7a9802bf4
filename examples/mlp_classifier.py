"""Tells three spirals apart. Plain TensorFlow 1.x: `tfcompat run examples/mlp_classifier.py --steps 600`."""

import numpy as np
import tensorflow as tf

tf.flags.DEFINE_integer("steps", 600, "Number of training steps.")
tf.flags.DEFINE_integer("batch_size", 64, "Points in each step.")
tf.flags.DEFINE_float("learning_rate", 0.01, "Adam's step size.")
FLAGS = tf.flags.FLAGS
CLASSES = 3


def spirals(random, count):
    labels = random.randint(CLASSES, size=count)
    radius = random.uniform(0.1, 1, count)
    angle = 2 * np.pi * labels / CLASSES + 4 * radius + random.normal(0, 0.15, count)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1), labels


def dense(inputs, units, name):
    with tf.variable_scope(name):
        weights = tf.get_variable("weights", [inputs.shape[1], units])
        biases = tf.get_variable("biases", [units], initializer=tf.zeros_initializer())
        return tf.matmul(inputs, weights) + biases


def main(_):
    tf.set_random_seed(0)
    points = tf.placeholder(tf.float32, [None, 2])
    labels = tf.placeholder(tf.int64, [None])
    hidden = tf.nn.relu(dense(points, 64, "first"))
    hidden = tf.nn.relu(dense(hidden, 64, "second"))
    logits = dense(hidden, CLASSES, "output")
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))
    train = tf.train.AdamOptimizer(FLAGS.learning_rate).minimize(loss)

    random = np.random.RandomState(0)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(FLAGS.steps):
            value, _ = sess.run([loss, train], dict(zip([points, labels], spirals(random, FLAGS.batch_size))))
            if step % 100 == 0:
                print("step %3d  loss %.4f" % (step, value))
        print("test accuracy %.3f" % sess.run(accuracy, dict(zip([points, labels], spirals(random, 1000)))))


if __name__ == "__main__":
    tf.app.run()
