"""Stacks of many windows of one tensor, which compile as one gather."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf1"
WINDOWS = {
    "backwards": (lambda x, i: x[:, 33 - i : 36 - i], 1),
    "repeated_and_cropped": (lambda x, i: x[1:, i // 2 : i // 2 + 2], -1),
    "from_the_end": (lambda x, i: x[..., -i - 3 : -i - 1], 0),
    "two_axes": (lambda x, i: x[i % 2 : i % 2 + 1, i : i + 2], 1),
    "strided": (lambda x, i: x[:, i : i + 4 : 2], 2),
    "indexed": (lambda x, i: x[0, i : i + 2], 0),
}


def case_values_and_gradients():
    x, found = tf.placeholder(tf.float32, [2, 36]), {}
    for name, (window, axis) in WINDOWS.items():
        source = 2 * x
        y = tf.stack([window(source, i) for i in range(32)], axis)
        weights = np.arange(y.shape.num_elements(), dtype=np.float32).reshape(y.shape.as_list()) % 7
        found[name] = y, tf.gradients(y * y * weights, x)[0]
    return tf.Session().run(found, {x: np.arange(72).reshape(2, 36)})
