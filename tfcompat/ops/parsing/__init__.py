"""Ops that turn records into tensors."""
