"""Seeded random streams: the same seeds must give TensorFlow's own numbers."""

import numpy as np
import tensorflow as tf
from casekit import tolerance

REFERENCE = "tf1"


def draws(fetches, runs=2, feed=None):
    """Returns what successive runs of a new session give."""
    with tf.Session() as sess:
        return [sess.run(fetches, feed) for _ in range(runs)]


def initial_values():
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return sess.run(tf.global_variables())


@tolerance(0)
def case_uniform_floats_with_both_seeds():
    tf.set_random_seed(11)
    return draws([tf.random_uniform([5], dtype=d, seed=7) for d in (tf.float32, tf.float64, tf.float16)], 3)


def case_uniform_with_only_an_operation_seed():
    return draws(
        [
            tf.random_uniform([2, 3], -2, 5, seed=1),
            tf.random_uniform([], seed=1),
            tf.random_uniform([2], seed=2),
        ]
    )


def case_uniform_integers():
    return draws(
        [tf.random_uniform([6], -3, 10, tf.int32, seed=3), tf.random_uniform([3], 5, 2**40, tf.int64, seed=3)]
    )


def case_normal():
    tf.set_random_seed(5)
    return draws(
        [
            tf.random_normal([5], 1.0, 2.0, seed=1),
            tf.random_normal([3], dtype=tf.float64, seed=1),
            tf.random_normal([3], dtype=tf.float16, seed=1),
        ]
    )


def case_truncated_normal():
    wide = tf.truncated_normal([203], seed=9)
    return draws(
        [wide[:6], wide[-6:], tf.reduce_mean(wide), tf.truncated_normal([5], 1.0, 0.5, tf.float64, seed=9)]
    )


def case_large_draws_match_to_the_end():
    made = [f([300, 333], seed=4) for f in (tf.random_uniform, tf.random_normal, tf.truncated_normal)]
    return draws([x[::149, -2:] for x in made])


def case_zero_large_and_negative_seeds():
    made = [tf.random_uniform([2], seed=0)]
    for graph_seed, seed in ((0, 0), (2**40, 2**33 + 1), (-1, -7)):
        tf.set_random_seed(graph_seed)
        made.append(tf.random_uniform([2], seed=seed))
    return draws(made), tf.get_default_graph().seed, tf.get_seed(3)


def case_graph_seed_alone():
    tf.set_random_seed(1234)
    return draws([tf.random_uniform([3]), tf.random_normal([3]), tf.truncated_normal([3])])


def case_graph_seed_alone_depends_on_the_nodes_made_before():
    tf.set_random_seed(1)
    x = tf.placeholder(tf.float32, [None, 2])
    w = tf.Variable(tf.random_normal([2, 3], stddev=0.1))
    hidden = tf.nn.relu(tf.matmul(x, w) + tf.Variable(tf.zeros([3])))
    tf.reduce_mean(tf.square(hidden - 1))
    tf.Variable(tf.truncated_normal([3, 1]))
    return initial_values()


def case_graph_seed_with_default_initialisers():
    tf.set_random_seed(2)
    for name, shape in (("matrix", [2, 3]), ("vector", [3]), ("scalar", []), ("kernel", [2, 1, 2, 2])):
        tf.get_variable(name, shape)
    tf.get_variable("resource", [2], use_resource=True)
    tf.get_variable("double", [2], tf.float64)
    return initial_values()


def case_each_session_restarts_the_stream_and_each_operation_has_its_own():
    a, b = tf.random_uniform([2], seed=1), tf.random_uniform([2], seed=2)
    one, two = tf.Session(), tf.Session()
    return [one.run(a), one.run(a), two.run(a), one.run(b), two.run([a, b]), one.run(a)]


def case_the_stream_continues_across_different_fetches():
    x = tf.random_normal([2], seed=6)
    sess = tf.Session()
    return [sess.run(x), sess.run(x * 2), sess.run(x, {x: [0, 0]}), sess.run([x, x - x]), sess.run(x)]


def case_the_stream_advances_by_the_size_drawn():
    n = tf.placeholder(tf.int32, [])
    made, sess = [tf.random_uniform([n], seed=8), tf.random_normal([n], seed=8)], tf.Session()
    return [sess.run(made, {n: size}) for size in (1, 5, 0, 2)]


def case_running_an_initialiser_again_draws_new_values():
    v = tf.Variable(tf.random_uniform([2], seed=3))
    copy = tf.Variable(v.initialized_value())
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.run([v, copy]), sess.run(v.initializer), sess.run([v, copy])


def case_unseeded_operations_differ():
    a, b = tf.random_uniform([8]), tf.random_uniform([8])
    (a1, b1, again), (a2, _, _) = draws([a, b, a * 1])
    (other_session,) = draws(a, 1)
    return [bool(np.array_equal(a1, x)) for x in (again, b1, a2, other_session)]


def case_shuffle():
    return draws(
        [
            tf.random_shuffle(tf.range(8), seed=2),
            tf.random_shuffle([[1, 2], [3, 4], [5, 6]], seed=2),
            tf.random_shuffle(["a", "b", "c"], seed=5),
        ],
        3,
    )


def case_dropout():
    x, keep = tf.ones([2, 5]), tf.placeholder(tf.float32, [])
    dropped = tf.nn.dropout(x, keep, seed=1)
    made = [dropped, tf.gradients(dropped, x)[0], tf.nn.dropout(x, rate=0.5, noise_shape=[1, 5], seed=2)]
    return draws(made, feed={keep: 0.8}), draws(dropped, 1, {keep: 1.0})


def case_categorical():
    logits = tf.log([[0.1, 0.2, 0.7], [0.5, 0.5, 0.0]])
    return draws([tf.multinomial(logits, 6, seed=3), tf.random.categorical(logits, 1, tf.int32, seed=4)])


def case_plain_initialisers():
    makers = [
        tf.random_uniform_initializer(-1, 1, seed=1),
        tf.random_normal_initializer(1, 2, seed=1),
        tf.truncated_normal_initializer(0, 0.1, seed=1),
    ]
    return draws([make([2, 2]) for make in makers], 1)


def case_scaled_initialisers():
    makers = [
        tf.glorot_uniform_initializer(1),
        tf.glorot_normal_initializer(1),
        tf.initializers.he_normal(1),
        tf.initializers.lecun_uniform(1),
        tf.uniform_unit_scaling_initializer(seed=1),
    ]
    makers += [
        tf.variance_scaling_initializer(2.0, "fan_out", kind, seed=1)
        for kind in ("uniform", "normal", "untruncated_normal")
    ]
    return draws([make([2, 1, 1, 3]) for make in makers], 1)


def case_orthogonal_initialiser():
    return draws([tf.orthogonal_initializer(2.0, seed=1)(shape) for shape in ([3, 2], [2, 3])], 1)


def case_draws_inside_control_flow():
    flag = tf.placeholder(tf.bool, [])
    branch = tf.cond(flag, lambda: tf.random_uniform([], seed=1), lambda: -1.0)
    body = lambda i, out: (i + 1, out.write(i, tf.random_uniform([], seed=1)))
    loop = tf.while_loop(lambda i, _: i < 3, body, (0, tf.TensorArray(tf.float32, 3)), parallel_iterations=1)[
        1
    ].stack()
    sess = tf.Session()
    return [sess.run([branch, loop], {flag: f}) for f in (True, False, True)]


def case_stateless_operations():
    seed = tf.placeholder(tf.int32, [2])
    made = [
        f([3], seed)
        for f in (
            tf.random.stateless_uniform,
            tf.random.stateless_normal,
            tf.random.stateless_truncated_normal,
        )
    ]
    made += [
        tf.random.stateless_uniform([4], seed, 0, 100, tf.int32),
        tf.random.stateless_categorical([[0.0, 1.0]], 4, seed),
    ]
    return draws(made, feed={seed: [1, 2]}), draws(made[0], 1, {seed: [-5, 0]})
