"""Decorators that choose the modes, and the hardware, that a test runs in."""

from __future__ import annotations

import contextlib
import functools
import itertools
import unittest
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

from absl.testing import parameterized

from tfcompat.framework import context
from tfcompat.framework.graph import Graph
from tfcompat.toolkits.testing import hardware, leaks
from tfcompat.tracing.function import function

_Decorator = Callable[[Any], Any]


def for_all_test_methods(decorator: Callable[..., _Decorator], *args: Any, **kwargs: Any) -> _Decorator:
    def decorate(cls: Any) -> Any:
        for name in dir(cls):
            if name.startswith("test") and name != "test_session" and callable(getattr(cls, name)):
                setattr(cls, name, decorator(*args, **kwargs)(getattr(cls, name)))
        return cls

    return decorate


def _around(func: Any, run: Callable[[Any, Callable[[], Any]], Any], classes: bool = False) -> Any:
    """Makes a decorator, or applies it if `func` is given. `run(test, body)` takes the method's place."""

    def decorate(method: Any) -> Any:
        if isinstance(method, type):
            if not classes:
                raise ValueError(f"this decorator takes test methods, and {method.__name__} is a class")
            if "setUp" in vars(method):
                method.setUp = decorate(vars(method)["setUp"])  # type: ignore[attr-defined]
            return for_all_test_methods(lambda: decorate)(method)

        @functools.wraps(method)
        def decorated(self: Any, *args: Any, **kwargs: Any) -> Any:
            return run(self, functools.partial(method, self, *args, **kwargs))

        return decorated

    return decorate if func is None else decorate(func)


def _skipping(func: Any, unless: Callable[[], bool], reason: str) -> Any:
    return _around(func, lambda test, body: body() if unless() else test.skipTest(reason))


def deprecated_graph_mode_only(func: Any = None) -> Any:
    def run(test: Any, body: Callable[[], Any]) -> Any:
        with context.graph_mode():
            return body()

    return _around(func, run, classes=True)


run_deprecated_v1 = deprecated_graph_mode_only


def run_v1_only(reason: str, func: Any = None) -> Any:
    """TensorFlow 2 behaviour is never on, so the test always runs."""
    if not isinstance(reason, str):
        raise ValueError(f"'reason' should be a string, got {type(reason)}")
    return unchanged if func is None else func


def run_v2_only(func: Any = None) -> Any:
    return _skipping(func, lambda: False, "Test is only compatible with v2")


def run_gpu_only(func: Any = None) -> Any:
    return _skipping(func, hardware.is_gpu_available, "Test requires GPU")


def run_cuda_only(func: Any = None) -> Any:
    return _skipping(func, lambda: hardware.is_gpu_available(cuda_only=True), "Test requires CUDA GPU")


def skip_if(condition: Any) -> _Decorator:
    """The test returns at once, and so passes, when the condition holds."""
    return _around(
        None, lambda _, body: None if (condition() if callable(condition) else condition) else body()
    )


def run_in_graph_and_eager_modes(
    func: Any = None,
    config: Any = None,
    use_gpu: bool = True,
    reset_test: bool = True,
    assert_no_eager_garbage: bool = False,
) -> Any:
    """Runs the test in a session, then eagerly; with `reset_test`, tearDown and setUp come between."""

    def run(test: Any, body: Callable[[], Any]) -> None:
        with contextlib.suppress(unittest.SkipTest), context.graph_mode():
            with test.test_session(use_gpu=use_gpu, config=config):
                body()
        if reset_test:
            test.tearDown()
            test._tempdir = None
        with Graph().as_default(), context.eager_mode():
            if reset_test:
                test.setUp()
            with contextlib.nullcontext() if use_gpu else hardware.force_cpu():
                with leaks.no_garbage() if assert_no_eager_garbage else contextlib.nullcontext():
                    body()

    return _around(func, run)


def run_all_in_graph_and_eager_modes(cls: Any) -> Any:
    graph_only = {name: getattr(cls, name) for name in dir(cls) if name.startswith("testSkipEager")}
    for_all_test_methods(run_in_graph_and_eager_modes)(cls)
    for name, method in graph_only.items():
        setattr(cls, name, method)
    return cls


@contextlib.contextmanager
def IsolateTest() -> Iterator[None]:
    """Gives the block a graph of its own, and keeps the mode."""
    eager = context.executing_eagerly()
    with Graph().as_default(), context.mode(eager):
        yield


def also_run_as_tf_function(f: Any) -> Any:
    """Runs the test eagerly, then as a tf.function."""

    def run(test: Any, body: Callable[[], Any]) -> None:
        with context.eager_mode():
            body()
            function(lambda: body(), autograph=False)()

    return _around(f, run)


def build_as_function_and_v1_graph(func: Any = None) -> Any:
    """Makes two tests of a method: `_v1_graph` builds a graph, and `_function` traces a tf.function."""

    def decorate(method: Any) -> Any:
        @parameterized.named_parameters(("_v1_graph", False), ("_function", True))
        @functools.wraps(method)
        def decorated(self: Any, as_function: bool, *args: Any, **kwargs: Any) -> None:
            with context.eager_mode() if as_function else Graph().as_default():
                if as_function:
                    function(lambda: method(self, *args, **kwargs), autograph=False).get_concrete_function()
                else:
                    method(self, *args, **kwargs)

        return decorated

    return decorate if func is None else decorate(func)


def unchanged(target: Any) -> Any:
    """For switches between TensorFlow's implementations of a feature, of which tfcompat has one."""
    return target


def unchanged_because(description: str) -> _Decorator:
    """For switches that keep a test from TensorFlow's optional compilers and control flow."""
    return unchanged


def is_xla_enabled() -> bool:
    """Asks about TensorFlow's auto-clustering, whose differences in behaviour tfcompat does not have."""
    return False


def generate_combinations_with_testcase_name(**kwargs: Any) -> list[OrderedDict[str, Any]]:
    """Every choice of the listed values, as `parameterized.named_parameters` takes them."""
    keys = sorted(kwargs)
    choices = [kwargs[key] if isinstance(kwargs[key], list) else [kwargs[key]] for key in keys]
    combinations = [OrderedDict(zip(keys, values)) for values in itertools.product(*choices)]
    for combination in combinations:
        words = ("".join(filter(str.isalnum, str(word))) for pair in combination.items() for word in pair)
        combination["testcase_name"] = "_".join(["_test", *words])
    return combinations
