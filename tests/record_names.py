"""Records TensorFlow's names for `tfcompat check` and docs/coverage.md.

Run it once with TensorFlow 1.15's Python and once with TensorFlow 2's. Each line of the result is a module,
a colon and its names; a module that has a second path gets a line `path = first path`.
"""

import collections
import importlib
import os
import types

import tensorflow as tf

API = int(tf.__version__.partition(".")[0])
# Keras is a package of its own, and the others are not public or are the roots again.
NOT_ENTERED = {"keras", "python", "core", "compiler", "compat.v1", "compat.v2", "tools", "examples"}
NOT_ENTERED |= {"initializers", "losses", "metrics", "optimizers"} if API == 2 else set()
NOT_NAMES = {"absolute_import", "division", "print_function"}
# What the root's own imports leave in it.
LEAKS = {"tsl", "security", "pywrap_tensorflow", "kernels", "plugin_dir", "s", "running_from_pip_package"}


# Modules of contrib also hold whatever they imported. These are the ones below them that are meant for use.
IN_CONTRIB = """bijectors data_decoder data_provider dataset dataset_data_provider datasets evaluation
    feature_column learn_runner learning losses metric_learning metrics model_analyzer monitors monte_carlo
    parallel_reader plugins prefetch_queue preprocessing projector queues summaries
    tfexample_decoder""".split()
NOT_ENTERED |= {"contrib.keras", "contrib.quantization", "contrib.specs", "contrib.labeled_tensor", "dtensor"}


def is_meant(path, module):
    if not module.__name__.startswith("tensorflow"):
        return path in NOT_ENTERED or not path.startswith(("contrib.", "flags."))
    parts = path.split(".")
    if parts[0] == "contrib" and len(parts) > 2:
        is_leak = "tensor_forest" in path or parts[-1] == parts[-2] or ".contrib" not in module.__name__
        return parts[-1] in IN_CONTRIB and not is_leak
    return parts[-1] != "tf_decorator"


lines, seen = {}, {}
pending = collections.deque([("", tf)])
while pending:
    path, module = pending.popleft()
    if id(module) in seen:
        lines[path] = " = " + seen[id(module)][0]
        continue
    seen[id(module)] = path, module
    if path == "contrib":
        module = importlib.import_module("tensorflow.contrib")
    names = []
    for name in sorted(set(dir(module)) - NOT_NAMES - (set() if path else LEAKS)):
        child = (path + "." + name).lstrip(".")
        if name.startswith("_") or not hasattr(module, name):
            continue
        value = getattr(module, name)
        if isinstance(value, types.ModuleType):
            if not is_meant(child, value):
                continue
            if child not in NOT_ENTERED and value.__name__.startswith("tensorflow"):
                pending.append((child, value))
        names.append(name)
    lines[path] = ": " + " ".join(names)

folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "tfcompat", "cli", "checks")
with open(os.path.join(folder, f"tensorflow_{API}_names.txt"), "w") as file:
    file.writelines((path or "tf") + rest + "\n" for path, rest in sorted(lines.items()))
