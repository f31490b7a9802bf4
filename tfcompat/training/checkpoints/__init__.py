"""Savers, object checkpoints, and the functions that find and read their files."""
