"""tfcompat.register_op."""

import numpy as np
import pytest

import tfcompat as tf
from tfcompat.framework import registry


@pytest.fixture(autouse=True)
def own_registry():
    tf.no_op  # noqa: B018  Registers the usual ops.
    before = set(registry.OPS)
    with tf.Graph().as_default():
        yield
    for name in set(registry.OPS) - before:
        del registry.OPS[name], registry.GRADIENTS[name]


def test_an_imported_graph_runs_and_differentiates_it():
    attrs = {"T": tf.AttrValue(type=tf.float32.as_datatype_enum), "power": tf.AttrValue(f=3)}
    graph_def = tf.GraphDef(node=[tf.NodeDef(name="y", op="Raised", input=["x"], attr=attrs)])
    tf.register_op("Raised", lambda x, *, power: x**power, "x: T -> y: T", "T: floating; power: float = 2")
    x = tf.constant([1.0, 2.0])
    (y,) = tf.import_graph_def(graph_def, {"x": x}, ["y:0"])
    np.testing.assert_allclose(tf.Session().run([y, tf.gradients(y, x)[0]]), [[1, 8], [3, 12]], rtol=1e-6)


def test_several_outputs_a_shape_rule_and_a_static_input():
    cut = tf.register_op(
        "CutAt",
        lambda x, at: (x[: int(at)], x[int(at) :]),
        "x: float32, at: int32 -> head: float32, tail: float32",
        shape=lambda x, at: [[None, x.with_rank(2)[1]]] * 2,
        static=("at",),
    )
    head, tail = cut(np.ones((3, 2), np.float32), 1)
    assert head.shape.as_list() == [None, 2]
    assert [value.shape for value in tf.Session().run([head, tail])] == [(1, 2), (2, 2)]
    with pytest.raises(ValueError, match="rank 2"):
        cut([1.0], 1)


@pytest.mark.parametrize(
    ("name", "function", "arguments", "message"),
    [
        ("Relu", abs, "x: float32 -> y: float32", "already"),
        ("Bad", abs, "x: float32", "Cannot read the signature"),
        ("Bad", abs, "x: T -> y: T", "Cannot read the signature"),
        ("Bad", lambda x, *, beta: x, "x: float32 -> y: float32", "does not declare beta"),
    ],
)
def test_a_bad_registration_is_refused(name, function, arguments, message):
    with pytest.raises(ValueError, match=message):
        tf.register_op(name, function, arguments)
    assert "Bad" not in registry.OPS
