"""The optimizers of tf.contrib.opt."""

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance
from tensorflow.contrib.opt.python.training import sign_decay

REFERENCE = "tf1"
START = [[1.0, -2.0], [0.5, 3.0], [-1.5, 0.25]]
opt = tf.contrib.opt
WAYS = [(False, False), (False, True), (True, False), (True, True)]


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def three_steps(make, ways=WAYS):
    """Every variable after three steps, for each (sparse, resource). `make` gets the variable."""
    with tf.Graph().as_default():
        rows, steps = tf.placeholder(tf.int32, [None]), []
        for sparse, resource in ways:
            w, count = tf.Variable(START, use_resource=resource, name="w"), tf.Variable(0, trainable=False)
            grad = (
                tf.IndexedSlices(tf.gather(START, rows) - 0.75, rows, tf.constant([3, 2]))
                if sparse
                else tf.constant(START) - 0.75
            )
            steps.append(make(w).apply_gradients([(grad, w)], count))
        sess = start()
        for picked in ([0, 2, 0], [1, 0, 0], [2, 2, 2]):
            sess.run(steps, {rows: picked})
        return sess.run({v.op.name: v for v in tf.global_variables()})


def case_adam_variants():
    kinds = [opt.LazyAdamOptimizer, opt.NadamOptimizer, opt.AdaMaxOptimizer]
    return [three_steps(lambda w, kind=kind: kind(0.1, 0.8, 0.9, 0.01)) for kind in kinds]


def case_sign_optimizers():
    decay = sign_decay.get_linear_decay_fn(4)
    return (
        three_steps(lambda w: opt.AddSignOptimizer(0.1, 1.5, 0.8, decay), WAYS[:3]),
        three_steps(lambda w: opt.PowerSignOptimizer(0.1, 2.0, 0.8), WAYS[:3]),
    )


def case_sign_decays():
    step = tf.placeholder(tf.int32, [])
    decays = [
        sign_decay.get_linear_decay_fn(8),
        sign_decay.get_cosine_decay_fn(8, 1.5, zero_after=1),
        sign_decay.get_restart_decay_fn(8, 3, zero_after=2),
    ]
    values, sess = [decay(step) for decay in decays], tf.Session()
    return [sess.run(values, {step: n}) for n in (0, 1, 3, 5, 6, 20)], raises(decays[0], None)


def case_lars():
    return (
        three_steps(lambda w: opt.LARSOptimizer(0.5, 0.8, 0.1, 0.2, 0.01, use_nesterov=True)),
        three_steps(lambda w: opt.LARSOptimizer(0.5, skip_list=["w"]), WAYS[:1]),
        raises(opt.LARSOptimizer, 0.1, -1.0),
    )


def case_decoupled_weight_decay():
    extended = opt.extend_with_decoupled_weight_decay(tf.train.AdagradOptimizer)
    return (
        three_steps(lambda w: opt.AdamWOptimizer(0.1, 0.2)),
        three_steps(lambda w: opt.MomentumWOptimizer(0.1, 0.2, 0.5)),
        three_steps(lambda w: extended(0.1, learning_rate=0.2), WAYS[1:3]),
    )


def case_decay_var_list():
    a, b, optimizer = tf.Variable(1.0), tf.Variable(2.0), opt.MomentumWOptimizer(0.5, 0.1, 0.0)
    steps = [
        optimizer.apply_gradients([(1.0, a), (1.0, b)], decay_var_list=[a]),
        optimizer.minimize(a + b, decay_var_list=[a]),
    ]
    sess = start()
    return [(sess.run(step), sess.run([a, b]))[1] for step in steps]


def case_wrappers():
    descent = tf.train.GradientDescentOptimizer
    return (
        three_steps(lambda w: opt.MovingAverageOptimizer(descent(0.1), 0.5), WAYS[1:3]),
        three_steps(lambda w: opt.VariableClippingOptimizer(descent(0.1), {w: [1]}, 1.5), WAYS[:3]),
    )


def case_multitask_skips_gradients_of_zero():
    w, grad = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, [2])
    pairs, norm = opt.clip_gradients_by_global_norm([(grad, w)], 1.0)
    step, sess = (
        opt.MultitaskOptimizerWrapper(tf.train.MomentumOptimizer(0.1, 0.9)).apply_gradients(pairs),
        start(),
    )
    return [(sess.run([step, norm], {grad: g}), sess.run(w)) for g in ([3, 4], [0, 0], [0, 0.5])]


@tolerance(1e-4)  # The solvers stop within about this of the optimum, and differ between SciPy's releases.
def case_scipy_with_bounds_and_constraints():
    w, b, target = (
        tf.Variable(np.zeros([2, 1])),
        tf.Variable(np.float64(1)),
        tf.placeholder(tf.float64),
    )
    unused, loss = tf.Variable(np.float64(7)), tf.reduce_sum((w - target) ** 2) + (b - 2) ** 2
    solvers = [
        opt.ScipyOptimizerInterface(loss, var_to_bounds={w: ([[-1], [0]], 2.0)}),
        opt.ScipyOptimizerInterface(loss, [w, b], [b - 0.5], [1 - tf.reduce_sum(w)], method="SLSQP"),
    ]
    refused = opt.ScipyOptimizerInterface(loss, bounds=[])
    sess, losses, results = start(), [], []
    for solver in solvers:
        solver.minimize(sess, {target: [[3.0], [-1.0]]}, [loss], loss_callback=losses.append)
        results.append(sess.run([w, b, unused]))
    return results, losses[0], raises(refused.minimize, sess, {target: 0.0})
