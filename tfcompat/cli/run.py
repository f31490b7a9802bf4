"""`tfcompat run`.

The program is run by Python itself, which takes this process's place, so its argv, `__main__`,
`sys.path`, tracebacks and exit status are Python's own. A `sitecustomize` on PYTHONPATH installs tfcompat
first, there and in every child process of the same Python.
"""

from __future__ import annotations

import argparse
import logging
import os
import sys
from typing import NoReturn

from tfcompat.namespaces import finder

STARTUP_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")
NO_TUNING = {"TFCOMPAT_TUNE_ALLOCATOR": "0"}


def main(arguments: list[str]) -> NoReturn:
    from tfcompat.cli import cache, guess

    parser = _parser()
    ours, program = split_arguments(arguments, ["--api"])
    options = parser.parse_args(ours)
    if not program or program in (["-m"], ["-c"]):
        parser.error("give a script, -m MODULE or -c CODE")
    if sys.flags.ignore_environment or sys.flags.no_site:
        parser.error("Python's -I, -E and -S switch off the start-up hook; call tfcompat.install() instead")

    api = options.api or guess.guess_api(program)

    environment = {
        **(finder.TUNING if options.tuning else NO_TUNING),
        **(cache.settings() if options.cache and options.tuning else {}),
        **os.environ,
        **start_up_variables(api, options.repairs),
    }
    _become([sys.executable, *_interpreter_options(), *program], environment)


def start_up_variables(api: int, repairs: bool) -> dict[str, str]:
    """What makes each new process of this Python install tfcompat."""
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [STARTUP_FOLDER, os.environ.get("PYTHONPATH")])),
        "TFCOMPAT_RUN_PREFIX": sys.prefix,
        "TFCOMPAT_RUN_API": str(api),
        "TFCOMPAT_RUN_REPAIRS": str(int(repairs)),
    }


def prepare_process() -> None:
    """Runs on start-up in each process of the program."""
    for name in ("jax", "filelock"):  # A program that asks for its own debug messages does not mean theirs.
        logging.getLogger(name).setLevel(logging.WARNING)
    if os.environ.get("TFCOMPAT_RUN_REPAIRS") == "1":
        from tfcompat.cli import repairs

        repairs.install()
    finder.install(int(os.environ["TFCOMPAT_RUN_API"]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tfcompat run",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE | -c CODE) [ARGS...]",
        description="Runs a program as `python` would, with `import tensorflow` giving tfcompat.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--api", type=int, choices=(1, 2), help="TensorFlow's major version; guessed from the source")
    add("--no-tuning", dest="tuning", action="store_false", help="leave process-wide settings alone")
    add("--no-cache", dest="cache", action="store_false", help="keep no compiled functions on disk")
    add("--no-repairs", dest="repairs", action="store_false", help="do not restore removed names")
    return parser


def split_arguments(arguments: list[str], with_values: list[str]) -> tuple[list[str], list[str]]:
    """Separates our options from the program and its own, which may have the same names."""
    for index, argument in enumerate(arguments):
        ours, rest = arguments[:index], arguments[index + 1 :]
        if ours and ours[-1] in with_values:
            continue
        if argument[:2] in ("-m", "-c"):
            return ours, [argument[:2], *filter(None, [argument[2:]]), *rest]
        if argument in ("-", "--") or not argument.startswith("-"):
            return ours, [argument, *rest] if rest or argument != "--" else []
    return arguments, []


def _interpreter_options() -> list[str]:
    """Returns the `-u` of `python -u -m tfcompat run`."""
    options = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv)]
    if options and options[-1].startswith("-") and options[-1].endswith(("m", "c")):
        last = options.pop()[:-1]
        if last != "-":
            options.append(last)
    # Anything else means that another program, a profiler for one, was started and then called us.
    words = [word for before, word in zip(["", *options], options) if before not in ("-W", "-X")]
    return options if all(word.startswith("-") and word != "-m" for word in words) else []


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    sys.stdout.flush()
    if os.name == "posix":
        os.execve(command[0], command, environment)
    # Windows has no exec. The console sends Ctrl-C to the program too, which decides what it means.
    import signal
    import subprocess

    child = subprocess.Popen(command, env=environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(child.wait())
