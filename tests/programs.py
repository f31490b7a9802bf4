"""Runs programs in child processes, on the tfcompat that the tests import."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import tfcompat

ROOT = Path(tfcompat.__file__).parents[1]
THOROUGH = os.environ.get("TFCOMPAT_TEST_THOROUGH") == "1"


def python(*arguments, cwd=None, stdin=None, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "OPENBLAS_THREAD_TIMEOUT"}
    environment |= {"PYTHONPATH": str(ROOT), **variables}
    command = [sys.executable, *(textwrap.dedent(str(argument)) for argument in arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True, timeout=300
    )


def run(*arguments, **options):
    return python("-m", "tfcompat", "run", *arguments, **options)


def output(ended):
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


def complaints(ended):
    """What it wrote to stderr, less the notices that depend on how busy the machine is."""
    return re.sub(r"tfcompat: still compiling .*\n", "", ended.stderr)


def write(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(source))
