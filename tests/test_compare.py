"""tfcompat.compare. The host stands in for a device wherever compiling would show nothing more."""

import html.parser
import inspect
import json

import numpy as np
import pytest
import tensorflow as tf

import tfcompat
from tfcompat.framework import context, registry
from tfcompat.ops.control.values import Leaf
from tfcompat.runtime.executables import Executable
from tfcompat.toolkits.comparing import copies, forms, replay, targets
from tfcompat.toolkits.comparing.measures import Tolerance, measure

HOSTS = ["host", "host:float64"]
DATA = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)


@pytest.fixture(autouse=True)
def session():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


def cancel(x):
    return tf.subtract(x + 1e6, 1e6, name="planted")


CANCEL_LINE = inspect.getsourcelines(cancel)[1] + 1


def verdicts(comparison):
    return {op.name: op.verdict for op in comparison.pairs[0].ops}


def test_the_planted_op_is_named_and_those_after_it_only_inherit():
    x = tf.placeholder(tf.float32, [None, 3])
    hidden = tf.tanh(x, name="before")
    y = tf.exp(
        tf.subtract(tf.square(hidden + 300), tf.square(hidden + 300.001), name="planted"), name="after"
    )
    comparison = tfcompat.compare(y, {x: DATA}, on=["cpu", "cpu:float64"])
    op = comparison.first_divergence
    assert not comparison and (op.type, op.name, op.file) == ("Sub", "planted", __file__)
    assert "300.001" in op.source and f"{__file__}:{op.line}" in str(comparison)
    assert [verdicts(comparison)[name] for name in ("before", "planted", "after")] == [
        "",
        "makes",
        "inherits",
    ]
    assert all(comparison.runs[0].step_seconds(i) > 0 for i in range(2))


@pytest.mark.parametrize("on", [HOSTS, HOSTS[::-1]])
def test_errors_are_those_of_numpy_whichever_target_is_first(on):
    x = tf.placeholder(tf.float32)
    comparison = tfcompat.compare(cancel(x), {x: DATA}, on=on)
    (value,) = comparison.pairs[0].values.values()
    assert value.error.absolute == pytest.approx(
        np.abs(DATA + np.float32(1e6) - np.float32(1e6) - DATA).max()
    )
    assert (comparison.first_divergence.line, comparison.first_divergence.verdict) == (CANCEL_LINE, "makes")
    assert tfcompat.compare(cancel(x), {x: DATA}, on=on, atol=0.1)


def test_an_unstable_op_that_the_compiler_rewrites_away_is_still_named():
    x = tf.placeholder(tf.float32, [2])
    y = tf.log(tf.exp(x, name="planted"))
    comparison = tfcompat.compare(y, {x: [1, 100]}, on="cpu,cpu:float64")
    assert comparison.first_divergence.name == "planted"


def test_a_faulty_device_kernel_is_told_from_an_op_that_amplifies(monkeypatch):
    def set_fault(factor):
        monkeypatch.setattr(
            registry.OPS["Sin"], "kernel", lambda k, x: k.xp.sin(x) * (factor if k.traced else 1)
        )

    x = tf.placeholder(tf.float32)
    set_fault(1.01)
    found = verdicts(tfcompat.compare(tf.abs(tf.sin(x, name="a"), name="b"), {x: DATA}, on="host,cpu"))
    assert found == {"a": "makes", "b": "inherits"}
    set_fault(1.00002)
    found = verdicts(tfcompat.compare(tf.pow(tf.sin(x, name="c"), 40.0, "d"), {x: 1.5}, on="host,cpu"))
    assert found == {"c": "", "d": "amplifies"}


def test_an_error_too_small_for_atol_is_traced_back_when_it_grows():
    x = tf.placeholder(tf.float32)
    lost = tf.subtract(1.0, tf.cos(x), name="planted")
    comparison = tfcompat.compare(tf.reshape(lost, [1]) * 1e8, {x: 1e-4}, on=HOSTS)
    assert comparison.first_divergence.name == "planted"


def planted_in_a_loop(x):
    def body(i, y):
        return i + 1, tf.cond(tf.equal(i, 2), lambda: cancel(y), lambda: tf.sin(y))

    return tf.while_loop(lambda i, _: i < 4, body, (0, x))[1]


def test_inside_a_branch_inside_a_loop():
    x = tf.placeholder(tf.float32, [4, 3])
    op = tfcompat.compare(planted_in_a_loop(x), {x: DATA}, on=HOSTS).first_divergence
    assert (op.line, op.inside) == (CANCEL_LINE, ["loop", "branch"])


def test_inside_an_imported_loop():
    planted_in_a_loop(tf.placeholder(tf.float32, [4, 3], name="x"))
    graph_def = tf.get_default_graph().as_graph_def()
    exits = [node.name for node in graph_def.node if node.op in ("Exit", "While", "StatelessWhile")]
    with tf.Graph().as_default() as graph, tf.Session():
        tf.import_graph_def(graph_def, name="")
        fetches = [t for name in exits for t in graph.get_operation_by_name(name).outputs[:2]]
        assert "planted" in tfcompat.compare(fetches, {"x:0": DATA}, on=HOSTS).first_divergence.name


def test_the_pass_of_a_loop_is_named_and_its_gradient_is_compared():
    x = tf.placeholder(tf.float32, [3])
    y = tf.scan(
        lambda total, offset: tf.subtract(total + offset, offset, name="planted"), np.float32([1, 2, 1e6]), x
    )
    comparison = tfcompat.compare(tf.gradients(y * y, x), {x: DATA[0]}, on=HOSTS)
    assert [(op.type, op.call) for op in comparison.pairs[0].sources] == [("Sub", 3)]
    assert "in a loop, pass 3" in str(comparison)


def stateful_model():
    calls = []

    def noted(value):
        calls.append(value.copy())
        return value * np.float32(len(calls))

    rows = tf.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices(DATA).shuffle(4, 1).repeat())
    queue = tf.FIFOQueue(9, tf.float32, [[]])
    weights = tf.Variable(tf.random_normal([3], seed=1), name="weights")
    noisy = rows.get_next() * weights + tf.random_uniform([3], seed=2)
    loss = tf.reduce_sum(tf.square(noisy + tf.py_func(noted, [noisy], tf.float32)))
    step = [loss, tf.train.MomentumOptimizer(0.01, 0.9).minimize(loss), queue.enqueue(loss)]
    return step, [weights, rows.get_next(), queue.dequeue_many(queue.size())], calls


def test_state_and_effects_end_as_after_plain_runs():
    def history(run):
        with tf.Graph().as_default(), tf.Session() as session:
            step, state, calls = stateful_model()
            session.run(tf.global_variables_initializer())
            ops, last = len(session.graph.get_operations()), run(session, step)
            assert len(session.graph.get_operations()) == ops
            return last, session.run(step), session.run(state), calls

    def compared(session, step):
        comparison = tfcompat.compare(step, session=session, on=[*HOSTS, "host:bfloat16"], steps=3, rtol=1e-4)
        assert [pair.ok for pair in comparison.pairs] == [True, False]
        assert {"weights", "weights/Momentum"} < {name for _, name in comparison.pairs[0].values}
        comparison.to_html()
        return comparison.results

    np.testing.assert_equal(history(compared), history(lambda s, step: [s.run(step) for _ in range(3)][-1]))


def test_targets_share_random_numbers_that_have_no_seed():
    assert tfcompat.compare([tf.random_normal([50]), tf.random_gamma([5], 2.0)], on=HOSTS, steps=2)


def test_error_does_not_hide_behind_a_python_function_or_a_summary(capfd):
    x = tf.placeholder(tf.float32, [])
    assert tfcompat.compare(tf.summary.scalar("stable", tf.exp(x)), {x: 0.3}, on=HOSTS)
    comparison = tfcompat.compare(
        tf.py_func(lambda y: y, [tf.Print(cancel(x), [x], "once")], tf.float32), {x: 0.3}, on=HOSTS
    )
    assert comparison.first_divergence.name == "planted" and "host input" in str(comparison)
    assert capfd.readouterr().err.count("once[") == 1


def test_drift_builds_up_unless_each_step_restarts(session):
    total, x = tf.Variable(1.0), tf.placeholder(tf.float32)
    step, options = tf.assign_add(total, x).op, {"on": HOSTS, "rtol": 1e-6, "atol": 0}
    session.run(total.initializer)
    assert tfcompat.compare(step, [{x: 5e-8}] * 30, restart=True, **options)
    comparison = tfcompat.compare(step, lambda _: {x: 5e-8}, steps=30, **options)
    assert comparison.pairs[0].failed_at in (20, 21) and "--restart" in str(comparison)


def test_what_changes_between_steps_reaches_every_target(session):
    scale, x = tf.Variable(0.0), tf.placeholder(tf.float32)

    def feed(step):
        scale.load(1e6 * step, session)
        return {x: 0.3}

    assert tfcompat.compare(x + scale - scale, feed, on=HOSTS, steps=2).pairs[0].failed_at == 2


def test_a_target_that_raises_or_never_ends_fails_the_comparison_only(monkeypatch):
    x = tf.placeholder(tf.float32, [])
    comparison = tfcompat.compare(tf.check_numerics(tf.exp(x), "big"), {x: 20}, on="host,host:float16")
    assert comparison.results == pytest.approx(np.exp(20)) and comparison.first_divergence.type == "Exp"
    assert "host:float16 raised InvalidArgumentError" in comparison.pairs[0].exception
    monkeypatch.setattr(replay, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(replay, "PATIENCE_FACTOR", 0)
    endless = tf.while_loop(lambda y: y < 260, lambda y: y + 1, [x])
    comparison = tfcompat.compare(endless, {x: 255}, on="host,host:bfloat16")
    assert "DeadlineExceeded" in comparison.pairs[0].exception


def test_a_plain_run_that_fails_raises_as_usual():
    with pytest.raises(tf.errors.InvalidArgumentError, match="feed a value"):
        tfcompat.compare(tf.placeholder(tf.float32) + 1, on=HOSTS)
    assert context.local.watcher is None


@pytest.mark.parametrize(("precision", "bits"), [("bfloat16", 8), ("float16", 11), ("tf32", 11)])
def test_a_precision_rounds_to_its_bits(precision, bits):
    x = tf.placeholder(tf.float32, [1, 2])
    y = tf.matmul(x, tf.eye(2))
    feed = {x: [[1 + 2.0 ** (1 - bits), 1 + 2.0 ** (-1 - bits)]]}
    comparison = tfcompat.compare(y, feed, on=["host", f"cpu:{precision}", f"host:{precision}"])
    assert comparison.ok
    assert [pair.values["fetch", y.name].error.absolute for pair in comparison.pairs] == [
        2.0 ** (-1 - bits)
    ] * 2


def test_on_a_gpu_tf32_asks_the_hardware():
    x = tf.placeholder(tf.float32, [2, 2])
    form = forms.Form(x.graph.body, [tf.matmul(x, x)], [], [x])
    gpu = type("Device", (), {"platform": "gpu"})
    for precision, wanted in (("tf32", "[HIGH, HIGH]"), (None, "[HIGHEST, HIGHEST]")):
        copy = copies.Copy(form, targets.Target("gpu", gpu, False, precision))
        leaf = Leaf((2, 2), np.dtype(np.float32))
        inputs = {copy.fed[0]: leaf}
        executable = Executable(copy.program.segments[0].steps, (), {}, inputs, [leaf], copy.results, {})
        text = executable.lower("cuda").as_text()
        assert wanted in text and "reduce_precision" not in text


def test_an_op_without_the_precision_keeps_its_own_and_is_listed():
    x = tf.placeholder(tf.float32, [1, 2, 2, 3])
    y = tf.nn.fused_batch_norm(x, tf.ones([3]), tf.zeros([3]))[0]
    comparison = tfcompat.compare(tf.gradients(y * x, x), {x: DATA.reshape(1, 2, 2, 3)}, on=HOSTS)
    assert comparison.ok and "FusedBatchNorm" in comparison.notes[0]


def test_what_depends_on_the_type_by_definition_is_no_difference():
    x, data = tf.placeholder(tf.float32), tf.placeholder(tf.string)
    fetches = [tf.decode_raw(data, tf.float32) * 2, tf.unsorted_segment_max(x, [0], 2)]
    assert tfcompat.compare(fetches, {x: [0.5], data: DATA.tobytes()}, on=[*HOSTS, "host:bfloat16"])


def test_a_function_with_its_arguments():
    with context.eager_mode():
        count = tf.compat.v2.Variable(0.0, name="count")

        @tf.function
        def step(x, unstable=False):
            count.assign_add(1.0)
            return {"y": cancel(x) if unstable else x * count}

        comparison = tfcompat.assert_agree(step, [(DATA,), {"x": DATA * 2}], on=HOSTS)
        assert count.numpy() == 2 and np.array_equal(comparison.results["y"], DATA * 4)
        with pytest.raises(AssertionError, match=f"test_compare.py:{CANCEL_LINE}"):
            tfcompat.assert_agree(step, (DATA, True), on=HOSTS)
        with pytest.raises(tf.errors.FailedPreconditionError, match="nothing to compare"):
            tfcompat.compare(tf.exp, (DATA,), on=HOSTS)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"on": ["cpu", "tpu:99"]}, tf.errors.InvalidArgumentError, "'tpu:99' is not.*Present: host, cpu:0"),
        ({"on": ["cpu", "cpu:float8"]}, ValueError, "bfloat16"),
        ({"on": ["cpu"]}, ValueError, "two or more"),
        ({"on": ["cpu", 0]}, TypeError, "string"),
        ({"rtol": -1}, ValueError, "rtol"),
        ({"atol": float("nan")}, ValueError, "atol"),
        ({"steps": 0}, ValueError, "steps"),
        ({"steps": 2, "feed_dict": [{}]}, ValueError, "1 steps"),
        ({"feed_dict": (1,)}, TypeError, "dict"),
        ({"session": "cpu"}, TypeError, "session"),
        ({"against": "absent.zip"}, tf.errors.NotFoundError, "absent.zip"),
        ({"record": "absent/a.zip"}, tf.errors.NotFoundError, "a.zip"),
    ],
)
def test_bad_arguments_are_refused_before_anything_runs(options, error, words):
    calls = []
    with pytest.raises(error, match=words):
        tfcompat.compare(tf.py_func(lambda: calls.append(1), [], []), **options)
    assert not calls


def test_users_text_stays_text_and_the_page_needs_nothing_else(tmp_path):
    hostile = "</title></svg><script>alert(1)</script><img src=x>\x1b[2J&"
    (tmp_path / "<i>é.py").write_text(source := f"y = tf.log(x + 1e6 - 1e6)  # {hostile}\n")
    scope = {"tf": tf, "x": tf.placeholder(tf.float32)}
    exec(compile(source, str(tmp_path / "<i>é.py"), "exec"), scope)
    comparison = tfcompat.compare(scope["y"], {scope["x"]: 0.01}, on=HOSTS)
    tags, text, parser = [], [], html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attrs: tags.extend([tag, *dict(attrs)]),
        text.append,
    )
    comparison.to_html(tmp_path / "page.html")
    parser.feed((tmp_path / "page.html").read_text("utf-8"))
    assert tags.count("svg") == 2 and not {"script", "img", "i", "link", "src", "href"} & set(tags)
    assert hostile.replace("\x1b", "\\x1b") in "".join(text) and "\x1b" not in str(comparison)
    (pair,) = json.loads(comparison.to_json(), parse_constant=pytest.fail)["pairs"]
    assert hostile in pair["first_divergence"]["source"] and pair["values"][0]["error"]["absolute"] == "inf"


@pytest.mark.parametrize("seed", range(20))
def test_measuring_is_symmetric_and_misses_no_change(seed):
    random, tolerance = np.random.default_rng(seed), Tolerance(1e-4, 0)
    a = random.choice([-1, 1], 9) * random.uniform(1, 2, 9) * 10.0 ** random.integers(-20, 20)
    a[random.choice(9, 3, replace=False)] = np.nan, np.inf, -1e30
    assert measure(a, a.copy(), tolerance).share == 0 and measure(a, a * (1 + 5e-5), tolerance).ok
    b, place = a.copy(), random.integers(9)
    b[place] = a[place] * 1.01 if np.isfinite(a[place]) else 0
    assert not measure(a, b, tolerance).ok and measure(a, b, tolerance) == measure(b, a, tolerance)
    assert not measure(a, a[:-1], tolerance).ok
    assert not measure(np.array([2**60 + seed]), np.array([2**60 + seed + 1]), tolerance).ok
