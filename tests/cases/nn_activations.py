"""Activations, softmaxes, losses, dropout, statistics and normalization."""

import numpy as np
import tensorflow as tf
from casekit import raises
from nnkit import Feeds, node_list, wave

REFERENCE = "tf1"
nn = tf.nn


def case_activations_to_second_order():
    feeds = Feeds()
    x = feeds.add([-30.0, -1.5, 0.0, 0.5, 6.0, 30.0])
    functions = [
        nn.relu,
        nn.relu6,
        nn.leaky_relu,
        nn.elu,
        nn.selu,
        nn.softplus,
        nn.softsign,
        nn.swish,
        nn.crelu,
    ]
    return feeds.run([feeds.derivatives(f(x), [x], 1 if f is nn.softsign else 2) for f in functions])


def case_activations_keep_their_dtype():
    feeds = Feeds()
    whole, half = feeds.add([-3, 0, 7], np.int64), feeds.add([-3, 0.5, 20], np.float16)
    return feeds.run(
        [f(whole) for f in (nn.relu, nn.relu6, nn.leaky_relu)]
        + [f(half) for f in (nn.relu6, nn.leaky_relu, nn.elu, nn.softplus, nn.softmax, nn.l2_loss)]
        + [nn.relu(feeds.add([np.nan, np.inf, -np.inf])), nn.leaky_relu(feeds.add([-1, 1]), 2.0)]
    )


def case_biases():
    feeds = Feeds()
    x, bias = feeds.wave(2, 3, 3), feeds.wave(3)
    results = [nn.bias_add(x, bias), nn.bias_add(x, bias, "NCW"), nn.relu_layer(x[0], x[1], bias)]
    refused = [raises(nn.bias_add, *given) for given in [(bias, bias), (x, [1.0]), (x, bias, "XY")]]
    return feeds.run([feeds.derivatives(y, [x, bias], 2) for y in results]), refused


def case_softmax_axes():
    feeds = Feeds()
    x = feeds.wave(2, 3, 2)
    results = [nn.softmax(x), nn.softmax(x, 0), nn.log_softmax(x, -2), nn.softmax(x, feeds.add(1, np.int32))]
    edges = [nn.softmax(feeds.add([[1e4, 0], [-np.inf, 0]])), nn.softmax(feeds.add(np.zeros((2, 0))))]
    return feeds.run([feeds.derivatives(y, [x]) for y in results], edges), raises(nn.softmax, x, 3)


def case_cross_entropies():
    feeds = Feeds()
    x, z = feeds.wave(2, 2, 3), feeds.add(np.arange(12).reshape(2, 2, 3) / 12)
    ids, rows = feeds.add([[0, 2], [1, 1]], np.int32), tf.nn.softmax(z)
    losses = [
        nn.softmax_cross_entropy_with_logits_v2(z, x, 1),
        nn.sparse_softmax_cross_entropy_with_logits(labels=ids, logits=x),
        nn.sigmoid_cross_entropy_with_logits(labels=z, logits=x),
        nn.weighted_cross_entropy_with_logits(z, x, 3.0),
        nn.log_poisson_loss(z * 3 + 0.1, x, True),
    ]
    dense = nn.softmax_cross_entropy_with_logits(labels=rows, logits=x)
    one_row = nn.softmax_cross_entropy_with_logits_v2(rows[0, :1], x[0])
    half = nn.softmax_cross_entropy_with_logits_v2(rows, tf.cast(x, tf.float16))
    return feeds.run(
        [feeds.derivatives(y, [x, z]) for y in losses], feeds.derivatives(dense, [x], 2), one_row, half
    )


def case_cross_entropy_errors():
    feeds = Feeds()
    x, sparse = feeds.wave(2, 2, 3), nn.sparse_softmax_cross_entropy_with_logits
    return [
        raises(feeds.run, sparse(labels=feeds.add([0, 3], np.int64), logits=x[0])),
        raises(feeds.run, sparse(labels=feeds.add([[0, 1]], np.int64), logits=x)),
        raises(sparse, labels=[1], logits=1.0),
        raises(sparse, labels=[1, 1, 1], logits=wave(2, 3)),
        raises(sparse, labels=[1.0, 1.0], logits=wave(2, 3)),
        raises(nn.sigmoid_cross_entropy_with_logits, labels=x[..., :1], logits=x),
        raises(nn.sigmoid_cross_entropy_with_logits, logits=x),
    ]


def case_dropout():
    tf.set_random_seed(4)
    feeds = Feeds()
    x, keep = feeds.wave(3, 4), tf.placeholder_with_default(0.6, [])
    results = [
        nn.dropout(x, keep),
        nn.dropout(x, rate=0.3, noise_shape=[1, None]),
        nn.dropout(x, 0.5, seed=1),
    ]
    refused = [
        {},
        {"keep_prob": 0.0},
        {"rate": -1},
        {"rate": 0.5, "keep_prob": 0.5},
        {"rate": x},
        {"keep_prob": "a"},
    ]
    return (
        feeds.run([feeds.derivatives(y, [x]) for y in results]),
        nn.dropout(x, 1.0) is x,
        [raises(nn.dropout, x, **given) for given in refused],
    )


def case_moments():
    feeds = Feeds()
    x, weights = feeds.wave(3, 2, 2), feeds.add([[[1]], [[2]], [[0.5]]])
    pairs = [
        nn.moments(x, [0, -1]),
        nn.moments(x, [1], keep_dims=True),
        nn.weighted_moments(x, [0, 1], weights),
        nn.normalize_moments(*nn.sufficient_statistics(x, [0, 1], 0.5)),
        nn.normalize_moments(*nn.sufficient_statistics(x, [2], keepdims=True)),
    ]
    half = nn.moments(tf.cast(x, tf.float16), [0])
    return feeds.run([feeds.derivatives(tf.stack(pair), [x]) for pair in pairs], half)


def case_fused_batch_norm():
    feeds = Feeds()
    x, scale, offset = feeds.wave(2, 2, 1, 2), feeds.add([2, 0.5]), feeds.add([1, -1])
    training = nn.fused_batch_norm(x, scale, offset, epsilon=0.1)
    frozen = nn.fused_batch_norm(x, scale, offset, [0.1, 0.2], [1.0, 4.0], is_training=False)[0]
    older = [
        op(x=x, scale=scale, offset=offset, mean=[], variance=[])
        for op in (tf.raw_ops.FusedBatchNorm, tf.raw_ops.FusedBatchNormV2)
    ]
    return feeds.run(
        training,
        [feeds.derivatives(y, [x, scale, offset], 2) for y in (training[0], frozen)],
        [[list(outputs), feeds.derivatives(outputs[0], [x])] for outputs in older],
        nn.fused_batch_norm(tf.cast(x, tf.float16), scale, offset)[0],
        nn.fused_batch_norm(x[:1, :1], scale, offset),
    ), [
        raises(nn.fused_batch_norm, x, scale, offset, *more)
        for more in ([scale, scale], [None, None, 1, "NHWC", False])
    ]


def case_other_normalizations():
    feeds = Feeds()
    x, v = feeds.wave(1, 1, 2, 4), feeds.add([1, 2, 3, 4])
    results = [
        nn.lrn(x),
        nn.lrn(x, 1, 2.0, 0.5, 0.75),
        nn.lrn(x, 0, 1.0, 0.5, 0.3),
        nn.l2_normalize(x, [2, 3]),
        nn.l2_loss(x),
        tf.linalg.normalize(x, 1, 3)[0],
        nn.batch_normalization(x, -v, v, v, v, 0.1),
        nn.batch_norm_with_global_normalization(x, v, v, v, v, 0.1, False),
    ]
    return feeds.run([feeds.derivatives(y, [x]) for y in results], nn.zero_fraction(nn.relu(x)))


def case_losses_scaled_for_replicas():
    feeds = Feeds()
    x, average = feeds.wave(3, 2), nn.compute_average_loss
    return feeds.run(
        average(x),
        average(x, global_batch_size=8),
        average(x, 2),
        average(x[:, 0], feeds.wave(3, 1)),
        average(x[:, :1], feeds.wave(3)),
        nn.scale_regularization_loss(x),
    )


def case_top_k():
    feeds = Feeds()
    x = feeds.add([[[1, 3, -0.0, 3, 0, -np.inf]], [[2, 2, 2, 5, 2, 2]]])
    scores = feeds.add([[1, 1, 1], [np.nan, 2, 1], [1, 2, 3], [1, 2, 3], [1, 2, 3], [1, 2, 3]])
    return feeds.run(
        [list(nn.top_k(x, count)) for count in (0, 1, 4, 6, feeds.add(2, np.int32))],
        list(nn.top_k(feeds.add([0, 255, 7, 255], np.uint8), 3)),
        feeds.derivatives(nn.top_k(x, 3).values, [x]),
        nn.in_top_k(scores, feeds.add([1, 1, 0, 1, 3, -1], np.int64), 2),
    ), [
        raises(nn.top_k, x, 7),
        raises(nn.top_k, x, -1),
        raises(feeds.run, nn.top_k(x, feeds.add(7, np.int32))),
    ]


def case_nodes():
    return [
        node_list(build, *shapes)
        for build, *shapes in [
            (nn.crelu, [None, 3]),
            (nn.swish, [None, 3]),
            (nn.xw_plus_b, [None, 3], [3, 2], [2]),
            (lambda x: [nn.softmax(x, 1), nn.log_softmax(x, -2, "named")], [None, 3, 4]),
            (lambda z, x: nn.softmax_cross_entropy_with_logits(labels=z, logits=x), [None, 3], [None, 3]),
            (
                lambda x: nn.sparse_softmax_cross_entropy_with_logits(labels=tf.argmax(x, 2), logits=x),
                [4, 2, 3],
            ),
            (lambda z, x: nn.weighted_cross_entropy_with_logits(z, x, 2.0), [None], [None]),
            (lambda x, keep: [nn.dropout(x, keep), nn.dropout(x, 0.5, [1, 3])], [None, 3], []),
            (lambda x: nn.batch_normalization(x, *nn.moments(x, [0]), x, x, 0.1), [None, 3]),
            (lambda x, v: nn.fused_batch_norm(nn.l2_normalize(x), v, v), [None, 2, 2, 3], [3]),
            (lambda x: nn.in_top_k(x, nn.top_k(x).indices[:, 0], 2), [None, 3]),
        ]
    ]
