"""Feature columns, and contrib.learn's vocabulary."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
fc = tf.feature_column


def ramp(shape, dtype=None, partition_info=None):
    shape = [int(size) for size in shape]
    return np.cos(np.arange(np.prod(shape), dtype=np.float32)).reshape(shape)


def features():
    return {
        "pair": [[-1.0, 2.5], [0.0, 1.0], [7.0, 0.5]],
        "n": [3, -1, 9],
        "m": [[0, 0], [2, -1], [1, 3]],
        "word": [["b", "b"], ["zz", "a"], ["", ""]],
        "weight": [[0.5, 2.0], [3.0, 1.5], [0.0, 0.0]],
        "bag": tf.SparseTensor([[0, 0], [2, 0], [2, 1]], ["a", "c", "q"], [3, 2]),
    }


def categorical():
    with open("words.txt", "w") as file:
        file.write("c\nb\na\n")
    buckets = fc.bucketized_column(fc.numeric_column("pair", 2), [0, 1])
    words = fc.categorical_column_with_vocabulary_list("word", ["a", "b"])
    m = fc.categorical_column_with_identity("m", 4)
    return [
        buckets,
        words,
        m,
        fc.categorical_column_with_identity("n", 4, default_value=1),
        fc.categorical_column_with_hash_bucket("n", 5, tf.int32),
        fc.categorical_column_with_hash_bucket("bag", 5),
        fc.categorical_column_with_vocabulary_list("n", [9, 4], num_oov_buckets=2),
        fc.categorical_column_with_vocabulary_list("word", np.array(["a", "b"]), default_value=0),
        fc.categorical_column_with_vocabulary_file("bag", "words.txt", num_oov_buckets=1),
        fc.weighted_categorical_column(words, "weight"),
        fc.crossed_column([fc.crossed_column([buckets, "word"], 3), m], 7),
        fc.crossed_column(["bag", words], 7, hash_key=5),
    ]


def run(fetches):
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.tables_initializer()])
        return sess.run(fetches)


def variables():
    return [(v.name, v.shape.as_list(), v in tf.trainable_variables()) for v in tf.model_variables()]


def case_indicators():
    columns = categorical()
    outputs = [fc.input_layer(features(), fc.indicator_column(column)) for column in columns]
    return [column.name for column in columns], [x.shape.as_list()[1] for x in outputs], run(outputs)


def case_embeddings():
    kinds = categorical()
    columns = [
        fc.embedding_column(kinds[1], 2, "sum", ramp, trainable=False),
        fc.embedding_column(kinds[9], 2, "sqrtn", ramp, max_norm=0.5),
        kinds[0],
        fc.numeric_column("n", dtype=tf.int32, normalizer_fn=lambda n: 2 * n),
    ] + fc.shared_embedding_columns(kinds[2:4], 3, initializer=ramp)
    owned = {}
    output = fc.input_layer(features(), columns, cols_to_vars=owned)
    return run(output), variables(), {c.name: [v.name for v in own] for c, own in owned.items()}


def case_linear_model():
    kinds = categorical()
    columns = [fc.numeric_column("pair", 2), fc.embedding_column(kinds[2], 2, initializer=ramp)]
    outputs = [fc.linear_model(features(), columns + [kinds[0], kinds[9]], 2)]
    outputs.append(fc.linear_model(features(), [kinds[0], kinds[5]], sparse_combiner="mean"))
    with tf.Session() as sess:
        tf.tables_initializer().run()
        for variable in tf.global_variables():
            variable.load(ramp(variable.shape))
        return sess.run(outputs), variables()


def case_parse_specs():
    columns = [fc.numeric_column("x", [2], [1, 2]), categorical()[9], fc.crossed_column(["p", "q"], 3)]
    spec = tf.estimator.classifier_parse_example_spec(columns, "label", weight_column="w")
    return {key: (type(f).__name__, f.dtype.name, f[::2] if len(f) > 1 else None) for key, f in spec.items()}


def case_errors():
    x, n = fc.numeric_column("pair"), fc.categorical_column_with_identity("n", 4)
    return [
        raises(fc.numeric_column, "x", [0]),
        raises(fc.numeric_column, "x", [1.5]),
        raises(fc.numeric_column, "x", [2], [1.0]),
        raises(fc.numeric_column, "x", default_value=0.5, dtype=tf.int32),
        raises(fc.bucketized_column, x, [1, 1]),
        raises(fc.categorical_column_with_vocabulary_list, "x", ["a", "a"]),
        raises(fc.categorical_column_with_vocabulary_file, "x", "missing.txt"),
        raises(fc.crossed_column, [n, fc.categorical_column_with_hash_bucket("a", 2)], 3),
        raises(fc.embedding_column, n, 0),
        raises(fc.input_layer, features(), [n]),
        raises(fc.input_layer, features(), [x, x]),
        raises(fc.input_layer, {}, [x]),
        raises(fc.linear_model, features(), [fc.categorical_column_with_hash_bucket("n", 2)]),
        raises(lambda: run(fc.linear_model({"n": tf.placeholder_with_default([9], [None])}, [n]))),
        raises(fc.make_parse_example_spec, [n, fc.numeric_column("n")]),
    ]


def case_vocabulary_processor():
    processor = tf.contrib.learn.preprocessing.VocabularyProcessor
    documents = ["b a it's NASAReport FooBar fooBar ABc AB12 x-y, é_1!", "a z b z c c z"]
    found = []
    for least in (0, 1):
        rows = list(processor(13, least).fit_transform(documents))
        processor(4, least).fit(documents).save("vocabulary")
        restored = processor.restore("vocabulary")
        again = list(restored.transform(["z new a"]))
        found.append((rows, len(restored.vocabulary_), again, list(restored.reverse(rows))))
    return found
