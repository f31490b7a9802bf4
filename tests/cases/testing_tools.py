"""tf.test: which assertions hold, what the sessions do, and what the decorators run."""

import collections
import os
import random
import sys
import unittest

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.client import device_lib
from tensorflow.python.framework import test_util

REFERENCE = "tf1"
Pair = collections.namedtuple("Pair", "a b")
NAN = float("nan")


def outcome(function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__
    return "holds"


def run_test(method):
    """Runs a function as a test; returns its counts of errors, failures and skips."""
    result = unittest.TestResult()
    type("Case", (tf.test.TestCase,), {"test_it": method})("test_it").run(result)
    return len(result.errors), len(result.failures), len(result.skipped)


def case_equal_and_close():
    test = tf.test.TestCase()
    pairs = {
        "same": ([1, 2], [1.0, 2.0]),
        "near": ([1.0], [1.0000005]),
        "apart": ([1.0], [1.0005]),
        "half": (np.float16([1.0]), [1.0005]),
        "broadcast": ([1, 1], 1),
        "nan": ([NAN], [NAN]),
        "nan_and_number": ([NAN], [1.0]),
        "infinite": (np.inf, np.inf),
        "empty": ([], np.zeros([0, 2])),
        "complex": ([1j], [1.1j]),
    }
    names = "assertAllEqual assertNotAllEqual assertAllClose assertNotAllClose assertAllCloseAccordingToType"
    return {
        row: [outcome(getattr(test, name), *pair) for name in names.split()] for row, pair in pairs.items()
    }


def case_equal_strings():
    stored = np.array([b"a"], object)
    pairs = [
        (stored, [b"a"]),
        (stored, ["a"]),
        ([b"a"], ["a"]),
        (["a"], ["a"]),
        (stored, [b"b"]),
        ("a", b"a"),
    ]
    return [outcome(tf.test.TestCase().assertAllEqual, *pair) for pair in pairs]


def case_close_structures():
    pairs = [
        ({"x": [1.0], "y": {"z": 2}}, {"y": {"z": 2}, "x": [1.0]}),
        ({"x": 1}, {"x": 2}),
        ({"x": 1}, {"y": 1}),
        ({"x": 1}, [1]),
        (Pair(1, [2, 3]), {"a": 1, "b": [2, 3]}),
        ([np.ones(2), np.ones(3)], [[1, 1], [1, 1, 1]]),
        ([np.ones(2), np.ones(3)], [[1, 1], [1, 1, 2]]),
        ([{"x": 1}], [{"x": 1}]),
    ]
    return [outcome(tf.test.TestCase().assertAllClose, *pair) for pair in pairs]


def case_bounds_sets_and_nearness():
    test, values = tf.test.TestCase(), np.array([1, 2, 3])
    ordered = [test.assertAllGreater, test.assertAllGreaterEqual, test.assertAllLess, test.assertAllLessEqual]
    return (
        [[outcome(check, values, bound) for bound in (0, 1, 3, 4)] for check in ordered],
        [
            outcome(test.assertAllInRange, values, 1, 3, *ends)
            for ends in ((False, False), (True, False), (False, True))
        ],
        [outcome(test.assertAllInRange, bad, 0, 1) for bad in ([NAN], [True])],
        [outcome(test.assertAllInSet, values, allowed) for allowed in ({1, 2, 3, 4}, (1, 2))],
        [
            outcome(test.assertNear, *each)
            for each in ((1, 1.5, 0.5), (1, 2, 0.5), (np.inf, np.inf, 0), (NAN, NAN, 1))
        ],
        [
            outcome(test.assertArrayNear, values, other, 0.1)
            for other in ([1, 2, 3.05], [1, 2], values[:, None])
        ],
        [outcome(test.assertNDArrayNear, values, values + 0.1, err) for err in (0.15, 0.2)],
        [outcome(test.assertDTypeEqual, np.float32([1]), dtype) for dtype in (np.float32, np.float64)],
        [outcome(test.assertDeviceEqual, "/cpu:0", other) for other in ("/device:CPU:0", "/gpu:0")],
    )


def case_assertions_evaluate_tensors():
    test, x = tf.test.TestCase(), tf.constant([1.0, 2.0])
    return (
        [
            outcome(check, x, other)
            for check in (test.assertAllEqual, test.assertAllClose)
            for other in ([1, 2], x * 2)
        ],
        outcome(test.assertAllClose, {"x": x}, {"x": [1, 2]}),
        [outcome(test.assertShapeEqual, array, x) for array in (np.ones(2), np.ones(3), [1, 1])],
        test.evaluate({"x": x}),
    )


def case_protos():
    test, node = tf.test.TestCase(), tf.NodeDef(name="a", op="NoOp")
    others = [
        "op: 'NoOp' name: 'a'",
        "name: 'b'",
        tf.NodeDef(name="a", op="NoOp"),
        tf.NodeDef(),
        tf.GraphDef(),
    ]
    return [outcome(test.assertProtoEquals, other, node) for other in others]


def case_graph_defs():
    def graph(*nodes):
        return tf.GraphDef(
            node=[tf.NodeDef(name=name, op="Op", input=inputs, attr=attr) for name, inputs, attr in nodes]
        )

    first, second, one = ("a", [], {}), ("b", ["a", "a:1", "^c", "^d"], {}), tf.AttrValue(i=1)
    others = [
        graph(second, first),
        graph(first, ("b", ["a:0", "a:1", "^d", "^c"], {"_private": one})),
        graph(first, ("b", ["a:1", "a", "^c", "^d"], {})),
        graph(("a", [], {"n": one}), second),
        graph(first),
        graph(first, second, ("c", [], {})),
        "text",
    ]
    return [outcome(tf.test.assert_equal_graph_def, other, graph(first, second)) for other in others]


def case_expected_errors():
    def check(expected, error):
        with tf.test.TestCase().assertRaisesOpError(expected):
            if error:
                raise error

    error = tf.errors.NotFoundError(None, None, "no such thing")
    rows = [
        ("such", error),
        ("other", error),
        (lambda e: e.error_code == 5, error),
        ("such", KeyError("such")),
        ("", None),
    ]
    return [outcome(check, *row) for row in rows]


def case_set_up_seeds_everything():
    tf.constant(1)
    seen = []
    run_test(
        lambda self: seen.extend(
            [random.random(), np.random.rand(), tf.get_default_graph().seed, tf.no_op().name]
        )
    )
    return seen


def case_sessions():
    seen = []

    def method(self):
        with self.cached_session() as cached:
            seen.extend([tf.get_default_session() is cached, tf.constant(1).device])
        with self.test_session(use_gpu=True) as again:
            seen.extend([again is cached, tf.constant(1).device, int(tf.constant(2).eval())])
        with self.session(graph=tf.Graph()) as fresh:
            seen.extend([fresh is cached, tf.get_default_graph() is fresh.graph])
        seen.append(raises(fresh.run, []))
        seen.append(raises(lambda: self.cached_session(graph=tf.Graph()).__enter__()))

    return run_test(method), seen


def case_test_session_is_not_a_test():
    result = unittest.TestResult()
    tf.test.TestCase("test_session").run(result)
    return result.wasSuccessful(), len(result.skipped)


def case_checked_threads():
    def method(target, join):
        def test(self):
            thread = self.checkedThread(target, args=(0,))
            thread.start()
            if join:
                thread.join()

        return test

    return [run_test(method(*row)) for row in ((abs, True), (lambda n: 1 / n, True), (abs, False))]


def case_captured_writes_and_folders():
    test = tf.test.TestCase()
    with open("log", "w") as stream:
        with test.captureWritesToStream(stream) as captured:
            os.write(stream.fileno(), b"inside")
        stream.write("outside")
    with open("log") as stream:
        folders = test.get_temp_dir(), test.get_temp_dir(), tf.test.TestCase().get_temp_dir()
        return captured.contents(), stream.read(), len(set(folders)), os.path.isdir(tf.test.get_temp_dir())


def case_mode_decorators():
    decorators = [
        test_util.run_deprecated_v1,
        test_util.run_v1_only("reason"),
        test_util.run_v2_only,
        test_util.run_in_graph_and_eager_modes,
        test_util.run_in_graph_and_eager_modes(use_gpu=False, reset_test=False),
        test_util.disable_xla("reason"),
        test_util.skip_if(lambda: True),
    ]
    results = []
    for decorator in decorators:
        seen = []
        method = lambda self: seen.append((tf.executing_eagerly(), self.evaluate(tf.constant(2) + 1)))
        results.append((run_test(decorator(method)), seen))
    return results


def case_a_failure_in_either_mode_fails_the_test():
    both = test_util.run_in_graph_and_eager_modes
    return [
        run_test(both(lambda self: self.assertEqual(tf.executing_eagerly(), eager)))
        for eager in (False, True)
    ]


def case_leak_checks():
    kept = []
    methods = [
        lambda self: self.assertIsNotNone(tf.constant(1.0)),
        lambda self: kept.append([tf.constant(1.0)]),
    ]
    decorators = [test_util.assert_no_new_tensors, test_util.assert_no_new_pyobjects_executing_eagerly]
    return [[run_test(decorator(method)) for method in methods] for decorator in decorators]


def case_stubs_are_undone():
    with tf.test.StubOutForTesting() as stubs:
        stubs.Set(sys, "copyright", "stub")
        stubs.SmartSet(Pair, "count", lambda *_: 7)
        inside = sys.copyright, Pair(1, 1).count(1)
    return inside, sys.copyright == "stub", Pair(1, 1).count(1), tf.test.mock.Mock(return_value=1)()


def case_combinations_and_devices():
    combinations = test_util.generate_combinations_with_testcase_name(b=[1, 2.5], a_x="y")
    cpu = device_lib.list_local_devices()[0]
    return (
        [dict(each) for each in combinations],
        cpu.name,
        cpu.device_type,
        test_util.NHWCToNCHW([1, 2, 3, 4]),
    )
