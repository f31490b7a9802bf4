"""tf.Session."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tfcompat.framework import context, errors, protos
from tfcompat.framework.graph import Graph, get_default_graph
from tfcompat.framework.text import as_str
from tfcompat.runtime import fetches as forms
from tfcompat.runtime import metadata, placement, policy, servers
from tfcompat.runtime.executables import every_step
from tfcompat.runtime.partial_runs import PartialRun
from tfcompat.runtime.plans import plan_steps
from tfcompat.runtime.programs import Program
from tfcompat.runtime.requests import Request
from tfcompat.runtime.shortcuts import Shortcut
from tfcompat.runtime.store import Run, Store

_handles = itertools.count()


class SessionInterface:
    """The base of sessions and of what wraps them."""


def _remember(cache: dict[Hashable, Any], key: Hashable, value: Any) -> Any:
    if len(cache) >= policy.PLANS_KEPT:
        cache.pop(next(iter(cache)), None)
    cache[key] = value
    return value


class BaseSession(SessionInterface):
    """Of `config`, device counts, soft placement and the timeout apply. The rest cannot change a result."""

    def __init__(self, target: str | bytes = "", graph: Graph | None = None, config: Any = None) -> None:
        if not isinstance(target, str | bytes | None):
            raise TypeError(
                f"target must be a string, but got {type(target)}. Did you mean `graph=` or `config=`?"
            )
        if not isinstance(graph, Graph | None):
            raise TypeError(f"graph must be a tf.Graph, but got {type(graph)}")
        if config is not None and not isinstance(config, protos.ConfigProto):
            raise TypeError(f"config must be a tf.ConfigProto, but got {type(config)}")
        self._store = Store()
        if target and target not in ("local", b"local"):
            if "://" not in as_str(target):
                raise errors.NotFoundError(
                    None, None, f"No session factory registered for the given session options: {target!r}"
                )
            task = servers.find_task(target)
            config = task.config if config is None else config
            self._store = servers.TaskStore(task, config)
        self._graph, self._target, self._config = graph or get_default_graph(), target or "", config
        self._timeout = config.operation_timeout_in_ms if config is not None else 0
        self._closed = False
        self._requests: dict[Hashable, Request] = {}
        self._programs: dict[Hashable, Program] = {}
        self._partial_runs: dict[str, PartialRun] = {}
        self._planned_version = self._growths = 0
        self._grown: list[tuple[Program, Hashable, Hashable]] = []

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def graph_def(self) -> Any:
        return self._graph.as_graph_def(
            add_shapes=bool(self._config and self._config.graph_options.infer_shapes)
        )

    @property
    def sess_str(self) -> str | bytes:
        return self._target

    def as_default(self) -> contextlib.AbstractContextManager[Any]:
        return context.pushed(context.local.sessions, self)

    def list_devices(self) -> list[placement.DeviceAttributes]:
        if isinstance(self._store, servers.TaskStore):
            return list(self._store.task.devices())
        return placement.list_devices(self._config)

    def close(self) -> None:
        self._closed = True
        self._requests, self._programs, self._partial_runs, self._grown = {}, {}, {}, []
        self._store.clear()

    def _check_usable(self) -> None:
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        if not self._graph.version:
            raise RuntimeError(
                "The Session graph is empty.  Add operations to the graph before calling run()."
            )

    def prepare(self, fetches: Any, feed_dict: Any, timed: bool = False) -> tuple[Request, Any]:
        """The planned request, and the values for its feeds."""
        keys, given = (tuple(feed_dict), feed_dict.values()) if feed_dict else ((), ())
        key = (forms.signature(fetches), keys, timed, self._graph.rewirings)
        request = self._requests.get(key)
        if request is not None:
            return request, given
        self._check_usable()
        if not all(map(forms.is_simple_key, keys)):
            pairs = [pair for item in feed_dict.items() for pair in forms.feed_pairs(*item)]
            if len(flat := dict(pairs)) < len(pairs):
                raise ValueError("Could not flatten dictionary: a key is not unique.")
            return self.prepare(fetches, flat, timed)
        request = Request(self._graph, fetches, keys)
        plan = (frozenset(request.results), frozenset(request.targets), frozenset(request.fed), *key[2:])
        if (program := self._programs.get(plan)) is None:
            pruned = plan_steps(self._graph.body, request.results, request.targets, set(request.fed), timed)
            ops = [step.op for step in every_step(pruned.steps)]
            if isinstance(self._store, servers.TaskStore):
                self._store.locate(ops)
            placement.check_placement(ops, self._config, self.list_devices)
            program = _remember(self._programs, plan, Program(pruned.steps, pruned.sources, pruned.results))
            self._note_growth(program, key, plan)
        request.program = program
        return _remember(self._requests, key, request), given

    def _note_growth(self, program: Program, key: Hashable, plan: Hashable) -> None:
        """A script that adds ops as it goes makes plans that run once, so they are not worth much."""
        has_grown, self._planned_version = self._graph.version != self._planned_version, self._graph.version
        self._growths += has_grown
        if has_grown and self._growths > policy.GROWTHS:
            program.wait(policy.GROWN_USES)
            self._grown.append((program, key, plan))
        if len(self._grown) > policy.GROWN_KEPT:
            program, key, plan = self._grown.pop(0)
            if program.runs <= 1:
                self._requests.pop(key, None)
                self._programs.pop(plan, None)

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        timeout = (options is not None and options.timeout_in_ms) or self._timeout
        request, given = self.prepare(fetches, feed_dict, timeout > 0)
        local = context.local
        is_plain = options is run_metadata is local.watcher is local.compile_mode is None
        if request.shortcut is not None and is_plain and policy.compile_mode != "never":
            if (outputs := request.shortcut.run(self._store, given)) is not None:
                return request.answer(None, outputs)
        run, feeds = Run(self._store, self, timeout / 1000 if timeout > 0 else None), request.feed(given)
        values = dict(feeds)
        if run_metadata is not None:
            run_metadata.Clear()
            if options is not None and options.output_partition_graphs:
                metadata.add_partition_graph(request.program, self._graph, run_metadata)
        if context.local.watcher is not None:
            context.local.watcher(
                request.program, run, values, self._graph.body, request.results, request.targets
            )
        elif run_metadata is not None and options is not None and options.trace_level:
            metadata.run_traced(request.program, run, values, run_metadata.step_stats)
        else:
            request.program.run_in(run, values)
            request.shortcut = Shortcut.of(request.program, feeds, request.results)
        return request.answer(run, values)

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        if not isinstance(feed_list, list | tuple | None):
            raise TypeError("`feed_list` must be a list or tuple.")
        keys = list(feed_list or ())
        forms.flatten_fetches(self._graph, fetches, [])

        def call(*values: Any, **options: Any) -> Any:
            if len(values) != len(keys) or (options and not accept_options):
                raise TypeError(
                    f"This callable takes {len(keys)} values to feed, and got {len(values)} and {options}"
                )
            return self.run(fetches, dict(zip(keys, values, strict=True)), **options)

        return call

    def _make_callable_from_options(self, callable_options: Any) -> Callable[..., list[Any]]:
        """The sources of connected tensors are computed first, in a run of their own."""
        element = self._graph.as_graph_element
        keys = [element(name) for name in callable_options.feed]
        wanted = [element(name) for name in (*callable_options.fetch, *callable_options.target)]
        links = {element(x.to_tensor): element(x.from_tensor) for x in callable_options.tensor_connection}
        count = len(callable_options.fetch)
        options = callable_options.run_options if callable_options.HasField("run_options") else None

        def call(*values: Any, run_metadata: Any = None) -> list[Any]:
            feeds = dict(zip(keys, values, strict=True))
            if links:
                feeds.update(zip(links, self.run(list(links.values()), feeds, options), strict=True))
            return self.run(wanted, feeds, options, run_metadata)[:count]

        return call

    def partial_run_setup(self, fetches: Any, feeds: Any = None) -> str:
        self._check_usable()
        keys = [] if feeds is None else feeds if isinstance(feeds, list | tuple) else [feeds]
        whole = Request(self._graph, fetches, [part for key in keys for part in forms.feed_parts(key)])
        handle = f"partial_run_{next(_handles)}"
        self._partial_runs[handle] = PartialRun(self._graph, whole, Run(self._store, self))
        return handle

    def partial_run(self, handle: str, fetches: Any, feed_dict: Any = None) -> Any:
        self._check_usable()
        if handle not in self._partial_runs:
            raise errors.InvalidArgumentError(None, None, "Must run 'setup' before performing partial runs!")
        pairs = dict(pair for item in (feed_dict or {}).items() for pair in forms.feed_pairs(*item))
        partial = self._partial_runs[handle]
        result = partial.go_on(Request(self._graph, fetches, list(pairs)), pairs.values())
        if partial.is_finished:
            del self._partial_runs[handle]
        return result


class Session(BaseSession):
    _defaults: contextlib.ExitStack | None = None

    def __enter__(self) -> Session:
        if self._defaults is not None:
            raise RuntimeError("Session context managers are not re-entrant. Use `Session.as_default()`.")
        self._defaults = contextlib.ExitStack()
        self._defaults.enter_context(self.graph.as_default())
        self._defaults.enter_context(self.as_default())
        return self

    def __exit__(self, *_: object) -> None:
        if self._defaults is not None:
            self._defaults.close()
        self._defaults = None
        self.close()

    @staticmethod
    def reset(target: str | bytes, containers: Any = None, config: Any = None) -> None:
        """Empties the containers, or else the default one, on every task of the target's cluster."""
        if target:
            servers.find_task(target).reset(containers or ())


class InteractiveSession(BaseSession):
    """The default session until it is closed."""

    _active_session_count = 0

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        if InteractiveSession._active_session_count > 0:
            warnings.warn(
                "An interactive session is already active. It keeps its memory until you call its `close()`.",
                stacklevel=2,
            )
        InteractiveSession._active_session_count += 1
        self._defaults = contextlib.ExitStack()
        self._defaults.enter_context(self.as_default())
        if graph is not None:
            self._defaults.enter_context(graph.as_default())

    def close(self) -> None:
        InteractiveSession._active_session_count -= not self._closed
        super().close()
        self._defaults.close()
