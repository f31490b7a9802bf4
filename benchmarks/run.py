#!/usr/bin/env python3
"""Times tfcompat against TensorFlow 1.15, TensorFlow 2 and hand-written JAX. See docs/performance.md."""

import argparse
import importlib
import json
import logging
import math
import os
import resource
import shlex
import subprocess
import sys
import time
from statistics import median

HERE = os.path.dirname(os.path.abspath(__file__))
V1 = (
    "softmax mlp policy cnn resnet lstm transformer embedding pinn accumulate_n "
    "input_pipeline tfrecords ragged_lengths masked_loss"
).split()
V2 = "function_mlp eager_mlp eager_small_ops".split()
NEED_CONTRIB = "static_rnn dynamic_rnn padded_rnn slim_depthwise".split()  # or RNN cells: not on TensorFlow 2
LIBRARY = NEED_CONTRIB + "summaries frozen_rnn growing_graph".split()
ALL = V1 + V2 + LIBRARY
# Timed as the total of this many first steps.
COLD = {"ragged_lengths": 300, "masked_loss": 300, "padded_rnn": 300, "growing_graph": 1000}
NOT_RUN = {"tf1": V2, "tf2": NEED_CONTRIB, "jax": LIBRARY + ["tfrecords", "eager_mlp", "eager_small_ops"]}
CHECKED_STEPS = 10  # the losses of these first steps are compared
UNCHECKED = {("input_pipeline", "jax")}  # it shuffles in another order
TOLERANCE = 1e-3
TURN_SECONDS = 0.4


def serve(on, name):
    """The child: reports its cold start, then times one turn for each line it reads."""
    channel = os.fdopen(os.dup(1), "w", 1)
    os.dup2(2, 1)  # whatever the workload prints stays out of the channel
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"  # cold means cold
    clock = time.perf_counter
    started = clock()
    if on == "tfcompat":
        import tfcompat

        tfcompat.install(api=2 if name in V2 else 1)
    module = "workloads_" + ("v1" if name in V1 else "v2" if name in V2 else "library")
    module = "limit_jax" if on == "jax" else module
    logging.getLogger("tensorflow").disabled = True  # deprecation notices
    step = getattr(importlib.import_module(module), name)()
    built = clock()
    losses = [float(step())]
    first = clock() - started
    losses += [float(step()) for _ in range(COLD.get(name, CHECKED_STEPS) - 1)]
    report = {"first_s": first, "losses": losses[:CHECKED_STEPS]}
    if name in COLD:
        report["step_s"] = clock() - built
    while True:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        report["rss_mb"] = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(json.dumps(report), file=channel)
        if not sys.stdin.readline():
            return
        times, end = [], clock() + TURN_SECONDS
        while len(times) < 3 or clock() < end:
            before = clock()
            float(step())
            times.append(clock() - before)
        report = {"turn_s": median(times)}


def measure(name, implementations, rounds, pythons):
    """Starts the children one by one, then gives them turns. A crashed one's result is None."""
    children, results = {}, {}

    def listen(on):
        line = children[on].stdout.readline()
        results[on] = dict(results.get(on, {}), **json.loads(line)) if line else None

    for on in implementations:
        if name not in NOT_RUN.get(on, ()):
            python = shlex.split(pythons[on]) if on in pythons else [sys.executable]
            children[on] = subprocess.Popen(
                python + ["-W", "ignore", os.path.join(HERE, "run.py"), "--child", on, name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                universal_newlines=True,
            )
            listen(on)
    for _ in range(0 if name in COLD else rounds):
        for on in filter(results.get, children):
            print(file=children[on].stdin, flush=True)
            listen(on)
            if results[on]:
                results[on].setdefault("turns_s", []).append(results[on].pop("turn_s"))
                results[on]["step_s"] = median(results[on]["turns_s"])
    for child in children.values():
        child.communicate()
    return results


def judge(name, results):
    """Gives each result its verdict and ratios. Only a right answer gets ratios."""
    peers = [results[on] for on in ("tf1", "tf2") if results.get(on)]
    for on, result in results.items():
        if not result:
            continue
        against = [] if (name, on) in UNCHECKED else peers
        agree = all(
            math.isclose(a, b, rel_tol=TOLERANCE)
            for peer in against
            for a, b in zip(result["losses"], peer["losses"])
        )
        result["verdict"] = "unchecked" if not against else "ok" if agree else "WRONG"
        if agree and peers:
            result["vs_tf"] = min(p["step_s"] for p in peers) / result["step_s"]
        if agree and on == "tfcompat" and results.get("jax"):
            result["vs_jax"] = results["jax"]["step_s"] / result["step_s"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=" ".join(ALL))
    parser.add_argument("--tf1", metavar="PYTHON", help="a Python that has TensorFlow 1.15")
    parser.add_argument("--tf2", metavar="PYTHON", help="a Python that has TensorFlow 2")
    parser.add_argument("--on", help="some of tfcompat,tf1,tf2,jax; by default all that can run")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--json", metavar="FILE")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        return serve(args.child, args.names[0])
    pythons = {on: getattr(args, on) for on in ("tf1", "tf2") if getattr(args, on)}
    available = ["tfcompat", *pythons, "jax"]
    implementations = args.on.split(",") if args.on else available
    unknown = (set(args.names) - set(ALL)) | (set(implementations) - set(available))
    if unknown:
        parser.error("unknown, or without its Python: " + ", ".join(sorted(unknown)))
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    row = "{:16} {:9} {:>10} {:>8} {:>7} {:>7} {:>7} {:>11}  {}".format
    print(row("workload", "on", "step ms", "first s", "RSS MB", "vs TF", "vs JAX", "loss", ""))
    suite, failures = {}, 0
    for name in args.names or ALL:
        suite[name] = measure(name, implementations, args.rounds, pythons)
        judge(name, suite[name])
        for on, r in suite[name].items():
            failures += not r or r["verdict"] == "WRONG"
            cells = (
                [""] * 6 + ["CRASHED"]
                if not r
                else (
                    ["%.3f" % (1e3 * r["step_s"]), "%.2f" % r["first_s"], "%d" % r["rss_mb"]]
                    + ["%.2fx" % r[key] if key in r else "" for key in ("vs_tf", "vs_jax")]
                    + ["%.6g" % r["losses"][-1], r["verdict"]]
                )
            )
            print(row(name, on, *cells), flush=True)
    if args.json:
        with open(args.json, "w") as file:
            json.dump(suite, file, indent=1)

    subject, means = "tfcompat" if "tfcompat" in implementations else "jax", []
    for key, label in (("vs_tf", "the faster TensorFlow"), ("vs_jax", "the JAX limit")):
        logs = [math.log(r[subject][key]) for r in suite.values() if key in (r.get(subject) or {})]
        if logs:
            means.append(
                "%.2fx %s (%d of %d workloads)"
                % (math.exp(sum(logs) / len(logs)), label, len(logs), len(suite))
            )
    print(
        "geometric mean speed of %s: %s; %d failed" % (subject, ", ".join(means) or "not measured", failures)
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
