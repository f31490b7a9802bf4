"""What recorded cases cannot show about tf.data: threads, memory, messages, and the batched paths."""

import gc
import gzip
import io
import random
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest

import tfcompat as tf
from tfcompat.formats import csv_records, streams
from tfcompat.framework import context
from tfcompat.runtime import policy
from tfcompat.runtime.functions import Planned

D, E = tf.data.Dataset, tf.data.experimental


@pytest.fixture(autouse=True)
def fresh_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gc.collect()
    with tf.Graph().as_default():
        yield


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "tfcompat-data"]


def outcomes(dataset):
    item, seen = dataset.make_one_shot_iterator().get_next(), []
    with tf.Session() as sess:
        while True:
            try:
                seen.append(sess.run(item))
            except tf.errors.OutOfRangeError:
                return seen
            except tf.errors.OpError as error:
                seen.append(error)


def in_python(function):
    return lambda x: tf.py_func(function, [x], tf.int64)


def threaded():
    inner = D.range(3).repeat().interleave(lambda n: D.range(n, 99).repeat(), 3, num_parallel_calls=2)
    return inner.map(in_python(np.negative), 3).map(lambda x: x + 1, 2).batch(2).prefetch(2)


def test_prefetch_works_while_the_consumer_does_not():
    reached = threading.Event()

    def numbers():
        yield from (0, 1, 2)
        reached.set()

    item = D.from_generator(numbers, tf.int64).prefetch(4).make_one_shot_iterator().get_next()
    with tf.Session() as sess:
        assert sess.run(item) == 0
        assert reached.wait(20)


def test_parallel_calls_overlap_and_keep_their_order():
    together = threading.Barrier(3, timeout=20)
    assert outcomes(D.range(6).map(in_python(lambda x: (together.wait(), x)[1]), 3)) == list(range(6))


@pytest.mark.parametrize("ending", ["close", "drop", "destroy", "initialize"])
def test_threads_end_with_their_iterator(ending):
    iterator, sess = threaded().make_initializable_iterator(), tf.Session()
    sess.run(iterator.initializer)
    sess.run(iterator.get_next())
    assert workers()
    if ending == "close":
        sess.close()
    elif ending == "drop":
        del sess
        gc.collect()
    elif ending == "destroy":
        sess.run(tf.raw_ops.DestroyResourceOp(resource=iterator._iterator_resource))
    else:
        sess.run(iterator.initializer)
    assert not workers()


def test_leaving_an_eager_loop_ends_its_threads():
    with context.eager_mode(), pytest.raises(KeyError):
        for _ in threaded():
            assert workers()
            raise KeyError
    gc.collect()
    assert not workers()


@pytest.mark.parametrize("buffer", [0, 1])
def test_a_search_without_end_can_time_out_and_be_closed(buffer):
    never = D.range(1).repeat().filter(lambda x: x > 0).prefetch(buffer)
    item, sess = never.make_one_shot_iterator().get_next(), tf.Session()
    with pytest.raises(tf.errors.DeadlineExceededError):
        sess.run(item, options=tf.RunOptions(timeout_in_ms=20))
    closer = threading.Timer(0.3, sess.close)
    closer.start()
    with pytest.raises((tf.errors.CancelledError, RuntimeError)):
        sess.run(item)
    closer.join()
    assert not workers()


STUCK = """
import time, tfcompat as tf
def numbers():
    yield 0
    print("ready", flush=True)
    time.sleep(600)
busy = tf.data.Dataset.range(9).repeat().map(lambda x: x + 1, 2).filter(lambda x: x < 2).prefetch(10**9)
stuck = tf.data.Dataset.from_generator(numbers, tf.int64).prefetch(1)
item = tf.data.Dataset.zip((busy, stuck)).make_one_shot_iterator().get_next()
sess = tf.Session()
while True:
    sess.run(item)
"""


def test_ctrl_c_ends_a_process_whose_generator_is_stuck():
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{STUCK}"
    root = tf.__path__[0].rpartition("tfcompat")[0]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()


def test_memory_stays_flat():
    lines = D.range(50).repeat().flat_map(lambda n: D.range(n, n + 9)).shuffle(20).filter(lambda n: n > 1)
    item = lines.map(lambda n: n * 2).batch(100).prefetch(1).make_one_shot_iterator().get_next()
    sizes = []
    with tf.Session() as sess:
        tracemalloc.start()
        try:
            for count in (65, 60):  # The first stretch fills the buffer of random words.
                for _ in range(count):
                    sess.run(item)
                gc.collect()
                sizes.append(tracemalloc.get_traced_memory()[0])
        finally:
            tracemalloc.stop()
    assert sizes[1] - sizes[0] < 100_000


def test_a_long_chain_of_concatenations(tmp_path):
    (tmp_path / "a").write_text("")
    dataset = D.list_files("a")
    for n in range(1100):
        dataset = dataset.concatenate(D.from_tensors(str(n)))
    assert outcomes(dataset.skip(1099)) == [b"1098", b"1099"]


def test_a_fed_array_is_copied():
    rows, array = tf.placeholder(tf.float32, [None]), np.float32([1, 2])
    iterator = D.from_tensor_slices(rows).map(lambda x: x + rows).make_initializable_iterator()
    with tf.Session() as sess:
        sess.run(iterator.initializer, {rows: array})
        array[:] = 0
        assert sess.run(iterator.get_next()).tolist() == [2, 3]


def test_a_training_step_is_one_host_segment_and_one_compiled_call():
    x = D.from_tensor_slices(np.float32([1, 2])).batch(2).repeat().make_one_shot_iterator().get_next()
    train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(x * tf.Variable(1.0)))
    request, _ = tf.Session().prepare(train, None)
    assert [segment.is_compiled for segment in request.program.segments] == [False, True]


FUNCTIONS = {
    "elementwise": lambda x: tf.cast(x, tf.float32) / 3 - np.float32([[1], [2]]),
    "vectorized": lambda x: tf.reduce_max(x) + tf.reverse(x, [0]),
    "random": lambda x: tf.random_shuffle(x, seed=1) + tf.random_uniform([3], 0, 9, tf.int64, seed=2),
    "failing": lambda x: tf.gather(tf.random_uniform([48], seed=3), x),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_batched_map_equals_one_that_goes_element_by_element(name, monkeypatch):
    monkeypatch.setattr(policy, "FUNCTION_USES", 0)
    data = np.random.RandomState(0).randint(0, 50, (40, 3))
    mapped = D.from_tensor_slices(data).shuffle(7, seed=1).map(FUNCTIONS[name])
    calls, call = [], Planned.call
    monkeypatch.setattr(Planned, "call", lambda *args: (calls.append(1), call(*args))[1])
    got = outcomes(mapped.batch(5))
    singles_called = len(calls)
    monkeypatch.setattr(policy, "compile_mode", "never")
    singles, failed = outcomes(mapped), 0
    for index, batch in enumerate(got):
        rows = singles[5 * index : 5 * index + 5]
        errors = [row for row in rows if isinstance(row, Exception)]
        failed += bool(errors)
        if errors:
            assert batch.message == errors[0].message
        else:
            np.testing.assert_array_equal(batch, np.stack(rows))
    assert (len(got), singles_called, bool(failed)) == (8, 5 * failed, name == "failing")


def test_errors_name_the_file_the_record_and_the_line(tmp_path):
    (tmp_path / "t.csv").write_text("n\n1\nx\n")
    with tf.io.TFRecordWriter("r") as writer:
        writer.write(b"one")
        writer.write(b"two")
    (tmp_path / "r").write_bytes((tmp_path / "r").read_bytes().replace(b"two", b"too"))
    _, bad_row = outcomes(E.CsvDataset(tmp_path / "t.csv", [0], header=True))
    _, bad_record = outcomes(tf.data.TFRecordDataset([tmp_path / "r"]))
    assert f"row 3 of {tmp_path / 't.csv'}" in bad_row.message
    assert f"record 1 of {tmp_path / 'r'}" in bad_record.message
    assert "test_data_pipelines.py" in bad_record.message


def test_ignore_errors_gets_past_a_missing_file(tmp_path):
    (tmp_path / "a").write_text("x")
    assert outcomes(tf.data.TextLineDataset(["absent", "a"]).apply(E.ignore_errors())) == [b"x"]


def test_a_cache_file_is_whole_or_absent(tmp_path, monkeypatch):
    monkeypatch.setattr("tfcompat.ops.datasets.caching._SHARD_BYTES", 600)
    assert outcomes(D.range(9).cache("c").take(7)) == list(range(7))
    assert not list(tmp_path.iterdir())
    assert outcomes(D.range(9).cache("c").repeat(2)) == list(range(9)) * 2
    (error,) = outcomes(D.from_tensors("text").cache("c"))
    assert "written for other elements" in error.message


@pytest.mark.parametrize("seed", range(20))
def test_csv_records_do_not_depend_on_where_chunks_end(seed):
    rng = random.Random(seed)
    text = b"".join(rng.choices([b"a", b",", b'"', b'""', b"\r\n", b"\n", b"\r", b',"'], k=60))
    whole = list(csv_records.records([text], b",", True))
    cuts = [0, *sorted(rng.sample(range(1, len(text)), 25)), len(text)]
    assert list(csv_records.records([text[a:b] for a, b in zip(cuts, cuts[1:])], b",", True)) == whole


@pytest.mark.parametrize("seed", range(10))
def test_a_damaged_gzip_file_is_refused(seed):
    rng = random.Random(seed)
    text = rng.randbytes(300) * 2000
    packed = bytearray(gzip.compress(text))
    assert b"".join(streams.chunks(io.BytesIO(packed * 2), "f", "GZIP")) == text * 2
    with pytest.raises(tf.errors.DataLossError, match="the-file"):
        list(streams.chunks(io.BytesIO(packed[: rng.randrange(1, len(packed))]), "the-file", "GZIP"))
    packed[rng.randrange(10, len(packed))] ^= 0x55
    with pytest.raises(tf.errors.DataLossError, match="the-file"):
        list(streams.chunks(io.BytesIO(packed), "the-file", "GZIP"))


def test_a_function_buffer_goes_on_after_a_reset():
    from tfcompat.python.data.experimental.ops import prefetching_ops as ops
    from tfcompat.python.framework import function

    source = D.range(2).make_initializable_iterator()
    fetch = function.Defun(tf.string)(lambda h: tf.data.Iterator.from_string_handle(h, tf.int64).get_next())
    buffer = ops.function_buffering_resource(source.string_handle(), "/cpu:0", fetch, 3, [tf.int64])
    item = ops.function_buffering_resource_get_next(buffer, [tf.int64])
    with tf.Session() as sess:
        for _ in range(2):
            sess.run(ops.function_buffering_resource_reset(buffer))
            sess.run(source.initializer)
            assert [sess.run(item), sess.run(item)] == [[0], [1]]
            with pytest.raises(tf.errors.OutOfRangeError):
                sess.run(item)
