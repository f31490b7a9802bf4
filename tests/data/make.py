"""Writes the files in this folder with real TensorFlow.

    python tests/data/make.py    with TensorFlow 1.15, rewrites tf1/

Record the cases that read them again afterwards.
"""

import glob
import os
import shutil

import numpy as np
import tensorflow as tf


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def started(config=None):
    """Returns an initialised session whose trainable variables hold fixed values."""
    sess = tf.Session(config=config)
    sess.run(tf.global_variables_initializer())
    for seed, v in enumerate(tf.trainable_variables()):
        v.load(data(*v.shape.as_list(), seed=seed + 10), sess)
    return sess


def save(sess, prefix, meta=False, **options):
    os.makedirs(os.path.dirname(prefix))
    saver = tf.train.Saver(save_relative_paths=True, **options)
    saver.save(sess, prefix, global_step=tf.train.get_global_step(), write_meta_graph=meta)


def freeze(sess, outputs, *names):
    frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, outputs)
    for name in names:
        tf.train.write_graph(frozen, ".", name, as_text=name.endswith(".pbtxt"))


def checkpoints():
    values = {
        "layer/kernel": data(2, 3),
        "double": np.float64([1e-300, np.pi]),
        "half": np.float16([0.5, -3]),
        "count": np.int64(2**40),
        "pixels": np.uint8([0, 255]),
        "mask": np.array([True, False]),
        "words": [b"", b"caf\xc3\xa9"],
    }
    for name, value in values.items():
        tf.Variable(value, name=name, trainable=False)
    tf.get_variable("embedding", [5, 2], partitioner=tf.fixed_size_partitioner(2))
    with started() as sess:
        save(sess, "checkpoint_v2/model")
        save(sess, "checkpoint_v1/model", write_version=tf.train.SaverDef.V1)


def sharded_checkpoint():
    for i in range(300):
        with tf.device("/cpu:%d" % (i % 2)):
            tf.Variable([i, -i], name="block_%03d/value" % i, trainable=False)
    with started(tf.ConfigProto(device_count={"CPU": 2})) as sess:
        save(sess, "sharded/model", sharded=True)


def training_graph():
    x, y = tf.placeholder(tf.float32, [None, 3], "x"), tf.placeholder(tf.int32, [None], "y")
    logits = tf.layers.dense(tf.layers.dense(x, 4, tf.nn.relu, name="hidden"), 2, name="out")
    loss = tf.identity(tf.losses.sparse_softmax_cross_entropy(y, logits), "loss")
    step = tf.train.AdamOptimizer(0.05).minimize(loss, tf.train.get_or_create_global_step(), name="train")
    tf.add_to_collection("logits", logits)
    with started() as sess:
        for _ in range(3):
            sess.run(step, {x: data(6, 3), y: [0, 1, 1, 0, 1, 0]})
        save(sess, "training/model", meta=True)


def rnn_training_graph():
    x = tf.placeholder(tf.float32, [None, None, 2], "x")
    _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicRNNCell(2), x, dtype=tf.float32)
    tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(state**2, name="loss"), name="train")
    with started() as sess:
        save(sess, "rnn_training/model", meta=True)


def frozen_convnet():
    net = tf.placeholder(tf.float32, [None, 8, 8, 1], "image")
    net = tf.layers.batch_normalization(tf.layers.conv2d(net, 3, 3, padding="same"))
    net = tf.identity(tf.layers.max_pooling2d(tf.nn.relu6(net), 2, 2), "features")
    net = tf.layers.separable_conv2d(net, 2, 3, activation=tf.nn.leaky_relu)
    tf.nn.softmax(tf.layers.dense(tf.layers.flatten(net), 3), name="probabilities")
    with started() as sess:
        freeze(sess, ["probabilities"], "convnet.pb", "convnet.pbtxt")


def frozen_rnn():
    tokens = tf.placeholder(tf.int32, [None, None], "tokens")
    embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [6, 2]), tokens)
    lengths = tf.placeholder(tf.int32, [None], "lengths")
    outputs, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(2), embedded, lengths, dtype=tf.float32)
    tf.identity(outputs, "outputs")
    tf.identity(state.c, "memory")
    with started() as sess:
        freeze(sess, ["outputs", "memory"], "dynamic_rnn.pb")


def frozen_batch_norm_cond():
    x = tf.placeholder(tf.float32, [None, 2, 2, 2], "x")
    training = tf.placeholder_with_default(False, [], "training")
    tf.identity(tf.layers.batch_normalization(x, training=training, momentum=0.5), "y")
    with started() as sess:
        sess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {x: 3 * data(4, 2, 2, 2), training: True})
        freeze(sess, ["y"], "batch_norm_cond.pb")


def saved_model_v1():
    with open("colours.txt", "w") as file:
        file.write("red\ngreen\nblue\n")
    records = tf.placeholder(tf.string, [None], "records")
    spec = {
        "colour": tf.FixedLenFeature([], tf.string),
        "size": tf.FixedLenFeature([1], tf.float32),
    }
    columns = tf.parse_example(records, spec)
    ids = tf.contrib.lookup.index_table_from_file("colours.txt", num_oov_buckets=1).lookup(columns["colour"])
    score = tf.gather(tf.get_variable("offsets", [4, 1]), ids) + tf.layers.dense(columns["size"], 1)
    signatures = {
        "serving_default": tf.saved_model.predict_signature_def(columns, {"score": score, "ids": ids}),
        "regress": tf.saved_model.regression_signature_def(records, score),
    }
    builder = tf.saved_model.Builder("saved_model")
    with started() as sess:
        assets = tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph_and_variables(
            sess, ["serve"], signatures, assets, main_op=tf.tables_initializer()
        )
    builder.save()
    os.remove("colours.txt")


def records():
    for name, kind in (("examples.tfrecord", ""), ("examples.tfrecord.gz", "GZIP")):
        with tf.io.TFRecordWriter(name, tf.io.TFRecordOptions(kind)) as writer, tf.Session() as sess:
            for n in range(3):
                message = tf.train.Example()
                columns = message.features.feature
                pixels = (np.arange(12).reshape(2, 2, 3) * 20 + n).astype(np.uint8)
                columns["png"].bytes_list.value.append(sess.run(tf.image.encode_png(pixels)))
                columns["label"].int64_list.value.append(n - 1)
                columns["boxes"].float_list.value.extend(data(n).tolist())
                writer.write(message.SerializeToString(deterministic=True))


def events():
    x = tf.placeholder(tf.float32, [4], "x")
    merged = tf.summary.merge(
        [tf.summary.scalar("loss", tf.reduce_sum(x)), tf.summary.histogram("weights", x)]
    )
    with tf.Session() as sess, tf.summary.FileWriter("logs", sess.graph) as writer:
        for step in (0, 10):
            writer.add_summary(sess.run(merged, {x: data(4, seed=step)}), step)
    os.rename(glob.glob("logs/*")[0], "events.out.tfevents")
    os.rmdir("logs")


def write_tf1():
    for write in (
        checkpoints,
        sharded_checkpoint,
        training_graph,
        rnn_training_graph,
        frozen_convnet,
        frozen_rnn,
        frozen_batch_norm_cond,
        saved_model_v1,
        records,
        events,
    ):
        with tf.Graph().as_default():
            write()


if __name__ == "__main__":
    folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "tf1")
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    os.chdir(folder)
    write_tf1()
