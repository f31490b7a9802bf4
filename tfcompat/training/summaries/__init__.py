"""Writing summaries to event files, from Python or from ops."""
