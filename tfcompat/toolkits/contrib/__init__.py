"""The parts of `tf.contrib`."""
