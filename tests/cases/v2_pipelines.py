"""What TensorFlow 2 added to tf.data and to the parsing of Examples."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf2"
Dataset, experimental, Ragged = tf.data.Dataset, tf.data.experimental, tf.io.RaggedFeature


def plain(value):
    def one(x):
        if isinstance(x, tf.RaggedTensor):
            return x.to_list(), x.ragged_rank, x.row_splits.dtype.name
        if isinstance(x, tf.SparseTensor):
            return x.indices.numpy(), x.values.numpy(), x.dense_shape.numpy()
        return x.numpy() if tf.is_tensor(x) else x

    return tf.nest.map_structure(one, value)


def listed(dataset):
    shapes = [spec.shape.as_list() for spec in tf.nest.flatten(dataset.element_spec)]
    return shapes, plain(list(dataset))


def case_batches():
    rows = Dataset.range(1, 4).map(lambda n: (tf.range(n), {"wide": tf.ones([2, n]), "n": n}))
    return [
        listed(rows.ragged_batch(2)),
        listed(rows.map(lambda x, _: x).ragged_batch(2, True, tf.int32)),
        listed(rows.map(lambda x, _: x).sparse_batch(2, [4])),
        listed(Dataset.range(7).batch(3).rebatch(2)),
        listed(Dataset.range(7).batch(3).rebatch(2, True)),
        listed(Dataset.range(8).batch(4, True).rebatch(2)),
        listed(Dataset.range(7).batch(3).rebatch([1, 3])),
        listed(Dataset.range(3).batch(2, False, 2, True, "named")),
        listed(Dataset.range(2).interleave(Dataset.from_tensors, None, None, None, None, "named")),
    ]


def case_counting():
    odd = Dataset.range(6).filter(lambda x: x % 2 == 1)
    pairs = Dataset.from_tensor_slices({"a": [1, 2]})
    return [
        len(odd.apply(experimental.assert_cardinality(3))),
        [raises(list, odd.apply(experimental.assert_cardinality(n))) for n in (2, 4)],
        plain(experimental.at(Dataset.range(9).batch(2), 2)),
        raises(experimental.at, Dataset.range(3), 3),
        listed(pairs.apply(experimental.pad_to_cardinality(3))),
        raises(pairs.apply, experimental.pad_to_cardinality(1)),
        listed(experimental.from_list([(1, "a"), (2, "b"), (3, "c")])),
    ]


def case_choices():
    short, long = Dataset.range(2), Dataset.range(10, 15)
    turns, fresh = Dataset.range(2).repeat(5), Dataset.random(4, True).take(2)
    return [
        listed(Dataset.choose_from_datasets([short, long], turns)),
        listed(Dataset.choose_from_datasets([short, long], turns, False)),
        listed(Dataset.sample_from_datasets([short, long], [0.5, 0.5], 3, True)),
        listed(Dataset.sample_from_datasets([short, long], [1.0, 0.0], 3)),
        listed(
            Dataset.sample_from_datasets([short, long], seed=3, rerandomize_each_iteration=True).repeat(2)
        ),
        listed(Dataset.random(4).take(2).repeat(2)),
        [listed(fresh), listed(fresh)],
    ]


def case_tables():
    words = Dataset.from_tensor_slices(["a", "b", "c"])
    named = Dataset.zip(Dataset.range(3), words)
    return plain(
        [
            experimental.index_table_from_dataset(words, 2).lookup(tf.constant(["c", "z"])),
            experimental.table_from_dataset(named, 0, 2, "?", key_dtype=tf.int64)[
                np.int64([1, 2]) + tf.zeros([], tf.int64)
            ],
            tf.lookup.StaticHashTable(experimental.DatasetInitializer(named), "-")[
                tf.constant([2, 5], tf.int64)
            ],
        ]
    )


def case_options():
    first, second = tf.data.Options(), tf.data.Options()
    first.deterministic, second.deterministic = False, True
    first.threading.private_threadpool_size, second.autotune.enabled = 2, False
    merged = Dataset.range(2).with_options(first).with_options(second).options()
    return merged.deterministic, merged.threading.private_threadpool_size, merged.autotune.enabled


def case_save_and_load():
    dataset = Dataset.range(5).map(lambda i: {"a": tf.range(i), "s": tf.strings.as_string(i)})
    dataset.take(1).save("plain é")
    dataset.save("plain é")
    dataset.save("packed", "GZIP", lambda element: tf.size(element["a"], tf.int64) % 2)
    return [
        listed(Dataset.load("plain é")),
        len(Dataset.load("plain é")),
        listed(Dataset.load("packed", dataset.element_spec, "GZIP", lambda each: each.flat_map(lambda x: x))),
        raises(Dataset.load, "nowhere"),
    ]


def case_an_iterator_resumes_from_a_checkpoint():
    def resumes(make):
        iterator = iter(make())
        for _ in range(8):
            next(iterator)
        path = tf.train.Checkpoint(iterator=iterator).save("run/step")
        rest = plain(list(iterator))
        found = []
        for other in (iterator, iter(make())):
            tf.train.Checkpoint(iterator=other).restore(path).assert_consumed()
            found.append(plain(list(other)) == rest)
        return len(rest), found

    return resumes(lambda: Dataset.range(11)), resumes(lambda: Dataset.range(6).shuffle(6, 1).repeat(3))


def feature(values):
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def case_ragged_features():
    rows = [
        {
            "v": [1, 2, 3, 4],
            "splits": [0, 1, 1, 4],
            "lengths": [1, 0, 3],
            "starts": [0, 1, 1],
            "outer": [2, 1],
        },
        {"v": [5, 6], "splits": [0, 2], "lengths": [2], "starts": [0], "outer": [0, 1]},
    ]
    rows[0] |= {"limits": [1, 1, 4], "ids": [0, 2, 2, 2]}
    rows[1] |= {"limits": [2], "ids": [0, 0]}
    texts = [
        tf.train.Example(features={"feature": {k: feature(x) for k, x in row.items()}}).SerializeToString()
        for row in rows
    ]
    cuts = {
        "splits": [Ragged.RowSplits("splits")],
        "starts": [Ragged.RowStarts("starts")],
        "limits": [Ragged.RowLimits("limits")],
        "ids": [Ragged.ValueRowIds("ids")],
        "pairs": [Ragged.UniformRowLength(2)],
        "nested": [Ragged.RowLengths("outer"), Ragged.RowLengths("lengths")],
    }
    features = {name: Ragged(tf.int64, "v", partitions) for name, partitions in cuts.items()}
    features |= {"v": Ragged(tf.int64), "absent": Ragged(tf.string)}
    sequences = [
        tf.train.SequenceExample(
            context={"feature": {"c": feature([7])}},
            feature_lists={"feature_list": {"v": {"feature": list(map(feature, steps))}}},
        ).SerializeToString()
        for steps in ([[1], [2, 3], []], [[4]])
    ]
    wanted = {"c": Ragged(tf.int64)}, {"v": Ragged(tf.int64)}
    return [
        plain(tf.io.parse_example(texts, features)),
        plain(tf.io.parse_example(texts[0], features)),
        plain(list(Dataset.from_tensors(texts[1]).map(lambda x: tf.io.parse_single_example(x, features)))),
        plain(tf.io.parse_single_sequence_example(sequences[0], *wanted)),
        plain(tf.io.parse_sequence_example(sequences, *wanted)[:2]),
        raises(Ragged, tf.int32),
    ]


def case_generators_of_ragged_and_sparse_tensors():
    element = 1, tf.ragged.constant([[1, 2], [3]]), tf.sparse.from_dense([0, 1])
    specs = (
        tf.TensorSpec((), tf.int32),
        tf.RaggedTensorSpec((2, None), tf.int32),
        tf.SparseTensorSpec([2], tf.int32),
    )
    return listed(Dataset.from_generator(lambda: [element] * 2, output_signature=specs).batch(2))


def case_protocol_buffers():
    Value, kind, names = (
        tf.compat.v1.Summary.Value,
        "tensorflow.Summary.Value",
        ["tag", "simple_value", "image"],
    )
    texts = [
        Value(tag="é", simple_value=2.5).SerializeToString(),
        Value(image={"height": 3}).SerializeToString(),
    ]
    sizes, values = tf.io.decode_proto(texts, kind, names, [tf.string, tf.float32, tf.string])
    again = tf.io.encode_proto(sizes, values, names, kind)
    numbers = "tensorflow.Int64List", ["value"], [tf.int64]
    return plain(
        [
            [sizes, values, [Value.FromString(x).SerializeToString() for x in again.numpy()] == texts],
            tuple(tf.io.decode_proto(["value: [1, 2]", ""], *numbers, message_format="text")),
            raises(tf.io.decode_proto, [b"\x0a\x05"], *numbers),
            raises(tf.io.decode_proto, texts, kind, ["absent"], [tf.string]),
        ]
    )
