"""The Apply ops, called directly, and the parts of tf.train beyond the common optimizers."""

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.training import moving_averages, slot_creator, training_ops, training_util

REFERENCE = "tf1"
TABLE = np.float32([[1.0, -2.0], [0.5, 3.0], [-1.5, 0.25]])
GRAD = np.float32([[0.5, -1.0], [-0.25, 0.0], [2.0, 0.75], [-1.0, 0.5]])
IDS = [2, 0, 2, 2]
G = "grad"
# The number of slots, the other inputs in order, and attrs.
SPARSE_TOO = {
    "momentum": (1, [0.1, G, 0.8], {"use_nesterov": True}),
    "keras_momentum": (1, [0.1, G, 0.8], {"use_nesterov": True}),
    "adagrad": (1, [0.1, G], {"update_slots": False}),
    "adagrad_v2": (1, [0.1, 0.3, G], {}),
    "adagrad_da": (2, [G, 0.1, 0.2, 0.3, 2], {}),
    "adadelta": (2, [0.1, 0.8, 0.01, G], {}),
    "rms_prop": (2, [0.1, 0.8, 0.5, 0.01, G], {}),
    "centered_rms_prop": (3, [0.1, 0.8, 0.5, 0.01, G], {}),
    "ftrl": (2, [G, 0.1, 0.2, 0.3, -0.5], {}),
    "ftrl_v2": (2, [G, 0.1, 0.2, 0.3, 0.1, -0.25], {}),
    "proximal_gradient_descent": (0, [0.5, 0.7, 0.3, G], {}),
    "proximal_adagrad": (1, [0.5, 0.0, 0.3, G], {}),
}
DENSE_ONLY = {
    "gradient_descent": (0, [0.1, G], {}),
    "adam": (2, [0.5, 0.6, 0.1, 0.8, 0.9, 0.01, G], {"use_nesterov": True}),
    "adam_with_amsgrad": (3, [0.5, 0.6, 0.1, 0.8, 0.9, 0.01, G], {}),
    "ada_max": (2, [0.5, 0.1, 0.8, 0.9, 0.01, G], {}),
    "add_sign": (1, [0.1, 1.5, 0.7, 0.8, G], {}),
    "power_sign": (1, [0.1, 1.5, 0.7, 0.8, G], {}),
}


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def names(items):
    return [item.name for item in items]


def applied(rules, resource, sparse):
    """Runs one form of every rule that has it, in one step. Returns the variables and slots."""
    prefix = "resource_" * resource + "sparse_" * sparse + "apply_"
    ids, steps, tables = tf.placeholder(tf.int64, [None]), [], {}
    gradient = [GRAD, ids] if sparse else [GRAD[:3]]
    for rule, (count, inputs, attrs) in sorted(rules.items()):
        if resource or rule not in ("keras_momentum", "adam_with_amsgrad"):
            values = [TABLE] + [np.full_like(TABLE, 0.25 * (slot + 1)) for slot in range(count)]
            tables[rule] = [tf.Variable(value, use_resource=resource) for value in values]
            given = [each for x in inputs for each in (gradient if x is G else [x])]
            cells = [table.handle if resource else table for table in tables[rule]]
            steps.append(getattr(training_ops, prefix + rule)(*(cells + given), **attrs))
    sess = start()
    sess.run(steps, {ids: IDS})
    return sess.run(tables)


def case_dense_ops():
    return [applied(dict(SPARSE_TOO, **DENSE_ONLY), resource, False) for resource in (False, True)]


def case_sparse_ops_apply_repeated_ids_in_turn():
    return [applied(SPARSE_TOO, resource, True) for resource in (False, True)]


def case_bad_inputs_leave_the_variable_alone():
    var, accum, empty = (
        tf.Variable(TABLE),
        tf.Variable(np.ones_like(TABLE)),
        tf.Variable(TABLE, collections=[]),
    )
    rate, grad, ids = tf.placeholder(tf.float32), tf.placeholder(tf.float32), tf.placeholder(tf.int32)
    dense = training_ops.apply_proximal_adagrad(var, accum, rate, 0.0, 0.0, grad)
    sparse = training_ops.sparse_apply_proximal_adagrad(var, accum, rate, 0.0, 0.0, grad, ids)
    sess, good = start(), {rate: 0.1, grad: GRAD[:3], ids: [0, 1, 2]}
    wrong = [{rate: [0.1]}, {rate: -1.0}, {grad: GRAD}, {grad: GRAD[:3, :1]}]
    errors = [raises(sess.run, op, {**good, **change}) for op in (dense, sparse) for change in wrong]
    errors += [raises(sess.run, sparse, {**good, ids: bad}) for bad in ([3, 0, 1], [-1, 0, 1], [[0, 1, 2]])]
    errors += [
        raises(sess.run, training_ops.apply_adagrad(var, empty, 0.1, TABLE)),
        raises(training_ops.apply_adagrad, var, accum, 0.1, GRAD),
        raises(training_ops.apply_adagrad, var, accum, [0.1], TABLE),
    ]
    nothing = sess.run(sparse, {rate: 0.1, grad: GRAD[:0], ids: []})
    return errors, nothing, dense.dtype.name, sparse.shape.as_list(), sess.run([var, accum])


def case_node_names_of_dense_steps():
    makers = {
        "Adam": (),
        "GradientDescent": (0.1,),
        "Momentum": (0.1, 0.9),
        "Adagrad": (0.1,),
        "Adadelta": (),
        "RMSProp": (0.1,),
        "Ftrl": (0.1,),
        "ProximalAdagrad": (0.1,),
    }
    nodes = {}
    for name, arguments in makers.items():
        with tf.Graph().as_default() as graph:
            pairs = [(tf.constant(1.0), tf.Variable(1.0, name="v"))]
            optimizer = getattr(tf.train, name + "Optimizer")(*arguments)
            optimizer.apply_gradients(pairs, tf.train.create_global_step())
            nodes[name] = " ".join(names(graph.get_operations())), names(tf.get_collection("train_op"))
    return nodes


def case_a_step_inside_cond_and_while():
    w, flag, optimizer = (
        tf.Variable([1.0, 2.0], use_resource=True),
        tf.placeholder(tf.bool),
        tf.train.AdamOptimizer(0.1),
    )
    maybe = tf.cond(flag, lambda: optimizer.apply_gradients([(w * 2, w)]), tf.no_op)

    def body(i):
        with tf.control_dependencies([i]):
            grad = tf.IndexedSlices(tf.gather(w, [1, 1]), tf.constant([1, 1]))
            with tf.control_dependencies([optimizer.apply_gradients([(grad, w)])]):
                return i + 1

    loop = tf.while_loop(lambda i: i < 3, body, [0], parallel_iterations=1)
    sess = start()
    seen = [
        (sess.run(op, {flag: on}), sess.run(w))[1] for op, on in ((maybe, False), (maybe, True), (loop, True))
    ]
    return seen, names(optimizer.variables())


def case_gating_and_variables_of_unknown_shape():
    results = []
    for gate, make in enumerate(
        [tf.train.AdamOptimizer, tf.train.AdagradOptimizer, tf.train.RMSPropOptimizer]
    ):
        w = tf.Variable(tf.placeholder_with_default([1.0, 2.0], [None]), validate_shape=False)
        step, sess = make(0.1).minimize(w * w, var_list={"w": w}, gate_gradients=gate), start()
        results.append((sess.run(step), sess.run(w)))
    return results, raises(make(0.1).minimize, w * w, gate_gradients=3)


def case_an_overriding_subclass_of_adam_gets_unique_indices():
    seen = []

    class Spy(tf.train.AdamOptimizer):
        def _apply_sparse_shared(self, grad, var, indices, scatter_add):
            seen.append((grad, indices, self._lr_t, self._beta1_t))
            return super()._apply_sparse_shared(grad, var, indices, scatter_add)

    w = tf.Variable(TABLE)
    step, sess = (
        Spy(0.1).apply_gradients([(tf.IndexedSlices(tf.constant(GRAD), tf.constant(IDS)), w)]),
        start(),
    )
    return sess.run(seen), sess.run(step), sess.run(w)


def case_slots_of_tensors_and_partitions():
    with tf.variable_scope("net", partitioner=tf.fixed_size_partitioner(2)):
        parts = list(tf.get_variable("w", [4, 2]))
        slots = [slot_creator.create_zeros_slot(part, "m") for part in parts]
    x = tf.constant([1.0, 2.0], name="x")
    others = [slot_creator.create_slot(x, x * 2, "twice"), slot_creator.create_zeros_slot(x, "z", tf.int32)]
    saved = [(slot._save_slice_info.full_name, slot._save_slice_info.spec) for slot in slots]
    return names(slots + others), saved, start().run(others)


def case_more_schedules():
    step = tf.placeholder(tf.int64, [])
    rates = [
        tf.train.exponential_decay(np.float64(0.1), step, 3, 0.5),
        tf.train.polynomial_decay(0.5, step, tf.constant(4.0), name="named"),
        tf.train.cosine_decay_restarts(1.0, step, 3, t_mul=1.0, m_mul=0.5, alpha=0.1),
        tf.train.linear_cosine_decay(1.0, step, 5, 1.5, 0.1, 0.2),
        tf.train.noisy_linear_cosine_decay(1.0, step, 5, initial_variance=0.0),
        tf.train.piecewise_constant_decay(step, [1, 1, 4], [4, 3, 2, 1]),
    ]
    sess, disordered = tf.Session(), tf.train.piecewise_constant(step, [5, 3], [1.0, 2.0, 3.0])
    errors = [
        raises(tf.train.exponential_decay, 0.1, None, 3, 0.5),
        raises(tf.train.piecewise_constant, step, [1], [1.0]),
        raises(tf.train.piecewise_constant, step, [1.5], [1.0, 2.0]),
        raises(tf.train.piecewise_constant, step, [1], [1.0, 2]),
        raises(sess.run, disordered, {step: 4}),
    ]
    return names(rates[:5]), [sess.run(rates + [disordered], {step: n}) for n in (0, 1, 2, 6, 7)], errors


def case_weighted_and_repeated_averages():
    value, weight = tf.placeholder(tf.float32, [2]), tf.placeholder(tf.float32, [])
    weighted, v = (
        moving_averages.weighted_moving_average(value, 0.5, weight),
        tf.Variable([0.0, 0.0], name="v"),
    )
    with tf.variable_scope("scope"):
        debiased = [moving_averages.assign_moving_average(v, value, 0.9) for _ in range(2)]
    average = tf.train.ExponentialMovingAverage(0.5)
    before, twice = average.average_name(v), [average.apply(), average.apply([v])]
    sess = start()
    seen = [sess.run([weighted, debiased[1]], {value: [x, 1], weight: x}) for x in (1, 3)]
    sess.run(twice[1])
    return (
        seen,
        before,
        names(tf.global_variables()),
        sess.run(average.average(v)),
        raises(average.apply, [tf.constant(1)]),
    )


def case_global_step_read_comes_before_the_increment():
    missing = training_util._get_or_create_global_step_read(), raises(training_util._increment_global_step, 1)
    with tf.name_scope("outer"):
        step = tf.train.create_global_step()
    both, sess = (
        [training_util._increment_global_step(2), training_util._get_or_create_global_step_read()],
        start(),
    )
    return missing, step.name, [sess.run(both) for _ in range(2)]


def case_cluster_spec():
    cluster = tf.train.ClusterSpec({"worker": {2: "c:1", 0: "d:1"}, "ps": ["a:1", "b:1"], "idle": []})
    copy = tf.train.ClusterSpec(cluster.as_cluster_def())
    facts = [
        sorted(cluster.jobs),
        cluster.num_tasks("worker"),
        cluster.task_indices("worker"),
        cluster.job_tasks("worker"),
    ]
    errors = [raises(cluster.num_tasks, "no"), raises(cluster.task_address, "ps", 2)]
    errors += [raises(tf.train.ClusterSpec, bad) for bad in (3, {"ps": "a:1"}, {"ps": [1]})]
    return (
        facts,
        str(copy),
        copy == cluster,
        bool(tf.train.ClusterSpec({})),
        str(cluster.as_cluster_def()),
        errors,
    )


def case_replica_device_setter():
    with tf.device(
        tf.train.replica_device_setter(cluster={"ps": ["a:1", "b:1"]}, worker_device="/job:worker/task:1")
    ):
        first, second = tf.Variable(1.0), tf.Variable(2.0, use_resource=True)
        with tf.device("/cpu:0"):
            third = tf.Variable(3.0)
        with tf.device("/job:other"):
            fourth = tf.Variable(4.0)
        optimizer = tf.train.MomentumOptimizer(0.1, 0.9)
        optimizer.apply_gradients([(1.0, second)])
        placed = [
            first,
            second,
            third,
            fourth,
            first + 1,
            first.initializer,
            optimizer.get_slot(second, "momentum"),
        ]
    return [each.device for each in placed], tf.train.replica_device_setter()
