"""contrib.layers' columns and targets, and sequence columns."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
L, fc = tf.contrib.layers, tf.feature_column


def bag(values):
    return tf.SparseTensor([[0, 0], [0, 1], [2, 0]], values, [3, 2])


def features():
    words = {"a": bag(["p", "hello", "r"]), "a2": bag(["s", "t", "u"]), "k": bag(["x", "y", "z"])}
    return dict(
        words, i=bag(np.array([7, -1, 3])), r=tf.constant([[0.5, 2], [-1, 0], [1, 1]]), w=bag([1.0, 2, 3])
    )


def run(fetches):
    sess = tf.Session()
    sess.run(tf.tables_initializer())
    for variable in tf.global_variables():
        shape = variable.shape.as_list()
        variable.load(np.arange(np.prod(shape)).reshape(shape), sess)
    return [(v.name, v.shape.as_list()) for v in tf.global_variables()], sess.run(fetches)


def case_contrib_models():
    a, a2 = (
        L.sparse_column_with_hash_bucket("a", 7),
        L.sparse_column_with_hash_bucket("a2", 7, "sqrtn", hash_keys=[[1, 2], [3, 4]]),
    )
    k, i = L.sparse_column_with_keys("k", ["x", "y"]), L.sparse_column_with_integerized_feature("i", 5)
    r = L.real_valued_column("r", 2, normalizer=lambda x: x - 0.25)
    b, w = L.bucketized_column(r, [0, 1]), L.weighted_sparse_column(k, "w")
    old = L.crossed_column([k, a, b], 20)
    new = L.crossed_column([old, i], 20, hash_key=L.SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY)
    deep = [
        r,
        b,
        L.embedding_column(a, 2),
        L.one_hot_column(k),
        L.one_hot_column(w),
        L.embedding_column(old, 1, "sum"),
    ]
    deep += [L.scattered_embedding_column("a", 10, 2, 123)] + list(
        L.shared_embedding_columns([L.sparse_column_with_hash_bucket("a2", 7), a], 2)
    )
    dense = L.input_from_feature_columns(features(), deep)
    wide = L.weighted_sum_from_feature_columns(features(), [r, b, a2, w, old, new, i], 2)[0]
    joint = L.joint_weighted_sum_from_feature_columns(features(), [a, i], 2)[0]
    steps = L.sequence_input_from_feature_columns(
        features(), [L.embedding_column(a, 2), L.one_hot_column(k), L.real_valued_column("r")]
    )
    core = fc.input_layer(features(), [r, b])
    spec = L.create_feature_spec_for_parsing([new, w, L.real_valued_column("d", 2, 3)])
    errors = (
        raises(L.input_from_feature_columns, features(), [a]),
        raises(L.crossed_column, [r, a], 5),
        raises(L.check_feature_columns, [a, a]),
    )
    return (
        dense.shape.as_list()[1],
        repr(sorted(spec.items())),
        errors,
        run([dense, wide, joint, steps, core]),
    )


def case_targets():
    logits, weights = tf.constant([[1.0], [-2], [0.5]]), {"w": tf.constant([1.0, 2, 3])}
    labels, found = tf.constant([[1], [0], [0]]), []
    for target, x in [
        (L.regression_target(weight_column_name="w"), logits),
        (L.multi_class_target(2), logits),
        (L.multi_class_target(3, weight_column_name="w"), logits * [1, 2, 3]),
        (tf.contrib.slim.binary_svm_target(), logits),
    ]:
        metrics = target.get_eval_ops(weights, x, labels)
        found.append(
            [
                target.training_loss(x, labels, weights),
                target.logits_to_predictions(x),
                {k: v[1] for k, v in metrics.items()},
            ]
        )
    sess = tf.Session()
    sess.run(tf.local_variables_initializer())
    return sess.run(found)


def case_sequence_columns():
    cf = tf.contrib.feature_column
    words = cf.sequence_categorical_column_with_vocabulary_list("k", ["x", "y"], num_oov_buckets=1)
    columns = [
        fc.embedding_column(words, 2),
        fc.indicator_column(cf.sequence_categorical_column_with_hash_bucket("a", 3)),
        cf.sequence_numeric_column("w", default_value=9.0),
    ]
    pairs = cf.sequence_input_layer(features(), [cf.sequence_numeric_column("w", [2])])
    errors = (
        raises(fc.input_layer, features(), columns[1:2]),
        raises(cf.sequence_input_layer, features(), [fc.numeric_column("r")]),
    )
    return errors, run([cf.sequence_input_layer(features(), columns), pairs])
