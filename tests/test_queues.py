"""What recorded cases cannot show: that threads and processes end, and properties on random input."""

import csv
import io
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from programs import complaints

import tfcompat as tf

PIPELINE = """
import sys, tfcompat as tf
names = tf.train.string_input_producer(["a", "b"])
batch = tf.train.shuffle_batch([names.dequeue(), tf.random_uniform([3])], 4, 16, 2, num_threads=2)
never = tf.FIFOQueue(1, tf.float32).dequeue()
"""
STARTED = "sess = tf.Session(); tf.train.start_queue_runners(sess, {}); sess.run(batch)"
ENDINGS = {
    "forgets_to_stop": (STARTED.format(""), 0),
    "threads_are_not_daemons": (STARTED.format("tf.train.Coordinator(), daemon=False"), 0),
    "raises": (STARTED.format("daemon=False") + "; sys.exit(3)", 3),
}


@pytest.fixture(autouse=True)
def new_graph():
    with tf.Graph().as_default():
        yield


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_process_exits_quietly(ending):
    code, status = ENDINGS[ending]
    done = subprocess.run(
        [sys.executable, "-c", PIPELINE + code], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, complaints(done)) == (status, "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_ends_a_blocked_monitored_session():
    code = """
import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
with tf.train.MonitoredSession() as sess:
    sess.run(batch); print("ready", flush=True); sess.run(never)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PIPELINE + code], **pipes) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            time.sleep(0.3)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            child.kill()


@pytest.mark.parametrize("stop", ["close", "request_stop"])
def test_threads_end_although_their_input_never_comes(stop):
    tf.train.batch([tf.FIFOQueue(1, tf.float32, [[]]).dequeue()], 2, num_threads=2)
    sess, coord = tf.Session(), tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    time.sleep(0.1)
    sess.close() if stop == "close" else coord.request_stop()
    coord.join(threads, stop_grace_period_secs=60)
    assert len(threads) == 3 and not any(thread.is_alive() for thread in threads)


def test_a_timeout_loses_no_element():
    queue, sess = tf.FIFOQueue(5, tf.int32, [[]]), tf.Session()
    sess.run(queue.enqueue_many([[1, 2]]))
    with pytest.raises(tf.errors.DeadlineExceededError, match="fifo_queue_DequeueMany"):
        sess.run(queue.dequeue_many(3), options=tf.RunOptions(timeout_in_ms=1))
    assert sess.run(queue.dequeue_many(2)).tolist() == [1, 2]


def test_a_dequeue_and_a_training_step_make_one_compiled_call():
    x, w = tf.train.batch([tf.ones([3])], 4), tf.Variable(tf.ones([3, 1]))
    train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(tf.matmul(x, w) ** 2))
    segments = tf.Session().prepare(train, None)[0].program.segments
    assert [segment.is_compiled for segment in segments] == [False, True]


@pytest.mark.parametrize("seed", range(4))
def test_every_element_comes_out_once_under_many_threads(seed):
    rng, rows, size = random.Random(seed), tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [])
    capacity = rng.randint(2, 6)
    queue = (
        tf.RandomShuffleQueue(capacity, 1, tf.int32, [[]])
        if seed % 2
        else tf.FIFOQueue(capacity, tf.int32, [[]])
    )
    put, take, close, sess, seen = (
        queue.enqueue_many([rows]),
        queue.dequeue_up_to(size),
        queue.close(),
        tf.Session(),
        [],
    )

    def produce(numbers):
        for part in np.array_split(numbers, 7):
            sess.run(put, {rows: part})

    def consume(count):
        with pytest.raises(tf.errors.OutOfRangeError):
            while True:
                seen.extend(sess.run(take, {size: count}))

    producers = [threading.Thread(target=produce, args=[part]) for part in np.split(np.arange(150), 3)]
    consumers = [threading.Thread(target=consume, args=[rng.randint(1, 9)]) for _ in range(3)]
    with sess:
        for thread in producers + consumers:
            thread.start()
        for thread in producers:
            thread.join(60)
        sess.run(close)
        for thread in consumers:
            thread.join(60)
    assert sorted(seen) == list(range(150))


def test_csv_reads_what_pythons_writer_writes():
    rng, lines = random.Random(0), []
    table = [["".join(rng.choices('a,"é \n', k=rng.randint(0, 4))) for _ in range(3)] for _ in range(300)]
    for row in table:
        csv.writer(text := io.StringIO()).writerow(row)
        lines.append(text.getvalue().removesuffix("\r\n"))
    columns = tf.Session().run(tf.decode_csv(lines, [[""]] * 3))
    assert [[field.decode() for field in row] for row in zip(*columns)] == table


def test_a_damaged_example_parses_or_is_refused():
    message, rng, record = tf.train.Example(), random.Random(0), tf.placeholder(tf.string, [])
    message.features.feature["f"].float_list.value.extend(range(60))
    message.features.feature["i"].int64_list.value.extend(range(60))
    features = {"f": tf.FixedLenFeature([60], tf.float32), "i": tf.VarLenFeature(tf.int64)}
    parsed, sess, refused = tf.parse_single_example(record, features), tf.Session(), 0
    for _ in range(400):
        data = bytearray(message.SerializeToString(deterministic=True))
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            values = sess.run(parsed, {record: bytes(data)})
        except tf.errors.InvalidArgumentError:
            refused += 1
            continue
        held = tf.train.Example.FromString(bytes(data)).features.feature
        np.testing.assert_array_equal(values["f"], held["f"].float_list.value)
        assert values["i"].values.tolist() == list(held["i"].int64_list.value)
    assert 0 < refused < 400


def test_a_bad_record_is_named(tmp_path):
    path = tmp_path / "données 1.tfrecord"
    with tf.io.TFRecordWriter(str(path)) as writer:
        writer.write(b"good")
        writer.write(b"soon bad")
    path.write_bytes(path.read_bytes().replace(b"bad", b"BAD"))
    batch = tf.train.batch([tf.TFRecordReader().read(tf.train.string_input_producer([str(path)])).value], 2)
    with pytest.raises(tf.errors.DataLossError, match="record 1 of .*données 1.tfrecord"):
        with tf.train.MonitoredSession() as sess:
            sess.run(batch)
