"""tf.contrib.layers and tf.contrib.losses: values, gradients, variables and end points."""

import zlib

import casekit
import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.contrib.layers.python.layers import layers as inner

REFERENCE = "tf1"
layers, slim = tf.contrib.layers, tf.contrib.slim
IMAGE, VOLUME, MATRIX = (2, 3, 3, 2), (2, 2, 2, 2, 1), (3, 2)


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    for v in tf.trainable_variables():
        v.load(data(*v.shape.as_list(), seed=zlib.crc32(v.op.name.encode())), sess)
    return sess


def names(key):
    return [item.name for item in tf.get_collection(key)]


def described(build, shape):
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, (None,) + shape[1:])
        y = build(x)
        gradients = tf.gradients(tf.sin(y), [x] + tf.trainable_variables())
        gradients = [tf.convert_to_tensor(g) for g in gradients if g is not None]
        return {
            "shape": y.shape.as_list(),
            "values": started().run([y, gradients, tf.losses.get_regularization_losses()], {x: data(*shape)}),
            "variables": [(v.name, v.shape.as_list(), v.trainable) for v in tf.global_variables()],
            "collections": [names(key) for key in ("model_variables", "kept", "regularization_losses")],
            "ends": list(slim.utils.convert_collection_to_dict("ends")),
        }


def table(rows, shape):
    return {name: described(build, shape) for name, build in rows.items()}


ENDS = dict(outputs_collections="ends")
KEPT = dict(ENDS, variables_collections=["kept"])
FULL = dict(
    KEPT, weights_regularizer=layers.l2_regularizer(0.1), biases_regularizer=layers.l1_regularizer(0.1)
)
NORMED = dict(normalizer_fn=layers.layer_norm, normalizer_params={"scale": False})


@casekit.tolerance(1e-4)
def case_convolutions():
    first = lambda x: tf.transpose(x, [0, 3, 1, 2])
    flat = {
        "conv": lambda x: layers.conv2d(x, 2, 2, **FULL),
        "dilated": lambda x: layers.convolution(x, 1, [2, 1], rate=2, padding="VALID", **NORMED),
        "frozen": lambda x: layers.conv2d(
            x, 1, 2, 2, trainable=False, weights_initializer=tf.ones_initializer()
        ),
        "conv1d": lambda x: layers.conv1d(x[:, 0], 2, 2, variables_collections={"biases": ["kept"]}),
        "transposed": lambda x: layers.conv2d_transpose(x, 1, 2, 2, **FULL),
        "in_plane": lambda x: layers.conv2d_in_plane(x, 2, **FULL),
        "separable": lambda x: layers.separable_conv2d(x, 1, 2, 2, stride=2, **FULL),
        "depthwise": lambda x: layers.separable_conv2d(x, None, 2, 2, rate=2, **FULL),
        "bias": lambda x: layers.bias_add(x, tf.tanh, regularizer=layers.l2_regularizer(1.0), **KEPT),
        "bias_first": lambda x: layers.bias_add(first(x), data_format="NCHW"),
        "repeat": lambda x: layers.repeat(x, 2, layers.conv2d, 1, 1, **ENDS),
        "stack": lambda x: layers.stack(x, layers.separable_conv2d, [(1, 2), (None, 1)]),
    }
    deep = {
        "conv3d": lambda x: layers.conv3d(x, 1, 2, **FULL),
        "transposed": lambda x: layers.conv3d_transpose(x, 1, 2, padding="VALID", **FULL),
        "avg": lambda x: layers.avg_pool3d(x, 2, **ENDS),
        "max": lambda x: layers.max_pool3d(x, 2, 1, "SAME", **ENDS),
    }
    return table(flat, IMAGE), table(deep, VOLUME)


def case_dense_layers():
    def shared(x):
        return layers.fully_connected(
            layers.linear(x, 2, scope="one", **FULL), 2, scope="one", reuse=True, **FULL
        )

    def partitioned(x):
        with tf.variable_scope("parts", partitioner=tf.fixed_size_partitioner(2)):
            return layers.fully_connected(x, 2, **FULL)

    def through_getter(x):
        with tf.variable_scope(
            "net", custom_getter=lambda get, name, **options: get(name + "_seen", **options)
        ):
            return layers.relu6(x, 2)

    rows = {
        "shared": shared,
        "partitioned": partitioned,
        "getter": through_getter,
        "rank_3": lambda x: layers.elu(x[:, None], 2, biases_initializer=None),
        "stack": lambda x: layers.stack(x, layers.relu, [2, 1]),
        "legacy": lambda x: layers.legacy_relu(x[:, None], 2, weight_collections=["kept"]),
        "scaled_gradient": lambda x: layers.scale_gradient(x, 3.0) + x,
        "recomputed": lambda x: layers.recompute_grad(lambda y, is_recomputing=False: y * y)(x),
    }
    return table(rows, MATRIX)


def case_reversible_block():
    half = lambda x: layers.fully_connected(x, 2, tf.tanh)

    def there_and_back(x):
        block = layers.RevBlock(half, half, 2, use_efficient_backprop=False)
        return tf.concat(block.backward(*block.forward(x, -x)), 1)

    there = lambda x: tf.concat(layers.rev_block(x, -x, half, half, 2), 1)
    return table({"there": there, "back": there_and_back}, MATRIX)


@casekit.tolerance(1e-4)
def case_normalization_within_examples():
    rows = {
        "layer": lambda x: layers.layer_norm(x, activation_fn=tf.nn.relu, **KEPT),
        "layer_axes": lambda x: layers.layer_norm(x, False, begin_norm_axis=-2, begin_params_axis=2),
        "instance": lambda x: layers.instance_norm(x, **KEPT),
        "instance_first": lambda x: layers.instance_norm(x, scale=False, data_format="NCHW"),
        "group": lambda x: layers.group_norm(x, 2, **KEPT),
        "group_first": lambda x: layers.group_norm(x, 1, 1, (2, 3), center=False, mean_close_to_zero=True),
        "unit": lambda x: layers.unit_norm(x, 2),
        "poincare": lambda x: inner.poincare_normalize(x, 2),
        "gdn": lambda x: layers.gdn(x),
        "inverse_gdn": lambda x: layers.gdn(x, True, name="back"),
    }
    half = layers.layer_norm(tf.constant(data(2, 3) / 20, tf.float16))
    layers.gdn(tf.ones([1, 1, 2]))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return table(rows, IMAGE), sess.run([half, tf.global_variables()])


def case_pooling_and_reshaping():
    rows = {
        "max": lambda x: layers.max_pool2d(x, 2, 1, **ENDS),
        "avg": lambda x: layers.avg_pool2d(x, [2, 1], padding="SAME", scope="mine", **ENDS),
        "pool": lambda x: slim.pool(x, 2, "AVG", dilation_rate=2, **ENDS),
        "maxout": lambda x: layers.maxout(x, 1),
        "maxout_axis": lambda x: layers.maxout(x, 1, axis=1),
        "spatial_softmax": lambda x: layers.spatial_softmax(x[:, 1:], variables_collections=["kept"]),
        "spatial_first": lambda x: layers.spatial_softmax(x, 0.5, trainable=False, data_format="NCHW"),
        "softmax": layers.softmax,
        "flatten": lambda x: layers.flatten(x, **ENDS),
        "no_dropout": lambda x: layers.dropout(x, is_training=False, **ENDS),
        "dropout": lambda x: layers.dropout(x, 0.75, [1, 3, 3, 1], seed=1),
    }
    fixed = tf.constant(data(2, 2, 3, 1))
    sequence = layers.images_to_sequence(fixed)
    others = [
        sequence,
        layers.images_to_sequence(fixed, "NCHW"),
        layers.sequence_to_images(sequence, 2),
        layers.sequence_to_images(sequence, 2, "channels_first"),
        layers.one_hot_encoding([1, 0], 3, 2.0, -1.0),
        tuple(tf.sparse.to_dense(layers.dense_to_sparse([[1, 2], [3, 1]], eos)) for eos in (0, 1)),
    ]
    return table(rows, IMAGE), tf.Session().run(others)


def case_embeddings():
    ids = lambda x: tf.cast(x * 2 + 2, tf.int64)
    rows = {
        "sequence": lambda x: layers.embed_sequence(ids(x), 4, 2, regularizer=layers.l2_regularizer(1.0)),
        "unique": lambda x: layers.embed_sequence(ids(x), 4, 2, unique=True),
        "reused": lambda x: (
            layers.embed_sequence(ids(x), 4, 2, scope="e")
            + layers.embed_sequence(ids(x), scope="e", reuse=True)
        ),
        "bag": lambda x: layers.bow_encoder(ids(x) - 1, 4, 2),
        "dense_bag": lambda x: layers.bow_encoder(ids(x), 4, 2, sparse_lookup=False),
    }
    return table(rows, MATRIX)


def batch_norm_steps(shape, fed, **options):
    with tf.Graph().as_default():
        x, flag = tf.placeholder(tf.float32, (None,) + shape[1:]), tf.placeholder(tf.bool, [])
        penalties = {"beta": layers.l2_regularizer(1.0)}
        options.update(KEPT, param_regularizers=penalties)
        y = layers.batch_norm(x, 0.5, is_training=flag if fed is None else fed, **options)
        gradients = tf.gradients(tf.sin(y), [x] + tf.trainable_variables())
        updates, sess, seen = tf.get_collection("update_ops") + tf.get_collection("later"), started(), []
        for step, training in enumerate([True, False, True]):
            feed = {x: data(*shape, seed=step), flag: training}
            results = sess.run([y, gradients, updates], feed)[:2]
            seen.append(results if step else None)
        keys = ("model_variables", "kept", "regularization_losses")
        values = sess.run({v.name: v for v in tf.global_variables()})
        return seen, values, y.shape.as_list(), y.aliases, len(updates), [names(key) for key in keys]


@casekit.tolerance(1e-4)
def case_batch_norm():
    image, now = (2, 2, 1, 2), dict(updates_collections=None)
    return {
        "standard": batch_norm_steps(image, None, scale=True),
        "matrix": batch_norm_steps(MATRIX, None),
        "matrix_unfused": batch_norm_steps(MATRIX, True, fused=False),
        "in_place": batch_norm_steps(image, None, center=False, scale=True, **now),
        "in_place_unfused": batch_norm_steps(image, None, fused=False, **now),
        "inference": batch_norm_steps(
            image, False, param_initializers={"moving_mean": tf.ones_initializer()}, **now
        ),
        "elsewhere": batch_norm_steps(
            (2, 2, 2), None, updates_collections="later", data_format="NCHW", scale=True
        ),
        "debiased": batch_norm_steps(image, True, zero_debias_moving_mean=True),
        "debiased_unfused": batch_norm_steps(MATRIX, None, zero_debias_moving_mean=True, fused=False, **now),
        "weighted": batch_norm_steps(MATRIX, True, batch_weights=[1.0, 0.5, 2.0]),
        "renorm": batch_norm_steps(
            MATRIX, True, renorm=True, renorm_decay=0.5, renorm_clipping={"dmax": 0.1}
        ),
    }


def case_graph_seed_gives_the_same_initial_weights():
    tf.set_random_seed(3)
    net = tf.placeholder(tf.float32, [None, 4, 4, 2])
    for norm in ({}, {"updates_collections": None}, {"updates_collections": None, "fused": False}):
        net = slim.conv2d(net, 2, 1, normalizer_fn=slim.batch_norm, normalizer_params=norm)
    for between in (slim.layer_norm, slim.instance_norm, slim.dropout, slim.softmax, slim.bias_add):
        net = slim.separable_conv2d(between(net), 2, 1, weights_regularizer=slim.l1_l2_regularizer())
    net = slim.conv2d_transpose(slim.max_pool2d(slim.group_norm(net, 2), 4), 2, 1)
    net = slim.batch_norm(slim.fully_connected(slim.flatten(net), 2))
    net = slim.fully_connected(net, 2, weights_initializer=slim.variance_scaling_initializer(mode="FAN_OUT"))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return net.name, sess.run({v.name: v for v in tf.trainable_variables() if "weights" in v.name})


def case_initializers_and_regularizers():
    w = tf.constant(data(2, 2))
    made = [
        layers.variance_scaling_initializer(1.5, mode, seed=1)(shape)
        for mode in ("FAN_IN", "FAN_AVG")
        for shape in ([], [2], [2, 1, 3])
    ]
    penalties = [
        layers.l1_l2_regularizer(*scales)(w) for scales in ((0.5, 0.0), (0.0, 0.5), (0.5, tf.constant(2.0)))
    ]
    summed = layers.sum_regularizer([None, layers.l1_regularizer(0.0), layers.l2_regularizer(1.0)])(w)
    nothing = layers.sum_regularizer([None]), layers.l1_l2_regularizer(0.0, 0.0)(w)
    zero = layers.apply_regularization(layers.l2_regularizer(0.0), [w])
    return tf.Session().run([made, penalties, summed, zero]), [p.name for p in penalties], nothing


def case_losses():
    losses, y = tf.contrib.losses, (data(3, 2, seed=1) > 0).astype(np.float32)
    labels, rows, each = tf.constant, [1.0, 0.0, 2.0], [[1.0, 0.0], [2.0, 1.0], [0.0, 0.0]]

    def total(x):
        losses.absolute_difference(x, labels(y))
        losses.hinge_loss(x, labels(y))
        with slim.arg_scope([losses.add_loss], loss_collection=None):
            losses.mean_squared_error(x, labels(y))
        return losses.get_total_loss()

    cases = {
        "absolute": lambda x: losses.absolute_difference(x, labels(y), each),
        "squared": lambda x: losses.mean_squared_error(x, labels(y), [[1.0], [0.0], [2.0]]),
        "unweighted": lambda x: losses.compute_weighted_loss(x, 0.0),
        "log": lambda x: losses.log_loss(tf.sigmoid(x), labels(y), rows),
        "hinge": lambda x: losses.hinge_loss(x, labels(y)),
        "cosine": lambda x: losses.cosine_distance(x, labels(y), dim=1, weights=2.0),
        "pairwise": lambda x: losses.mean_pairwise_squared_error(x, labels(y), 2.0),
        "pairwise_rows": lambda x: losses.mean_pairwise_squared_error(x, labels(y), rows),
        "sigmoid": lambda x: losses.sigmoid_cross_entropy(x, labels(y), rows, 0.2),
        "softmax": lambda x: losses.softmax_cross_entropy(x, tf.one_hot([0, 1, 1], 2), rows, 0.2),
        "sparse": lambda x: losses.sparse_softmax_cross_entropy(x, labels([[0], [1], [1]]), 3.0),
        "total": total,
    }
    return {
        name: described(lambda x: tf.reshape(build(x), [-1]), MATRIX)["values"]
        for name, build in cases.items()
    }


@casekit.tolerance(1e-4)
def case_metric_learning_losses():
    losses, labels = tf.contrib.losses.metric_learning, lambda: tf.constant([0, 1, 0, 2, 1, 0])
    tags = lambda: [layers.dense_to_sparse([[1, n % 2, n % 3 // 2]]) for n in range(6)]
    rows = {
        "contrastive": lambda x: losses.contrastive_loss(labels() % 2, x, x[::-1], 1.5),
        "triplet": lambda x: losses.triplet_semihard_loss(labels(), x, 0.5),
        "npairs": lambda x: losses.npairs_loss(labels(), x, x[::-1], 0.1),
        "multilabel": lambda x: losses.npairs_loss_multilabel(tags(), x, x[::-1]),
        "lifted": lambda x: losses.lifted_struct_loss(labels(), x, 0.5),
    }
    return {name: described(build, (6, 2))["values"] for name, build in rows.items()}


def case_bad_arguments():
    x, unknown = tf.ones(IMAGE), tf.placeholder(tf.float32)
    return [
        raises(layers.conv2d, x[0], 1, 1),
        raises(layers.convolution, x[0, 0], 1, 1),
        raises(layers.conv2d, x, 1, 1, data_format="HWC"),
        raises(layers.conv2d, x, 1, 1, reuse=True),
        raises(layers.fully_connected, x, 2.0),
        raises(layers.max_pool2d, x, 1, data_format="NDHWC"),
        raises(layers.batch_norm, unknown),
        raises(layers.batch_norm, x, renorm=True, updates_collections=None),
        raises(layers.batch_norm, tf.placeholder(tf.float32, [2, None])),
        raises(layers.layer_norm, x, begin_norm_axis=4),
        raises(layers.instance_norm, unknown),
        raises(layers.group_norm, x, 3),
        raises(layers.group_norm, x, 1, reduction_axes=[-1]),
        raises(layers.unit_norm, x, -1),
        raises(layers.maxout, x, 3),
        raises(layers.stack, x, layers.relu, 3),
        raises(layers.embed_sequence, [1]),
        raises(layers.l1_regularizer, -1.0),
        raises(layers.apply_regularization, tf.identity, [x]),
        raises(layers.xavier_initializer, dtype=tf.int32),
        raises(layers.variance_scaling_initializer, mode="fan_in"),
        raises(slim.losses.mean_squared_error, x, x[0]),
        raises(slim.losses.compute_weighted_loss, x, unknown),
        raises(slim.losses.compute_weighted_loss, tf.ones([2]), tf.ones([2, 2])),
        raises(slim.utils.two_element_tuple, [1, 2, 3]),
        raises(slim.utils.n_positive_integers, 2, [1, 0]),
    ]
