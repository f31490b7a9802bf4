"""Queues, readers and staging areas. Each is a Python object in a cell, and runs on the host."""
