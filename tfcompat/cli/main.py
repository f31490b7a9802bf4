"""Picks the subcommand."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence

# Each is a module of this package with a `main(arguments)`.
COMMANDS = {
    "run": "run an unedited TensorFlow program",
    "check": "list what a code base needs that tfcompat lacks",
    "compare": "compare a program's steps on several devices or precisions",
}


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(prog="tfcompat", description="Runs legacy TensorFlow programs on JAX.")
    parser.add_argument("--version", action="store_true", help="print tfcompat's own version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    options = parser.parse_args(arguments[:1])
    if options.version:
        print("tfcompat", _own_version())
    elif options.command:
        importlib.import_module(f"tfcompat.cli.{options.command}").main(arguments[1:])
    else:
        parser.error(f"choose a command: {', '.join(COMMANDS)}")


def _own_version() -> str:
    import importlib.metadata

    try:
        return importlib.metadata.version("tfcompat")
    except importlib.metadata.PackageNotFoundError:
        return "(not installed)"
