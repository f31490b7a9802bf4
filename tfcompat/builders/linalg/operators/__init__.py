"""tf.linalg.LinearOperator: matrices that know their own structure."""
