"""`tf.contrib.training`."""
