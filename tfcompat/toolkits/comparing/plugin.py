"""The pytest plugin. pytest imports it in every project, so it loads nothing until a test asks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tfcompat").addoption(
        "--tf-devices",
        metavar="A,B",
        help="the devices for the fixtures tf_device and assert_agree (default: all that are present)",
    )


def _devices(config: pytest.Config) -> list[str]:
    from tfcompat.framework import errors
    from tfcompat.toolkits.comparing import targets

    given = config.getoption("--tf-devices")
    try:
        chosen = targets.parse_all(targets.present() if given is None else given)
    except (ValueError, errors.OpError) as error:
        raise pytest.UsageError(f"--tf-devices: {error}") from None
    if any(target.precision for target in chosen):
        raise pytest.UsageError("--tf-devices takes no precision; give that to assert_agree, in `on`.")
    return [target.name for target in chosen]


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--tf-devices") is not None:
        _devices(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marks = [
        mark.args[0] if mark.args else mark.kwargs["argnames"]
        for mark in metafunc.definition.iter_markers("parametrize")
    ]
    chosen = [
        name.strip() for names in marks for name in (names.split(",") if isinstance(names, str) else names)
    ]
    if "tf_device" in metafunc.fixturenames and "tf_device" not in chosen:
        metafunc.parametrize("tf_device", _devices(metafunc.config), indirect=True)


@pytest.fixture
def tf_device(request: pytest.FixtureRequest) -> Iterator[str]:
    """Names each device in turn. The test's sessions and tf.functions are compiled for it."""
    from tfcompat.toolkits.comparing import targets

    target = targets.parse(request.param)
    if target.precision:
        raise ValueError("tf_device takes no precision; give that to assert_agree, in `on`.")
    with target.active():
        yield target.name


@pytest.fixture
def assert_agree(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """tfcompat.assert_agree, which by default compares each of --tf-devices with the CPU in float64."""
    from tfcompat.toolkits.comparing import api

    def check(
        fetches: Any, feed_dict: Any = None, session: Any = None, on: Any = None, **options: Any
    ) -> Any:
        __tracebackhide__ = True
        if on is None:
            on = ["cpu:float64"] * (options.get("against") is None) + _devices(request.config)
        return api.assert_agree(fetches, feed_dict, session, on, **options)

    return check
