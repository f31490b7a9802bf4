"""Learns to reverse sequences of digits with attention, then decodes with a beam search."""

import numpy as np
import tensorflow as tf

seq2seq = tf.contrib.seq2seq
END, START, SYMBOLS = 0, 11, 12  # The digits are 1 to 10.
LONGEST, UNITS, BEAMS = 6, 32, 3
random = np.random.RandomState(0)


def make_batch(size):
    lengths = random.randint(2, LONGEST + 1, size)
    sources, targets = np.full([size, LONGEST], END), np.full([size, LONGEST + 1], END)
    for row, length in enumerate(lengths):
        sources[row, :length] = random.randint(1, 11, length)
        targets[row, :length] = sources[row, :length][::-1]
    return {source: sources, source_length: lengths, target: targets}


def decoder_cell(memory, memory_length, first_state):
    attention = seq2seq.BahdanauAttention(UNITS, memory, memory_length)
    cell = seq2seq.AttentionWrapper(tf.nn.rnn_cell.GRUCell(UNITS), attention, UNITS)
    return cell, cell.zero_state(tf.shape(memory)[0], tf.float32).clone(cell_state=first_state)


tf.set_random_seed(1)
source = tf.placeholder(tf.int32, [None, LONGEST])
source_length = tf.placeholder(tf.int32, [None])
target = tf.placeholder(tf.int32, [None, LONGEST + 1])
starts = tf.fill(tf.shape(source_length), START)

embedding = tf.get_variable("embedding", [SYMBOLS, 16])
encoded, summary = tf.nn.dynamic_rnn(
    tf.nn.rnn_cell.GRUCell(UNITS), tf.nn.embedding_lookup(embedding, source), source_length, dtype=tf.float32
)

with tf.variable_scope("decode"):
    cell, state = decoder_cell(encoded, source_length, summary)
    shifted = tf.nn.embedding_lookup(embedding, tf.concat([starts[:, None], target[:, :-1]], 1))
    helper = seq2seq.TrainingHelper(shifted, source_length + 1)
    outputs, _, _ = seq2seq.dynamic_decode(
        seq2seq.BasicDecoder(cell, helper, state, tf.layers.Dense(SYMBOLS, name="logits"))
    )
    weights = tf.sequence_mask(source_length + 1, dtype=tf.float32)
    loss = seq2seq.sequence_loss(outputs.rnn_output, target[:, : tf.shape(weights)[1]], weights)
train = tf.train.AdamOptimizer(0.01).minimize(loss)

with tf.variable_scope("decode", reuse=True):
    cell, state = decoder_cell(*seq2seq.tile_batch((encoded, source_length, summary), BEAMS))
    search = seq2seq.BeamSearchDecoder(
        cell, embedding, starts, END, state, BEAMS, tf.layers.Dense(SYMBOLS, name="logits")
    )
    best = seq2seq.dynamic_decode(search, maximum_iterations=LONGEST + 1)[0].predicted_ids[:, :, 0]

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(1, 401):
        _, value = sess.run([train, loss], make_batch(64))
        if step % 100 == 0:
            print("step %d loss %.4f" % (step, value))
    test = make_batch(200)
    answers = sess.run(best, test)
    print("for example", test[source][0], "->", answers[0])
    print("accuracy %.3f" % (answers == test[target][:, : answers.shape[1]]).all(1).mean())
