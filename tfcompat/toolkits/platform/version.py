"""The version of TensorFlow that we follow: 1.15, or 2.22 once api 2 is installed."""

VERSION_2 = "2.22.0"
VERSION = "1.15.5"
GIT_VERSION = "v1.15.5-tfcompat"
COMPILER_VERSION = "XLA"
GRAPH_DEF_VERSION = 134
GRAPH_DEF_VERSION_MIN_CONSUMER = 0
GRAPH_DEF_VERSION_MIN_PRODUCER = 0

__all__ = [name for name in dir() if "VERSION" in name and name != "VERSION_2"]


def follow_tensorflow_2() -> None:
    global VERSION, GIT_VERSION
    VERSION, GIT_VERSION = VERSION_2, f"v{VERSION_2}-tfcompat"
