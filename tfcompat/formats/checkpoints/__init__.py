"""Checkpoint files: the tensor bundle (format V2) and the single table that came before it (V1)."""
