"""Array ops: static shapes with an unknown batch, values, and first and second gradients."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def ramp(*shape):
    return np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape) / 4


def dense(grad):
    return None if grad is None else tf.convert_to_tensor(grad)


def listed(y):
    return list(y) if isinstance(y, (list, tuple)) else [y]


def static(y):
    return None if y.shape.ndims is None else y.shape.as_list()


def run(shape, table, order=1):
    """Each row is a function of a float tensor and of a fed 1."""
    x, one = tf.placeholder(tf.float32, [None] + shape[1:]), tf.placeholder(tf.int32, [])
    fetches, facts = {}, {}
    for name, build in table.items():
        ys = fetches[name] = listed(build(x, one))
        facts[name] = [static(y) for y in ys]
        for _ in range(order):
            grad = tf.gradients([y * y for y in ys], x)[0]
            facts[name].append(type(grad).__name__)
            ys = [dense(grad)]
            fetches[name] = fetches[name] + ys
    return facts, tf.Session().run(fetches, {x: ramp(*shape), one: 1})


def case_reshaping():
    return run(
        [2, 3],
        {
            "reshape": lambda x, one: tf.reshape(x, [-1, 2]),
            "fed_shape": lambda x, one: tf.reshape(x, [one, 6]),
            "expand": lambda x, one: tf.expand_dims(x, -2),
            "squeeze": lambda x, one: tf.squeeze(x[:, :1], 1),
            "transpose": lambda x, one: tf.transpose(x[None], [2, 0, 1]),
            "matrix_transpose": lambda x, one: tf.matrix_transpose(x),
            "tile": lambda x, one: tf.tile(x, [one, 2]),
            "broadcast": lambda x, one: tf.broadcast_to(x, [2, 2, 3]),
            "ensure": lambda x, one: tf.ensure_shape(x, [2, None]),
            "reverse": lambda x, one: tf.reverse(x, [-1]),
            "sequence": lambda x, one: tf.reverse_sequence(x, [one, 3], seq_axis=1),
            "roll": lambda x, one: tf.roll(x, [one, -4], [0, 1]),
        },
    )


def case_joining():
    return run(
        [2, 4],
        {
            "stack": lambda x, one: tf.stack([x, 2 * x], -1),
            "unstack": lambda x, one: tf.unstack(x, axis=1)[1:3],
            "concat": lambda x, one: tf.concat([x, x[:, :1], tf.zeros([2, 0])], -1),
            "split": lambda x, one: tf.split(x, 2, 1)[1],
            "split_sizes": lambda x, one: tf.split(x, [1, -1, 0], 1),
            "partition": lambda x, one: tf.dynamic_partition(x, [2, 0], 3),
            "stitch": lambda x, one: tf.dynamic_stitch([[2, 0], [1, 0]], [x, 3 * x]),
            "rows_of_concat": lambda x, one: tf.gather(tf.concat([tf.ones([1, 4]), x], 0), [2, 0, 2]),
            "columns_of_concat": lambda x, one: tf.gather(tf.concat([x, tf.ones([2, 1])], 1), [1]),
        },
    )


def case_slicing_twice_differentiated():
    return run(
        [2, 3, 4],
        {
            "index": lambda x, one: x[one],
            "mixed": lambda x, one: x[:, -one, 1:3],
            "strided": lambda x, one: x[::-1, one, None, ::2],
            "ellipsis": lambda x, one: x[..., 3:0:-2],
            "fed_range": lambda x, one: x[0, one:],
            "empty": lambda x, one: x[:, 2:1],
            "slice": lambda x, one: tf.slice(x, [one, 0, 1], [1, -1, 2]),
            "slice_to_end": lambda x, one: tf.slice(x, [1, one, 0], [1, -1, 1]),
        },
        order=2,
    )


def case_padding_and_selecting():
    return run(
        [2, 3],
        {
            "zeros": lambda x, one: tf.pad(x, [[1, 0], [0, 2]]),
            "value": lambda x, one: tf.pad(x, [[0, 0], [1, 0]], constant_values=7),
            "reflect": lambda x, one: tf.pad(x, [[1, 0], [2, 1]], "REFLECT"),
            "symmetric": lambda x, one: tf.pad(x, [[0, 2], [1, 3]], "symmetric"),
            "fill": lambda x, one: tf.fill([2, one], x[0, 1]),
            "where": lambda x, one: tf.where(x > 0.6, x, -2 * x),
            "where_rows": lambda x, one: tf.where([True, False], x, 3 * x),
            "where_v2": lambda x, one: tf.where_v2(x > 0.6, x[0], x[:, :1]),
            "mask": lambda x, one: tf.boolean_mask(x, x > 0.6),
            "mask_axis": lambda x, one: tf.boolean_mask(x, [True, False, True], axis=1),
        },
    )


def case_gathering():
    return run(
        [2, 3, 2],
        {
            "rows": lambda x, one: tf.gather(x, [[one, 0], [1, 1]]),
            "scalar": lambda x, one: tf.gather(x, one),
            "axis": lambda x, one: tf.gather(x, [2, one, 2], axis=-2),
            "batch": lambda x, one: tf.gather(x, [[2, 2], [0, one]], batch_dims=1),
            "nd": lambda x, one: tf.gather_nd(x, [[one, 2], [0, 0]]),
            "nd_rows": lambda x, one: tf.gather_nd(x, [[one], [1]]),
            "scatter": lambda x, one: tf.scatter_nd([[one], [1]], x, [2, 3, 2]),
            "update": lambda x, one: tf.tensor_scatter_update(x, [[one, 2]], 2 * x[0, :1]),
            "add": lambda x, one: tf.tensor_scatter_add(x, [[0, 1], [0, 1]], x[:, 0]),
            "subtract": lambda x, one: tf.tensor_scatter_sub(x, [[0, 1, 1]], x[1, 0, :1]),
        },
    )


def case_diagonals():
    return run(
        [2, 3],
        {
            "diag": lambda x, one: tf.diag(x[0]),
            "diag_part": lambda x, one: tf.diag_part(x[:, 1:]),
            "matrix_diag": lambda x, one: tf.matrix_diag(x),
            "matrix_diag_part": lambda x, one: tf.matrix_diag_part(x),
            "set_diag": lambda x, one: tf.matrix_set_diag(x, 2 * x[:, 2]),
            "band": lambda x, one: tf.matrix_band_part(x, one - 1, one),
            "lower": lambda x, one: tf.matrix_band_part(x, -1, 0),
        },
    )


def case_offset_diagonals():
    x, ops = tf.constant(ramp(2, 3)), tf.raw_ops
    return tf.Session().run(
        [
            ops.MatrixDiagPartV2(input=x, k=[-1, 1], padding_value=9),
            ops.MatrixDiagV2(diagonal=x, k=1, num_rows=3, num_cols=-1, padding_value=9),
            ops.MatrixDiagV2(diagonal=x, k=-1, num_rows=-1, num_cols=-1, padding_value=0),
            ops.MatrixSetDiagV2(input=x, diagonal=[[7, 8], [9, 0]], k=[1, 2]),
        ]
    )


def case_blocks():
    return run(
        [1, 2, 4, 4],
        {
            "to_depth": lambda x, one: tf.space_to_depth(x, 2),
            "from_depth": lambda x, one: tf.depth_to_space(x, 2),
            "to_batch": lambda x, one: tf.space_to_batch(x[..., :1], [[1, 1], [0, 0]], 2),
            "to_batch_nd": lambda x, one: tf.space_to_batch_nd(x[..., 0], [3], [[0, 1]]),
            "from_batch": lambda x, one: tf.batch_to_space(tf.transpose(x), [[1, 3], [0, 1]], 2),
        },
    )


def case_patches():
    x = tf.constant(ramp(1, 3, 4, 2))
    ys = [
        tf.extract_image_patches(x, [1, 2, 2, 1], [1, 2, 3, 1], [1, 1, 2, 1], "SAME"),
        tf.extract_image_patches(x, [1, 2, 3, 1], [1, 1, 2, 1], [1, 2, 1, 1], "VALID"),
        tf.extract_volume_patches(x[..., None], [1, 2, 1, 2, 1], [1, 2, 3, 2, 1], "SAME"),
    ]
    return [static(y) for y in ys], tf.Session().run([ys, [tf.gradients(y * y, x) for y in ys]])


def case_values():
    x, ids = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int32, [None])
    return tf.Session().run(
        {
            "one_hot": [
                tf.one_hot(ids - 1, 2),
                tf.one_hot([[0, 1]], 2, "a", "b", axis=1),
                tf.one_hot(1, 2, 5),
            ],
            "sequence_mask": [tf.sequence_mask(ids), tf.sequence_mask([[1, 5]], 2, tf.float32)],
            "like": [tf.zeros_like(x), tf.ones_like(x, tf.int8), tf.zeros_like(["a"]), tf.ones([2], tf.bool)],
            "where": [tf.where(x > 1), tf.where([0.0, 2.0])],
            "unique": list(tf.unique_with_counts(ids)) + [tf.unique([np.nan, 1, np.nan, 0.0, -0.0]).idx],
            "unique_rows": list(tf.raw_ops.UniqueV2(x=[[1, 2, 1], [3, 3, 3]], axis=[1])),
            "difference": list(tf.setdiff1d(ids, [0], tf.int64)),
            "search": [tf.searchsorted(x, x[:, 1:], side) for side in ("left", "right")],
            "unravel": [tf.unravel_index(ids, [2, 2]), tf.unravel_index(4, [2, 3])],
            "invert": tf.invert_permutation(ids[:3]),
            "bitcast": [
                tf.bitcast(x[0], tf.uint8),
                tf.bitcast(x[:, :2], tf.int64),
                tf.bitcast(x[:, :2], tf.complex64),
            ],
            "repeat": [tf.repeat(x, 2), tf.repeat(x, ids[:3], -1), tf.repeat(3, 2), tf.repeat(x, [2, 0], 0)],
            "meshgrid": tf.meshgrid(ids, [5, 6]) + tf.meshgrid([1], [2, 3], [4], indexing="ij"),
            "batch_gather": [tf.batch_gather(x, [[2], [0]]), tf.gather_nd(x, [[2], [0]], batch_dims=1)],
            "paddings": list(tf.required_space_to_batch_paddings(tf.shape(x), [3, 2], [[1, 1], [0, 0]])),
            "broadcast": tf.broadcast_dynamic_shape(tf.shape(x), [4, 1, 1]),
            "parallel_stack": tf.parallel_stack([x[0], x[1]]),
            "conjugate": tf.transpose(tf.constant([[1 + 2j, 3j]]), conjugate=True),
            "empty": [
                tf.reshape(x[:0], [-1, 3]),
                tf.gather(x, ids[:0]),
                tf.gather_nd(x, tf.zeros([1, 0], tf.int32)),
            ],
        },
        {x: ramp(2, 3), ids: [2, 0, 1, 2]},
    )


def case_strings():
    s = tf.placeholder(tf.string, [None, 2])
    return tf.Session().run(
        [
            s[0, 1],
            s[::-1],
            tf.transpose(s),
            tf.tile(s, [1, 2]),
            tf.concat([s, s], 0),
            tf.unstack(s[0]),
            tf.stack([s[0, 0], "z"]),
            tf.pad(s, [[0, 1], [0, 0]]),
            tf.pad(s, [[0, 0], [1, 0]], "REFLECT"),
            tf.fill([2], s[0, 0]),
            tf.gather(s[0], 1),
            tf.gather_nd(s, [1, 0]),
            tf.where([True, False], s[0], s[1]),
            tf.reverse(s, [1]),
            tf.unique(tf.reshape(s, [-1])).y,
            tf.split(s, 2),
            tf.slice(s, [1, 0], [1, 1]),
            tf.boolean_mask(s, [False, True]),
            tf.dynamic_stitch([[1, 0]], [s]),
            tf.zeros_like(s),
        ],
        {s: [["a", "bc"], ["a", ""]]},
    )


def case_loop_counters_as_indices():
    x = tf.placeholder(tf.float32, [None, 3, 4])

    def body(i, total):
        parts = x[i][0, 1:3] * x[:, i, 2:4][1] + tf.slice(x, [i, 0, 0], [1, -1, 2])[0, 2]
        return i + 1, total + tf.reshape(parts, [2])

    total = tf.while_loop(lambda i, _: i < 2, body, [0, tf.zeros([2])])[1]
    return tf.Session().run([total, tf.gradients(total, x)], {x: ramp(2, 3, 4)})
