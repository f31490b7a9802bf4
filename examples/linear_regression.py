"""Fits a line to noisy points. Plain TensorFlow 1.x: `tfcompat run examples/linear_regression.py`."""

import numpy as np
import tensorflow as tf

random = np.random.RandomState(0)
xs = random.uniform(-1, 1, 200)
ys = 3 * xs + 0.5 + random.normal(0, 0.1, 200)

x = tf.placeholder(tf.float32, [None])
y = tf.placeholder(tf.float32, [None])
slope = tf.Variable(0.0, name="slope")
intercept = tf.Variable(0.0, name="intercept")
loss = tf.reduce_mean(tf.square(slope * x + intercept - y))
train = tf.train.GradientDescentOptimizer(0.2).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(101):
        value, _ = sess.run([loss, train], {x: xs, y: ys})
        if step % 25 == 0:
            print("step %3d  loss %.4f" % (step, value))
    print("slope %.3f  intercept %.3f" % tuple(sess.run([slope, intercept])))
