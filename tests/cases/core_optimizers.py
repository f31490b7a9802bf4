"""The tf.train optimizers, learning-rate schedules and moving averages."""

import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
START = [[1.0, -2.0], [0.5, 3.0], [-1.5, 0.25]]


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def names(items):
    return [item.name for item in items]


def three_steps(make, sparse, dtype=tf.float32, use_resource=False):
    """Returns every variable, slots included, after three steps in a graph of its own."""
    with tf.Graph().as_default():
        w = tf.Variable(START, dtype=dtype, use_resource=use_resource, name="w")
        rows = tf.placeholder(tf.int32, [None])
        step = make().minimize(tf.reduce_sum(tf.square((tf.gather(w, rows) if sparse else w) - 0.75)) / 4)
        sess = start()
        for picked in ([0, 2, 0], [1], [2, 2]):
            sess.run(step, {rows: picked})
        return sess.run({v.op.name: v for v in tf.global_variables()})


def every_way(make):
    """Dense and sparse (with repeated rows), on reference and resource variables."""
    return [
        three_steps(make, sparse, use_resource=kind) for sparse in (False, True) for kind in (False, True)
    ]


def schedule(build, steps):
    step = tf.train.get_or_create_global_step()
    rates, sess = build(step), start()
    return [(step.load(n, sess), sess.run(rates))[1] for n in steps]


# The update rules


def case_gradient_descent():
    return every_way(lambda: tf.train.GradientDescentOptimizer(0.3))


def case_momentum():
    return every_way(lambda: tf.train.MomentumOptimizer(0.3, 0.9))


def case_nesterov_momentum():
    return every_way(lambda: tf.train.MomentumOptimizer(0.3, 0.9, use_nesterov=True))


def case_adam():
    return every_way(lambda: tf.train.AdamOptimizer(0.1))


def case_adam_adds_epsilon_before_the_bias_correction():
    return every_way(lambda: tf.train.AdamOptimizer(0.1, beta1=0.5, beta2=0.9, epsilon=0.5))


def case_adagrad():
    return every_way(lambda: tf.train.AdagradOptimizer(0.3))


def case_adadelta():
    return every_way(lambda: tf.train.AdadeltaOptimizer(0.8, rho=0.7, epsilon=0.01))


def case_rmsprop():
    return every_way(lambda: tf.train.RMSPropOptimizer(0.1))


def case_centered_rmsprop_with_momentum():
    return every_way(
        lambda: tf.train.RMSPropOptimizer(0.1, decay=0.6, momentum=0.5, epsilon=0.1, centered=True)
    )


def case_ftrl():
    return every_way(
        lambda: tf.train.FtrlOptimizer(0.5, l1_regularization_strength=0.4, l2_regularization_strength=0.2)
    )


def case_ftrl_with_shrinkage_and_another_power():
    return every_way(
        lambda: tf.train.FtrlOptimizer(
            0.5, learning_rate_power=-0.3, l2_shrinkage_regularization_strength=0.1
        )
    )


def case_proximal_gradient_descent():
    return every_way(lambda: tf.train.ProximalGradientDescentOptimizer(0.3, 0.5, 0.2))


def case_proximal_adagrad():
    return every_way(lambda: tf.train.ProximalAdagradOptimizer(0.3, 0.2, 0.5, 0.2))


def case_adagrad_dual_averaging():
    return every_way(lambda: tf.train.AdagradDAOptimizer(0.3, tf.constant(2, tf.int64), 0.1, 0.05, 0.2))


def case_double_precision():
    makers = [
        lambda: tf.train.AdamOptimizer(0.1),
        lambda: tf.train.MomentumOptimizer(0.1, 0.9),
        lambda: tf.train.RMSPropOptimizer(0.1),
    ]
    return [three_steps(make, sparse, tf.float64) for make in makers for sparse in (False, True)]


def case_half_precision():
    makers = [
        lambda: tf.train.AdamOptimizer(0.1, epsilon=1e-3),
        lambda: tf.train.MomentumOptimizer(0.1, 0.9),
        lambda: tf.train.AdagradOptimizer(0.1),
    ]
    return [three_steps(make, False, tf.float16, kind) for make in makers for kind in (False, True)]


def case_resource_variables_in_three_precisions():
    from tensorflow.python.ops import resource_variable_ops, resources

    results = []
    for dtype in (tf.half, tf.float32, tf.float64):
        table, bias = [
            resource_variable_ops.ResourceVariable(v, dtype=dtype) for v in ([[0.5, 1.0], [2.0, 3.0]], [0.25])
        ]
        guess = tf.matmul(tf.nn.embedding_lookup([table], [1]), tf.constant([[1.0], [-2.0]], dtype)) + bias
        step = tf.train.GradientDescentOptimizer(0.125).minimize(guess * guess)
        with tf.Session():
            resources.initialize_resources([table, bias]).run()
            step.run()
            results.append([table.eval(), bias.eval()])
    return results


# The Optimizer interface


def case_slot_and_variable_names():
    with tf.variable_scope("net"):
        w = tf.get_variable("w", [2])
    first, second = tf.train.AdamOptimizer(), tf.train.RMSPropOptimizer(0.1, name="Other")
    with tf.name_scope("train"):
        steps = [o.minimize(w * w) for o in (first, first, second, tf.train.AdamOptimizer())]
    slots = [
        first.get_slot_names(),
        second.get_slot_names(),
        first.get_slot(w, "v").name,
        first.get_slot(w, "none"),
    ]
    return (
        names(tf.global_variables()),
        names(tf.trainable_variables()),
        names(first.variables()),
        slots,
        names(steps),
    )


def case_optimizer_variables_need_initialising():
    w, optimizer = tf.Variable(1.0), tf.train.AdamOptimizer(0.1)
    sess = start()
    step = optimizer.minimize(w * w)
    error, reset = raises(sess.run, step), tf.variables_initializer(optimizer.variables())
    return error, [(sess.run(op), sess.run(w))[1] for op in (reset, step, step, reset, step)]


def case_compute_gradients_and_var_list():
    a, b, unused, frozen = (
        tf.Variable(1.0),
        tf.Variable(2.0),
        tf.Variable(3.0),
        tf.Variable(4.0, trainable=False),
    )
    loss, optimizer = a * b * frozen, tf.train.GradientDescentOptimizer(0.1)
    pairs = optimizer.compute_gradients(loss)
    steps = [
        optimizer.apply_gradients(iter(pairs)),
        optimizer.minimize(loss, var_list=[frozen], grad_loss=tf.constant(10.0)),
    ]
    sess = start()
    return [(g is None, v.name) for g, v in pairs], [
        (sess.run(s), sess.run([a, b, unused, frozen])) for s in steps
    ]


def case_optimizer_errors():
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    errors = [raises(optimizer.minimize, tf.constant(1.0))]
    w, whole = tf.Variable(1.0), tf.Variable(1, trainable=False)
    errors += [
        raises(optimizer.minimize, tf.constant(1.0)),
        raises(optimizer.minimize, tf.to_int32(w)),
        raises(optimizer.apply_gradients, []),
    ]
    return errors + [
        raises(optimizer.apply_gradients, [(None, w)]),
        raises(optimizer.minimize, w * w, var_list=[whole]),
        raises(tf.train.AdagradOptimizer, 0.1, 0.0),
    ]


def case_all_gradients_see_the_values_from_before_the_step():
    results = []
    for kind in (False, True):
        a, b = tf.Variable([[2.0]], use_resource=kind), tf.Variable([[3.0]], use_resource=kind)
        loss = tf.square(tf.matmul(a, b) - 1)
        step, sess = tf.train.GradientDescentOptimizer(0.01).minimize(loss, var_list=[a, b]), start()
        results.append([sess.run([step, loss])[1] for _ in range(2)] + sess.run([a, b]))
    return results


def case_global_step():
    before, step = tf.train.get_global_step(), tf.train.get_or_create_global_step()
    w = tf.Variable(1.0)
    train, sess = tf.train.GradientDescentOptimizer(0.1).minimize(w * w, global_step=step), start()
    returned = [sess.run(train) for _ in range(3)]
    facts = [
        step.name,
        step.dtype.base_dtype.name,
        step.trainable,
        tf.train.get_or_create_global_step() is step,
    ]
    errors = [raises(tf.train.create_global_step)] + [
        raises(tf.train.assert_global_step, bad) for bad in (3, w, tf.constant([1]))
    ]
    return before, returned, tf.train.global_step(sess, step), facts, errors


def case_a_variable_named_global_step_is_found():
    step = tf.Variable(5, name="global_step", trainable=False)
    w = tf.Variable(1.0)
    train, sess = tf.train.AdamOptimizer().minimize(w * w, step), start()
    sess.run(train)
    return tf.train.get_global_step().name, sess.run(step)


def case_learning_rate_from_a_feed_or_a_variable():
    w, fed, stored = tf.Variable(1.0), tf.placeholder(tf.float32), tf.Variable(0.5, trainable=False)
    step, sess = tf.train.MomentumOptimizer(fed * stored, 0.5).minimize(w * w), start()
    seen = []
    for rate in (0.2, 0.0, 0.4):
        sess.run(step, {fed: rate})
        seen.append(sess.run([w, stored.assign(stored * 0.5)]))
    return seen


def case_gradients_are_fetched_averaged_and_fed_back():
    w, x = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, [2])
    optimizer = tf.train.AdagradOptimizer(0.5)
    pairs = optimizer.compute_gradients(tf.reduce_sum(tf.square(w * x)))
    step, sess = optimizer.apply_gradients(pairs), start()
    fetched = [sess.run(pairs, {x: v})[0] for v in ([1, 0], [2, 3])]
    sess.run(step, {pairs[0][0]: (fetched[0][0] + fetched[1][0]) / 2})
    return fetched, sess.run(w)


def case_global_norm_clipping_of_sparse_and_dense_gradients():
    table, gain = tf.Variable(START), tf.Variable(2.0)
    grads = tf.gradients(tf.square(tf.gather(table, [0, 0, 2])) * gain, [table, gain])
    clipped, norm = tf.clip_by_global_norm(grads, 1.0)
    step, sess = tf.train.GradientDescentOptimizer(1.0).apply_gradients(zip(clipped, [table, gain])), start()
    return type(clipped[0]).__name__, sess.run(norm), sess.run(step), sess.run([table, gain])


def case_a_constraint_is_applied_after_the_update():
    variables = [tf.Variable([0.5, -0.5], constraint=tf.nn.relu, use_resource=kind) for kind in (False, True)]
    step, sess = tf.train.GradientDescentOptimizer(1.0).minimize(tf.add_n(variables) * [0.25, -0.25]), start()
    return [(sess.run(step), sess.run(variables))[1] for _ in range(3)]


def case_subclass_with_slots():
    class SignOfAverage(tf.train.Optimizer):
        def _create_slots(self, var_list):
            for var in var_list:
                self._zeros_slot(var, "trend", self._name)

        def _prepare(self):
            self.rate = tf.convert_to_tensor(0.1)

        def _apply_dense(self, grad, var):
            slot = self.get_slot(var, "trend")
            return var.assign_sub(self.rate * tf.sign(slot.assign(slot * 0.5 + grad))).op

        _resource_apply_dense = _apply_dense

    make = lambda: SignOfAverage(use_locking=False, name="Sign")
    return [three_steps(make, False, use_resource=kind) for kind in (False, True)], raises(
        three_steps, make, True
    )


def case_subclass_receives_sparse_gradients_with_duplicates_summed():
    from tensorflow.python.training import optimizer, training_ops

    class Squared(optimizer.Optimizer):
        def _apply_dense(self, grad, var):
            return training_ops.apply_gradient_descent(var, 0.1, grad * grad).op

        def _apply_sparse(self, grad, var):
            return tf.scatter_sub(var, grad.indices, 0.1 * tf.square(grad.values))

        def _finish(self, update_ops, name_scope):
            return tf.group(*update_ops, name=name_scope)

    return [three_steps(lambda: Squared(False, "Squared"), sparse) for sparse in (False, True)]


# Schedules and averages


def case_decay_schedules():
    decays = [tf.train.exponential_decay, tf.train.natural_exp_decay, tf.train.inverse_time_decay]
    return schedule(
        lambda step: [decay(1.0, step, 4, 0.5, staircase=s) for decay in decays for s in (False, True)],
        [0, 3, 4, 9],
    )


def case_piecewise_constant_includes_each_boundary_in_the_earlier_piece():
    return schedule(lambda step: tf.train.piecewise_constant(step, [2, 5], [1.0, 0.5, 0.1]), [0, 2, 3, 5, 6])


def case_polynomial_and_cosine_schedules():
    def build(step):
        polynomial = [tf.train.polynomial_decay(1.0, step, 5, 0.1, 2.0, cycle) for cycle in (False, True)]
        return polynomial + [
            tf.train.cosine_decay(1.0, step, 5, 0.1),
            tf.train.cosine_decay_restarts(1.0, step, 4, 2.0, 0.5),
            tf.train.linear_cosine_decay(1.0, step, 5),
        ]

    return schedule(build, [0, 2, 5, 7, 13])


def case_a_schedule_sees_the_step_from_before_the_update():
    step, w = tf.train.get_or_create_global_step(), tf.Variable(0.0)
    train = tf.train.GradientDescentOptimizer(tf.train.exponential_decay(1.0, step, 1, 0.5)).minimize(
        -w, step
    )
    sess = start()
    return [(sess.run(train), sess.run([w, step]))[1] for _ in range(3)]


def case_moving_average_of_variables_after_each_step():
    w, count = tf.Variable([1.0, 2.0], name="w"), tf.Variable(0, trainable=False, name="count")
    average = tf.train.ExponentialMovingAverage(0.3, num_updates=count)
    with tf.control_dependencies([tf.train.GradientDescentOptimizer(0.25).minimize(w * w, count)]):
        step = average.apply([w])
    sess = start()
    facts = [
        average.average(w).name,
        average.average_name(w),
        sorted(average.variables_to_restore()),
        names(tf.moving_average_variables()),
        average.average(count),
    ]
    return facts, [(sess.run(step), sess.run(average.average(w)))[1] for _ in range(4)]


def case_moving_average_of_a_tensor_starts_at_zero():
    x = tf.placeholder(tf.float32, [], name="x")
    averages = [
        tf.train.ExponentialMovingAverage(0.9, zero_debias=flag, name=name)
        for flag, name in ((False, "Plain"), (True, "Debiased"))
    ]
    step, sess = [a.apply([x]) for a in averages], start()
    return [(sess.run(step, {x: v}), sess.run([a.average(x) for a in averages]))[1] for v in (10, 20, 0)]


def case_assign_moving_average():
    from tensorflow.python.training import moving_averages

    variables = [tf.Variable([0.0, 0.0], name=name) for name in ("plain", "debiased")]
    steps = [
        moving_averages.assign_moving_average(v, [4.0, 8.0], 0.75, zero_debias=flag)
        for v, flag in zip(variables, (False, True))
    ]
    sess = start()
    return names(tf.global_variables()), [sess.run(steps) for _ in range(2)]
