"""Every op's signature, shape rule, kernel and gradient, by family. Importing this registers them all."""

import importlib
import pkgutil

import tfcompat.framework.operators  # noqa: F401  Gradient rules use the operators.

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
