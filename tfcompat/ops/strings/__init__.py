"""Ops on strings and whole files. They run on the host."""
