"""The examples run, and learn what they set out to."""

import pytest
from programs import ROOT, output, run


def last_line(name):
    return output(run(ROOT / "examples" / name)).splitlines()[-1].split()


def test_linear_regression():
    _, slope, _, intercept = last_line("linear_regression.py")
    assert (float(slope), float(intercept)) == pytest.approx((3, 0.5), abs=0.03)


def test_mlp_classifier():
    assert float(last_line("mlp_classifier.py")[-1]) > 0.98


def test_attention_seq2seq():
    assert float(last_line("attention_seq2seq.py")[-1]) > 0.95


def test_slim_convnet():
    assert float(last_line("slim_convnet.py")[-1]) > 0.95


def test_custom_training_loop():
    assert float(last_line("custom_training_loop.py")[-1]) > 0.95


def test_fine_tune_from_jax():
    assert float(last_line("fine_tune_from_jax.py")[-1]) > 0.95
