"""`tfcompat check`: says what a code base needs that tfcompat lacks, without running it."""

from __future__ import annotations

import argparse
import io
import os
import sys
from pathlib import Path
from typing import NoReturn

from tfcompat.cli.checks import findings, project


def main(arguments: list[str]) -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="tfcompat check",
        description="Reads programs, notebooks, lists of packages and graphs, and runs none of them.",
        epilog="The exit status is 1 if something would stop the program, 2 for wrong usage, and else 0.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a file or a folder")
    add("--api", type=int, choices=(1, 2), help="TensorFlow's major version; guessed from the source")
    add("--json", action="store_true", help="print one JSON object")
    options = parser.parse_intermixed_args(arguments)
    for path in options.paths:
        if not os.path.exists(path):
            parser.error(f"there is no file or folder '{findings.printable(path)}'")

    report = project.check(map(Path, options.paths), options.api)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(findings.as_json(report) if options.json else findings.as_text(report), flush=True)
    except BrokenPipeError:  # The reader, `head` for one, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(int(report.counts["error"] > 0))
