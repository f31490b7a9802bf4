"""The data set readers of `tf.contrib.learn` and the MNIST tutorial."""
