"""Examples, CSV lines, raw bytes and serialized tensors."""

import gzip
import zlib

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def outcome(build, *args, **kwargs):
    try:
        return tf.Session().run(build(*args, **kwargs))
    except Exception as error:
        return type(error).__name__


def fill(feature, values):
    if values is not None:
        kind = {bytes: "bytes_list", float: "float_list"}.get(
            type(values[0]) if values else int, "int64_list"
        )
        getattr(feature, kind).SetInParent()
        getattr(feature, kind).value.extend(values)


def example(**columns):
    message = tf.train.Example()
    for key, values in columns.items():
        fill(message.features.feature[key], values)
    return message.SerializeToString()


def sequence(context, **lists):
    message = tf.train.SequenceExample()
    for key, values in context.items():
        fill(message.context.feature[key], values)
    for key, steps in lists.items():
        held = message.feature_lists.feature_list[key]
        for values in steps:
            fill(held.feature.add(), values)
    return message.SerializeToString()


FEATURES = {
    "box": tf.FixedLenFeature([2, 1], tf.float32, [1.0, 2.0]),
    "name": tf.FixedLenFeature([], tf.string, "none"),
    "pairs": tf.FixedLenSequenceFeature([2], tf.int64, True, -1),
    "words": tf.FixedLenSequenceFeature([], tf.string, True),
    "tags": tf.VarLenFeature(tf.string),
    "weights": tf.SparseFeature("at", "of", tf.float32, 5),
    "grid": tf.SparseFeature(["row", "at"], "of", tf.float32, [2, 5]),
}
RECORDS = [
    example(box=[3.0, 4.0], pairs=[1, 2, 3, 4], tags=[b"a\0", b""], at=[4, 0], row=[1, 0], of=[0.5, 1.5]),
    b"",
    example(name=["é".encode()], pairs=[-5, 2**40], words=[b"x"], tags=None, box=None),
    example(name=[b"old"]) + example(name=[b"new"]),
]


def case_batches_and_single_examples():
    singles = [tf.parse_single_example(record, FEATURES) for record in RECORDS]
    named = tf.parse_single_example(RECORDS[0], FEATURES, example_names="first")
    return tf.Session().run([tf.parse_example(RECORDS, FEATURES), singles, named])


def case_nodes_and_static_shapes():
    features = {key: FEATURES[key] for key in ("box", "name", "pairs", "words", "tags")}
    parsed = [tf.parse_example(tf.placeholder(tf.string, [None]), features)]
    parsed.append(tf.parse_single_example(tf.placeholder(tf.string, []), features))
    shapes = [{k: getattr(v, "indices", v).shape.as_list() for k, v in each.items()} for each in parsed]
    return shapes, [op.name for op in tf.get_default_graph().get_operations()]


def case_long_lists():
    columns = {"f": [i / 7 for i in range(70)], "small": list(range(70)), "big": list(range(-3, 7000, 101))}
    features = {key: tf.VarLenFeature(tf.float32 if key == "f" else tf.int64) for key in columns}
    parsed = tf.parse_example([example(**columns), example(f=[1.0], small=[300])], features)
    return tf.Session().run({key: value.values for key, value in parsed.items()})


def case_examples_that_do_not_fit():
    records = [example(k=[1, 2, 3]), example(k=[]), example(k=None), example(k=[1.0, 2.0]), b"not a proto"]
    features = [
        tf.FixedLenFeature([2], tf.int64),
        tf.FixedLenFeature([], tf.int64, 7),
        tf.FixedLenSequenceFeature([2], tf.int64, True),
        tf.VarLenFeature(tf.int64),
    ]
    return [[outcome(tf.parse_example, [r], {"k": f}) for r in records] for f in features]


def case_descriptions_that_are_refused():
    wrong = [
        {},
        {"k": 3},
        {"k": tf.FixedLenFeature([None], tf.int64)},
        {"k": tf.FixedLenFeature(None, tf.int64)},
        {"k": tf.FixedLenFeature([], tf.int32)},
        {"k": tf.FixedLenFeature([2], tf.int64, [1, 2, 3])},
        {"k": tf.FixedLenSequenceFeature([], tf.int64)},
        {"k": tf.VarLenFeature(None)},
    ]
    return [raises(tf.parse_example, [b""], each) for each in wrong], raises(tf.parse_example, b"", FEATURES)


def case_sequence_examples():
    records = [
        sequence(
            {"n": [2], "tags": [b"t"]},
            frames=[[1.0, 2.0], [3.0, 4.0]],
            ids=[[5], None, [6, 7]],
            text=[[b"a"]],
        ),
        sequence({}, frames=[[5.0, 6.0]]),
    ]
    context = {"n": tf.FixedLenFeature([], tf.int64, 0), "tags": tf.VarLenFeature(tf.string)}
    lists = {
        "frames": tf.FixedLenSequenceFeature([2], tf.float32),
        "ids": tf.VarLenFeature(tf.int64),
        "text": tf.FixedLenSequenceFeature([], tf.string, allow_missing=True),
    }
    bad = [sequence({}), sequence({}, frames=[[1.0]]), sequence({}, frames=[[1, 2]])]
    return (
        [outcome(tf.parse_single_sequence_example, record, context, lists) for record in records + bad],
        [outcome(tf.io.parse_sequence_example, batch, context, lists) for batch in (records, bad[:1])],
    )


FIELDS = {
    tf.int32: [" 1 ", "+1", "-0", "1.0", "0x10", "2147483648", "1\r", " ", '"3"', "1_0", '"1,2"', "\ufeff1"],
    tf.float32: [
        " 1 ",
        "+1",
        "1e",
        "inf",
        "-Infinity",
        "0x10",
        "1e50",
        "1.5f",
        ".5",
        "1_0",
        "1" * 40,
        "-2.5e-3",
    ],
    tf.string: [
        "a\r",
        '"a"\r',
        '"a',
        'a"b',
        '"a"b',
        '""',
        "",
        "\ra",
        '"a\nb"',
        "\n",
        '"',
        '"é, ""è"""',
        "\ufeffa",
    ],
}


def case_csv_fields():
    lines, sess, seen = tf.placeholder(tf.string, []), tf.Session(), []
    for dtype, texts in FIELDS.items():
        column = tf.decode_csv(lines, [tf.zeros([1], dtype)])
        for text in texts:
            try:
                seen.append(sess.run(column, {lines: text}))
            except tf.errors.InvalidArgumentError:
                seen.append(None)
    return seen


def case_csv_options():
    pair = [[""], ["x"]]
    return [
        outcome(tf.decode_csv, [["a,", '"b",'], [",c", "d,e"]], pair),
        outcome(tf.decode_csv, 'a,b,c"', pair, select_cols=[0, 1]),
        outcome(tf.decode_csv, "a,b,c,", pair, select_cols=[1, 3]),
        outcome(tf.decode_csv, "a,b", pair, select_cols=[0, 3]),
        outcome(tf.decode_csv, "a,b", pair, select_cols=[1, 0]),
        outcome(tf.decode_csv, '"a\t"b', pair, "\t", use_quote_delim=False),
        outcome(tf.decode_csv, "a,b", pair, ",,"),
        outcome(tf.decode_csv, ["NA,2", "0.1,NA"], [np.float64([9]), np.int64(8)], na_value="NA"),
        outcome(tf.decode_csv, tf.constant([], tf.string), pair),
        outcome(tf.decode_csv, "1", [[1, 2]]),
    ]


def case_raw_bytes():
    data = [b"abcdefg\0", b"\1\2\3\4\5\6\7\x08"]
    kinds = [tf.uint8, tf.int16, tf.float16, tf.float32, tf.int64, tf.complex64]
    return (
        [outcome(tf.decode_raw, data, kind, little) for kind in kinds for little in (True, False)],
        [outcome(tf.decode_raw, odd, tf.int16) for odd in ([b"abc"], [b"ab", b"abcd"], [b"", b""])],
    )


def case_tensors_compression_and_json():
    values = [np.float32([[1, 2]]), np.int64(3), np.zeros([0, 2], np.int32), [b"a", b""], [True, False]]
    texts = [tf.serialize_tensor(value) for value in values]
    back = [tf.parse_tensor(text, text.op.inputs[0].dtype) for text in texts]
    json = '{"features": {"feature": {"n": {"int64List": {"value": ["7"]}}}}}'
    return (
        tf.Session().run([texts, back]),
        [outcome(tf.parse_tensor, text, tf.float64) for text in (texts[0], b"junk")],
        outcome(tf.decode_compressed, [zlib.compress(b"one"), zlib.compress(b"")], "ZLIB"),
        [outcome(tf.decode_compressed, gzip.compress(b"two"), kind) for kind in ("GZIP", "ZLIB", "LZ4")],
        outcome(
            tf.parse_single_example, tf.decode_json_example(json), {"n": tf.FixedLenFeature([], tf.int64)}
        ),
        outcome(tf.decode_json_example, "{"),
    )
