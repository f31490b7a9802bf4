"""The `Optimizer` interface and the optimizers of tf.train."""
