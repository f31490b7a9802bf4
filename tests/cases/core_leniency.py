"""Uncommon inputs that TensorFlow accepts, and static shapes that it keeps."""

from collections import namedtuple

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.eager import context, function
from tensorflow.python.ops import check_ops, nn_ops

REFERENCE = "tf1"


def sparse():
    return tf.SparseTensor([[0, 1], [1, 2]], [2.0, 3.0], [2, 3])


def case_values():
    one, x = namedtuple("One", "only"), tf.constant(2.0)
    results = [
        (tf.constant([1.0, 10.0, 100.0]) * sparse()).values,
        tf.constant(["text", b"\xf0\x9f"], tf.string),
        tf.nn.convolution(tf.ones([1, 2, 1, 1]), np.ones([2, 1, 1, 1]), "VALID"),
        tf.cond(x > 0, lambda: one(x), lambda: one(-x)),
        tf.gradients(x * x + x, x, grad_ys=[[3.0]]),
        tf.bitcast(tf.bitcast(np.int16([-1]), tf.quint16), tf.uint16),
        tf.strings.split("a b", result_type="RaggedTensor"),
        nn_ops.softmax_v2([1.0, 2.0]),
    ]
    return tf.Session().run(results), raises(check_ops.assert_equal_v2, 1, 2), raises(tf.concat, [], 0)


def case_static_shapes():
    size = tf.placeholder(tf.int64, [1])
    results = [
        tf.sparse.concat(-1, [sparse(), sparse()]),
        tf.sparse.reshape(sparse(), tf.concat([np.int64([3]), size], 0)),
        tf.eye(tf.placeholder(tf.int32), batch_shape=[2]),
    ]
    return [x.shape.as_list() for x in results]


def case_saver_names_a_collected_partitioned_variable():
    tf.add_to_collection("parts", tf.get_variable("v", [4], partitioner=tf.fixed_size_partitioner(2)))
    tf.train.Saver()
    return tf.get_default_graph().get_tensor_by_name("v:0").shape.as_list()


def case_eager_corners():
    @function.defun
    def apply(x):
        return tf.layers.Dense(1, kernel_initializer=tf.ones_initializer())(x)

    with context.eager_mode(), tf.contrib.eager.EagerVariableStore().as_default():
        nothing = tf.map_fn(tf.as_string, tf.constant([]), dtype=tf.string)
        return nothing.shape.as_list(), nothing.dtype.name, apply(tf.ones([1, 2])).numpy()


def case_assertions_take_ragged_tensors():
    test, rows = tf.test.TestCase(), tf.ragged.constant([[1.0, 2.0], [3.0]])
    with tf.Session():
        test.assertAllEqual(rows, [[1.0, 2.0], [3.0]])
        test.assertAllClose([[1.0, 2.0], [3.0 + 1e-8]], rows)
        return [
            raises(check, rows, [[1.0, 2.0], [4.0]]) for check in (test.assertAllEqual, test.assertAllClose)
        ]


def case_a_gradient_does_not_run_what_gives_only_a_known_shape():
    w, count = tf.Variable([1.0, 2.0]), tf.Variable(0, trainable=False)
    unfed = tf.placeholder(tf.float32, [2, 2])
    with tf.control_dependencies([count.assign_add(1)]):
        loss = tf.identity(tf.reduce_mean(w * w + unfed))
    linear = tf.concat([3 * unfed, unfed[:1] @ tf.ones([2, 2])], 0)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    sess.run(step)
    return sess.run([count, w, tf.gradients(tf.reduce_sum(linear, 1), unfed)])


def case_shared_names():
    from tensorflow.python.eager.context import eager_mode, shared_name

    with eager_mode():
        handles = [tf.raw_ops.VarHandleOp(dtype=tf.int32, shape=[], shared_name=shared_name()) for _ in "ab"]
        tf.raw_ops.AssignVariableOp(resource=handles[0], value=1)
        found = [tf.raw_ops.VarIsInitializedOp(resource=x).numpy() for x in handles]
    return shared_name("a"), shared_name(), found
