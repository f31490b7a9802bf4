"""tf.Session: fetches, feeds, configuration, run-time errors and shapes known only at run time."""

import collections
import threading

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def start(**kwargs):
    sess = tf.Session(**kwargs)
    sess.run(tf.global_variables_initializer())
    return sess


def train(loss, feeds):
    """Returns the loss before each step of gradient descent, and the variables at the end."""
    step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    sess, losses = start(), []
    for feed in feeds:
        losses.append(sess.run(loss, feed))
        sess.run(step, feed)
    return losses, sess.run(tf.trainable_variables())


# Fetches


def case_nested_fetches_keep_their_structure():
    a, b = tf.constant(1), tf.constant([2.0])
    sess = tf.Session()
    nested = sess.run({"list": [a, (b, a)], "op": tf.no_op(), "deep": {"x": [[], b], "y": ()}})
    return nested, sess.run([]), sess.run({}), sess.run((a,))


def case_namedtuple_and_ordered_dict_fetches_keep_their_type():
    Pair = collections.namedtuple("Pair", "left right")
    a, b = tf.constant(1), tf.constant(2)
    pair, ordered = tf.Session().run([Pair(a, [b]), collections.OrderedDict([("z", a), ("a", b)])])
    return type(pair) is Pair, pair.right, type(ordered).__name__, list(ordered.items())


def case_fetch_by_name():
    tf.split(tf.constant([1, 2, 3, 4]), 2, name="halves")
    sess = tf.Session()
    wrong = [raises(sess.run, name) for name in ("missing:0", "missing", "halves:2")]
    return sess.run(["halves:1", "halves:0", "halves"]), wrong


def case_python_types_of_fetched_values():
    values = tf.Session().run(
        [tf.constant(1.5), tf.constant(2), tf.constant([1.5]), tf.constant("s"), tf.constant(["s"])]
    )
    return (
        [type(v).__name__ for v in values],
        values[2].flags.writeable,
        values[4].dtype.kind,
        "%.1f %d" % (values[0], values[1]),
    )


def case_invalid_fetches():
    with tf.Graph().as_default():
        foreign = tf.constant(1)
    own = tf.constant(1)
    sess = tf.Session()
    return [raises(sess.run, fetch) for fetch in (None, [own, None], 3.0, np.ones(2), foreign)]


def case_fetch_sparse_tensor_and_indexed_slices():
    sparse = tf.SparseTensor([[0, 1], [2, 0]], [1.5, 2.5], [3, 2])
    slices = [
        tf.IndexedSlices(tf.ones([1, 2]), tf.constant([2]), shape) for shape in (tf.constant([3, 2]), None)
    ]
    s, with_shape, without = tf.Session().run([sparse] + slices)
    names = [type(x).__name__ for x in (s, with_shape)]
    return (
        names,
        [s.indices, s.values, s.dense_shape],
        [with_shape.values, with_shape.indices, with_shape.dense_shape],
        without.dense_shape,
    )


def case_eval_and_run_use_the_default_session():
    x = tf.placeholder(tf.int32, [])
    y, sess = x + 1, tf.Session()
    outside = [raises(y.eval, {x: 1}), raises(tf.no_op().run), tf.get_default_session()]
    with sess.as_default():
        inside = [y.eval({x: 1}), y.op.run(feed_dict={x: 1}), tf.get_default_session() is sess]
    return outside, inside, y.eval({x: 5}, session=sess)


# Feeds


def case_feeding_an_intermediate_tensor_cuts_off_its_inputs():
    x = tf.placeholder(tf.float32, [2])
    hidden = x * 2
    y, sess = hidden + 1, tf.Session()
    return (
        sess.run(y, {x: [1, 2]}),
        sess.run([y, hidden], {hidden: [7, 8]}),
        sess.run([y, x], {x: [1, 2], hidden: [0, 0]}),
    )


def case_feeding_constants_and_variables_lasts_one_run():
    c, v = tf.constant(2.0), tf.Variable(3.0)
    y, sess = c * v, start()
    return [sess.run(y, feed) for feed in ({}, {c: 10}, {v: 10}, {}, {c: 5, v: 5})], sess.run(v)


def case_feeding_one_output_of_an_operation():
    x = tf.placeholder(tf.int32, [4])
    low, high = tf.split(x, 2)
    return tf.Session().run([low + high, high], {x: [1, 2, 3, 4], high: [100, 200]})


def case_feed_by_name_and_by_nested_key():
    a, b = tf.placeholder(tf.int32, [], name="a"), tf.placeholder(tf.int32, [2], name="b")
    y, sess = a * b, tf.Session()
    bad = [raises(sess.run, y, {key: 1, b: [1, 1]}) for key in ("a", "nowhere:0", 5)]
    return sess.run(y, {"a:0": 2, "b:0": [1, 2]}), sess.run(y, {(a, b): (3, np.array([1, 2]))}), bad


def case_feeds_are_converted_to_the_tensors_dtype():
    pairs = [
        (tf.float32, np.array([0.1, 2], np.float64)),
        (tf.float32, [True, 3]),
        (tf.int32, np.array([1.9, -1.9])),
        (tf.int64, range(3)),
        (tf.bool, [0, 2]),
        (tf.float64, np.arange(6, dtype=np.uint8).reshape(2, 3).T[::-1]),
        (tf.float16, 0.1),
    ]
    feed = {tf.placeholder(dtype): value for dtype, value in pairs}
    return tf.Session().run([tf.identity(p) for p in feed], feed)


def case_invalid_feeds():
    x = tf.placeholder(tf.float32, [None, 2])
    y, sess = x + 1, tf.Session()
    values = ([1, 2], [[1, 2, 3]], 1.0, [[1, 2], [3]], [["a", "b"]], tf.ones([1, 2]))
    return [raises(sess.run, y, {x: value}) for value in values]


def case_a_placeholder_is_needed_only_when_used():
    a, b = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [])
    sess = tf.Session()
    return (
        sess.run(a + 1, {a: 1}),
        sess.run(a + 1, {a: 1, b: 2}),
        raises(sess.run, a + b, {a: 1}),
        raises(sess.run, b),
    )


def case_placeholder_with_default():
    x = tf.placeholder(tf.float32, [None])
    weights = tf.placeholder_with_default(tf.ones_like(x), [None])
    size = tf.placeholder_with_default(2, [])
    y, filled, sess = x * weights, tf.fill([size], 7), tf.Session()
    return (
        sess.run([y, filled], {x: [1, 2]}),
        sess.run([y, filled], {x: [1, 2], weights: [3, 4], size: 3}),
        filled.shape.as_list(),
    )


def case_batch_size_changes_between_runs():
    x = tf.placeholder(tf.float32, [None, None, 2])
    flat = tf.reshape(x, [tf.shape(x)[0], tf.shape(x)[1] * 2])
    outputs = [tf.reduce_sum(flat, 1) / tf.cast(tf.shape(x)[1], tf.float32), tf.shape(flat)]
    sess = tf.Session()
    return [sess.run(outputs, {x: np.ones([n, t, 2]) * n}) for n, t in ((3, 1), (1, 4), (0, 2), (3, 1))]


def case_fed_values_that_decide_shapes_change_between_runs():
    n, axis, shape = (
        tf.placeholder(tf.int32, []),
        tf.placeholder(tf.int32, []),
        tf.placeholder(tf.int32, [None]),
    )
    x = tf.reshape(tf.range(6), shape)
    outputs = [
        tf.reduce_sum(x, axis),
        tf.tile([1, 2], [n]),
        x[:n],
        tf.nn.top_k([4, 9, 1], n).values,
        tf.one_hot(0, n),
    ]
    sess = tf.Session()
    return [
        sess.run(outputs, {n: a, axis: b, shape: c})
        for a, b, c in ((1, 0, [2, 3]), (2, 1, [3, 2]), (3, -1, [6]))
    ]


def case_feed_a_sparse_placeholder():
    x = tf.sparse_placeholder(tf.float32)
    dense, sess = tf.sparse_tensor_to_dense(x), tf.Session()
    as_value = tf.SparseTensorValue([[0, 1]], [5.0], [1, 3])
    return sess.run(dense, {x: as_value}), sess.run(
        [dense, x.values], {x: ([[0, 0], [1, 1]], [1, 2], [2, 2])}
    )


def case_a_tensor_whose_value_was_used_at_build_time_cannot_be_fed():
    shape = tf.constant([2, 2])
    locked = tf.constant(1.0)
    tf.get_static_value(shape)
    tf.get_default_graph().prevent_feeding(locked)
    sess = tf.Session()
    return [
        (sess.graph.is_feedable(t), raises(sess.run, t, {t: v})) for t, v in ((shape, [4, 1]), (locked, 2.0))
    ]


def case_strings_pass_through_beside_numbers():
    names, scores = tf.placeholder(tf.string, [None]), tf.placeholder(tf.float32, [None])
    best = tf.gather(names, tf.argmax(scores * 2))
    matches = tf.reduce_sum(tf.cast(tf.equal(names, "b"), tf.float32) * scores)
    feed = {names: ["caf\u00e9", b"b", b"\xff\x00z"], scores: [1, 2, 3]}
    return tf.Session().run([tf.identity(names), best, best + "!", matches, tf.shape(names)], feed)


def case_sixty_four_bit_values_keep_their_precision():
    big, fine = tf.placeholder(tf.int64, []), tf.placeholder(tf.float64, [])
    outputs = [
        big + 1,
        big * 2 // 3,
        tf.cast(big, tf.int32),
        (fine - 1) * 1e12,
        tf.sqrt(fine * 2),
        tf.argmax([1, 2]),
    ]
    return tf.Session().run(outputs, {big: 2**60 + 5, fine: 1 + 2.0**-40})


# Configuration and lifetime


def case_config_proto_behaves_like_a_message():
    config = tf.ConfigProto(allow_soft_placement=True, gpu_options=tf.GPUOptions(allow_growth=True))
    config.gpu_options.per_process_gpu_memory_fraction = 0.25
    config.device_count["CPU"] = 2
    copy = tf.ConfigProto()
    returned = copy.CopyFrom(config)
    copy.allow_soft_placement = False
    parsed = tf.ConfigProto.FromString(config.SerializeToString())
    fields = [
        copy.gpu_options.per_process_gpu_memory_fraction,
        dict(copy.device_count),
        config.allow_soft_placement,
        copy.log_device_placement,
    ]
    return (
        returned,
        fields,
        parsed == config,
        copy == config,
        raises(setattr, config, "no_such_field", 1),
        raises(tf.ConfigProto, nope=1),
    )


def case_tuning_options_leave_results_alone():
    from tensorflow.core.protobuf import config_pb2, rewriter_config_pb2
    from tensorflow.python.client import session

    plain = config_pb2.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    plain.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    plain.graph_options.rewrite_options.constant_folding = rewriter_config_pb2.RewriterConfig.OFF
    configs = [
        plain,
        config_pb2.ConfigProto(use_per_session_threads=True),
        tf.ConfigProto(device_count={"GPU": 0}),
    ]
    y = tf.constant(4.0) * 3
    return (
        [session.Session(config=c).run(y) for c in configs],
        raises(tf.Session, config={"a": 1}),
        raises(tf.Session, tf.get_default_graph()),
    )


def case_device_count_decides_which_cpus_exist():
    with tf.device("/cpu:1"):
        y = tf.placeholder_with_default(2.0, []) * 3
    two = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))
    names = [d.name for d in two.list_devices() if d.device_type == "CPU"]
    return names, two.run(y), raises(tf.Session().run, y)


def case_soft_placement_moves_work_off_a_missing_device():
    with tf.device("/gpu:63"):
        v = tf.Variable(2.0)
        y = v * 3
    return y.device, start(config=tf.ConfigProto(allow_soft_placement=True)).run(y), raises(start)


def case_device_scopes_merge():
    with tf.device("/job:worker/task:1"):
        with tf.device("/gpu:0"):
            made = [tf.constant(1)]
            with tf.device("/cpu:2"):
                made.append(tf.constant(1))
            with tf.device(None):
                made.append(tf.constant(1))
    with tf.device(lambda op: "/device:CPU:1" if op.type == "Const" else "/device:CPU:0"):
        made += [tf.constant(1), -made[0]]
    return [t.device for t in made]


def case_interactive_session_is_the_default_until_closed():
    sess = tf.InteractiveSession()
    try:
        v = tf.Variable([1, 2])
        v.initializer.run()
        seen = [v.eval(), (v * 2).eval(), tf.get_default_session() is sess]
    finally:
        sess.close()
    return seen, tf.get_default_session()


def case_a_session_block_makes_its_graph_the_default_and_closes():
    outer, graph = tf.get_default_graph(), tf.Graph()
    with tf.Session(graph=graph) as sess:
        y = tf.constant(3)
        seen = [y.graph is graph, y.eval()]
    sess.close()
    return seen, tf.get_default_graph() is outer, raises(sess.run, y), raises(tf.Session().run, "Const:0")


def case_test_case_sessions():
    class Example(tf.test.TestCase):
        def runTest(self):
            pass

    test = Example()
    with test.test_session(use_gpu=True) as sess:
        v = tf.Variable([1.0, 2.0])
        test.evaluate(tf.global_variables_initializer())
        test.assertAllClose([2, 4], (v * 2).eval())
    with test.cached_session() as again:
        return again is sess, test.evaluate(v), raises(test.assertAllEqual, [1, 3], v.eval())


def case_make_callable():
    x, v = tf.placeholder(tf.float32, []), tf.Variable(0.0)
    sess = start()
    step = sess.make_callable({"total": v.assign_add(x), "twice": [x * 2]}, feed_list=[x])
    return (
        step(1.0),
        step(2.5),
        sess.make_callable(v.value())(),
        sess.make_callable(v.initializer)(),
        sess.run(v),
    )


def case_partial_run_keeps_values_between_calls():
    a, b, count = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, []), tf.Variable(0.0)
    first = a + count.assign_add(1.0)
    second, sess = first * b, start()
    handle = sess.partial_run_setup([first, second], [a, b])
    one = sess.partial_run(handle, first, {a: 4})
    return one, sess.partial_run(handle, second, {b: one * 2}), sess.run(count)


def case_run_options_and_metadata_are_accepted():
    y = tf.placeholder_with_default(2, []) * 4
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE, timeout_in_ms=60000)
    return tf.Session().run(y, options=options, run_metadata=tf.RunMetadata())


def case_a_finalised_graph_runs_but_does_not_grow():
    v = tf.Variable(1)
    bump, sess = v.assign_add(1), start()
    sess.graph.finalize()
    refused = [raises(tf.constant, 1), raises(lambda: v + 1), raises(tf.add_to_collection, "c", 1)]
    v.load(10, sess)
    return sess.graph.finalized, refused, sess.run(bump)


def case_the_graph_grows_after_runs():
    v = tf.Variable(1.0)
    sess = start()
    seen = [sess.run(v.assign_add(float(i))) for i in range(3)]
    late = tf.Variable(5.0)
    seen.append(raises(sess.run, late + v))
    sess.run(late.initializer)
    tf.reset_default_graph()
    return seen, sess.run([late, v])


def case_threads_share_a_session_without_losing_updates():
    counters = [tf.Variable(0, use_resource=kind) for kind in (False, True)]
    bump = tf.group([tf.assign_add(c, 1, use_locking=True) for c in counters])
    sess = start()
    threads = [threading.Thread(target=lambda: [sess.run(bump) for _ in range(50)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return sess.run(counters)


def case_default_graph_and_session_belong_to_a_thread():
    graph, seen = tf.Graph(), []
    with graph.as_default(), tf.Session().as_default():
        thread = threading.Thread(
            target=lambda: seen.extend([tf.get_default_graph() is graph, tf.get_default_session()])
        )
        thread.start()
        thread.join()
    return seen


# Python in the graph


def case_py_func_runs_once_per_run_with_numpy_values():
    calls = []

    def positives(x, label):
        calls.append((type(x).__name__, x.dtype.name, label))
        return x[x > 0], np.int64(len(calls))

    x = tf.placeholder(tf.float32, [None])
    kept, count = tf.py_func(positives, [x * 2, "tag"], [tf.float32, tf.int64])
    outputs, sess = [kept + 1, tf.reduce_sum(kept), count], tf.Session()
    return (
        kept.shape.ndims,
        [sess.run(outputs, {x: v}) for v in ([1, -1, 2], [-1, -1, 3])],
        sess.run(x, {x: [0]}),
        calls,
    )


def case_py_func_errors():
    def failing(error):
        def call():
            raise error

        return tf.py_func(call, [], tf.float32)

    outputs = [
        failing(e) for e in (ValueError(), TypeError(), StopIteration(), NotImplementedError(), KeyError())
    ]
    outputs.append(tf.py_func(lambda: np.float64(1), [], tf.float32))
    sess = tf.Session()
    return [raises(sess.run, t) for t in outputs]


def case_py_func_is_ordered_by_control_dependencies():
    v, log = tf.Variable(0, use_resource=True), []
    last = tf.no_op()
    for _ in range(3):
        with tf.control_dependencies([last]):
            last = tf.py_func(lambda x: log.append(int(x)), [v.assign_add(2)], [])
    sess = start()
    return sess.run(last), sess.run(last), log


def case_py_func_may_call_the_session():
    v = tf.Variable(3.0)
    doubled, sess = (
        v * 2,
        start(config=tf.ConfigProto(inter_op_parallelism_threads=4, use_per_session_threads=True)),
    )
    return sess.run(tf.py_func(lambda x: x + sess.run(doubled), [v + 1], tf.float32) * 10)


# Errors at run time


def case_a_failed_assert_blocks_the_dependent_update():
    x, total = tf.placeholder(tf.float32, [None]), tf.Variable(0.0)
    with tf.control_dependencies([tf.assert_positive(x), tf.assert_equal(tf.size(x), 2)]):
        step = total.assign_add(tf.reduce_sum(x))
    sess = start()
    return [
        sess.run(step, {x: [1, 2]}),
        raises(sess.run, step, {x: [1, -2]}),
        raises(sess.run, step, {x: [1]}),
        sess.run(total),
        sess.run(x * 2, {x: [-1]}),
    ]


def case_check_numerics_blocks_a_training_step():
    w, x = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, [2])
    (grad,) = tf.gradients(tf.reduce_sum(w / x), w)
    step = tf.train.GradientDescentOptimizer(0.5).apply_gradients([(tf.check_numerics(grad, "grad"), w)])
    sess = start()
    errors = [raises(sess.run, step, {x: bad}) for bad in ([0, 1], [np.nan, 1])]
    sess.run(step, {x: [1, 2]})
    return errors, sess.run(w)


def case_gather_out_of_range_blocks_a_training_step():
    table, ids = tf.Variable(tf.ones([3, 2])), tf.placeholder(tf.int32, [None])
    step = tf.train.GradientDescentOptimizer(0.5).minimize(
        tf.reduce_sum(tf.square(tf.nn.embedding_lookup(table, ids)))
    )
    sess = start()
    errors = [raises(sess.run, step, {ids: bad}) for bad in ([0, 3], [-1])]
    return errors, raises(sess.run, tf.gather_nd(table, [ids]), {ids: [1, 2]}), sess.run(table)


def case_shape_faults_at_run_time_are_invalid_argument_errors():
    a, b = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    outputs = [
        a + b,
        tf.matmul(a, b),
        tf.reshape(a, [4]),
        tf.concat([a, b], 0),
        a[5],
        tf.squeeze(a, [0]),
        tf.reduce_sum(a, 2),
        tf.ensure_shape(a, [3, 2]),
    ]
    sess = tf.Session()
    return [raises(sess.run, t, {a: np.ones([2, 3]), b: np.ones([2, 2])}) for t in outputs]


def case_an_op_error_names_the_failing_operation():
    x = tf.placeholder(tf.float32)
    checked = tf.check_numerics(x, "watched value", name="watch")
    try:
        tf.Session().run(checked * 2, {x: np.inf})
    except tf.errors.OpError as error:
        return (
            type(error).__name__,
            error.op is checked.op,
            error.node_def.name,
            int(error.error_code),
            "watched value" in error.message,
        )


# Shapes that depend on data, inside a training step


def case_training_through_boolean_mask():
    w, x = tf.Variable([0.5, -0.5]), tf.placeholder(tf.float32, [None, 2])
    scores = tf.reduce_sum(x * w, 1)
    loss = tf.reduce_mean(tf.square(tf.boolean_mask(scores, scores > 0) - 2))
    return train(loss, [{x: v} for v in ([[1, 0], [0, 1], [3, 1]], [[1, 0], [2, 1], [3, 1]], [[4, 1]])])


def case_training_through_where_indices():
    w, labels = tf.Variable([[1.0, 2.0], [3.0, 4.0]]), tf.placeholder(tf.int32, [2, 2])
    picked = tf.gather_nd(w, tf.where(labels > 0))
    loss = tf.reduce_sum(tf.square(picked)) / tf.cast(tf.maximum(tf.shape(picked)[0], 1), tf.float32)
    return train(loss, [{labels: v} for v in ([[1, 0], [0, 1]], [[0, 0], [0, 0]], [[1, 1], [1, 0]])])


def case_training_through_unique():
    table, ids = tf.Variable([1.0, 2.0, 3.0, 4.0]), tf.placeholder(tf.int64, [None])
    distinct, position = tf.unique(ids)
    rows = tf.gather(table, distinct)
    loss = tf.reduce_mean(tf.square(rows)) + tf.reduce_sum(tf.gather(rows, position))
    return train(loss, [{ids: v} for v in ([3, 1, 3, 3], [0, 1, 2, 3], [2])])


def case_training_through_dynamic_partition():
    gains, x = tf.Variable([1.0, -1.0]), tf.placeholder(tf.float32, [None])
    route = tf.cast(x > 0, tf.int32)
    parts, places = tf.dynamic_partition(x, route, 2), tf.dynamic_partition(tf.range(tf.size(x)), route, 2)
    merged = tf.dynamic_stitch(places, [parts[0] * gains[0], tf.square(parts[1] * gains[1])])
    return train(tf.reduce_mean(tf.square(merged - x / 2)), [{x: v} for v in ([1, -2, 0.5], [1, 1, 1], [-1])])


def case_training_through_a_range_of_a_computed_length():
    w, lengths = tf.Variable([1.0, 1.0, 1.0, 1.0]), tf.placeholder(tf.int32, [None])
    longest = tf.reduce_max(lengths)
    terms = (
        w[:longest] * tf.cast(tf.range(longest) + 1, tf.float32) * tf.sequence_mask(lengths, dtype=tf.float32)
    )
    return train(tf.reduce_mean(tf.square(terms)), [{lengths: v} for v in ([1, 2], [4, 1], [3])])


def case_a_shape_that_depends_on_a_variable():
    size = tf.Variable(1)
    grown = tf.cumsum(tf.ones([size.assign_add(1)]))
    sess = start()
    return [sess.run(grown) for _ in range(3)]
