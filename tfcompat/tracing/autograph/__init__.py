"""AutoGraph: Python control flow on tensors becomes cond and while_loop."""
