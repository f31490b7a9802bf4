"""Real TensorFlow restores what we save, and we restore what it saves."""

import os
import shlex
import subprocess

import programs
import pytest

PYTHONS = [command for command in os.environ.get("TFCOMPAT_TENSORFLOW_PYTHONS", "").split(";") if command]

PROGRAM = """
import sys
import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
saving = sys.argv[1] == "save"
table = np.arange(12, dtype=np.float32).reshape(4, 3)

for prefix, options in {"plain": {}, "sharded": {"sharded": True}, "old": {"write_version": 1}}.items():
    with tf.Graph().as_default(), tf.Session() as sess:
        parts = tf.fixed_size_partitioner(2, axis=int(saving))
        variable = tf.get_variable("table", initializer=tf.constant(table), partitioner=parts)
        with tf.device("/cpu:0"):
            words = tf.Variable(["a", "bc"], name="words", use_resource=True)
        saver = tf.train.Saver(**options)
        if saving:
            sess.run(tf.global_variables_initializer())
            saver.save(sess, "./" + prefix)
            saver.save(sess, "./" + prefix)
            continue
        saver.restore(sess, "./" + prefix)
        assert (sess.run(variable.as_tensor()) == table).all() and list(sess.run(words)) == [b"a", b"bc"]
    with tf.Graph().as_default(), tf.Session() as sess:
        imported = tf.train.import_meta_graph(prefix + ".meta", import_scope="theirs")
        imported.restore(sess, "./" + prefix)
        again = imported.save(sess, "./again_" + prefix)
        assert list(tf.train.load_variable(again, "words")) == [b"a", b"bc"]

with tf.Session() as sess:
    root = tf.train.Checkpoint(module=tf.Module(), optimizer=tf.train.MomentumOptimizer(1.0, 0.5))
    root.module.items = [{"w": tf.Variable(1.0, use_resource=True)}]
    w = root.module.items[0]["w"]
    step = root.optimizer.minimize(3.0 * w)
    status = root.restore(None if saving else tf.train.latest_checkpoint("objects"))
    status.initialize_or_restore()
    sess.run(step)
    if saving:
        root.save("objects/c")
    else:
        status.assert_consumed()
        assert sess.run(w) == -6.5
print("done")
"""


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("ours, theirs", [("save", "restore"), ("restore", "save")])
def test_checkpoints_travel(python, ours, theirs, tmp_path):
    programs.write(tmp_path, {"program.py": PROGRAM})
    for action in ("save", "restore"):
        if action == ours:
            ended = programs.run("--api", "1", "program.py", ours, cwd=tmp_path)
        else:
            command = [*shlex.split(python), "program.py", theirs]
            ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert programs.output(ended) == "done"
