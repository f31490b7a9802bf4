"""What tf.function compiles, where its errors point, and that eager programs free what they drop."""

import gc
import sys
import weakref

import numpy as np
import pytest
import tensorflow as tf
from programs import output, python

from tfcompat.framework import context
from tfcompat.runtime import eager, policy


@pytest.fixture(autouse=True)
def eager_mode(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "auto")
    with context.eager_mode():
        yield


def training_step(w):
    def step(x):
        with tf.GradientTape() as tape:
            h = tf.nn.dropout(tf.tanh(x @ w), rate=0.1)
            loss = tf.reduce_mean(tf.square(h)) if tf.reduce_sum(x) > 0 else tf.reduce_sum(h)
        w.assign_sub(0.1 * tape.gradient(loss, w))
        return loss

    return step


def test_a_steady_call_is_one_compiled_call():
    step, x = tf.function(training_step(tf.Variable(tf.eye(3)))), tf.ones([2, 3])
    losses = [float(step(x)) for _ in range(50)]
    (segment,) = step.get_concrete_function(x).program(1).segments
    assert (segment.compilations, segment.calls, segment.interpreted) == (1, 50, 0)
    assert step.experimental_get_tracing_count() == 1
    assert losses[-1] < losses[0] / 2


def test_an_error_in_rewritten_code_points_at_the_users_line():
    @tf.function
    def lookup(index):
        if index > 0:
            return tf.gather([1.0, 2.0], index)
        return 0.0

    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        lookup(tf.constant(5))
    assert f"built at {__file__}:" in caught.value.message
    assert "return tf.gather([1.0, 2.0], index)" in caught.value.message


def test_a_dropped_variable_tape_and_function_are_freed():
    gc.collect()
    cells = set(eager.store.cells)

    def use_and_drop():
        w = tf.Variable(tf.eye(3))
        step = tf.function(training_step(w))
        with tf.GradientTape(persistent=True) as tape:
            loss = step(tf.ones([2, 3]))
        assert tape.gradient(loss, w) is not None
        return [weakref.ref(x) for x in (w, step, tape, loss, step.get_concrete_function(tf.ones([2, 3])))]

    watchers = use_and_drop()
    gc.collect()
    gc.collect()
    assert [watcher() for watcher in watchers] == [None] * 5
    assert set(eager.store.cells) <= cells


def test_a_method_does_not_keep_its_object_alive():
    class Model:
        def __init__(self):
            self.w = tf.Variable(2.0)

        @tf.function
        def scale(self, x):
            return x * self.w

    model = Model()
    assert float(model.scale(3.0)) == float(Model().scale(3.0)) == 6
    watcher = weakref.ref(model)
    del model
    gc.collect()
    assert watcher() is None


@pytest.mark.parametrize("seed", [None, 1])
def test_eager_steps_leave_nothing_behind(seed):
    tf.set_random_seed(seed)
    step, rng = training_step(tf.Variable(tf.eye(3))), np.random.RandomState(0)

    def blocks_after(count):
        for _ in range(count):
            step(tf.Variable(rng.randn(2, 3), dtype=tf.float32))
        gc.collect()
        return sys.getallocatedblocks()

    try:
        warm = blocks_after(100)
        assert blocks_after(400) - warm < 300
    finally:
        tf.set_random_seed(None)


def test_importing_v2_switches_to_eager_mode_and_compat_v2_does_not():
    code = """
        import tfcompat
        print(tfcompat.compat.v2.executing_eagerly())
        import tfcompat.v2 as tf
        import tfcompat.v2.nn as nn
        print(tf.__version__, nn.relu(-1.0).numpy(), bool(tf.constant(1) == 1), hasattr(tf, "Session"))
        tf.compat.v1.disable_v2_behavior()
        print(tf.compat.v1.Session().run(tf.constant(1) + 1))
    """
    assert output(python("-c", code)).split() == "False 2.22.0 0.0 True False 2".split()


def test_tensors_convert_to_jax_arrays_and_back():
    import jax.numpy as jnp

    array = jnp.sin(jnp.asarray(tf.constant([0.0, 1.0])))
    tensor = tf.convert_to_tensor(array) * array
    assert isinstance(tensor, tf.Tensor) and tensor.dtype == tf.float32
    np.testing.assert_allclose(tensor, np.sin([0.0, 1.0]) ** 2, rtol=1e-6)
