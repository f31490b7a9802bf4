import numpy as np
import tensorflow as tf

REFERENCE = "tf2"

RT = tf.RaggedTensor
ROWS = [[1.0, 2.0, 3.0], [], [4.0], [5.0, 6.0]]
DEEP = [[[1, 2], [3]], [], [[4], [], [5, 6, 7]]]
PAIRS = [[[1, 2], [3, 4]], [], [[5, 6]]]
WORDS = [["a b", "c"], [], ["d e f"]]


def plain(x):
    if isinstance(x, RT):
        return "ragged", x.to_list(), x.dtype.name, x.shape.as_list(), x.ragged_rank
    if isinstance(x, tf.SparseTensor):
        return plain([x.indices, x.values, x.dense_shape])
    if isinstance(x, (list, tuple)):
        return [plain(item) for item in x]
    return tf.convert_to_tensor(x).numpy() if tf.is_tensor(x) else x


def results(table):
    """Each line is an expression. It gives its value, or the class of its error."""
    names = dict(globals(), np=np, r=tf.ragged.constant(ROWS), d=tf.ragged.constant(DEEP))
    names.update(p=tf.ragged.constant(PAIRS, ragged_rank=1), w=tf.ragged.constant(WORDS))
    found = {}
    for line in map(str.strip, table.strip().splitlines()):
        try:
            found[line] = plain(eval(line, names))
        except (TypeError, ValueError):
            found[line] = "refused"
        except Exception as error:
            found[line] = type(error).__name__
    return found


def case_factories():
    return results("""
        r, d, p, w
        tf.ragged.constant([1, 2]), tf.ragged.constant(3), tf.ragged.constant([[], []])
        tf.ragged.constant([], ragged_rank=2), tf.ragged.constant(PAIRS, inner_shape=(2,))
        tf.ragged.constant([np.arange(2), np.arange(3)]), tf.ragged.constant([[1], [2.5]])
        tf.ragged.constant([[1], 2])
        tf.ragged.constant(DEEP, ragged_rank=1)
        RT.from_row_splits([1, 2, 3], [0, 2, 2, 3]), RT.from_row_lengths(r, [1, 3])
        RT.from_row_starts([1, 2, 3], [0, 2]), RT.from_row_limits([1, 2, 3], [1, 3])
        RT.from_value_rowids([1, 2, 3], [0, 0, 2]), RT.from_value_rowids([1, 2, 3], [0, 0, 2], 5)
        RT.from_uniform_row_length(r, 2), RT.from_nested_row_lengths([1, 2, 3], [[2, 1], [1, 0, 2]])
        RT.from_nested_row_splits(d.flat_values, d.nested_row_splits)
        RT.from_nested_value_rowids(d.flat_values, d.nested_value_rowids())
        RT.from_row_splits([1, 2, 3], [0, 2, 1, 3])
        RT.from_row_lengths([1, 2, 3], [1, 1])
        RT.from_value_rowids([1, 2, 3], [1, 0, 2])
        RT.from_value_rowids([1, 2, 3], [0, 0, 2], 2)
        RT.from_tensor([[1, 0], [0, 0], [0, 2]]), RT.from_tensor([[1, 0], [0, 0], [0, 2]], padding=0)
        RT.from_tensor([[1, 2], [3, 4]], [5, -1]), RT.from_tensor(d.to_tensor(), d.nested_row_lengths())
        RT.from_tensor(d.to_tensor(), padding=0, ragged_rank=2), RT.from_sparse(r.to_sparse())
        RT.from_sparse(tf.SparseTensor([[0, 1]], [1], [2, 2]))
        tf.ragged.range([3, 0, 2]), tf.ragged.range([0, 5], [3, 0], [2, -2]), tf.ragged.range(0, [1.0, 2], 0.3)
        tf.ragged.range([1], [2], [0])
        tf.ragged.row_splits_to_segment_ids([0, 2, 2, 3]), tf.ragged.segment_ids_to_row_splits([0, 0, 2])
    """)


def case_methods():
    return results("""
        d.row_splits, d.nrows(), d.row_starts(), d.row_limits(), d.value_rowids(), d.values, d.flat_values
        d.row_lengths(), d.row_lengths(2), p.row_lengths(2), d.row_lengths(0)
        d.bounding_shape(), p.bounding_shape(), d.bounding_shape(1), d.bounding_shape([0, 2])
        r.to_tensor(), d.to_tensor(-1), p.to_tensor([8, 9]), w.to_tensor(), r[:0].to_tensor()
        r.to_tensor(shape=[2, 5]), r.to_tensor(7, shape=[5, None])
        r.to_sparse(), d.to_sparse(), p.to_sparse()
        d.merge_dims(0, 1), d.merge_dims(1, 2), d.merge_dims(0, -1), p.merge_dims(1, 2)
        r.with_values(tf.range(6)), d.with_flat_values(tf.range(7)), r.with_row_splits_dtype(tf.int32).row_splits
        list(r.numpy()), RT.from_tensor([[1, 2]]).numpy(), repr(r), list(r), tf.is_tensor(r)
        repr(tf.type_spec_from_value(p))
        bool(r)
    """)


def case_indexing():
    return results("""
        r[0], r[-1], r[0, 1], d[2], d[2, 2, 1:], r[tf.constant(2)]
        r[1:], r[::-1], r[::2], r[3:1], r[:, :2], r[:, -2:], r[:, ::-1], r[:, 1::2], r[:, -1:0:-1], r[:, 5:]
        d[:, 1:], d[:, :, :1], d[..., -1:], p[:, :, 0], p[..., 1]
        r[None], r[:, None], r[..., None], RT.from_uniform_row_length(r, 2)[:, 1]
        r[4]
        r[:, 0]
        tf.gather(r, [2, 0]), tf.gather(d, 2), tf.gather(r, [[0], [3]]), tf.gather(tf.range(9) * 2, d)
        tf.gather(r, tf.ragged.constant([[2, 0], [], [0], [1]]), batch_dims=1), tf.gather(p, [1], axis=2)
        tf.gather(r[2:], [0, 0], axis=1)
        tf.gather(r, [4])
        tf.gather_nd(d, [[0, 1], [2, 2]]), tf.gather_nd(d, [[0, 1, 0]]), tf.gather_nd(r, [3, 1])
        tf.ragged.boolean_mask(r, r > 2), tf.ragged.boolean_mask(d, [True, False, True])
        tf.ragged.boolean_mask([[1, 2], [3, 4]], [[True, False], [True, True]]), tf.ragged.boolean_mask(d, d > 2)
        tf.expand_dims(r, 0), tf.expand_dims(r, 1), tf.expand_dims(r, -1), tf.squeeze(r[None], [0])
        tf.reverse(d, [0, 2]), tf.tile(r, [2, 2]), tf.tile(p, [1, 2, 2])
    """)


def case_joining():
    return results("""
        tf.concat([r, r], 0), tf.concat([r, r], 1), tf.concat([d, d], 2), tf.concat([p, p], -1)
        tf.concat([tf.zeros([4, 1]), r, tf.ones([4, 2])], 1), tf.concat([r, [[9.0]]], 0), tf.concat([d, p], 1)
        tf.stack([r, r]), tf.stack([r, r], 1), tf.stack([r, r], 2), tf.ragged.stack([[1, 2], [3]])
        tf.ragged.stack([tf.ones([1, 2]), tf.ones([2, 3])]), tf.ragged.stack([r])
        tf.ragged.stack_dynamic_partitions(r, [2, 0, 2, 0], 4)
        tf.concat([r, r[1:]], 1)
    """)


def case_elementwise():
    return results("""
        r * 2, 1 - r, -r, abs(-r), r / r, d // 2, d % 2, r**2, ~(r > 2), (r > 1) & (r < 5), d / 2
        r + tf.ragged.constant(ROWS), r + [[1.0], [2], [3], [4]], tf.constant(2.0) * r, tf.constant(2.0) < r
        p + [10, 20], p + tf.constant([[[1]], [[2]], [[3]]]), d * tf.ragged.constant([[1, 2], [], [3, 4, 5]])[..., None]
        np.float32(2) * r, r == 2, r != r, r + tf.ones([2, 1, 1])
        r + r[::-1]
        r + tf.ones([4, 3])
        tf.add(r, 1), tf.maximum(3.0, r), tf.square(r), tf.cast(r, tf.int64), tf.nn.relu(r - 3), tf.equal(d, 3)
        tf.zeros_like(d), tf.identity(r), tf.clip_by_value(r, 2, 4), tf.add_n([r, r]), tf.size(p), tf.rank(p)
        tf.where(r > 2), tf.where(r > 2, r, -r), tf.where(r > 2, r, 0.0), tf.one_hot(d, 3)
        tf.ragged.map_flat_values(tf.multiply, r, y=r), tf.nn.embedding_lookup(tf.eye(8)[:, :2], d)
        tf.nn.softmax(r).flat_values
        tf.reshape(r, [-1])
        tf.transpose(r)
        tf.convert_to_tensor(r)
        tf.argmax(r)
    """)


def case_reductions():
    return results("""
        [tf.reduce_sum(d, axis) for axis in (None, 0, 1, 2, -1, [0, 1], [1, 2])]
        [tf.reduce_sum(p, axis, keepdims=True) for axis in (0, 1, 2)]
        [f(r, 1) for f in (tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min, tf.math.reduce_std)]
        tf.reduce_max(d, 2), tf.reduce_mean(d, 0), tf.reduce_any(r > 4, 1), tf.reduce_all(r > 1, 1)
        tf.math.unsorted_segment_sum(r, [1, 0, 1, 0], 3), tf.math.unsorted_segment_mean(r, [0, 0, 0, 0], 1)
    """)


def case_strings():
    return results("""
        tf.strings.split(["a b", "", "c"]), tf.strings.split("a,b", ","), tf.strings.split(w)
        tf.strings.split([["a b c"], ["d"]], maxsplit=1), tf.strings.bytes_split(["ab", ""]), tf.strings.bytes_split(w)
        tf.strings.unicode_split(["hé", ""], "UTF-8"), tf.strings.unicode_decode([["hé"], ["a"]], "UTF-8")
        tf.strings.unicode_encode(d + 96, "UTF-8"), tf.strings.unicode_split("hé", "UTF-8")
        tf.strings.reduce_join(w, -1, separator="|"), tf.strings.reduce_join(w), tf.strings.join([w, w], "-")
        tf.strings.length(w), tf.strings.upper(w), tf.strings.regex_replace(w, " ", "_"), tf.strings.substr(w, 0, 1)
        tf.strings.to_number(tf.strings.as_string(d)), tf.strings.to_hash_bucket_fast(w, 7), w + "!"
        tf.strings.ngrams(w, 2), tf.strings.ngrams(["a", "b", "c"], [1, 2]), tf.strings.ngrams([["a", "b"]], 2, "_")
        tf.strings.ngrams(w, 3, pad_values=("<", ">")), tf.strings.ngrams(w, 5, " ", "#", 1, True)
        tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["c"], [1]), -1).lookup(w)
    """)


def case_functions_and_control_flow():
    rows = tf.ragged.constant(ROWS)

    @tf.function(input_signature=[tf.RaggedTensorSpec([None, None], tf.float32)])
    def grown(x):
        for _ in tf.range(2):
            x = tf.concat([x, x[:, :1] + 1], 1)
        return tf.cond(tf.reduce_sum(x) > 20, lambda: x, lambda: x[:1]), x.to_tensor()

    padded = tf.function(lambda x: x.to_tensor())
    even, uneven = RT.from_uniform_row_length([1, 2, 3, 4], 2), tf.ragged.constant([[1], [2, 3, 4]])

    def mapped(x):
        return tf.map_fn(lambda row: row[1:], x), tf.map_fn(tf.reduce_sum, x, fn_output_signature=tf.float32)

    return plain(
        [grown(rows), grown(rows[:2]), padded(even), padded(uneven), mapped(rows), tf.function(mapped)(rows)]
    )


def case_gradients():
    values = tf.constant([1.0, 2, 3, 4])
    with tf.GradientTape() as tape:
        tape.watch(values)
        rows = RT.from_row_lengths(values, [3, 0, 1])
        joined = tf.concat([rows * [[2.0], [3], [4]], rows[:, 1:]], 1)
        loss = tf.reduce_sum(joined.to_tensor() ** 2) + tf.reduce_sum(tf.reduce_mean(rows[::2], 1))
    return plain(tape.gradient(loss, values))


def case_datasets():
    slices = tf.data.Dataset.from_tensor_slices
    rows, deep = slices(tf.ragged.constant(ROWS)), slices(tf.ragged.constant(DEEP))
    words = slices(["a b", "c", "d e f"]).batch(2).map(tf.strings.split)
    datasets = [
        rows,
        rows.batch(3),
        rows.map(tf.reduce_sum),
        deep,
        deep.batch(1).batch(2),
        words,
        words.unbatch(),
    ]
    return [(repr(each.element_spec), plain(list(each))) for each in datasets]
