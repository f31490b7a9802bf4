"""Libraries built on the core: contrib, tf.test, flags and logging."""
