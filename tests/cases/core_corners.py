"""Small things that real programs lean on."""

import unittest

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python import pywrap_tensorflow
from tensorflow.python.ops import control_flow_util

REFERENCE = "tf1"


def case_numpy_inputs_take_the_default_dtype_of_the_op():
    x, order = np.ones((1, 2, 2, 3)), np.array([1, 0], np.int64)
    z = x + 0j
    tensors = [
        tf.nn.max_pool(x, 1, 1, "SAME"),
        tf.nn.leaky_relu(x),
        tf.raw_ops.LeakyRelu(features=x),
        tf.signal.fft(z),
        tf.complex(x, x),
        tf.real(z),
        tf.imag(z),
        tf.angle(z),
        tf.conj(z),
        tf.abs(z),
        tf.math.nextafter(x, x),
        tf.image.rgb_to_hsv(x),
        tf.image.adjust_hue(x, 0.1),
        tf.invert_permutation(order),
        tf.unravel_index(order, order + 1),
        tf.broadcast_dynamic_shape(order, order),
        tf.range(order[0]),
        tf.range(np.float64(2)),
    ]
    return [tensor.dtype.name for tensor in tensors]


def case_a_collection_of_mixed_numbers_is_left_out():
    for key, values in {"mixed": [1, 3.5], "ints": [1, 2], "floats": [3.5, 1]}.items():
        for value in values:
            tf.add_to_collection(key, value)
    written = tf.train.export_meta_graph().collection_def
    return {key: list(c.int64_list.value) + list(c.float_list.value) for key, c in written.items()}


def case_where_an_op_stands_in_control_flow():
    seen = []

    def note(x):
        op, here = (x + 1).op, tf.get_default_graph()._get_control_flow_context()
        is_looping = control_flow_util.GetContainingWhileContext(here) is not None
        seen.append([control_flow_util.IsInWhileLoop(op), control_flow_util.IsInCond(op), is_looping])
        return op.outputs[0]

    x = note(tf.constant(0))
    tf.cond(x > 0, lambda: note(x), lambda: x)
    tf.while_loop(lambda i: i < 3, lambda i: tf.cond(i > 0, lambda: note(i), lambda: i) + note(i), [x])
    return seen, control_flow_util.GraphOrParentsInXlaContext(tf.get_default_graph())


def summary(**values):
    return tf.Summary(value=[tf.Summary.Value(tag=tag, simple_value=x) for tag, x in values.items()])


def case_events_written_by_hand_are_read_back():
    testing = tf.contrib.testing
    before = testing.latest_event_file("."), list(testing.latest_events("."))
    writer = pywrap_tensorflow.EventsWriter(b"./events")
    for step in (1, 3, 2):
        writer.WriteEvent(tf.Event(step=step, summary=summary(loss=step / 2, other=0)))
    writer.Flush()
    is_named = writer.FileName().decode() == testing.latest_event_file(".")
    writer.Close()
    events = testing.latest_summaries(".")
    testing.assert_summary(["loss", "other"], {"loss": 0.501}, events[0].summary)
    return [
        before,
        is_named,
        testing.simple_values_from_events(events, ["loss", "absent"]),
        raises(testing.assert_summary, ["loss"], {}, events[0].summary),
        raises(testing.assert_summary, ["loss", "other"], {"loss": 1}, events[0].summary),
        raises(writer.WriteEvent, "text"),
    ]


def case_a_fake_summary_writer():
    fake = tf.contrib.testing.FakeSummaryWriter
    fake.install()
    try:
        writer, twice = tf.summary.FileWriterCache.get("logs"), raises(fake.install)
    finally:
        fake.uninstall()
        tf.summary.FileWriterCache.clear()
    writer.add_summary(summary(loss=0.5).SerializeToString(), 3)
    writer.assert_summaries(unittest.TestCase(), "logs", expected_summaries={3: {"loss": 0.5}})
    wrong = raises(writer.assert_summaries, unittest.TestCase(), expected_summaries={3: {"loss": 1.0}})
    return twice, wrong, list(writer.summaries), raises(writer.add_graph, None, -1), raises(fake.uninstall)
