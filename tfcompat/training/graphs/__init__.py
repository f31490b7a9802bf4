"""Graph files: MetaGraphs with their collections, and tools that rewrite a GraphDef."""
