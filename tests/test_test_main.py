"""`tf.test.main`, and the parts of tf.test that TensorFlow cannot be asked about."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import output, run, write
from tensorflow.python.framework import test_util

from tfcompat.framework.context import eager_mode

PROGRAM = """
    import tensorflow as tf

    tf.flags.DEFINE_integer("answer", 0, "")

    class Sums(tf.test.TestCase):
        def testRight(self):
            self.assertAllEqual(tf.constant(3), tf.flags.FLAGS.answer)

        def testWrong(self):
            self.assertAllEqual(tf.constant([1, 2]), [1, 3])

    class Speed(tf.test.Benchmark):
        def benchmarkConstant(self):
            self.run_op_benchmark(tf.Session(), tf.constant(1), min_iters=3)

        def benchmarkOther(self):
            raise SystemExit("not chosen")

    tf.test.main()
"""


def test_main_runs_tests_or_benchmarks(tmp_path):
    write(tmp_path, {"sums.py": PROGRAM})
    assert run("sums.py", "--answer=3", "Sums.testRight", cwd=tmp_path).returncode == 0
    ended = run("sums.py", "--answer=3", cwd=tmp_path)
    assert ended.returncode == 1
    assert "FAILED (failures=1, skipped=1)" in ended.stderr and "[1]: 2 against 3" in ended.stderr
    report = output(run("sums.py", "--benchmarks=Constant", cwd=tmp_path))
    assert "name: 'Speed.benchmarkConstant'" in report and "iters: 3" in report


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(-0.1, 0.1))), st.floats(0, 0.1), st.floats(0, 0.1))
def test_all_close_follows_its_formula(pairs, rtol, atol):
    b, noise = np.reshape(pairs, [-1, 2]).T
    a = b + noise
    test = tf.test.TestCase()
    check = test.assertAllClose if np.all(abs(a - b) <= atol + rtol * abs(b)) else test.assertNotAllClose
    check({"x": [a, (1,)]}, {"x": [b, (1,)]}, rtol=rtol, atol=atol)


def test_a_tensor_in_a_cycle_is_garbage():
    @test_util.assert_no_garbage_created
    def make(cyclic):
        with tf.Graph().as_default(), eager_mode():
            box = [tf.constant(1.0)]
            box.append(box if cyclic else None)

    make(cyclic=False)
    with pytest.raises(AssertionError, match="1 tensors in reference cycles"):
        make(cyclic=True)
