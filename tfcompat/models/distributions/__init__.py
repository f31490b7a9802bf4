"""tf.distributions, and the most used of tf.contrib.distributions."""
