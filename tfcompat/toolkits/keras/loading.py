"""Finds the installed Keras, and the module of it that TensorFlow publishes as `tf.keras`."""

from __future__ import annotations

import importlib
import importlib.metadata
from types import ModuleType

# By Keras's major version: the module that is `tf.keras` in api 1, and in api 2.
_PUBLISHED = {
    2: ("keras.api._v1.keras", "keras.api._v2.keras"),
    3: ("keras._tf_keras.keras", "keras._tf_keras.keras"),
}
_INSTALL = (
    "Install Keras 3 with `pip install 'tfcompat[keras3]'`, or, for a program written before "
    "TensorFlow 2.16, Keras 2 with `pip install 'tfcompat[keras2]'`."
)


def installed_version() -> int | None:
    """Returns Keras's major version without importing it, which would import `tensorflow`."""
    try:
        return int(importlib.metadata.version("keras").partition(".")[0])
    except importlib.metadata.PackageNotFoundError:
        return None


def obstacle(root_api: int) -> str | None:
    """Says why there can be no `tf.keras` while `import tensorflow` gives `root_api`."""
    version = installed_version()
    if version not in _PUBLISHED:
        found = "no Keras is installed" if version is None else f"Keras {version} is not supported"
        return f"tf.keras is the Keras package, and {found}. {_INSTALL}"
    if version == 3 and root_api == 1:
        return (
            "Keras 3 is installed, and it needs TensorFlow 2. Use `tfcompat run --api 2` or "
            "`tfcompat.install(api=2)`, or install Keras 2 with `pip install 'tfcompat[keras2]'`."
        )
    return None


def load(api: int) -> ModuleType:
    """Returns `tf.compat.v1.keras` or `tf.compat.v2.keras`."""
    return importlib.import_module(_PUBLISHED[installed_version() or 0][api - 1])
