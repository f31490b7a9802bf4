"""What programs ask about the build, and the XLA calls that have nothing left to do."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.framework import nest
from tfcompat.framework.conversion import convert


def get_build_info() -> dict[str, bool]:
    """JAX reaches the GPU, so programs should not look for CUDA's libraries here."""
    return collections.OrderedDict(is_cuda_build=False, is_rocm_build=False, is_tensorrt_build=False)


def is_built_with_xla() -> bool:
    return True


def jit_scope(compile_ops: Any = True, separate_compiled_gradients: bool = False) -> Any:
    """What is compiled is the planner's choice, and changes no result."""
    return contextlib.nullcontext()


def compile(computation: Callable[..., Any], inputs: Sequence[Any] | None = None) -> Any:
    """A single result comes in a list."""
    results = computation(*nest.map_structure(convert, list(inputs or ())))
    if not nest.is_sequence(results):
        return [] if results is None else [results]
    return list(results) if type(results) is tuple and not any(map(nest.is_sequence, results)) else results
