"""Offsets and scripts, fingerprints, sounds, accumulators, statistics of datasets, and k-means."""

import time

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def case_offsets_and_scripts():
    text = ["aé\x01字".encode(), b"", b"x\xff\xe2\x82y"]
    found = [
        tf.strings.unicode_decode_with_offsets(text, "UTF-8", replace_control_characters=True),
        tf.strings.unicode_decode_with_offsets([text], "UTF-8", "ignore"),
        tf.strings.unicode_split_with_offsets(["é😀z".encode("utf-16-be")], "UTF-16-BE"),
    ]
    sess = tf.Session()
    one = tf.strings.unicode_split_with_offsets(text[0], "UTF-8")
    scripts = tf.strings.unicode_script([[ord(c) for c in "a ж字カ한ع😀"] + [-1, 0x378, 0xD800]])
    return [[part.to_list() for part in pair] for pair in sess.run(found)], sess.run([one, scripts])


def case_host_values():
    sess = tf.Session()
    sound = tf.audio.encode_wav([[0.5, -1.0], [0.25, 1.0]], 8000)
    decoded = [tf.audio.decode_wav(sound, *sizes) for sizes in [(), (1, 3), (3, 1)]]
    prints = [tf.fingerprint(x) for x in ([[1, 2], [3, 4]], ["a"], [["a", "b"]], [1.5])]
    errors = [
        raises(sess.run, tf.audio.decode_wav(bad)) for bad in (b"RIFF", sess.run(sound)[:-3], b"x" * 60)
    ]
    labels = tf.nn.ctc_unique_labels([[3, 4, 4, 3], [5, 1, 2, 1]])
    is_now = bool(abs(sess.run(tf.timestamp()) - time.time()) < 600)
    return (
        [x.audio.shape.as_list() for x in decoded],
        sess.run([list(map(list, decoded)), prints, labels]),
        errors,
        is_now,
    )


def case_accumulators():
    sess, dense, rows = (
        tf.Session(),
        tf.ConditionalAccumulator(tf.float32, [None]),
        tf.SparseConditionalAccumulator(tf.float32),
    )
    for op in [dense.set_global_step(1)] + [dense.apply_grad([1.0, step], step) for step in range(3)]:
        sess.run(op)
    sess.run(rows.apply_grad([0, 2], [[1.0], [2.0]], [4, 1]))
    sess.run(rows.apply_indexed_slices_grad(tf.IndexedSlices([[4.0]], [2], [4, 1])))
    errors = raises(sess.run, dense.apply_grad([1.0], 1)), raises(sess.run, dense.take_grad(0))
    return errors, [
        sess.run(x)
        for x in (
            dense.num_accumulated(),
            dense.take_grad(2),
            dense.num_accumulated(),
            list(rows.take_grad(2)),
        )
    ]


def case_dataset_statistics():
    experimental, options = tf.data.experimental, tf.data.Options()
    options.experimental_stats.aggregator, options.experimental_stats.prefix = (
        experimental.StatsAggregator(),
        "p",
    )
    data = tf.data.Dataset.range(3).map(lambda x: (tf.fill([x], x), "abc"))
    data = data.apply(experimental.bytes_produced_stats("size")).apply(experimental.latency_stats("time"))
    iterator, sess = data.with_options(options).make_initializable_iterator(), tf.Session()
    sess.run(iterator.initializer)
    for _ in range(3):
        sess.run(iterator.get_next())
    found = {
        v.tag: v.histo
        for v in tf.Summary.FromString(sess.run(options.experimental_stats.aggregator.get_summary())).value
    }
    return sorted(found), found["p::size"].sum, found["p::time"].num


def case_record_input_and_bias_initializer():
    with tf.python_io.TFRecordWriter("records") as writer:
        for record in (b"a", b"b", b"c", b"d"):
            writer.write(record)
    for path, words in {"old": "x\ny\n", "new": "y\nz\nx\n"}.items():
        with open(path, "w") as file:
            file.write(words)
    sess, bias = tf.Session(), tf.Variable([[1.0], [2.0]], name="bias")
    sess.run(bias.initializer)
    path, framework = tf.train.Saver().save(sess, "./model"), tf.contrib.framework
    loaded = framework.load_linear_multiclass_bias_initializer(path, "bias", 3, "old", "new", 1)([4, 1])
    slot = framework.load_variable_slot_initializer(path, "bias", None, 3, 1, "old", "new")(
        [3, 1], tf.float32
    )
    batches = sess.run(framework.RecordInput("rec*", 2, batches=2).get_yield_op())
    return sorted(sum(batches, [])), len(batches), sess.run([loaded, slot])


POINTS = np.random.RandomState(0).normal(size=(9, 2)).astype("f")


def clustered(steps, **options):
    with tf.Graph().as_default():
        distances, ids, scores, _, init, step = tf.contrib.factorization.KMeans(
            tf.constant(POINTS), 3, **options
        ).training_graph()
        sess = tf.Session()
        for op in [tf.global_variables_initializer(), init, init] + [step] * steps:
            sess.run(op)
        return sess.run([{v.name: v for v in tf.global_variables()}, distances[0], ids[0], scores[0]])


def case_kmeans():
    # In a mini-batch step TensorFlow's centres depend on a race, but its counts do not.
    mini = clustered(1, use_mini_batch=True, mini_batch_steps_per_iteration=2, initial_clusters=POINTS[:3])[0]
    del mini["clusters_updated:0"]
    return clustered(3), clustered(3, distance_metric="cosine", initial_clusters=POINTS[:3]), mini


def case_kmeans_estimator():
    points = lambda: tf.data.Dataset.from_tensors(np.float32([[0, 0], [0, 1], [90, 0], [90, 2]]))
    model = tf.estimator.experimental.KMeans(2, ".", "kmeans_plus_plus", seed=1, use_mini_batch=False)
    model.train(lambda: points().repeat(), steps=2)
    return np.sort(model.cluster_centers(), 0), np.sort(next(model.transform(points))).round(2)
