"""The ops of contrib.tensor_forest: extremely randomized trees that grow from a stream of examples."""
