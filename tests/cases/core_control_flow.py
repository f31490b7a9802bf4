"""cond, case, while_loop, TensorArray, the functional loops and Defun, with their gradients."""

import collections

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def run(fetches, feed=None):
    return start().run(fetches, feed)


def sweep(fetches, placeholder, values):
    """Runs the fetches in one session, once for each value of the placeholder."""
    sess = start()
    return [sess.run(fetches, {placeholder: value}) for value in values]


def scalar(dtype=tf.float32):
    return tf.placeholder(dtype, [])


# cond and case


def case_cond_returns_structures():
    flag, x = scalar(tf.bool), tf.constant([1, 2])
    nested = tf.cond(flag, lambda: {"a": x, "b": (1.0, "yes")}, lambda: {"a": -x, "b": (2.0, "no")})
    single = [tf.cond(flag, lambda: [x], lambda: [x * 2], strict=strict) for strict in (False, True)]
    return sweep([nested, single], flag, [True, False])


def case_cond_branches_may_differ_in_shape():
    flag, x = scalar(tf.bool), tf.constant([1.0, 2.0, 3.0])
    y = tf.cond(flag, lambda: x[:1], lambda: tf.concat([x, x], 0))
    ranks = tf.cond(flag, lambda: x[0], lambda: x[None])
    return (
        y.shape.as_list(),
        ranks.shape.ndims,
        sweep([y * 2, ranks, tf.gradients(y * y, x)], flag, [True, False]),
    )


def case_cond_build_errors():
    flag, one = scalar(tf.bool), tf.constant(1)
    return [
        raises(tf.cond, flag, one, one),
        raises(tf.cond, True, lambda: one, lambda: one),
        raises(tf.cond, flag, lambda: one, lambda: tf.constant(1.0)),
        raises(tf.cond, flag, lambda: (one, one), lambda: (one, one, one)),
        raises(tf.cond, flag, lambda: None, lambda: one),
    ]


def case_only_the_taken_branch_updates_variables():
    flag, results = scalar(tf.bool), []
    for kind in (False, True):
        a, b = tf.Variable(0, use_resource=kind), tf.Variable(0, use_resource=kind)
        step = tf.cond(flag, lambda: tf.assign_add(a, 1), lambda: tf.assign_add(b, 10))
        results.append(sweep(step, flag, [True, False, True, True, False]))
    return results


def case_an_update_made_outside_a_branch_always_runs():
    flag, outside, unused = scalar(tf.bool), tf.Variable(0), tf.Variable(0)
    bump = tf.assign_add(outside, 1)

    def taken():
        tf.assign_add(unused, 1)  # nothing depends on it, so it never runs
        return bump * 10

    y, sess = tf.cond(flag, taken, lambda: -1), start()
    return [sess.run(y, {flag: f}) for f in (False, False, True)], sess.run([outside, unused])


def case_the_untaken_branch_neither_fails_nor_calls_python():
    i, calls = scalar(tf.int32), []

    def risky():
        with tf.control_dependencies([tf.assert_less(i, 2), tf.py_func(lambda: calls.append(1), [], [])]):
            return tf.gather([10, 20], i) // (2 - i)

    return sweep(tf.cond(i < 2, risky, lambda: -1), i, [2, 1, 7]), len(calls)


def case_cond_chooses_whether_to_train():
    train, w = scalar(tf.bool), tf.Variable(1.0)
    optimizer = tf.train.AdamOptimizer(0.1)
    pairs = optimizer.compute_gradients(tf.square(w))
    step = tf.cond(train, lambda: optimizer.apply_gradients(pairs), tf.no_op)
    sess = start()
    return [
        (sess.run(step, {train: t}), sess.run(tf.global_variables()))[1] for t in (False, True, False, True)
    ]


def case_batch_statistics_are_tracked_only_while_training():
    training, x = scalar(tf.bool), tf.placeholder(tf.float32, [None])
    average, mean = tf.train.ExponentialMovingAverage(0.5), tf.reduce_mean(x)

    def track():
        with tf.control_dependencies([average.apply([mean])]):
            return tf.identity(mean)

    y = x - tf.cond(training, track, lambda: average.average(mean))
    sess = start()
    return [
        sess.run(y, {training: t, x: v})
        for t, v in ((True, [2, 6]), (False, [0]), (True, [10]), (False, [0]))
    ]


def case_tensors_inside_control_flow_cannot_escape():
    flag, inside = scalar(tf.bool), []

    def keep(value):
        inside.append(value)
        return value

    tf.cond(flag, lambda: keep(tf.constant(1) + 1), lambda: 0)
    tf.while_loop(lambda i: i < 3, lambda i: keep(i + 1), [0])
    return [t.graph.is_fetchable(t) for t in inside], raises(tf.negative, inside[1])


def case_cond_gradient_ignores_the_untaken_branch():
    x, w = scalar(), tf.Variable(3.0)
    y = tf.cond(x > 0, lambda: tf.cond(x > 2, lambda: w * x, lambda: tf.sqrt(x) * x), lambda: x * x * x)
    first = tf.gradients(y, [x, w])
    return sweep([first, tf.gradients(first[0], x)], x, [-1.0, 1.0, 4.0])


def case_case_takes_the_first_true_predicate():
    x = scalar()
    pairs = [(x > 10, lambda: x * 100), (x > 0, lambda: x * x)]
    first, strict = tf.case(pairs, default=lambda: -x), tf.case(pairs, default=lambda: -x, exclusive=True)
    return (
        sweep([first, tf.gradients(first, x)], x, [20, 3, -4]),
        run(strict, {x: 3}),
        raises(run, strict, {x: 20}),
    )


def case_switch_case_falls_back_on_the_last_branch():
    i, x = scalar(tf.int32), tf.constant(2.0)
    y = tf.switch_case(i, [lambda: x, lambda: x * x, lambda: x * x * x])
    return sweep([y, tf.gradients(y, x)], i, [0, 1, 2, 9, -1])


def case_raw_switch_and_merge():
    from tensorflow.python.ops import control_flow_ops

    flag = scalar(tf.bool)
    on_false, on_true = control_flow_ops.switch(tf.constant(5), flag)
    merged = control_flow_ops.merge([on_false + 1, on_true * 10])
    return sweep(list(merged), flag, [False, True]), raises(run, on_true * 2, {flag: False})


# while_loop


def case_trip_count_depends_on_data():
    n = scalar(tf.int64)
    step = lambda k, steps: (tf.cond(tf.equal(k % 2, 0), lambda: k // 2, lambda: 3 * k + 1), steps + 1)
    return sweep(tf.while_loop(lambda k, _: k > 1, step, (n, 0)), n, [1, 6, 27])


def case_loop_variables_keep_their_structure():
    Pair = collections.namedtuple("Pair", "a b")
    body = lambda i, pair, extra: (i + 1, Pair(pair.b, pair.a + pair.b), {"text": extra["text"] + "x"})
    _, pair, extra = tf.while_loop(lambda i, *_: i < 5, body, (0, Pair(0.0, 1.0), {"text": tf.constant("")}))
    lone = [
        tf.while_loop(lambda i: i < 3, lambda i: i + 1, [0], return_same_structure=same)
        for same in (False, True)
    ]
    return run([pair.b, extra, lone])


def case_maximum_iterations():
    limit = scalar(tf.int32)
    x = tf.constant(1.5)
    y = tf.while_loop(lambda v: v < 100, lambda v: v * x, [x], maximum_iterations=limit)
    return sweep([y, tf.gradients(y, x)], limit, [0, 2, 1000])


def case_a_loop_variable_grows_under_a_shape_invariant():
    n, x = scalar(tf.int32), tf.constant([[1.0, 2.0]])
    body = lambda i, rows: (i + 1, tf.concat([rows, rows[-1:] * x], 0))
    _, rows = tf.while_loop(lambda i, _: i < n, body, (0, x), (tf.TensorShape([]), tf.TensorShape([None, 2])))
    return (
        rows.shape.as_list(),
        sweep([rows, tf.gradients(rows, x)], n, [0, 3]),
        raises(tf.while_loop, lambda i, _: i < n, body, (0, x)),
    )


def case_a_loop_variable_shrinks_by_a_mask():
    x = tf.placeholder(tf.int32, [None])
    body = lambda rest, kept: (tf.boolean_mask(rest, rest % rest[0] > 0), tf.concat([kept, rest[:1]], 0))
    _, primes = tf.while_loop(
        lambda rest, _: tf.size(rest) > 0, body, (x, tf.zeros([0], tf.int32)), (x.shape, x.shape)
    )
    return sweep(primes, x, [range(2, 20), []])


def case_the_loop_counter_decides_an_inner_shape():
    x = tf.placeholder(tf.float32, [None])
    _, total = tf.while_loop(
        lambda i, _: i <= tf.size(x), lambda i, t: (i + 1, t + tf.reduce_mean(tf.square(x[:i]))), (1, 0.0)
    )
    return sweep([total, tf.gradients(total, x)], x, [[1, 2, 3], [4]])


def case_variables_are_updated_inside_a_loop():
    results = []
    for kind in (False, True):
        total, marks = tf.Variable(0, use_resource=kind), tf.Variable([0, 0, 0], use_resource=kind)

        def body(i):
            with tf.control_dependencies([tf.scatter_add(marks, i % 3, tf.assign_add(total, i) * 1)]):
                return i + 1

        loop, sess = tf.while_loop(lambda i: i < 5, body, [0], parallel_iterations=1), start()
        results.append([(sess.run(loop), sess.run([total, marks])) for _ in range(2)])
    return results


def case_the_condition_reads_a_variable_that_the_body_writes():
    v = tf.Variable(1, use_resource=True)

    def condition(steps):
        with tf.control_dependencies([steps]):
            return v.read_value() < 50

    def body(steps):
        with tf.control_dependencies([v.assign(v * 3)]):
            return steps + 1

    loop, sess = tf.while_loop(condition, body, [0], parallel_iterations=1), start()
    return sess.run(loop), sess.run(v), sess.run(loop)


def case_several_training_steps_in_one_run():
    w, optimizer = tf.Variable([2.0, -1.0], use_resource=True), tf.train.MomentumOptimizer(0.1, 0.5)

    def body(i):
        with tf.control_dependencies([i]):
            loss = tf.reduce_sum(tf.square(w.read_value()))
        with tf.control_dependencies([optimizer.minimize(loss)]):
            return i + 1

    loop, sess = tf.while_loop(lambda i: i < 4, body, [0], parallel_iterations=1), start()
    return sess.run(loop), sess.run(w)


def case_python_calls_and_asserts_inside_a_loop():
    n, seen = scalar(tf.int32), []

    def body(i):
        with tf.control_dependencies([tf.assert_less(i, 3)]):
            return tf.reshape(tf.py_func(lambda k: seen.append(int(k)) or np.int32(k + 1), [i], tf.int32), [])

    loop = tf.while_loop(lambda i: i < n, body, [0])
    return run(loop, {n: 2}), raises(run, loop, {n: 9}), seen


def case_variables_are_created_inside_a_loop_only_from_initialisers():
    body = lambda x: x * tf.get_variable("gain", [], initializer=tf.constant_initializer(3.0))
    y = tf.while_loop(lambda x: x < 20, body, [1.0])
    values = run([y, tf.gradients(y, tf.trainable_variables())])
    return values, raises(tf.while_loop, lambda x: x < 20, lambda x: x * tf.Variable(x), [1.0])


def case_gradient_through_a_data_dependent_loop():
    x, w = scalar(), tf.Variable(1.5)
    y, other = tf.while_loop(lambda v, _: v < 10, lambda v, s: (v * w + tf.sin(v), s + v), (x, 0.0))
    return sweep([y, tf.gradients(y, [x, w]), tf.gradients(other, [x, w])], x, [1.0, 7.0, 50.0])


def case_gradient_through_nested_loops_and_cond():
    n, x = scalar(tf.int32), tf.constant(1.1, tf.float64)

    def outer(i, total):
        inner = lambda j, p: (j + 1, tf.cond(j % 2 > 0, lambda: p * x, lambda: tf.tanh(p) + x))
        return i + 1, total + tf.while_loop(lambda j, _: j < i, inner, (0, total))[1]

    y = tf.while_loop(lambda i, _: i < n, outer, (0, x))[1]
    return sweep([y, tf.gradients(y, x)], n, [0, 2, 5])


def case_back_prop_false_and_stop_gradient_in_a_loop():
    x = tf.constant(2.0)
    frozen = tf.while_loop(lambda v: v < 10, lambda v: v * x, [x], back_prop=False)
    truncated = tf.while_loop(lambda v: v < 10, lambda v: tf.stop_gradient(v) * x, [x])
    return run([frozen, tf.gradients(truncated, x), tf.gradients(tf.stop_gradient(frozen) * x, x)])


def case_gradients_are_taken_inside_a_loop_body():
    target = scalar()

    def newton(i, x):
        error = x * x - target
        return i + 1, x - error / tf.gradients(error, x)[0]

    root = tf.while_loop(lambda i, _: i < 6, newton, (0, 1.0))[1]
    return sweep([root, tf.gradients(root, target)], target, [2.0, 9.0])


def case_embedding_gradient_accumulates_over_a_loop():
    table, ids = tf.Variable([[1.0], [2.0], [3.0]]), tf.placeholder(tf.int32, [None])
    _, y = tf.while_loop(
        lambda i, _: i < tf.size(ids),
        lambda i, p: (i + 1, p * tf.reduce_sum(tf.gather(table, [ids[i]]))),
        (0, 1.0),
    )
    return sweep(tf.convert_to_tensor(tf.gradients(y, table)[0]), ids, [[2, 0, 2], [1]])


# TensorArray


def case_tensor_array_operations():
    x = tf.constant([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    filled = lambda: tf.TensorArray(tf.float32, 3).unstack(x)
    scattered = tf.TensorArray(tf.float32, 3).scatter([2, 0, 1], x).stack()
    outputs = [filled().read(1), filled().gather([2, 0]), filled().concat(), scattered]
    return run([outputs, filled().size(), tf.gradients([y * y for y in outputs], x)])


def case_tensor_array_of_uneven_elements():
    x = tf.range(5.0)
    pieces = tf.TensorArray(tf.float32, 3, infer_shape=False, clear_after_read=False).split(x, [2, 0, 3])
    return run([pieces.read(2), pieces.read(1), pieces.concat()]), raises(run, pieces.stack())


def case_tensor_array_misuse():
    fresh = lambda: tf.TensorArray(tf.float32, 2).write(0, 1.0)
    return [raises(run, t) for t in (fresh().write(2, 2.0).stack(), fresh().read(5))]


def case_unwritten_tensor_array_elements_are_zero():
    sparse = tf.TensorArray(tf.float32, 3, element_shape=[2]).write(1, [1.0, 2.0])
    empty = tf.TensorArray(tf.int32, 0, dynamic_size=True, element_shape=[2])
    return run([sparse.stack(), empty.stack()])


def case_dynamic_tensor_array_grows_with_the_data():
    x = scalar()
    body = lambda i, v, out: (i + 1, v * x, out.write(i, v))
    _, _, out = tf.while_loop(
        lambda i, v, _: v < 20, body, (0, x, tf.TensorArray(tf.float32, 0, dynamic_size=True))
    )
    values = out.stack()
    return values.shape.as_list(), sweep(
        [values, out.size(), tf.gradients(tf.reduce_mean(values), x)], x, [2.0, 5.0]
    )


# Functional loops and Defun


def case_map_fn_over_structures():
    x = tf.placeholder(tf.float32, [None, 2])
    one = tf.map_fn(
        lambda pair: pair[0] * tf.to_float(pair[1]), (x, tf.range(tf.shape(x)[0])), dtype=tf.float32
    )
    two = tf.map_fn(
        lambda row: (tf.argmax(row), {"sum": tf.reduce_sum(row)}), x, dtype=(tf.int64, {"sum": tf.float32})
    )
    return one.shape.as_list(), sweep(
        [one, two, tf.gradients(one * one, x)], x, [[[1, 2], [4, 3], [5, 6]], [[7, 8]]]
    )


def case_map_fn_with_a_different_shape_inside_each_step():
    x, lengths = tf.constant([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]), tf.placeholder(tf.int32, [2])
    means = tf.map_fn(lambda p: tf.reduce_mean(p[0][: p[1]]), (x, lengths), tf.float32)
    return sweep([means, tf.gradients(means, x)], lengths, [[1, 3], [2, 2]])


def case_scan():
    x, decay = tf.placeholder(tf.float32, [None]), tf.Variable(0.5)
    plain = tf.scan(lambda total, item: total * decay + item, x)
    backward = tf.scan(lambda state, item: (state[1], state[0] + item), x, (0.0, 1.0), reverse=True)
    return sweep([plain, backward, tf.gradients(plain, [x, decay])], x, [[1, 2, 4], [3]])


def case_folds():
    x = tf.constant([1.0, 2.0, 3.0])
    outputs = [
        tf.foldl(lambda a, b: a * 10 + b, x),
        tf.foldr(lambda a, b: a * 10 + b, x),
        tf.foldl(lambda a, b: a * b, x, initializer=tf.constant([2.0, 5.0])),
    ]
    return run([outputs, [tf.gradients(y, x) for y in outputs]])


def case_defun_calls_and_gradients():
    from tensorflow.python.framework import function

    @function.Defun(tf.float32, tf.float32)
    def both(a, b):
        return a * b, tf.tanh(a)

    @function.Defun()
    def double(v):
        return v + v

    x = tf.constant([0.5, 2.0])
    product, squashed = both(x, double(x))
    return run([product, squashed, double(tf.constant(4)), tf.gradients(product + squashed, x)])


def case_defun_with_its_own_gradient():
    from tensorflow.python.framework import function

    backward = function.Defun(tf.float32, tf.float32, func_name="Backward")(lambda x, up: up * x * 100)
    by_function = function.Defun(tf.float32, grad_func=backward, func_name="ByFunction")(
        lambda x: tf.floor(x)
    )
    by_python = function.Defun(
        tf.float32, python_grad_func=lambda op, up: -up * op.outputs[0], func_name="ByPython"
    )(lambda x: tf.square(x))
    x = tf.constant([1.5, 3.0])
    return run([[y, tf.gradients(y, x)] for y in (by_function(x), by_python(x))])


def case_defun_captures_tensors_and_creates_variables():
    from tensorflow.python.framework import function

    offset = scalar()

    @function.Defun(tf.float32)
    def layer(x):
        return (
            x * tf.get_variable("w", [], initializer=tf.constant_initializer(3.0), use_resource=True) + offset
        )

    y = layer(layer(tf.constant(2.0)))
    return [v.name for v in tf.global_variables()], run(
        [y, tf.gradients(y, [offset] + tf.trainable_variables())], {offset: 1}
    )
