"""`tf.contrib.layers`: layers as functions, which are also most of slim."""
