"""Seeded random checks of the arithmetic ops against NumPy."""

import numpy as np
import pytest

import tfcompat as tf
from tfcompat.runtime import policy


@pytest.fixture(autouse=True, params=["always", "never"])
def fresh_graph(request, monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", request.param)
    with tf.Graph().as_default():
        yield


def fed(feed, value):
    x = tf.placeholder(value.dtype, value.shape)
    feed[x] = value
    return x


def test_einsum_agrees_with_numpy():
    random, feed, results, expected = np.random.default_rng(0), {}, [], []
    sizes = dict(zip("abcde", [2, 3, 1, 4, 2]))
    for _ in range(25):
        terms = [
            "".join(random.choice(list(sizes), random.integers(4))) for _ in range(random.integers(1, 4))
        ]
        labels = sorted(set("".join(terms)))
        output = "".join(random.permutation(labels)[: random.integers(len(labels) + 1)])
        equation = f"{','.join(terms)}->{output}"
        values = [np.asarray(random.normal(size=[sizes[label] for label in term])) for term in terms]
        results.append(tf.einsum(equation, *[fed(feed, value) for value in values]))
        expected.append(np.einsum(equation, *values))
    for got, wanted in zip(tf.Session().run(results, feed), expected):
        assert got.shape == wanted.shape
        np.testing.assert_allclose(got, wanted, atol=1e-12)


@pytest.mark.parametrize("shape", [(7,), (9, 3), (600, 8, 5)])
def test_segment_sums_agree_with_numpy(shape):
    random, feed = np.random.default_rng(1), {}
    data, ids = random.normal(size=shape), random.integers(-1, 5, shape[0])
    got = tf.Session().run(tf.unsorted_segment_sum(fed(feed, data), fed(feed, ids), 6), feed)
    np.testing.assert_allclose(got, [data[ids == segment].sum(0) for segment in range(6)], atol=1e-11)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_quotient_and_remainder_give_back_the_dividend(dtype):
    random, feed = np.random.default_rng(2), {}
    values = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 50, dtype)
    x, y = fed(feed, values), fed(feed, random.choice([-7, -2, 1, 3, 1000], 50).astype(dtype))
    rebuilt = x // y * y + x % y, tf.truncatediv(x, y) * y + tf.truncatemod(x, y)
    np.testing.assert_array_equal(tf.Session().run(rebuilt, feed), [values, values])


def test_sort_handles_the_lowest_integer():
    values, feed = np.array([0, np.iinfo(np.int32).min, 5, -1], np.int32), {}
    np.testing.assert_array_equal(tf.Session().run(tf.sort(fed(feed, values)), feed), np.sort(values))
