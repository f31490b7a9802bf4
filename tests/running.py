"""Runs one recorded case. As a program, it serves cases of api 2, which need a process of their own."""

import functools
import importlib
import json
import os
import sys
import traceback

from absl.flags import FLAGS
from record import encode, load_cases

load = functools.cache(load_cases)


def run_case(path, name, compile_mode, folder):
    import tensorflow as tf

    policy = importlib.import_module("tfcompat.runtime.policy")
    case = getattr(load(path), name)
    tf.compat.v1.reset_default_graph()
    gradients = importlib.import_module("tfcompat.framework.registry").GRADIENTS
    before, mode, home = dict(gradients), policy.compile_mode, os.getcwd()
    policy.compile_mode = compile_mode
    flags = set(FLAGS)
    os.chdir(folder)
    try:
        return json.dumps({"value": encode(case()), "tolerance": getattr(case, "tolerance", None)})
    finally:
        # Each case was recorded with no flags of its own, and no writer open for a folder of the same name.
        for flag in set(FLAGS) - flags:
            if FLAGS.find_module_defining_flag(flag, "").startswith("cases_"):
                delattr(FLAGS, flag)
        tf.compat.v1.summary.FileWriterCache.clear()
        tf.compat.v2.random.set_seed(None)
        os.chdir(home)
        policy.compile_mode = mode
        # A file that splits the CPU does so for its own process, which other files share here.
        settings = importlib.import_module("tfcompat.builders.v2.config")._settings
        settings.pop(("logical", ("/physical_device:CPU:0", "CPU")), None)
        # Rules of ours that were loaded during the case stay, since no module is imported twice.
        for op_type, rule in list(gradients.items()):
            if op_type not in before and not getattr(rule, "__module__", "").startswith("tfcompat."):
                del gradients[op_type]
        gradients.update(before)


if __name__ == "__main__":
    import tfcompat

    tfcompat.install(api=2)
    answers = os.fdopen(os.dup(1), "w", 1)
    os.dup2(2, 1)  # What a case prints stays out of the answers.
    for request in sys.stdin:
        try:
            print(run_case(*json.loads(request)), file=answers)
        except Exception:
            print(json.dumps({"error": traceback.format_exc()}), file=answers)
