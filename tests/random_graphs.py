"""Seeded random programs, which run in a session or eagerly, on tfcompat or on TensorFlow 1.15.

As a program, `random_graphs.py FIRST STOP` prints each seed's results as a line of JSON, and with a third
argument compares them with such a file instead.

Every value has an unknown number of rows and 3 columns. An exact one holds small multiples of a power
of two. Only those reach an op with a step or a kink, where a last bit could change the result.
"""

import collections
import json
import random
import sys

import numpy as np
import tensorflow as tf

FLOATS, INTEGERS = [tf.float32, tf.float64], [tf.int32, tf.int64]
Value = collections.namedtuple("Value", "tensor is_exact")


def rows(x):
    return tf.shape(x)[0]


def spread(x, like):
    return x + tf.zeros_like(like)


def ids(x, count):
    return tf.cast(tf.abs(tf.stop_gradient(x)) * 4, tf.int32) % count


def small(x):
    return tf.clip_by_value(x, -3, 3)


# These keep an exact value exact, and are smooth.
MOVES = [
    lambda a, b: a + b,
    lambda a, b: a - b[:1],
    lambda a, b: tf.add_n([a, b, -a, a]),
    lambda a, b: tf.concat([a, b], 1)[:, 1::2],
    lambda a, b: tf.concat([a, b], 0)[1 : rows(a) + 1],
    lambda a, b: tf.reshape(tf.transpose(a), [-1, 3]),
    lambda a, b: tf.reverse(a, [0]) - tf.roll(b, 1, 1),
    lambda a, b: tf.pad(a, [[1, 0], [0, 2]])[:-1, 1:4],
    lambda a, b: tf.pad(a, [[0, 0], [2, 0]], "REFLECT")[:, :3],
    lambda a, b: tf.tile(a[:, :1], [1, 3]) - b,
    lambda a, b: tf.stack(tf.unstack(a, axis=1)[::-1], 1),
    lambda a, b: tf.concat(tf.split(a, [2, -1], 1)[::-1], 1),
    lambda a, b: spread(tf.reduce_sum(a, 0), b),
    lambda a, b: tf.cumsum(a, 1, exclusive=True, reverse=True),
    lambda a, b: tf.gather(a, [2, 0, 2], axis=1),
    lambda a, b: tf.linalg.band_part(a, 1, 0),
    lambda a, b: tf.squeeze(tf.expand_dims(a, -1)[..., ::-1, :], 2),
]
# These need exact values, and give them.
STEPS = [
    lambda a, b: small(a) * tf.sign(b),
    lambda a, b: tf.maximum(a, b) - tf.minimum(a, 1),
    lambda a, b: tf.abs(a) + tf.nn.relu(b),
    lambda a, b: tf.where(a > b, a, -b),
    lambda a, b: tf.where(tf.reduce_any(tf.equal(a, b), 1), a, b),
    lambda a, b: tf.stop_gradient(a // (tf.abs(b) + 1) + a % -2),
    lambda a, b: spread(tf.reduce_max(a, 1, keepdims=True) - tf.reduce_min(b, 0), a),
    lambda a, b: tf.one_hot(tf.argmax(a, 1), 3, dtype=a.dtype) * b,
    lambda a, b: tf.nn.top_k(a, 3).values,
    lambda a, b: tf.gather(a, ids(b[:, 0], rows(a))),
    lambda a, b: tf.gather(a, ids(b, 3), batch_dims=1),
    lambda a, b: tf.unsorted_segment_sum(a, ids(b[:, 1], rows(a)), rows(a)),
    lambda a, b: tf.scatter_nd(ids(b[:, :1], rows(a)), a, tf.shape(a)),
    lambda a, b: spread(tf.reduce_sum(tf.boolean_mask(a, b[:, 0] > 0), 0), a),
    lambda a, b: a + tf.cast(tf.size(tf.unique(ids(b[:, 0], 5))[0]), a.dtype),
    lambda a, b: tf.reverse_sequence(a, ids(b[:, 2], 4), 1, 0),
    lambda a, b: a * tf.sequence_mask(ids(b[:, 0], 4), 3, a.dtype),
    lambda a, b: (
        tf.cast(tf.cast(ids(a, 16) * 15, tf.uint8) + tf.cast(ids(b, 16) * 15, tf.uint8), a.dtype) % 5
    ),
]
# These need floats, and round.
CURVES = [
    lambda a, b: tf.tanh(a) * tf.sigmoid(b),
    lambda a, b: tf.sin(a) / (2 + tf.cos(b)),
    lambda a, b: tf.log1p(tf.square(a)) - tf.exp(-b * b),
    lambda a, b: tf.rsqrt(1 + tf.math.squared_difference(a, b)),
    lambda a, b: tf.nn.softmax(a) + tf.nn.log_softmax(b, 0) / 4,
    lambda a, b: tf.nn.softplus(a) - tf.erf(b),
    lambda a, b: tf.matmul(tf.tanh(a), tf.matmul(tf.sin(b), tf.cos(a), transpose_a=True)) / 4,
    lambda a, b: tf.einsum("ij,kj->ij", tf.tanh(a), tf.tanh(b)),
    lambda a, b: a - tf.nn.moments(b, [0])[1] / 8,
    lambda a, b: spread(tf.reduce_logsumexp(a, 1, True) * tf.reduce_prod(tf.cos(b), 0), a),
    lambda a, b: tf.pow(1 + tf.sigmoid(a), tf.tanh(b)),
    lambda a, b: tf.nn.l2_normalize(tf.sigmoid(a), 1) + tf.atan2(tf.tanh(b), 2 + tf.sin(a)),
]


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.variables = None

    def pick(self, pool, dtypes, exact=False):
        value = self.random.choice([value for value in pool if value.is_exact or not exact])
        dtype = self.random.choice(dtypes)
        if dtype.is_integer and not value.is_exact:
            return self.pick(pool, dtypes, True)
        return Value(tf.cast(value.tensor, dtype), value.is_exact)

    def plain(self, pool):
        table = self.random.choice([MOVES, STEPS, CURVES])
        a = self.pick(pool, FLOATS * 2 + INTEGERS * (table is not CURVES), table is STEPS)
        b = self.pick(pool, [a.tensor.dtype], table is STEPS)
        result = self.random.choice(table)(a.tensor, b.tensor)
        is_exact = table is not CURVES and a.is_exact and b.is_exact
        result = small(result) if is_exact else result
        result.set_shape([None, 3])
        return Value(result, is_exact)

    def body(self, pool, depth):
        """A function of tensors, which is the same at each call."""
        seed = self.random.random()

        def function(*tensors):
            outer, self.random = self.random, random.Random(seed)
            inner = pool[:1] + pool[-2:] + [Value(tensor, False) for tensor in tensors] * 2
            for _ in range(2):
                inner.append(self.any(inner, depth + 1))
            self.random = outer
            return tf.tanh(tf.cast(inner[-1].tensor, tf.float32) / 2 + tensors[0])

        return function

    def control(self, pool, depth):
        start, exact = self.pick(pool, [tf.float32]).tensor, self.pick(pool, FLOATS, True).tensor
        f, g, kind = self.body(pool, depth), self.body(pool, depth), self.random.randrange(5)
        if kind == 0:
            result = tf.cond(tf.reduce_sum(exact) > 0, lambda: f(start), lambda: g(start))
        elif kind == 1:
            result = tf.switch_case(ids(exact[0, 0], 3), [lambda: f(start), lambda: g(start), lambda: start])
        elif kind == 2:
            count = self.random.choice([2, rows(start), ids(exact[0, 1], 3)])
            result = tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, f(x)), [0, start])[1]
        elif kind == 3:
            result = tf.scan(lambda total, row: tf.sin(total) + row, f(start))
        else:
            result = tf.map_fn(lambda row: tf.reduce_mean(f(start * row), 0), start)
        result.set_shape([None, 3])
        return Value(result, False)

    def any(self, pool, depth):
        return self.control(pool, depth) if self.random.random() < 0.2 / 3**depth > 0.03 else self.plain(pool)

    def build(self, x, y):
        """Returns results, and a function that makes the updates."""
        self.random = random.Random(self.seed)
        weight, counts = self.variables
        pool = [Value(x, True), Value(y, True), Value(x + weight, False)]
        pool.append(Value(small(y - tf.cast(counts, y.dtype)), True))
        for _ in range(6):
            pool.append(self.any(pool, 0))
        self.loss = sum(tf.reduce_sum(tf.sin(tf.cast(value.tensor, tf.float32))) for value in pool[2:])
        self.at = ids(self.pick(pool, INTEGERS, True).tensor[:, 0], 3)
        return [value.tensor for value in pool[4:]]

    def updates(self, gradient):
        weight, counts = self.variables
        return [weight.assign_sub(gradient / 16), tf.scatter_add(counts, self.at, tf.ones_like(self.at))]

    def make_variables(self, use_resource):
        self.variables = [tf.Variable(v, use_resource=use_resource) for v in ([0.5, -1.0, 0.25], [0, 1, -1])]

    def batches(self):
        numbers = np.random.RandomState(self.seed)
        first, second = numbers.randint(1, 5, 2)
        return [
            (
                numbers.randint(-8, 9, (n, 3)).astype("float32") / 4,
                numbers.randint(-2, 3, (n, 3)).astype("int64"),
            )
            for n in [first, second if self.seed % 3 == 0 else first]
        ]

    def in_session(self):
        with tf.Graph().as_default(), tf.Session() as sess:
            self.make_variables(self.seed % 2 == 0)
            x, y = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int64, [None, 3])
            results = self.build(x, y)
            results += map(tf.convert_to_tensor, tf.gradients(self.loss, [x, self.variables[0]]))
            with tf.control_dependencies(results):
                updates = self.updates(results[-1])
            sess.run(tf.global_variables_initializer())
            steps = [sess.run([results, updates], {x: a, y: b})[0] for a, b in self.batches()]
            return sum(steps, []) + sess.run(self.variables)

    def eagerly(self):
        from tensorflow.python.eager import context

        with context.eager_mode():
            self.make_variables(True)
            steps = []
            for x, y in [map(tf.constant, batch) for batch in self.batches()]:
                with tf.GradientTape() as tape:
                    tape.watch(x)
                    steps += self.build(x, y)
                steps += map(tf.convert_to_tensor, tape.gradient(self.loss, [x, self.variables[0]]))
                self.updates(steps[-1])
            return [value.numpy() for value in steps + self.variables]


def differences(ours, theirs):
    return [
        index
        for index, (a, b) in enumerate(zip(ours, theirs))
        if (a.dtype, a.shape) != (b.dtype, b.shape) or not np.allclose(a, b, 1e-3, 1e-4)
    ]


def main(first, stop, recorded=None):
    known = recorded and dict(map(json.loads, open(recorded)))
    for seed in range(int(first), int(stop)):
        try:
            results = [(x.tolist(), x.dtype.name) for x in Program(seed).in_session()]
        except Exception as error:
            results = type(error).__name__ + ": " + str(error)[:200]
        if not known:
            print(json.dumps([seed, results]), flush=True)
        elif isinstance(results, str) or isinstance(known[seed], str):
            print(seed, "ours:", str(results)[:200], "theirs:", str(known[seed])[:200])
        else:
            found = differences(*[[np.array(*x) for x in side] for side in (results, known[seed])])
            print(seed, "differs in results %s" % found if found else "same")


if __name__ == "__main__":
    main(*sys.argv[1:])
