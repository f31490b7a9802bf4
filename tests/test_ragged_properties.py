"""Ragged tensors against the same operations on nested lists."""

import pickle
import random

import pytest
import tensorflow as tf


def random_slice(rng):
    start, stop = (rng.choice([None, *range(-5, 6)]) for _ in range(2))
    return slice(start, stop, rng.choice([None, 2, -1, -2]))


@pytest.mark.parametrize("seed", range(15))
def test_matches_nested_lists(seed, monkeypatch):
    monkeypatch.setattr("tfcompat.runtime.policy.compile_mode", "never")
    rng = random.Random(seed)
    rows = [[rng.randrange(9) for _ in range(rng.randrange(5))] for _ in range(rng.randrange(1, 5))]
    outer, inner = random_slice(rng), random_slice(rng)
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.ragged.constant(rows, tf.int32, ragged_rank=1)
        sums = tf.reduce_sum(x, 1)
        pairs = [
            (x[outer, inner], [row[inner] for row in rows[outer]]),
            (tf.concat([x, x[:, inner]], 1), [row + row[inner] for row in rows]),
            (x - sums[:, None], [[n - sum(row) for n in row] for row in rows]),
            (tf.ragged.boolean_mask(x, x > 4), [[n for n in row if n > 4] for row in rows]),
            (tf.RaggedTensor.from_tensor(x.to_tensor(-1), padding=-1), rows),
            (tf.RaggedTensor.from_sparse(x.to_sparse()), rows),
        ]
        found, expected = zip(*pairs, strict=True)
        assert [value.to_list() for value in sess.run(found)] == list(expected)


def test_a_function_for_dense_tensors_says_so():
    with tf.Graph().as_default(), pytest.raises(TypeError, match=r"(?s)RaggedTensor.*test_ragged_properties"):
        tf.transpose(tf.ragged.constant([[1], []]))


def test_a_dispatching_function_can_be_pickled():
    assert pickle.loads(pickle.dumps(tf.nn.relu)) is tf.nn.relu
