"""The private control-flow modules that libraries import, and corners of public control flow."""

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.framework import common_shapes, function
from tensorflow.python.ops import (
    cond_v2,
    control_flow_ops,
    control_flow_util,
    custom_gradient,
    functional_ops,
    gen_control_flow_ops,
    gen_functional_ops,
    gradients_impl,
    inplace_ops,
    list_ops,
    while_v2,
)

REFERENCE = "tf1"


def case_functions_as_bodies():
    double = function.Defun(tf.float32)(lambda x: x * 2)
    square = function.Defun(tf.float32)(lambda x: x * x)
    positive = function.Defun(tf.int32, tf.float32)(lambda n, x: n)
    count_down = function.Defun(tf.int32, tf.float32)(lambda n, x: (n - 1, x * 3))
    add_index = function.Defun(tf.int32, tf.float32)(lambda i, x: x + tf.cast(i, tf.float32))
    x = tf.constant(3.0)
    results = [
        [functional_ops.If(test, [x], double, square) for test in (True, 0, "", [0])],
        [gen_functional_ops.case(i, [x], [tf.float32], [double, square]) for i in (0, 7)],
        functional_ops.While([2, x], positive, count_down),
        [functional_ops.For(*bounds, [x], add_index) for bounds in ((1, 6, 2), (5, 0, -2), (3, 3, 1))],
        functional_ops.Gradient([x, 2.0], square),
        functional_ops.partitioned_call([x], double),
    ]
    sess = tf.Session()
    return sess.run(results), raises(sess.run, functional_ops.For(0, 3, -1, [x], add_index))


def case_defun_gives_zeros_for_an_ignored_argument():
    x, y = tf.constant(2.0), tf.constant([1.0, 1.0])
    first = function.Defun(tf.float32, tf.float32, func_name="first")(lambda a, b: a * a)
    return tf.Session().run(tf.gradients(first(x, y), [x, y])), raises(first, x)


def case_hand_made_loop():
    start, one, limit = [gen_control_flow_ops.enter(n, "loop", n != 0) for n in (0, 2, 7)]
    merged = control_flow_ops.merge([start, start])[0]
    done, going = control_flow_ops.switch(merged, control_flow_ops.loop_cond(merged < limit))
    merged.op._update_input(1, control_flow_ops.next_iteration(going + one))
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    chosen = tf.assign(control_flow_ops.ref_select(1, [a._ref(), b._ref()]), 5.0)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.run([control_flow_ops.exit(done), chosen]), sess.run([a, b])


def case_version_2_predicates_may_have_axes():
    x = tf.constant([[2.0]])
    results = [
        cond_v2.cond_v2(x > 0, lambda: x + 1, lambda: x),
        while_v2.while_loop(lambda v: v < 9, lambda v: v * v, [x]),
    ]
    return (
        tf.Session().run(results),
        raises(tf.cond, x > 0, lambda: x, lambda: x),
        bool(control_flow_util.ENABLE_CONTROL_FLOW_V2),
    )


def case_branches_must_agree_on_keys():
    return raises(tf.cond, tf.constant(True), lambda: {"a": 1, "b": 2}, lambda: {"c": 1, "d": 2})


def case_tensor_lists():
    x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    items = list_ops.tensor_list_push_back(list_ops.tensor_list_from_tensor(x, [2]), x[0] * x[1])
    rest, last = list_ops.tensor_list_pop_back(list_ops.tensor_list_push_back(items, x[1]), tf.float32)
    stacked = list_ops.tensor_list_stack(rest, tf.float32) * last
    spread = list_ops.tensor_list_scatter(x, [2, 0], [2])
    results = [
        stacked,
        tf.gradients(stacked, x),
        list_ops.tensor_list_concat(spread, tf.float32),
        list_ops.tensor_list_get_item(list_ops.tensor_list_reserve([3], 1, tf.int32), 0, tf.int32),
    ]
    full = list_ops.empty_tensor_list([], tf.float32, max_num_elements=0)
    sess = tf.Session()
    overflow = list_ops.tensor_list_length(list_ops.tensor_list_push_back(full, 1.0))
    return sess.run(results), stacked.shape.as_list(), raises(sess.run, overflow)


def case_second_derivatives():
    x = tf.constant([2.0, -0.5])
    size = tf.abs(tf.complex(tf.cos(x), x * x))
    product = gradients_impl._hessian_vector_product(x**3, [x], [tf.constant([1.0, 2.0])])
    at_zero = tf.constant(0j, tf.complex64)
    return tf.Session().run(
        [tf.gradients(tf.gradients(size, x), x), product, tf.gradients(tf.abs(at_zero), at_zero)]
    )


def case_dependent_variables():
    before, inside, blocked = [tf.Variable(1.0, name=name) for name in ("before", "inside", "blocked")]
    x = before * 2
    y = tf.identity(x) * inside + tf.ones_like(blocked)
    return [v.name for v in custom_gradient.get_dependent_variables([x], [y])]


def case_row_updates_and_shape_helpers():
    x = tf.constant(np.arange(6).reshape(3, 2))
    updated = [
        inplace_ops.inplace_update(x, 1, [8, 9]),
        inplace_ops.inplace_add(x, [0, 2], [[1, 1], [2, 2]]),
        inplace_ops.inplace_sub(x, None, x),
    ]
    shapes = tf.TensorShape([None, 1]), tf.TensorShape([3])
    return (
        tf.Session().run(updated),
        common_shapes.broadcast_shape(*shapes).as_list(),
        common_shapes.is_broadcast_compatible(tf.TensorShape([2]), shapes[1]),
        [
            common_shapes.get2d_conv_output_size(7, None, 3, 3, 2, 2, padding)
            for padding in (b"SAME", b"VALID")
        ],
    )


def case_run_metadata():
    x = tf.placeholder(tf.float32)
    y, sess, metadata = tf.square(x, name="y"), tf.Session(), tf.RunMetadata()
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE, output_partition_graphs=True)
    value = sess.run(y, {x: 3}, options, metadata)
    timed = [node.node_name for device in metadata.step_stats.dev_stats for node in device.node_stats]
    planned = [node.name for graph in metadata.partition_graphs for node in graph.node]
    sess.run(y, {x: 3}, run_metadata=metadata)
    return value, "y" in timed, "y" in planned, metadata.ByteSize(), sess.graph_def.HasField("library")
