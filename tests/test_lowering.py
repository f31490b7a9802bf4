"""Every device kernel lowers for CUDA and TPU. That takes no such hardware, and compiles nothing."""

import jax
import numpy as np
import op_samples
import pytest
import tensorflow as tf

import tfcompat
from tfcompat.framework import context, registry
from tfcompat.runtime import placement, policy
from tfcompat.runtime.executables import Executable, every_step
from tfcompat.runtime.lowering import tracing_scope
from tfcompat.runtime.plans import plan_steps

PLATFORMS = ("cuda", "tpu")
REGISTERED_BY_TESTS = ("test_", "cases_", "tfcompat.builders.custom_ops")
SAMPLES = op_samples.read_table()


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def lower(executables):
    """As one function, which spares most of the cost of each."""
    specs = [[jax.ShapeDtypeStruct(*leaf) for leaf in each.arguments] for each in executables]
    with tracing_scope():
        traced = jax.jit(lambda given: [e.function(*xs) for e, xs in zip(executables, given)]).trace(specs)
        for platform in PLATFORMS:
            assert "func.func public @main" in traced.lower(lowering_platforms=(platform,)).as_text()


@pytest.mark.parametrize("letter", sorted({sample["op"][0] for sample in SAMPLES}))
def test_single_ops_lower(letter):
    samples = [sample for sample in SAMPLES if sample["op"].startswith(letter)]
    executables = [op_samples.traced(sample) for sample in samples]
    try:
        lower(executables)
    except Exception:
        for sample, executable in zip(samples, executables):
            print(sample)
            lower([executable])
        raise


def composite_program():
    """The ops that need a body, a list or an object as an attr, which a row of the table cannot hold."""
    x, index = tf.placeholder(tf.float32, [4, 2]), tf.placeholder(tf.int32, [])
    rows = tf.TensorArray(tf.float32, 4, clear_after_read=False).unstack(x).write(0, x[1])
    spread = tf.TensorArray(tf.float32, 4).scatter([3, 2, 1, 0], x)
    halves = tf.TensorArray(tf.float32, 2).split(x, [2, 2])
    with context.eager_mode():
        captured = tf.compat.v2.Variable([1.0, 2.0])
    scratch = tf.raw_ops.TemporaryVariable(shape=[4, 2], dtype=tf.float32, var_name="scratch")
    state = [tf.get_variable("v", [2]), tf.raw_ops.Variable(shape=[2], dtype=tf.float32), captured.handle]
    parts = [
        rows.read(index),
        rows.gather([0, 2]),
        rows.stack(),
        spread.stack(),
        halves.concat(),
        tf.cond(index > 0, lambda: x * x, lambda: -x),
        tf.switch_case(index, [lambda: x, lambda: tf.exp(x), lambda: x + 1]),
        tf.scan(lambda total, row: tf.tanh(total * row), x),
        tf.function(lambda y: y * y, autograph=False)(x),
        tf.raw_ops.GRUBlockCell(
            x=x, h_prev=x, w_ru=tf.ones([4, 4]), w_c=tf.ones([4, 2]), b_ru=x[:, 0], b_c=x[0]
        )[3],
    ]
    results = [
        *tf.gradients(parts, x),
        tf.raw_ops.TensorListLength(input_handle=rows.flow),
        tf.raw_ops.DestroyTemporaryVariable(ref=tf.assign(scratch, x), var_name="scratch"),
        state[0] + state[1] + tf.raw_ops.ReadVariableOp(resource=state[2], dtype=tf.float32),
    ]
    steps = plan_steps(x.graph.body, parts + results, (), {x, index}).steps
    keys = [("", "v"), ("", "Variable"), captured.handle.value.key]
    kinds = dict.fromkeys(keys, ((2,), np.dtype(np.float32))) | {scratch.op.op_def.cell(scratch.op): None}
    leaves = []
    inputs = {t: op_samples.split(np.ones(t.shape, t.dtype.as_numpy_dtype), leaves) for t in (x, index)}
    return steps, Executable(steps, (), {}, inputs, leaves, parts + results, kinds)


def test_ops_with_bodies_and_lists_lower_and_no_device_op_is_left_out():
    steps, executable = composite_program()
    lower([executable])
    covered = {sample["op"] for sample in SAMPLES} | {step.op.type for step in every_step(steps)}
    ours = {
        name
        for name, op in registry.OPS.items()
        if op.on != "host" and not getattr(op.kernel, "__module__", "").startswith(REGISTERED_BY_TESTS)
    }
    assert not ours - covered, "add these ops to the table; see tests/op_samples.py"


def test_an_op_with_no_lowering_for_the_platform_runs_on_the_host(monkeypatch):
    from jax.extend.core import Primitive

    elsewhere = Primitive("only_elsewhere")
    elsewhere.def_abstract_eval(lambda x: x)
    monkeypatch.setattr(
        registry.OPS["Cos"], "kernel", lambda k, x: elsewhere.bind(x) if k.traced else np.cos(x)
    )
    x, total = tf.placeholder(tf.float32, [2]), tf.Variable([0.0, 0.0])
    _, looped = tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.cos(y) * 2), (0, x))
    step = tf.assign_add(total, tf.cos(tf.exp(x), name="lacking") * 3 + looped)
    feed = {x: np.float32([0, 1])}
    with tf.Session() as session, placement.running_on(jax.devices("cpu")[0]):
        session.run(total.initializer)
        got = session.run(step, feed)
        plan = tfcompat.explain(session, step, feed)
    assert got == pytest.approx(np.cos(np.exp([0, 1])) * 3 + np.cos(np.cos([0, 1]) * 2) * 2, rel=1e-5)
    assert "Cos 'lacking'" in str(plan) and "JAX cannot lower it for cpu" in str(plan)
    compiled = {op.type for segment in plan.segments if segment.calls for op in segment.ops}
    assert {"Exp", "AssignAdd"} <= compiled and "Cos" not in compiled


def test_an_op_with_no_numpy_kernel_either_goes_to_the_cpu(monkeypatch):
    from jax.extend.core import Primitive
    from jax.interpreters import mlir

    def rule(_, x):  # With no accelerator here, the default device plays one.
        if jax.config.jax_default_device is None:
            raise NotImplementedError("no rule for this platform")
        return [x]

    cpu_only = Primitive("cpu_only")
    cpu_only.def_abstract_eval(lambda x: x)
    mlir.register_lowering(cpu_only, rule)
    monkeypatch.setattr(policy, "compile_mode", "always")
    monkeypatch.setattr(registry.OPS["Cos"], "on", "jax")
    monkeypatch.setattr(registry.OPS["Cos"], "kernel", lambda k, x: cpu_only.bind(k.xp.cos(x)))
    x = tf.placeholder(tf.float32, [2])
    assert tf.Session().run(tf.cos(x + 1) * 2, {x: [0, 1]}) == pytest.approx(np.cos([1, 2]) * 2)
