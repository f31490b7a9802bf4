import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf2"

NAN = float("nan")
IMAGES = (np.arange(72, dtype=np.float32).reshape(4, 2, 3, 3) * 7 % 11) / 11


def plain(values):
    return tf.nest.map_structure(lambda x: x.numpy(), values)


def gradient(function, value):
    x = tf.constant(value)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


def case_values_that_changed():
    return plain(
        [
            tf.maximum([NAN, 1.0, 2.0], [1.0, NAN, 3.0]),
            tf.minimum([NAN, 1.0], NAN),
            gradient(lambda x: tf.maximum(x[:1], x), [1.0, 2.0, 0.0]),
            tf.sign([NAN, -2.0]),
            tf.truncatediv([7.0, -7.0], 2.0),
            tf.range(0, 100, 0.1)[-3:] - 99,
            tf.range(tf.constant(3), dtype=tf.float32),
            tf.math.angle([-1.0, 1.0]),
            gradient(tf.math.reduce_euclidean_norm, [3.0, 4.0]),
            tf.math.reduce_variance([1j, 2]),
            tf.math.reduce_std([1.0, 4.0]),
            tf.divide(1, 2),
            tf.math.xlog1py([0.0, 2.0], [-1.0, 1.0]),
            [tf.constant([3]) & 1, tf.constant([3]) | 4, tf.constant([3]) ^ 1, ~tf.constant([3])],
            tf.constant([np.float64(1)]),
            tf.convert_to_tensor([np.ones(2)]),
        ]
    ), raises(tf.math.reduce_std, [1, 2])


def case_stateless_augmentation():
    image = tf.image
    return plain(
        [
            [image.stateless_random_flip_left_right(IMAGES[0], [1, seed])[0, 0] for seed in range(4)],
            image.stateless_random_flip_up_down(IMAGES, [1, 2])[:, 0, 0],
            image.stateless_random_brightness(IMAGES[0], 0.3, [1, 2]),
            image.stateless_random_contrast(IMAGES[0], 0.3, 0.9, [1, 2]),
            image.stateless_random_hue(IMAGES[0], 0.3, [1, 2]),
            image.stateless_random_saturation(IMAGES[0], 0.3, 0.9, [1, 2]),
            image.stateless_random_crop(IMAGES, [1, 1, 2, 2], [1, 2]),
        ]
    )


def case_sparse():
    x = tf.sparse.from_dense([[1.0, 0, 2], [0, 0, 3]])
    tf.debugging.assert_type(x.values, tf.float32)
    return plain(
        [
            tf.sparse.reduce_sum(x, 1),
            tf.sparse.reduce_max(x, 0, output_is_sparse=True).values,
            tf.sparse.map_values(tf.multiply, x, y=x).values,
            tf.sparse.segment_sum([1.0, 2, 3], [0, 2], [0, 0], 2),
        ]
    )


def case_nn():
    weights, ones = IMAGES.reshape(12, 6), [1, 1, 1, 1]
    sampled = ([1, 2], [[0.5], [0.5]], [0.2, 0.3])
    given = (weights, weights[:, 0], tf.constant([[3], [4]], tf.int64), weights[:2], 2, 12, 1, sampled)
    return plain(
        [
            tf.nn.nce_loss(*given),
            tf.nn.sampled_softmax_loss(*given),
            tf.nn.dilation2d(IMAGES[:1], IMAGES[1], ones, "VALID", "NHWC", ones),
            tf.nn.erosion2d(IMAGES[:1], IMAGES[1], ones, "VALID", "NHWC", ones),
            tf.nn.fractional_max_pool(IMAGES.reshape(1, 8, 9, 1), [1, 1.5, 1.5, 1], seed=3)[0],
        ]
    )
