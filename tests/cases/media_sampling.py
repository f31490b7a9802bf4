"""Candidate samplers, sampled losses, CTC and the edit distance."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
CLASSES = [[0, 3], [7, 3]]


def floats(*shape):
    return np.random.RandomState(sum(shape)).randn(*shape).astype(np.float32)


def sparse(rows):
    indices = [[i, j] for i, row in enumerate(rows) for j in range(len(row))]
    return tf.SparseTensor(indices, [x for row in rows for x in row], [len(rows), max(map(len, rows))])


def plain(decoded):
    return [tuple(path) for path in decoded[0]], decoded[1]


def case_seeded_samplers():
    with open("counts", "w") as file:
        file.write("".join("w{0},{0}\r\n".format(n) for n in range(1, 10)))
    tf.set_random_seed(3)
    draws, fixed = [], tf.nn.fixed_unigram_candidate_sampler
    for unique in (True, False):
        common = (CLASSES, 2, 5, unique)
        draws += [
            tf.nn.uniform_candidate_sampler(*common, 11),
            tf.nn.log_uniform_candidate_sampler(*common, 50, seed=1),
            tf.nn.learned_unigram_candidate_sampler(*common, 8),
            fixed(*common, 9, unigrams=[9, 1, 4, 4, 2, 30, 1, 6], distortion=0.75, num_reserved_ids=1),
            fixed(*common, 9, vocab_file="counts"),
            tf.nn.all_candidate_sampler(*common),
        ]
    sess = tf.Session()
    too_many = tf.nn.uniform_candidate_sampler(CLASSES, 2, 5, True, 4)
    hits = tf.nn.compute_accidental_hits(CLASSES, [3, 7, 1, 3], 2)
    return (
        [sess.run(list(map(list, draws))) for _ in range(2)],
        raises(sess.run, too_many),
        sess.run(list(hits)),
    )


def case_sampled_losses():
    tf.set_random_seed(5)
    weights, biases = tf.constant(floats(9, 3)), tf.constant(floats(9))
    x, labels = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int32, [None, 2])
    given = ([3, 1, 3, 7], [[0.5, 0.2], [0.1, 0.2]], [0.2, 0.4, 0.2, 0.1])
    losses = [
        tf.nn.nce_loss(weights, biases, labels, x, 4, 9, 2),
        tf.nn.sampled_softmax_loss(weights, biases, labels, x, 4, 9, 2, seed=2),
        tf.nn.nce_loss([weights[:5], weights[5:]], biases, labels, x, 4, 9, 2, given, True, "div"),
    ]
    grads = [tf.gradients(loss, [weights, biases, x]) for loss in losses]
    dense = [[tf.convert_to_tensor(grad) for grad in row] for row in grads]
    values = tf.Session().run([losses, dense], {x: floats(2, 3), labels: CLASSES})
    return values, [loss.shape.as_list() for loss in losses], type(grads[0][0]).__name__


def case_ctc_loss():
    x, sess = tf.placeholder(tf.float32, [None, None, 4]), tf.Session()
    feed, labels = {x: floats(5, 4, 4)}, sparse([[0, 1, 1], [2], [0], [1, 1]])

    def run(loss):
        return sess.run([loss, tf.gradients(loss * [1.0, 2.0, 3.0, 4.0], x)], feed)

    dense = [[3, 1, 1], [2, 0, 0], [1, 3, 0], [1, 1, 0]]
    return [
        run(tf.nn.ctc_loss(labels, x, [5, 3, 2, 2])),
        run(tf.nn.ctc_loss(labels, x, [5, 1, 2, 4], preprocess_collapse_repeated=True)),
        run(tf.nn.ctc_loss(labels, x, [5, 3, 2, 2], ctc_merge_repeated=False)),
        run(tf.nn.ctc_loss(labels, x, [2, 0, 2, 4], ignore_longer_outputs_than_inputs=True)),
        run(
            tf.nn.ctc_loss(
                sparse([[0, 3], [2], [1], [1]]), tf.transpose(x, [1, 0, 2]), [5] * 4, time_major=False
            )
        ),
        run(tf.nn.ctc_loss_v2(dense, x, [3, 1, 2, 2], [5] * 4)),
        # No gradient here: with dense labels, TensorFlow 1.15 gives one to frames past the end.
        sess.run(tf.nn.ctc_loss_v2(dense, x, [3, 1, 0, 2], [5, 3, 2, 4]), feed),
        run(tf.nn.ctc_loss_v2(labels, x, None, [5, 3, 2, 4], blank_index=-1)),
        [raises(run, tf.nn.ctc_loss(labels, x, lengths)) for lengths in ([2, 3, 2, 4], [6, 3, 2, 4])],
        raises(run, tf.nn.ctc_loss(sparse([[3, 0], [2], [1], [1]]), x, [5] * 4)),
        sess.run(tf.nn.collapse_repeated(dense, [3, 3, 1, 2])),
    ]


def case_ctc_decoders():
    x, lengths, sess = floats(12, 5, 4), [12, 7, 3, 12, 11], tf.Session()
    decoders = [tf.nn.ctc_greedy_decoder(x, lengths, merge) for merge in (True, False)]
    decoders += [tf.nn.ctc_beam_search_decoder(x, lengths, width, 2) for width in (2, 5)]
    decoders.append(tf.nn.ctc_beam_search_decoder_v2(x, lengths))
    refused = [tf.nn.ctc_greedy_decoder(x, [13] * 5), tf.nn.ctc_beam_search_decoder(x, lengths, 1, 2)]
    return [plain(each) for each in sess.run(decoders)], [raises(sess.run, each) for each in refused]


def case_edit_distance():
    guess, truth = sparse(["kitten", "", "ab", "", "abc"]), sparse(["sitting", "xy", "", "", "abc", "q"])
    distances = [tf.edit_distance(guess, truth, normalize) for normalize in (True, False)]
    return tf.Session().run(distances), distances[0].shape.as_list(), raises(tf.edit_distance, [1], truth)
