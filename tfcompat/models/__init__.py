"""Layers, losses, metrics and recurrent cells."""
