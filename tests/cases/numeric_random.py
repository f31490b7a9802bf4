"""Random ops and initializers beyond the basic streams."""

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance
from tensorflow.python.eager import context
from tensorflow.python.ops import init_ops, random_ops

REFERENCE = "tf1"


def draws(fetches, runs=2, feed=None):
    with tf.Session() as sess:
        return [sess.run(fetches, feed) for _ in range(runs)]


def nodes(make):
    with tf.Graph().as_default() as graph:
        make()
        return " ".join(op.name + ":" + op.type for op in graph.get_operations())


def case_nodes():
    makers = [
        lambda: tf.random_uniform([2]),
        lambda: tf.random_uniform([], 0, 3, tf.int32),
        lambda: tf.random_normal([2], name="noise"),
        lambda: tf.truncated_normal([2]),
        lambda: tf.random_shuffle([1, 2]),
        lambda: tf.multinomial([[1.0, 2.0]], 2),
        lambda: tf.random_crop(tf.ones([3, 3]), [2, 2]),
        lambda: tf.random_gamma([2], 1.0),
        lambda: tf.random_poisson(1.0, [2]),
        lambda: tf.random.stateless_normal([2], [1, 2]),
        lambda: tf.orthogonal_initializer()([2, 3]),
        lambda: tf.initializers.identity()([3, 2]),
        lambda: tf.initializers.identity()([3, 3]),
        lambda: tf.glorot_normal_initializer()(tf.TensorShape([3, 3])),
        lambda: tf.constant_initializer(1)([3, 2]),
    ]
    return [nodes(make) for make in makers]


def case_static_shapes():
    n, logits = tf.placeholder(tf.int32, []), tf.placeholder(tf.float32, [None, 3])
    made = [
        tf.random_normal([n, 3]),
        tf.random_uniform(tf.shape(logits)),
        tf.multinomial(logits, 4),
        tf.random_gamma([n], [1.0, 2.0]),
        tf.random_poisson(logits, [2]),
        tf.random_crop(logits, [1, 2]),
        tf.random_shuffle(logits),
    ]
    return [(x.shape.as_list(), x.dtype.name) for x in made]


def case_draws_longer_than_one_chunk():
    made = [f([70001], dtype=tf.float64, seed=2) for f in (tf.random_uniform, tf.truncated_normal)]
    return draws([[x[-3:], tf.reduce_mean(x)] for x in made])


@tolerance(0)
def case_bfloat16_and_extreme_integers():
    made = [
        tf.cast(tf.raw_ops.RandomUniform(shape=[5], dtype=tf.bfloat16, seed=1, seed2=-2), tf.float32),
        tf.random_uniform([3], -(2**31), 2**31 - 1, tf.int32, seed=1),
        tf.random_uniform([3], -(2**63), 2**63 - 1, tf.int64, seed=1),
        tf.random_uniform([0], 3, 3, tf.int32, seed=1),
    ]
    return draws(made)


def case_gamma():
    alpha = tf.constant([0.3, 1.0, 4.5], tf.float64)
    samples = tf.random_gamma([6], alpha, 2.0, tf.float64, seed=1)
    slopes = tf.cast(tf.gradients(samples, alpha)[0], tf.float32)
    return draws(
        [samples, slopes, tf.random_gamma([], 2.0, seed=1), tf.random_gamma([2], 2.0, [1.0, 3.0], seed=2)]
    )


def case_poisson():
    return draws(
        [
            tf.random_poisson([0.0, 0.5, 9.0, 10.0, 300.0], [8], seed=1),
            tf.random_poisson(3, [], tf.int32, seed=2),
        ]
    )


def case_parameterized_truncated_normal_has_the_right_moments():
    made = random_ops.parameterized_truncated_normal(
        [2, 20000], [0.0, 5.0], 2.0, [-1.0, 9.0], [3.0, 10.0], seed=1
    )
    (x,) = draws(made, 1)
    return [np.round(f(x, 1) + 0.02, 1) for f in (np.min, np.max, np.mean)]


def case_crop():
    image = np.arange(48).reshape(4, 4, 3)
    return draws(tf.random_crop(image, [2, 1, 3], seed=1), 3), raises(draws, tf.random_crop(image, [5, 1, 3]))


def case_categorical_skips_logits_that_are_not_finite():
    return draws(tf.random.categorical([[-np.inf, 0.0, np.nan, 1.0]], 9, seed=1))


def case_errors():
    size = tf.placeholder(tf.int32, [])
    return [
        raises(tf.random_uniform, [2], dtype=tf.int32),
        raises(tf.random_uniform, [2], dtype=tf.bool),
        raises(tf.multinomial, [1.0, 2.0], 1),
        raises(tf.random.stateless_uniform, [2], [1, 2, 3]),
        raises(draws, tf.random_uniform([2], 3, 3, tf.int32)),
        raises(draws, tf.random_normal([size]), feed={size: -1}),
        raises(draws, tf.multinomial(tf.zeros([2, 0]), 1)),
        raises(tf.random_normal_initializer, dtype=tf.int32),
        raises(tf.constant_initializer, tf.constant(1.0)),
        raises(tf.constant_initializer([1, 2, 3]), [2]),
        raises(tf.constant_initializer([1, 2], verify_shape=True), [1, 2]),
        raises(tf.variance_scaling_initializer, 0.0),
        raises(tf.variance_scaling_initializer, mode="fan"),
        raises(tf.orthogonal_initializer(), [3]),
        raises(tf.initializers.identity(), [2, 2, 2]),
        raises(init_ops.convolutional_orthogonal_2d(), [2, 3, 2, 2]),
        raises(init_ops.convolutional_delta_orthogonal(), [3, 4, 2]),
    ]


def case_configurations():
    names = "constant glorot_normal he_uniform identity ones orthogonal random_normal random_uniform"
    made = [getattr(tf.initializers, name)() for name in [*names.split(), "uniform_unit_scaling"]]
    return [(type(one).__name__, type(one).from_config(one.get_config()).get_config()) for one in made]


def case_a_partition_is_scaled_like_the_whole():
    class Part:
        full_shape, var_offset = [50, 2], [0, 0]

    makers = [tf.glorot_uniform_initializer(1), tf.uniform_unit_scaling_initializer(seed=1)]
    return draws([make([2, 2], partition_info=Part) for make in makers], 1)


def case_constant_and_identity():
    return draws(
        [tf.constant_initializer([1, 2])([2, 2], tf.int64), tf.initializers.identity(3.0)([2, 3])], 1
    )


def case_orthogonal_convolutions():
    made = [
        init_ops.convolutional_delta_orthogonal(2.0, seed=1)([2, 3, 1, 2]),
        init_ops.convolutional_orthogonal_1d(seed=2)([3, 2, 3]),
        init_ops.convolutional_orthogonal_2d(seed=3)([3, 3, 1, 3]),
        init_ops.convolutional_orthogonal_3d(seed=4)([2, 2, 2, 1, 3]),
        init_ops.convolutional_orthogonal_2d(seed=5)([1, 1, 2, 2]),
    ]
    return draws(made, 1)


def case_eager_seeds():
    results = []
    with context.eager_mode():
        for _ in range(2):
            tf.set_random_seed(3)
            results += [tf.random_uniform([2], seed=seed).numpy() for seed in (None, None, 1, 1)]
        tf.set_random_seed(None)
    return results
