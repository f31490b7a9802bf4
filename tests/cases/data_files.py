"""Datasets that read files, also damaged ones and those that spreadsheets write."""

import gzip
import os
import sqlite3
import zlib

import tensorflow as tf
from datakit import each, elements, write

REFERENCE = "tf1"
D, E = tf.data.Dataset, tf.data.experimental
BOM = b"\xef\xbb\xbf"
TEXTS = {
    "crlf": b"a\r\n\r\nb\r\n",
    "lone cr": b"a\rb\n\r",
    "bom and accents": BOM + "é\nñ".encode("utf-8"),
    "nul": b"a\0\n\0",
    "empty": b"",
    "blank": b"\n\n",
}
TABLES = {
    "crlf": b"1,2.5,a\r\n2,,b",
    "lone cr": b"1,2,a\r2,3,b\r",
    "bom": BOM + b"1,2,a\n2,3,b\n",
    "quoted": '"1","","é, ""x""\r\ny"\n2,1e3,""'.encode("utf-8"),
    "blank line": b"1,2,a\n\n2,3,b\n\n",
    "counts": b"1,2\n1,2,a,b\n3,4,\n",
    "numbers": b" 1 , 2 ,a\n1.5,2,a\n,2,a\n3,x,a\n4,-inf,NA\n5,NA,a\n9999999999,1,a\n",
    "stray quotes": b'1,2,a"b\n1,2,"a"b"\n3,4,c\n5,6,"open\n7,8,d\n',
    "empty": b"",
}


def case_text_lines():
    table = {
        name: lambda text=text: tf.data.TextLineDataset(write("é t.txt", text))
        for name, text in TEXTS.items()
    }
    table["gzip"] = lambda: tf.data.TextLineDataset(write("z", gzip.compress(b"a\nb")), "GZIP")
    table["zlib"] = lambda: tf.data.TextLineDataset(write("z", zlib.compress(b"a\nb")), "ZLIB")
    table["parallel"] = lambda: tf.data.TextLineDataset(
        [write("a", b"1\n2\n3"), write("b", b"4")], num_parallel_reads=2
    )
    table["names"] = lambda: tf.data.TextLineDataset(D.range(2))
    return each(table, elements), elements(tf.data.TextLineDataset(["absent", "a"]), most=2)


def case_csv():
    defaults = [tf.int32, [-1.0], ["none"]]
    table = {
        name: lambda text=text: E.CsvDataset(write("t.csv", text), defaults, na_value="NA")
        for name, text in TABLES.items()
    }
    table["header"] = lambda: E.CsvDataset(
        [write("h", BOM + b'x;"y\nz";w\r\n1;2;3\r\n')] * 2,
        [0, 0],
        header=True,
        field_delim=";",
        select_cols=[0, 2],
    )
    table["unquoted"] = lambda: E.CsvDataset(
        write("u", gzip.compress(b'"a,b"')), ["", ""], "GZIP", use_quote_delim=False
    )
    table["unsorted"] = lambda: E.CsvDataset("h", [0, 0], select_cols=[1, 0])
    return each(table, elements)


def case_make_csv_dataset():
    write("p-0.csv", 'n,big,x,name,label\r\n1,9999999999,1,"é, a",0\r\n2,1,2.5,,1\r\n'.encode("utf-8"))
    write("p-1.csv", b"n,big,x,name,label\n3,,1e3,c,1")
    return each(
        {
            "inferred": lambda: E.make_csv_dataset(
                "p-*.csv", 2, label_name="label", num_epochs=1, shuffle=False
            ),
            "shuffled": lambda: E.make_csv_dataset(
                "p-*.csv", 4, select_columns=["x", 0], shuffle_seed=2
            ).take(2),
            "no label": lambda: E.make_csv_dataset("p-*.csv", 2, label_name="y"),
            "no files": lambda: E.make_csv_dataset("q-*.csv", 2),
        }
    )


def case_fixed_length_records():
    data = bytes(range(12))
    return each(
        {
            "plain": lambda: tf.data.FixedLengthRecordDataset([write("r", data)] * 2, 3, 2, 1),
            "gzip": lambda: tf.data.FixedLengthRecordDataset(
                write("z", gzip.compress(data)), 4, 1, 2, None, "GZIP"
            ),
            "ragged": lambda: tf.data.FixedLengthRecordDataset("r", 5).take(1),
        },
        lambda d: elements(d, most=6),
    )


def case_a_damaged_record_ends_its_file():
    with tf.Session() as sess:
        sess.run(E.TFRecordWriter("good").write(D.from_tensor_slices(["one", "two", "three"])))
    with open("good", "rb") as file:
        raw = file.read()
    names = [write("flipped", raw.replace(b"two", b"twO")), write("cut", raw[:-2]), "good"]
    dataset = tf.data.TFRecordDataset(names)
    return elements(dataset), elements(dataset.apply(E.ignore_errors()))


def case_listed_files():
    for name in "dbca":
        write(name + ".txt", b"")
    return each(
        {
            "seeded": lambda: D.list_files("*.txt", seed=3).repeat(2),
            "patterns": lambda: D.list_files(["c*", "a*"], shuffle=False),
            "none": lambda: D.list_files("*.png"),
        },
        elements,
    )


def case_cache_file():
    def cached(start):
        return D.range(start, start + 3).map(lambda n: (n, tf.fill([n], "w"))).cache("./cache")

    first = elements(cached(0).repeat(2))
    keys = sorted(tf.train.NewCheckpointReader("./cache").get_variable_to_shape_map())
    return first, sorted(os.listdir(".")), keys, elements(cached(5))


def case_sql():
    with sqlite3.connect("db") as db:
        db.execute("CREATE TABLE t (n, x, s)")
        db.executemany("INSERT INTO t VALUES (?, ?, ?)", [(1, 0.5, "é"), (None, 2, 7)])
    return elements(E.SqlDataset("sqlite", "db", "SELECT * FROM t", (tf.int32, tf.float64, tf.string)))


def case_batched_features():
    for part in range(2):
        with tf.io.TFRecordWriter("part-%d" % part) as writer:
            for n in range(3 * part, 3 * part + 3):
                example = tf.train.Example()
                example.features.feature["n"].int64_list.value.append(n)
                example.features.feature["w"].bytes_list.value.extend([b"x"] * (n % 3))
                writer.write(example.SerializeToString())
    features = {"n": tf.FixedLenFeature([], tf.int64), "w": tf.VarLenFeature(tf.string)}

    def made(**options):
        return lambda: E.make_batched_features_dataset("part-*", 4, features, **options).take(2)

    return each(
        {
            "in order": made(label_key="n", num_epochs=1, shuffle=False, reader_num_threads=2),
            "shuffled": made(shuffle_seed=1),
            "one by one": lambda: tf.data.TFRecordDataset("part-0").apply(
                E.map_and_batch(lambda record: tf.parse_single_example(record, features), 2)
            ),
        }
    )


def case_parsing_before_a_batch():
    def record(pixels, label):
        example = tf.train.Example()
        example.features.feature["pixels"].bytes_list.value.append(pixels)
        if label is not None:
            example.features.feature["label"].int64_list.value.extend(label)
        return example.SerializeToString()

    def parse(serialized):
        features = {"pixels": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64, 2)}
        parsed = tf.parse_single_example(serialized, features)
        pixels = tf.reshape(tf.decode_raw(parsed["pixels"], tf.uint8), [2, -1])
        return tf.cast(pixels, tf.float32) / 255, tf.one_hot(parsed["label"], 3)

    good = [record(b"abcd", [1]), record(b"efgh", None)]
    bad = [b"junk", record(b"abc", [0]), record(b"ab", [0]), record(b"abcd", [0, 1])]
    records = good + [x for fault in bad for x in (good[0], fault)] + good[:1]
    lines = ["1,a", ",b", "x,c", "4,d", '5,"e,f"']
    return each(
        {
            "examples": lambda: D.from_tensor_slices(records).map(parse).batch(2),
            "lines": lambda: (
                D.from_tensor_slices(lines).map(lambda x: tf.decode_csv(x, [[7], [""]])).batch(2)
            ),
        }
    )
