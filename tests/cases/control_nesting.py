"""Branches, loops, lists and functions inside one another, with their gradients and their state."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def sweep(fetches, placeholder, values):
    sess = start()
    return [sess.run(fetches, {placeholder: value}) for value in values]


def wave(*shape):
    return np.sin(1.7 * np.arange(1, np.prod(shape) + 1)).reshape(shape).astype(np.float32)


def case_scan_inside_map_fn_with_a_captured_variable():
    x, w = tf.placeholder(tf.float32, [None, None, 2]), tf.Variable(wave(2, 2))
    step = lambda h, item: tf.tanh(tf.reduce_sum(h[:, None] * w, 0) + item)
    y = tf.map_fn(lambda row: tf.scan(step, row), x)
    return sweep([y, tf.gradients(y * y, [x, w])], x, [wave(2, 3, 2), wave(1, 1, 2)])


def case_cond_on_data_inside_a_counted_loop():
    x, w = tf.placeholder(tf.float32, [4]), tf.Variable(0.7)

    def body(i, h, out):
        h = tf.cond(x[i] > 0, lambda: tf.sin(h * w) + x[i], lambda: h * x[i])
        return i + 1, h, tf.cond(h > 0, lambda: out.write(i, h), lambda: out.write(i, -2 * h))

    y = tf.while_loop(lambda i, *_: i < 4, body, (0, 1.0, tf.TensorArray(tf.float32, 4)))[2].stack()
    return sweep([y, tf.gradients(y * y, [x, w])], x, [[1, -2, 3, -4], [-1, 0.5, 0.5, 2]])


def case_loop_inside_a_branch_chosen_by_data():
    x = tf.placeholder(tf.float32, [])
    power = lambda: tf.while_loop(lambda i, _: i < 3, lambda i, p: (i + 1, tf.sin(p) * x), (0, x))[1]
    y = tf.cond(x > 0, power, lambda: tf.exp(x))
    return sweep([y, tf.gradients(y, x)], x, [1.5, -1.0])


def case_loop_that_stops_before_its_bound():
    x = tf.placeholder(tf.float32, [])
    body = lambda i, v, out: (i + 1, v * x, out.write(i, v))
    first = (0, x, tf.TensorArray(tf.float32, 6, element_shape=[]))
    count, last, out = tf.while_loop(lambda i, v, _: tf.logical_and(i < 6, v < 10), body, first)
    values = out.stack()
    return sweep([count, values, tf.gradients(values * last, x)], x, [1.1, 3.0, 20.0])


def case_slices_gathered_in_a_loop_give_a_sparse_update():
    ids = tf.placeholder(tf.int32, [None])
    tables = [tf.Variable(wave(4, 2), use_resource=kind) for kind in (False, True)]
    rows = [tf.map_fn(lambda i: tf.gather(table, i) ** 2, ids, tf.float32) for table in tables]
    step, sess = tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.add_n(rows)), start()
    return [(sess.run(step, {ids: v}), sess.run(tables))[1] for v in ([0, 2, 0], [1], [])]


def case_slices_gathered_in_one_branch_stay_sparse():
    flag, table = tf.placeholder(tf.float32, []), tf.Variable(wave(3, 2))
    y = tf.cond(flag > 0, lambda: tf.gather(table, [2, 2]) * flag, lambda: tf.ones([1, 2]))
    (grad,) = tf.gradients(y, table)
    step = tf.train.MomentumOptimizer(0.1, 0.9).apply_gradients([(grad, table)])
    return type(grad).__name__, sweep([tf.convert_to_tensor(grad), step, table], flag, [2.0, -1.0])


def case_third_derivative_through_nested_conds():
    x = tf.placeholder(tf.float64, [])
    inner = lambda: tf.cond(x > 1, lambda: tf.sin(x * x), lambda: tf.exp(x) * x)
    orders = [tf.cond(x > 0, inner, lambda: tf.tanh(x) ** 3)]
    for _ in range(3):
        orders += tf.gradients(orders[-1], x)
    return sweep(orders, x, [2.0, 0.5, -0.5])


def case_a_check_in_a_branch_in_a_loop_stops_later_writes():
    limit, total = tf.placeholder(tf.int32, []), tf.Variable(0, use_resource=True)

    def checked(i):
        with tf.control_dependencies([tf.assert_less(i, limit)]):
            return tf.identity(i)

    def body(i):
        with tf.control_dependencies([total.assign_add(tf.cond(i % 2 > 0, lambda: checked(i), lambda: i))]):
            return i + 1

    loop, sess = tf.while_loop(lambda i: i < 6, body, [0], parallel_iterations=1), start()
    return sess.run(loop, {limit: 9}), raises(sess.run, loop, {limit: 2}), sess.run(total)


def case_a_failed_check_keeps_a_later_loop_and_branch_from_writing():
    x, v = tf.placeholder(tf.float32, []), tf.Variable(0.0)
    checked = tf.check_numerics(x, "x")

    def body(i):
        with tf.control_dependencies([v.assign_add(1.0)]):
            return i + 1

    steps = [
        tf.while_loop(lambda i: i < 2, body, [checked]),
        tf.cond(checked < 5, lambda: v.assign_add(10.0), lambda: v.assign_add(100.0)),
    ]
    sess = start()
    return [raises(sess.run, step, {x: -np.inf}) for step in steps], sess.run(v)


def case_a_value_of_one_cond_is_used_in_the_same_side_of_another():
    x, kept = tf.placeholder(tf.float32, []), []

    def keep():
        kept.append(x * x)
        return kept[0] + 1

    first = tf.cond(x > 0, keep, lambda: -x)
    second = tf.cond(x > 0, lambda: kept[0] * 10, lambda: x)
    return sweep([first, second], x, [3.0, -2.0]), raises(start().run, kept[0] * 2, {x: -1.0})


def case_only_the_wanted_loop_variables_run():
    needed, unneeded = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    a, _ = tf.while_loop(lambda a, b: a < 5, lambda a, b: (a + needed, b + unneeded), (0, 0))
    return start().run(a, {needed: 2})


def case_defun_with_a_loop_is_called_inside_a_loop():
    from tensorflow.python.framework import function

    @function.Defun(tf.float32)
    def bent(v):
        return tf.cond(tf.reduce_sum(v) > 1, lambda: tf.sin(v), lambda: v * v)

    x = tf.placeholder(tf.float32, [])
    y = tf.while_loop(lambda i, _: i < 3, lambda i, v: (i + 1, tf.reshape(bent(v), []) + x), (0, x))[1]
    return sweep(y, x, [0.3, 2.0])


def case_gradient_of_two_calls_of_one_defun_inside_a_loop():
    from tensorflow.python.framework import function

    bent = function.Defun(tf.float32, tf.float32, func_name="Bent")(lambda a, b: tf.tanh(a * b))
    x = tf.placeholder(tf.float32, [])
    body = lambda i, v: (i + 1, tf.reshape(bent(v, x) + bent(x, x), []))
    y = tf.while_loop(lambda i, _: i < 3, body, (0, x))[1]
    return sweep([y, tf.gradients(y, x)], x, [0.3, 2.0])


def case_two_gradients_of_one_loop_and_a_run_between_them():
    x = tf.placeholder(tf.float32, [])
    a, b = tf.while_loop(lambda a, b: a < 9, lambda a, b: (a * x, b + tf.sin(a)), (x, x))
    sess, first = start(), tf.gradients(a, x)
    early = sess.run([a, first], {x: 2.0})
    return early, start().run([first, tf.gradients(b, x)], {x: 2.0})


def case_hand_made_cond_with_its_gradient():
    from tensorflow.python.ops import control_flow_ops

    x = tf.placeholder(tf.float32, [])
    low, high = control_flow_ops.switch(x, x > 1)
    y = control_flow_ops.merge([low * low, tf.exp(high)])[0] * 3
    return sweep([y, tf.gradients(y, x)], x, [0.5, 2.0])


def case_hand_made_loop_frame():
    from tensorflow.python.ops import control_flow_ops, gen_control_flow_ops

    n = tf.placeholder(tf.int32, [])
    first = gen_control_flow_ops.enter(tf.constant(0), "frame")
    limit, one = [gen_control_flow_ops.enter(t, "frame", True) for t in (n, tf.constant(1))]
    i = control_flow_ops.merge([first, first])[0]
    done, going = control_flow_ops.switch(i, gen_control_flow_ops.loop_cond(tf.less(i, limit)))
    i.op._update_input(1, gen_control_flow_ops.next_iteration(tf.add(going, one)))
    return sweep(gen_control_flow_ops._exit(done) * 2, n, [0, 4])


def case_gradient_inside_a_loop_through_its_initial_value_is_refused():
    x = tf.constant(2.0)
    body = lambda v: v + tf.gradients(v * v, x)[0]
    return raises(tf.while_loop, lambda v: v < 9, body, [x * 3])


def case_grad_pass_through():
    x = tf.constant([0.3, 1.7])
    with tf.variable_scope("s", use_resource=True):
        y = tf.grad_pass_through(tf.round)(x)
    return start().run([y, tf.gradients(y * y, x)])
