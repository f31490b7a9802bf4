"""`tf.logging`, on the standard logger named "tensorflow"."""

from __future__ import annotations

import collections
import functools
import logging
import sys
from typing import Any

DEBUG = logging.DEBUG
INFO = logging.INFO
WARN = logging.WARNING
ERROR = logging.ERROR
FATAL = logging.CRITICAL

_calls_by_line: collections.Counter[tuple[str, int]] = collections.Counter()


@functools.cache
def get_logger() -> logging.Logger:
    logger = logging.getLogger("tensorflow")
    if not logging.getLogger().handlers:  # Otherwise the program has set up logging its own way.
        interactive = hasattr(sys, "ps1") or sys.flags.interactive
        if interactive and logger.level == logging.NOTSET:
            logger.setLevel(INFO)
        handler = logging.StreamHandler(sys.stdout if interactive else sys.stderr)
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
    return logger


def _log(level: int, msg: Any, args: tuple[Any, ...], stacklevel: int = 1, **kwargs: Any) -> None:
    get_logger().log(level, msg, *args, stacklevel=stacklevel + 2, **kwargs)


def _earlier_calls() -> int:
    """Counts the calls made so far from the line that called our caller."""
    frame = sys._getframe(2)
    line = frame.f_code.co_filename, frame.f_lineno
    _calls_by_line[line] += 1
    return _calls_by_line[line] - 1


def log(level: int, msg: Any, *args: Any, **kwargs: Any) -> None:
    _log(level, msg, args, **kwargs)


def debug(msg: Any, *args: Any, **kwargs: Any) -> None:
    _log(DEBUG, msg, args, **kwargs)


def info(msg: Any, *args: Any, **kwargs: Any) -> None:
    _log(INFO, msg, args, **kwargs)


def warning(msg: Any, *args: Any, **kwargs: Any) -> None:
    _log(WARN, msg, args, **kwargs)


def error(msg: Any, *args: Any, **kwargs: Any) -> None:
    _log(ERROR, msg, args, **kwargs)


def fatal(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the highest level; it does not end the program."""
    _log(FATAL, msg, args, **kwargs)


vlog = log
warn = warning


def TaskLevelStatusMessage(msg: Any) -> None:
    _log(ERROR, msg, ())


def log_if(level: int, msg: Any, condition: Any, *args: Any) -> None:
    if condition:
        _log(level, msg, args)


def log_every_n(level: int, msg: Any, n: int, *args: Any) -> None:
    if _earlier_calls() % n == 0:
        _log(level, msg, args)


def log_first_n(level: int, msg: Any, n: int, *args: Any) -> None:
    if _earlier_calls() < n:
        _log(level, msg, args)


def get_verbosity() -> int:
    return get_logger().getEffectiveLevel()


def set_verbosity(v: int | str) -> None:
    get_logger().setLevel(v)


def flush() -> None:
    for handler in get_logger().handlers:
        handler.flush()
