"""`tf.train.Scaffold`, and the creators that make a session from one."""

from __future__ import annotations

import abc
import functools
import logging
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, lookup, state, summary
from tfcompat.builders.state import resources
from tfcompat.framework import scopes
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.training.checkpoints.saver import get_saver_or_default
from tfcompat.training.monitoring.session_manager import SessionManager

_log = logging.getLogger("tensorflow")
_PARTS = "init_op init_feed_dict user_init_fn ready_op ready_for_local_init_op local_init_op summary_op saver"


def _init_op() -> Any:
    variables = state.global_variables_initializer()
    return control.group(variables, resources.initialize_resources(resources.shared_resources()))


def _ready_op(shared_only: bool = False) -> Any:
    variables = state.report_uninitialized_variables(state.global_variables() if shared_only else None)
    others = resources.report_uninitialized_resources(resources.shared_resources() if shared_only else None)
    return array.concat([variables, others], 0)


class Scaffold:
    """The ops that start a training run. `finalize` builds those that were not given."""

    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Any = None,
    ) -> None:
        if not isinstance(copy_from_scaffold, Scaffold | None):
            raise TypeError("copy_from_scaffold is not a Scaffold instance.")
        given = (
            init_op,
            init_feed_dict,
            init_fn,
            ready_op,
            ready_for_local_init_op,
            local_init_op,
            summary_op,
            saver,
        )
        for part, value in zip(_PARTS.split(), given):
            setattr(
                self, f"_{part}", getattr(copy_from_scaffold, f"_{part}", None) if value is None else value
            )
        user_init_fn = vars(self)["_user_init_fn"]
        self._init_fn = functools.partial(user_init_fn, self) if user_init_fn else None

    init_fn = property(lambda self: self._init_fn)
    init_op = property(lambda self: self._init_op)
    init_feed_dict = property(lambda self: self._init_feed_dict)
    ready_op = property(lambda self: self._ready_op)
    ready_for_local_init_op = property(lambda self: self._ready_for_local_init_op)
    local_init_op = property(lambda self: self._local_init_op)
    summary_op = property(lambda self: self._summary_op)
    saver = property(lambda self: self._saver)

    def finalize(self) -> Scaffold:
        builders: dict[str, Callable[[], Any]] = {  # Each part's collection has the part's name.
            GraphKeys.INIT_OP: _init_op,
            GraphKeys.READY_OP: _ready_op,
            GraphKeys.READY_FOR_LOCAL_INIT_OP: functools.partial(_ready_op, shared_only=True),
            GraphKeys.LOCAL_INIT_OP: Scaffold.default_local_init_op,
            GraphKeys.SUMMARY_OP: summary.merge_all,
        }
        for part, build in builders.items():
            if getattr(self, f"_{part}") is None:
                setattr(self, f"_{part}", Scaffold.get_or_default(part, part, build))
        self._saver = self.saver or get_saver_or_default()
        self._saver.build()
        get_default_graph().finalize()
        _log.info("Graph was finalized.")
        return self

    @staticmethod
    def get_or_default(arg_name: str, collection_key: str, default_constructor: Callable[[], Any]) -> Any:
        found = scopes.get_collection(collection_key)
        if len(found) > 1:
            raise RuntimeError(
                f'More than one item in the collection "{collection_key}". Pass the one to use to the'
                f" Scaffold, as in tf.train.Scaffold({arg_name}=item)."
            )
        if found:
            return found[0]
        if (made := default_constructor()) is not None:
            scopes.add_to_collection(collection_key, made)
        return made

    @staticmethod
    def default_local_init_op() -> Any:
        variables, tables = state.local_variables_initializer(), lookup.tables_initializer()
        return control.group(variables, tables, resources.initialize_resources(resources.local_resources()))


class SessionCreator(abc.ABC):
    @abc.abstractmethod
    def create_session(self) -> Any:
        """Returns a session that is ready to run."""


def _manager_of(scaffold: Scaffold) -> SessionManager:
    scaffold.finalize()
    return SessionManager(scaffold.local_init_op, scaffold.ready_op, scaffold.ready_for_local_init_op)


class ChiefSessionCreator(SessionCreator):
    def __init__(
        self,
        scaffold: Any = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._checkpoint_dir, self._checkpoint_filename_with_path = (
            checkpoint_dir,
            checkpoint_filename_with_path,
        )

    def create_session(self) -> Any:
        scaffold = self._scaffold
        return _manager_of(scaffold).prepare_session(
            self._master,
            scaffold.init_op,
            scaffold.saver,
            self._checkpoint_dir,
            self._checkpoint_filename_with_path,
            config=self._config,
            init_feed_dict=scaffold.init_feed_dict,
            init_fn=scaffold.init_fn,
        )


class WorkerSessionCreator(SessionCreator):
    def __init__(
        self, scaffold: Any = None, master: str = "", config: Any = None, max_wait_secs: float = 1800
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._max_wait_secs = max_wait_secs

    def create_session(self) -> Any:
        return _manager_of(self._scaffold).wait_for_session(self._master, self._config, self._max_wait_secs)
