"""Arithmetic: elementwise ops, casts, reductions, products, segments and Fourier transforms."""
