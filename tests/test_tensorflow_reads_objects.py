"""Our saved objects answer in TensorFlow, and its answer here, as its own do there."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from programs import ROOT
from test_cases import difference

PYTHONS = [command for command in os.environ.get("TFCOMPAT_TENSORFLOW_PYTHONS", "").split(";") if command]
HERE = Path(__file__).parent
THEIRS = HERE / "data" / "tf2" / "objects"  # Written, with the answers, by `saved_programs.py --record`.
EXPECTED = json.loads(THEIRS.with_suffix(".json").read_text())
PROGRAM = """
import json, shutil, sys, tempfile
import tfcompat
tfcompat.install(api=2)
import tensorflow as tf
import saved_programs as programs

theirs, folder = sys.argv[1:]
with tempfile.TemporaryDirectory() as scratch:
    programs.save(tf, programs.build(tf, scratch), folder + "/first")
shutil.move(folder + "/first", folder + "/ours")
tf.saved_model.save(tf.saved_model.load(theirs), folder + "/again")
paths = {"theirs": theirs, "ours": folder + "/ours", "again": folder + "/again"}
print(json.dumps({name: programs.answers(tf, path) for name, path in paths.items()}))
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modèles sauvés")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(HERE)])}
    command = [sys.executable, "-c", PROGRAM, THEIRS, folder]
    return folder, json.loads(subprocess.check_output(command, env=environment))


@pytest.mark.parametrize("model", ["theirs", "ours", "again"])
def test_a_loaded_model_answers_as_in_tensorflow(saved, model):
    assert difference(saved[1][model], EXPECTED, None) is None


@pytest.mark.parametrize("model", ["ours", "again"])
@pytest.mark.parametrize("python", PYTHONS)
def test_tensorflow_runs_and_trains_our_model(saved, python, model, tmp_path):
    answers = tmp_path / "answers.json"
    subprocess.run([*shlex.split(python), HERE / "saved_programs.py", saved[0] / model, answers], check=True)
    if not answers.exists():
        pytest.skip("this is TensorFlow 1")
    assert difference(json.loads(answers.read_text()), EXPECTED, None) is None
