"""Runs every case of tests/cases against what real TensorFlow returned for it."""

import functools
import importlib.metadata
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from programs import ROOT, THOROUGH
from record import expected_path
from running import run_case

CASES = Path(__file__).parent / "cases"
TOLERANCES = {"float16": 1e-2, "bfloat16": 3e-2, "float64": 1e-9, "complex128": 1e-9}
DEFAULT_TOLERANCE = 2e-5
# Cases that record an accident of TensorFlow. They must go on failing, so that this list stays true.
KNOWN_DIFFERENCES = {
    "case_beside_a_training_op_the_loss_is_old_and_reference_variables_are_new": (
        "No edge orders this loss and the update, and TensorFlow happened to compute the loss after it."
        " We always compute it before."
    ),
}

# Models made of ops that other files compile. Compiling every case of these would take minutes more.
SAMPLED_FILES = """contrib_extras contrib_forest_growth core_optimizers distributions estimator_canned
    estimator_driver layers_layers layers_metrics models_contrib models_layers rnn_cells rnn_loops rnn_seq2seq
    slim_layers slim_nets testing_tools train_contrib training""".split()
SAMPLE_EVERY = 1 if THOROUGH else 4


def needed_keras(path, name):
    """The major version of Keras that a case runs on, if any."""
    return (
        "3"
        if path.stem.startswith("keras3")
        else "2"
        if path.stem.startswith("keras2") or name.startswith("case_keras_")
        else None
    )


def installed_keras():
    try:
        return importlib.metadata.version("keras")[0]
    except importlib.metadata.PackageNotFoundError:
        return None


def parameters(path, name, position):
    marks, keras = [], needed_keras(path, name)
    if name in KNOWN_DIFFERENCES:
        marks.append(pytest.mark.xfail(reason=KNOWN_DIFFERENCES[name], strict=True))
    if keras not in (None, installed_keras()):
        marks.append(pytest.mark.skip(reason=f"needs the extra keras{keras}"))
    is_compiled = path.stem not in SAMPLED_FILES or (position + 1) % SAMPLE_EVERY == 0
    modes = ["auto"] if keras else ["always", "never"] if is_compiled else ["never"]
    label = f"{path.stem}-{name.removeprefix('case_')}"
    return [pytest.param(path, name, mode, id=f"{label}-{mode}", marks=marks) for mode in modes]


def all_cases():
    """Reads the names from the source, so that a file which fails to import fails only its own cases."""
    return [
        each
        for path in sorted(CASES.glob("*.py"))
        for position, name in enumerate(re.findall(r"^def (case_\w+)", path.read_text(), re.MULTILINE))
        for each in parameters(path, name, position)
    ]


@functools.cache
def recorded(path):
    return json.loads(Path(expected_path(path)).read_text())


@pytest.fixture(scope="module")
def run_on_api_2():
    """Runs a case in a child process, since the api belongs to the process."""
    command = [sys.executable, Path(__file__).with_name("running.py")]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **options) as child:

        def run(*request):
            print(json.dumps(request), file=child.stdin, flush=True)
            return child.stdout.readline() or json.dumps({"error": "the child process has ended"})

        yield run
        child.kill()


def difference(got, want, tolerance, where="result", default=DEFAULT_TOLERANCE):
    """Returns the first difference between two encoded values in words, or None."""
    if type(got) is type(want):
        if isinstance(want, float):
            bound = default if tolerance is None else tolerance
            both_nan = math.isnan(got) and math.isnan(want)
            if both_nan or math.isclose(got, want, rel_tol=bound, abs_tol=bound):
                return None
        elif isinstance(want, dict) and got.keys() == want.keys():
            if isinstance(want.get("dtype"), str):
                default = TOLERANCES.get(want["dtype"], DEFAULT_TOLERANCE)
            found = (difference(got[k], want[k], tolerance, f"{where}.{k}", default) for k in want)
            return next(filter(None, found), None)
        elif isinstance(want, list) and len(got) == len(want):
            pairs = enumerate(zip(got, want))
            found = (difference(g, w, tolerance, f"{where}[{i}]", default) for i, (g, w) in pairs)
            return next(filter(None, found), None)
        elif got == want:
            return None
    return f"{where} is {str(got)[:120]}, TensorFlow gives {str(want)[:120]}"


@pytest.mark.parametrize(("path", "name", "compile_mode"), all_cases())
def test_case(path, name, compile_mode, tmp_path, request):
    assert name in recorded(path), "nothing is recorded; see docs/testing.md"
    is_api_2 = re.search(r'^REFERENCE = "tf2', path.read_text(), re.MULTILINE)
    run = request.getfixturevalue("run_on_api_2") if is_api_2 else run_case
    result = json.loads(run(str(path), name, compile_mode, str(tmp_path)))
    if fault := result.get("error") or difference(result["value"], recorded(path)[name], result["tolerance"]):
        pytest.fail(fault, pytrace=False)
