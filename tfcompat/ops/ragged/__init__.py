"""Ops on ragged tensors, which travel as flat values and the row splits of each ragged axis."""
