"""Graphs survive being written and read, and damaged ones are refused."""

import gzip
import json
import pathlib
import random

import casekit
import graph_programs
import numpy as np
import pytest
from google.protobuf.message import DecodeError

import tfcompat as tf
from tfcompat.runtime import policy

FUNCTIONS = pathlib.Path(casekit.DATA) / "functions"
RECORDED = sorted(path.stem for path in FUNCTIONS.glob("*.json"))


@pytest.fixture(autouse=True)
def new_graph(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "never")
    with tf.Graph().as_default():
        yield


def assert_close(found, expected):
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=2e-5, atol=2e-5)


def exported(name):
    with tf.Graph().as_default(), tf.Session() as sess:
        graph_programs.build(name)
        meta = tf.MetaGraphDef.FromString(tf.train.export_meta_graph().SerializeToString())
        sess.run("init")
        return meta, graph_programs.trained(sess)


@pytest.mark.parametrize("name", graph_programs.PROGRAMS)
def test_training_goes_on_after_two_round_trips(name):
    meta, expected = exported(name)
    with tf.Graph().as_default():
        tf.train.import_meta_graph(meta, import_scope="a")
        again = tf.train.export_meta_graph(strip_default_attrs=True)
    tf.train.import_meta_graph(again, import_scope="b")
    with tf.Session() as sess:
        sess.run("b/a/init")
        assert_close(graph_programs.trained(sess, "b/a/"), expected)


@pytest.mark.parametrize("name", ["cond_and_loop", "dynamic_rnn", "case_and_function"])
def test_an_imported_graph_can_be_differentiated_anew(name):
    meta, expected = exported(name)
    tf.train.import_meta_graph(meta)
    loss, feeds = (
        tf.get_default_graph().get_tensor_by_name("loss:0"),
        {"x:0": graph_programs.FEED, "label:0": 0.25},
    )
    step = tf.train.MomentumOptimizer(0.05, 0.5, name="again").minimize(loss)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        assert_close([sess.run([loss, step], feeds)[0] for _ in range(3)], expected[1:])


def test_an_imported_loop_and_its_gradient_still_compile_whole(monkeypatch):
    meta, expected = exported("dynamic_rnn")
    monkeypatch.setattr(policy, "compile_mode", "always")
    tf.train.import_meta_graph(meta)
    with tf.Session() as sess:
        sess.run("init")
        assert_close(graph_programs.trained(sess), expected)
        report = str(tf.explain(sess, "train", {"x:0": graph_programs.FEED, "label:0": 0.25}))
    assert "host" not in report, report


@pytest.mark.parametrize("name", sorted(set(graph_programs.PROGRAMS) - {"variable_changed_in_bodies"}))
def test_a_frozen_graph_needs_no_variables(name):
    with tf.Graph().as_default(), tf.Session() as sess:
        graph_programs.build(name)
        sess.run("init")
        expected = sess.run("y:0", {"x:0": graph_programs.FEED})
        frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y"])
    assert not [kind for kind in tf.contrib.util.ops_used_by_graph_def(frozen) if "Var" in kind]
    tf.import_graph_def(frozen, name="")
    assert_close([tf.Session().run("y:0", {"x:0": graph_programs.FEED})], [expected])


def test_a_variable_that_a_body_changes_is_not_frozen():
    graph_programs.build("variable_changed_in_bodies")
    with tf.Session() as sess, pytest.raises(ValueError, match="Cannot freeze"):
        sess.run("init")
        tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y"])


def recorded(name):
    meta = tf.MetaGraphDef.FromString(gzip.decompress((FUNCTIONS / f"{name}.meta.gz").read_bytes()))
    tf.train.import_meta_graph(meta)
    data = json.loads((FUNCTIONS / f"{name}.json").read_text())
    return {"x:0": data["x"]}, data["y dx dw"]


@pytest.mark.parametrize("mode", ["never", "always"])
@pytest.mark.parametrize("name", RECORDED)
def test_tensorflows_functions_and_their_gradients(name, mode, monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", mode)
    feeds, expected = recorded(name)
    with tf.Session() as sess:
        sess.run("init")
        assert_close(sess.run(["y:0", "dx:0", "dw:0"], feeds), expected)


@pytest.mark.parametrize("name", RECORDED)
def test_our_gradients_of_tensorflows_functions(name):
    feeds, expected = recorded(name)
    x, y = map(tf.get_default_graph().get_tensor_by_name, ["x:0", "y:0"])
    fetches = [y, *map(tf.convert_to_tensor, tf.gradients(y, [x, tf.trainable_variables()[0]]))]
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.import_graph_def(x.graph.as_graph_def(), name="")
        sess.run("init")
        assert_close(sess.run([tensor.name for tensor in fetches], feeds), expected)


@pytest.mark.parametrize("name", ["branches_1", "branches_2", "loop_1", "loop_2"])
def test_freezing_tensorflows_functions(name):
    feeds, expected = recorded(name)
    with tf.Session() as sess:
        sess.run("init")
        frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y"])
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.import_graph_def(frozen, name="")
        assert_close([sess.run("y:0", feeds)], expected[:1])


def test_a_python_function_is_kept_only_in_its_process():
    with tf.Graph().as_default() as source:
        tf.py_func(lambda: np.float32(3), [], tf.float32, name="three")
    graph_def = source.as_graph_def()
    assert tf.Session().run(tf.import_graph_def(graph_def, return_elements=["three:0"])) == [3]
    graph_def.node[0].attr["_tfcompat_process"].s = b"another"
    with pytest.raises(tf.errors.InvalidArgumentError, match="does not hold Python functions"):
        tf.Session().run(tf.import_graph_def(graph_def, return_elements=["three:0"]))


def test_a_custom_gradient_is_not_silently_lost():
    with tf.Graph().as_default() as source:
        tf.identity(
            tf.custom_gradient(lambda a: (a * 2, lambda grad: -grad))(tf.constant(1.0, name="x")), "y"
        )
    x, y = tf.import_graph_def(source.as_graph_def(), return_elements=["x:0", "y:0"])
    assert tf.Session().run(y) == 2
    with pytest.raises(LookupError, match="CustomGradient"):
        tf.gradients(y, x)


def test_a_generator_fails_only_when_it_is_needed():
    with tf.Graph().as_default() as source:
        rows = tf.data.Dataset.from_generator(lambda: iter([1.0]), tf.float32)
        tf.multiply(tf.identity(rows.make_one_shot_iterator().get_next(), "x"), 2, "y")
    tf.import_graph_def(source.as_graph_def(), name="")
    assert tf.Session().run("y:0", {"x:0": 4}) == 8
    with pytest.raises(tf.errors.InvalidArgumentError, match="PyGeneratorDataset"):
        tf.Session().run("y:0")


def test_a_functions_own_graph_takes_what_it_captures_as_placeholders():
    outer = tf.constant(2.0, name="outer")
    function = tf.function(lambda a: tf.multiply(a, outer, "y")).get_concrete_function(tf.TensorSpec([]))
    nodes = {node.name: node for node in function.graph.as_graph_def().node}
    assert [nodes[name].op for name in nodes["y"].input] == ["Placeholder", "Placeholder"]


def test_unknown_ops_are_named_at_once():
    graph_def = tf.GraphDef(node=[{"name": "a", "op": "Swizzle"}, {"name": "b", "op": "Frobnicate"}])
    with pytest.raises(
        tf.errors.NotFoundError, match=r"(?s)'Frobnicate', 'Swizzle'.*register_op.*test_graph_defs"
    ):
        tf.import_graph_def(graph_def)


def test_a_recursive_function_is_refused():
    function = {"signature": {"name": "again"}, "node_def": [{"name": "call", "op": "again"}]}
    with pytest.raises(NotImplementedError, match="recursive"):
        tf.import_graph_def(
            tf.GraphDef(node=[{"name": "a", "op": "again"}], library={"function": [function]})
        )


def damage(graph_def, rng):
    nodes = [*graph_def.node, *[node for f in graph_def.library.function for node in f.node_def]]
    node = rng.choice([node for node in nodes if node.op in ("While", "If")] if rng.random() < 0.4 else nodes)
    how, key = rng.randrange(6), rng.choice(sorted(node.attr) or ["T"])
    if how == 0 and node.input:
        del node.input[rng.randrange(len(node.input))]
    elif how == 1:
        node.input.insert(0, rng.choice(nodes).name + rng.choice(["", ":7", ":x:y"]))
    elif how == 2:
        node.attr.pop(key, None)
    elif how == 3:
        node.attr[key].i = rng.choice([-1, 0, 3, 1 << 40])
    elif how == 4:
        node.op = rng.choice(nodes).op
    else:
        data = bytearray(graph_def.SerializeToString(deterministic=True))
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        graph_def.ParseFromString(bytes(data))


def test_a_damaged_graph_is_refused_and_leaves_no_trace():
    meta, _ = exported("cond_and_loop")
    refused = 0
    for seed in range(80):
        graph_def = tf.GraphDef.FromString(meta.graph_def.SerializeToString(deterministic=True))
        with tf.Graph().as_default() as graph:
            mine = tf.zeros([1, 2, 3])
            try:
                damage(graph_def, random.Random(seed))
                tf.import_graph_def(graph_def, {"x:0": mine})
            except (ValueError, tf.errors.NotFoundError, DecodeError):
                refused += 1
                assert (graph.get_operations(), mine.consumers()) == ([mine.op], [])
                assert graph.unique_name("import") == "import"
    assert refused > 40
