"""tf.contrib.eager: what eager execution offered before it joined the core."""
