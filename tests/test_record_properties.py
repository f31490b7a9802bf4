"""TFRecord files give back what was written, or say where they are damaged."""

import gzip
import struct
import tracemalloc

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tfcompat.formats import records
from tfcompat.formats.crc import masked_crc32c

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)
CONTENTS = st.lists(st.binary(max_size=40), min_size=1, max_size=6)
COMPRESSIONS = st.sampled_from(["", "GZIP", "ZLIB"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("records") / "données 1.tfrecord"


def write(path, contents, compression=""):
    with tf.io.TFRecordWriter(path, compression) as writer:
        for record in contents:
            writer.write(record)
    return path.read_bytes()


def read(path, compression=""):
    found = []
    try:
        for record in tf.io.tf_record_iterator(path, compression):
            found.append(record)
    except tf.errors.DataLossError as error:
        assert f"record {len(found)} of {path}" in error.message
        return found, error
    return found, None


@QUICK
@given(CONTENTS, COMPRESSIONS, st.integers(1, 64))
def test_records_come_back_wherever_chunks_end(path, contents, compression, chunk):
    write(path, contents, compression)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "_CHUNK", chunk)
        assert read(path, compression) == (contents, None)


@QUICK
@given(CONTENTS, COMPRESSIONS, st.data())
def test_a_changed_bit_never_gives_a_wrong_record(path, contents, compression, data):
    damaged = bytearray(write(path, contents, compression))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    path.write_bytes(damaged)
    found, error = read(path, compression)
    assert found == contents[: len(found)]
    assert error or (compression and found == contents)  # A gzip header has bits that mean nothing.


@QUICK
@given(CONTENTS, st.data())
def test_a_cut_inside_a_record_is_an_error(path, contents, data):
    whole = write(path, contents)
    kept = data.draw(st.integers(0, len(whole) - 1))
    path.write_bytes(whole[:kept])
    found, error = read(path)
    assert found == contents[: len(found)]
    assert (error is None) == (kept == sum(len(record) + 16 for record in found))


def test_a_false_length_allocates_nothing(path):
    length = struct.pack("<Q", 1 << 33)
    path.write_bytes(length + struct.pack("<I", masked_crc32c(length)) + b"short")
    tracemalloc.start()
    _, error = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "truncated" in error.message and peak < 1 << 22


def test_joined_gzip_files_are_read_whole_and_the_compression_is_suggested(path):
    path.write_bytes(gzip.compress(write(path, [b"a"])) + gzip.compress(write(path, [b"b"])))
    assert read(path, "GZIP") == ([b"a", b"b"], None)
    assert "pass the compression type 'GZIP'" in read(path)[1].message


def test_a_reader_goes_on_when_its_file_grows(path):
    whole = write(path, [b"a", b"b"])
    path.write_bytes(whole[:17])
    with records.RecordReader(path) as reader, path.open("ab", buffering=0) as file:
        assert list(reader) == [b"a"]
        file.write(whole[17:])
        assert list(reader) == [b"b"]


def test_bad_options_leave_an_existing_file_alone(path):
    before = write(path, [b"a"])
    with pytest.raises(tf.errors.InvalidArgumentError, match="GZIP options"):
        tf.io.TFRecordWriter(path, tf.io.TFRecordOptions("GZIP", compression_level=22))
    assert path.read_bytes() == before
