"""TensorFlow 1's Switch, Merge, Enter and Exit: planned as If and While, or failing that interpreted."""
