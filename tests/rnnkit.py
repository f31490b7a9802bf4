"""What the cases of recurrent models share. Runs on TensorFlow too."""

import zlib

import numpy as np
import tensorflow as tf
from tensorflow.python.util import nest


def wave(*shape, **options):
    count = int(np.prod(shape))
    return np.sin(np.arange(count) * 1.3 + options.get("phase", 0.4)).reshape(shape).astype(np.float32)


def fed(value):
    """A tensor with this value, whose first axis has an unknown length."""
    value = np.asarray(value)
    value = value.astype(np.int32) if value.dtype == np.int64 else value
    tensor = tf.placeholder(value.dtype, (None,) + value.shape[1:])
    tf.add_to_collection("feeds", (tensor, value))
    return tensor


def observe(results, gradients=True):
    """The variables, and with fixed weights the results' shapes, values and gradients."""
    flat, weights = nest.flatten(results), tf.trainable_variables()
    digests = []
    if gradients and weights:
        loss = tf.add_n([tf.reduce_sum(tf.sin(x)) for x in flat if x.dtype.is_floating])
        digests = [tf.convert_to_tensor(g) for g in tf.gradients(loss, weights) if g is not None]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        layout = []
        for variable, start in zip(weights, sess.run(weights)):
            constant = float(start.flat[0]) if start.min() == start.max() else "random"
            layout.append(f"{variable.name} {list(start.shape)} {constant}")
            phase = zlib.crc32(variable.name.encode()) % 7
            variable.load(0.6 * wave(*start.shape, phase=phase + 0.5), sess)
        values, digests = sess.run((flat, digests), dict(tf.get_collection("feeds")))
    return {
        "variables": layout,
        "shapes": [str(x.shape.as_list()) for x in flat],
        "values": values,
        # One number for each gradient keeps the record small.
        "gradients": [float((g * wave(*g.shape)).sum()) for g in digests],
    }


def each(table, build, **options):
    """Observes `build(row)` for each row of a table, in a graph of its own."""
    found = {}
    for name, row in table.items():
        with tf.Graph().as_default():
            found[name] = observe(build(row), **options)
    return found
