"""tfcompat.compare and tfcompat.assert_agree."""

from __future__ import annotations

import contextlib
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tfcompat.framework import context
from tfcompat.runtime.session import SessionInterface
from tfcompat.toolkits.comparing import targets
from tfcompat.toolkits.comparing.comparer import Comparer, Path
from tfcompat.toolkits.comparing.reports import Comparison


def compare(
    fetches: Any,
    feed_dict: Any = None,
    session: Any = None,
    on: str | Sequence[str] | None = None,
    *,
    steps: int | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    restart: bool = False,
    record: Path | None = None,
    against: Path | None = None,
) -> Comparison:
    """Runs `session.run(fetches, feed_dict)` as usual, and repeats it from the same state on each target.

    The first target in `on` is the reference; the default is the CPU in float64, then every device. In place
    of `fetches` give a tf.function, and in place of `feed_dict` a tuple or a dict of its arguments. For
    several steps give `steps`, or a list with the feeds of each, or a function from the step's index to its
    feeds. Each target carries its own variables from step to step, unless `restart` is true. `record` writes
    the first target's run to a file, and `against` makes such a file the reference.
    """
    run = _stepper(fetches, session)
    feeds = _each_step(feed_dict, steps)
    if on is None:
        on = ["cpu:float64"] * (against is None) + targets.present()
    with contextlib.closing(Comparer(on, rtol, atol, restart, None, record, against)) as comparer:
        for feed in feeds:
            with comparer.watching():
                comparer.comparison.results = run(feed)
        return comparer.finish()


def assert_agree(fetches: Any, feed_dict: Any = None, *args: Any, **options: Any) -> Comparison:
    """As `compare`, but raises AssertionError with the table unless the tolerance holds."""
    __tracebackhide__ = True  # pytest then shows the caller's line.
    comparison = compare(fetches, feed_dict, *args, **options)
    if not comparison.ok:
        raise AssertionError(f"The targets disagree.\n{comparison}")
    return comparison


def _stepper(fetches: Any, session: Any) -> Callable[[Any], Any]:
    if callable(fetches):
        if session is not None:
            raise ValueError("A function is compared without a session. Leave `session` out.")
        return lambda arguments: _call(fetches, arguments)
    session = context.get_default_session() if session is None else session
    if session is None:
        raise ValueError("compare needs a `session`, since there is no default one.")
    if not isinstance(session, SessionInterface) and not hasattr(session, "should_stop"):
        raise TypeError(
            f"`session` must be a tf.Session or a monitored session, not {type(session).__name__}."
        )
    return lambda feed: session.run(fetches, _checked_feed(feed))


def _checked_feed(feed: Any) -> Any:
    if not isinstance(feed, Mapping | None):
        raise TypeError(f"The feeds of a step must be a dict, not {type(feed).__name__}.")
    return feed


def _call(function: Callable[..., Any], arguments: Any) -> Any:
    if not isinstance(arguments, tuple | Mapping | None):
        raise TypeError(
            f"The arguments of a step must be a tuple or a dict, not {type(arguments).__name__}. A list holds"
            " one such for each step."
        )
    return function(**arguments) if isinstance(arguments, Mapping) else function(*arguments or ())


def _each_step(feeds: Any, steps: Any) -> Iterator[Any]:
    if steps is not None and (not isinstance(steps, numbers.Integral) or int(steps) < 1):
        raise ValueError(f"steps must be a positive integer, not {steps!r}.")
    if isinstance(feeds, list):
        if not feeds or steps not in (None, len(feeds)):
            raise ValueError(
                f"The list holds the feeds of {len(feeds)} steps, not of {steps or 'one or more'}."
            )
        return iter(feeds)
    return (feeds(index) if callable(feeds) else feeds for index in range(steps or 1))
