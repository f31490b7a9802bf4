"""Lookup tables."""

import tensorflow as tf
from casekit import raises
from tensorflow.python.ops import lookup_ops

REFERENCE = "tf1"
contrib = tf.contrib.lookup
FILES = {
    "plain": b"the\ncat\ncaf\xc3\xa9\n",
    "crlf": b"the\r\ncat\r\ncaf\xc3\xa9\r\n",
    "bom": b"\xef\xbb\xbfthe\ncat\n",
    "no_last_newline": b"the\ncat",
    "carriage_returns_alone": b"the\rcat\r",
    "two_carriage_returns": b"the\r\r\ncat\n\r",
    "spaces": b"the \n cat\n",
    "latin1": b"the\ncaf\xe9\n",
    "blank_line": b"the\n\ncat\n",
    "blank_last_line": b"the\ncat\n\n",
    "repeated": b"the\ncat\nthe\n",
    "empty": b"",
}
WORDS = ["the", "cat", "caf\u00e9", "dog"]


def saved(name, data):
    with open(name, "wb") as file:
        file.write(data)
    return name


def outcome(build):
    with tf.Graph().as_default(), tf.Session() as sess:
        try:
            fetches = build()
            sess.run(tf.tables_initializer())
            return sess.run(fetches)
        except (tf.errors.OpError, ValueError, TypeError) as error:
            return type(error).__name__


def both_ways(path, **options):
    ids = contrib.index_table_from_file(path, 3, **options)
    words = contrib.index_to_string_table_from_file(path, **options)
    return ids.lookup(tf.constant(WORDS)), ids.size(), words.lookup(tf.range(4, dtype=tf.int64))


def case_vocabulary_files_as_people_save_them():
    results = {name: outcome(lambda: both_ways(saved(name, data))) for name, data in FILES.items()}
    sized = [outcome(lambda: both_ways("plain", vocab_size=size)) for size in (0, 2, 3, 4)]
    return results, sized, outcome(lambda: both_ways("absent"))


def case_columns():
    path = saved("columns", b"7,the,0.5\n9,cat,1e2\n")

    def build(dtype, column, delimiter=","):
        initializer = tf.lookup.TextFileInitializer(path, tf.string, 1, dtype, column, delimiter=delimiter)
        return tf.lookup.StaticHashTable(initializer, -1).lookup(tf.constant(WORDS))

    rows = [(tf.int64, 0), (tf.float32, 2), (tf.int64, 2), (tf.int64, 3), (tf.int32, -1), (tf.int64, 0, ",,")]
    return [outcome(lambda: build(*row)) for row in rows]


def case_static_table_life_cycle():
    keys = tf.placeholder(tf.string, [None])
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, [1.0, 2.0]), -1)
    found, sess = table.lookup(tf.constant([["a", "z"]])), tf.Session()
    before = raises(sess.run, found), sess.run(table.size())
    uneven = raises(sess.run, table.initializer, {keys: ["a"]})
    for _ in range(2):
        sess.run(table.initializer, {keys: ["a", "b"]})
    sparse = table.lookup(tf.SparseTensor([[0, 1]], ["b"], [2, 2]))
    return (
        (before, uneven, found.name, found.shape.as_list(), table.name),
        (sess.run(found), tuple(sess.run(sparse)), sorted(zip(*sess.run(table.export())))),
        raises(table.lookup, tf.constant([1])),
        raises(sess.run, table.initializer, {keys: ["a", "b", "c"]}),
    )


def case_hash_buckets():
    def build(spec):
        return contrib.index_table_from_tensor(["cat"], 1000, hasher_spec=spec).lookup(tf.constant(WORDS))

    def integers():
        table = contrib.index_table_from_tensor([5, -2], 100, dtype=tf.int32)
        return table.lookup(tf.constant([-2, 8]))

    def vocabulary():
        initializer = tf.lookup.KeyValueTensorInitializer(["cat"], [0], value_dtype=tf.int64)
        tables = [tf.lookup.StaticVocabularyTable(each, 50) for each in (initializer, None)]
        return [(table.lookup(tf.constant(WORDS)), table.size()) for table in tables]

    specs = [contrib.FastHashSpec, contrib.HasherSpec("legacy", None), contrib.StrongHashSpec([1, 2])]
    specs += [contrib.HasherSpec("other", None), "fasthash"]
    return [outcome(lambda: build(spec)) for spec in specs], outcome(integers), outcome(vocabulary)


def case_nodes():
    contrib.index_table_from_tensor(["a"], 1).lookup(tf.constant(["a"]))
    contrib.MutableHashTable(tf.string, tf.int64, -1).insert(["a"], [1])
    return [op.name for op in tf.get_default_graph().get_operations()]


def case_mutable_table():
    table, sess = lookup_ops.MutableHashTable(tf.string, tf.float32, [0.0, -1.0], name="t"), tf.Session()
    sess.run(table.insert(["a", "b", "a"], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]))
    sess.run(table.remove(tf.constant(["b", "z"])))
    refused = raises(lambda: sess.run(table.insert(["c"], [1.0, 2.0])))
    found = table.lookup([["a"], ["b"]])
    (saveable,) = tf.get_collection(tf.GraphKeys.SAVEABLE_OBJECTS)
    results = sess.run([found, table.size(), table.export()])
    restored = [tf.placeholder_with_default(x, None) for x in (["b"], [[7.0, 8.0]])]
    sess.run(saveable.restore(restored, None))
    return results, refused, found.shape.as_list(), [spec.name for spec in saveable.specs], sess.run(found)


def case_dense_table_buckets():
    results, sess = [], tf.Session()
    for dtype, keys, empty, deleted in [
        (tf.int64, [11, 3, 19, -5], 0, -1),
        (tf.string, ["a", "bb", "c", "d"], "", "$"),
        (tf.int64, [[1, 2], [2, 1], [7, 7], [0, 1]], [0, 0], [-1, -1]),
    ]:
        table = tf.lookup.experimental.DenseHashTable(dtype, tf.int64, -1, empty, deleted, 4)
        sess.run(table.insert(keys, [1, 2, 3, 4]))
        exported = sess.run(table.export())
        sess.run(table.erase(tf.constant(keys[:1], dtype)))
        results.append(
            [exported, sess.run([table.lookup(keys), table.size()]), raises(sess.run, table.lookup([empty]))]
        )
    return results


def case_tables_in_checkpoints():
    plain = contrib.MutableHashTable(tf.string, tf.int64, -1, name="plain")
    dense = contrib.MutableDenseHashTable(tf.int64, tf.int64, -1, 0, -2, 4, name="dense")
    saver, first, second = tf.train.Saver(), tf.Session(), tf.Session()
    first.run([plain.insert(["a"], [1]), dense.insert([5], [6])])
    path = saver.save(first, "./model")
    saver.restore(second, path)
    return tf.train.list_variables(path), second.run([plain.lookup(["a", "b"]), dense.lookup([5, 6])])
