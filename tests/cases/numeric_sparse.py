"""Sparse tensors and sets: values, static shapes, gradients and errors."""

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.ops import sparse_ops

REFERENCE = "tf1"
sp = tf.sparse
PLACES, OTHER_PLACES = [[0, 0], [0, 3], [2, 1], [2, 2]], [[0, 3], [1, 1], [2, 2]]


def data(*shape):
    return np.sin(np.arange(1, np.prod(shape) + 1, dtype=np.float32)).reshape(shape)


def fed(value):
    return tf.placeholder_with_default(value, np.shape(value))


def matrix(places=PLACES, values=(1.0, -2.0, 3.0, 4.0), shape=(3, 4)):
    return tf.SparseTensor(fed(np.array(places, np.int64)), fed(list(values)), shape)


def run(fetches, feed=None):
    return tf.Session().run(fetches, feed)


def plain(fetches, feed=None):
    """Sparse results as lists of their three parts."""
    parts = tf.nest.map_structure(
        lambda x: [x.indices, x.values, x.dense_shape] if isinstance(x, tf.SparseTensor) else x, fetches
    )
    return run(parts, feed)


def slopes(y, *xs):
    y = y.values if isinstance(y, tf.SparseTensor) else y
    weights = tf.reshape(tf.cast(tf.range(tf.size(y)) + 1, y.dtype), tf.shape(y))
    return [tf.convert_to_tensor(g) for g in tf.gradients(y, xs, weights)]


def case_placeholders():
    made = [tf.sparse_placeholder(tf.int32, shape, "x") for shape in (None, [2, 3], [None, 3], [-1, 3])]
    values = [run(sp.to_dense(x), {x: ([[0, 1]], [5], [2, 3])}) for x in made]
    about = [[str(x.shape), str(x.indices.shape), x.values.name, x.dense_shape.op.type] for x in made]
    return about, values


def case_nodes():
    x = tf.sparse_placeholder(tf.float32)
    sp.to_dense(x), sp.matmul(x, data(2, 2)), sp.retain(x, [True]), x * 2.0, x / 2.0, sp.softmax(x)
    return [op.name + ":" + op.type for op in tf.get_default_graph().get_operations()]


def case_to_and_from_dense():
    x, default = matrix(), fed(7.0)
    dense = sp.to_dense(x, default)
    made = [dense, slopes(dense, x.values, default), tf.sparse_to_dense(1, [3], "a", "b")]
    made += [tf.sparse_to_dense([2, 0], [3], [1, 2], validate_indices=False), sp.to_dense(sp.eye(2, 3))]
    return dense.shape.as_list(), plain([made, sp.from_dense([[0, 2], [3, 0]])])


def case_matmul():
    x, made = matrix(), []
    for adjoint_a, adjoint_b, shape in [(0, 0, (4, 2)), (1, 0, (3, 2)), (0, 1, (2, 4)), (1, 1, (2, 3))]:
        b = fed(data(*shape))
        y = sp.matmul(x, b, bool(adjoint_a), bool(adjoint_b))
        made.append([y, slopes(y, x.values, b)])
    empty = tf.SparseTensor(np.zeros([0, 2]), np.zeros(0, np.float32), [3, 4])
    return y.shape.as_list(), run([made, sp.matmul(empty, data(4, 1))])


def case_with_dense_operands():
    x, made = matrix(), []
    for dense in (fed(data(4)), fed(data(3, 1)), fed([2.0])):
        made += [[y, slopes(y, x.values, dense)] for y in (x * dense, x / dense)]
    whole, integers = fed(data(3, 4)), matrix(values=[7, -7, 1, 0])
    made += [sp.add(whole, x), slopes(sp.add(x, whole), x.values, whole), integers / 2, integers.__div__(2)]
    return plain([made, x * 2.0, sparse_ops.sparse_dense_cwise_add(x, data(4))])


def case_two_sparse_operands():
    a, b = matrix(), matrix(OTHER_PLACES, [2.0, 0.1, -3.75])
    total = sp.add(a, b, 0.5)
    return plain([sp.add(a, b), total, slopes(total, a.values, b.values), sp.maximum(a, b), sp.minimum(a, b)])


def case_reductions():
    x, made = matrix(), []
    for arguments in [(), (0,), (-1, True), ([0, 1], True)]:
        total = sp.reduce_sum(x, *arguments)
        made += [total, slopes(total, x.values), sp.reduce_max(x, *arguments)]
        made += (
            [sp.reduce_sum_sparse(x, *arguments), sp.reduce_max_sparse(x, *arguments)] if arguments else []
        )
    return total.shape.as_list(), plain(made)


def case_softmax():
    x = matrix()
    return plain([sp.softmax(x), slopes(sp.softmax(x), x.values), sp.softmax(matrix(PLACES[::-1]))])


def case_rearranging():
    x, unordered = matrix(), matrix([PLACES[i] for i in (2, 0, 3, 1)])
    made = [
        sp.reorder(unordered),
        sp.transpose(x, [1, 0]),
        sp.reshape(x, [2, -1, 2]),
        sp.reset_shape(x, [5, 5]),
    ]
    shapes = [y.shape.as_list() for y in made]
    made += [
        sp.reset_shape(matrix(shape=[9, 9])),
        sp.expand_dims(x),
        sp.expand_dims(x, 0),
        sp.expand_dims(x, -2),
    ]
    made += [sp.transpose(x), slopes(made[0], unordered.values), sp.reorder(matrix(PLACES[::-1], "abcd"))]
    return shapes, plain(made)


def case_joining_and_cutting():
    x, wide = matrix(), matrix(shape=[3, 5])
    piece = sp.slice(x, [0, 1], [9, 2])
    made = [sp.concat(-1, [x, wide]), sp.concat(0, [x, wide], expand_nonconcat_dim=True), piece]
    made += [slopes(piece, x.values), sp.split(sp_input=wide, num_split=3, axis=1)]
    return plain([made, sp.retain(x, [True, False, False, True])])


def case_filling_rows():
    x, default = matrix([[2, 2], [0, 3], [2, 1], [0, 0]], shape=[4, 4]), fed(9.0)
    filled, was_empty = sp.fill_empty_rows(x, default)
    return plain([filled, was_empty, slopes(filled, x.values, default)])


def case_ids():
    ids = matrix(values=[4, 1, 0, 2])
    return plain(
        [sp.merge(ids, matrix(), 5), sp.merge([ids, ids], matrix(), [5, 6]), sp.to_indicator(ids, 5)]
    )


def case_crosses():
    inputs = [tf.constant([[1, -2], [3, 4], [5, 6]]), matrix(values="abcd")]
    return plain([sp.cross(inputs), sp.cross_hashed(inputs), sp.cross_hashed(inputs, 100, 7)])


def case_hashed_strings_of_every_length_class():
    sizes = [0, 1, 3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 100, 128, 129, 300]
    texts = [bytes((i * 37 + size) % 255 + 1 for i in range(size)) for size in sizes]
    return run(sp.cross_hashed([tf.constant([texts])]).values)


def case_serialization():
    made = []
    for x in (matrix(), matrix(values=["a", "", "b" * 200, "c"])):
        rows = tf.serialize_many_sparse(x)
        made += [tf.serialize_sparse(x), tf.deserialize_many_sparse(rows, x.dtype)]
    boxed = tf.serialize_many_sparse(matrix(), out_type=tf.variant)
    return plain([made, sparse_ops.deserialize_sparse(boxed, tf.float32)])


def case_sets():
    dense, sparse = tf.constant([[3, 1, 1], [0, 0, 0], [5, 4, 9]]), matrix(values=[1, 7, 4, 4])
    made = [tf.sets.size(sparse), tf.sets.union(dense, sparse), tf.sets.intersection(dense, dense + 1)]
    made += [tf.sets.difference(dense, sparse, False), tf.sets.difference(sparse, sparse)]
    return plain([made, tf.sets.union([["b", "a"]], [["c"]])])


def case_errors():
    x = matrix()
    failing = [
        sp.to_dense(matrix(PLACES[::-1])),
        sp.to_dense(matrix([[0, 0]] * 4)),
        sp.to_dense(matrix(shape=[3, 3]), validate_indices=False),
        sp.matmul(matrix(shape=[2, 4]), data(4, 1)),
        sp.add(x, tf.placeholder_with_default(data(3, 5), None)),
        x * data(2, 4),
        sp.reshape(x, fed([5, -1])),
        sp.concat(0, [x, matrix(shape=[3, 5])]),
        sp.reduce_sum(x, fed(2)),
        sp.reset_shape(x, fed([3, 3])),
        sp.fill_empty_rows(matrix(shape=[2, 4]), 0.0),
        sp.split(sp_input=x, num_split=4, axis=0),
        tf.deserialize_many_sparse([["a", "b", "c"]], tf.float32),
        tf.sets.size(matrix(PLACES[::-1], [1, 2, 3, 4])),
    ]
    return [raises(run, y) for y in failing], [
        raises(sp.to_dense, data(2, 2)),
        raises(sp.add, data(2), data(2)),
        raises(sp.matmul, x, data(3, 1)),
        raises(sp.reshape, x, [5, -1]),
        raises(sp.reset_shape, x, [3, 3]),
        raises(sp.retain, x, [True]),
        raises(sp.split, x, 2, 0),
        raises(tf.sets.union, [[1]], [["a"]]),
    ]
