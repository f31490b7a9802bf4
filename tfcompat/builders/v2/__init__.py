"""Functions whose signature or behaviour TensorFlow 2 changed, or that it added."""
