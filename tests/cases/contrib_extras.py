"""contrib's image, resampler, nn and sparsemax, and its rarer cells."""

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance
from tensorflow.contrib.rnn.python.ops import rnn_cell

REFERENCE = "tf1"
C = tf.contrib


def numbers(*shape):
    return np.random.RandomState(sum(shape)).uniform(-1, 1, shape).astype("f")


def run(fetches):
    sess = tf.Session()
    for variable in tf.global_variables():
        variable.load(
            numbers(*variable.shape.as_list()) + np.float32(sum(variable.op.name.encode()) % 7 / 10), sess
        )
    return [(v.name, v.shape.as_list()) for v in tf.global_variables()], sess.run(fetches)


def case_cells():
    x, found = tf.constant(numbers(1, 4)), []
    windows = dict(feature_size=2, frequency_skip=2)
    found.append(
        C.rnn.TimeFreqLSTMCell(1, True, 0.5, num_unit_shards=2, **windows)(x, tf.constant(numbers(1, 4)))
    )
    for cell in [
        C.rnn.GridLSTMCell(1, True, num_frequency_blocks=[2], **windows),
        C.rnn.BidirectionalGridLSTMCell(
            1,
            True,
            True,
            num_frequency_blocks=[2],
            couple_input_forget_gates=True,
            backward_slice_offset=1,
            **windows,
        ),
        C.rnn.GridLSTMCell(
            1, num_frequency_blocks=[1, 1], start_freqindex_list=[0, 1], end_freqindex_list=[2, 4], **windows
        ),
    ]:
        state = cell.state_tuple_type(*tf.split(numbers(1, cell.output_size), cell.output_size, 1))
        output, state = cell(x, state, scope="grid%d" % len(found))
        found.append([output, dict(state._asdict())])
    return run(found)


def case_turing_machine():
    cell = rnn_cell.NTMCell(C.rnn.BasicRNNCell(2), 4, 2, 1, 1, output_dim=3)
    outputs, state = tf.nn.dynamic_rnn(cell, numbers(2, 2, 3), dtype=tf.float32)
    return run([outputs, state.M, state.w_list, state.time])


def case_projective_maps():
    image, I = tf.constant(numbers(3, 4, 1)), C.image
    both = I.compose_transforms(
        I.angles_to_projective_transforms(0.3, 3.0, 4.0), I.translations_to_projective_transforms([1, 0.5])
    )
    moved = [
        I.rotate(image, 0.7, "BILINEAR"),
        I.translate(image[..., 0], [1, -1]),
        I.transform(image[None], both, "bilinear", [2, 2]),
    ]
    return (
        [x.shape.as_list() for x in moved],
        run([moved, tf.gradients(moved[0] * image, image)]),
        raises(I.rotate, [1.0], 1.0),
    )


@tolerance(1e-4)  # A spline's weights come from a system of equations in float32.
def case_warps():
    image, flow, points = (
        tf.constant(x) for x in (numbers(1, 3, 3, 1), 2 * numbers(1, 3, 3, 2), 2 * numbers(1, 5, 2) + 1)
    )
    dense, sampled = C.image.dense_image_warp(image, flow), C.resampler.resampler(image, points)
    splines = [
        C.image.interpolate_spline(points, numbers(1, 5, 1), numbers(1, 2, 2), order, 0.1)
        for order in (1, 2, 3, 4)
    ]
    sparse = C.image.sparse_image_warp(image, [[[1.0, 1.0]]], [[[1.2, 0.7]]], num_boundary_points=2)
    return run(
        [
            dense,
            sampled,
            splines,
            sparse,
            tf.gradients([dense * dense, sampled * sampled], [image, flow, points]),
        ]
    )


def case_regions():
    picture = np.random.RandomState(0).randint(0, 3, (2, 4, 5))
    matches = [
        list(C.image.bipartite_match(numbers(3, 4), *options)) for options in [(-1.0,), (2.0,), (3.0, 1)]
    ]
    return run([C.image.connected_components(picture), C.image.connected_components(picture[0] > 0), matches])


def case_nn():
    x, labels = tf.constant(numbers(2, 3)), tf.constant([[1], [4]], tf.int64)
    drawn = tf.constant([0, 2, 3], tf.int64), tf.constant([[0.5], [0.2]]), tf.constant([0.1, 0.3, 0.4])
    table = tf.constant(numbers(5, 3)), tf.constant(numbers(5))
    shares = C.sparsemax.sparsemax(3 * x)
    found = [
        C.nn.alpha_dropout(x, 0.6, seed=1),
        C.nn.scaled_softplus(x, 0.5, 0.6),
        C.nn.sampled_sparse_softmax_loss(*table, labels, x, 3, 5, drawn),
        C.nn.rank_sampled_softmax_loss(*table, labels, x, 3, 2, 5, 1, drawn, 2.0, True, "div"),
        C.sparsemax.sparsemax_loss(3 * x, shares, np.eye(2, 3, dtype="f")),
    ]
    return run([found, shares, tf.gradients(found[1:], x)])
