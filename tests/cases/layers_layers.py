"""tf.layers. Only the graph is seeded, so equal weights also show that the nodes are TensorFlow's."""

import copy

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
L = tf.layers


def sample(shape):
    return np.random.RandomState(1).randn(*shape).astype(np.float32)


def names(items):
    return [item.name for item in items]


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def applied(function, shape, *args, **kwargs):
    with tf.Graph().as_default():
        tf.set_random_seed(3)
        x = tf.placeholder(tf.float32, [None] + shape[1:])
        y = getattr(L, function)(x, *args, **kwargs)
        later = tf.get_variable("later", [2], trainable=False)
        gradients = tf.gradients(tf.sin(y), [x] + tf.trainable_variables())
        variables = [(v.name, v.shape.as_list()) for v in tf.global_variables()]
        return y.name, y.shape.as_list(), variables, started().run([y, later, gradients], {x: sample(shape)})


def case_dense_dropout_and_flatten():
    return [
        applied("dense", [2, 3], 2, "tanh", kernel_initializer="he_normal", bias_initializer="uniform"),
        applied("dense", [2, 2, 3], 2, tf.nn.relu, use_bias=False),
        applied("dropout", [4, 3], 0.4, noise_shape=[None, 1], training=True),
        applied("dropout", [2, 3]),
        applied("flatten", [2, 2, 3], data_format="channels_first"),
    ]


def case_convolutions():
    return [
        applied("conv1d", [1, 5, 2], 2, 2, padding="causal", dilation_rate=2),
        applied("conv2d", [2, 3, 4, 1], 2, (2, 3), 2, "same", activation="elu"),
        applied("conv3d", [1, 2, 3, 2, 1], 2, 2),
        applied("conv2d_transpose", [1, 2, 2, 2], 1, 3, 2),
        applied("conv3d_transpose", [1, 1, 2, 1, 2], 1, 2, 2, "same"),
        applied("separable_conv1d", [1, 5, 2], 1, 2, 2, depth_multiplier=2),
        applied("separable_conv2d", [1, 3, 3, 2], 1, 2, padding="same", dilation_rate=2),
    ]


def case_pooling():
    shapes = {1: [2, 5, 1], 2: [1, 3, 4, 1], 3: [1, 2, 3, 2, 1]}
    rows = [("max", "valid"), ("average", "same")]
    return [
        applied("%s_pooling%dd" % (kind, n), shapes[n], 2, 2, padding)
        for kind, padding in rows
        for n in shapes
    ]


def case_shapes_with_channels_first():
    first = dict(data_format="channels_first")
    layers = {
        1: [L.Conv1D(3, 2, 2, **first), L.SeparableConv1D(3, 2, **first), L.MaxPooling1D(3, 2, **first)],
        2: [
            L.Conv2DTranspose(3, 2, 3, **first),
            L.SeparableConv2D(3, 2, **first),
            L.AveragePooling2D(2, 3, **first),
        ],
        3: [L.Conv3D(3, 2, **first), L.Conv3DTranspose(3, 2, **first), L.MaxPooling3D(2, 2, **first)],
    }
    found = []
    for rank, group in layers.items():
        x = tf.placeholder(tf.float32, [None, 2] + [5, 6, 7][:rank])
        found += [
            (l(x).shape.as_list(), l.compute_output_shape(x.shape).as_list(), l.count_params()) for l in group
        ]
    return found


def normalized(shape, mode, **options):
    """Two training steps, then, where the mode can be switched, an inference step."""
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [None] + shape[1:])
        training = {"fed": tf.placeholder(tf.bool), "variable": tf.Variable(True, trainable=False)}.get(
            mode, mode
        )
        scale = tf.constant_initializer(1.5)
        y = L.batch_normalization(x, momentum=0.5, gamma_initializer=scale, training=training, **options)
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        gradients = tf.gradients(tf.sin(y), [x] + tf.trainable_variables())
        sess, feed = started(), {x: sample(shape) * 2 + 1}
        if mode == "fed":
            feed[training] = True
        results = [sess.run([y, gradients], feed)]
        sess.run(updates, feed)
        sess.run(updates, feed)
        if mode == "fed":
            feed[training] = False
        elif mode == "variable":
            training.load(False, sess)
        sess.run(updates, feed)
        results.append(sess.run(y, feed))
        return y.shape.as_list(), len(updates), results, sess.run({v.name: v for v in tf.global_variables()})


def case_batch_normalization():
    return [
        normalized([3, 2], True),
        normalized([3, 2], False, scale=False),
        normalized([3, 2, 2], "fed", axis=1),
        normalized([2, 1, 2, 2], True, center=False),
        normalized([2, 1, 2, 2], "fed"),
        normalized([2, 1, 2, 2], "variable"),
        normalized([2, 1, 2, 2], True, trainable=False),
        normalized([3, 2, 2], "variable", axis=[1, 2]),
    ]


def case_batch_normalization_variants():
    return [
        normalized([3, 2], True, renorm=True, renorm_momentum=0.7),
        normalized([3, 2], "fed", renorm=True, renorm_clipping=dict(rmin=0.9, rmax=1.1, dmax=0.2)),
        normalized([6, 2], True, virtual_batch_size=3),
        normalized([6, 2], "fed", virtual_batch_size=3),
        normalized([3, 2], "fed", adjustment=lambda shape: (tf.fill(shape[-1:], 2.0), tf.ones(shape))),
    ]


def case_batch_normalization_keeps_half_precision_statistics_in_float32():
    y = [L.batch_normalization(tf.ones(shape, tf.float16), training=True) for shape in ([2, 2], [2, 1, 1, 2])]
    return [x.dtype.name for x in y + tf.global_variables()]


def case_scopes_and_reuse():
    x = tf.ones([1, 2])
    with tf.variable_scope("outer", initializer=tf.ones_initializer()), tf.name_scope("ops"):
        outputs = [L.dense(x, 1), L.dense(x, 1), L.dense(x, 1, reuse=True)]
        outputs += [
            L.dense(x, 1, name="shared", reuse=tf.AUTO_REUSE, kernel_regularizer="l2") for _ in range(2)
        ]
        layer = L.Dense(1, activity_regularizer=tf.reduce_sum)
    outputs += [layer(x), layer.apply(x), L.Dense(1)(x, scope="given")]
    with tf.variable_scope("parts", partitioner=tf.fixed_size_partitioner(2)):
        L.batch_normalization(x)
    losses = tf.losses.get_regularization_losses()
    return (
        names(outputs),
        names(tf.global_variables()),
        names(losses),
        layer.name,
        layer.scope_name,
        started().run(outputs[0]),
    )


class MyBlock2D(L.Layer):
    def __init__(self, **kwargs):
        super(MyBlock2D, self).__init__(**kwargs)
        self.parts = []
        self.parts.append(L.Dense(2, kernel_regularizer=tf.nn.l2_loss))
        self.norm = L.BatchNormalization()
        self.input_spec = L.InputSpec(ndim=2)

    def build(self, shape):
        self.gain = self.add_variable("gain", [], initializer=tf.ones_initializer())
        self.calls = self.add_weight("calls", [], tf.int32, trainable=False)

    def call(self, x, training=None):
        self.add_update(tf.assign_add(self.calls, 1))
        self.add_loss(tf.reduce_sum(x), inputs=x)
        return self.norm(self.parts[0](x), training=training) * self.gain


def case_subclass_with_nested_layers():
    x, block = tf.ones([2, 3]), MyBlock2D()
    y = block(x, training=True)
    found = [[y], block.trainable_weights, block.non_trainable_weights, block.updates, block.losses]
    found += [block.get_updates_for(x), block.get_updates_for(None), block.get_losses_for(x)]
    found.append(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
    block.trainable = False
    found += [block.trainable_variables, block.variables, block.updates, block.norm.trainable_variables]
    found.append(block.submodules)
    return (
        [names(items) for items in found],
        block.name,
        block.dtype,
        block.count_params(),
        raises(block, x[0]),
    )


def case_config_and_copy():
    layer = L.Dense(
        2, "relu", kernel_initializer="orthogonal", kernel_regularizer="l1", kernel_constraint="max_norm"
    )
    twins = [L.Dense.from_config(layer.get_config()), copy.deepcopy(layer)]
    outputs = [twin(tf.ones([1, 3])) for twin in twins]
    limited = twins[0].kernel.constraint(tf.constant([[3.0, 0.1], [4.0, 0.1]]))
    return layer.get_config(), names(outputs), layer.built, tf.Session().run(limited)


def case_keras_style():
    with L.experimental.keras_style_scope():
        layers = [L.Dense(1), L.Dense(1, name="named")]
    outputs = [layer(tf.ones([1, 2])) for layer in layers]
    return names(outputs), names(tf.global_variables()), raises(layers[0], outputs[0], scope="other")


def case_errors():
    x, image = tf.ones([2, 3]), tf.placeholder(tf.float32, [None, 4, 4, None])
    L.dense(x, 2, name="taken")
    return [
        raises(L.dense, x, 2, name="taken"),
        raises(L.dense, x, 2, name="missing", reuse=True),
        raises(L.dense, x[0], 2),
        raises(L.dense, tf.placeholder(tf.float32), 2),
        raises(L.dense, tf.ones([2, 3], tf.int32), 2),
        raises(L.dense, x, 2, "unknown"),
        raises(L.Dense, 2, colour="red"),
        raises(L.conv2d, image, 2, 2),
        raises(L.conv2d, x, 2, 2),
        raises(L.Conv2D, 2, (1, 2, 3)),
        raises(L.Conv2D, 2, 2, padding="causal"),
        raises(L.MaxPooling2D, 2, None),
        raises(L.batch_normalization, image),
        raises(L.batch_normalization, x, axis=2),
        raises(L.batch_normalization, x, renorm=True, renorm_clipping={"other": 1}),
    ]


def case_first_call_inside_a_loop():
    layer = L.Dense(2, kernel_initializer=tf.ones_initializer(), kernel_regularizer=tf.nn.l2_loss)
    _, y = tf.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, layer(x)), [0, tf.ones([1, 2])])
    return names(layer.weights), started().run([y, layer.losses])


def case_eager():
    from tensorflow.python.eager import context

    with context.eager_mode():
        norm = L.BatchNormalization(momentum=0.5)
        conv = L.Conv1D(1, 2, kernel_initializer="ones", kernel_regularizer="l2", activity_regularizer="l1")
        outputs = [conv(norm(sample([2, 3, 2]), training=training)) for training in (True, False)]
        loss = tf.losses.mean_squared_error(outputs[0], outputs[1], np.ones([2, 1, 1]))
        values = [x.numpy() for x in outputs + conv.losses + norm.weights + [loss]]
        return values, names(conv.weights), norm.updates, raises(tf.metrics.mean, [1.0])
