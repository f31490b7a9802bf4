"""Ops that imported graphs hold."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def data(*shape):
    return tf.constant(np.random.RandomState(sum(shape)).uniform(-2, 2, shape).astype(np.float32))


def with_gradients(y, *xs):
    return tf.Session().run([y, tf.gradients(y, xs, data(*y.shape.as_list()))])


def case_fake_quantization():
    x = data(4, 3)
    found = [
        with_gradients(tf.fake_quant_with_min_max_args(x, -1.1, 0.7, 3, narrow), x)
        for narrow in (False, True)
    ]
    for ends in ([-0.9, 1.3], [0.2, 1.0], [0.0, 0.0]):
        low, high = map(tf.constant, ends)
        found.append(with_gradients(tf.quantization.fake_quant_with_min_max_vars(x, low, high), x, low, high))
    low, high = tf.constant([-1.0, -0.3, -1.7]), tf.constant([0.6, 1.2, -0.2])
    found.append(with_gradients(tf.fake_quant_with_min_max_vars_per_channel(x, low, high, 4), x, low, high))
    run = tf.Session().run
    return found, [raises(run, tf.fake_quant_with_min_max_args(x, *bad)) for bad in ((1, 1), (0, 1, 17))]


def case_data_formats():
    ops = tf.raw_ops
    return tf.Session().run(
        [
            ops.DataFormatDimMap(x=[0, 1, 2, 3, -1, -4]),
            ops.DataFormatVecPermute(x=[5, 6, 7, 8]),
            ops.DataFormatVecPermute(
                x=[[1, 2], [3, 4], [5, 6], [7, 8]], src_format="NCHW", dst_format="NHWC"
            ),
        ]
    )


def case_broadcast_axes():
    pairs = [([], [1, 1]), ([1, 3], [1, 3]), ([2, 1, 1], [1, 3]), ([1], [1]), ([0, 1], [1, 1])]
    as_shapes = [[np.array(shape, np.int32) for shape in pair] for pair in pairs]
    return tf.Session().run([list(tf.raw_ops.BroadcastGradientArgs(s0=a, s1=b)) for a, b in as_shapes])


def case_block_cells():
    from tensorflow.python.ops import gen_rnn_ops

    tf.contrib.rnn.GRUBlockCell  # noqa: B018  TensorFlow registers the gradients there.
    state, weights = [data(2, 3), data(2, 3) / 2], [data(5, 12), data(3), -data(3), data(3) / 2, data(12)]
    step, steps = data(2, 2), data(4, 2, 2)
    plain = gen_rnn_ops.lstm_block_cell(step, *state, *weights)
    peeping = gen_rnn_ops.lstm_block_cell(
        step, *state, *weights, forget_bias=0.5, cell_clip=0.4, use_peephole=True
    )
    whole = gen_rnn_ops.block_lstm(np.int64(3), steps, *state, *weights)
    gru = gen_rnn_ops.gru_block_cell(step, state[0], data(5, 6), data(5, 3), data(6), data(3))
    return (
        tf.Session().run([list(plain), list(peeping), whole[1], list(gru)]),
        [
            with_gradients(y, x, weights[0])
            for y, x in ((plain[6], step), (peeping[6], step), (whole[6], steps))
        ],
        with_gradients(gru[3], step),
    )


def case_lists_that_grow_and_shrink():
    ops, kind = tf.raw_ops, {"element_dtype": tf.float32}
    empty = ops.EmptyTensorList(element_shape=-1, max_num_elements=-1, **kind)
    two = ops.TensorListPushBack(
        input_handle=ops.TensorListPushBack(input_handle=empty, tensor=[1.0]), tensor=[2.0]
    )
    one, last = ops.TensorListPopBack(input_handle=two, element_shape=-1, **kind)
    scattered = ops.TensorListScatterV2(tensor=data(2, 1), indices=[2, 0], element_shape=[1], num_elements=4)
    lists = [one, ops.TensorListResize(input_handle=two, size=3), scattered]
    stacked = [ops.TensorListStack(input_handle=items, element_shape=[1], **kind) for items in lists]
    sess = tf.Session()
    return sess.run([last, stacked]), raises(
        sess.run, ops.TensorListPopBack(input_handle=empty, element_shape=-1, **kind)[1]
    )


def case_crop_gradients():
    given = {
        "grads": data(2, 2, 3, 1),
        "boxes": [[0.1, 0.15, 0.8, 0.9], [0.7, 0.2, 0.3, 1.2]],
        "box_ind": [1, 0],
    }
    of_image = tf.raw_ops.CropAndResizeGradImage(image_size=[2, 4, 4, 1], T=tf.float32, **given)
    return tf.Session().run([of_image, tf.raw_ops.CropAndResizeGradBoxes(image=data(2, 4, 4, 1), **given)])
