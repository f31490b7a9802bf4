"""Ops that make, read and change variables."""
