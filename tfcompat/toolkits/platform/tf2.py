"""`tensorflow.python.tf2`: the flag that libraries read to learn which TensorFlow they are on."""

from __future__ import annotations


def enabled() -> bool:
    return False


def disable() -> None:
    """TensorFlow 2 behaviour is never on, so there is nothing to undo."""
