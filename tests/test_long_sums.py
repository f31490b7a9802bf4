"""A long sum must not depend on whether its segment was compiled. TensorFlow's own loses more digits."""

import numpy as np
import pytest
import tensorflow as tf

from tfcompat.runtime import policy


@pytest.mark.parametrize("mode", ["always", "never"])
def test_sums_along_leading_axes_keep_their_digits(mode, monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", mode)
    data = np.random.RandomState(0).normal(1000.1, 0.5, (2, 100_000, 2)).astype(np.float32)
    wide = data.astype(np.float64)
    with tf.Graph().as_default(), tf.Session() as session:
        x, bias = tf.placeholder(tf.float32, data.shape), tf.zeros([2])
        fetches = [*tf.nn.moments(x, [1]), *tf.gradients(tf.nn.bias_add(x, bias), bias, x)]
        found = session.run(fetches, {x: data})
    for result, exact in zip(found, [wide.mean(1), wide.var(1), wide.sum((0, 1))], strict=True):
        np.testing.assert_allclose(result, exact, rtol=2e-5)
