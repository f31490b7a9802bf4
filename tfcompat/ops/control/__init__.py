"""Branches, loops, calls and the lists that loops fill."""
