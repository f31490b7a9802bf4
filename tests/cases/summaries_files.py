"""tf.gfile and TFRecord files."""

import os
import pickle

import tensorflow as tf
from casekit import DATA, raises
from tensorflow.python.lib.io import file_io

REFERENCE = "tf1"

gfile, Options = tf.gfile, tf.io.TFRecordOptions


def make_tree():
    gfile.MakeDirs("d/e/f")
    gfile.MkDir("empty")
    for name in ("d/a.txt", "d/.h", "d/e/x[1]"):
        file_io.write_string_to_file(name, "é1\r\nb\rc\n\nlast")


def case_reading():
    make_tree()
    file = gfile.GFile("d/a.txt")
    seen = [
        file.read(2),
        file.tell(),
        file.size(),
        file.seek(1, 1),
        file.readline(),
        file.seek(-2, 2),
        file.read(),
    ]
    seen += [file.seek(position=2), file.read(n=1), file.close(), next(file), file.mode, file.name]
    seen += [
        list(gfile.Open("d/a.txt")),
        gfile.FastGFile("d/a.txt", "rb").readlines(),
        file_io.file_crc32("d/a.txt"),
    ]
    errors = [raises(file.seek, *where) for where in [(100,), (-1,), (0, 3), ()]] + [raises(file.write, "x")]
    return (
        seen,
        errors,
        [raises(gfile.GFile(name).read) for name in ("absent", "d")],
        raises(gfile.GFile, "x", "rt"),
    )


def case_writing():
    seen = []
    for mode, content in [("w", "é"), ("a", b"b"), ("r+", "c"), ("a+", bytearray(b"d")), ("wb", "e")]:
        with gfile.GFile("f", mode) as file:
            seen.append((file.write(content), file.tell()))
        seen.append(file_io.read_file_to_string("f", binary_mode=True))
    gfile.GFile("untouched", "w").close()
    gfile.GFile("unclosed", "w").write("kept")
    with gfile.GFile("pickled", "wb") as file:
        pickle.dump({"a": [1, 2]}, file)
    file_io.atomic_write_string_to_file("f", "new")
    errors = [raises(gfile.GFile("f", "w").read), raises(gfile.GFile("f", "a").write, 1)]
    errors += [
        raises(gfile.GFile("no/f", "w").write, "x"),
        raises(file_io.atomic_write_string_to_file, "f", "x", False),
    ]
    contents = [gfile.GFile(name).read() for name in ("f", "unclosed")] + [
        pickle.load(gfile.GFile("pickled", "rb"))
    ]
    return (
        seen,
        errors,
        contents,
        sorted(os.listdir(".")),
        file_io.filecmp("f", "unclosed"),
        file_io.filecmp("f", "f"),
    )


def case_patterns_and_walks():
    make_tree()
    patterns = [
        "d/*",
        "d/*/*",
        "./d/*.txt",
        "d/",
        "d",
        "*",
        "d/*/",
        "d/e/x\\[1\\]",
        "d/[^a]*",
        "",
        ["d/a*", b"e?pty"],
    ]
    walks = [
        [(top, sorted(a), sorted(b)) for top, a, b in gfile.Walk(*how)]
        for how in [("d",), ("d/", False), ("no",)]
    ]
    address = "file://" + os.getcwd() + "/d/a"
    found = tf.io.gfile.glob(address + "*") == [address + ".txt"], tf.io.gfile.exists(address + ".txt")
    return [sorted(gfile.Glob(pattern)) for pattern in patterns], raises(gfile.Glob, "no/*"), walks, found


def case_folders_copies_and_their_errors():
    make_tree()
    gfile.MkDir("d"), gfile.MakeDirs("d/a.txt"), gfile.MakeDirs(""), gfile.Copy("d/a.txt", "c")
    calls = [(gfile.ListDirectory, "c"), (gfile.MkDir, "n/m"), (gfile.MakeDirs, "c/x"), (gfile.Remove, "no")]
    calls += [(gfile.Remove, "empty"), (gfile.DeleteRecursively, "no"), (gfile.DeleteRecursively, "c")]
    calls += [
        (gfile.Copy, "d/.h", "c"),
        (gfile.Copy, "no", "x"),
        (gfile.Copy, "c", "empty", True),
        (gfile.Stat, "no"),
    ]
    calls += [
        (gfile.Rename, "c", "d/.h"),
        (gfile.Rename, "empty", "d", True),
        (gfile.Exists, None),
        (gfile.Exists, "zz://a"),
    ]
    errors = [raises(*call) for call in calls]
    tf.io.gfile.rename("c", "d/.h", overwrite=True)
    tf.io.gfile.rmtree("d/e")
    return errors, sorted(tf.io.gfile.listdir("d")), gfile.Stat("d/.h").length, gfile.Stat("d").is_directory


def read(path, options=None):
    found = []
    try:
        for record in tf.io.tf_record_iterator(path, options):
            found.append(record)
    except tf.errors.OpError as error:
        found.append(type(error).__name__)
    return found


def write(options=None):
    with tf.io.TFRecordWriter("r", options) as writer:
        for record in (b"hello", b"", b"world!"):
            writer.write(record)
    return gfile.GFile("r", "rb").read()


def case_records_with_each_compression():
    kinds = [
        None,
        "GZIP",
        tf.io.TFRecordCompressionType.ZLIB,
        Options("ZLIB", 2, window_bits=9, compression_level=1),
    ]
    found = []
    for written in kinds:
        write(written)
        found.append([read("r", options) for options in kinds[:3]])
    names = [Options.get_compression_type_string(options) for options in kinds]
    return (
        found,
        write(),
        names,
        raises(Options, "gzip"),
        read("absent"),
        raises(tf.io.TFRecordWriter, "no/r"),
    )


def case_damaged_records():
    whole, found = write(), []
    for damaged in (whole[:-1], whole[:33], b"", b"\x06" + whole[1:], whole[:-5] + b"?" + whole[-4:]):
        file_io.write_string_to_file("r", damaged)
        found.append(read("r"))
    return found


def case_flushed_and_forgotten_writers():
    writer = tf.io.TFRecordWriter("r", "GZIP")
    writer.write(b"a")
    writer.flush()
    flushed = read("r", "GZIP")
    writer.write(b"b")
    del writer
    closed = tf.io.TFRecordWriter("s")
    closed.close(), closed.close()
    return flushed, read("r", "GZIP"), raises(closed.write, b"a"), raises(closed.flush)


def case_records_that_tensorflow_wrote():
    path = os.path.join(DATA, "tf1", "examples.tfrecord")
    return [len(record) for record in read(path)], read(path) == read(path + ".gz", "GZIP")
