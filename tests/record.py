"""Records what real TensorFlow returns for the cases of a file, in tests/expected/NAME.json.

    python tests/record.py --python /path/to/python-with-tensorflow tests/cases/NAME.py

This file is also the child that runs under that Python, so it must work on Python 3.6.
"""

import argparse
import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
import traceback

import numpy as np


def encode(value):
    """Turns a case's result into JSON that keeps dtypes, shapes and container kinds."""
    if isinstance(value, (np.ndarray, np.generic)):
        array = np.asarray(value)
        dtype = "bytes" if array.dtype.kind in "OS" else array.dtype.name
        if dtype == "bfloat16":
            array = array.astype(np.float32)
        data = [encode(item) for item in array.ravel().tolist()]
        return {"dtype": dtype, "shape": list(array.shape), "data": data}
    if isinstance(value, bytes):
        return {"bytes": value.decode("latin-1")}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, dict):
        return {"dict": {str(key): encode(item) for key, item in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, list):
        return [encode(item) for item in value]
    raise TypeError("a case returns plain Python or NumPy values, not %s" % type(value).__name__)


def load_cases(path):
    name = "cases_" + os.path.splitext(os.path.basename(path))[0]
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def expected_path(path):
    folder, file = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.dirname(folder), "expected", os.path.splitext(file)[0] + ".json")


def record(path):
    """Runs the cases in this process. Writes nothing unless all of them return."""
    import tensorflow as tf

    cases = load_cases(path)
    if not tf.__version__.startswith(cases.REFERENCE[2]):
        print("%s is recorded from %s, not TensorFlow %s" % (path, cases.REFERENCE, tf.__version__))
        return 1
    rows, failed = [], []
    for name in [name for name in vars(cases) if name.startswith("case_")]:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                tf.compat.v1.reset_default_graph()
                value = json.dumps(encode(getattr(cases, name)()), separators=(",", ":"))
                rows.append('"%s":%s' % (name, value))
            except Exception:
                traceback.print_exc()
                failed.append(name)
            os.chdir(tempfile.gettempdir())
    if failed:
        print("Nothing recorded for %s; these raised: %s" % (path, " ".join(failed)))
        return 1
    with open(expected_path(path), "w") as file:
        file.write("{\n" + ",\n".join(rows) + "\n}\n")
    print("Recorded %d cases in %s" % (len(rows), expected_path(path)))
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--python", help="a Python that has TensorFlow; may be a command with arguments")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("files", nargs="+", type=os.path.abspath)
    args = parser.parse_args()
    if args.child:
        import tensorflow as tf

        if hasattr(tf, "get_logger"):
            tf.get_logger().setLevel("ERROR")
        status = record(args.files[0])
        sys.stdout.flush()
        os._exit(status)  # Does not wait for threads that a case left behind.
    if not args.python:
        parser.error("--python is required")
    python = [args.python] if os.path.exists(args.python) else shlex.split(args.python)
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    child = python + [os.path.abspath(__file__), "--child"]
    return int(any([subprocess.call(child + [path], env=environment) for path in args.files]))


if __name__ == "__main__":
    sys.exit(main())
