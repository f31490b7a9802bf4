"""Model building blocks of TF 1.x: layers, losses, metrics, RNNs, images, sparse data and text."""

import io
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
        v.load(0.5 * data(*v.shape.as_list(), seed=zlib.crc32(v.op.name.encode())), sess)
    return sess


def run(fetches, feeds=None):
    with started() as sess:
        return sess.run(fetches, feeds)


def layout(variables=None):
    variables = tf.global_variables() if variables is None else variables
    return {v.name: v.shape.as_list() for v in variables}


def stream(metric, *batches):
    """Returns the result of each update of a streaming metric, then its final value."""
    value, update = metric
    with started() as sess:
        return [sess.run(update, feeds) for feeds in batches], sess.run(value)


def case_dense_stack_with_unknown_batch():
    x = tf.placeholder(tf.float32, [None, 3])
    y = tf.layers.dense(tf.layers.dense(x, 4, tf.nn.elu), 2, use_bias=False)
    with started() as sess:
        outputs = [sess.run(y, {x: data(n, 3)}) for n in (2, 1, 0)]
    return outputs, y.shape.as_list(), y.name, layout()


def case_dense_on_rank_three_input_with_seeded_initializer():
    y = tf.layers.dense(
        tf.constant(data(2, 2, 3)), 2, kernel_initializer=tf.glorot_uniform_initializer(seed=7)
    )
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return sess.run([y, tf.trainable_variables()])


def case_layer_names_and_reuse():
    x = tf.constant(data(1, 3))
    with tf.variable_scope("tower"):
        first = tf.layers.dense(x, 2, name="fc")
        tf.layers.dense(x, 2)
        tf.layers.dense(x, 2)
        clash = casekit.raises(tf.layers.dense, x, 2, name="fc")
    with tf.variable_scope("tower", reuse=True):
        second = tf.layers.dense(x, 2, name="fc")
        missing = casekit.raises(tf.layers.dense, x, 2, name="never_made")
    return run([first, second]), clash, missing, layout()


def case_layer_object_shares_weights_and_collects_regularizers():
    layer = tf.layers.Dense(2, kernel_regularizer=lambda w: 0.1 * tf.reduce_sum(tf.abs(w)), name="f")
    outputs = [layer(tf.constant(data(1, 3))), layer.apply(tf.constant(data(2, 3, seed=1)))]
    frozen = tf.layers.dense(outputs[0], 1, trainable=False, name="frozen")
    penalties = tf.losses.get_regularization_losses()
    return run([outputs, penalties]), layout(tf.trainable_variables()), frozen.shape.as_list()


def case_conv2d_padding_stride_dilation_and_gradients():
    x = tf.constant(data(1, 6, 5, 2))
    same = tf.layers.conv2d(x, 2, (4, 2), strides=2, padding="same", activation=tf.tanh)
    dilated = tf.layers.conv2d(x, 1, 2, dilation_rate=2)
    loss = tf.reduce_sum(same**2) + tf.reduce_sum(dilated)
    return run([same, dilated, tf.gradients(loss, tf.trainable_variables())]), layout()


def case_conv1d_and_conv3d():
    line = tf.layers.conv1d(tf.constant(data(1, 7, 2)), 2, 3, strides=2, padding="same")
    volume = tf.layers.conv3d(tf.constant(data(1, 3, 3, 3, 1)), 2, 2)
    return run([line, volume]), layout()


def case_conv2d_transpose_with_unknown_batch():
    x = tf.placeholder(tf.float32, [None, 2, 2, 2])
    same = tf.layers.conv2d_transpose(x, 1, 3, strides=2, padding="same")
    valid = tf.layers.conv2d_transpose(x, 1, 3, strides=2)
    gradient = tf.gradients(tf.reduce_sum(same**2), x)
    values = run([same, valid, gradient], {x: data(1, 2, 2, 2)})
    return values, same.shape.as_list(), valid.shape.as_list(), layout()


def case_separable_conv_with_depth_multiplier():
    y = tf.layers.separable_conv2d(tf.constant(data(1, 4, 4, 2)), 3, 3, depth_multiplier=2)
    return run([y, tf.gradients(tf.reduce_sum(y**2), tf.trainable_variables())]), layout()


def case_pooling_with_same_padding_and_flatten():
    x = tf.constant(data(1, 5, 5, 1))
    largest = tf.layers.max_pooling2d(x, 2, 2, padding="same")
    mean = tf.layers.average_pooling2d(x, 3, 2, padding="same")
    line = tf.layers.max_pooling1d(x[:, 0], 2, 1)
    return run([tf.layers.flatten(largest), mean, line, tf.gradients(largest + mean, x)])


def case_batch_normalization_updates_only_through_update_ops():
    x, training = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.bool, [])
    y = tf.layers.batch_normalization(x, momentum=0.8, training=training)
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
    moving = [v for v in tf.global_variables() if "moving" in v.name]
    with started() as sess:
        seen = [sess.run(y, {x: data(4, 2), training: True}), sess.run(moving)]
        for flag in (True, True, False):
            sess.run(updates, {x: data(4, 2), training: flag})
            seen.append(sess.run(moving))
        return seen, sess.run(y, {x: data(4, 2), training: False}), len(updates), layout()


@casekit.tolerance(1e-4)
def case_fused_batch_normalization_in_a_training_loop():
    training = tf.placeholder_with_default(False, [])
    features = tf.layers.conv2d(tf.constant(data(3, 3, 3, 1)), 2, 2, use_bias=False)
    y = tf.layers.batch_normalization(features, momentum=0.5, training=training)
    loss = tf.reduce_mean(tf.square(y - data(3, 2, 2, 2, seed=1)))
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    with started() as sess:
        for _ in range(3):
            sess.run(step, {training: True})
        return sess.run([loss, {v.name: v for v in tf.global_variables()}])


def case_dropout_follows_the_training_placeholder():
    training = tf.placeholder(tf.bool, [])
    y = tf.layers.dropout(tf.ones([50, 40]), rate=0.75, training=training)
    with tf.Session() as sess:
        off, on, again = [sess.run(y, {training: flag}) for flag in (False, True, True)]
    return (
        np.unique(off),
        np.unique(on),
        bool(0.15 < (on > 0).mean() < 0.35),
        bool((on != again).any()),
    )


def case_losses_for_regression_with_weights_and_reductions():
    labels, guesses, weights = (
        data(3, 2),
        tf.constant(2 * data(3, 2, seed=1)),
        [[1.0], [0.0], [2.0]],
    )
    kinds = tf.losses.Reduction
    reductions = (
        kinds.NONE,
        kinds.SUM,
        kinds.MEAN,
        kinds.SUM_OVER_BATCH_SIZE,
        kinds.SUM_BY_NONZERO_WEIGHTS,
    )
    return run(
        [
            [tf.losses.mean_squared_error(labels, guesses, weights, reduction=r) for r in reductions],
            tf.losses.huber_loss(labels, guesses, delta=0.5),
            tf.losses.absolute_difference(labels, guesses, weights),
            tf.losses.mean_squared_error(labels, guesses, weights=0.0),
        ]
    )


def case_losses_for_classification():
    logits, labels = tf.constant(3 * data(3, 4)), [2, 0, 3]
    one_hot = tf.one_hot(labels, 4)
    losses = [
        tf.losses.softmax_cross_entropy(one_hot, logits, label_smoothing=0.1),
        tf.losses.sparse_softmax_cross_entropy(labels, logits, weights=[1.0, 0.5, 0.0]),
        tf.losses.sigmoid_cross_entropy(one_hot, logits, label_smoothing=0.2),
        tf.losses.hinge_loss(one_hot, logits),
        tf.losses.log_loss(one_hot, tf.sigmoid(logits)),
    ]
    return run([losses, tf.gradients(losses, logits)])


def case_total_loss_adds_the_collections():
    y = tf.layers.dense(tf.constant(data(2, 3)), 1, kernel_regularizer=tf.nn.l2_loss)
    tf.losses.mean_squared_error(tf.ones([2, 1]), y)
    tf.losses.absolute_difference(tf.ones([2, 1]), y, loss_collection=None)
    tf.losses.add_loss(tf.constant(10.0))
    totals = [tf.losses.get_total_loss(add_regularization_losses=flag) for flag in (True, False)]
    return run([totals, tf.losses.get_regularization_loss()]), len(tf.losses.get_losses())


def case_accuracy_metric_streams_and_resets():
    guesses = tf.placeholder(tf.int64, [None])
    value, update = tf.metrics.accuracy(tf.ones_like(guesses), guesses, name="acc")
    unready = casekit.raises(tf.Session().run, value)
    with started() as sess:
        seen = [sess.run(update, {guesses: batch}) for batch in ([1, 0, 1, 1], [0, 0])]
        seen.append(sess.run(value))
        sess.run(tf.variables_initializer(tf.get_collection(tf.GraphKeys.METRIC_VARIABLES)))
        return seen, sess.run(value), unready, layout(tf.local_variables()), layout()


def case_auc_precision_and_recall_metrics():
    labels, scores = tf.placeholder(tf.bool, [None]), tf.placeholder(tf.float32, [None])
    batches = [{labels: data(9, seed=s) > 0, scores: abs(data(9, seed=s + 5))} for s in (0, 1)]
    metrics = [
        tf.metrics.auc(labels, scores),
        tf.metrics.auc(labels, scores, curve="PR", summation_method="careful_interpolation"),
        tf.metrics.precision(labels, scores > 0.5),
        tf.metrics.recall(labels, scores > 0.5),
    ]
    return [stream(metric, *batches) for metric in metrics]


def case_mean_iou_rmse_and_top_k_metrics():
    labels = tf.constant([0, 1, 2, 2, 1], tf.int64)
    metrics = [
        tf.metrics.mean_iou(labels, tf.constant([0, 2, 2, 2, 1]), num_classes=4),
        tf.metrics.root_mean_squared_error(data(4), data(4, seed=1)),
        tf.metrics.mean(data(4), weights=[1.0, 0.0, 2.0, 3.0]),
        tf.metrics.recall_at_k(labels, tf.constant(data(5, 3)), k=2),
    ]
    return [stream(metric, None, None) for metric in metrics]


def case_one_step_of_each_rnn_cell():
    cells, results = tf.nn.rnn_cell, []
    for cell in (cells.BasicRNNCell(2), cells.GRUCell(2), cells.BasicLSTMCell(2, forget_bias=0.5)):
        _, state = cell(tf.constant(data(2, 3)), cell.zero_state(2, tf.float32))
        results.append(cell(tf.constant(data(2, 3, seed=1)), state))
    return run(results), layout()


def case_lstm_cell_with_peepholes_projection_and_clipping():
    cell = tf.nn.rnn_cell.LSTMCell(3, use_peepholes=True, num_proj=2, cell_clip=0.2)
    outputs, state = tf.nn.dynamic_rnn(cell, tf.constant(2 * data(1, 4, 2)), dtype=tf.float32)
    return run([outputs, state.c, state.h]), tuple(cell.state_size), cell.output_size, layout()


def case_dynamic_rnn_with_sequence_length_and_gradients():
    x, lengths = tf.placeholder(tf.float32, [None, None, 2]), tf.placeholder(tf.int32, [None])
    outputs, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(2), x, lengths, dtype=tf.float32)
    gradients = tf.gradients(tf.reduce_sum(outputs) + tf.reduce_sum(state.c), [x] + tf.trainable_variables())
    with started() as sess:
        long = sess.run([outputs, state, gradients], {x: data(3, 4, 2), lengths: [4, 2, 0]})
        short = sess.run(state, {x: data(1, 2, 2), lengths: [2]})
    return long, short, type(short).__name__, outputs.shape.as_list(), layout()


def case_stacked_lstm_state_is_fed_back_between_runs():
    cell = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.BasicLSTMCell(n) for n in (3, 2)])
    x, initial = tf.placeholder(tf.float32, [None, 1, 2]), cell.zero_state(1, tf.float32)
    outputs, final = tf.nn.dynamic_rnn(cell, x, initial_state=initial, time_major=True)
    with started() as sess:
        head, state = sess.run([outputs, final], {x: data(4, 1, 2)[:2]})
        tail, state = sess.run([outputs, final], {x: data(4, 1, 2)[2:], initial: state})
        return head, tail, state, sess.run(outputs, {x: data(4, 1, 2)}), layout()


def case_static_rnn_with_wrappers():
    cell = tf.nn.rnn_cell.ResidualWrapper(tf.nn.rnn_cell.GRUCell(2))
    cell = tf.nn.rnn_cell.DropoutWrapper(cell, output_keep_prob=tf.placeholder_with_default(1.0, []))
    steps = tf.unstack(tf.constant(data(2, 3, 2)), axis=1)
    outputs, state = tf.nn.static_rnn(cell, steps, dtype=tf.float32, sequence_length=[3, 1], scope="enc")
    return run([outputs, state, tf.gradients(state, steps)]), layout()


def case_bidirectional_rnn_reverses_within_each_length():
    x, cell = tf.constant(data(2, 3, 2)), tf.nn.rnn_cell.GRUCell
    outputs, states = tf.nn.bidirectional_dynamic_rnn(cell(2), cell(1), x, [3, 2], dtype=tf.float32)
    return run([outputs, states, tf.gradients(tf.concat(outputs, 2) ** 2, x)]), layout()


def case_user_defined_rnn_cell():
    class Leaky(tf.nn.rnn_cell.RNNCell):
        state_size = property(lambda self: 2)
        output_size = property(lambda self: 2)

        def __call__(self, inputs, state, scope=None):
            with tf.variable_scope(scope or "leaky"):
                mixed = tf.matmul(tf.concat([inputs, state], 1), tf.get_variable("w", [5, 2]))
            state = 0.5 * state + tf.tanh(mixed)
            return 2 * state, state

    outputs, state = tf.nn.dynamic_rnn(Leaky(), tf.constant(data(2, 3, 3)), [2, 3], dtype=tf.float32)
    return run([outputs, state, tf.gradients(outputs, tf.trainable_variables())]), layout()


@casekit.tolerance(2e-4)
def case_language_model_trains_with_clipped_gradients():
    tokens = np.random.RandomState(0).randint(6, size=(3, 6)).astype(np.int32)
    embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [6, 3]), tokens[:, :-1])
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(4), embedded, dtype=tf.float32)
    loss = tf.losses.sparse_softmax_cross_entropy(tokens[:, 1:], tf.layers.dense(outputs, 6))
    gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, tf.trainable_variables()), 0.2)
    step = tf.train.AdamOptimizer(0.05).apply_gradients(zip(gradients, tf.trainable_variables()))
    with started() as sess:
        return [sess.run([loss, step])[0] for _ in range(6)], layout()


def case_nce_and_sampled_softmax_with_given_samples():
    weights, biases = tf.get_variable("w", [7, 3]), tf.get_variable("b", [7])
    samples = (
        tf.constant([0, 4, 5], tf.int64),
        tf.constant([[0.3], [0.2]]),
        tf.constant([0.6, 0.2, 0.1]),
    )
    arguments = (weights, biases, tf.constant([[1], [4]], tf.int64), tf.constant(data(2, 3)), 3, 7)
    nce = tf.nn.nce_loss(*arguments, sampled_values=samples)
    softmax = tf.nn.sampled_softmax_loss(*arguments, sampled_values=samples)
    (gradient,) = tf.gradients(nce + softmax, weights)
    return run([nce, softmax, tf.convert_to_tensor(gradient)]), type(gradient).__name__


def case_ctc_loss_and_its_gradient():
    logits = tf.constant(2 * data(5, 2, 3))
    labels = tf.SparseTensor([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 0], [2, 2])
    loss = tf.nn.ctc_loss(labels, logits, [5, 3])
    too_short = casekit.raises(run, tf.nn.ctc_loss(labels, logits, [1, 3]))
    return run([loss, tf.gradients(loss, logits)]), too_short


def case_ctc_greedy_decoding_and_edit_distance():
    (decoded,), score = tf.nn.ctc_greedy_decoder(tf.constant(data(6, 2, 4, seed=3)), [6, 4])
    truth = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], tf.constant([1, 2, 0], tf.int64), [2, 2])
    return run([decoded, score, tf.edit_distance(decoded, truth)])


def case_normal_distribution_and_kl_divergence():
    loc = tf.constant([0.0, 1.0])
    p, q = tf.distributions.Normal(loc, [1.0, 0.5]), tf.distributions.Normal(0.5, 2.0)
    divergence = tf.distributions.kl_divergence(p, q)
    values = run([p.log_prob([0.3, 0.3]), p.cdf(0.7), p.entropy(), divergence, tf.gradients(divergence, loc)])
    return values, run(tf.gradients(p.sample(3), loc)), p.sample([4, 3]).shape.as_list()


def case_discrete_and_beta_distributions():
    policy = tf.distributions.Categorical(logits=data(2, 3))
    coin, beta = (
        tf.distributions.Bernoulli(probs=[0.2, 0.9]),
        tf.distributions.Beta(2.0, [3.0, 0.5]),
    )
    certain = tf.distributions.Categorical(logits=[-50.0, 50.0, -50.0])
    return run(
        [
            [
                policy.log_prob([2, 0]),
                policy.entropy(),
                policy.probs,
                policy.mode(),
                certain.sample(3),
            ],
            [coin.log_prob([1, 0]), coin.variance(), beta.prob(0.4), beta.mean()],
        ]
    )


def case_legacy_bilinear_resize_has_no_half_pixel_offset():
    x = tf.constant(data(1, 2, 3, 1))
    plain, aligned = [tf.image.resize_bilinear(x, [3, 5], align_corners=a) for a in (False, True)]
    centred = tf.image.resize_bilinear(x, [3, 5], half_pixel_centers=True)
    return run([plain, aligned, centred, tf.gradients(plain**2, x)])


def case_resize_images_methods_on_uint8():
    image = tf.constant((np.arange(20).reshape(4, 5, 1) ** 2 % 251).astype(np.uint8))
    kinds = tf.image.ResizeMethod
    methods = (kinds.BILINEAR, kinds.NEAREST_NEIGHBOR, kinds.BICUBIC, kinds.AREA)
    return run([tf.image.resize_images(image, [3, 3], method) for method in methods])


def case_image_cropping_padding_and_flipping():
    image = tf.reshape(tf.range(20), [4, 5, 1])
    return run(
        [
            tf.image.resize_image_with_crop_or_pad(image, 5, 2),
            tf.image.crop_to_bounding_box(image, 1, 2, 2, 3),
            tf.image.central_crop(image, 0.5),
            tf.image.rot90(tf.image.flip_left_right(image)),
        ]
    ), casekit.raises(tf.image.crop_to_bounding_box, image, 3, 0, 2, 2)


def case_crop_and_resize_extrapolates_outside_the_image():
    images, boxes = tf.constant(data(2, 4, 4, 1)), [[0.1, 0.2, 0.9, 0.7], [0.5, -0.3, 1.2, 0.6]]
    crops = tf.image.crop_and_resize(images, boxes, [1, 0], [2, 3], extrapolation_value=-9.0)
    return run([crops, tf.gradients(crops, images)])


def case_image_colour_conversions():
    raw = tf.constant(np.random.RandomState(0).randint(256, size=(2, 2, 3)).astype(np.uint8))
    image = tf.image.convert_image_dtype(raw, tf.float32)
    return run(
        [
            tf.image.per_image_standardization(image),
            tf.image.rgb_to_grayscale(image),
            tf.image.rgb_to_hsv(image),
            tf.image.adjust_contrast(image, 1.5),
            tf.image.convert_image_dtype(tf.constant([0.0, 0.25, 1.0, 1.7]), tf.uint8, saturate=True),
        ]
    )


def case_png_round_trip_and_channel_conversion():
    pixels = np.random.RandomState(0).randint(256, size=(2, 3, 4)).astype(np.uint8)
    run(tf.write_file("picture.png", tf.image.encode_png(pixels)))
    contents = tf.read_file("picture.png")
    decoded = [
        tf.image.decode_png(contents),
        tf.image.decode_png(contents, 3),
        tf.image.decode_image(contents),
    ]
    with io.open("picture.png", "rb") as file:
        signature = file.read(8)
    return (
        run(decoded),
        decoded[1].shape.as_list(),
        signature,
        casekit.raises(run, tf.image.decode_png("text")),
    )


def case_non_max_suppression_has_a_data_dependent_length():
    boxes = tf.constant(
        [[0, 0, 2, 2], [0, 0.2, 2, 2.2], [5, 5, 6, 6], [2, 2, 0, 1], [8, 8, 9, 9]], tf.float32
    )
    scores, overlap = tf.constant([0.7, 0.9, 0.4, 0.6, 0.05]), tf.placeholder(tf.float32, [])
    kept = tf.image.non_max_suppression(boxes, scores, 4, overlap, score_threshold=0.1)
    return [run([kept, tf.gather(boxes, kept)], {overlap: value}) for value in (0.3, 0.6, 0.95)]


def case_sparse_placeholder_matmul_and_gradients():
    x, w = tf.sparse_placeholder(tf.float32), tf.constant(data(4, 2))
    y = tf.sparse_tensor_dense_matmul(x, w)
    value = tf.SparseTensorValue([[0, 1], [0, 3], [2, 0]], [1.0, 2.0, -3.0], [3, 4])
    return run([y, tf.gradients(y**2, [w, x.values]), tf.sparse_tensor_to_dense(x), x], {x: value})


def case_sparse_structure_ops():
    a = tf.sparse_reorder(tf.SparseTensor([[2, 1], [0, 2], [0, 0]], [5, 3, 1], [3, 3]))
    b = tf.SparseTensor([[0, 2], [1, 1]], [10, 20], [3, 3])
    return run(
        [
            [a, tf.sparse_add(a, b), tf.sparse_concat(1, [a, b]), tf.sparse_reshape(a, [-1])],
            [
                tf.sparse_reduce_sum(a, 1),
                tf.sparse_fill_empty_rows(a, -1),
                tf.sparse_retain(a, a.values > 1),
            ],
            tf.sparse_to_dense([1, 3], [5], 7, default_value=-1),
        ]
    )


def case_embedding_lookup_sparse_combiners():
    table, where = tf.constant(data(5, 2)), [[0, 0], [0, 1], [1, 0]]
    ids = tf.SparseTensor(where, tf.constant([4, 1, 4], tf.int64), [2, 2])
    weights = tf.SparseTensor(where, [2.0, 0.5, 3.0], [2, 2])
    results = [
        tf.nn.embedding_lookup_sparse(table, ids, weights, combiner=c) for c in ("sum", "mean", "sqrtn")
    ]
    return run([results, tf.convert_to_tensor(tf.gradients(results, table)[0])])


def case_string_hash_buckets_keep_their_values():
    words = ["", "a", "cat", "eight ch", "seventeen letters", "x" * 40, "y" * 70, "z" * 300, "café"]
    return run(
        [
            tf.string_to_hash_bucket_fast(words, 1000003),
            tf.string_to_hash_bucket(words, 1000003),
            tf.string_to_hash_bucket_strong(words, 1000003, key=[11, 22]),
        ]
    )


def case_string_splitting_joining_and_numbers():
    lines = tf.constant(["to be  or", "", "not"])
    return run(
        [
            [tf.string_split(lines), tf.string_split(["a,,b"], ",", skip_empty=False)],
            [
                tf.string_join([lines, "!"], "-"),
                tf.reduce_join(lines, separator="|"),
                tf.substr("abcdef", 2, 3),
            ],
            [
                tf.string_to_number(["1.5", "-2e2"]),
                tf.as_string([1.5, 10.0], precision=2),
                tf.as_string(7, width=3, fill="0"),
            ],
            [tf.regex_replace(lines, "o+", "0"), tf.strings.length(lines), tf.equal(lines, "not")],
        ]
    ), casekit.raises(run, tf.string_to_number("seven"))


def case_static_hash_table_needs_its_initializer():
    pairs = tf.lookup.KeyValueTensorInitializer(["red", "green"], [10, 20])
    table = tf.lookup.StaticHashTable(pairs, default_value=-1)
    found = table.lookup(tf.constant([["green", "blue"], ["red", "red"]]))
    return casekit.raises(tf.Session().run, found), run([found, table.size()])


def case_vocabulary_file_with_oov_buckets_feeds_an_embedding():
    with open("vocab.txt", "w") as file:
        file.write("the\ncat\nsat\n")
    source = tf.lookup.TextFileInitializer(
        "vocab.txt",
        tf.string,
        tf.lookup.TextFileIndex.WHOLE_LINE,
        tf.int64,
        tf.lookup.TextFileIndex.LINE_NUMBER,
    )
    text = tf.placeholder(tf.string, [None])
    ids = tf.lookup.StaticVocabularyTable(source, num_oov_buckets=4).lookup(tf.string_split(text))
    pooled = tf.nn.embedding_lookup_sparse(tf.get_variable("e", [7, 2]), ids, None, combiner="mean")
    return run([ids, pooled], {text: ["the dog sat", "cat flew"]})


def case_keras_layers_on_placeholders_train_with_a_v1_optimizer():
    x = tf.placeholder(tf.float32, [None, 3])
    hidden = tf.keras.layers.Dense(4, activation="tanh", name="hidden")(x)
    loss = tf.reduce_mean(tf.keras.layers.Dense(1, name="out")(hidden) ** 2)
    step = tf.train.GradientDescentOptimizer(0.2).minimize(loss)
    with started() as sess:
        return [sess.run([loss, step], {x: data(4, 3)})[0] for _ in range(3)], layout()


def case_keras_batch_normalization_keeps_updates_on_the_layer():
    layer = tf.keras.layers.BatchNormalization(momentum=0.5, name="bn")
    y = layer(tf.constant(data(4, 2)), training=True)
    with started() as sess:
        sess.run(layer.updates)
        values = sess.run([y, layer.moving_mean, layer.moving_variance])
    return values, len(tf.get_collection(tf.GraphKeys.UPDATE_OPS)), layout()


def case_keras_model_shares_the_backend_session():
    with tf.Session() as sess:
        tf.keras.backend.set_session(sess)
        model = tf.keras.Sequential([tf.keras.layers.Dense(2, "softmax", input_shape=(3,))])
        model.set_weights([data(3, 2), data(2, seed=1)])
        saliency = tf.keras.backend.gradients(model.output[:, 0], model.input)
        direct = sess.run([model.output, saliency], {model.input: data(2, 3)})
        return (
            direct,
            model.predict(data(2, 3)),
            tf.keras.backend.function([model.input], saliency)([data(1, 3)]),
        )


def case_keras_masked_lstm_inside_a_graph():
    tokens = tf.placeholder(tf.int32, [None, None])
    embedded = tf.keras.layers.Embedding(5, 2, mask_zero=True, name="words")(tokens)
    lstm = tf.keras.layers.LSTM(2, return_state=True, recurrent_activation="sigmoid", name="encoder")
    return run(list(lstm(embedded)), {tokens: [[3, 1, 4], [2, 0, 0]]}), layout()


def case_keras_subclass_takes_training_by_position_in_a_graph():
    class Switchable(tf.keras.Model):
        def call(self, x, training):
            return 2 * x if training else x

    model, x = Switchable(), tf.placeholder(tf.float32, [None, 1])
    outputs = [model(x, True), model(x, training=False)]
    return run(outputs, {x: [[3.0]]}), [tensor is x for tensor in model.inputs]
