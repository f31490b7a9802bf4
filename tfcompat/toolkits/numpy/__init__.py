"""`tf.experimental.numpy`: NumPy's functions and rules of promotion, built from ordinary ops."""
