"""Plans as pure functions, which the user's own JAX code can transform."""
