"""Flags, logging, versions and the small utilities of `tensorflow.python.util`."""
