"""Reads a GraphDef into the default graph."""

from tfcompat.builders.importing.api import import_graph_def

__all__ = ["import_graph_def"]
