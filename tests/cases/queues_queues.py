"""Queues, staging areas, readers, producers and batching."""

import gzip
import zlib

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def attempt(sess, fetches, **options):
    try:
        return sess.run(fetches, **options)
    except tf.errors.OpError as error:
        return type(error).__name__


def drain(fetches):
    seen = []
    with tf.train.MonitoredSession() as sess:
        while not sess.should_stop():
            seen.append(sess.run(fetches))
    return seen


def counter(limit):
    return tf.Variable(0, collections=[tf.GraphKeys.LOCAL_VARIABLES]).count_up_to(limit)


def case_seeded_shuffle_and_priority_ties():
    tf.set_random_seed(3)
    sess, seen = tf.Session(), []
    for options in ({"seed": 5}, {}, {"shared_name": "s"}):
        queue = tf.RandomShuffleQueue(20, 2, tf.int32, [[]], **options)
        sess.run(queue.enqueue_many([list(range(10))]))
        ops = [queue.dequeue_many(4), queue.dequeue(), queue.close(), queue.dequeue_many(6)]
        seen.append([attempt(sess, op) for op in ops + [queue.dequeue_up_to(6)]])
    ranked = tf.PriorityQueue(20, tf.int32, [[]])
    sess.run(ranked.enqueue_many([[1, 0, 1, 0, 1, 1, 0, -1], list(range(8))]))
    return seen, sess.run(ranked.dequeue()), sess.run(ranked.dequeue_many(7))


def case_padding_names_and_copies():
    queue = tf.PaddingFIFOQueue(4, [tf.float32, tf.string], [[None, 2], [None]], names=["x", "s"])
    x, sess, fed = tf.placeholder(tf.float32), tf.Session(), np.ones([1, 2], np.float32)
    sess.run(queue.enqueue({"x": x, "s": ["a", "b\0"]}), {x: fed})
    fed += 1
    sess.run(queue.enqueue({"x": np.zeros([2, 2], np.float32), "s": ["c"]}))
    wrong = attempt(sess, queue.enqueue({"x": x, "s": ["d"]}), feed_dict={x: np.zeros([1, 3])})
    return sess.run(queue.dequeue_many(0)), sess.run(queue.dequeue_many(2)), wrong


def case_one_run_enqueues_and_dequeues():
    first, second = tf.FIFOQueue(1, tf.float32, [[]]), tf.FIFOQueue(1, tf.float32, [[]])
    out, x = second.dequeue(), tf.placeholder(tf.float32, [])
    move, put = second.enqueue(tf.square(first.dequeue())), first.enqueue(tf.exp(x))
    sess, quick = tf.Session(), tf.RunOptions(timeout_in_ms=20000)
    seen = [sess.run([out, move, put], {x: 1}, options=quick)[0]]
    sess.run(put, {x: 2})
    return seen + [sess.run([put, move, out], {x: n}, options=quick)[2] for n in (3, 4)]


def case_queue_chosen_by_a_tensor():
    queues, index = [tf.FIFOQueue(2, tf.int32) for _ in range(2)], tf.placeholder(tf.int32, [])
    chosen, sess = tf.QueueBase.from_list(index, queues), tf.Session()
    sess.run(chosen.enqueue(7), {index: 1})
    return sess.run([q.size() for q in queues]), attempt(sess, chosen.size(), feed_dict={index: 2})


def case_staging_area():
    area = tf.contrib.staging.StagingArea([tf.float32, tf.int32], [[2], []], names=["x", "n"], capacity=2)
    n, sess = tf.placeholder(tf.int32, []), tf.Session()
    got, put = area.get(), area.put({"x": tf.fill([2], tf.to_float(n)), "n": n})
    sess.run(put, {n: 0})
    seen = [sess.run([got, put], {n: i})[0] for i in (1, 2)]
    seen += [sess.run(op) for op in (area.peek([0]), area.size(), area.clear(), area.size())]
    small = tf.contrib.staging.StagingArea([tf.float32], memory_limit=4)
    return seen, got["x"].shape.as_list(), attempt(sess, small.put([tf.zeros([2])])), sess.run(small.size())


def case_staging_area_of_one_tensor():
    area, sess = tf.contrib.staging.StagingArea([tf.float32]), tf.Session()
    sess.run(area.put([tf.ones([2])]))
    return sess.run(area.get()), [op.name for op in tf.get_default_graph().get_operations()]


def case_older_ops_with_reference_handles():
    handle = tf.raw_ops.FIFOQueue(component_types=[tf.string], shapes=[[]], capacity=2)
    sess = tf.Session()
    sess.run(tf.raw_ops.QueueEnqueueMany(handle=handle, components=[["a", "b"]]))
    first = tf.raw_ops.QueueDequeue(handle=handle, component_types=[tf.string])
    return sess.run(first), sess.run(tf.raw_ops.QueueSize(handle=handle))


def read_all(reader, files, count):
    for name, contents in files.items():
        if contents is not None:
            with open(name, "wb") as file:
                file.write(contents)
    names, sess = tf.FIFOQueue(9, tf.string, [[]]), tf.Session()
    sess.run(names.enqueue_many([list(files)]))
    sess.run(names.close())
    read = tuple(reader.read(names))
    seen = [attempt(sess, read) for _ in range(count)]
    return seen, sess.run([reader.num_records_produced(), reader.num_work_units_completed()])


def case_text_as_people_save_it():
    files = {
        "a é.txt": "\ufeffé\r\nb\rc\n\n\r\nd\r".encode(),
        "gone": None,
        "empty": b"",
        "b": b"x\r\r\ny\n\r",
    }
    return read_all(tf.TextLineReader(), files, 10), read_all(tf.TextLineReader(2), files, 6)


def case_fixed_length_records():
    data, Reader = bytes(range(11)), tf.FixedLengthRecordReader
    plain = [
        read_all(Reader(*sizes), {"f": data}, 5) for sizes in [(3, 1, 2), (3, 1, 1, 2), (2, 0, 0, 4), (2, 20)]
    ]
    packed = {"GZIP": gzip.compress(data), "ZLIB": zlib.compress(data)}
    return plain, [
        read_all(Reader(4, 1, 2, encoding=kind), {"f": packed[kind]}, 3) for kind in sorted(packed)
    ]


def case_record_files_whole_and_damaged():
    with tf.io.TFRecordWriter("r") as writer:
        writer.write(b"abc")
        writer.write(b"defg")
    with open("r", "rb") as file:
        raw = file.read()
    files = [{"gone": None, "r": raw}, {"cut": raw[:-3], "r": raw}, {"bad": raw.replace(b"abc", b"abd")}]
    zipped = tf.TFRecordReader(options=tf.io.TFRecordOptions("GZIP"))
    return [read_all(tf.TFRecordReader(), each, 4) for each in files], read_all(
        zipped, {"z": gzip.compress(raw)}, 3
    )


def case_whole_files_state_and_reading_many():
    whole = read_all(tf.WholeFileReader(), {"a": b"1\n2\n3", "b": b""}, 3)
    names, sess, lines, echo = (
        tf.FIFOQueue(9, tf.string),
        tf.Session(),
        tf.TextLineReader(),
        tf.IdentityReader(),
    )
    sess.run(names.enqueue_many([["a", "a", "x", "y"]]))
    many = [sess.run(tuple(lines.read_up_to(names, 2))) for _ in range(3)]
    sess.run(lines.reset())
    first, state = sess.run(echo.read(names)[1]), sess.run(echo.serialize_state())
    sess.run(echo.reset())
    sess.run(echo.restore_state(state))
    counts = sess.run([lines.num_records_produced(), echo.num_records_produced()])
    return whole, many, first, state, counts, attempt(sess, lines.serialize_state())


def case_nodes_of_a_pipeline():
    names = tf.train.string_input_producer(tf.train.match_filenames_once("*.csv"), 2)
    _, line = tf.TextLineReader().read(names)
    row = tf.train.slice_input_producer([[1, 2], [3, 4]], shuffle=False)
    tf.train.batch(row, 3)
    tf.train.shuffle_batch([line], 3, 10, 2, num_threads=2)
    tf.train.batch_join([[1], [2]], 3, dynamic_pad=True, allow_smaller_final_batch=True)
    tf.train.maybe_shuffle_batch_join([[[1, 2]]], 3, 10, 2, [True, False], enqueue_many=True)
    return " ".join(op.name for op in tf.get_default_graph().get_operations())


def case_seeded_producers():
    tf.set_random_seed(1)
    words = tf.train.string_input_producer(list("abcde"), 2).dequeue()
    return drain([words, tf.train.range_input_producer(5, 2, seed=4).dequeue()])


def case_batches_of_sparse_and_ragged_elements():
    n = counter(5)
    dense = tf.range(n)
    sparse = tf.SparseTensor(tf.to_int64(dense)[:, None], dense * 10, [tf.to_int64(n)])
    batch = tf.train.batch({"d": dense, "s": sparse}, 2, dynamic_pad=True, allow_smaller_final_batch=True)
    return drain(batch), batch["d"].shape.as_list(), batch["s"].dense_shape.shape.as_list()


def case_maybe_batch_with_a_scalar():
    n = counter(7)
    sparse = tf.SparseTensor([[1]], [n], [3])
    return drain(tf.train.maybe_batch([n, sparse], tf.equal(n % 2, 0), 2))


def case_maybe_batch_with_a_vector():
    rows = tf.range(3) + 3 * counter(3)
    sparse = tf.SparseTensor([[0, 0], [2, 1]], rows[:2], [3, 2])
    return drain(tf.train.maybe_batch([rows, sparse], tf.not_equal(rows, 4), 4, enqueue_many=True))


def case_batch_of_many_sparse_rows():
    sparse = tf.SparseTensor([[0, 0], [2, 1]], tf.range(2) + counter(2), [3, 2])
    return drain(tf.train.batch([sparse], 2, enqueue_many=True))


def case_pipeline_survives_a_meta_graph():
    tf.add_to_collection("batch", tf.train.batch([counter(4)], 2))
    exported = tf.train.export_meta_graph()
    with tf.Graph().as_default():
        tf.train.import_meta_graph(exported, import_scope="copy")
        return drain(tf.get_collection("batch")), [r.name for r in tf.get_collection("queue_runners")]


def case_arguments_that_are_refused():
    loose = tf.placeholder(tf.float32, [None])
    return [
        raises(tf.train.batch, [loose], 2),
        raises(tf.train.batch, [tf.placeholder(tf.float32)], 2, dynamic_pad=True),
        raises(tf.train.batch, [], 2),
        raises(tf.train.batch, [1.0], 2, enqueue_many=True),
        raises(tf.train.batch_join, [[1], [1.0]], 2),
        raises(tf.train.batch_join, [{"a": 1}, {"b": 1}], 2),
        raises(tf.train.shuffle_batch, [1], 2, 4, 4),
        raises(tf.train.maybe_batch, [1], [True], 2),
        raises(tf.train.string_input_producer, []),
        raises(tf.train.limit_epochs, 1, 0),
        raises(tf.FIFOQueue, 1, [tf.int32], [[], []]),
        raises(tf.PaddingFIFOQueue, 1, [tf.int32], None),
        raises(tf.train.QueueRunner),
    ]
