"""tf.metrics and tf.contrib.metrics, each over two batches of unknown size."""

import inspect

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
RANDOM = np.random.RandomState(0)
SCORES = (RANDOM.randint(0, 11, (2, 6, 4)) / 10).astype(np.float32)
DATA = {
    "scores": SCORES,
    "ranked": RANDOM.rand(2, 6, 4).astype(np.float32),
    "truth": (RANDOM.rand(2, 6, 4) < 0.2 + 0.6 * SCORES).astype(np.float32),
    "guesses": (SCORES > 0.4).astype(np.float32),
    "flags": RANDOM.rand(2, 6) < 0.5,
    "agreed": np.ones((2, 6), bool),
    "row_scores": SCORES[:, :, 0],
    "classes": RANDOM.randint(0, 3, (2, 6)).astype(np.int64),
    "chosen": RANDOM.randint(0, 3, (2, 6)).astype(np.int64),
    "label_sets": RANDOM.randint(0, 5, (2, 6, 3)).astype(np.int64),
    "top": np.argsort(RANDOM.rand(2, 6, 4))[..., :2].astype(np.int64),
    "rows": RANDOM.randint(0, 4, (2, 6)).astype(np.float32),
    "column": RANDOM.randint(0, 4, (2, 6, 1)).astype(np.float32),
    "importance": RANDOM.rand(2, 6).astype(np.float32),
}
PROBABILITIES = dict(labels="truth", predictions="scores", weights="column")
BINARY = dict(PROBABILITIES, predictions="guesses")
CURVE = dict(PROBABILITIES, num_thresholds=7)
LEVELS = dict(PROBABILITIES, thresholds=[0.0, 0.5, 0.25])
CLASSES = dict(labels="classes", predictions="chosen", weights="rows", num_classes=4)
AT_K = dict(labels="label_sets", predictions="ranked", weights="rows", k=2)
OUTCOMES = "true_positives true_negatives false_positives false_negatives precision recall".split()


def streamed(function, arguments):
    exact = function.__name__ in ("streaming_dynamic_auc", "auc_with_confidence_intervals")
    with tf.Graph().as_default(), tf.Session() as sess:
        fed = {
            key: DATA[value] for key, value in arguments.items() if isinstance(value, str) and value in DATA
        }
        inputs = {key: tf.placeholder(data.dtype, (None,) + data.shape[2:]) for key, data in fed.items()}
        value, update = function(**dict(arguments, **inputs))
        sess.run(tf.local_variables_initializer())
        feeds = [{inputs[key]: fed[key][batch] for key in fed} for batch in range(2)]
        updates = [sess.run(update, feed) for feed in feeds]
        variables = ["%s %s" % (v.name, v.dtype.name) for v in tf.local_variables()]
        # TensorFlow's exact areas check the batch again when they are read.
        return variables, updates[-1], tf.nest.flatten(sess.run(value, feeds[-1] if exact else {}))


def table(module, rows):
    return {
        "%d %s" % (i, name): streamed(getattr(module, name), arguments)
        for i, (name, arguments) in enumerate(rows)
    }


def unweighted(arguments):
    return {key: value for key, value in arguments.items() if key != "weights"}


def case_means():
    rows = [
        (name, PROBABILITIES)
        for name in ("mean_absolute_error", "mean_squared_error", "root_mean_squared_error")
    ]
    rows += [
        ("mean", dict(values="scores")),
        ("mean", dict(values="scores", weights=2, name="custom")),
        ("mean", dict(values="row_scores", weights="column")),
        ("mean", dict(values="scores", weights="rows")),
        ("mean_tensor", dict(values=[[1, 2], [3, 4]], weights=[[0], [2]])),
        ("accuracy", BINARY),
        ("accuracy", dict(labels="classes", predictions="column")),
        ("mean_relative_error", dict(PROBABILITIES, normalizer="guesses")),
        ("mean_cosine_distance", dict(PROBABILITIES, dim=1)),
        ("percentage_below", dict(values="scores", threshold=0.5, weights="column")),
        ("mean_iou", CLASSES),
        ("mean_per_class_accuracy", CLASSES),
    ]
    return table(tf.metrics, rows)


def case_outcomes():
    return table(
        tf.metrics,
        [(name, BINARY) for name in OUTCOMES] + [(name + "_at_thresholds", LEVELS) for name in OUTCOMES],
    )


def case_curves():
    methods = ("trapezoidal", "careful_interpolation", "minoring", "majoring")
    rows = [("auc", dict(CURVE, curve="PR", summation_method=method)) for method in methods]
    rows += [
        ("auc", unweighted(PROBABILITIES)),
        ("auc", LEVELS),
        ("sensitivity_at_specificity", dict(PROBABILITIES, specificity=0.6)),
        ("specificity_at_sensitivity", dict(PROBABILITIES, sensitivity=0.6)),
    ]
    return table(tf.metrics, rows)


def case_ranking():
    top = dict(labels="label_sets", predictions_idx="top")
    rows = [(name, AT_K) for name in ("precision_at_k", "recall_at_k", "average_precision_at_k")]
    rows += [
        ("sparse_precision_at_k", dict(AT_K, class_id=1)),
        ("recall_at_k", dict(unweighted(AT_K), labels="classes", class_id=2)),
        ("sparse_average_precision_at_k", dict(unweighted(AT_K), labels="classes")),
        ("precision_at_top_k", top),
        ("recall_at_top_k", dict(top, k=2, class_id=7)),
    ]
    return table(tf.metrics, rows)


def case_sparse_labels():
    def sparsely(function):
        def metric(labels, **arguments):
            kept = tf.where(labels < 4)
            ids = tf.SparseTensor(kept, tf.gather_nd(labels, kept), tf.shape(labels, out_type=tf.int64))
            return function(ids, **arguments)

        return metric

    return [streamed(sparsely(f), AT_K) for f in (tf.metrics.recall_at_k, tf.metrics.average_precision_at_k)]


def case_contrib_counterparts():
    rows = [
        (name, BINARY) for name in ("accuracy", "precision", "false_positive_rate", "false_negative_rate")
    ]
    rows += [
        (name + "_at_thresholds", LEVELS)
        for name in ("false_positives", "false_positive_rate", "false_negative_rate")
    ]
    rows += [
        ("mean_iou", CLASSES),
        ("auc", dict(CURVE, curve="PR")),
        ("recall_at_k", dict(AT_K, labels="classes")),
        ("sparse_precision_at_top_k", dict(top_k_predictions="top", labels="label_sets")),
        ("sparse_average_precision_at_top_k", dict(top_k_predictions="top", labels="label_sets")),
    ]
    rows = [("streaming_" + name, arguments) for name, arguments in rows]
    return table(
        tf.contrib.metrics,
        rows + [("sparse_recall_at_top_k", dict(top_k_predictions="top", labels="classes"))],
    )


def case_contrib_statistics():
    kappa = dict(labels="classes", predictions_idx="chosen", num_classes=3)
    rows = [
        ("count", dict(values="scores", weights="column")),
        ("streaming_concat", dict(values="classes", max_size=8)),
        ("streaming_concat", dict(values="label_sets", axis=-2)),
        ("streaming_covariance", unweighted(PROBABILITIES)),
        ("streaming_pearson_correlation", PROBABILITIES),
        ("cohen_kappa", kappa),
        ("cohen_kappa", dict(kappa, weights="rows")),
    ]
    return table(tf.contrib.metrics, rows)


def case_contrib_curves():
    rows = [
        ("f1_score", CURVE),
        ("precision_at_recall", dict(PROBABILITIES, target_recall=0.7)),
        ("precision_at_recall", dict(CURVE, target_recall=1.0)),
        ("recall_at_precision", dict(PROBABILITIES, precision=0.7)),
        ("recall_at_precision", dict(PROBABILITIES, precision=0.6, strict_mode=True)),
        ("recall_at_precision", dict(PROBABILITIES, precision=0.75, strict_mode=True)),
        ("streaming_curve_points", CURVE),
        (
            "precision_recall_at_equal_thresholds",
            dict(labels="flags", predictions="row_scores", weights="rows", num_thresholds=4),
        ),
        (
            "auc_using_histogram",
            dict(boolean_labels="flags", scores="row_scores", score_range=[0.0, 1.0], nbins=5),
        ),
    ]
    rows.append(("auc_using_histogram", dict(rows[-1][1], boolean_labels="agreed")))
    return table(tf.contrib.metrics, rows)


def case_contrib_exact_areas():
    flat = dict(labels="flags", predictions="row_scores")
    rows = [
        ("streaming_dynamic_auc", flat),
        ("streaming_dynamic_auc", dict(flat, curve="PR")),
        ("streaming_dynamic_auc", dict(flat, curve="PR", weights="importance")),
        ("streaming_dynamic_auc", dict(flat, labels="agreed")),
        ("auc_with_confidence_intervals", dict(flat, weights="rows")),
        ("auc_with_confidence_intervals", dict(flat, logit_transformation=False, alpha=0.8)),
    ]
    results = table(tf.contrib.metrics, rows)
    # What the update of the interval metric returns is an accident of the way that it is built.
    return {key: (variables, value) for key, (variables, _, value) in results.items()}


def case_collections_aggregates_and_plain_accuracy():
    first = tf.metrics.mean([1.0, 2.0], metrics_collections=["values"], updates_collections=["updates"])
    values, updates = tf.contrib.metrics.aggregate_metric_map(
        {"a": first, "b": tf.metrics.precision([1], [1])}
    )
    plain = tf.contrib.metrics.accuracy(tf.constant([1, 2, 3]), tf.constant([1, 2, 4]), [1.0, 0.0, 3.0])
    found = [values, updates, tf.contrib.metrics.aggregate_metrics(first)]
    found += [tf.get_collection(key) for key in ("values", "updates", "metric_variables", "variables")]
    return [x.name for x in tf.nest.flatten(found)], tf.Session().run(plain)


def case_signatures():
    return {
        name: " ".join(inspect.signature(getattr(tf.contrib.metrics, name)).parameters)
        for name in dir(tf.contrib.metrics)
        if name.startswith("streaming_")
    }


def case_bad_batches_are_refused_and_not_counted():
    scores, weights = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    area, add_area = tf.metrics.auc([1, 0], scores, num_thresholds=3)
    mean, add_mean = tf.metrics.mean(scores, weights)
    sess = tf.Session()
    sess.run(tf.local_variables_initializer())
    sess.run([add_area, add_mean], {scores: [0.9, 0.2], weights: [[1], [3]]})
    return (
        raises(sess.run, add_area, {scores: [0.1, 1.5]}),
        raises(sess.run, add_mean, {scores: [0.1, 1.5], weights: [1, 2, 3]}),
        sess.run([area, mean]),
        raises(tf.metrics.accuracy, tf.zeros([3, 2]), tf.zeros([3, 4])),
        raises(tf.metrics.auc, [1], [0.5], curve="other"),
        raises(tf.metrics.sensitivity_at_specificity, [1], [0.5], 2),
        raises(tf.contrib.metrics.streaming_concat, scores),
    )
