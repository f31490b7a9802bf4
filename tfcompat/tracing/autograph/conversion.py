"""Rewrites a function, and the functions that it calls, with diastatic-malt."""

from __future__ import annotations

import contextlib
import enum
import functools
import inspect
import logging
import sys
import threading
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.locations import unsupported

# Code that is written for graphs already, or that no tensor passes through.
_LEFT_ALONE = (
    frozenset(
        """tfcompat tensorflow keras tf_keras malt jax jaxlib numpy scipy pandas matplotlib PIL h5py
        absl google six tensorboard tree optree pytest _pytest""".split()
    )
    | sys.stdlib_module_names
)
_refused: weakref.WeakSet[types.CodeType] = weakref.WeakSet()


class Feature(enum.Enum):
    ALL = "ALL"
    AUTO_CONTROL_DEPS = "AUTO_CONTROL_DEPS"
    ASSERT_STATEMENTS = "ASSERT_STATEMENTS"
    BUILTIN_FUNCTIONS = "BUILTIN_FUNCTIONS"
    EQUALITY_OPERATORS = "EQUALITY_OPERATORS"
    LISTS = "LISTS"
    NAME_SCOPES = "NAME_SCOPES"


class _Status(threading.local):
    is_enabled: bool | None = None  # None outside every tf.function and do_not_convert.


_status = _Status()
context.inherited.append(_status)


def check_features(features: Any) -> None:
    if features:
        raise unsupported(f"AutoGraph's optional features, such as {features}")


@contextlib.contextmanager
def enabled(is_enabled: bool) -> Iterator[None]:
    before, _status.is_enabled = _status.is_enabled, is_enabled
    try:
        yield
    finally:
        _status.is_enabled = before


def is_enabled() -> bool:
    return bool(_status.is_enabled)


def control_status_ctx() -> bool | None:
    return _status.is_enabled


def tf_convert(
    f: Any, ctx: bool | None, convert_by_default: bool = True, user_requested: bool = False
) -> Any:
    """`f` as the AutoGraph status `ctx` would run it. In eager mode, rewriting would change nothing."""
    is_on = convert_by_default if ctx is None else ctx

    @functools.wraps(f)
    def call(*args: Any, **kwargs: Any) -> Any:
        if context.executing_eagerly() or (ctx is None and not is_on):
            return f(*args, **kwargs)
        with enabled(is_on):
            return converted_if_enabled(f)(*args, **kwargs)

    return call


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        with enabled(False):
            return func(*args, **kwargs)

    return unconverted


def _is_left_alone(function: types.FunctionType) -> bool:
    module = function.__globals__.get("__name__") or ""
    is_generator = function.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE)
    is_generated = "__autograph_generated_file" in function.__code__.co_filename
    return bool(
        is_generator
        or is_generated
        or module.partition(".")[0] in _LEFT_ALONE
        or function.__code__ in _refused
    )


def _is_keras_loop(function: types.FunctionType) -> bool:
    """Keras 2 gives tf.function loops over tensors, to run several steps in each call."""
    return (function.__module__ or "").startswith(
        "keras.src.engine."
    ) and "range" in function.__code__.co_names


def converted(target: Callable[..., Any], is_outermost: bool = False) -> Callable[..., Any]:
    """`target` with its control flow rewritten, or `target` itself if that is needless or impossible."""
    if isinstance(target, functools.partial):
        return functools.partial(converted(target.func), *target.args, **target.keywords)
    if isinstance(target, types.MethodType):
        function = converted(target.__func__)
        return target if function is target.__func__ else types.MethodType(function, target.__self__)
    if not isinstance(target, types.FunctionType):
        call = None if isinstance(target, type) else inspect.getattr_static(type(target), "__call__", None)
        return converted(types.MethodType(call, target)) if isinstance(call, types.FunctionType) else target
    if _is_left_alone(target) and not (is_outermost and _is_keras_loop(target)):
        return target
    from tfcompat.tracing.autograph import transpiler

    try:
        return transpiler.transform(target)
    except Exception as error:  # Such as a function with no source. It may well need no rewriting.
        _refused.add(target.__code__)
        logging.getLogger("tensorflow").warning(
            "AutoGraph could not transform %s and will run it as-is: %s",
            target.__qualname__,
            str(error)[:200],
        )
        return target


def converted_if_enabled(target: Callable[..., Any]) -> Callable[..., Any]:
    return converted(target) if _status.is_enabled else target


def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> Any:
    check_features(experimental_optional_features)
    if not recursive:
        raise unsupported("AutoGraph with recursive=False")
    return converted(entity)


def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    return inspect.getsource(to_graph(entity, recursive, experimental_optional_features))


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """Read from the source, as the first statement of a loop. A Python loop needs none of them."""


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    from malt.utils import ag_logging

    ag_logging.set_verbosity(level, alsologtostdout)
