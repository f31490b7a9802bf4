"""`tf.train.SessionManager`: makes a session whose variables are restored or initialized."""

from __future__ import annotations

import logging
import time
from typing import Any

from tfcompat.framework import errors
from tfcompat.framework.graph import get_default_graph
from tfcompat.runtime.session import Session
from tfcompat.training.checkpoints import state_file

_log = logging.getLogger("tensorflow")


def _complaint(ready_op: Any, sess: Any) -> str | None:
    """Why the model is not ready, or None. The op gives the names that lack a value, or fails."""
    if ready_op is None:
        return None
    try:
        names = sess.run(ready_op)
    except errors.FailedPreconditionError as error:
        if "uninitialized" not in str(error):
            raise
        return str(error)
    if names is None or names.dtype.kind == "i" or not names.size:
        return None
    return "Variables not initialized: " + ", ".join(name.decode() for name in names)


class SessionManager:
    def __init__(
        self,
        local_init_op: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        graph: Any = None,
        recovery_wait_secs: float = 30,
        local_init_run_options: Any = None,
    ) -> None:
        if local_init_op is None and ready_for_local_init_op is not None:
            raise ValueError("If you pass a ready_for_local_init_op you must also pass a local_init_op")
        self._local_init_op, self._local_init_run_options = local_init_op, local_init_run_options
        self._ready_op, self._ready_for_local_init_op = ready_op, ready_for_local_init_op
        self._graph, self._recovery_wait_secs = graph or get_default_graph(), recovery_wait_secs

    def _restore(self, sess: Any, saver: Any, folder: Any, path: Any, patience: float) -> bool:
        if folder and path:
            raise ValueError("Can not provide both checkpoint_dir and checkpoint_filename_with_path.")
        if not saver or not (folder or path):
            return False
        if path:
            saver.restore(sess, path)
            return True
        while not getattr(state := state_file.get_checkpoint_state(folder), "model_checkpoint_path", None):
            if patience <= 0:
                return False
            _log.info("Waiting for checkpoint to be available.")
            time.sleep(self._recovery_wait_secs)
            patience -= self._recovery_wait_secs
        saver.restore(sess, state.model_checkpoint_path)
        saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        return True

    def _finish(self, sess: Any) -> str | None:
        """Runs the local initializer if it can, and says what is still wrong."""
        if self._local_init_op is not None:
            if problem := _complaint(self._ready_for_local_init_op, sess):
                return f"Init operations did not make model ready for local_init. {problem}"
            _log.info("Running local_init_op.")
            sess.run(self._local_init_op, options=self._local_init_run_options)
            _log.info("Done running local_init_op.")
        problem = _complaint(self._ready_op, sess)
        return problem and f"Init operations did not make model ready. {problem}"

    def prepare_session(
        self,
        master: str,
        init_op: Any = None,
        saver: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
        init_feed_dict: Any = None,
        init_fn: Any = None,
    ) -> Session:
        sess, patience = Session(master, self._graph, config), max_wait_secs if wait_for_checkpoint else 0
        if not self._restore(sess, saver, checkpoint_dir, checkpoint_filename_with_path, patience):
            if init_op is None and self._local_init_op is None and not init_fn:
                raise RuntimeError(
                    "Model is not initialized and no init_op or init_fn or local_init_op was given"
                )
            if init_op is not None:
                sess.run(init_op, init_feed_dict)
            if init_fn:
                init_fn(sess)
        if problem := self._finish(sess):
            raise RuntimeError(
                f"{problem}\n  Init op: {getattr(init_op, 'name', init_op)}, init fn: {init_fn}"
            )
        return sess

    def recover_session(
        self,
        master: str,
        saver: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
    ) -> tuple[Session, bool]:
        """Returns a session, and whether a checkpoint has made it ready."""
        sess, patience = Session(master, self._graph, config), max_wait_secs if wait_for_checkpoint else 0
        is_restored = self._restore(sess, saver, checkpoint_dir, checkpoint_filename_with_path, patience)
        problem = self._finish(sess)
        if is_restored and problem:
            _log.info("The model was restored from %s, but is not ready: %s", checkpoint_dir, problem)
        return sess, is_restored and not problem

    def wait_for_session(
        self, master: str, config: Any = None, max_wait_secs: float = float("inf")
    ) -> Session:
        """Sessions share no variables, so no chief can help: a model that is not ready fails at once."""
        sess = Session(master, self._graph, config)
        if problem := self._finish(sess):
            sess.close()
            message = f"Session was not ready, and without a cluster no chief can initialize it. {problem}"
            raise errors.DeadlineExceededError(None, None, message)
        return sess
