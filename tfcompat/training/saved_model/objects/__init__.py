"""The SavedModels of TensorFlow 2: a graph of objects, with their functions and values."""
