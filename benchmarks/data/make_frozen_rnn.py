"""Writes frozen_rnn.pb, an LSTM classifier with TensorFlow 1's Enter/Exit loop. Run it on TensorFlow 1.15."""

from pathlib import Path

import tensorflow as tf

INPUTS, UNITS, CLASSES = 64, 128, 10

tf.set_random_seed(0)
x = tf.placeholder(tf.float32, [None, None, INPUTS], name="x")
lengths = tf.placeholder(tf.int32, [None], name="lengths")
_, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(UNITS), x, sequence_length=lengths, dtype=tf.float32)
tf.identity(tf.layers.dense(state.h, CLASSES), name="logits")

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["logits"])
Path(__file__).with_name("frozen_rnn.pb").write_bytes(frozen.SerializeToString(deterministic=True))
