"""What recorded cases cannot show: what compiles, the cuDNN layers, and properties over random inputs."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from rnnkit import wave

import tfcompat

rnn, cudnn, seq2seq = tf.contrib.rnn, tf.contrib.cudnn_rnn, tf.contrib.seq2seq


@pytest.fixture(autouse=True)
def new_graph():
    tf.reset_default_graph()


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


@pytest.mark.parametrize("decodes", [False, True])
def test_a_training_step_is_one_compiled_segment(decodes, monkeypatch):
    monkeypatch.setattr("tfcompat.runtime.policy.compile_mode", "always")
    x, lengths = tf.placeholder(tf.float32, [None, None, 2]), tf.placeholder(tf.int32, [None])
    keep = tf.placeholder(tf.float32, [])
    cell = rnn.MultiRNNCell([rnn.DropoutWrapper(rnn.LSTMCell(3), output_keep_prob=keep)])
    outputs, _ = tf.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
    if decodes:
        cell = seq2seq.AttentionWrapper(rnn.GRUCell(3), seq2seq.LuongAttention(3, outputs, lengths))
        state = cell.zero_state(tf.shape(x)[0], tf.float32)
        decoder = seq2seq.BasicDecoder(cell, seq2seq.TrainingHelper(x, lengths), state)
        outputs = seq2seq.dynamic_decode(decoder, impute_finished=True)[0].rnn_output
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(outputs**2))
    sess = started()
    for given in ([3, 1], [2, 3]) if decodes else ([3, 1], [1, 2]):
        feed = {x: wave(2, 4, 2), lengths: given, keep: 0.5}
        sess.run(train, feed)
    report = tfcompat.explain(sess, train, feed)
    *before, step = report.segments
    assert (step.kind, step.compilations, step.calls) == ("compiled", 1, 2), str(report)
    # The number of decoding steps is a shape, so the host works it out from the feed.
    assert [op.type for s in before for op in s.ops] == (["Max", "Maximum"] if decodes else [])


CUDNN = {
    "cudnn_lstm": (cudnn.CudnnLSTM, lambda: cudnn.CudnnCompatibleLSTMCell(3)),
    "cudnn_gru": (cudnn.CudnnGRU, lambda: cudnn.CudnnCompatibleGRUCell(3)),
    "cudnn_rnn_tanh": (cudnn.CudnnRNNTanh, lambda: rnn.BasicRNNCell(3)),
    "cudnn_rnn_relu": (cudnn.CudnnRNNRelu, lambda: rnn.BasicRNNCell(3, tf.nn.relu)),
}


@pytest.mark.parametrize("direction", ["unidirectional", "bidirectional"])
@pytest.mark.parametrize("name", CUDNN)
def test_cudnn_layers_have_the_variables_and_results_of_compatible_cells(name, direction, monkeypatch):
    monkeypatch.setattr("tfcompat.runtime.policy.compile_mode", "never")
    kind, new_cell = CUDNN[name]
    x, lengths = tf.constant(wave(4, 2, 5)), [4, 2]
    layer = kind(
        2, 3, direction=direction, dropout=0.5, bias_initializer=tf.random_normal_initializer(seed=1)
    )
    outputs, state = layer(x, sequence_lengths=lengths, training=False)
    assert layer.trainable_weights == tf.trainable_variables()
    options = dict(sequence_length=lengths, dtype=tf.float32, time_major=True)
    with tf.variable_scope(name, reuse=True):
        if direction == "unidirectional":
            wanted, ends = tf.nn.dynamic_rnn(rnn.MultiRNNCell([new_cell(), new_cell()]), x, **options)
        else:
            cells = [[new_cell(), new_cell()] for _ in range(2)]
            wanted, *sides = rnn.stack_bidirectional_dynamic_rnn(*cells, x, **options)
            ends = list(itertools.chain(*zip(*sides)))
    outputs, wanted, state, ends = started().run([outputs, wanted, state, ends])
    np.testing.assert_allclose(outputs, wanted, atol=1e-6)
    ends = [[end.h for end in ends], [end.c for end in ends]] if name == "cudnn_lstm" else [ends]
    np.testing.assert_allclose(state, ends, atol=1e-6)


def test_a_cudnn_layer_goes_on_from_its_state():
    layer, x = cudnn.CudnnLSTM(2, 3), tf.constant(wave(4, 5, 2))
    layer.build(x.shape)
    whole, _ = layer(x, time_major=False)
    rest, _ = layer(x[:, 2:], layer(x[:, :2], time_major=False)[1], time_major=False)
    np.testing.assert_allclose(*started().run([whole[:, 2:], rest]), atol=1e-6)
    with pytest.raises(NotImplementedError, match="skip_input"):
        cudnn.CudnnGRU(1, 2, input_mode="skip_input")


def test_padding_changes_no_result_of_dynamic_rnn():
    x, lengths = tf.placeholder(tf.float32, [3, 5, 2]), tf.placeholder(tf.int32, [3])
    cell = rnn.GRUCell(2)
    looped = tf.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
    unrolled = tf.stack(tf.nn.static_rnn(cell, tf.unstack(x, axis=1), dtype=tf.float32)[0], 1)
    sess, random = started(), np.random.default_rng(0)
    for _ in range(20):
        feed = {x: random.normal(size=(3, 5, 2)), lengths: random.integers(0, 6, 3)}
        (outputs, states), full = sess.run([looped, unrolled], feed)
        for output, state, row, n in zip(outputs, states, full, feed[lengths]):
            np.testing.assert_allclose(output[:n], row[:n], atol=1e-5)
            np.testing.assert_allclose(state, row[n - 1] * (n > 0), atol=1e-5)
            assert not output[n:].any()


def test_the_crf_agrees_with_a_count_of_all_paths():
    scores, moves = tf.placeholder(tf.float64, [1, 4, 3]), tf.placeholder(tf.float64, [3, 3])
    length, crf = tf.placeholder(tf.int32, [1]), tf.contrib.crf
    results = crf.crf_log_norm(scores, length, moves), *crf.crf_decode(scores, moves, length)
    sess, random = tf.Session(), np.random.default_rng(1)
    for n in [1, 2, 3, 4] * 3:
        unary, binary = random.normal(size=(4, 3)), random.normal(size=(3, 3))
        paths = np.array(list(itertools.product(range(3), repeat=n)))
        totals = unary[np.arange(n), paths].sum(1) + binary[paths[:, :-1], paths[:, 1:]].sum(1)
        norm, tags, best = sess.run(results, {scores: [unary], moves: binary, length: [n]})
        assert (norm[0], best[0]) == pytest.approx((np.log(np.exp(totals).sum()), totals.max()))
        assert tags[0].tolist() == paths[totals.argmax()].tolist() + [0] * (4 - n)
