"""Sessions, planning, lowering to JAX, the resource store and eager execution."""
