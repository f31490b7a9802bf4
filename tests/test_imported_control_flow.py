"""Switch, Merge, Enter and Exit, as TensorFlow 1.15 wrote them: the values, and that they compile whole."""

import gzip
import json
import pathlib

import casekit
import jax
import numpy as np
import pytest

import tfcompat as tf
from tfcompat.runtime import policy, pruning

FRAMES = pathlib.Path(casekit.DATA) / "frames"
RECORDED = sorted(path.stem for path in FRAMES.glob("*.json"))
NEED_THE_HOST = {"growing_array"}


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
