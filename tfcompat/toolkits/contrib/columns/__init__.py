"""contrib.layers' feature columns, which came before tf.feature_column."""
