"""What Keras 2.15 needs changed to run here. It is done to the loaded modules; no file is touched."""

from __future__ import annotations

import importlib.machinery
import random
import sys
from types import ModuleType
from typing import Any

import numpy as np


class _Amended:
    """A module as one importer sees it, with some names added or replaced."""

    def __init__(self, module: ModuleType, **names: Any) -> None:
        vars(self).update(names, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class _Random(random.Random):
    """Keras passes 1e9 as a bound, which Python refuses from 3.12."""

    def randint(self, a: Any, b: Any) -> int:
        return super().randint(int(a), int(b))


def repair() -> None:
    def loaded(name: str) -> Any:
        return sys.modules[f"keras.src.{name}"]

    loaded("callbacks").np = loaded("utils.data_utils").np = _Amended(np, Inf=np.inf, unicode_=np.str_)
    loaded("utils.tf_utils").random = _Amended(
        random, Random=_Random, randint=lambda a, b: random.randint(int(a), int(b))
    )
    # These layers would trace a cuDNN twin of their loop. XLA compiles the loop itself on every device.
    for layer in loaded("layers.rnn.lstm").LSTM, loaded("layers.rnn.gru").GRU:
        layer._could_use_gpu_kernel = property(lambda self: False, lambda self, value: None)


class _RepairingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if getattr(module, "__version__", "").startswith("2.15."):
            repair()


def find_keras() -> importlib.machinery.ModuleSpec | None:
    """The spec of the `keras` package, which is repaired once it has loaded."""
    spec = importlib.machinery.PathFinder.find_spec("keras")
    if spec is None or type(spec.loader) is not importlib.machinery.SourceFileLoader:
        return None
    spec.loader = _RepairingLoader(spec.loader.name, spec.loader.path)
    return spec
