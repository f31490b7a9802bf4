"""Runs every case of tests/cases against what real TensorFlow returned for it."""

import ast
import functools
import importlib
import json
import math
from pathlib import Path

import pytest
import tensorflow as tf
from record import encode, expected_path, load_cases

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

# Long tables of models made of ops that other cases compile. Compiling these too would take minutes.
NOT_COMPILED = {
    "rnn_cells": {"case_wrappers", "case_lstm_variants", "case_other_cells", "case_cells_with_other_inputs"},
    "rnn_loops": {"case_static", "case_fused"},
    "rnn_seq2seq": {"case_attention", "case_legacy"},
}


def marks(name):
    return (
        [pytest.mark.xfail(reason=KNOWN_DIFFERENCES[name], strict=True)] if name in KNOWN_DIFFERENCES else []
    )


def all_cases():
    """Reads the names from the source, so that a file which fails to import fails only its own cases."""
    return [
        pytest.param(
            path, node.name, id=f"{path.stem}-{node.name.removeprefix('case_')}", marks=marks(node.name)
        )
        for path in sorted(CASES.glob("*.py"))
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.FunctionDef) and node.name.startswith("case_")
    ]


@functools.cache
def load(path):
    return load_cases(path), json.loads(Path(expected_path(path)).read_text())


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


@pytest.mark.parametrize("compile_mode", ["always", "never"])
@pytest.mark.parametrize(("path", "name"), all_cases())
def test_case(path, name, compile_mode, tmp_path, monkeypatch):
    if compile_mode == "always" and name in NOT_COMPILED.get(path.stem, ()):
        pytest.skip("runs on the host only, to save time")
    cases, expected = load(path)
    assert name in expected, "nothing is recorded; see docs/testing.md"
    case = getattr(cases, name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tfcompat.runtime.policy.compile_mode", compile_mode)
    tf.reset_default_graph()
    gradients = importlib.import_module("tfcompat.framework.registry").GRADIENTS
    before = dict(gradients)
    try:
        got = json.loads(json.dumps(encode(case())))
    finally:
        # Rules of ours that were loaded during the case stay, since no module is imported twice.
        for op_type, rule in list(gradients.items()):
            if op_type not in before and not getattr(rule, "__module__", "").startswith("tfcompat."):
                del gradients[op_type]
        gradients.update(before)
    if fault := difference(got, expected[name], getattr(case, "tolerance", None)):
        pytest.fail(fault, pytrace=False)
