"""tf.py_func: a Python function of NumPy values as an op."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import context
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit

_TOKENS = itertools.count()


def py_func(
    func: Callable[..., Any], inp: Any, Tout: Any, stateful: bool = True, name: str | None = None
) -> Any:
    """The function gets its own copies of the inputs. With `Tout=[]` the result is the op."""
    if not callable(func):
        raise ValueError(f"Expected func to be callable, got func of type {type(func)}")
    is_list = isinstance(Tout, list | tuple)
    if context.executing_eagerly():  # The function's own exceptions reach the caller.
        returned = func(*[convert(x).numpy() for x in inp])
        values = [] if returned is None else returned if isinstance(returned, list | tuple) else [returned]
        results = [convert(np.asarray(value)) for value in values]
        return results[0] if len(results) == 1 else results
    results = emit(
        "PyFunc" if stateful else "PyFuncStateless",
        inp,
        token=f"pyfunc_{next(_TOKENS)}",
        Tout=Tout if is_list else [Tout],
        function=func,
        name=name,
    )
    return results if is_list else results[0]


def numpy_function(func: Callable[..., Any], inp: Any, Tout: Any, name: str | None = None) -> Any:
    return py_func(func, inp, Tout, name=name)
