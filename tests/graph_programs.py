"""Training graphs with control flow, for tests that write them to files. Each maps `x` to a prediction."""

import numpy as np

import tfcompat as tf

FEED = np.linspace(-1, 1.5, 24, dtype=np.float32).reshape(2, 4, 3)


def weights(*shape, name="w", **options):
    values = np.random.RandomState(len(name)).uniform(-0.7, 0.7, shape).astype(np.float32)
    return tf.Variable(values, name=name, **options)


def cond_and_loop(x):
    w, u = weights(3, 3), weights(3, name="scale", use_resource=True)
    h = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(tf.tensordot(x, w, 1)), lambda: x * u)

    def step(i, state):
        return i + 1, tf.cond(tf.equal(i % 2, 0), lambda: tf.sin(state @ w) + h[:, i], lambda: state * u)

    return tf.while_loop(lambda i, _: i < tf.shape(x)[1], step, (0, tf.reduce_mean(h, 1)))[1]


def dynamic_rnn(x):
    cell = tf.nn.rnn_cell.LSTMCell(2, initializer=tf.random_uniform_initializer(-1, 1, seed=1))
    outputs, state = tf.nn.dynamic_rnn(cell, x, [4, 2], dtype=tf.float32)
    return outputs + state.c[:, None]


def nested_loops(x):
    w = weights(3)
    w += tf.foldl(lambda total, item: total * item, w)
    return tf.map_fn(lambda rows: tf.scan(lambda total, row: tf.tanh(total * w + row), rows * w), x)


def growing_array(x):
    w = weights(3)
    items = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    _, items = tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, x[0, i] * w)), (0, items))
    return items.stack() + items.gather([0, 2, 1])


def variable_changed_in_bodies(x):
    w, count = weights(3), tf.Variable(0.0, trainable=False, name="count")
    average = tf.train.ExponentialMovingAverage(0.5)

    def counted():
        with tf.control_dependencies([average.apply([w])]):
            return x * w

    h = tf.cond(tf.reduce_sum(x) > 0, counted, lambda: x)
    return tf.while_loop(lambda i, _: i < 2, lambda i, h: (i + 1, h + 0.1 * count.assign_add(1.0)), (0, h))[1]


def embeddings_in_a_loop(x):
    table = weights(5, 3)
    return tf.map_fn(
        lambda ids: tf.gather(table, ids) * x[0], tf.constant([[0, 1, 1, 4], [1, 0, 3, 3]]), tf.float32
    )


def case_and_function(x):
    from tfcompat.python.framework import function

    w, u = weights(3), weights(3, name="scale", use_resource=True)
    scaled = function.Defun(tf.float32)(lambda a: tf.exp(a * w) * u)
    chosen = tf.switch_case(tf.shape(x)[0] - 1, [lambda: x, lambda: scaled(x), lambda: -x])
    return scaled(tf.sin(chosen))


def value_from_a_branch(x):
    w, inside = weights(3), []
    tf.cond(tf.reduce_sum(x) > 0, lambda: inside.append(tf.tanh(x * w)) or x, lambda: x)
    return inside[0] * 2


def input_pipeline(x):
    scale = tf.constant([1.0, 0.5, 2.0])
    rows = (
        tf.data.Dataset.range(5)
        .repeat()
        .map(lambda i: tf.cast(i, tf.float32) * scale)
        .filter(lambda row: row[0] > 0)
    )
    return x * weights(3) + rows.batch(4).make_one_shot_iterator().get_next()


def decoded_image(x):
    pixels = tf.image.decode_image(tf.image.encode_png(np.arange(12, dtype=np.uint8).reshape(1, 4, 3)), 3)
    return x * weights(3) + tf.cast(pixels, tf.float32) / 12


def traced_function(x):
    w = weights(3, use_resource=True)
    halved = tf.function(lambda a: tf.cond(tf.reduce_sum(a) > 0, lambda: tf.tanh(a * w), lambda: a / 2))
    return halved(x) + halved(-x)


def gradient_from_a_kernel(x):
    return tf.linalg.expm(weights(3, 3)) + tf.matrix_determinant(weights(3, 3, name="second")) * x[0, 0]


PROGRAMS = {
    program.__name__: program
    for program in (
        cond_and_loop,
        dynamic_rnn,
        nested_loops,
        growing_array,
        variable_changed_in_bodies,
        embeddings_in_a_loop,
        case_and_function,
        value_from_a_branch,
        input_pipeline,
        decoded_image,
        traced_function,
        gradient_from_a_kernel,
    )
}


def build(name):
    """Adds "x", "y", "loss", "train" and "init" to the default graph."""
    x = tf.placeholder(tf.float32, [None, None, 3], "x")
    y = tf.identity(PROGRAMS[name](x), "y")
    loss = tf.reduce_mean(tf.square(y - tf.placeholder(tf.float32, [], "label")), name="loss")
    tf.train.MomentumOptimizer(0.05, 0.5).minimize(loss, name="train")
    tf.global_variables_initializer()
    return x, y


def trained(sess, scope=""):
    """The prediction, then the losses of three steps."""
    feeds = {f"{scope}x:0": FEED, f"{scope}label:0": 0.25}
    found = [sess.run(f"{scope}y:0", {f"{scope}x:0": FEED})]
    return found + [sess.run([f"{scope}loss:0", f"{scope}train"], feeds)[0] for _ in range(3)]
