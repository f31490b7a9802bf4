"""Ops that turn tensors into `Summary` messages, and ops that write those to event files."""
