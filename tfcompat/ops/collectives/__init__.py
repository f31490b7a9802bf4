"""Sums and transfers between the worker processes of a cluster."""
