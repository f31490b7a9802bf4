"""Writes a graph as a GraphDef that TensorFlow loads. `builders.importing` reads one."""
