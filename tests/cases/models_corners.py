"""What tf-slim and other libraries use beyond the public names."""

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.ops import metrics_impl, standard_ops
from tensorflow.python.training.tracking import tracking, util

REFERENCE = "tf1"


def case_confusion_at_thresholds():
    arguments = tf.constant([1, 0, 1, 1]), tf.constant([0.2, 0.7, 0.9, 0.6]), [0.1, 0.65]
    values, updates = metrics_impl._confusion_matrix_at_thresholds(*arguments, includes=("tp", "fn"))
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        return (
            session.run(updates),
            session.run(standard_ops.reduce_sum(values["tp"])),
            raises(metrics_impl._confusion_matrix_at_thresholds, *arguments, includes=["x"]),
        )


def case_fused_moving_variance_without_bessel():
    layer = tf.layers.BatchNormalization(momentum=0.5, fused=True)
    layer._bessels_correction_test_only = False
    layer(tf.constant(np.arange(8.0).reshape(2, 1, 2, 2), tf.float32), training=True)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(layer.updates)
        return session.run(layer.moving_variance)


def case_added_variable_takes_the_dtype():
    return util.add_variable(tracking.AutoTrackable(), "v", initializer=3.0, dtype=tf.float64).dtype.name


def case_one_synchronous_replica():
    step, weight = tf.train.get_or_create_global_step(), tf.Variable(1.0)
    optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(0.25), 1)
    early = raises(optimizer.get_chief_queue_runner)
    train = optimizer.minimize(weight * weight, step)
    # With no spare token, each step waits for its own update.
    with tf.train.MonitoredTrainingSession(hooks=[optimizer.make_session_run_hook(True, 0)]) as session:
        for _ in range(3):
            session.run(train)
        return early, session.run([weight, step]), [each.name for each in tf.local_variables()]


def case_ragged_assertions():
    test = tf.test.TestCase("assertAllEqual")
    ragged = tf.ragged.constant([[1.0, 2.0], [], [3.0]])
    test.assertAllEqual(ragged, [[1.0, 2.0], [], [3.0]])
    test.assertAllClose(ragged, tf.ragged.constant_value([[1.0, 2.0], [], [3.0000001]]))
    return [raises(test.assertAllEqual, ragged, other) for other in ([[1], [2], [3]], [[1, 2], [], [4]])]


def case_dense_table_takes_one_list_of_keys():
    table = tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, -1, empty_key=0, deleted_key=-2)
    return raises(tf.Session().run, table.lookup(tf.ones([2, 2], tf.int64)))


def case_a_reader_restores_one_state():
    return raises(tf.IdentityReader().restore_state, [b"", b""])


def case_tensor_info_of_a_ragged_tensor():
    ragged = tf.ragged.constant([[[1], []], [[2, 3]]])
    info = tf.saved_model.build_tensor_info(ragged)
    described = info.composite_tensor
    return described.type_spec.type_spec_class, [part.dtype for part in described.components]
