"""`tf.test.TestCase`."""

from __future__ import annotations

import contextlib
import copy
import random
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from google.protobuf import text_format

from tfcompat.builders.ragged import RaggedTensor, RaggedTensorValue
from tfcompat.builders.random.seeds import set_random_seed
from tfcompat.framework import context, devices, errors, nest, protos
from tfcompat.framework.graph import reset_default_graph
from tfcompat.framework.indexed_slices import IndexedSlices, IndexedSlicesValue
from tfcompat.framework.sparse_tensor import SparseTensor, SparseTensorValue
from tfcompat.runtime.session import Session
from tfcompat.toolkits.platform import version
from tfcompat.toolkits.testing import files, hardware
from tfcompat.toolkits.testing.arrays import ArrayAssertions

SEED = 87654321


class CheckedThread(threading.Thread):
    """A thread whose exception fails the test that joins it."""

    def __init__(self, test: Any, target: Callable[..., Any], args: Any = None, kwargs: Any = None) -> None:
        super().__init__(target=target, args=args or (), kwargs=kwargs)
        self._test = test
        self._error: Exception | None = None
        self._joined = False

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            self._error = error

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        self._joined = not self.is_alive()
        if self._error is not None:
            raise self._test.failureException(f"Error in checkedThread: {self._error}") from self._error

    def check_termination(self) -> None:
        if not self._joined:
            self._test.fail("A checked thread was not joined.")


class FakeEagerSession:
    """Lets `sess.run(value)` work in a test that also runs eagerly."""

    def __init__(self, test_case: TestCase) -> None:
        self._test_case = test_case

    def run(self, fetches: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.pop("feed_dict", None) or args or kwargs:
            raise RuntimeError("With eager execution, `sess.run` takes fetches only: no feed_dict or options")
        return self._test_case.evaluate(fetches)


class EagerSessionWarner:
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"There is no session, and so no `{name}`, with eager execution; use self.evaluate"
        )


class TestCase(ArrayAssertions):
    """Each test starts in a new default graph, with Python, NumPy and TensorFlow seeded."""

    def __init__(self, methodName: str = "runTest") -> None:
        super().__init__(methodName)
        self._threads: list[CheckedThread] = []
        self._tempdir: str | None = None
        self._cached_session: Any = None
        self._cached_arguments: tuple[Any, ...] = ()

    def setUp(self) -> None:
        super().setUp()
        self._ClearCachedSession()
        random.seed(SEED)
        np.random.seed(SEED)
        context.local.graphs.clear()  # An earlier test may have failed inside `graph.as_default()`.
        reset_default_graph()
        set_random_seed(SEED)
        if self._testMethodName == "test_session":  # Test loaders go by the name.
            self.skipTest("Not a test.")

    def tearDown(self) -> None:
        try:
            for thread in self._threads:
                thread.check_termination()
        finally:
            self._ClearCachedSession()
            super().tearDown()

    def get_temp_dir(self) -> str:
        """A folder of this test's own."""
        if self._tempdir is None:
            self._tempdir = tempfile.mkdtemp(dir=files.get_temp_dir())
        return self._tempdir

    def captureWritesToStream(
        self, stream: IO[Any]
    ) -> contextlib.AbstractContextManager[files.CapturedWrites]:
        return files.capture_writes(stream, self.get_temp_dir())

    def checkedThread(
        self, target: Callable[..., Any], args: Any = None, kwargs: Any = None
    ) -> CheckedThread:
        self._threads.append(CheckedThread(self, target, args, kwargs))
        return self._threads[-1]

    # Sessions

    def evaluate(self, tensors: Any) -> Any:
        """Returns the values of a structure of tensors, in either mode."""
        if context.executing_eagerly():
            return self._eval_helper(tensors)
        if context.get_default_session() is not None:
            return context.get_default_session().run(tensors)
        with self.test_session() as session:
            return session.run(tensors)

    def _eval_helper(self, tensors: Any) -> Any:
        return nest.map_structure(self._eval_tensor, tensors)

    def _eval_tensor(self, tensor: Any) -> Any:
        if tensor is None:
            return None
        if isinstance(tensor, SparseTensor):
            return SparseTensorValue(*self._eval_helper([tensor.indices, tensor.values, tensor.dense_shape]))
        if isinstance(tensor, IndexedSlices):
            return IndexedSlicesValue(*self._eval_helper([tensor.values, tensor.indices, tensor.dense_shape]))
        if isinstance(tensor, RaggedTensor):
            return RaggedTensorValue(self._eval_tensor(tensor.values), tensor.row_splits.numpy())
        if callable(tensor):
            return self._eval_helper(tensor())
        if not hasattr(tensor, "numpy"):
            raise ValueError(f"Unsupported type {type(tensor)}.")
        return tensor.numpy()

    @contextlib.contextmanager
    def session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Any]:
        """A new default session, closed afterwards. Ops are pinned to the CPU unless a GPU is asked for."""
        if context.executing_eagerly():
            yield EagerSessionWarner()
            return
        with _new_session(graph, config, force_gpu) as session, _as_default(session, use_gpu, force_gpu):
            yield session

    @contextlib.contextmanager
    def cached_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Any]:
        """Like `session`, but every call in a test gives the same one."""
        if context.executing_eagerly():
            yield FakeEagerSession(self)
            return
        session = self._get_cached_session(graph, config, force_gpu)
        for name, first, now in zip(
            ("graph", "config", "force_gpu"), self._cached_arguments, (graph, config, force_gpu)
        ):
            if first is not now:
                raise ValueError(f"The cached session was created with another `{name}`; use self.session()")
        with _as_default(session, use_gpu, force_gpu):
            yield session

    @contextlib.contextmanager
    def test_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Any]:
        """The cached session, or a new one if a graph is given."""
        if context.executing_eagerly():
            yield None
        elif graph is not None:
            with self.session(graph, config, use_gpu, force_gpu) as session:
                yield session
        else:
            with _as_default(
                self._get_cached_session(None, config, force_gpu), use_gpu, force_gpu
            ) as session:
                yield session

    def _get_cached_session(self, graph: Any = None, config: Any = None, force_gpu: bool = False) -> Any:
        if self._cached_session is None:
            self._cached_session = _new_session(graph, config, force_gpu)
            self._cached_arguments = graph, config, force_gpu
        return self._cached_session

    def _ClearCachedSession(self) -> None:
        session, self._cached_session = self._cached_session, None
        if session is not None:
            session.close()

    # Errors, protos and names

    @contextlib.contextmanager
    def assertRaisesWithPredicateMatch(  # type: ignore[override]
        self, exception_type: Any, expected_err_re_or_predicate: Any
    ) -> Iterator[None]:
        """A pattern is searched for in the message, and in the name of the op that failed."""
        expected = expected_err_re_or_predicate
        try:
            yield
        except Exception as error:
            text = str(error)
            if isinstance(error, errors.OpError) and error.op is not None:
                text = f"{error.message}\nCaused by: {error.op.name}"
            if isinstance(error, exception_type) and (
                expected(error) if callable(expected) else re.search(expected, text)
            ):
                return
            raise self.failureException(f"Exception of type {type(error)}: {error}") from error
        self.fail(f"{getattr(exception_type, '__name__', exception_type)} not raised")

    def assertRaisesOpError(
        self, expected_err_re_or_predicate: Any
    ) -> contextlib.AbstractContextManager[None]:
        return self.assertRaisesWithPredicateMatch(errors.OpError, expected_err_re_or_predicate)

    def assertProtoEquals(self, expected_message_maybe_ascii: Any, message: Any, msg: Any = None) -> None:
        expected = expected_message_maybe_ascii
        if isinstance(expected, str | bytes):
            expected = text_format.Parse(expected, type(message)(), descriptor_pool=protos.descriptor_pool())
        elif not isinstance(expected, type(message)):
            self.fail(f"Can't compare protos of type {type(expected)} and {type(message)}. {msg or ''}")
        if expected != message:  # As text, NaNs are equal and a difference can be shown.
            self.assertMultiLineEqual(str(expected), str(message), msg)

    def assertProtoEqualsVersion(
        self,
        expected: str,
        actual: Any,
        producer: int = version.GRAPH_DEF_VERSION,
        min_consumer: int = version.GRAPH_DEF_VERSION_MIN_CONSUMER,
        msg: Any = None,
    ) -> None:
        versions = f"versions {{ producer: {producer} min_consumer: {min_consumer} }}\n"
        self.assertProtoEquals(versions + expected, actual, msg)

    def assertDeviceEqual(self, device1: Any, device2: Any, msg: Any = None) -> None:
        self.assertEqual(devices.canonical_name(device1), devices.canonical_name(device2), msg)

    # Newer versions of unittest and absl have dropped these.
    assertEquals = ArrayAssertions.assertEqual
    assertNotEquals = ArrayAssertions.assertNotEqual
    assertAlmostEquals = ArrayAssertions.assertAlmostEqual
    assertItemsEqual = ArrayAssertions.assertCountEqual
    assertRaisesRegexp = ArrayAssertions.assertRaisesRegex
    assertRegexpMatches = ArrayAssertions.assertRegex
    assertNotRegexpMatches = ArrayAssertions.assertNotRegex
    assert_ = ArrayAssertions.assertTrue


def _new_session(graph: Any, config: Any, force_gpu: bool) -> Any:
    if config is None:
        config = protos.ConfigProto(allow_soft_placement=not force_gpu)
    elif force_gpu:
        config = copy.deepcopy(config)
        config.allow_soft_placement = False
    return Session(graph=graph, config=config)


@contextlib.contextmanager
def _as_default(session: Any, use_gpu: bool, force_gpu: bool) -> Iterator[Any]:
    with session.graph.as_default(), session.as_default(), hardware.running(use_gpu or force_gpu):
        with (
            hardware.force_gpu()
            if force_gpu
            else contextlib.nullcontext()
            if use_gpu
            else hardware.force_cpu()
        ):
            yield session
