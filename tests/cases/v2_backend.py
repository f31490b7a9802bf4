"""What Keras 3's backend calls, tested without Keras."""

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.compiler.tf2xla.python.xla import dynamic_update_slice

REFERENCE = "tf2"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def plain(value):
    return tf.nest.map_structure(lambda x: x.numpy() if tf.is_tensor(x) else x, value)


def with_gradients(function, *arguments):
    @tf.function(autograph=False)
    def traced(*tensors):
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            result = function(*tensors)
            total = tf.reduce_sum(tf.sin(result))
        return result, tape.gradient(total, tensors)

    return plain(traced(*arguments))


def case_stateless_draws():
    dropout = tf.nn.experimental.stateless_dropout
    return plain(
        [
            tf.random.experimental.stateless_shuffle(tf.range(11), [3, 4]),
            tf.random.experimental.stateless_shuffle([["a"], ["b"], ["c"]], [5, 0]),
            tf.random.stateless_gamma([2, 3], [1, 2], [0.5, 1.0, 4.0], 2.0),
            raises(tf.random.stateless_gamma, [2, 2], [1, 2], [0.5, 1.0, 4.0]),
            with_gradients(lambda x: dropout(x, 0.4, [1, 2]), data(2, 4)),
            dropout(data(3, 4), tf.constant(0.5), [7, 2], noise_shape=[1, 4]),
            raises(dropout, data(2), 1.0, [1, 2]),
        ]
    )


def case_scatters_and_slice_updates():
    x, updates = np.float32([1, 2, 3, 4]), np.float32([2, 5, 0])
    return [
        with_gradients(lambda x, u: tf.tensor_scatter_nd_max(x, [[1], [2], [2]], u), x, updates),
        with_gradients(lambda x, u: tf.tensor_scatter_nd_min(x, [[1], [2], [2]], u), x, updates),
        [
            plain(tf.function(dynamic_update_slice, jit_compile=True)(data(3, 2), data(2, 1, seed=1), start))
            for start in np.int32([[1, 1], [5, 0], [-1, 1]])
        ],
    ]


def case_bincount():
    ids = np.int64([[0, 3, 3], [1, 1, 5]])
    options = [
        {},
        {"axis": -1},
        {"axis": -1, "minlength": 4, "maxlength": 4, "binary_output": True, "dtype": tf.float32},
        {"axis": -1, "weights": data(2, 3)},
        {"minlength": 8},
    ]
    return plain(
        [
            [tf.math.bincount(ids, **each) for each in options],
            tf.math.bincount(tf.sparse.from_dense(ids), axis=-1),
            tf.math.bincount(np.int32([])),
            tf.math.bincount(tf.ragged.constant([[1, 1], [], [2]]), axis=-1),
            raises(tf.math.bincount, [1, -1]),
            raises(tf.math.bincount, ids, weights=ids, binary_output=True),
        ]
    )


def case_shape_of_a_ragged_tensor():
    shape = tf.shape(tf.ragged.constant([[[1, 2]], [], [[3, 4], [5, 6]]], ragged_rank=1))
    return plain([shape.rank, shape[0], shape[-1], raises(lambda: shape[1])])


def case_matrices_and_select():
    band = tf.linalg.diag_part(data(3, 4), k=(-1, 2), align="LEFT_RIGHT")
    x = tf.constant(data(4))
    return plain(
        [
            band,
            tf.linalg.diag(data(2), k=1, padding_value=9),
            tf.linalg.set_diag(data(2, 3), [5.0, 6.0], k=1),
            tf.matmul(np.int8([[100, 100]]), np.int8([[100], [3]]), output_type=tf.int32),
            tf.experimental.numpy.select([x > 0.3, x > 0.15], [x, -x], 7),
            float(tf.experimental.numpy.finfo(tf.float32).eps),
        ]
    )


def case_projective_transforms():
    transforms = np.float32(
        [[1.3, 0.4, -4.2, -0.3, 1.7, 0.1, 0.0, 0.0], [2.9, 0.1, 0.3, 0.2, 0.9, -1.4, 0.05, 0.1]]
    )

    def transform(images, interpolation, fill_mode):
        return tf.raw_ops.ImageProjectiveTransformV3(
            images=images,
            transforms=transforms,
            output_shape=[3, 5],
            fill_value=0.5,
            interpolation=interpolation,
            fill_mode=fill_mode,
        )

    return {
        f"{how} {mode}": with_gradients(lambda x: transform(x, how, mode), data(2, 3, 4, 1))
        for how in ("NEAREST", "BILINEAR")
        for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP")
    }


def case_strategies_of_one_replica():
    def where():
        distribute = tf.distribute
        context = distribute.get_replica_context()
        return distribute.has_strategy(), distribute.in_cross_replica_context(), context is None

    found = []
    for strategy in (tf.distribute.get_strategy(), tf.distribute.OneDeviceStrategy("/cpu:0")):
        with strategy.scope():
            total = tf.Variable(1.0)
            inside = where()
        doubled = strategy.run(lambda x: 2 * x, (tf.constant([1.0, 4.0]),))
        strategy.extended.update(total, lambda v, x: v.assign_add(x), (2.0,))
        found.append(
            [
                inside,
                strategy.run(where),
                strategy.run(lambda: tf.distribute.get_replica_context().merge_call(lambda _: where())),
                strategy.reduce("MEAN", doubled, 0),
                strategy.reduce(tf.distribute.ReduceOp.SUM, doubled, None),
                strategy.experimental_local_results(doubled),
                list(strategy.experimental_distribute_dataset(tf.data.Dataset.range(3).batch(2))),
                total.read_value(),
                strategy.num_replicas_in_sync,
                raises(strategy.reduce, "MEDIAN", doubled, 0),
            ]
        )
    return plain(found)


def case_sparse_reductions_and_ctc():
    x = tf.sparse.from_dense(np.float32([[0, -2, 0], [3, 0, 1]]))
    decoded, scores = tf.nn.ctc_greedy_decoder(data(6, 2, 3), [6, 4], blank_index=0)
    return plain(
        [
            tf.sparse.reduce_max(x, 1),
            tf.sparse.to_dense(tf.sparse.reduce_sum(x, 0, keepdims=True, output_is_sparse=True)),
            tf.sparse.to_dense(tf.sparse.map_values(tf.multiply, x, x)),
            raises(tf.sparse.map_values, tf.add, x, tf.sparse.from_dense(np.float32([[1, 1, 1], [0, 0, 0]]))),
            tf.sparse.to_dense(decoded[0], -1),
            scores,
        ]
    )


def case_branches_without_results_and_ranges_that_cast():
    count = tf.Variable(0)

    @tf.function(autograph=False)
    def step(flag):
        tf.cond(flag, lambda: [count.assign_add(1), None][1], lambda: None)
        return count.read_value()

    return plain(
        [[step(tf.constant(flag)) for flag in (True, False, True)], tf.range(count + 1, dtype=tf.int64)]
    )
