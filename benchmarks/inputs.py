"""Seeded NumPy weights and batches, so that every implementation computes the same numbers.

Each function returns (weights by name, endless iterator of batches).
"""

import itertools

import numpy as np

RESNET_BLOCKS = [("a", 16, 16, 1), ("b", 16, 32, 2), ("c", 32, 64, 2)]  # name, in, out, stride


class Maker:
    def __init__(self):
        self.random = np.random.RandomState(0)
        self.weights = {}

    def normal(self, *shape):
        return self.random.standard_normal(shape).astype("float32")

    def labels(self, classes, *shape):
        return self.random.randint(classes, size=shape).astype("int32")

    def layer(self, name, *shape, bias=True):
        self.weights[name + "_w"] = self.normal(*shape) / float(np.prod(shape[:-1]) ** 0.5)
        if bias:
            self.weights[name + "_b"] = np.zeros(shape[-1], "float32")

    def norm(self, name, size):
        self.weights[name + "_scale"] = np.ones(size, "float32")
        self.weights[name + "_shift"] = np.zeros(size, "float32")

    def stack(self, *sizes):
        for i, shape in enumerate(zip(sizes, sizes[1:])):
            self.layer("fc%d" % i, *shape)

    def done(self, batch, count=16):
        return self.weights, itertools.cycle([batch() for _ in range(count)])


def softmax():
    m = Maker()
    m.stack(784, 10)
    return m.done(lambda: (m.normal(100, 784), m.labels(10, 100)))


def mlp():
    m = Maker()
    m.stack(784, 256, 256, 10)
    return m.done(lambda: (m.normal(128, 784), m.labels(10, 128)))


def policy():
    m = Maker()
    m.stack(8, 64, 64, 4)
    return m.done(lambda: (m.normal(1, 8),))


def cnn():
    m = Maker()
    m.layer("conv0", 5, 5, 1, 16)
    m.layer("conv1", 5, 5, 16, 32)
    m.stack(7 * 7 * 32, 128, 10)
    return m.done(lambda: (m.normal(64, 28, 28, 1), m.labels(10, 64)))


def resnet():
    m = Maker()
    convs = [("stem", 3, 3, 16)]
    for name, before, after, stride in RESNET_BLOCKS:
        convs += [(name + "0", 3, before, after), (name + "1", 3, after, after)]
        convs += [(name + "skip", 1, before, after)] * (stride > 1)
    for name, size, before, after in convs:
        m.layer(name, size, size, before, after, bias=False)
        m.norm(name, after)
    m.stack(64, 10)
    return m.done(lambda: (m.normal(32, 32, 32, 3), m.labels(10, 32)))


def lstm(ragged=False):
    m = Maker()
    m.layer("cell", 64 + 128, 4 * 128)
    m.stack(128, 50)

    def batch():
        length = m.random.randint(5, 61) if ragged else 35
        return m.normal(20, length, 64), m.labels(50, 20, length)

    return m.done(batch, 300 if ragged else 16)


def transformer():
    m = Maker()
    m.weights.update(words=0.1 * m.normal(1000, 128), positions=0.1 * m.normal(64, 128))
    for layer in "ab":
        for name in ("query", "key", "value", "mix"):
            m.layer(layer + name, 128, 128)
        m.layer(layer + "up", 128, 512)
        m.layer(layer + "down", 512, 128)
        m.norm(layer + "0", 128)
        m.norm(layer + "1", 128)
    m.stack(128, 10)
    return m.done(lambda: (m.labels(1000, 16, 64), m.labels(10, 16)))


def embedding():
    m = Maker()
    m.weights["table"] = np.tile(0.1 * m.normal(5000, 64), (100, 1))
    m.stack(64, 10)

    def batch():  # Zipf-distributed ids, so that a batch repeats some
        ids = m.random.zipf(1.1, (256, 8)) % 500000 * 7919 % 500000
        return ids.astype("int32"), m.labels(10, 256)

    return m.done(batch, 256)


def pinn():
    m = Maker()
    m.stack(2, 20, 20, 20, 20, 20, 20, 1)
    return m.done(lambda: (m.normal(2000, 1), m.normal(2000, 1)), 1)


def accumulate_n():
    m = Maker()
    m.weights.update(("part%d" % i, m.normal(256, 256)) for i in range(32))
    return m.done(tuple)


def masked_loss():
    m = Maker()
    m.stack(64, 256, 128, 20)
    weights, batches = m.done(lambda: (m.normal(32, 50, 64), m.labels(20, 32, 50)))
    counts = 400 + m.random.permutation(1000)[:300]  # no two alike
    masks = [m.random.permutation(32 * 50).reshape(32, 50) < count for count in counts]
    return weights, (batch + (mask,) for batch, mask in zip(batches, itertools.cycle(masks)))


def images():
    """A whole data set, for the input pipeline: (uint8 pixels, labels)."""
    m = Maker()
    return m.labels(256, 12800, 784).astype("uint8"), m.labels(10, 12800)
