"""Runs single ops at once."""
