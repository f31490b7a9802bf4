"""Ordinary TensorFlow 1.x programs. Each builds its graph and returns step() -> loss."""

import atexit
import os
import tempfile

import inputs
import numpy as np
import tensorflow as tf

if not tf.__version__.startswith("1."):
    tf = tf.compat.v1
    tf.disable_v2_behavior()


def variables(weights):
    return {name: tf.Variable(value, name=name) for name, value in weights.items()}


def dense(v, name, x):
    return tf.matmul(x, v[name + "_w"]) + v[name + "_b"]


def stack(v, x, layers, activation=tf.nn.relu):
    for i in range(layers - 1):
        x = activation(dense(v, "fc%d" % i, x))
    return dense(v, "fc%d" % (layers - 1), x)


def cross_entropy(logits, labels):
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def trainer(loss, train_op, placeholders, batches):
    sess = start()
    return lambda: sess.run([loss, train_op], dict(zip(placeholders, next(batches))))[0]


def softmax():
    weights, batches = inputs.softmax()
    x, y = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.int32, [None])
    loss = cross_entropy(stack(variables(weights), x, 1), y)
    return trainer(loss, tf.train.GradientDescentOptimizer(0.1).minimize(loss), (x, y), batches)


def mlp():
    weights, batches = inputs.mlp()
    x, y = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.int32, [None])
    loss = cross_entropy(stack(variables(weights), x, 3), y)
    return trainer(loss, tf.train.AdamOptimizer(1e-3).minimize(loss), (x, y), batches)


def policy():
    weights, batches = inputs.policy()
    observation = tf.placeholder(tf.float32, [None, 8])
    probabilities = tf.nn.softmax(stack(variables(weights), observation, 3, tf.tanh))
    sess = start()
    return lambda: sess.run(probabilities, {observation: next(batches)[0]})[0, 0]


def cnn():
    weights, batches = inputs.cnn()
    v = variables(weights)
    x, y = tf.placeholder(tf.float32, [None, 28, 28, 1]), tf.placeholder(tf.int32, [None])
    h = x
    for name in ("conv0", "conv1"):
        h = tf.nn.relu(tf.nn.conv2d(h, v[name + "_w"], [1, 1, 1, 1], "SAME") + v[name + "_b"])
        h = tf.nn.max_pool(h, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    loss = cross_entropy(stack(v, tf.reshape(h, [-1, 7 * 7 * 32]), 2), y)
    return trainer(loss, tf.train.AdamOptimizer(1e-4).minimize(loss), (x, y), batches)


def resnet():
    weights, batches = inputs.resnet()
    v, updates = variables(weights), []

    def conv_norm(name, h, stride=1):
        h = tf.nn.conv2d(h, v[name + "_w"], [1, stride, stride, 1], "SAME")
        h, mean, variance = tf.nn.fused_batch_norm(h, v[name + "_scale"], v[name + "_shift"])
        for value in (mean, variance):
            average = tf.Variable(tf.zeros(h.shape[-1:]), trainable=False)
            updates.append(tf.assign_sub(average, 0.1 * (average - value)))
        return h

    x, y = tf.placeholder(tf.float32, [None, 32, 32, 3]), tf.placeholder(tf.int32, [None])
    h = tf.nn.relu(conv_norm("stem", x))
    for name, _, _, stride in inputs.RESNET_BLOCKS:
        skip = conv_norm(name + "skip", h, stride) if stride > 1 else h
        h = tf.nn.relu(conv_norm(name + "0", h, stride))
        h = tf.nn.relu(conv_norm(name + "1", h) + skip)
    loss = cross_entropy(stack(v, tf.reduce_mean(h, [1, 2]), 1), y)
    with tf.control_dependencies(updates):
        train_op = tf.train.MomentumOptimizer(0.05, 0.9).minimize(loss)
    return trainer(loss, train_op, (x, y), batches)


def lstm(ragged=False):
    weights, batches = inputs.lstm(ragged)
    v = variables(weights)
    x, y = tf.placeholder(tf.float32, [20, None, 64]), tf.placeholder(tf.int32, [20, None])
    length = tf.shape(x)[1]
    xs = tf.TensorArray(tf.float32, length).unstack(tf.transpose(x, [1, 0, 2]))

    def cell(t, c, h, hs):
        i, j, f, o = tf.split(dense(v, "cell", tf.concat([xs.read(t), h], 1)), 4, 1)
        c = c * tf.sigmoid(f + 1.0) + tf.sigmoid(i) * tf.tanh(j)
        h = tf.tanh(c) * tf.sigmoid(o)
        return t + 1, c, h, hs.write(t, h)

    zeros = tf.zeros([20, 128])
    hs = tf.while_loop(lambda t, *_: t < length, cell, (0, zeros, zeros, tf.TensorArray(tf.float32, length)))[
        -1
    ]
    outputs = tf.reshape(tf.transpose(hs.stack(), [1, 0, 2]), [-1, 128])
    loss = cross_entropy(stack(v, outputs, 1), tf.reshape(y, [-1]))
    trainable = tf.trainable_variables()
    gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, trainable), 0.25)
    train_op = tf.train.GradientDescentOptimizer(1.0).apply_gradients(zip(gradients, trainable))
    return trainer(loss, train_op, (x, y), batches)


def transformer():
    weights, batches = inputs.transformer()
    v, seeds = variables(weights), iter(range(1, 100))

    def dropout(h):
        return tf.nn.dropout(h, rate=0.1, seed=next(seeds))

    def norm(name, h):
        mean, variance = tf.nn.moments(h, [1], keep_dims=True)
        return (h - mean) * tf.rsqrt(variance + 1e-6) * v[name + "_scale"] + v[name + "_shift"]

    def gelu(h):
        return 0.5 * h * (1.0 + tf.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * tf.pow(h, 3))))

    def heads(h):
        return tf.transpose(tf.reshape(h, [16, 64, 4, 32]), [0, 2, 1, 3])

    ids, y = tf.placeholder(tf.int32, [16, 64]), tf.placeholder(tf.int32, [16])
    h = dropout(tf.reshape(tf.nn.embedding_lookup(v["words"], ids) + v["positions"], [-1, 128]))
    for n in "ab":
        query, key, value = [heads(dense(v, n + name, h)) for name in ("query", "key", "value")]
        attention = dropout(tf.nn.softmax(tf.matmul(query, key, transpose_b=True) * 32**-0.5))
        context = tf.reshape(tf.transpose(tf.matmul(attention, value), [0, 2, 1, 3]), [-1, 128])
        h = norm(n + "0", h + dropout(dense(v, n + "mix", context)))
        h = norm(n + "1", h + dropout(dense(v, n + "down", gelu(dense(v, n + "up", h)))))
    loss = cross_entropy(stack(v, tf.reshape(h, [16, 64, 128])[:, 0], 1), y)
    return trainer(loss, tf.train.AdamOptimizer(1e-4).minimize(loss), (ids, y), batches)


def embedding():
    weights, batches = inputs.embedding()
    rows = weights.pop("table")
    v = variables(weights)
    table = tf.Variable(tf.zeros(rows.shape))
    ids, y = tf.placeholder(tf.int32, [None, 8]), tf.placeholder(tf.int32, [None])
    loss = cross_entropy(stack(v, tf.reduce_sum(tf.nn.embedding_lookup(table, ids), 1), 1), y)
    train_op = tf.train.AdagradOptimizer(0.5).minimize(loss)
    sess = start()
    table.load(rows, sess)  # fed rather than built into the graph, as pretrained vectors are
    return lambda: sess.run([loss, train_op], dict(zip((ids, y), next(batches))))[0]


def pinn():
    weights, batches = inputs.pinn()
    x, t = tf.placeholder(tf.float32, [None, 1]), tf.placeholder(tf.float32, [None, 1])
    u = stack(variables(weights), tf.concat([x, t], 1), 7, tf.tanh)
    u_t = tf.gradients(u, t)[0]
    u_x = tf.gradients(u, x)[0]
    u_xx = tf.gradients(u_x, x)[0]
    loss = tf.reduce_mean(tf.square(u_t + u * u_x - 0.1 * u_xx)) + tf.reduce_mean(tf.square(u - tf.sin(x)))
    return trainer(loss, tf.train.AdamOptimizer(1e-3).minimize(loss), (x, t), batches)


def accumulate_n():
    weights, _ = inputs.accumulate_n()
    parts = [tf.Variable(value, use_resource=True) for value in weights.values()]
    total = tf.Variable(tf.zeros([256, 256]), use_resource=True)
    updated = total.assign(0.9 * total + tf.accumulate_n(parts))
    loss = tf.reduce_mean(tf.square(updated))
    sess = start()
    return lambda: sess.run(loss)


def input_pipeline():
    weights, _ = inputs.mlp()
    dataset = (
        tf.data.Dataset.from_tensor_slices(inputs.images())
        .shuffle(1000, seed=1)
        .map(lambda pixels, label: (tf.cast(pixels, tf.float32) / 127.5 - 1.0, label))
        .batch(128)
        .repeat()
        .prefetch(2)
    )
    x, y = tf.data.make_one_shot_iterator(dataset).get_next()
    loss = cross_entropy(stack(variables(weights), x, 3), y)
    train_op = tf.train.AdamOptimizer(1e-3).minimize(loss)
    sess = start()
    return lambda: sess.run([loss, train_op])[0]


def tfrecords():
    weights, _ = inputs.mlp()
    descriptor, path = tempfile.mkstemp(".tfrecord")
    os.close(descriptor)
    atexit.register(os.remove, path)
    with tf.io.TFRecordWriter(path) as writer:
        for pixels, label in zip(*inputs.images()):
            example = tf.train.Example()
            example.features.feature["pixels"].bytes_list.value.append(pixels.tobytes())
            example.features.feature["label"].int64_list.value.append(int(label))
            writer.write(example.SerializeToString())

    def parse(record):
        features = {"pixels": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}
        example = tf.parse_single_example(record, features)
        pixels = tf.reshape(tf.decode_raw(example["pixels"], tf.uint8), [784])
        return tf.cast(pixels, tf.float32) / 127.5 - 1.0, example["label"]

    dataset = tf.data.TFRecordDataset(path).shuffle(1000, seed=1).map(parse).batch(128).repeat().prefetch(2)
    x, y = tf.data.make_one_shot_iterator(dataset).get_next()
    loss = cross_entropy(stack(variables(weights), x, 3), y)
    train_op = tf.train.AdamOptimizer(1e-3).minimize(loss)
    sess = start()
    return lambda: sess.run([loss, train_op])[0]


def ragged_lengths():
    return lstm(ragged=True)


def masked_loss():
    weights, batches = inputs.masked_loss()
    x, y = tf.placeholder(tf.float32, [32, 50, 64]), tf.placeholder(tf.int32, [32, 50])
    mask = tf.placeholder(tf.bool, [32, 50])
    logits = tf.reshape(stack(variables(weights), tf.reshape(x, [-1, 64]), 3), [32, 50, 20])
    loss = cross_entropy(tf.boolean_mask(logits, mask), tf.boolean_mask(y, mask))
    return trainer(loss, tf.train.AdamOptimizer(1e-3).minimize(loss), (x, y, mask), batches)
