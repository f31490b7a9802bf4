"""tf.contrib.graph_editor."""
