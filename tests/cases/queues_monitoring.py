"""Monitored sessions, hooks, the Supervisor, and the loops and providers of slim and contrib.training."""

import glob
import logging
import os
import threading

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def descent():
    loss = tf.square(tf.get_variable("w", initializer=4.0) - 1.0)
    tf.summary.scalar("loss", loss)
    return loss, tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_or_create_global_step())


def drain(fetches, **options):
    seen = []
    with tf.train.MonitoredTrainingSession(**options) as sess:
        while not sess.should_stop():
            seen.append(sess.run(fetches))
    return seen


def events(folder):
    tf.summary.FileWriterCache.clear()
    return [e for path in sorted(glob.glob(folder + "/*tfevents*")) for e in tf.train.summary_iterator(path)]


def outline(folder):
    kinds = [(e.WhichOneof("what"), e) for e in events(folder)]
    return [(kind, e.step, e.session_log.status, [v.tag for v in e.summary.value]) for kind, e in kinds]


def case_what_a_training_session_writes():
    hooks = [tf.train.StopAtStepHook(5), tf.train.ProfilerHook(2, output_dir="traces")]
    periods = {"save_checkpoint_steps": 3, "save_summaries_steps": 2, "log_step_count_steps": 2}
    drain(descent()[1], checkpoint_dir="run", hooks=hooks, **periods)
    files = [sorted(n for n in os.listdir(folder) if "tfevents" not in n) for folder in ("run", "traces")]
    return outline("run"), files


def case_an_aborted_run_starts_again_from_the_checkpoint():
    train, step, seen = descent()[1], tf.train.get_global_step(), []

    class Abort(tf.train.SessionRunHook):
        def after_run(self, context, values):
            seen.append(int(context.session.run(step)))
            if seen == [1, 2, 3]:
                raise tf.errors.AbortedError(None, None, "gone")

    drain(train, checkpoint_dir="run", save_checkpoint_steps=2, hooks=[Abort(), tf.train.StopAtStepHook(4)])
    return seen, len(outline("run")) > 0


def case_a_failure_in_a_runner_reaches_the_loop():
    batch = tf.train.batch([tf.string_to_number("bad")], 1)
    return raises(drain, batch), tf.get_default_graph().finalized


def case_step_functions_feeds_and_closing():
    x = tf.placeholder(tf.int32, [])
    double, hook = 2 * x, tf.train.FeedFnHook(lambda: {x: 4})
    with tf.train.MonitoredSession(hooks=[hook]) as sess:
        seen = [
            sess.run_step_fn(lambda step_context: step_context.run_with_hooks(double)),
            sess.run_step_fn(lambda step_context: step_context.session.run(double, {x: 1})),
            raises(sess.run_step_fn, lambda wrong: None),
            raises(sess.run, double, {x: 1}),
            type(sess._sess._sess._sess._sess).__name__,
        ]
        sess.run_step_fn(lambda step_context: step_context.request_stop())
    return seen, sess.should_stop(), raises(sess.close)


def case_logged_lines():
    lines, logger = [], tf.get_logger()
    handler, level = logging.Handler(), logger.level
    handler.emit = lambda record: lines.append(record.getMessage().split(" (")[0])
    tf.constant([1e-7, 2.5], name="small")
    hooks = [tf.train.LoggingTensorHook({"b": "small", "a": tf.constant(3)}, 2, at_end=True)]
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        drain(descent()[1], hooks=hooks + [tf.train.StopAtStepHook(3)])
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    return [line for line in lines if line.startswith("a = ")]


def case_coordinator_and_looper():
    coord, calls, stuck = tf.train.Coordinator(), [], threading.Event()

    def work(limit):
        calls.append(1)
        if len(calls) == limit:
            raise KeyError("first")

    tf.train.LooperThread.loop(coord, 0.001, work, [3])
    seen = [
        raises(coord.join),
        len(calls),
        coord.joined,
        raises(coord.request_stop, (ValueError, ValueError(), None)),
    ]
    coord.clear_stop()
    late = threading.Thread(target=stuck.wait)
    late.start()
    coord.request_stop(tf.errors.OutOfRangeError(None, None, "the end"))
    seen += [raises(coord.join, [late], 0.01), coord.join([late], 0.01, ignore_live_threads=True)]
    stuck.set()
    return seen


def case_supervisor_events_and_session_manager():
    loss, train = descent()
    supervisor = tf.train.Supervisor(logdir="run", save_summaries_secs=0, save_model_secs=0)
    with supervisor.managed_session() as sess:
        sess.run(train)
        supervisor.summary_computed(sess, sess.run(supervisor.summary_op))
        supervisor.saver.save(sess, supervisor.save_path)
        raise tf.errors.OutOfRangeError(None, None, "the end")
    manager = tf.train.SessionManager(ready_op=supervisor.ready_op)
    sess, restored = manager.recover_session("", supervisor.saver, "run")
    failures = raises(manager.prepare_session, ""), raises(manager.wait_for_session, "", max_wait_secs=0)
    return (
        outline("run"),
        restored,
        sess.run(loss),
        manager.recover_session("", supervisor.saver, "no")[1],
        failures,
    )


def case_contrib_training_then_evaluation():
    training, slim = tf.contrib.training, tf.contrib.slim
    loss = tf.square(tf.get_variable("w", initializer=4.0) - 1.0)
    step = training.create_train_op(loss, tf.train.GradientDescentOptimizer(0.1))
    last = training.train(step, "run", hooks=[tf.train.StopAtStepHook(3)])
    path, seen = tf.train.latest_checkpoint("run"), [last]
    for evaluate in (
        lambda ops, total: training.evaluate_once(
            path, eval_ops=ops, final_ops=total, hooks=[training.StopAfterNEvalsHook(2)]
        ),
        lambda ops, total: slim.evaluation.evaluate_once(
            "", path, "once", 3, eval_op={"a": ops}, final_op=total
        ),
        lambda ops, total: slim.evaluation.evaluation_loop(
            "", "run", "loop", 4, eval_op=[ops], final_op=total, eval_interval_secs=0, timeout=0
        ),
    ):
        with tf.Graph().as_default():
            total = tf.Variable(0.0, collections=[tf.GraphKeys.LOCAL_VARIABLES])
            tf.summary.scalar("total", total)
            seen.append(evaluate(total.assign_add(tf.get_variable("w", [])), total))
    return seen, [
        (e.step, v.simple_value) for f in ("once", "loop") for e in events(f) for v in e.summary.value
    ]


def case_slim_trains_until_the_input_ends():
    slim = tf.contrib.slim
    x = tf.train.input_producer([1.0, 2.0, 3.0], num_epochs=1, shuffle=False).dequeue()
    loss = tf.square(
        tf.get_variable("w", initializer=4.0) - slim.prefetch_queue.prefetch_queue([x]).dequeue()
    )
    step = slim.learning.create_train_op(loss, tf.train.GradientDescentOptimizer(0.1))
    refused = [
        raises(slim.learning.train, step, None, **o) for o in ({"number_of_steps": 0}, {"summary_op": x})
    ]
    last = slim.learning.train(
        step, "run", save_summaries_secs=0, save_interval_secs=0, trace_every_n_steps=2
    )
    return refused, last, tf.train.latest_checkpoint("run"), len(glob.glob("run/tf_trace-*.json"))


def case_buckets_by_length():
    n = tf.train.input_producer([1, 5, 2, 3, 2, 4, 1], num_epochs=1, shuffle=False).dequeue()
    batch = tf.contrib.training.bucket_by_sequence_length(
        n, {"x": tf.fill([n], n)}, [3, 2], [3], dynamic_pad=True, allow_smaller_final_batch=True
    )
    return sorted((lengths.tolist(), rows["x"][0].tolist()) for lengths, rows in drain(batch)), batch[1]["x"][
        0
    ].shape.as_list()


def case_slim_provider_and_handlers():
    slim, pixels = tf.contrib.slim, np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    encodings = {b"png": tf.Session().run(tf.image.encode_png(pixels)), b"raw": pixels.tobytes()}
    with tf.io.TFRecordWriter("part-0") as writer:
        for form in sorted(encodings):
            message = tf.train.Example()
            held = message.features.feature
            held["image/encoded"].bytes_list.value.append(encodings[form])
            held["image/format"].bytes_list.value.append(form)
            held["indices"].int64_list.value.extend([1, 2])
            held["values"].float_list.value.extend([0.5, 1.5])
            writer.write(message.SerializeToString())
    features = {key: tf.FixedLenFeature([], tf.string) for key in ("image/encoded", "image/format")}
    features.update(
        indices=tf.VarLenFeature(tf.int64),
        values=tf.VarLenFeature(tf.float32),
        none=tf.VarLenFeature(tf.float32),
    )
    kinds = slim.tfexample_decoder
    handlers = {
        "image": kinds.Image(shape=[2, 2, 3]),
        "boxes": kinds.BoundingBox(["values"] * 4),
        "shaped": kinds.Tensor("values", shape_keys="indices"),
        "spread": kinds.SparseTensor(shape=[4], densify=True, default_value=-1),
        "backup": kinds.BackupHandler(kinds.Tensor("none"), kinds.Tensor("values")),
    }
    dataset = slim.dataset.Dataset(
        "part-*", tf.TFRecordReader, kinds.TFExampleDecoder(features, handlers), 2, {}
    )
    provider = slim.dataset_data_provider.DatasetDataProvider(dataset, shuffle=False, num_epochs=1)
    return drain(provider.get(sorted(provider.list_items()))), raises(provider.get, ["other"])
