"""Input pipelines of TF 1.x: tf.data, record files, Example parsing, queues and readers."""

import gzip
import threading

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def drain(sess, fetches, feeds=None):
    """Runs the fetches until the input ends."""
    seen = []
    while True:
        try:
            seen.append(sess.run(fetches, feeds))
        except tf.errors.OutOfRangeError:
            return seen


def elements(dataset):
    iterator = dataset.make_initializable_iterator()
    with tf.Session() as sess:
        sess.run([iterator.initializer, tf.tables_initializer()])
        return drain(sess, iterator.get_next())


def drain_queues(fetches):
    """Runs the fetches, with queue runners going, until the input ends."""
    with tf.Session() as sess:
        sess.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coordinator)
        try:
            return drain(sess, fetches)
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


def write(name, contents):
    with open(name, "wb") as file:
        file.write(contents)
    return name


def feature(values):
    if values and isinstance(values[0], bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=values))
    if values and isinstance(values[0], float):
        return tf.train.Feature(float_list=tf.train.FloatList(value=values))
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def example(**columns):
    features = tf.train.Features(feature={name: feature(values) for name, values in columns.items()})
    return tf.train.Example(features=features).SerializeToString()


def two_cpus():
    return tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))


def case_nested_slices_keep_structure_types_and_shapes():
    source = ({"x": np.arange(6.0).reshape(3, 2), "name": ["a", "b", "c"]}, [7, 8, 9])
    dataset = tf.data.Dataset.from_tensor_slices(source).batch(2)
    types, shapes = dataset.output_types, dataset.output_shapes
    uneven = casekit.raises(tf.data.Dataset.from_tensor_slices, ([1, 2], [1, 2, 3]))
    return elements(dataset), types[0]["x"].name, types[1].name, shapes[0]["x"].as_list(), uneven


def case_batch_and_repeat_order_matters():
    five = tf.data.Dataset.range(5)
    dropped = five.batch(2, drop_remainder=True)
    variants = (
        five.batch(3).repeat(2),
        five.repeat(2).batch(3),
        dropped,
        five.repeat().skip(4).take(3),
    )
    return [elements(d) for d in variants], dropped.output_shapes.as_list()


def case_map_filter_and_prefetch_keep_order():
    dataset = tf.data.Dataset.range(9).map(lambda i: (i, tf.cast(i, tf.float32) / 2), num_parallel_calls=3)
    dataset = dataset.filter(lambda i, _: tf.not_equal(i % 3, 0)).map(
        lambda i, half: {"sum": half + tf.to_float(i)}
    )
    return elements(dataset.batch(4).prefetch(tf.data.experimental.AUTOTUNE))


def case_zip_concatenate_shard_and_flat_map():
    Dataset = tf.data.Dataset
    return [
        elements(Dataset.zip((Dataset.range(9), Dataset.from_tensor_slices(["x", "y"])))),
        elements(Dataset.range(2).concatenate(Dataset.range(10, 4, -3))),
        elements(Dataset.range(8).shard(3, 1)),
        elements(Dataset.range(4).flat_map(lambda n: Dataset.from_tensors(n).repeat(n)).batch(9)),
    ]


def case_one_shot_iterator_advances_once_per_run():
    item = tf.data.Dataset.range(3).make_one_shot_iterator().get_next()
    with tf.Session() as sess:
        seen = [
            sess.run([item, item * 10]),
            sess.run(item + 0, {item: 99}),
            sess.run(item.op),
            sess.run(item),
        ]
        ends = [casekit.raises(sess.run, item) for _ in range(2)]
    return seen, ends, tf.Session().run(item)


def case_initializable_iterator_over_placeholders():
    rows, size = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int64, [])
    iterator = tf.data.Dataset.from_tensor_slices(rows).batch(size).make_initializable_iterator()
    batch = iterator.get_next()
    with tf.Session() as sess:
        seen = [casekit.raises(sess.run, batch)]
        for values, n in (([1, 2, 3], 2), ([4, 5], 1), ([], 2)):
            sess.run(iterator.initializer, {rows: values, size: n})
            seen.append(drain(sess, batch))
    return seen


def case_reinitializable_iterator_switches_datasets():
    train, test = tf.data.Dataset.range(6).batch(2), tf.data.Dataset.range(100, 103).batch(3)
    iterator = tf.data.Iterator.from_structure(train.output_types, train.output_shapes)
    use_train, use_test, batch = (
        iterator.make_initializer(train),
        iterator.make_initializer(test),
        iterator.get_next(),
    )
    with tf.Session() as sess:
        seen = [sess.run(op) for op in (use_train, batch, use_test, batch, use_train, batch)]
    return seen, casekit.raises(iterator.make_initializer, tf.data.Dataset.from_tensors([1.0]))


def case_feedable_iterator_keeps_each_position():
    sources = [tf.data.Dataset.range(start, start + 3).make_one_shot_iterator() for start in (0, 50)]
    handle = tf.placeholder(tf.string, [])
    item = tf.data.Iterator.from_string_handle(handle, tf.int64, tf.TensorShape([])).get_next()
    with tf.Session() as sess:
        handles = sess.run([source.string_handle() for source in sources])
        seen = [sess.run(item, {handle: handles[i]}) for i in (0, 1, 0, 0, 1)]
        return seen, casekit.raises(sess.run, item, {handle: handles[0]}), type(handles[0]).__name__


def case_training_stops_cleanly_at_the_end_of_input():
    x = (
        tf.data.Dataset.from_tensor_slices(np.float32([1, 2, 3, 4, 5]))
        .batch(2)
        .make_one_shot_iterator()
        .get_next()
    )
    w, step = tf.Variable(0.0), tf.train.get_or_create_global_step()
    train = tf.train.GradientDescentOptimizer(0.02).minimize(tf.reduce_mean((w * x - 3 * x) ** 2), step)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return drain(sess, [tf.shape(x), train]), sess.run([w, step])


def case_get_next_inside_a_while_loop():
    iterator = tf.data.Dataset.range(1, 8).make_one_shot_iterator()
    _, total = tf.while_loop(
        lambda i, _: i < 3,
        lambda i, t: (i + 1, t + iterator.get_next()),
        (0, np.int64(0)),
        parallel_iterations=1,
    )
    with tf.Session() as sess:
        return drain(sess, total)


def case_from_generator_restarts_and_checks_shapes():
    def rows(limit):
        for n in range(1, limit):
            yield list(range(n)), "row%d" % n

    def build(shape):
        return tf.data.Dataset.from_generator(rows, (tf.int32, tf.string), (shape, []), args=(3,))

    return elements(build([None]).repeat(2)), casekit.raises(elements, build([1]))


def case_map_with_py_func_and_a_lookup_table():
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["AB", "CD"], [1, 2]), 0)

    def encode(word):
        loud = tf.py_func(lambda text: text.upper(), [word], tf.string)
        return loud, table.lookup(loud)

    dataset = tf.data.Dataset.from_tensor_slices(["cd", "zz", "ab"]).map(encode)
    return elements(dataset), casekit.raises(dataset.make_one_shot_iterator)


def case_seeded_shuffle_order():
    ten = tf.data.Dataset.range(10)
    return [
        elements(ten.shuffle(10, seed=3).repeat(2).batch(10)),
        elements(ten.shuffle(3, seed=3).batch(10)),
        elements(ten.shuffle(10, seed=8, reshuffle_each_iteration=False).repeat(2).batch(10)),
    ]


def case_unseeded_shuffle_permutes_within_each_epoch():
    first, second = elements(tf.data.Dataset.range(40).shuffle(40).repeat(2).batch(40))
    (local,) = elements(tf.data.Dataset.range(40).shuffle(4).batch(40))
    permutations = [sorted(epoch) == list(range(40)) for epoch in (first, second, local)]
    return permutations, bool((first != second).any()), bool((local < np.arange(40) + 4).all())


def case_padded_batch():
    dataset = tf.data.Dataset.from_tensor_slices([1, 3, 0, 2]).map(lambda n: (tf.range(n), tf.fill([n], "w")))
    padded = dataset.padded_batch(3, ([None], [4]), padding_values=(-1, "<pad>"))
    return elements(padded), casekit.raises(elements, dataset.padded_batch(2, ([2], [None])))


def case_interleave_cycle_and_block_lengths():
    def runs(n):
        return tf.data.Dataset.range(10 * n, 11 * n)

    source = tf.data.Dataset.from_tensor_slices(np.int64([3, 1, 4, 2]))
    serial, parallel = [source.interleave(runs, 2, 2, num_parallel_calls=n) for n in (None, 2)]
    older = source.apply(tf.data.experimental.parallel_interleave(runs, cycle_length=4))
    return [elements(d.batch(20)) for d in (serial, parallel, older)]


def case_bucket_by_sequence_length():
    sentences = tf.data.Dataset.from_tensor_slices([1, 5, 2, 6, 2, 4, 1]).map(lambda n: tf.fill([n], n))
    return elements(sentences.apply(tf.data.experimental.bucket_by_sequence_length(tf.size, [3], [3, 2])))


def case_window_unbatch_and_map_and_batch():
    windows = tf.data.Dataset.range(6).window(3, shift=2).flat_map(lambda w: w.batch(3))
    flat = windows.apply(tf.data.experimental.unbatch())
    return elements(windows), elements(flat.apply(tf.data.experimental.map_and_batch(lambda i: -i, 5)))


def case_cache_reads_its_source_once():
    passes = []

    def source():
        passes.append(1)
        yield from (4, 5)

    return elements(tf.data.Dataset.from_generator(source, tf.int32).cache().repeat(3)), len(passes)


def case_a_bad_element_raises_and_iteration_goes_on():
    numbers = tf.data.Dataset.from_tensor_slices(["1", "oops", "3"]).map(tf.string_to_number)
    item = numbers.make_one_shot_iterator().get_next()
    with tf.Session() as sess:
        seen = [sess.run(item), casekit.raises(sess.run, item), sess.run(item)]
    return seen, elements(numbers.apply(tf.data.experimental.ignore_errors()))


def case_rejection_resample_estimates_the_class_balance():
    labels = tf.data.Dataset.from_tensor_slices(np.int32([0, 0, 0, 1] * 500))
    balanced = labels.apply(tf.data.experimental.rejection_resample(lambda label: label, [0.5, 0.5], seed=1))
    kept = np.concatenate([classes for classes, _ in elements(balanced.batch(500))])
    return bool(0.4 < kept.mean() < 0.6), kept.dtype.name


def case_tfrecord_bytes_on_disk():
    with tf.python_io.TFRecordWriter("a.tfrecord") as writer:
        for record in (b"first", b"", b"\x00\xff"):
            writer.write(record)
    with open("a.tfrecord", "rb") as file:
        return file.read(), list(tf.python_io.tf_record_iterator("a.tfrecord"))


def case_compressed_tfrecords():
    seen = []
    for kind in ("GZIP", "ZLIB"):
        with tf.io.TFRecordWriter(kind, tf.io.TFRecordOptions(kind)) as writer:
            writer.write(kind.encode() * 3)
        seen.append(elements(tf.data.TFRecordDataset([kind, kind], compression_type=kind)))
    with gzip.open("GZIP") as file:
        return seen, file.read(), casekit.raises(elements, tf.data.TFRecordDataset("GZIP"))


def case_damaged_or_missing_tfrecord():
    with tf.io.TFRecordWriter("good") as writer:
        writer.write(b"payload")
    with open("good", "rb") as file:
        raw = file.read()
    names = [
        write("flipped", raw.replace(b"payload", b"paylOad")),
        write("cut", raw[:-3]),
        "absent",
    ]
    return [casekit.raises(elements, tf.data.TFRecordDataset(name)) for name in names]


def case_text_lines_from_listed_files():
    write("part-1.txt", b"head\r\nb1\r\n\r\nb2")
    write("part-0.txt", b"head\na1\n")
    files = tf.data.Dataset.list_files("part-*.txt", shuffle=False)
    return elements(files.flat_map(lambda name: tf.data.TextLineDataset(name).skip(1)))


def case_fixed_length_records_with_decode_raw():
    records = tf.data.FixedLengthRecordDataset(
        write("images.bin", bytes(range(120, 135))), 4, header_bytes=2, footer_bytes=1
    )
    return elements(records.map(lambda raw: (tf.decode_raw(raw, tf.uint8), tf.decode_raw(raw, tf.int16))))


def case_decode_csv_defaults_quotes_and_errors():
    lines = tf.placeholder(tf.string)
    columns = tf.decode_csv(lines, [tf.constant([], tf.int32), [-1.0], ["none"]])
    with tf.Session() as sess:
        parsed = sess.run(columns, {lines: ['1,2.5,"a, ""b"""', "2,,"]})
        return parsed, [casekit.raises(sess.run, columns, {lines: bad}) for bad in (",1,x", "1,2", "1,x,y")]


def case_example_protos_behave_like_messages():
    message = tf.train.Example.FromString(example(ids=[3, -1], text=[b"hi"]))
    message.features.feature["score"].float_list.value.extend([0.5, 2.0])
    columns = message.features.feature
    kinds = {name: columns[name].WhichOneof("kind") for name in columns}
    return kinds, list(columns["ids"].int64_list.value), example(ids=[3, -1])


def case_parse_example_dense_sparse_and_padded():
    records = [
        example(box=[1.0, 2.0], ids=[5, 6], tags=[b"a"], label=[1]),
        example(box=[3.0, 4.0], tags=[b"b", b"c"]),
    ]
    spec = {
        "box": tf.FixedLenFeature([2, 1], tf.float32),
        "label": tf.FixedLenFeature([], tf.int64, default_value=-1),
        "ids": tf.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
        "tags": tf.VarLenFeature(tf.string),
    }
    return tf.Session().run([tf.parse_example(records, spec), tf.parse_single_example(records[1], spec)])


def case_parse_example_rejects_what_does_not_fit():
    record = tf.placeholder(tf.string, [])
    parsed = tf.parse_example([record], {"n": tf.FixedLenFeature([2], tf.int64)})
    bad = [example(other=[1, 2]), example(n=[1]), example(n=[1.0, 2.0]), b"not a proto"]
    with tf.Session() as sess:
        return [casekit.raises(sess.run, parsed, {record: value}) for value in bad]


def case_parse_sequence_example():
    message = tf.train.SequenceExample()
    message.context.feature["length"].int64_list.value.append(2)
    for frame in ([0.5, 1.5], [2.5, 3.5]):
        message.feature_lists.feature_list["frames"].feature.add().float_list.value.extend(frame)
    return tf.Session().run(
        tf.parse_single_sequence_example(
            message.SerializeToString(),
            {"length": tf.FixedLenFeature([], tf.int64)},
            {"frames": tf.FixedLenSequenceFeature([2], tf.float32)},
        )
    )


def case_prefetch_to_device():
    dataset = tf.data.Dataset.from_tensor_slices({"n": [1.0, 2.0, 3.0], "s": ["a", "b", "c"]})
    iterator = dataset.apply(
        tf.data.experimental.prefetch_to_device("/cpu:1", 2)
    ).make_initializable_iterator()
    item = iterator.get_next()
    with two_cpus() as sess:
        seen = [sess.run(op) for op in (iterator.initializer, item, iterator.initializer)]
        return seen, drain(sess, item)


def case_copy_to_device():
    dataset = tf.data.Dataset.range(5).batch(2).apply(tf.data.experimental.copy_to_device("/cpu:1"))
    with tf.device("/cpu:1"):
        item = dataset.prefetch(1).make_one_shot_iterator().get_next()
    with two_cpus() as sess:
        return drain(sess, item)


def case_destroying_an_iterator_resource():
    from tensorflow.python.ops import gen_dataset_ops, resource_variable_ops

    iterator = tf.data.Dataset.range(5).make_initializable_iterator()
    item, handle = iterator.get_next(), tf.placeholder(tf.string, [])
    resource = gen_dataset_ops.iterator_from_string_handle_v2(
        handle, output_types=[tf.int64], output_shapes=[[]]
    )
    destroy = resource_variable_ops.destroy_resource_op(resource, ignore_lookup_error=False)
    with tf.Session() as sess:
        sess.run(iterator.initializer)
        first, feeds = sess.run(item), {handle: sess.run(iterator.string_handle())}
        sess.run(destroy, feeds)
        return first, casekit.raises(sess.run, item), casekit.raises(sess.run, destroy, feeds)


def case_defun_reads_an_iterator_through_its_string_handle():
    from tensorflow.python.framework import function
    from tensorflow.python.ops import functional_ops

    @function.Defun(tf.string)
    def fetch_doubled(handle):
        return 2 * tf.data.Iterator.from_string_handle(handle, tf.int64, tf.TensorShape([])).get_next()

    with tf.device("/cpu:0"):
        handle = tf.data.Dataset.range(1, 5).make_one_shot_iterator().string_handle()
    with tf.device("/cpu:1"):
        remote = functional_ops.remote_call(
            "/job:localhost/replica:0/task:0/cpu:0", [handle], [tf.int64], fetch_doubled
        )
    with two_cpus() as sess:
        return sess.run(fetch_doubled(handle)), drain(sess, remote)


def case_fifo_queue_drains_after_close():
    queue = tf.FIFOQueue(8, [tf.int32, tf.string], shapes=[[], []])
    with tf.Session() as sess:
        sess.run(queue.enqueue_many([[1, 2, 3, 4], list("abcd")]))
        seen = [sess.run(op) for op in (queue.dequeue(), queue.size(), queue.dequeue_many(2), queue.close())]
        seen += [
            casekit.raises(sess.run, queue.enqueue([5, "e"])),
            sess.run(queue.dequeue_up_to(3)),
        ]
        return seen, casekit.raises(sess.run, queue.dequeue())


def case_python_thread_feeds_a_padding_queue():
    row, queue = (
        tf.placeholder(tf.int32, [None]),
        tf.PaddingFIFOQueue(2, [tf.int32], shapes=[[None]]),
    )
    push, close, batch = queue.enqueue(row), queue.close(), queue.dequeue_many(3)

    def produce():
        for n in (1, 3, 2, 2, 1, 1, 4):
            sess.run(push, {row: [n] * n})
        sess.run(close)

    with tf.Session() as sess:
        thread = threading.Thread(target=produce, daemon=True)
        thread.start()
        batches = drain(sess, batch)
        thread.join()
    return batches


def case_dequeue_from_an_empty_queue_times_out():
    item = tf.FIFOQueue(1, tf.float32).dequeue()
    with tf.Session() as sess:
        return casekit.raises(sess.run, item, options=tf.RunOptions(timeout_in_ms=100))


def case_slice_input_producer_and_batch():
    pair = tf.train.slice_input_producer([[1, 2, 3, 4], list("abcd")], num_epochs=2, shuffle=False)
    batch = tf.train.batch(pair, 3, allow_smaller_final_batch=True)
    return (
        drain_queues(batch),
        len(tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)),
        len(tf.local_variables()),
    )


def case_text_line_reader_over_a_filename_queue():
    names = [write("a.csv", b"x,y\n1,2\n3,4\n"), write("b.csv", b"x,y\n5,6\n")]
    key, line = tf.TextLineReader(skip_header_lines=1).read(
        tf.train.string_input_producer(names, 1, shuffle=False)
    )
    return drain_queues([key, tf.decode_csv(line, [[0], [0]])])


def case_tfrecord_reader_with_shuffle_batch_sees_each_record():
    with tf.python_io.TFRecordWriter("train.tfrecord") as writer:
        for n in range(6):
            writer.write(example(n=[n]))
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer(["train.tfrecord"], num_epochs=2))
    n = tf.parse_single_example(record, {"n": tf.FixedLenFeature([], tf.int64)})["n"]
    batch = tf.train.shuffle_batch([n], batch_size=4, capacity=10, min_after_dequeue=3)
    return np.sort(np.concatenate(drain_queues(batch))), batch.shape.as_list()


def case_coordinator_reraises_a_queue_runner_failure():
    queue, coordinator = tf.FIFOQueue(2, tf.float32), tf.train.Coordinator()
    runner = tf.train.QueueRunner(queue, [queue.enqueue(tf.string_to_number("bad"))])
    with tf.Session() as sess:
        threads = runner.create_threads(sess, coordinator, daemon=True, start=True)
        stopped = coordinator.wait_for_stop(30)
        return stopped, casekit.raises(coordinator.join, threads), coordinator.should_stop()
