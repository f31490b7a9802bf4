"""Ops that move data without computing on it. They work on every dtype, strings included."""
