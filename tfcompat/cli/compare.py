"""`tfcompat compare`. The program runs once, in this process, and its steps are repeated on the targets."""

from __future__ import annotations

import argparse
import contextlib
import os
import runpy
import sys
import traceback
import types
from typing import Any, NoReturn

from tfcompat.cli import guess, run
from tfcompat.framework import errors
from tfcompat.namespaces import modules

HELD, DIVERGED, NOT_COMPARED, PROGRAM_FAILED = range(4)
DEFAULT_STEPS = 50
_WITH_VALUES = "--on --steps --rtol --atol --json --html --record --against --api".split()


def _count(text: str) -> int | str:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"give a positive integer or 'all', not {text!r}")
    return text if text == "all" else int(text)


def _output(text: str) -> str:
    """Checked before the program runs, and absolute because the program may change its folder."""
    path = os.path.abspath(text)
    if os.path.isdir(path) or not os.access(path if os.path.exists(path) else os.path.dirname(path), os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write the file {text!r}")
    return path


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tfcompat compare",
        usage="%(prog)s --on A,B [OPTIONS] (SCRIPT | -m MODULE | -c CODE) [ARGS...]",
        description="Runs a program, repeats its steps on each target, and finds the op where they part.",
        epilog="Exit status: 0 the tolerance held, 1 it did not, 2 no comparison, 3 the program failed.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--on",
        required=True,
        metavar="A,B",
        help="such as cpu,gpu:0,cpu:float64,host; the first is the reference",
    )
    add("--steps", type=_count, metavar="N", help=f"runs of each kind to compare, or 'all' ({DEFAULT_STEPS})")
    add("--rtol", type=float, help="relative tolerance; the default follows the coarsest precision")
    add("--atol", type=float, help="absolute tolerance; likewise")
    add("--restart", action="store_true", help="start every step from the plain run's variables")
    add("--json", type=_output, metavar="FILE", help="write the report as JSON")
    add("--html", type=_output, metavar="FILE", help="write the report as a page with plots")
    add("--record", type=_output, metavar="FILE", help="record the first target's run")
    add("--against", metavar="FILE", help="take a recording as the reference")
    add("--api", type=int, choices=(1, 2), help="TensorFlow's major version; guessed from the source")
    add("--no-repairs", dest="repairs", action="store_false", help="do not restore removed names")
    return parser


def main(arguments: list[str]) -> NoReturn:
    parser = _parser()
    ours, program = run.split_arguments(arguments, _WITH_VALUES)
    options = parser.parse_args(ours)
    program = program[1:] if program[:1] == ["--"] else program
    if not program or program in (["-m"], ["-c"]):
        parser.error("give a script, -m MODULE or -c CODE")
    if program[0] not in ("-m", "-c") and not os.path.exists(program[0]):
        parser.error(f"there is no file {program[0]!r}")
    os.environ.update(run.start_up_variables(options.api or guess.guess_api(program), options.repairs))
    run.prepare_process()
    modules.register_ops()
    from tfcompat.toolkits.comparing.comparer import Comparer

    limit = options.steps or (None if options.against else DEFAULT_STEPS)
    try:
        comparer = Comparer(
            options.on,
            options.rtol,
            options.atol,
            options.restart,
            None if limit == "all" else limit,
            options.record,
            options.against,
        )
    except (ValueError, errors.OpError) as error:
        _give_up(error, NOT_COMPARED)
    with contextlib.closing(comparer):
        sys.exit(_compare(comparer, program, options))


def _give_up(error: Exception, status: int) -> NoReturn:
    print(f"tfcompat compare: {error}", file=sys.__stderr__)
    sys.exit(status)


def _compare(comparer: Any, program: list[str], options: argparse.Namespace) -> int:
    with comparer.watching():
        succeeded = _execute(program)
    try:
        comparison = comparer.finish(succeeded)
        if not succeeded:
            comparison.notes.append(
                "The program failed. This covers its steps until then, and none is recorded."
            )
        sys.stdout = sys.__stdout__
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        print(comparison, flush=True)
        if options.html:
            comparison.to_html(options.html)
        if options.json:
            comparison.to_json(options.json)
    except Exception as error:
        if not isinstance(error, errors.OpError | OSError):  # Python's own status would say "diverged".
            traceback.print_exc()
        _give_up(error, NOT_COMPARED if succeeded else PROGRAM_FAILED)
    return DIVERGED if not comparison.ok else HELD if succeeded else PROGRAM_FAILED


def _execute(program: list[str]) -> bool:
    """Runs it as `python` would, and says whether it succeeded."""
    first, *rest = program
    folder = (
        "" if first == "-c" else os.getcwd() if first == "-m" else os.path.dirname(os.path.realpath(first))
    )
    sys.path[: 0 if sys.flags.safe_path else 1] = [] if sys.flags.safe_path else [folder]
    sys.argv = [first, *rest[1:]] if first in ("-m", "-c") else program
    try:
        if first == "-m":
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        elif first == "-c":
            module = sys.modules["__main__"] = types.ModuleType("__main__")
            exec(compile(rest[0], "<string>", "exec"), vars(module))
        else:
            runpy.run_path(first, run_name="__main__")
    except SystemExit as ending:
        if not isinstance(ending.code, int | None):
            print(ending.code, file=sys.stderr)
        return ending.code in (None, 0)
    except (Exception, KeyboardInterrupt) as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return False
    return True
