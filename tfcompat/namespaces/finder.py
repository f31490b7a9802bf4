"""Makes the public modules importable, under `tfcompat` and, once installed, under `tensorflow`."""

from __future__ import annotations

import opcode
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, ModuleType
from typing import Any

from tfcompat.namespaces import disguises, missing, modules
from tfcompat.toolkits.platform import version

# OpenBLAS's idle threads otherwise spin, and take cores from XLA. It is read when NumPy is imported.
TUNING = {"OPENBLAS_THREAD_TIMEOUT": "4"}

OWN_MODULES = frozenset(
    """__main__ builders cli formats framework models namespaces ops pipelines runtime toolkits tracing
    training v2""".split()
)


class _AliasLoader:
    """Puts an existing module in `sys.modules` under one more name."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def create_module(self, spec: ModuleSpec) -> None:
        return None  # Python would overwrite the `__spec__` of a module returned here.

    def exec_module(self, placeholder: ModuleType) -> None:
        sys.modules[placeholder.__name__] = self.module


class _ToolLoader:
    """Lets `python -m` run a module of `tensorflow.python.tools`, by calling its `main`."""

    def get_code(self, name: str) -> CodeType:
        return compile(f"from {name.removesuffix('.__main__')} import main; main()", name, "exec")


class _Finder:
    """A public module can be imported by exactly the paths that reach it through attributes."""

    api: int | None = None  # What `tensorflow` stands for, once installed.

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        root, *parts = name.split(".")
        if root == "tensorflow" and self.api:
            module: Any = modules.namespace(self.api, "")
        elif root == "tfcompat" and parts and parts[0] not in OWN_MODULES:
            module = modules.namespace(1, "")
        elif root == "tfcompat" and parts[:1] == ["v2"] and parts[1:]:
            module, parts = modules.namespace(2, ""), parts[1:]
        elif name == "keras" and self.api:
            from tfcompat.toolkits.keras.repairs import find_keras

            return find_keras()
        else:
            return None
        obstacle = None
        for part in parts:
            if part == "__main__" and parts[:2] == ["python", "tools"] and hasattr(module, "main"):
                return ModuleSpec(name, _ToolLoader())  # type: ignore[arg-type]
            parent, module = module, getattr(module, part, None)
            if module is None and isinstance(parent, modules.Namespace):
                obstacle = modules.obstacle(parent._address, part)
        if isinstance(module, ModuleType):
            return ModuleSpec(name, _AliasLoader(module), is_package=True)  # type: ignore[arg-type]
        _refuse_import(name, obstacle)
        return None

    def find_distributions(self, context: Any = None) -> Iterator[Any]:
        """Answers `importlib.metadata.version("tensorflow")`."""
        if self.api and (getattr(context, "name", None) or "tensorflow").lower() == "tensorflow":
            from tfcompat.namespaces.distribution import TensorFlowDistribution

            yield TensorFlowDistribution()

    def invalidate_caches(self) -> None:
        """Nothing here depends on the file system."""


_FINDER = _Finder()


def serve() -> None:
    """Puts the finder first: in any later place, Python's own would load submodules a second time."""
    sys.meta_path[:] = [_FINDER, *(finder for finder in sys.meta_path if finder is not _FINDER)]


def install(api: int = 1) -> None:
    """Makes `import tensorflow` give tfcompat in this process. Calling it again does nothing."""
    if api not in (1, 2):
        raise ValueError(f"api must be 1 or 2, not {api!r}")
    if _FINDER.api not in (None, api):
        raise RuntimeError(f"tfcompat is already installed with api={_FINDER.api}. Use tf.compat.v{api}.")
    present = sys.modules.get("tensorflow")
    if present is not None and not isinstance(present, modules.Namespace):
        raise RuntimeError(
            f"tensorflow is already imported ({present!r}). "
            "Call tfcompat.install() before the first `import tensorflow`."
        )
    if _FINDER.api is None:
        _FINDER.api = api
        if "TFCOMPAT_RUN_API" not in os.environ:  # The runner has settled it, and has an option against it.
            for name, value in TUNING.items():
                os.environ.setdefault(name, value)
        modules.rename_root("tensorflow", api)
        if api == 2:
            version.follow_tensorflow_2()
            modules.namespace(1, "").enable_v2_behavior()
            disguises.put_on()
    serve()


def _refuse_import(name: str, obstacle: str | None) -> None:
    """Raises our own error for an import, and returns for a mere `importlib.util.find_spec`."""
    user = missing.user_frame()
    callers = set()
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame is not user:
        callers.add(frame.f_code.co_name)
        frame = frame.f_back
    path = name.partition(".")[2]
    if "_handle_fromlist" in callers:
        # Python swallows a ModuleNotFoundError here, which `__import__(..., fromlist=[""])` relies on.
        if user is not None and user.f_code.co_code[user.f_lasti] == opcode.opmap["IMPORT_NAME"]:
            parent, _, last = name.rpartition(".")
            raise ImportError(
                missing.lacks(f"cannot import name {last!r} from {parent!r}", path, obstacle), name=parent
            )
    elif "_find_and_load_unlocked" in callers:
        raise ModuleNotFoundError(missing.lacks(f"No module named {name!r}", path, obstacle), name=name)
