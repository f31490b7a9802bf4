"""Python imports this on start-up, in a program under `tfcompat run` and in its child processes.

A child may be another Python altogether, perhaps an old one with real TensorFlow. That one is left
alone, so the syntax here stays plain.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _prepare() -> None:
    import importlib.util

    # By location, since the package may have been found through the launcher's working directory.
    package = os.path.dirname(os.path.dirname(_HERE))
    spec = importlib.util.spec_from_file_location("tfcompat", os.path.join(package, "__init__.py"))
    assert spec and spec.loader
    if "tfcompat" not in sys.modules:
        sys.modules["tfcompat"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["tfcompat"])

    from tfcompat.cli import run

    run.prepare_process()


def _run_hidden_sitecustomize() -> None:
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    if os.environ.get("TFCOMPAT_RUN_PREFIX") == sys.prefix:
        try:
            _prepare()
        except Exception:  # Python would go on, perhaps with another `tensorflow`.
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    _run_hidden_sitecustomize()
