"""What TensorFlow 2 added for images, sparse and ragged tensors, derivatives and debugging."""

import base64
import glob

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf2"
WEBP = "UklGRigAAABXRUJQVlA4TBsAAAAvAUAAAB9wCp7hOQrP/AfeHcgGKFOFWUT/YwcA"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(0, 1, shape).astype(np.float32)


def plain(value):
    def one(x):
        if isinstance(x, tf.RaggedTensor):
            return x.to_list()
        if isinstance(x, tf.SparseTensor):
            return x.indices.numpy(), x.values.numpy(), x.dense_shape.numpy()
        return x.numpy() if tf.is_tensor(x) else x

    return tf.nest.map_structure(one, value)


def case_glimpses():
    image = np.arange(30, dtype=np.float32).reshape(1, 5, 6, 1)
    return {
        f"{centered} {normalized} {offsets}": tf.image.extract_glimpse(
            image, [2, 3], [offsets], centered, normalized, "zero"
        ).numpy()[0, ..., 0]
        for centered in (False, True)
        for normalized in (False, True)
        for offsets in ([1.0, 2.0], [0.5, -0.25])
    }


def case_boxes():
    corners = data(2, 5, 2)
    boxes, scores = tf.concat([corners, corners + 0.6], -1), tf.constant(data(2, 5, seed=1))
    objects = [[[0.1, 0.2, 0.5, 0.9]]]
    tf.random.set_seed(3)
    return plain(
        [
            tuple(tf.image.sample_distorted_bounding_box([40, 50, 3], objects, seed=7)),
            tuple(tf.image.stateless_sample_distorted_bounding_box([40, 50, 3], objects, [1, 2], 0.5)),
            tuple(tf.image.non_max_suppression_padded(boxes, scores, 4, 0.2, pad_to_max_output_size=True)),
            tuple(tf.image.non_max_suppression_padded(boxes[0], scores[0], 4, 0.2)),
        ]
    )


def case_pixels():
    x, y, webp = data(4, 5, 3), data(4, 5, 3, seed=1), base64.b64decode(WEBP)
    return plain(
        [
            tf.image.ssim(x, y, 1.0, 3, return_index_map=True),
            tf.image.adjust_jpeg_quality(x, 80, "INTEGER_ACCURATE"),
            tf.io.decode_webp(webp),
            tf.io.decode_image(webp, expand_animations=False),
            raises(tf.io.decode_webp, webp[:20]),
        ]
    )


def case_counts_and_crosses():
    rows, x = tf.ragged.constant([["a", "b"], [], ["c"]]), data(2, 3)
    dense, numbers = tf.constant([["x"], ["y"], ["z"]]), tf.ragged.constant([[1], [2], [3, 3]], tf.int64)
    return plain(
        [
            tf.sparse.bincount([[1, 1, 4], [0, 2, 2]], axis=-1, minlength=7),
            tf.sparse.bincount([[1, 1, 4], [0, 2, 2]], x, maxlength=3),
            tf.sparse.bincount(numbers, axis=-1, binary_output=True),
            raises(tf.sparse.bincount, [1, -1]),
            tf.sparse.cross([rows.to_sparse(), dense], separator="-"),
            tf.ragged.cross([dense, rows, numbers]),
            tf.ragged.cross_hashed([dense, rows, numbers], 100),
            tf.ragged.cross_hashed([rows.to_sparse(), numbers], hash_key=5),
            tf.sparse.sampled_addmm([[0, 0], [1, 0]], [0.5, 0.3], [2, 2], x, x.T, 0.75, 0.25),
            tuple(tf.ragged_fill_empty_rows([0, 0, 2], [1.0, 2.0, 3.0], 4, 9.0)),
            tuple(tf.ragged_fill_empty_rows_grad([0, 1, 3], [1.0, 2.0, 3.0, 4.0, 5.0])),
        ]
    )


def case_shapes_of_ragged_tensors():
    x = tf.ragged.constant([[[1, 2], [3, 4]], [], [[5, 6]]], ragged_rank=1)
    shape = tf.shape(x)
    return plain(
        [
            shape.static_lengths(),
            [shape.rank, shape.num_row_partitions, shape.inner_shape, shape[0], shape[-1]],
            [tf.zeros(shape), tf.ones(shape[:2], tf.int32), tf.fill(shape, 7)],
            [tf.reshape(tf.range(6), shape), tf.broadcast_to([1, 2], shape)],
            raises(lambda: shape[1]),
        ]
    )


def case_forward_derivatives():
    w, x, direction = tf.Variable(data(3, 2)), tf.constant(data(2, 3, seed=1)), data(3, 2, seed=2)
    Forward = tf.autodiff.ForwardAccumulator

    def products():
        with Forward(w, direction) as forward:
            with tf.GradientTape() as tape:
                y = tf.tanh(x @ w)
                loss = tf.reduce_sum(y**3)
            grad = tape.gradient(loss, w)
        return forward.jvp([y, loss, grad, w]), forward.jvp(x * 2, tf.UnconnectedGradients.ZERO)

    t = tf.constant(1.1)
    with Forward(t, tf.constant(1.0)) as outer, Forward(t, tf.constant(2.0)) as inner:
        power = t**3.5
    with tf.GradientTape() as tape:
        tape.watch(t)
        with Forward(t, tf.constant(2.0)) as taped:
            wave = tf.sin(t)
    slope = inner.jvp(power)
    return plain(
        [
            products(),
            tf.function(products)(),
            [slope, outer.jvp(slope), tape.gradient(taped.jvp(wave), t), inner.jvp(x)],
            raises(Forward, [t, t], [t, t]),
        ]
    )


def case_check_numerics():
    tf.debugging.enable_check_numerics()
    try:
        found = [
            raises(tf.math.log, -1.0),
            raises(tf.function(lambda x: tf.minimum(1 / x, 1.0)), tf.constant(0.0)),
            tf.function(lambda x: 1 / x)(tf.constant(2.0)),
        ]
    finally:
        tf.debugging.disable_check_numerics()
    return plain([*found, tf.math.log(0.0)])


def case_traceback_filtering():
    before, found = tf.debugging.is_traceback_filtering_enabled(), []
    switches = [tf.debugging.enable_traceback_filtering, tf.debugging.disable_traceback_filtering]
    for switch in switches:
        switch()
        found += [tf.debugging.is_traceback_filtering_enabled(), raises(tf.reshape, [1], [2])]
    switches[not before]()
    return found


def case_traces():
    double = tf.function(lambda x: x * 2)
    with tf.summary.create_file_writer("logs").as_default():
        tf.summary.trace_on()
        double(tf.constant(1.0))
        tf.summary.trace_export("steps", 3)
        found = [raises(tf.summary.trace_export, "again", 3)]
        found.append(tf.summary.graph(double.get_concrete_function(tf.constant(1.0)).graph))
        tf.summary.flush()
    for event in tf.compat.v1.train.summary_iterator(glob.glob("logs/*")[0]):
        graphs = [tf.compat.v1.GraphDef.FromString(event.graph_def)]
        for value in event.summary.value:
            found.append((event.step, value.tag, value.metadata.plugin_data.plugin_name))
            run = tf.compat.v1.RunMetadata.FromString(value.tensor.string_val[0])
            graphs += [each.pre_optimization_graph for each in run.function_graphs]
        found += [node.name for graph in graphs for node in graph.node if node.op == "Mul"]
    return plain(found)


def case_checkpoint_view():
    kept, extra = tf.Variable(1.0), tf.Variable(2.0)
    view = tf.train.CheckpointView(tf.train.Checkpoint(a=[kept], b=tf.Variable(3.0)).save("view"))
    matched, stored, live = view.diff(tf.train.Checkpoint(a=[kept], c=extra))
    return view.descendants(), view.children(0), sorted(matched), stored, plain(live)


def case_newer_arguments():
    return plain(
        [
            tf.zeros([1], layout=None),
            tf.fill([1], 2, None, None),
            tf.scatter_nd([[1]], [2], [3], "", "named"),
            tf.tensor_scatter_nd_max([1, 5], [[0]], [3], bad_indices_policy=""),
            tf.xla.experimental.compile(lambda x: x + 1, [tf.constant(1.0)]),
        ]
    )


def case_ragged_gradients_and_the_text_of_a_sparse_tensor():
    rows, entries = tf.ragged.constant([[1.0], [2.0, 3.0]]), tf.sparse.from_dense([[0.0, 1.0], [2.0, 0.0]])
    with tf.GradientTape() as tape:
        tape.watch(rows)
        squares = rows * rows
    return plain(tape.gradient(squares, rows)), str(entries)


def case_a_condition_of_one_element():
    @tf.function(input_signature=[tf.TensorSpec([1, None])])
    def folded(x):
        if x > 0:
            x = -x
        return x

    return plain([folded([[2.0]]), folded([[-3.0]])])


def case_wider_inputs():
    x, triangle = data(8).astype(np.float64), np.tril(data(2, 2)) + np.eye(2, dtype=np.float32)
    return plain(
        [
            [tf.signal.stft(x, 4, 2), tf.signal.irfft(tf.signal.rfft(x))],
            [tf.signal.dct(x, kind, norm="ortho") for kind in (2, 3, 4)],
            tf.linalg.triangular_solve(triangle, data(3, 2, 1)),
            tf.nn.max_pool2d(-data(1, 3, 3, 1), 2, 2, [[0, 0], [1, 0], [0, 1], [0, 0]]),
            tf.experimental.dlpack.from_dlpack(tf.experimental.dlpack.to_dlpack(tf.constant([1.0]))),
        ]
    )


def case_operators():
    linalg, x = tf.linalg, data(3, 2, seed=5)
    full = [
        linalg.LinearOperatorFullMatrix(data(*shape) + np.eye(*shape, dtype="f"))
        for shape in ([1, 1], [2, 1], [2, 2])
    ]
    operators = [
        linalg.LinearOperatorPermutation([[2, 0, 1], [1, 0, 2]]),
        linalg.LinearOperatorTridiag(data(3, 3) + np.float32([[0], [2], [0]])),
        linalg.LinearOperatorBlockLowerTriangular([full[:1], full[1:]]),
    ]
    found = [
        [a.to_dense(), a.matmul(x, adjoint=True), a.solve(x), a.determinant(), a.trace()] for a in operators
    ]
    positive = linalg.LinearOperatorFullMatrix(x @ x.T + np.eye(3, dtype="f"), True, True, True)
    solved = linalg.experimental.conjugate_gradient(positive, tf.constant(x[:, 0]), max_iter=2)
    return plain([found, solved.i, solved.x, raises(linalg.LinearOperatorPermutation, [0, 0])])


def case_the_spec_of_a_sparse_tensor_and_numeric_gradients():
    spec = tf.sparse.from_dense([[0.0, 1.0]])._type_spec  # Keras tells sparse tensors by it.
    exact, _ = tf.test.compute_gradient(tf.square, [tf.constant([1.0, 2.0])])
    return isinstance(spec, tf.SparseTensorSpec), spec.shape.as_list(), exact


def case_a_column_from_a_vocabulary_file():
    tf.io.write_file("words", "a\nb\n")
    column = tf.feature_column.categorical_column_with_vocabulary_file("w", "words", None, tf.string, None, 3)
    return column.vocabulary_size, column.num_oov_buckets
