"""contrib.seq2seq and contrib.legacy_seq2seq."""

import numpy as np
import tensorflow as tf
from casekit import raises
from rnnkit import each, fed, wave

REFERENCE = "tf1"
rnn, s2s, legacy = tf.contrib.rnn, tf.contrib.seq2seq, tf.contrib.legacy_seq2seq


def cell():
    return rnn.BasicRNNCell(2)


def table():
    return tf.get_variable("table", [5, 2])


def case_attention():
    def build(row):
        wrapper = row(fed(wave(2, 3, 2)), fed([3, 2]))
        state = wrapper.zero_state(2, tf.float32)
        for time in range(2):
            output, state = wrapper(fed(wave(2, 1, phase=time)), state)
        return output, state

    def wrapped(kind, size=None, **options):
        return lambda memory, lengths: s2s.AttentionWrapper(cell(), kind(2, memory, lengths, **options), size)

    def several(memory, lengths):
        both = [s2s.LuongAttention(2, memory, lengths), s2s.LuongAttention(2, memory, scale=True)]
        return s2s.AttentionWrapper(
            cell(), both, [1, 2], output_attention=False, initial_cell_state=memory[:, 0]
        )

    rows = {
        "bahdanau": wrapped(s2s.BahdanauAttention, 3, normalize=True),
        "hardmax": wrapped(s2s.LuongAttention, probability_fn=s2s.hardmax),
        "parallel": wrapped(
            s2s.BahdanauMonotonicAttention, sigmoid_noise=0.5, sigmoid_noise_seed=2, score_bias_init=-1.0
        ),
        "recursive": wrapped(s2s.LuongMonotonicAttention, scale=True, mode="recursive"),
        "hard": wrapped(s2s.LuongMonotonicAttention, mode="hard"),
        "several": several,
        "own_layer": lambda m, n: s2s.AttentionWrapper(
            cell(), s2s.BahdanauAttention(3, m), attention_layer=tf.layers.Dense(1)
        ),
    }
    return each(rows, build)


def decode(helper, size=5, **options):
    decoder = s2s.BasicDecoder(cell(), helper, fed(wave(3, 2)), tf.layers.Dense(size))
    return s2s.dynamic_decode(decoder, parallel_iterations=1, **options)  # Keeps the random draws in order.


def case_training_helpers():
    class Subclass(s2s.TrainingHelper):
        def next_inputs(self, time, outputs, state, **unused):
            finished, inputs, state = super(Subclass, self).next_inputs(time, outputs, state)
            return finished | (time >= 1), inputs, state

    rows = {
        "plain": lambda x, n: decode(s2s.TrainingHelper(x, n)),
        "imputed": lambda x, n: decode(
            s2s.TrainingHelper(x, n), impute_finished=True, maximum_iterations=2, output_time_major=True
        ),
        "subclass": lambda x, n: decode(Subclass(x, n), 2),
        "embedding": lambda x, n: decode(
            s2s.ScheduledEmbeddingTrainingHelper(x, n, table(), 0.5, seed=1, scheduling_seed=2)
        ),
        "output": lambda x, n: decode(
            s2s.ScheduledOutputTrainingHelper(x, n, 0.5, seed=1, auxiliary_inputs=x), 2
        ),
        "output_fn": lambda x, n: decode(
            s2s.ScheduledOutputTrainingHelper(x, n, 0.5, seed=1, next_inputs_fn=lambda y: y[:, :2]), 3
        ),
    }
    return each(rows, lambda row: row(fed(wave(3, 4, 2)), fed([3, 0, 2])))


def case_inference_helpers():
    def custom():
        start = fed(wave(3, 2))
        return s2s.CustomHelper(
            lambda: (start[:, 0] > 5, start),
            lambda time, outputs, state: tf.argmin(outputs, 1, output_type=tf.int32),
            lambda time, outputs, state, sample_ids: (time >= sample_ids, outputs[:, :2], state),
        )

    rows = {
        "greedy": lambda: s2s.GreedyEmbeddingHelper(table(), fed([0, 1, 2]), 3),
        "sample": lambda: s2s.SampleEmbeddingHelper(table(), [0, 1, 2], 3, 2.0, seed=4),
        "inference": lambda: s2s.InferenceHelper(
            lambda y: y[:, :2], [2], tf.float32, fed(wave(3, 2)), lambda y: y[:, 0] > 0, tf.tanh
        ),
        "custom": custom,
    }
    return each(rows, lambda row: decode(row(), maximum_iterations=3), gradients=False)


def case_beam_search():
    def build(options):
        memory, lengths = s2s.tile_batch((fed(wave(2, 3, 2)), fed([3, 2])), 3)
        wrapper = s2s.AttentionWrapper(
            cell(), s2s.LuongAttention(2, memory, lengths), 2, alignment_history=True
        )
        start = wrapper.zero_state(6, tf.float32).clone(cell_state=s2s.tile_batch(fed(wave(2, 2)), 3))
        decoder = s2s.BeamSearchDecoder(
            wrapper, table(), options[0]([0, 4]), options[1], start, 3, tf.layers.Dense(5), *options[2:]
        )
        outputs, state, lengths = s2s.dynamic_decode(decoder, maximum_iterations=4)
        inner = state.cell_state
        if options[0] is list:  # With a known batch size, the history stays a TensorArray.
            inner = inner._replace(alignment_history=inner.alignment_history.stack())
        return outputs, state._replace(cell_state=inner), lengths

    return each({"plain": [fed, 1], "penalized": [list, 2, 0.7, 0.3]}, build, gradients=False)


def case_gather_tree_and_losses():
    ids = np.arange(12, dtype=np.int32).reshape(3, 2, 2)
    arguments = (
        tf.constant(wave(2, 3, 4)),
        tf.constant([[0, 1, 3], [2, 2, 0]]),
        tf.constant([[1, 0.5, 0], [2, 0, 0]]),
    )
    flags = [
        (1, 1, 0, 0),
        (1, 0, 0, 0),
        (0, 1, 0, 0),
        (0, 0, 0, 0),
        (0, 0, 1, 1),
        (0, 0, 1, 0),
        (0, 0, 0, 1),
        (1, 0, 0, 1),
    ]
    lists = [tf.unstack(x, axis=1) for x in arguments]
    sess = tf.Session()
    return (
        sess.run(s2s.gather_tree(ids, ids // 3 % 2, [3, 2], 5)),
        raises(sess.run, s2s.gather_tree(ids, ids * 0 - 1, [3, 2], 5)),
        sess.run([s2s.sequence_loss(*(arguments + row)) for row in flags]),
        [raises(s2s.sequence_loss, *(arguments + row)) for row in [(1, 0, 1, 0), (0, 1, 0, 1)]],
        sess.run([legacy.sequence_loss(*lists), legacy.sequence_loss(*(lists + [False, False]))]),
    )


def case_legacy():
    def buckets(ids, _):
        model = lambda x, y: legacy.embedding_rnn_seq2seq(x, y, cell(), 5, 5, 2)
        return legacy.model_with_buckets(
            ids, ids, ids, [tf.ones([2])] * 2, [(1, 1), (2, 2)], model, per_example_loss=True
        )

    def projection():
        return tf.get_variable("w", [2, 5]), tf.get_variable("b", [5])

    def flag():
        return tf.placeholder_with_default(True, [])

    rows = {
        "basic": lambda ids, x: legacy.basic_rnn_seq2seq(x, x, cell()),
        "tied": lambda ids, x: legacy.tied_rnn_seq2seq(x, x, cell(), lambda previous, i: previous * i),
        "embedding": lambda ids, x: legacy.embedding_rnn_seq2seq(
            ids, ids, rnn.LSTMCell(2), 5, 5, 2, projection(), flag()
        ),
        "embedding_tied": lambda ids, x: legacy.embedding_tied_rnn_seq2seq(
            ids, ids, cell(), 5, 2, 3, feed_previous=True
        ),
        "attention": lambda ids, x: legacy.attention_decoder(
            x, x[0], tf.stack(x, 1), cell(), 3, 2, initial_state_attention=True
        ),
        "embedding_attention": lambda ids, x: legacy.embedding_attention_seq2seq(
            ids, ids, cell(), 5, 5, 2, feed_previous=flag()
        ),
        "one2many": lambda ids, x: legacy.one2many_rnn_seq2seq(
            ids, {"a": ids}, cell(), {"a": cell()}, 5, {"a": 5}, 2
        ),
        "buckets": buckets,
    }
    return each(
        rows, lambda row: row([fed([1, 4]), fed([0, 2])], [fed(wave(2, 2)), fed(wave(2, 2, phase=3))])
    )
