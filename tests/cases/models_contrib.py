"""The parts of tf.contrib that published TF 1.x models depend on."""

import collections
import json
import zlib

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def started():
    """Returns an initialised session in which each trainable variable has a value fixed by name."""
    sess = tf.Session()
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    sess.run(tf.tables_initializer())
    for v in tf.trainable_variables():
        v.load(data(*v.shape.as_list(), seed=zlib.crc32(v.op.name.encode())), sess)
    return sess


def run(fetches, feeds=None):
    with started() as sess:
        return sess.run(fetches, feeds)


def layout(variables=None):
    variables = tf.global_variables() if variables is None else variables
    return {v.name: v.shape.as_list() for v in variables}


def attention_decoding(mechanism):
    """Decodes three teacher-forced steps over a padded memory."""
    seq2seq = tf.contrib.seq2seq
    attention = mechanism(3, tf.constant(data(2, 4, 2)), memory_sequence_length=[4, 2])
    cell = seq2seq.AttentionWrapper(tf.nn.rnn_cell.GRUCell(3), attention, 2, alignment_history=True)
    helper = seq2seq.TrainingHelper(tf.constant(data(2, 3, 2, seed=1)), [3, 2])
    decoder = seq2seq.BasicDecoder(cell, helper, cell.zero_state(2, tf.float32))
    outputs, state, lengths = seq2seq.dynamic_decode(decoder)
    return outputs.rnn_output, state.alignment_history.stack(), lengths


def case_xavier_and_variance_scaling_initializers_with_seeds():
    layers = tf.contrib.layers
    return run(
        [
            layers.xavier_initializer(seed=1)([3, 2]),
            layers.xavier_initializer(uniform=False, seed=2)([3, 2]),
            layers.xavier_initializer_conv2d(seed=3)([2, 2, 1, 2]),
            layers.variance_scaling_initializer(seed=4)([3, 2]),
        ]
    )


def case_regularizers_and_apply_regularization():
    layers = tf.contrib.layers
    with tf.variable_scope("net", regularizer=layers.l2_regularizer(0.1)):
        weights = [tf.get_variable("a", [2, 2]), tf.get_variable("b", [3])]
    collected = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    applied = layers.apply_regularization(layers.l1_l2_regularizer(0.5, 0.25), weights)
    return (
        run([collected, applied]),
        layers.l2_regularizer(0.0)(weights[0]),
        casekit.raises(layers.l2_regularizer, 1),
    )


def case_fully_connected_defaults_to_relu():
    layers = tf.contrib.layers
    hidden = layers.fully_connected(layers.flatten(tf.constant(data(2, 2, 2))), 3)
    logits = layers.fully_connected(hidden, 2, activation_fn=None)
    unbiased = layers.fully_connected(hidden, 1, biases_initializer=None, scope="head")
    return run([hidden, logits, unbiased]), layout()


def case_batch_norm_updates_in_place_without_a_collection():
    training = tf.placeholder(tf.bool, [])
    y = tf.contrib.layers.batch_norm(
        tf.constant(data(4, 2)),
        decay=0.5,
        is_training=training,
        updates_collections=None,
        scope="bn",
    )
    with started() as sess:
        outputs = [sess.run(y, {training: flag}) for flag in (False, True, True, False)]
        return outputs, sess.run({v.name: v for v in tf.global_variables()})


@casekit.tolerance(1e-4)
def case_layer_norm_and_instance_norm():
    x = tf.constant(data(2, 2, 2, 2))
    everything = tf.contrib.layers.layer_norm(x)
    last_axis = tf.contrib.layers.layer_norm(tf.constant(data(2, 5)), begin_norm_axis=-1)
    return run([everything, last_axis, tf.contrib.layers.instance_norm(x)]), layout()


def case_optimize_loss_with_clipping_and_decay():
    w, step = tf.get_variable("w", [3]), tf.train.get_or_create_global_step()
    train = tf.contrib.layers.optimize_loss(
        tf.reduce_sum((w - 2.0) ** 2),
        step,
        0.1,
        "Adagrad",
        clip_gradients=1.0,
        learning_rate_decay_fn=lambda rate, at: tf.train.exponential_decay(rate, at, 2, 0.5),
    )
    with started() as sess:
        return [sess.run(train) for _ in range(4)], sess.run([w, step]), layout()


def case_embed_sequence_and_one_hot_encoding():
    ids = tf.constant([[1, 3], [0, 1]])
    embedded = tf.contrib.layers.embed_sequence(ids, vocab_size=4, embed_dim=2)
    return run([embedded, tf.contrib.layers.one_hot_encoding(ids[0], 4)]), layout()


def case_slim_arg_scope_nests_and_is_reentered():
    slim = tf.contrib.slim

    @slim.add_arg_scope
    def block(x, depth=1, rate=1):
        return x, depth, rate

    with slim.arg_scope([block], depth=8) as saved:
        with slim.arg_scope([block], rate=2):
            seen = [block("inner"), block("override", depth=3)]
        seen.append(block("outer"))
    with slim.arg_scope(saved):
        seen.append(block("again"))
    return seen, block("outside"), casekit.raises(slim.arg_scope([len], depth=1).__enter__)


@casekit.tolerance(1e-4)
def case_slim_repeat_and_stack_build_a_vgg_block():
    import tensorflow.contrib.slim as slim

    with slim.arg_scope([slim.conv2d, slim.fully_connected], weights_regularizer=slim.l2_regularizer(0.01)):
        net = slim.repeat(tf.constant(data(1, 4, 4, 1)), 2, slim.conv2d, 2, [3, 3], scope="conv1")
        net = slim.dropout(slim.flatten(slim.max_pool2d(net, [2, 2])), 0.5, is_training=False)
        net = slim.stack(net, slim.fully_connected, [4, 3], activation_fn=tf.tanh, scope="fc")
    return run([net, tf.losses.get_regularization_loss()]), layout()


@casekit.tolerance(1e-4)
def case_slim_conv_with_batch_norm_and_end_points():
    slim = tf.contrib.slim
    options = dict(normalizer_fn=slim.batch_norm, normalizer_params={"is_training": False, "scale": True})
    with tf.variable_scope("Net"):
        with slim.arg_scope([slim.conv2d, slim.separable_conv2d], outputs_collections="ends", **options):
            net = slim.conv2d(tf.constant(data(1, 4, 4, 2)), 3, 3, stride=2)
            slim.separable_conv2d(net, None, 3, depth_multiplier=1, scope="depthwise")
    return run(dict(slim.utils.convert_collection_to_dict("ends"))), layout(slim.get_model_variables())


def case_slim_restores_everything_but_the_head():
    slim = tf.contrib.slim
    slim.fully_connected(slim.fully_connected(tf.ones([1, 2]), 2, scope="body"), 1, scope="logits")
    with started() as sess:
        path = tf.train.Saver().save(sess, "./pretrained")
    chosen = slim.get_variables_to_restore(exclude=["logits"])
    with tf.Session() as sess:
        slim.assign_from_checkpoint_fn(path, chosen)(sess)
        return (
            sess.run(chosen),
            layout(chosen),
            sorted(sess.run(tf.report_uninitialized_variables())),
        )


def case_slim_learning_train_runs_to_a_step_count():
    slim = tf.contrib.slim
    w = slim.model_variable("w", [2], initializer=tf.constant_initializer([1.0, -2.0]))
    train = slim.learning.create_train_op(tf.reduce_sum(w**2), tf.train.GradientDescentOptimizer(0.1))
    loss = slim.learning.train(train, "logs", number_of_steps=4)
    path = tf.train.latest_checkpoint("logs")
    return loss, path, tf.train.load_variable(path, "w")


def case_framework_local_and_global_variables_with_use_resource():
    from tensorflow.contrib.framework.python.ops import variables
    from tensorflow.python.ops.resource_variable_ops import ResourceVariable

    made = [
        make(3, name="n", use_resource=flag)
        for make in (variables.local_variable, variables.global_variable)
        for flag in (False, True)
    ]
    kinds = [(isinstance(v, tf.Variable), isinstance(v, ResourceVariable)) for v in made]
    return (
        kinds,
        run(made),
        layout(tf.local_variables()),
        layout(),
        layout(tf.trainable_variables()),
    )


def case_framework_nest():
    nest, Pair = tf.contrib.framework.nest, collections.namedtuple("Pair", "left right")
    tree = {"b": Pair(1, [2, 3]), "a": (4,)}
    packed = nest.pack_sequence_as(tree, list("wxyz"))
    summed = nest.map_structure(lambda p, q: p + q, tree, tree)
    mismatch = casekit.raises(nest.assert_same_structure, tree, {"a": 1})
    return nest.flatten(tree), packed, packed["b"].left, summed, mismatch, nest.is_sequence("text")


def case_framework_global_step_helpers():
    framework = tf.contrib.framework
    before, step = framework.get_global_step(), framework.get_or_create_global_step()
    rejected = [
        casekit.raises(tf.train.assert_global_step, bad) for bad in (3, tf.constant(1.0), tf.constant([1]))
    ]
    return before, step is tf.train.get_global_step(), step.name, run(step), rejected


def case_rnn_block_cell_shares_weights_with_lstm_cell():
    from tensorflow.contrib import rnn

    x = tf.constant(data(2, 3, 2))
    plain, _ = tf.nn.dynamic_rnn(rnn.LSTMCell(2), x, dtype=tf.float32)
    with tf.variable_scope(tf.get_variable_scope(), reuse=True):
        block, _ = tf.nn.dynamic_rnn(rnn.LSTMBlockCell(2), x, dtype=tf.float32)
    fused, _ = rnn.LSTMBlockFusedCell(2)(tf.transpose(x, [1, 0, 2]), dtype=tf.float32, sequence_length=[3, 1])
    return run([plain, block, fused]), layout()


@casekit.tolerance(1e-4)
def case_rnn_layer_norm_cell_with_output_projection():
    rnn = tf.contrib.rnn
    cell = rnn.OutputProjectionWrapper(rnn.LayerNormBasicLSTMCell(4), 2)
    return run(rnn.static_rnn(cell, tf.unstack(data(3, 1, 2)), dtype=tf.float32)), layout()


def case_rnn_stack_bidirectional():
    rnn = tf.contrib.rnn
    forward, backward = [[rnn.BasicLSTMCell(2), rnn.GRUCell(1)] for _ in range(2)]
    results = rnn.stack_bidirectional_dynamic_rnn(
        forward, backward, tf.constant(data(2, 3, 2)), sequence_length=[3, 2], dtype=tf.float32
    )
    return run(results), layout()


def case_seq2seq_bahdanau_attention():
    return run(attention_decoding(tf.contrib.seq2seq.BahdanauAttention)), layout()


def case_seq2seq_luong_attention_gradients():
    outputs, alignments, _ = attention_decoding(tf.contrib.seq2seq.LuongAttention)
    gradients = tf.gradients(outputs**2, tf.trainable_variables())
    return run([alignments, {v.name: tf.norm(g) for v, g in zip(tf.trainable_variables(), gradients)}])


def case_seq2seq_greedy_decoding_stops_at_the_end_token():
    seq2seq, end = tf.contrib.seq2seq, tf.placeholder(tf.int32, [])
    helper = seq2seq.GreedyEmbeddingHelper(tf.constant(4 * data(5, 3)), [0, 1, 2], end)
    decoder = seq2seq.BasicDecoder(
        tf.nn.rnn_cell.GRUCell(4),
        helper,
        tf.constant(data(3, 4)),
        tf.layers.Dense(5, use_bias=False),
    )
    outputs, _, lengths = seq2seq.dynamic_decode(decoder, impute_finished=True, maximum_iterations=6)
    with started() as sess:
        return [sess.run([outputs.sample_id, lengths], {end: token}) for token in range(5)], layout()


def case_seq2seq_beam_search():
    seq2seq = tf.contrib.seq2seq
    decoder = seq2seq.BeamSearchDecoder(
        tf.nn.rnn_cell.GRUCell(4),
        tf.constant(4 * data(5, 3)),
        start_tokens=[0, 1],
        end_token=4,
        initial_state=seq2seq.tile_batch(tf.constant(data(2, 4)), 3),
        beam_width=3,
        output_layer=tf.layers.Dense(5),
        length_penalty_weight=0.6,
    )
    outputs, state, _ = seq2seq.dynamic_decode(decoder, maximum_iterations=4)
    return run([outputs.predicted_ids, outputs.beam_search_decoder_output.scores, state.lengths]), layout()


def case_seq2seq_sequence_loss_averaging():
    arguments = (
        tf.constant(data(2, 3, 4)),
        tf.constant([[1, 0, 3], [2, 2, 0]]),
        tf.sequence_mask([3, 1], 3, tf.float32),
    )
    return run(
        [
            tf.contrib.seq2seq.sequence_loss(
                *arguments, average_across_timesteps=time, average_across_batch=batch
            )
            for time in (True, False)
            for batch in (True, False)
        ]
    )


def case_legacy_rnn_decoder_and_loss_by_example():
    from tensorflow.contrib import legacy_seq2seq

    cell = tf.contrib.rnn.BasicLSTMCell(3)
    outputs, state = legacy_seq2seq.rnn_decoder(
        tf.unstack(data(3, 2, 3)),
        cell.zero_state(2, tf.float32),
        cell,
        loop_function=lambda last, _: -last,
    )
    targets, weights = (
        tf.unstack([[0, 1], [2, 2], [1, 0]]),
        tf.unstack([[1.0, 1.0], [1.0, 0.5], [1.0, 0.0]]),
    )
    return run([outputs, state, legacy_seq2seq.sequence_loss_by_example(outputs, targets, weights)]), layout()


@casekit.tolerance(1e-4)
def case_legacy_embedding_attention_seq2seq():
    source, target = tf.unstack([[1, 2], [3, 0], [2, 2]]), tf.unstack([[0, 0], [1, 3]])
    outputs, state = tf.contrib.legacy_seq2seq.embedding_attention_seq2seq(
        source, target, tf.contrib.rnn.GRUCell(2), 4, 4, embedding_size=2, feed_previous=True
    )
    return run([outputs, state]), layout()


def case_crf_log_likelihood_and_gradients():
    scores = tf.constant(data(3, 4, 3))
    tags = tf.constant([[0, 2, 1, 1], [2, 2, 0, 0], [1, 0, 0, 0]])
    likelihood, transitions = tf.contrib.crf.crf_log_likelihood(scores, tags, tf.constant([4, 2, 1]))
    return run([likelihood, tf.gradients(likelihood, [transitions, scores])]), layout()


def case_crf_decode_agrees_with_viterbi():
    scores, transitions = data(2, 4, 3), data(3, 3, seed=1)
    tags, best = run(
        tf.contrib.crf.crf_decode(tf.constant(scores), tf.constant(transitions), tf.constant([4, 3]))
    )
    path, score = tf.contrib.crf.viterbi_decode(scores[1, :3], transitions)
    return tags[0], tags[1, :3], best, [int(tag) for tag in path], float(score)


def case_hparams_parse_and_override():
    params = tf.contrib.training.HParams(rate=0.1, sizes=[8, 8], cell="lstm", tied=False, steps=5)
    params.parse("rate=3e-2,sizes=[4,2,1],cell=gru,tied=true")
    params.add_hparam("clip", 5.0)
    params.override_from_dict({"steps": 9})
    errors = [casekit.raises(params.parse, text) for text in ("unknown=1", "steps=many")]
    errors.append(casekit.raises(params.add_hparam, "rate", 1.0))
    return (
        params.values(),
        json.loads(params.to_json()),
        params.get("absent", 7),
        "cell" in params,
        errors,
    )


@casekit.tolerance(1e-4)
def case_scipy_optimizer_interface_with_bounds():
    w, target = tf.Variable(np.zeros(3), name="w"), tf.placeholder(tf.float64, [3])
    loss = tf.reduce_sum((w - target) ** 2) + 0.5 * (w[0] - w[1]) ** 2
    optimizer = tf.contrib.opt.ScipyOptimizerInterface(
        loss, method="L-BFGS-B", var_to_bounds={w: (-1.0, 2.0)}
    )
    losses = []
    with tf.Session() as sess:
        sess.run(w.initializer)
        optimizer.minimize(sess, {target: [1.0, -0.5, 9.0]}, fetches=[loss], loss_callback=losses.append)
        return sess.run(w), losses[0], losses[-1]


def case_lookup_index_tables_and_mutable_table():
    lookup, words = tf.contrib.lookup, tf.constant(["<unk>", "sun", "moon"])
    ids = lookup.index_table_from_tensor(words, default_value=0).lookup(tf.constant(["moon", "star"]))
    back = lookup.index_to_string_table_from_tensor(words).lookup(ids + 1)
    counts = lookup.MutableHashTable(tf.string, tf.int64, default_value=0)
    with started() as sess:
        sess.run(counts.insert(words[1:], tf.constant([5, 6], tf.int64)))
        return sess.run([ids, back, counts.lookup(words), counts.size()])


def case_eager_network_names_its_variables():
    from tensorflow.contrib.eager.python import network

    class Encoder(network.Network):
        def __init__(self):
            super().__init__()
            self.projection = self.track_layer(tf.layers.Dense(2))

        def call(self, x):
            return self.projection(x)

    outputs = [Encoder()(tf.ones([1, 3])) for _ in range(2)]
    return ["/dense/" in y.name for y in outputs], run(outputs), layout()
