"""Random ops, which draw the same numbers as TensorFlow does on a CPU."""
