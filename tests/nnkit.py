"""What the `nn_*` case files share. Like them, it runs on TensorFlow and on tfcompat."""

import numpy as np
import tensorflow as tf


def wave(*shape):
    """Distinct values in [-1, 1], in no order."""
    return np.sin(1.7 * np.arange(1, np.prod(shape) + 1)).reshape(shape).astype(np.float32)


def node_list(build, *shapes):
    with tf.Graph().as_default() as graph:
        build(*[tf.placeholder(tf.float32, shape) for shape in shapes])
    return " ".join(op.name + ":" + op.type for op in graph.get_operations()[len(shapes) :])


class Feeds:
    """Placeholders with an unknown batch, and the values to feed them."""

    def __init__(self):
        self.values = {}

    def add(self, value, dtype=np.float32, batched=True):
        value = np.array(value, dtype)
        tensor = tf.placeholder(dtype, (None,) + value.shape[1:] if batched and value.ndim else value.shape)
        self.values[tensor] = value
        return tensor

    def wave(self, *shape):
        return self.add(wave(*shape))

    def filter(self, *shape):
        return self.add(wave(*shape) / 2, batched=False)

    def derivatives(self, y, xs, order=1):
        """`y`, its static shape, and gradients whose seeds differ from entry to entry."""
        results, ys = [y, tf.constant(str(y.shape))], [y]
        for _ in range(order):
            ys = [g for g in tf.gradients([tf.sin(y) for y in ys], xs) if g is not None]
            ys = [tf.convert_to_tensor(g) for g in ys]
            results.append(ys)
        return results

    def run(self, *fetches):
        return tf.Session().run(fetches, self.values)
