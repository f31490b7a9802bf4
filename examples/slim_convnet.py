"""Tells four kinds of stripes apart. Plain TensorFlow 1.x: `tfcompat run examples/slim_convnet.py`."""

import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim

tf.flags.DEFINE_integer("steps", 100, "Number of training steps.")
tf.flags.DEFINE_integer("batch_size", 32, "Images in each step.")
FLAGS = tf.flags.FLAGS
CLASSES, SIZE = 4, 12


def stripes(random, count):
    labels = random.randint(CLASSES, size=count)
    angle = (np.pi * labels / CLASSES)[:, None, None]
    rows, columns = np.mgrid[:SIZE, :SIZE]
    waves = np.sin(1.5 * (rows * np.cos(angle) + columns * np.sin(angle)) + random.uniform(0, 7, angle.shape))
    return (waves + random.normal(0, 1, waves.shape))[..., None], labels


def convnet(images, is_training, reuse=False):
    with (
        tf.variable_scope("convnet", reuse=reuse),
        slim.arg_scope([slim.batch_norm, slim.dropout], is_training=is_training),
    ):
        with slim.arg_scope(
            [slim.conv2d],
            normalizer_fn=slim.batch_norm,
            normalizer_params={"decay": 0.9},
            weights_regularizer=slim.l2_regularizer(1e-4),
        ):
            net = slim.repeat(images, 2, slim.conv2d, 8, [3, 3], scope="conv")
        net = slim.dropout(slim.flatten(slim.max_pool2d(net, [4, 4], stride=4)), 0.9)
        return slim.fully_connected(net, CLASSES, activation_fn=None, scope="logits")


def main(_):
    tf.set_random_seed(0)
    images = tf.placeholder(tf.float32, [None, SIZE, SIZE, 1])
    labels = tf.placeholder(tf.int64, [None])
    tf.losses.softmax_cross_entropy(slim.one_hot_encoding(labels, CLASSES), convnet(images, True))
    train = slim.learning.create_train_op(tf.losses.get_total_loss(), tf.train.AdamOptimizer(0.01))
    accuracy = slim.metrics.accuracy(tf.argmax(convnet(images, False, reuse=True), 1), labels)

    random = np.random.RandomState(0)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(FLAGS.steps):
            loss = sess.run(train, dict(zip([images, labels], stripes(random, FLAGS.batch_size))))
            if step % 20 == 0:
                print("step %3d  loss %.4f" % (step, loss))
        print("test accuracy %.3f" % sess.run(accuracy, dict(zip([images, labels], stripes(random, 500)))))


if __name__ == "__main__":
    tf.app.run()
