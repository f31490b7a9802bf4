"""Whole small training programs in the low-level style of tutorials and papers; each returns its losses."""

import numpy as np
import tensorflow as tf
from casekit import tolerance

REFERENCE = "tf1"


def classes(count, features, kinds):
    """Returns inputs and one-hot labels that a linear model can separate."""
    rng = np.random.RandomState(0)
    x = rng.randn(count, features)
    return x, np.eye(kinds)[x.dot(rng.randn(features, kinds)).argmax(1)]


def dense(x, units, name, activation=None):
    with tf.variable_scope(name):
        w = tf.get_variable("w", [x.get_shape()[1], units])
        b = tf.get_variable("b", [units], initializer=tf.constant_initializer(0.0))
        y = tf.matmul(x, w) + b
        return activation(y) if activation else y


@tolerance(1e-4)
def case_linear_regression_one_sample_at_a_time():
    tf.set_random_seed(1)
    xs = np.linspace(-1, 1, 7)
    ys = 2 * xs + 0.3 + np.random.RandomState(0).randn(7) * 0.1
    X, Y = tf.placeholder("float"), tf.placeholder("float")
    W, b = tf.Variable(tf.random_normal([1]), name="weight"), tf.Variable(tf.random_normal([1]), name="bias")
    cost = tf.reduce_sum(tf.pow(tf.add(tf.multiply(X, W), b) - Y, 2)) / (2 * len(xs))
    step = tf.train.GradientDescentOptimizer(0.5).minimize(cost)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        curve = []
        for _ in range(10):
            for x, y in zip(xs, ys):
                sess.run(step, feed_dict={X: x, Y: y})
            curve.append(sess.run(cost, feed_dict={X: xs, Y: ys}))
        return curve, W.eval(), b.eval()


@tolerance(1e-4)
def case_softmax_regression():
    data, labels = classes(50, 6, 3)
    x, y_ = tf.placeholder(tf.float32, [None, 6]), tf.placeholder(tf.float32, [None, 3])
    W, b = tf.Variable(tf.zeros([6, 3])), tf.Variable(tf.zeros([3]))
    y = tf.nn.softmax(tf.matmul(x, W) + b)
    loss = tf.reduce_mean(-tf.reduce_sum(y_ * tf.log(y), reduction_indices=[1]))
    step = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
    with tf.Session() as sess:
        tf.global_variables_initializer().run()
        batches = [slice(i % 3 * 20, i % 3 * 20 + 20) for i in range(10)]
        curve = [sess.run([step, loss], {x: data[rows], y_: labels[rows]})[1] for rows in batches]
        accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(y, 1), tf.argmax(y_, 1)), tf.float32))
        return curve, accuracy.eval({x: data, y_: labels})


@tolerance(2e-4)
def case_perceptron_with_dropout():
    tf.set_random_seed(777)
    data, labels = classes(32, 8, 4)
    x, y, keep = (
        tf.placeholder(tf.float32, [None, 8]),
        tf.placeholder(tf.float32, [None, 4]),
        tf.placeholder(tf.float32),
    )
    hidden = tf.nn.dropout(dense(x, 16, "one", tf.nn.relu), keep_prob=keep)
    hidden = tf.nn.dropout(dense(hidden, 12, "two", tf.nn.relu), keep_prob=keep)
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits=dense(hidden, 4, "out"), labels=y))
    step = tf.train.AdamOptimizer(0.02).minimize(loss)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        curve = [sess.run([loss, step], {x: data, y: labels, keep: 0.7})[0] for _ in range(10)]
        return curve, loss.eval({x: data, y: labels, keep: 1.0})


@tolerance(2e-4)
def case_convolutional_classifier():
    tf.set_random_seed(3)
    data, labels = classes(16, 49, 3)
    x, y = tf.placeholder(tf.float32, [None, 49]), tf.placeholder(tf.int64, [None])
    weight = lambda *shape: tf.Variable(tf.truncated_normal(shape, stddev=0.2))
    bias = lambda n: tf.Variable(tf.constant(0.1, shape=[n]))
    image = tf.reshape(x, [-1, 7, 7, 1])
    for before, after in ((1, 4), (4, 6)):
        image = tf.nn.relu(
            tf.nn.conv2d(image, weight(3, 3, before, after), strides=[1, 1, 1, 1], padding="SAME")
            + bias(after)
        )
        image = tf.nn.max_pool(image, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME")
    logits = tf.matmul(tf.reshape(image, [-1, 24]), weight(24, 3)) + bias(3)
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits))
    count = tf.Variable(0, trainable=False)
    step = tf.train.MomentumOptimizer(
        tf.train.exponential_decay(0.1, count, 4, 0.5, staircase=True), 0.9
    ).minimize(loss, count)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return [sess.run([loss, step], {x: data, y: labels.argmax(1)})[0] for _ in range(10)]


@tolerance(2e-4)
def case_recurrent_network_in_a_while_loop():
    tf.set_random_seed(4)
    rng = np.random.RandomState(0)
    x, lengths = tf.placeholder(tf.float32, [None, None, 2]), tf.placeholder(tf.int32, [None])
    w_in, w_state, w_out = [
        tf.get_variable(n, s) for n, s in (("in", [2, 5]), ("state", [5, 5]), ("out", [5, 1]))
    ]
    inputs = tf.TensorArray(tf.float32, tf.shape(x)[1]).unstack(tf.transpose(x, [1, 0, 2]))

    def advance(t, state, outputs):
        state = tf.where(
            t < lengths, tf.tanh(tf.matmul(inputs.read(t), w_in) + tf.matmul(state, w_state)), state
        )
        return t + 1, state, outputs.write(t, tf.matmul(state, w_out)[:, 0])

    first = (0, tf.zeros([tf.shape(x)[0], 5]), tf.TensorArray(tf.float32, 0, dynamic_size=True))
    outputs = tf.transpose(tf.while_loop(lambda t, *_: t < tf.reduce_max(lengths), advance, first)[2].stack())
    target = tf.cumsum(x[:, : tf.shape(outputs)[1], 0], axis=1)
    loss = tf.reduce_mean(tf.boolean_mask(tf.square(outputs - target), tf.sequence_mask(lengths)))
    grads, _ = tf.clip_by_global_norm(tf.gradients(loss, tf.trainable_variables()), 1.0)
    step = tf.train.RMSPropOptimizer(0.1).apply_gradients(zip(grads, tf.trainable_variables()))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return [
            sess.run([loss, step], {x: rng.randn(4, 5 + i % 2, 2), lengths: rng.randint(1, 6, 4)})[0]
            for i in range(10)
        ]


@tolerance(1e-4)
def case_word_embeddings_with_negative_samples():
    tf.set_random_seed(5)
    rng = np.random.RandomState(0)
    words, contexts = tf.placeholder(tf.int32, [8]), tf.placeholder(tf.int32, [8])
    with tf.device("/cpu:0"):
        embeddings = tf.Variable(tf.random_uniform([12, 4], -1.0, 1.0))
        outputs = tf.Variable(tf.truncated_normal([12, 4], stddev=0.5))
    noise = tf.random_uniform([3], 0, 12, dtype=tf.int32)
    centre = tf.nn.embedding_lookup(embeddings, words)
    true_logits = tf.reduce_sum(centre * tf.nn.embedding_lookup(outputs, contexts), 1)
    noise_logits = tf.matmul(centre, tf.nn.embedding_lookup(outputs, noise), transpose_b=True)
    loss = (tf.reduce_sum(tf.nn.softplus(-true_logits)) + tf.reduce_sum(tf.nn.softplus(noise_logits))) / 8
    step = tf.train.AdagradOptimizer(0.5).minimize(loss)
    unit = embeddings / tf.sqrt(tf.reduce_sum(tf.square(embeddings), 1, keep_dims=True))
    with tf.Session() as sess:
        tf.global_variables_initializer().run()
        curve = [
            sess.run([loss, step], {words: w, contexts: (w + 1) % 12})[0] for w in rng.randint(0, 12, [10, 8])
        ]
        return curve, tf.matmul(unit[:1], unit, transpose_b=True).eval()


@tolerance(2e-4)
def case_adversarial_networks_with_two_optimizers():
    tf.set_random_seed(6)
    rng = np.random.RandomState(0)
    real = tf.placeholder(tf.float32, [None, 2])
    with tf.variable_scope("G"):
        fake = dense(dense(tf.random_normal([16, 3]), 8, "hidden", tf.nn.softplus), 2, "out")

    def judge(x, reuse):
        with tf.variable_scope("D", reuse=reuse):
            return dense(dense(x, 8, "hidden", lambda y: tf.maximum(0.2 * y, y)), 1, "out")

    on_real, on_fake = judge(real, False), judge(fake, True)
    entropy = lambda logits, like: tf.reduce_mean(
        tf.nn.sigmoid_cross_entropy_with_logits(logits=logits, labels=like(logits))
    )
    d_loss, g_loss = (
        entropy(on_real, tf.ones_like) + entropy(on_fake, tf.zeros_like),
        entropy(on_fake, tf.ones_like),
    )
    d_step = tf.train.AdamOptimizer(0.02, beta1=0.5).minimize(
        d_loss, var_list=[v for v in tf.trainable_variables() if v.name.startswith("D/")]
    )
    g_step = tf.train.AdamOptimizer(0.02, beta1=0.5).minimize(
        g_loss, var_list=tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, "G")
    )
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return [
            (sess.run([d_loss, d_step], {real: rng.randn(16, 2) + 2})[0], sess.run([g_loss, g_step])[0])
            for _ in range(10)
        ]


@tolerance(2e-4)
def case_physics_informed_network():
    tf.set_random_seed(1234)
    points = np.random.RandomState(0).uniform(-1, 1, [20, 2])
    sizes = [2, 8, 8, 1]
    weights = [
        tf.Variable(tf.truncated_normal([a, b], stddev=np.sqrt(2 / (a + b))), dtype=tf.float32)
        for a, b in zip(sizes, sizes[1:])
    ]
    biases = [tf.Variable(tf.zeros([1, b], dtype=tf.float32), dtype=tf.float32) for b in sizes[1:]]
    viscosity = tf.Variable([-2.0], dtype=tf.float32)
    x, t = tf.placeholder(tf.float32, [None, 1]), tf.placeholder(tf.float32, [None, 1])
    u = tf.concat([x, t], 1)
    for w, b in zip(weights, biases):
        u = tf.add(tf.matmul(u, w), b)
        u = u if w is weights[-1] else tf.tanh(u)
    u_x = tf.gradients(u, x)[0]
    residual = tf.gradients(u, t)[0] + u * u_x - tf.exp(viscosity) * tf.gradients(u_x, x)[0]
    loss = tf.reduce_mean(tf.square(u + tf.sin(np.pi * x))) + tf.reduce_mean(tf.square(residual))
    step = tf.train.AdamOptimizer(0.02).minimize(loss, gate_gradients=tf.train.Optimizer.GATE_GRAPH)
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as sess:
        sess.run(tf.global_variables_initializer())
        feed = {x: points[:, :1], t: points[:, 1:]}
        return [(sess.run(step, feed), sess.run(loss, feed))[1] for _ in range(10)], sess.run(viscosity)


@tolerance(2e-4)
def case_q_learning_with_a_target_network():
    tf.set_random_seed(8)
    rng = np.random.RandomState(0)
    state, following = tf.placeholder(tf.float32, [None, 4]), tf.placeholder(tf.float32, [None, 4])
    action, reward = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32, [None])
    q = {}
    for scope, x in (("online", state), ("target", following)):
        with tf.variable_scope(scope, initializer=tf.random_normal_initializer(0.0, 0.3)):
            q[scope] = dense(dense(x, 10, "hidden", tf.nn.relu), 3, "q")
    copy = [tf.assign(t, o) for t, o in zip(tf.global_variables("target"), tf.global_variables("online"))]
    chosen = tf.gather_nd(q["online"], tf.stack([tf.range(tf.shape(action)[0]), action], axis=1))
    error = chosen - tf.stop_gradient(reward + 0.9 * tf.reduce_max(q["target"], axis=1))
    loss = tf.reduce_mean(tf.where(tf.abs(error) < 1, 0.5 * tf.square(error), tf.abs(error) - 0.5))
    step, curve = tf.train.RMSPropOptimizer(0.05, momentum=0.5).minimize(loss), []
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for i in range(10):
            if i % 4 == 1:
                sess.run(copy)
            seen = rng.randn(12, 4)
            actions = sess.run(q["online"], {state: seen}).argmax(1)
            curve.append(
                sess.run(
                    [loss, step], {state: seen, following: seen[::-1], action: actions, reward: seen[:, 0]}
                )[0]
            )
    return curve


@tolerance(2e-4)
def case_graph_convolution_with_a_sparse_adjacency():
    tf.set_random_seed(123)
    data, labels = classes(10, 5, 2)
    edges = sorted((i, (i + d) % 10) for i in range(10) for d in (-1, 0, 1))
    adjacency = tf.sparse_placeholder(tf.float32)
    y, mask = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.int32)
    drop = tf.placeholder_with_default(0.0, shape=())
    first, second = [
        tf.Variable(tf.random_uniform(s, minval=-0.7, maxval=0.7, dtype=tf.float32)) for s in ([5, 6], [6, 2])
    ]
    hidden = tf.nn.relu(
        tf.sparse_tensor_dense_matmul(adjacency, tf.matmul(tf.constant(data, tf.float32), first))
    )
    logits = tf.sparse_tensor_dense_matmul(adjacency, tf.matmul(tf.nn.dropout(hidden, 1 - drop), second))
    weights = tf.cast(mask, tf.float32)
    fit = tf.reduce_mean(
        tf.nn.softmax_cross_entropy_with_logits(logits=logits, labels=y) * weights / tf.reduce_mean(weights)
    )
    step = tf.train.AdamOptimizer(0.05).minimize(fit + 5e-3 * tf.nn.l2_loss(first))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        feed = {adjacency: (edges, [1 / 3] * 30, (10, 10)), y: labels, mask: np.arange(10) < 6}
        return [(sess.run([fit, step], {**feed, drop: 0.3})[0], sess.run(fit, feed)) for _ in range(10)]
