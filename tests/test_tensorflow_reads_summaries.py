"""Real TensorFlow reads the event files and TFRecord files that we write."""

import json
import os
import shlex
import subprocess

import numpy as np
import pytest

import tfcompat as tf

PYTHONS = [command for command in os.environ.get("TFCOMPAT_TENSORFLOW_PYTHONS", "").split(";") if command]
READER = """
import glob, json
import tensorflow.compat.v1 as tf

tf.enable_eager_execution()

def content(v):
    kind = v.WhichOneof("value")
    if kind == "histo":
        return [v.histo.min, v.histo.max, v.histo.sum, sum(v.histo.bucket)]
    if kind == "image":
        return tf.image.decode_png(v.image.encoded_image_string).numpy().ravel().tolist()
    if kind == "audio":
        return tf.audio.decode_wav(v.audio.encoded_audio_string).audio.numpy().ravel().tolist()
    return tf.make_ndarray(v.tensor).item().decode() if kind == "tensor" else v.simple_value

events = [e for path in glob.glob("*/events.*") for e in tf.train.summary_iterator(path)]
found = {v.tag: [e.step, content(v)] for e in events for v in e.summary.value}
with tf.Graph().as_default(), tf.Session() as sess:
    tf.import_graph_def(tf.GraphDef.FromString(next(e.graph_def for e in events if e.graph_def)), name="")
    found["graph"] = tf.Summary.FromString(sess.run("scalar:0", {"x:0": [1, 2]})).value[0].simple_value
for kind in ("", "GZIP", "ZLIB"):
    found["records" + kind] = [len(r) for r in tf.io.tf_record_iterator("records" + kind, kind)]
print(json.dumps(found))
"""


@pytest.mark.skipif(not PYTHONS, reason="TFCOMPAT_TENSORFLOW_PYTHONS names no Python with TensorFlow")
@pytest.mark.parametrize("python", PYTHONS)
def test_tensorflow_reads_events_and_records(python, tmp_path):
    with tf.Graph().as_default() as graph, tf.Session() as sess:
        x = tf.placeholder(tf.float32, [2], name="x")
        tf.summary.scalar("scalar", tf.reduce_sum(x))
        tf.summary.histogram("histogram", x)
        tf.summary.image("picture", tf.reshape(x, [1, 1, 2, 1]), 1)
        tf.summary.audio("sound", x[None], 8000, 1)
        tf.summary.text("text", tf.constant("é <b>"))
        with tf.summary.FileWriter(tmp_path / "python", graph) as writer:
            writer.add_summary(sess.run(tf.summary.merge_all(), {x: [0.25, 0.5]}), 7)
        with tf.contrib.summary.create_file_writer(tmp_path / "ops").as_default():
            tf.contrib.summary.initialize()
            with tf.contrib.summary.always_record_summaries():
                sess.run(tf.contrib.summary.scalar("written", 1.5, step=8))
    sizes = [3, 0, 300_000]
    for kind in ("", "GZIP", "ZLIB"):
        with tf.io.TFRecordWriter(tmp_path / f"records{kind}", kind) as records:
            for size in sizes:
                records.write(np.random.RandomState(0).bytes(size))

    command = [*shlex.split(python), "-c", READER]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    assert json.loads(ended.stdout.splitlines()[-1]) == {
        "scalar": [7, 0.75],
        "histogram": [7, [0.25, 0.5, 0.75, 2]],
        "picture/image": [7, [127, 255]],
        "sound/audio": [7, [0.25, 0.5]],
        "text": [7, "é <b>"],
        "written": [8, 1.5],
        "graph": 3.0,
        **{f"records{kind}": sizes for kind in ("", "GZIP", "ZLIB")},
    }
