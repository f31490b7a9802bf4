"""The stock image models of slim, with the variable names of their published checkpoints."""
