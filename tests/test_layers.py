"""What recorded cases cannot show about layers, losses and metrics: how steps compile, and random inputs."""

import numpy as np
import pytest
import tensorflow as tf

import tfcompat
from tfcompat.runtime import policy


@pytest.fixture(autouse=True)
def in_a_new_graph():
    with tf.Graph().as_default():
        yield


def started():
    sess = tf.Session()
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    return sess


def test_a_step_with_a_mode_flag_and_weights_of_unknown_rank_is_one_compiled_function(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "always")
    x, labels = tf.placeholder(tf.float32, [None, 2, 2, 1]), tf.placeholder(tf.int32)
    training, weights = tf.placeholder(tf.bool), tf.placeholder(tf.float32)
    hidden = tf.layers.flatten(tf.layers.batch_normalization(x, training=training))
    logits = tf.layers.dense(tf.layers.dropout(hidden, training=training), 2)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits, weights)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    fetches = [step, tf.metrics.accuracy(labels, tf.argmax(logits, 1), weights)[1]]
    feed = {x: np.ones([3, 2, 2, 1]), labels: [0, 1, 1], training: True, weights: [[1], [2], [0]]}
    sess = started()
    sess.run(fetches, feed)
    assert [segment.kind for segment in tfcompat.explain(sess, fetches, feed).segments] == ["compiled"]


@pytest.mark.parametrize("seed", range(5))
def test_predicted_shapes_are_the_real_ones(seed):
    random = np.random.RandomState(seed)
    for kind in (tf.layers.Conv2D, tf.layers.Conv2DTranspose, tf.layers.AveragePooling2D):
        window, strides = random.randint(1, 4, 2), random.randint(1, 4, 2)
        options = {"padding": random.choice(["same", "valid"])}
        options["data_format"] = random.choice(["channels_first", "channels_last"])
        filters = [] if kind is tf.layers.AveragePooling2D else [2]
        layer, x = kind(*filters, window, strides, **options), tf.ones(random.randint(3, 7, 4))
        assert layer(x).shape == layer.compute_output_shape(x.shape)


@pytest.mark.parametrize("kind", [tf.layers.Conv1D, tf.layers.Conv2D, tf.layers.SeparableConv2D])
def test_channels_first_is_channels_last_transposed(kind):
    rank = 3 if kind is tf.layers.Conv1D else 4
    x = np.random.RandomState(0).randn(*[2, 4, 3, 2][:rank]).astype(np.float32)
    options = {"name": "shared", "bias_initializer": "normal", "_reuse": tf.AUTO_REUSE}
    last = kind(2, 2, **options)(x)
    first = kind(2, 2, data_format="channels_first", **options)(np.moveaxis(x, -1, 1))
    last, first = started().run([last, first])
    np.testing.assert_allclose(np.moveaxis(first, 1, -1), last, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "metric",
    [tf.metrics.auc, tf.metrics.root_mean_squared_error, tf.contrib.metrics.streaming_pearson_correlation],
)
def test_a_metric_does_not_depend_on_how_the_data_is_batched(metric, seed, monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "never")
    random = np.random.RandomState(seed)
    data = np.stack([random.rand(30) < 0.5, random.rand(30), random.rand(30)], 1)
    rows = tf.placeholder(tf.float32, [None, 3])
    value, update = metric(labels=rows[:, 0], predictions=rows[:, 1], weights=rows[:, 2])
    results = []
    for cuts in ([], np.sort(random.randint(0, 30, 4))):
        sess = started()
        for batch in np.split(data, cuts):
            sess.run(update, {rows: batch})
        results.append(sess.run(value))
    np.testing.assert_allclose(*results, atol=1e-5)
