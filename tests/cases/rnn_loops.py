"""The loops that run a cell over a sequence, and the CRF that is built on them."""

import numpy as np
import tensorflow as tf
from casekit import raises
from rnnkit import each, fed, observe, wave

REFERENCE = "tf1"
rnn, crf = tf.contrib.rnn, tf.contrib.crf
FLOAT = dict(dtype=tf.float32)


def cell():
    return rnn.BasicRNNCell(2)


def sequences(row):
    return row(fed(wave(3, 4, 2)), fed([3, 0, 2]))


def swapped(x):
    return tf.transpose(x, [1, 0, 2])


class Counting(rnn.RNNCell):
    """Takes a pair, gives a pair, and has a scalar in its state."""

    output_size, state_size = (2, tf.TensorShape([1, 2])), (2, tf.TensorShape([]))

    def call(self, inputs, state):
        total = inputs[0] * inputs[1] + state[0] * tf.get_variable("decay", [2])
        return (total, total[:, None]), (total, state[1] + 1)


def case_dynamic():
    # With parallel iterations, TensorFlow draws the masks in an order that changes from run to run.
    table = {
        "plain": lambda x, n: tf.nn.dynamic_rnn(cell(), x, scope="own", **FLOAT),
        "dropout": lambda x, n: tf.nn.dynamic_rnn(
            rnn.DropoutWrapper(rnn.LSTMCell(2), 0.7, 0.8, seed=1), x, n, parallel_iterations=1, **FLOAT
        ),
        "all_empty": lambda x, n: tf.nn.dynamic_rnn(cell(), swapped(x), n * 0, x[:, 0], time_major=True),
        "nested": lambda x, n: tf.nn.dynamic_rnn(Counting(), (x, x + 1), n, (x[:, 0], tf.constant(0.0))),
        "both_ways": lambda x, n: tf.nn.bidirectional_dynamic_rnn(cell(), cell(), x, n, **FLOAT),
        "stack": lambda x, n: rnn.stack_bidirectional_dynamic_rnn(
            [cell(), cell()], [cell(), cell()], x, **FLOAT
        ),
    }
    return each(table, sequences)


def case_static():
    table = {
        "lengths": lambda x, n: tf.nn.static_rnn(cell(), tf.unstack(x, axis=1), sequence_length=n, **FLOAT),
        "both_ways": lambda x, n: rnn.static_bidirectional_rnn(
            cell(), cell(), tf.unstack(x, axis=1), sequence_length=n, **FLOAT
        ),
        "stack": lambda x, n: rnn.stack_bidirectional_rnn(
            [cell()], [cell()], [x[:, 0], x[:, 1]], [x[:, 2]], [x[:, 3]]
        ),
    }
    return each(table, sequences)


def case_fused():
    table = {
        "lengths": lambda x, n: rnn.LSTMBlockFusedCell(2, 0.5, 0.2, True)(
            swapped(x), sequence_length=n, **FLOAT
        ),
        "state": lambda x, n: rnn.LSTMBlockFusedCell(2)(swapped(x), (x[:, 0], x[:, 1])),
        "reversed": lambda x, n: rnn.TimeReversedFusedRNN(rnn.FusedRNNCellAdaptor(cell(), True))(
            swapped(x), sequence_length=n, **FLOAT
        ),
        "list": lambda x, n: rnn.TimeReversedFusedRNN(rnn.FusedRNNCellAdaptor(cell()))(
            [x[:, 0], x[:, 1]], **FLOAT
        ),
    }
    return each(table, sequences)


def case_raw_rnn():
    x, lengths, unit = fed(wave(3, 4, 2)), fed([3, 1, 2]), rnn.GRUCell(2)

    def loop_fn(time, output, state, total):
        if output is None:
            return time >= lengths, x[:, 0], x[:, 1], None, tf.constant(0.0)
        return time >= lengths, x[:, time], state, output, total + tf.reduce_sum(output)

    emitted, state, total = tf.nn.raw_rnn(unit, loop_fn)
    return observe([emitted.stack(), state, total])


def case_state_saving():
    class Saver(object):
        kept = tf.Variable(wave(1, 2))

        def state(self, name):
            return tf.identity(self.kept) + 0

        def save_state(self, name, value):
            return self.kept.assign(value)

    with tf.variable_scope("model", initializer=tf.constant_initializer(0.3)):
        outputs, _ = tf.nn.static_state_saving_rnn(cell(), [tf.ones([1, 1])] * 2, Saver(), "h")
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.run(outputs[-1]), sess.run(outputs[-1]), sess.run(Saver.kept)


def case_a_graph_seed_gives_the_weights_of_an_unrolled_cell():
    tf.set_random_seed(7)
    tf.nn.static_rnn(rnn.BasicLSTMCell(1), [tf.placeholder(tf.float32, [None, 1])] * 2, **FLOAT)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.run(tf.global_variables())


def case_crf():
    def build(count):
        scores, moves = tf.get_variable("scores", [4, count, 3]), tf.constant(wave(3, 3))
        tags, lengths = (
            fed(np.arange(4 * count).reshape(4, count) ** 2 % 3),
            fed(np.minimum([3, 0, 1, 4], count)),
        )
        return (
            crf.crf_log_likelihood(scores, tags, lengths, None if count > 1 else moves)[0],
            crf.crf_decode(scores, moves, lengths),
            crf.crf_multitag_sequence_score(scores, wave(4, count, 3) > -0.9, tf.maximum(lengths, 1), moves),
        )

    return each({"long": 4, "single": 1}, build), crf.viterbi_decode(wave(4, 3), wave(3, 3, phase=2))


def case_errors():
    x, lengths = tf.zeros([2, 3, 1]), tf.placeholder(tf.int32, [None])
    outputs, _ = tf.nn.dynamic_rnn(cell(), x, lengths, **FLOAT)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return [
        raises(sess.run, outputs, {lengths: [1, 2, 3]}),
        raises(tf.nn.dynamic_rnn, cell(), x, **FLOAT),
        raises(tf.nn.dynamic_rnn, cell(), x, scope="a"),
        raises(tf.nn.dynamic_rnn, None, x),
        raises(tf.nn.dynamic_rnn, cell(), x[0], scope="b", **FLOAT),
        raises(tf.nn.dynamic_rnn, cell(), x, [[1, 1]], scope="c", **FLOAT),
        raises(tf.nn.static_rnn, cell(), x, **FLOAT),
        raises(tf.nn.static_rnn, cell(), [], **FLOAT),
    ]
