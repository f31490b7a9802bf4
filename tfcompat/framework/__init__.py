"""Graphs, tensors, dtypes, shapes and the op registry. Nothing here imports JAX."""
