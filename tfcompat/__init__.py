"""Runs legacy TensorFlow programs on JAX.

`import tfcompat as tf` gives TensorFlow 1.15's namespace, and `tfcompat.install()` makes
`import tensorflow` give it too.

PYTEST_DONT_REWRITE: pytest loads our plugin, and would warn when this package is imported already.
"""

from __future__ import annotations

import importlib as _importlib
import typing as _typing

from tfcompat.namespaces import finder as _finder
from tfcompat.namespaces import modules as _modules
from tfcompat.namespaces.finder import install as install

_OWN_FUNCTIONS = {
    "assert_agree": "tfcompat.toolkits.comparing.api",
    "compare": "tfcompat.toolkits.comparing.api",
    "explain": "tfcompat.runtime.explain",
    "register_op": "tfcompat.builders.custom_ops",
    "to_jax": "tfcompat.tracing.to_jax",
}

_finder.serve()


def __getattr__(name: str) -> _typing.Any:
    if name in _finder.OWN_MODULES:  # The import system asks before it loads one of them.
        raise AttributeError(f"module 'tfcompat' has no attribute {name!r}")
    if name in _OWN_FUNCTIONS:
        _modules.register_ops()
        return getattr(_importlib.import_module(_OWN_FUNCTIONS[name]), name)
    return getattr(_modules.namespace(1, ""), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_OWN_FUNCTIONS, *dir(_modules.namespace(1, ""))})
