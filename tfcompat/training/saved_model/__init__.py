"""TensorFlow 1's SavedModel: tagged MetaGraphs with one checkpoint and their assets."""
