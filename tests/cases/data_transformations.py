"""The sources and transformations of tf.data."""

import collections

import numpy as np
import tensorflow as tf
from datakit import each, elements

REFERENCE = "tf1"
D, E, C = tf.data.Dataset, tf.data.experimental, tf.contrib.data
Pair = collections.namedtuple("Pair", "x y")
PIXELS = np.arange(42, dtype=np.uint8).reshape(7, 2, 3)


def sparse_rows():
    return tf.SparseTensor([[0, 1], [2, 0], [2, 2]], [1.0, 2.0, 3.0], [3, 4])


def ranges(*sizes):
    return D.from_tensor_slices(list(sizes)).map(tf.range)


def faulty():
    return D.from_tensor_slices([1, np.nan, 2, 3, 4, np.nan, 5, 6]).map(lambda x: tf.check_numerics(x, ""))


def unoptimised(dataset):
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    return dataset.with_options(options)


def case_sources():
    def reusing():
        row = np.zeros(2)
        for i in range(3):
            yield {"row": row + i, "word": "é%d" % i}

    return each(
        {
            "tensors": lambda: D.from_tensors((Pair(1, [2.0]), {"s": "a"})),
            "list is a tensor": lambda: D.from_tensor_slices([[1, 2], [3, 4]]),
            "empty": lambda: D.from_tensor_slices(np.zeros((0, 2))).repeat(),
            "scalar": lambda: D.from_tensor_slices(3),
            "sparse": lambda: D.from_tensor_slices((sparse_rows(), [1, 2, 3])),
            "sparse parts": lambda: D.from_sparse_tensor_slices(sparse_rows()),
            "datasets": lambda: D.from_tensor_slices([D.range(2), D.range(1)]).flat_map(lambda d: d),
            "down": lambda: D.range(5, 0, -2),
            "no step": lambda: D.range(1, 2, 0),
            "counter": lambda: E.Counter(3, -2, tf.int32).take(3),
            "random": lambda: E.RandomDataset(3).skip(299).take(2),
            "generator": lambda: D.from_generator(reusing, {"row": tf.float32, "word": tf.string}),
            "bad yields": lambda: D.from_generator(
                lambda: [(1, 2), 3, ("x", 4), (5, 6)], (tf.int32, tf.int32)
            ),
            "raising": lambda: D.from_generator(lambda: (1 // n for n in (1, 0, 1)), tf.int32),
        }
    )


def case_sequences():
    return each(
        {
            "skip all": lambda: D.range(3).skip(-1),
            "take all": lambda: D.range(3).take(-1).repeat(2),
            "never": lambda: D.range(3).repeat(0),
            "bad shard": lambda: D.range(3).shard(2, 2),
            "enumerate": lambda: D.from_tensor_slices(["a", "b"]).enumerate(5),
            "relaxed": lambda: D.from_tensors([1]).concatenate(D.from_tensors([2, 3])),
            "mismatch": lambda: D.from_tensors(1).concatenate(D.from_tensors(1.0)),
            "zip dict": lambda: D.zip({"b": D.range(2), "a": (D.range(5, 9), D.range(3))}),
            "zip list": lambda: D.zip([D.range(2)]),
            "unique": lambda: D.from_tensor_slices(["a", "b", "a"]).apply(E.unique()),
            "take_while": lambda: D.range(9).apply(E.take_while(lambda x: x < 2)),
            "scan": lambda: D.range(3).apply(E.scan(np.int64([]), lambda s, x: (tf.concat([s, [x]], 0), s))),
            "scan type": lambda: D.range(3).apply(E.scan(0, lambda s, x: (x, s))),
            "predicate": lambda: D.range(3).filter(lambda x: x),
            "no dataset": lambda: D.range(3).flat_map(lambda x: x),
            "none": lambda: D.range(3).map(lambda x: None),
            "namedtuple": lambda: D.from_tensors(Pair(1, 2)).map(lambda p: [p.y, [p.x, p.x]]),
            "choose": lambda: E.choose_from_datasets([D.range(1), D.range(5, 9)], D.range(2).repeat(4)),
            "cache": lambda: D.range(4).shuffle(4, 1).cache().repeat(2).batch(8),
        }
    )


def case_random_orders():
    ten = lambda: D.range(10)  # noqa: E731
    table = {
        "fused": lambda: ten().shuffle(3, 3).repeat(3),
        "idle step": lambda: ten().shuffle(4, 3).skip(0).repeat(2),
        "once": lambda: ten().shuffle(4, 3).repeat(1),
        "apart": lambda: ten().shuffle(4, 3).map(lambda x: x + 1).repeat(3),
        "unoptimised": lambda: unoptimised(ten().shuffle(4, 3).repeat(2)),
        "many epochs": lambda: D.range(2).shuffle(50, 0).repeat().take(30),
        "joined": lambda: ten().apply(E.shuffle_and_repeat(25, 3, seed=3)),
        "inner": lambda: D.range(2).flat_map(lambda _: D.range(5).shuffle(5, 3)).repeat(2),
        "after a map": lambda: ten().map(lambda x: x * 2).shuffle(5, 1).repeat(2).shard(2, 1),
        "long": lambda: D.range(3000).shuffle(700, 2).skip(2990),
        "sample": lambda: E.sample_from_datasets([ten(), D.range(20, 25)], [0.7, 0.3], seed=2),
        "resample": lambda: (
            D.range(3)
            .repeat(8)
            .apply(E.rejection_resample(lambda x: x, [0.6, 0.3, 0.1], [0.33, 0.34, 0.33], seed=4))
            .map(lambda label, _: label)
        ),
        "drawing": lambda: ten().map(lambda x: tf.random_uniform([], seed=4)).repeat(2),
        "drawing twice": lambda: (
            ten()
            .map(lambda x: tf.random_normal([2], seed=4))
            .map(lambda x: tf.reverse(x, [0]) + tf.random_uniform([], seed=5))
        ),
    }
    plain = {name: table[name] for name in ("fused", "apart")}
    return each(table, lambda d: elements(d.batch(16))), each(plain, lambda d: elements(d.batch(40), False))


def case_graph_seed_and_nodes():
    tf.set_random_seed(5)
    scale = tf.constant(2.0)
    dataset = D.from_tensor_slices((np.zeros(6), list(range(6)))).shuffle(4)
    dataset = (
        dataset.map(lambda _, n: (n, scale * scale + tf.random_uniform([]))).batch(3).repeat(2).prefetch(1)
    )
    dataset.make_one_shot_iterator().get_next()
    seen = elements(dataset.take(3).cache().padded_batch(2, ([3], [None])))
    tf.data.TFRecordDataset("a").interleave(tf.data.TextLineDataset, 2)
    return seen, [op.name for op in tf.get_default_graph().get_operations()]


def case_a_shuffled_dataset_stays_aligned_with_itself():
    shuffled = D.range(20).shuffle(20)
    pairs = elements(D.zip((shuffled, shuffled.map(lambda x: -x))).repeat(2).batch(40))
    return [a + b for a, b in pairs]


def case_batches():
    def pixels(function):
        return lambda: D.from_tensor_slices((PIXELS, list("abcdefg"))).map(function).batch(4)

    return each(
        {
            "scaled": pixels(lambda x, s: (tf.cast(x, tf.float32) / 127.5 - [1, 2, 3], s, 7)),
            "broadcast": pixels(lambda x, s: tf.cast(x[0, 0], tf.int32) * tf.ones([4, 1], tf.int32)),
            "outer": lambda: (
                D.range(5).map(lambda n: n * np.int64([[1], [2]]) + tf.size(n, out_type=tf.int64)).batch(2)
            ),
            "reshaped": pixels(lambda x, s: tf.one_hot(tf.cast(tf.reshape(x, [-1]), tf.int32) % 2, 2)),
            "reduced": pixels(lambda x, s: (tf.reduce_sum(tf.transpose(tf.cast(x, tf.int32)), 0), s)),
            "branching": lambda: D.range(5).map(lambda n: tf.cond(n > 2, lambda: -n, lambda: n * n)).batch(3),
            "uneven": lambda: ranges(1, 1, 2, 3, 2, 2).batch(2),
            "evened": lambda: ranges(1, 2, 3).map(tf.reduce_sum).batch(2, True),
            "zero": lambda: D.range(3).batch(0),
            "sparse": lambda: D.from_tensor_slices(sparse_rows()).batch(2).batch(1),
            "sparse rows": lambda: D.from_tensors((sparse_rows(), [4, 5, 6])).unbatch(),
            "to sparse": lambda: ranges(2, 0, 3).apply(E.dense_to_sparse_batch(2, [3])),
            "padded": lambda: (
                ranges(1, 3, 2)
                .map(lambda x: {"x": x, "n": tf.size(x)})
                .padded_batch(2, {"x": tf.TensorShape([None]), "n": []}, drop_remainder=True)
            ),
            "padding type": lambda: ranges(1).padded_batch(2, [None], 0.5),
            "padding rank": lambda: ranges(1).padded_batch(2, [None, 2]),
            "fused": lambda: D.range(5).apply(E.map_and_batch(lambda x: x * x, 2, drop_remainder=True)),
            "sliding": lambda: D.range(8).apply(C.sliding_window_batch(2, window_shift=3, window_stride=2)),
            "windows": lambda: D.range(8).window(2, 5, 2).flat_map(lambda w: w.batch(2)),
            "window pairs": lambda: (
                D.range(4).enumerate().window(3, 1, 1, True).flat_map(lambda a, b: D.zip((a, b)).batch(3))
            ),
            "checked": lambda: ranges(2, 3).apply(C.assert_element_shape(tf.TensorShape([2]))),
        }
    )


def case_groups():
    total = E.Reducer(lambda _: np.int64(0), lambda s, x: s + x, lambda s: -s)
    return each(
        {
            "window": lambda: D.range(9).apply(
                E.group_by_window(lambda x: -x % 3, lambda _, w: w.batch(9), 2)
            ),
            "sizes": lambda: D.range(7).apply(
                E.group_by_window(lambda x: x % 2, lambda k, w: w.batch(9), None, lambda k: k + 1)
            ),
            "reducer": lambda: D.range(7).apply(E.group_by_reducer(lambda x: x % 3, total)),
            "to boundary": lambda: ranges(1, 4, 2, 3).apply(
                E.bucket_by_sequence_length(tf.size, [3, 6], [2, 2, 2], pad_to_bucket_boundary=True)
            ),
            "past it": lambda: (
                ranges(9, 9)
                .apply(E.bucket_by_sequence_length(tf.size, [3], [2, 2], pad_to_bucket_boundary=True))
                .apply(lambda d: D.from_tensors(E.get_single_element(d)))
            ),
            "dropping": lambda: ranges(1, 4, 2).apply(
                E.bucket_by_sequence_length(tf.size, [3], [2, 2], padding_values=-1, drop_remainder=True)
            ),
        }
    )


def case_interleaving():
    def sizes():
        return D.from_tensor_slices(np.int64([3, 0, 5, 1, 0, 4, 2]))

    def repeated(n):
        return D.from_tensors(n).repeat(n)

    table = {}
    for cycle, block in ((1, 2), (3, 1), (3, 2), (2, 3), (9, 3)):
        table["plain %d %d" % (cycle, block)] = lambda c=cycle, b=block: sizes().interleave(repeated, c, b)
        table["parallel %d %d" % (cycle, block)] = lambda c=cycle, b=block: sizes().interleave(
            repeated, c, b, 1
        )
        table["legacy %d %d" % (cycle, block)] = lambda c=cycle, b=block: sizes().apply(
            E.parallel_interleave(repeated, c, b)
        )
    return each(table, lambda d: elements(d.batch(20)))


def case_how_far_an_error_reaches():
    table = {
        "batch": lambda: faulty().batch(3),
        "two maps": lambda: faulty().map(lambda x: x + 1).batch(3),
        "padded": lambda: faulty().padded_batch(3, []),
        "prefetch": lambda: faulty().prefetch(2),
        "parallel": lambda: faulty().map(lambda x: tf.py_func(lambda v: -v, [x], tf.float32), 3),
        "take": lambda: faulty().take(3),
        "skip": lambda: faulty().skip(2),
        "shuffle": lambda: faulty().shuffle(2, 1),
        "zip": lambda: D.zip((D.range(9), faulty())),
        "window": lambda: faulty().window(2).flat_map(lambda w: w.batch(2)),
        "interleave": lambda: D.range(2).interleave(lambda _: faulty().take(2), 2),
        "ignored": lambda: faulty().apply(E.ignore_errors()).batch(4),
        "gather": lambda: D.range(6).map(lambda i: tf.gather([5, 6, 7], 3 - i % 4)).batch(2),
    }
    return each(table, elements), each(
        {name: table[name] for name in ("batch", "two maps", "gather")}, lambda d: elements(d, False)
    )


def case_cardinality():
    return each(
        {
            "batches": lambda: D.range(10).repeat(2).skip(3).shard(2, 1).batch(3),
            "endless": lambda: D.range(1).repeat().map(lambda x: x).prefetch(1),
            "cut": lambda: D.zip((D.range(1).repeat(), D.range(7))).take(5).shuffle(2),
            "unknown": lambda: D.range(3).filter(lambda x: True).concatenate(D.range(1)),
            "windows": lambda: D.range(7).window(3, 2),
        },
        lambda d: tf.Session().run(E.cardinality(d)),
    )
