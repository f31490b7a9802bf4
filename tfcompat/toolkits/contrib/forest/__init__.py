"""contrib.tensor_forest."""
