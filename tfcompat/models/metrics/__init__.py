"""`tf.metrics`: each returns its value so far, and an op that adds a batch and gives the new value."""
