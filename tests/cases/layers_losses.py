"""tf.losses."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
RANDOM = np.random.RandomState(0)
PREDICTIONS = RANDOM.rand(3, 4).astype(np.float32)
CLASSES = np.array([2, 0, 3])
ONE_HOT = np.eye(4, dtype=np.float32)[CLASSES]
ROWS = np.array([2.0, 0.0, 0.5], np.float32)
LOSSES = {
    "absolute_difference": (ONE_HOT, ROWS[:, None], {}),
    "mean_squared_error": (ONE_HOT, ROWS[:, None], {}),
    "huber_loss": (ONE_HOT, ROWS[:, None], dict(delta=0.4)),
    "cosine_distance": (ONE_HOT, ROWS[:, None], dict(axis=1)),
    "hinge_loss": (ONE_HOT, ROWS[:, None], {}),
    "log_loss": (ONE_HOT, ROWS[:, None], dict(epsilon=0.01)),
    "mean_pairwise_squared_error": (ONE_HOT, ROWS[:, None], {}),
    "sigmoid_cross_entropy": (ONE_HOT, ROWS[:, None], dict(label_smoothing=0.2)),
    "softmax_cross_entropy": (ONE_HOT, ROWS, dict(label_smoothing=0.2)),
    "sparse_softmax_cross_entropy": (CLASSES[:, None], ROWS[:, None], {}),
}


def case_values_and_gradients_with_weights_of_unknown_rank():
    x, fetches, feed = tf.placeholder(tf.float32, [None, 4]), {}, {}
    for name, (labels, weights, options) in LOSSES.items():
        fed = tf.placeholder(tf.float32)
        feed[fed] = weights
        losses = [getattr(tf.losses, name)(labels, x, weights=w, **options) for w in (1.0, fed)]
        fetches[name] = losses, tf.gradients(losses, x)
    feed[x] = PREDICTIONS
    return tf.Session().run(fetches, feed), [loss.name for loss in tf.losses.get_losses()]


def case_reductions():
    losses = tf.constant(PREDICTIONS, tf.float64)
    return tf.Session().run(
        {
            key: [tf.losses.compute_weighted_loss(losses, w, reduction=key) for w in (0, ROWS[:, None])]
            for key in tf.losses.Reduction.all()
        }
    )


def case_nodes_of_common_losses():
    x = tf.placeholder(tf.float32, [None, 4])
    counts = {}
    for name, (labels, _, options) in LOSSES.items():
        if name != "mean_pairwise_squared_error":
            before = len(tf.get_default_graph().get_operations())
            getattr(tf.losses, name)(labels, x, **options)
            counts[name] = len(tf.get_default_graph().get_operations()) - before
    return counts


def case_collections():
    empty = tf.losses.get_regularization_loss()
    tf.losses.mean_squared_error([1.0], [3.0], scope="first")
    tf.losses.absolute_difference([1.0], [4.0], loss_collection=None)
    tf.losses.add_loss(tf.constant(10.0))
    tf.get_variable("w", initializer=[2.0], regularizer=tf.reduce_sum)
    totals = [
        tf.losses.get_total_loss(),
        tf.losses.get_total_loss(False),
        tf.losses.get_total_loss(scope="first"),
    ]
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.run([empty, tf.losses.get_regularization_loss(), totals])


def case_errors():
    x, weights = tf.constant(PREDICTIONS), tf.placeholder(tf.float32)
    loss = tf.losses.mean_squared_error(x, x, weights)
    return (
        [raises(tf.Session().run, loss, {weights: np.ones(shape)}) for shape in ([4], [2, 4], [1, 3, 4])],
        [raises(tf.losses.mean_squared_error, x, x, np.ones(shape)) for shape in ([4], [2, 4])],
        raises(tf.losses.mean_squared_error, None, x),
        raises(tf.losses.mean_squared_error, x[0], x),
        raises(tf.losses.mean_squared_error, x, x, reduction="mean"),
        raises(tf.losses.cosine_distance, x, x),
    )
