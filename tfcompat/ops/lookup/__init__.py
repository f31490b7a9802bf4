"""Lookup tables. A table is a Python object in a cell, so its ops run on the host."""
