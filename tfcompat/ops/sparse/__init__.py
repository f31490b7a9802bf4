"""Ops on sparse tensors, which travel as three dense ones: indices, values and shape."""
