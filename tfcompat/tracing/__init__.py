"""tf.function, AutoGraph and GradientTape."""
