"""Runs the same steps on several devices and precisions, and finds the op where they part."""
