"""The nodes that the common array builders make, and the errors of bad arguments."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"

# x has shape [?, 3] and u an unknown rank; c is a constant of shape [2, 3], and n a scalar.
BUILT = """
tf.zeros([2, 3]); tf.zeros([40, 40]); tf.zeros([n, 3]); tf.zeros([3, 2, n]); tf.zeros(tf.shape(x)); tf.zeros(n)
tf.zeros(3); tf.zeros([]); tf.ones([2]); tf.ones([40, 40]); tf.ones([n, 3]); tf.ones(c.shape); tf.fill([n], 1.0)
tf.zeros_like(x); tf.zeros_like(c); tf.zeros_like(x, tf.int32); tf.zeros_like([1]); tf.ones_like(x)
tf.ones_like(c); tf.shape(x); tf.shape(c); tf.size(x); tf.size(c); tf.rank(x); tf.rank(u); tf.identity(x)
tf.reshape(x, [-1]); tf.reshape(x, [n, 3]); tf.expand_dims(x, 0); tf.squeeze(c); tf.transpose(x)
tf.transpose(u); tf.transpose(x, [1, 0]); tf.matrix_transpose(x); tf.tile(x, [1, 2]); tf.stack([x, x])
tf.stack([n, 1]); tf.stack([1, 2]); tf.stack([x, x], 1); tf.unstack(c); tf.concat([x, c], 0); tf.concat([x], 0)
tf.split(x, 3, 1); tf.split(x, [1, 2], 1); tf.slice(x, [0, 1], [-1, 1]); tf.strided_slice(x, [0], [1])
x[0]; x[n]; x[:, n:]; x[..., None]; tf.gather(x, [0]); tf.gather(x, [0], axis=1); tf.gather_nd(x, [[0]])
tf.pad(x, [[0, 0], [1, 1]]); tf.pad(x, [[0, 0], [n, 1]]); tf.pad(x, [[0, 0], [1, 1]], constant_values=1)
tf.where(x > 0); tf.where(x > 0, x, x); tf.one_hot([1], 3); tf.one_hot([1], n, 1.0, 0.0); tf.reverse(x, [0])
tf.sequence_mask([1, 2]); tf.sequence_mask([1, 2], n, tf.float32); tf.boolean_mask(x, [True]); x[x > 0]
tf.placeholder_with_default(1.0, []); tf.stop_gradient(x); tf.reverse_sequence(x, [1], 1)
tf.reshape(x, [tf.shape(x)[0], -1]); tf.reshape(c, [n, 2]); tf.tile(x, [n, 2]); tf.slice(c, [n, 0], [-1, -1])
tf.tile(c, [n, 2]); tf.slice(c, [0, 0], [n, 2]); c[n:, :2]; c[n, 1:]; tf.split(c, [n, 1], 1); u[0]
tf.space_to_batch(u, [[0, 0], [0, 0]], 2); tf.matrix_diag(x); tf.matrix_band_part(x, -1, 0)
"""

REFUSED = """
tf.reshape(x, [4])
tf.reshape(c, [4]); tf.reshape(c, [-1, 4]); tf.expand_dims(x, 3); tf.expand_dims(x); tf.squeeze(x, [1])
tf.transpose(x, [0]); tf.tile(x, [1]); tf.stack([c, c[0]]); tf.stack([x, n]); tf.stack([x], 3); tf.unstack(x)
tf.unstack(c, 3); tf.concat([c, c[:, :1]], 0); tf.concat([n, n], 0); tf.concat([x, x], 2); tf.split(c, 2, 1)
tf.split(c, [1, 1], 1); tf.split(c, n); c[2]; c[0, 0, 0]; c[::0]; c[..., ...]; c[1.0]; tf.slice(x, [0], [1])
tf.pad(x, [[1, 1]]); tf.pad(x, [[0, 0], [-1, 0]]); tf.pad(x, [[0, 0], [0, 0]], 'WRAP'); tf.fill([-1], 0)
tf.fill([1], [0]); tf.zeros([None, 2]); tf.zeros([-1]); tf.where(x > 0, x); tf.where(c > 0, c, 0.0)
tf.gather(x, [0], axis=2); tf.gather(x, [0.5]); tf.gather_nd(x, [[0, 0, 0]]); tf.boolean_mask(c, [True])
tf.one_hot([1], 2, 1, 0.0); tf.one_hot([1], 2, 1, dtype=tf.float32); tf.scatter_nd([[0]], [1, 2], [3])
tf.reverse(x, [0, 0]); tf.ensure_shape(x, [None, 4]); tf.bitcast(x, tf.float64); tf.diag_part(c)
tf.space_to_depth(c[None, ..., None], 2); tf.meshgrid([1], indexing='yx'); tf.searchsorted(x, x, 'middle')
tf.broadcast_to(c, [2, 2]); tf.broadcast_static_shape(c.shape, tf.TensorShape([2])); tf.unique(c)
"""

# When these run, x and u have shape [2, 3] and n is 2.
FAILING = """
x[n]; x[-n - 1]; x[2]; tf.slice(x, [n, 0], [1, 1]); tf.slice(x, [0, 0], [3, 1]); tf.gather(x, n); tf.gather(x, -1)
tf.gather(x, [[n + 1], [0]], batch_dims=1); tf.gather(x[:0], n); tf.gather_nd(x, [[n, 0]]); tf.reshape(x, [9])
tf.reshape(x, [-1, -1]); tf.scatter_nd([[n]], [1], [2]); tf.transpose(x, [0, 0]); tf.squeeze(x, 0)
tf.concat([u, c[0]], 0); tf.split(x, 3); tf.unstack(x, 3); tf.pad(x, [[n, 0], [0, 0]], 'REFLECT')
tf.invert_permutation([n, 0]); tf.reverse_sequence(x, [n + 2, 0], 1); tf.ensure_shape(u, [3, 2])
tf.dynamic_partition(x, [0, n], 2); tf.matrix_band_part(x, n + 1, n); tf.check_numerics(x / 0, 'm')
"""


def rows(text):
    return [row.strip() for line in text.strip().splitlines() for row in line.split(";")]


def inputs():
    return {
        "tf": tf,
        "x": tf.placeholder(tf.float32, [None, 3], "x"),
        "u": tf.placeholder(tf.float32, None, "u"),
        "c": tf.constant(np.ones([2, 3], np.float32), name="c"),
        "n": tf.placeholder(tf.int32, [], "n"),
    }


def nodes(row):
    with tf.Graph().as_default() as graph:
        result = eval(row, inputs())
        shape = (result[0] if isinstance(result, list) else result).shape
        return " ".join("%s:%s" % (op.name, op.type) for op in graph.get_operations()[4:]) + " " + str(shape)


def case_nodes_and_static_shapes():
    return {row: nodes(row) for row in rows(BUILT)}


def case_errors_while_building():
    names = inputs()
    return {row: raises(eval, row, names) for row in rows(REFUSED)}


def case_errors_while_running():
    names, session = inputs(), tf.Session()
    feed = {names["x"]: np.ones([2, 3]), names["u"]: np.ones([2, 3]), names["n"]: 2}
    return {row: raises(session.run, eval(row, names), feed) for row in rows(FAILING)}
