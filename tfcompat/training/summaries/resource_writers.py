"""The writers of `tf.contrib.summary` and TensorFlow 2, which live in the session and are written by ops."""

from __future__ import annotations

import abc
import contextlib
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import add_to_collection, device, get_collection, init_scope, name_scope
from tfcompat.framework.text import as_str_any, path_to_str
from tfcompat.runtime import eager

_INIT_OPS = "_SUMMARY_WRITER_V2"
_serial_numbers = itertools.count()


class _Defaults(threading.local):
    writer: Any = None
    step: Any = None
    is_recording: Any = None  # A bool, a tensor, or a function that gives one; None if never set.


defaults = _Defaults()
context.inherited.append(defaults)


@contextlib.contextmanager
def with_defaults(**values: Any) -> Iterator[None]:
    before = {name: getattr(defaults, name) for name in values}
    vars(defaults).update(values)
    try:
        yield
    finally:
        vars(defaults).update(before)


class SummaryWriter(abc.ABC):
    @abc.abstractmethod
    def set_as_default(self) -> None:
        """Makes this thread's summary ops write here from now on."""

    @abc.abstractmethod
    def as_default(self) -> contextlib.AbstractContextManager[Any]:
        """Makes this thread's summary ops write here within a block."""

    def init(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define init")

    def flush(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define flush")

    def close(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define close")


class NoopSummaryWriter(SummaryWriter):
    """Writes nothing, and leaves the default writer as it is."""

    def set_as_default(self) -> None:
        pass

    def as_default(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def init(self) -> None:
        pass

    flush = close = init


def _release(key: Hashable, is_shared: bool) -> None:
    """An eager writer has no session to end with, so it ends with its Python object."""
    if not is_shared:
        eager.store.cells.pop(key, None)
    elif (writer := eager.store.cell(key).get()) is not None:
        writer.flush()


class ResourceSummaryWriter(SummaryWriter):
    """With `v2`, a closed eager writer stays closed."""

    def __init__(
        self, shared_name: str, init_op_fn: Callable[[Any], Any], name: str | None = None, v2: bool = False
    ) -> None:
        self._resource = raw.SummaryWriter(shared_name=shared_name, name=name)
        self._init_op_fn, self._init_op = init_op_fn, init_op_fn(self._resource)
        self._v2, self._closed = v2, False
        if context.executing_eagerly():
            weakref.finalize(self, _release, self._resource.value.key, not v2).atexit = False
        else:
            add_to_collection(_INIT_OPS, self._init_op)

    def _has_ended(self) -> bool:
        return self._v2 and self._closed and context.executing_eagerly()

    def _check_open(self) -> None:
        if self._has_ended():
            raise RuntimeError("SummaryWriter is already closed")

    def set_as_default(self, step: Any = None) -> None:
        self._check_open()
        defaults.writer = self
        if step is not None:
            defaults.step = step

    @contextlib.contextmanager
    def as_default(self, step: Any = None) -> Iterator[ResourceSummaryWriter]:
        self._check_open()
        with with_defaults(writer=self, **{} if step is None else {"step": step}):
            yield self
            if not (self._closed and context.executing_eagerly()):
                self.flush()

    def init(self) -> Any:
        self._check_open()
        if self._v2:
            return self._init_op
        self._closed = False
        return self._init_op_fn(self._resource)

    def flush(self) -> Any:
        return None if self._has_ended() else flush(self)

    def close(self) -> Any:
        if self._has_ended():
            return None
        self._closed = context.executing_eagerly()
        with device("cpu:0"):
            return raw.CloseSummaryWriter(self._resource)


def _file_opener(logdir: Any, max_queue: Any, flush_millis: Any, suffix: Any) -> Callable[[Any], Any]:
    given = zip((max_queue, flush_millis, suffix), (10, 120_000, ".v2"))
    settings = [constant(default) if value is None else value for value, default in given]
    return lambda handle: raw.CreateSummaryFileWriter(handle, path_to_str(logdir), *settings)


def create_file_writer(
    logdir: Any,
    max_queue: Any = None,
    flush_millis: Any = None,
    filename_suffix: Any = None,
    name: Any = None,
) -> SummaryWriter:
    """Writers with the same `name`, by default those for the same folder, share one file."""
    if logdir is None:
        return NoopSummaryWriter()
    logdir = as_str_any(path_to_str(logdir))
    with device("cpu:0"):
        opener = _file_opener(logdir, max_queue, flush_millis, filename_suffix)
        return ResourceSummaryWriter(f"logdir:{logdir}" if name is None else name, opener)


def create_file_writer_v2(
    logdir: Any,
    max_queue: Any = None,
    flush_millis: Any = None,
    filename_suffix: Any = None,
    name: Any = None,
    experimental_trackable: bool = False,
    experimental_mesh: Any = None,
) -> SummaryWriter:
    """Each writer has a file of its own."""
    if experimental_trackable or experimental_mesh is not None:
        raise unsupported("a summary writer with `experimental_trackable` or `experimental_mesh`")
    if logdir is None:
        raise ValueError("logdir cannot be None")
    with name_scope(name, "create_file_writer") as scope, device("cpu:0"), init_scope():
        number = next(_serial_numbers)
        suffix = raw.Add(f".{os.getpid()}.{number}", ".v2" if filename_suffix is None else filename_suffix)
        shared_name = f"eager:{number}" if context.executing_eagerly() else scope.rstrip("/")
        opener = _file_opener(logdir, max_queue, flush_millis, suffix)
        return ResourceSummaryWriter(shared_name, opener, name, v2=True)


def create_summary_file_writer(*args: Any, **kwargs: Any) -> SummaryWriter:
    return create_file_writer(*args, **kwargs)


def create_noop_writer() -> SummaryWriter:
    return NoopSummaryWriter()


def create_db_writer(
    db_uri: Any, experiment_name: Any = None, run_name: Any = None, user_name: Any = None, name: Any = None
) -> SummaryWriter:
    raise unsupported("summaries in a SQLite database (create_db_writer); use create_file_writer")


def flush(writer: Any = None, name: str | None = None) -> Any:
    """`writer` is a writer or its handle, by default the default writer."""
    writer = defaults.writer if writer is None else writer
    if writer is None or isinstance(writer, NoopSummaryWriter):
        return raw.NoOp()
    with device("cpu:0"):
        return raw.FlushSummaryWriter(getattr(writer, "_resource", writer), name=name)


def summary_writer_initializer_op() -> list[Any]:
    if context.executing_eagerly():
        raise RuntimeError(
            "tf.contrib.summary.summary_writer_initializer_op is only supported in graph mode."
        )
    return get_collection(_INIT_OPS)


def eval_dir(model_dir: Any, name: str | None = None) -> str:
    return os.path.join(model_dir, f"eval_{name}" if name else "eval")
