"""Real TensorFlow serves and trains the graphs that we write."""

import json
import os
import shlex
import subprocess

import graph_programs
import numpy as np
import pytest

import tfcompat as tf

PYTHONS = [command for command in os.environ.get("TFCOMPAT_TENSORFLOW_PYTHONS", "").split(";") if command]
SERVES_ONLY = ["gradient_from_a_kernel"]
READER = """
import json, os, sys
import numpy as np
import tensorflow.compat.v1 as tf
import tensorflow as native

folder, found = sys.argv[1], {}
x = np.load(os.path.join(folder, "x.npy"))

def attempt(key, function):
    try:
        with tf.Graph().as_default(), tf.Session() as sess:
            found[key] = np.asarray(function(sess)).tolist()
    except Exception as error:
        found[key] = "%s: %s" % (type(error).__name__, error)

def serve(sess):
    signature = tf.saved_model.loader.load(sess, ["serve"], path + "/export").signature_def["serving_default"]
    return sess.run(signature.outputs["y"].name, {signature.inputs["x"].name: x})

def train(sess):
    tf.train.import_meta_graph(path + "/model.meta").restore(sess, path + "/model")
    sess.run("y:0", {"x:0": x})
    losses = []
    for _ in range(3):
        losses.append(sess.run(["loss:0", "train"], {"x:0": x, "label:0": 0.25})[0])
    return losses

def start(sess):
    tf.train.import_meta_graph(path + "/model.meta")
    sess.run("init")
    return sess.run("y:0", {"x:0": x})

def frozen(sess):
    with open(path + "/frozen.pb", "rb") as file:
        tf.import_graph_def(tf.GraphDef.FromString(file.read()))
    return sess.run("import/y:0", {"import/x:0": x})

for name in sys.argv[2:]:
    path = os.path.join(folder, name)
    for function in (serve, train, start, frozen):
        attempt(name + " " + function.__name__, function)
with open(os.path.join(folder, "found.json"), "w") as file:
    json.dump(found, file)
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, expected = tmp_path_factory.mktemp("graphs"), {}
    np.save(folder / "x.npy", graph_programs.FEED)
    for name in graph_programs.PROGRAMS:
        with tf.Graph().as_default(), tf.Session() as sess:
            x, y = graph_programs.build(name)
            sess.run("init")
            tf.saved_model.simple_save(sess, folder / name / "export", {"x": x}, {"y": y})
            tf.train.Saver().save(sess, folder / name / "model")
            if name != "variable_changed_in_bodies":
                frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y"])
                tf.train.write_graph(frozen, folder / name, "frozen.pb", as_text=False)
            expected[name] = graph_programs.trained(sess)
    (folder / "reader.py").write_text(READER)
    return folder, expected


@pytest.fixture(scope="module", params=PYTHONS)
def found(request, written):
    folder, expected = written
    subprocess.run([*shlex.split(request.param), folder / "reader.py", folder, *expected], check=True)
    return json.loads((folder / "found.json").read_text())


@pytest.mark.parametrize("how", ["serve", "start", "frozen", "train"])
@pytest.mark.parametrize("name", graph_programs.PROGRAMS)
def test_tensorflow_gets_our_numbers(found, written, name, how):
    value, (prediction, *losses) = found[f"{name} {how}"], written[1][name]
    if (name, how) == ("variable_changed_in_bodies", "frozen"):
        pytest.skip("a graph that changes its variables cannot be frozen")
    if how == "train" and name in SERVES_ONLY:
        assert "KernelGradient op can run only in" in value
        return
    assert not isinstance(value, str), value
    np.testing.assert_allclose(value, losses if how == "train" else prediction, rtol=2e-5, atol=2e-5)
