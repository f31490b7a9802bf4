"""Iteration, saving and settings."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import context
from tfcompat.framework.locations import unsupported
from tfcompat.training.checkpoints import saver


def _require_eager(what: str) -> None:
    if not context.executing_eagerly():
        raise RuntimeError(f"tfe.{what} can only be used when eager execution is enabled.")


def Iterator(dataset: Any) -> Any:
    _require_eager("Iterator")
    return iter(dataset)


class Saver:
    """Saves variables by name, without a session."""

    def __init__(self, var_list: Any) -> None:
        _require_eager("Saver")
        self._saver = saver.Saver(var_list=var_list)

    def save(self, file_prefix: Any, global_step: Any = None) -> Any:
        return self._saver.save(None, file_prefix, global_step=global_step, write_meta_graph=False)

    def restore(self, file_prefix: Any) -> None:
        self._saver.restore(None, file_prefix)


def num_gpus() -> int:
    """JAX places the work, so a program has no device to choose."""
    return 0


def seterr(inf_or_nan: Any = None) -> dict[str, Any]:
    raise unsupported("tfe.seterr; tf.check_numerics checks a tensor for NaN and Inf")
