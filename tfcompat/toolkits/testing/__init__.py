"""`tf.test`, and the decorators that tests written for TensorFlow use."""
