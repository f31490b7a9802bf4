"""Random convolutions and pools against their definitions, with settings that TensorFlow's CPU refuses."""

import os

import numpy as np
import pytest
import tensorflow as tf

SEEDS = range(int(os.environ.get("WINDOW_SEEDS", 6)))


@pytest.fixture(autouse=True, params=["always", "never"])
def compile_mode(monkeypatch, request):
    monkeypatch.setattr("tfcompat.runtime.policy.compile_mode", request.param)
    monkeypatch.setattr("tfcompat.ops.nn.patches._PIECE", 200)  # So that small images come in pieces too.
    tf.reset_default_graph()


def patches(x, sizes, strides, dilations, pads, fill):
    """[batch, row, column, channel, window row, window column] of an NHWC array."""
    x = np.pad(x, [(0, 0), *pads, (0, 0)], constant_values=fill)
    extents = (sizes - 1) * dilations + 1
    windows = np.lib.stride_tricks.sliding_window_view(x, extents, (1, 2))
    return windows[:, :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]


def channels_first(build, x):
    return tf.transpose(build(tf.transpose(x, [0, 3, 1, 2])), [0, 2, 3, 1])


def assert_linear_map(y, inputs, expected, random):
    """Since `y` is linear in each input, <gradient, input> must equal <seed, y>."""
    seed = random.normal(size=expected.shape)
    grads = tf.gradients(y, list(inputs), tf.constant(seed))
    value, grads = tf.Session().run([y, grads], inputs)
    np.testing.assert_allclose(value, expected, atol=1e-10)
    for grad, given in zip(grads, inputs.values()):
        np.testing.assert_allclose(np.vdot(grad, given), np.vdot(seed, expected), atol=1e-9)


def convolution_case(seed):
    random = np.random.default_rng(seed)
    sizes, strides, dilations = random.integers(1, [[5], [4], [3]], (3, 2))
    groups, inner, outer = [(1, 2, 3), (3, 1, 2), (2, 2, 1)][seed % 3]
    pads = random.integers(0, 4, (2, 2)).tolist()
    x = random.normal(size=(2, *random.integers(7, 11, 2), groups * inner))
    w = random.normal(size=(*sizes, inner, groups * outer))
    windows = patches(x, sizes, strides, dilations, pads, 0)
    windows = windows.reshape(*windows.shape[:3], groups, inner, *sizes)
    expected = np.einsum("nhwgcij,ijcgo->nhwgo", windows, w.reshape(*sizes, inner, groups, outer))
    xt, wt = tf.placeholder(tf.float64, x.shape), tf.placeholder(tf.float64, w.shape)
    settings = {"padding": [[0, 0], [0, 0], *pads], "data_format": "NCHW", "dilations": dilations}
    y = channels_first(lambda image: tf.nn.conv2d(image, wt, strides, **settings), xt)
    assert_linear_map(y, {xt: x, wt: w}, expected.reshape(*expected.shape[:3], -1), random)


@pytest.mark.parametrize("seed", SEEDS)
def test_grouped_dilated_strided_convolution_with_channels_first(seed):
    convolution_case(seed)


def test_the_form_of_convolution_that_accelerators_get(monkeypatch):
    monkeypatch.setattr("tfcompat.runtime.xla.on_cpu", lambda: False)
    monkeypatch.setattr("tfcompat.ops.nn.convolve.on_cpu", lambda: False)
    convolution_case(7)


@pytest.mark.parametrize("seed", SEEDS)
def test_pools_with_channels_first(seed):
    random = np.random.default_rng(seed)
    sizes, strides, lengths = random.integers(1, [[9], [4], [9]], (3, 2))
    x = random.normal(size=(2, *lengths, 2))
    total = np.maximum((-(-lengths // strides) - 1) * strides + sizes - lengths, 0)
    windows = patches(
        x, sizes, strides, np.ones(2, int), np.stack([total // 2, total - total // 2], 1), np.nan
    )
    xt = tf.placeholder(tf.float64, x.shape)
    pool, combine = [(tf.nn.max_pool, np.nanmax), (tf.nn.avg_pool, np.nanmean)][seed % 2]
    y = channels_first(lambda image: pool(image, sizes, strides, "SAME", "NCHW"), xt)
    assert_linear_map(y, {xt: x}, combine(windows, (4, 5)), random)


def test_fused_batch_norm_is_the_same_in_both_formats():
    x = tf.constant(np.random.default_rng(0).normal(size=(2, 3, 4, 2)), tf.float32)
    scale = tf.constant([2.0, 3.0])
    last = tf.nn.fused_batch_norm(x, scale, scale)[0]
    first = channels_first(
        lambda image: tf.nn.fused_batch_norm(image, scale, scale, data_format="NCHW")[0], x
    )
    results = tf.Session().run([[y, *tf.gradients(tf.sin(y), [x, scale])] for y in (last, first)])
    for a, b in zip(*results):
        np.testing.assert_allclose(a, b, atol=2e-5)


def test_the_old_batch_norm_op_matches_the_function():
    x, v = np.random.default_rng(0).normal(size=(1, 2, 2, 2)).astype(np.float32), tf.constant([2.0, 3.0])
    given = {"t": x, "m": -v, "v": v, "beta": v + 1, "gamma": v * v, "variance_epsilon": 0.5}
    builds = tf.raw_ops.BatchNormWithGlobalNormalization, tf.nn.batch_norm_with_global_normalization
    for scaled in (False, True):
        ys = [build(scale_after_normalization=scaled, **given) for build in builds]
        for a, b in zip(*tf.Session().run([[y, *tf.gradients(y, v)] for y in ys])):
            np.testing.assert_allclose(a, b, rtol=2e-5)
