"""`tf.summary.FileWriter`, which Python code hands finished summaries to."""

from __future__ import annotations

import threading
import time
import warnings
from typing import Any

from tfcompat.formats.events import EventsWriter
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import context, dtypes, protos
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import Graph, get_default_graph
from tfcompat.training.graphs.scoped import create_meta_graph_def
from tfcompat.training.summaries import recording, resource_writers


class EventFileWriter:
    """Hands each event to the operating system at once, which meets any `max_queue` and `flush_secs`."""

    def __init__(
        self, logdir: Any, max_queue: int = 10, flush_secs: float = 120, filename_suffix: str | None = None
    ) -> None:
        self._logdir, self._suffix = path_text(logdir), filename_suffix or ""
        self._writer: EventsWriter | None = EventsWriter(self._logdir, self._suffix)

    def get_logdir(self) -> str:
        return self._logdir

    def reopen(self) -> None:
        if self._writer is None:
            self._writer = EventsWriter(self._logdir, self._suffix)

    def add_event(self, event: Any) -> None:
        if (writer := self._writer) is not None:
            writer.write(event)

    def flush(self) -> None:
        if (writer := self._writer) is not None:
            writer.flush()

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()


class EventFileWriterV2:
    """Writes through a session, to the file that `tf.contrib.summary` uses for the same folder."""

    def __init__(
        self,
        session: Any,
        logdir: Any,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str | None = "",
    ) -> None:
        self._session, self._logdir, self._closed = session, path_text(logdir), False
        with session.graph.as_default(), session.graph.name_scope("filewriter"):
            writer = resource_writers.create_file_writer(
                self._logdir, max_queue, int(flush_secs * 1000), filename_suffix
            )
            self._event = raw.Placeholder(dtype=dtypes.string, shape=(), name="event")
            with writer.as_default():
                self._add = recording.import_event(self._event)
            self._open, self._flush, self._close = writer.init(), writer.flush(), writer.close()
        session.run(self._open)

    def get_logdir(self) -> str:
        return self._logdir

    def reopen(self) -> None:
        if self._closed:
            self._session.run(self._open)
            self._closed = False

    def add_event(self, event: Any) -> None:
        if not self._closed:
            self._session.run(self._add, {self._event: event.SerializeToString()})

    def flush(self) -> None:
        if not self._closed:
            self._session.run(self._flush)

    def close(self) -> None:
        if not self._closed:
            self._session.run(self._close)
            self._closed = True


class SummaryToEventTransformer:
    """Wraps summaries, graphs and logs in events, and passes them to `event_writer`."""

    def __init__(self, event_writer: Any, graph: Any = None, graph_def: Any = None) -> None:
        self.event_writer = event_writer
        self._run_tags: set[str] = set()
        self._described_tags: set[str] = set()
        if graph is not None or graph_def is not None:
            graph_def = self._graph_def_of(graph, graph_def)
            self._add_graph_def(graph_def)
            self.add_meta_graph(create_meta_graph_def(graph_def=graph_def))

    def _add_event(self, event: Any, step: Any) -> None:
        event.wall_time = time.time()
        if step is not None:
            # NumPy no longer turns an array of one element into an int.
            event.step = int(step.item() if hasattr(step, "item") else step)
        self.event_writer.add_event(event)

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """`summary` is a `Summary` or its bytes. A tag's metadata is stored once."""
        if not isinstance(summary, bytes):
            if not hasattr(summary, "value") or not hasattr(summary, "SerializeToString"):
                raise AttributeError(
                    f"add_summary needs a Summary or its bytes, and {type(summary).__name__!r} has no list of"
                    " values. Pass what Session.run returns for the summary."
                )
            summary = summary.SerializeToString()  # TensorBoard's own class has the same wire form.
        event = protos.Event()
        event.summary.MergeFromString(summary)
        event.summary.SetInParent()
        for value in event.summary.value:
            if value.tag in self._described_tags:
                value.ClearField("metadata")
            elif value.HasField("metadata"):
                self._described_tags.add(value.tag)
        self._add_event(event, global_step)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        self._add_event(protos.Event(session_log=session_log), global_step)

    def _graph_def_of(self, graph: Any, graph_def: Any) -> Any:
        if graph is not None and graph_def is not None:
            raise ValueError("Please pass only graph, or graph_def (deprecated), but not both.")
        graph = graph_def if graph is None else graph
        if isinstance(graph, Graph):
            return graph.as_graph_def(add_shapes=True)
        if not isinstance(graph, protos.GraphDef):
            raise TypeError(f"The passed graph must be a `Graph` or a `GraphDef`, not {type(graph).__name__}")
        return graph

    def _add_graph_def(self, graph_def: Any, global_step: Any = None) -> None:
        self._add_event(protos.Event(graph_def=graph_def.SerializeToString()), global_step)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        self._add_graph_def(self._graph_def_of(graph, graph_def), global_step)

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        if not isinstance(meta_graph_def, protos.MetaGraphDef):
            raise TypeError(f"meta_graph_def must be type MetaGraphDef, saw type: {type(meta_graph_def)}")
        self._add_event(protos.Event(meta_graph_def=meta_graph_def.SerializeToString()), global_step)

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        if tag in self._run_tags:
            raise ValueError(f"The provided tag was already used for this event type: {tag!r}")
        tagged = protos.TaggedRunMetadata(tag=tag, run_metadata=run_metadata.SerializeToString())
        self._run_tags.add(tag)
        self._add_event(protos.Event(tagged_run_metadata=tagged), global_step)


class FileWriter(SummaryToEventTransformer):
    def __init__(
        self,
        logdir: Any,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        if context.executing_eagerly():
            raise RuntimeError(
                "tf.summary.FileWriter is not compatible with eager execution. Use tf.contrib.summary."
            )
        settings = logdir, max_queue, flush_secs, filename_suffix
        self._closed = False
        writer = EventFileWriter(*settings) if session is None else EventFileWriterV2(session, *settings)
        super().__init__(writer, graph, graph_def)

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, unused_type: object, unused_value: object, unused_traceback: object) -> None:
        self.close()

    def get_logdir(self) -> str:
        return self.event_writer.get_logdir()

    def _warn_if_closed(self) -> None:
        if self._closed:
            message = "Attempting to use a closed FileWriter. Nothing is written until it is reopened."
            warnings.warn(message, stacklevel=3)

    def _add_event(self, event: Any, step: Any) -> None:
        self._warn_if_closed()
        super()._add_event(event, step)

    def add_event(self, event: Any) -> None:
        self._warn_if_closed()
        self.event_writer.add_event(event)

    def flush(self) -> None:
        self._warn_if_closed()
        self.event_writer.flush()

    def close(self) -> None:
        self.event_writer.close()
        self._closed = True

    def reopen(self) -> None:
        """Goes on in a new file. Does nothing unless the writer is closed."""
        self.event_writer.reopen()
        self._closed = False


class FileWriterCache:
    """One writer for each folder, shared by hooks and estimators."""

    make: Any = None  # What a test has put in the place of `FileWriter`.
    _cache: dict[Any, FileWriter] = {}
    _lock = threading.RLock()

    @staticmethod
    def clear() -> None:
        with FileWriterCache._lock:
            while FileWriterCache._cache:
                FileWriterCache._cache.popitem()[1].close()

    @staticmethod
    def get(logdir: Any) -> FileWriter:
        logdir = path_text(logdir)
        with FileWriterCache._lock:
            if logdir not in FileWriterCache._cache:
                make = FileWriterCache.make or FileWriter
                FileWriterCache._cache[logdir] = make(logdir, get_default_graph())
            return FileWriterCache._cache[logdir]
