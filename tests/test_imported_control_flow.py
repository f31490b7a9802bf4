"""Switch, Merge, Enter and Exit, as TensorFlow 1.15 wrote them: the values, and that they compile whole."""

import gzip
import json
import pathlib
import random

import casekit
import jax
import numpy as np
import pytest
from tensorflow.python.ops import control_flow_ops

import tfcompat as tf
from tfcompat.runtime import policy, pruning

FRAMES = pathlib.Path(casekit.DATA) / "frames"
RECORDED = sorted(path.stem for path in FRAMES.glob("*.json"))
NEED_THE_HOST = {"growing_array", "predicate_that_the_run_changes"}
SEEDS = 20


@pytest.fixture
def sess(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "never")
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


def graph_def_of(name):
    return tf.GraphDef.FromString(gzip.decompress((FRAMES / f"{name}.pb.gz").read_bytes()))


def load(name, sess):
    tf.import_graph_def(graph_def_of(name), name="")
    recorded = json.loads((FRAMES / f"{name}.json").read_text())
    sess.run(recorded["init"])
    return recorded["runs"]


def assert_close(found, expected):
    for one, other in zip(found, expected, strict=True):
        if other is not None:
            np.testing.assert_allclose(one, other, rtol=2e-5, atol=2e-5)


def kinds(sess, fetches, feeds):
    return [segment.kind for segment in tf.explain(sess, fetches, feeds).segments]


@pytest.mark.parametrize("mode", ["never", "always", "as frames"])
@pytest.mark.parametrize("name", RECORDED)
def test_tensorflows_values(name, mode, sess, monkeypatch):
    runs = load(name, sess)
    before = sess.graph.as_graph_def()
    if mode == "as frames":
        monkeypatch.setattr(pruning, "rewrite", lambda *_: None)
    else:
        monkeypatch.setattr(policy, "compile_mode", mode)
    for run in runs:
        assert_close(sess.run(run["fetches"], run["feeds"]), run["values"])
        if mode == "always" and name not in NEED_THE_HOST:
            (segment,) = tf.explain(sess, run["fetches"], run["feeds"]).segments
            assert segment.kind == "compiled" and segment.calls and not segment.interpreted
    assert sess.graph.as_graph_def() == before


def test_a_fed_flag_leaves_no_conditional(sess, monkeypatch):
    run = load("frozen_network", sess)[2]
    monkeypatch.setattr(policy, "compile_mode", "always")
    sess.run(run["fetches"], run["feeds"])
    text = tf.explain(sess, run["fetches"], run["feeds"]).segments[0].lower("cpu").as_text()
    assert "convolution" in text and "stablehlo.case" not in text


@pytest.mark.parametrize("mode", ["never", "always"])
def test_a_guarded_assert_names_the_graphs_own_op(mode, sess, monkeypatch):
    load("computed_predicates", sess)
    monkeypatch.setattr(policy, "compile_mode", mode)
    with pytest.raises(tf.errors.InvalidArgumentError, match="too large") as raised:
        sess.run("checked:0", {"x:0": [1, 1, 200]})
    assert raised.value.op is sess.graph.get_operation_by_name("assert_less/Assert/AssertGuard/Assert")


@pytest.mark.parametrize("mode", ["never", "always"])
def test_an_index_is_written_once(mode, sess, monkeypatch):
    load("chosen_indices", sess)
    monkeypatch.setattr(policy, "compile_mode", mode)
    for indices, message in (([2, 0, 2], "index 2 .* already been written"), ([0, 1, 3], "3")):
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            sess.run("y:0", {"indices:0": indices})


def test_a_tensor_inside_a_branch_can_be_fetched_only_when_it_is_taken(sess):
    load("computed_predicates", sess)
    assert sess.run("cond/cond/mul:0", {"x:0": [1, 1, 3]}).tolist() == [2, 2, 6]
    with pytest.raises(tf.errors.InvalidArgumentError, match="not taken"):
        sess.run("cond/cond/mul:0", {"x:0": [1, -1, 3]})


def test_two_imports_keep_their_loops_apart(sess):
    graph_def, x = graph_def_of("functional_loops"), tf.placeholder(tf.float32, [None, 3])
    run = json.loads((FRAMES / "functional_loops.json").read_text())["runs"][0]
    first, second = (tf.import_graph_def(graph_def, {"x:0": x}, run["fetches"][:1])[0] for _ in range(2))
    assert_close([sess.run(first + second, {x: run["feeds"]["x:0"]}) / 2], run["values"][:1])
    assert kinds(sess, first + second, {x: None}) == ["compiled"]


def test_our_gradient_of_imported_conditionals_compiles(sess, monkeypatch):
    run = load("frozen_network", sess)[2]
    x, y = map(sess.graph.get_tensor_by_name, ["x:0", "y:0"])
    (gradient,) = tf.gradients(tf.square(y), x)
    found = sess.run(gradient, run["feeds"])
    assert kinds(sess, gradient, run["feeds"]) == ["compiled"]
    monkeypatch.setattr(pruning, "rewrite", lambda *_: None)
    assert np.abs(found).max() > 0.01
    assert_close([found], [tf.Session().run(gradient, run["feeds"])])


def test_to_jax_of_a_frozen_rnn(sess):
    run = load("lstm", sess)[0]
    x, lengths, y = map(sess.graph.get_tensor_by_name, ["x:0", "lengths:0", "y:0"])
    f, state = tf.to_jax(y, [x, lengths])
    given = np.float32(run["feeds"]["x:0"]), np.int32(run["feeds"]["lengths:0"])
    assert_close([jax.jit(f)(state, *given)[0]], run["values"][:1])
    gradient = jax.grad(lambda x: f(state, x, given[1])[0].sum())(given[0])
    assert (np.abs(gradient).sum(2) > 0).sum(1).tolist() == run["feeds"]["lengths:0"]


def test_to_jax_of_a_frozen_network_with_a_traced_flag(sess):
    runs = load("frozen_network", sess)
    x, training, y = map(sess.graph.get_tensor_by_name, ["x:0", "training:0", "y:0"])
    f, state = tf.to_jax(y, [x, training])
    for run in runs[1:]:
        found, _ = jax.jit(f)(state, np.float32(run["feeds"]["x:0"]), run["feeds"]["training:0"])
        assert_close([found], run["values"])


def test_compare_replays_a_python_function_beside_imported_loops(sess):
    run, calls = load("lstm", sess)[0], []
    y = tf.py_func(lambda y: calls.append(1) or y, [sess.graph.get_tensor_by_name("y:0")], tf.float32)
    assert tf.compare(y * 2, run["feeds"], on=["cpu:float64", "cpu:float32"]).ok and len(calls) == 1


def outcome(graph, init, fetches, feeds):
    """The values of two runs and then of all variables, or that a run failed."""
    with tf.Session(graph=graph) as sess:
        sess.run(init)
        try:
            results = [sess.run(fetches, feeds) for _ in range(2)]
        except tf.errors.OpError:
            return None
        variables = [op.outputs[0] for op in graph.get_operations() if op.type == "VariableV2"]
        return tf.nest.flatten([results, sess.run(variables)])


def assert_as_interpreted(monkeypatch, *run):
    found = outcome(*run)
    with monkeypatch.context() as patch:
        patch.setattr(pruning, "rewrite", lambda *_: None)
        expected = outcome(*run)
    assert (found is None) == (expected is None)
    assert_close(found or [], expected or [])


def random_switches(rng):
    """Hand-made control flow, with updates that no edge orders against the reads."""
    x, variables = tf.placeholder(tf.float32, [3], "x"), [tf.Variable(1.0), tf.Variable(-2.0)]

    def operation(a, b, predicates):
        how, variable = rng.randrange(5 if len(predicates) > 1 else 3), rng.choice(variables)
        if how == 0:
            return tf.sin(a) - b
        if how < 3:
            return a * variable if how == 1 else tf.assign_add(variable, tf.sin(a)) + b
        chosen, *others = rng.sample(predicates, len(predicates))
        predicate = rng.choice([chosen, chosen, b > 0])
        sides = zip(*[control_flow_ops.switch(value, predicate) for value in (a, b)], strict=True)
        return control_flow_ops.merge(rng.sample([expression(list(side), others) for side in sides], 2))[0]

    def expression(values, predicates):
        for _ in range(rng.randint(1, 3)):
            values.append(operation(rng.choice(values), rng.choice(values), predicates))
        return values[-1] + rng.choice(values)

    shared = [x[0] > 0, x[1] > 0, tf.placeholder_with_default(True, [])]
    return [expression([x[2], x[1]], shared) for _ in range(2)]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_switches_keep_the_interpreters_order(seed, sess, monkeypatch):
    rng = random.Random(seed)
    fetches, init = random_switches(rng), tf.global_variables_initializer()
    feeds = {"x:0": [rng.uniform(-1, 1) for _ in range(3)]}
    assert kinds(sess, fetches, feeds) == ["compiled"]
    monkeypatch.setattr(policy, "compile_mode", "never" if seed % 10 else "always")
    assert_as_interpreted(monkeypatch, sess.graph, init, fetches, feeds)


@pytest.mark.parametrize("name", ["computed_predicates", "functional_loops", "gradient_of_a_loop_in_a_cond"])
def test_any_node_can_be_fetched_as_before(name, sess, monkeypatch):
    run, rng = load(name, sess)[0], random.Random(0)
    init = json.loads((FRAMES / f"{name}.json").read_text())["init"]
    ops = [op for op in sess.graph.get_operations() if op.name != "init" and op.type != "Assign"]
    for op in rng.sample(ops, SEEDS):
        values = [t for t in op.outputs if t.dtype.is_floating or t.dtype.is_integer]
        assert_as_interpreted(monkeypatch, sess.graph, init, rng.choice([op, *values]), run["feeds"])
