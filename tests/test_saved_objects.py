"""Saved objects under faults and refusals."""

import collections
import os
import random
from pathlib import Path

import numpy as np
import pytest

import tfcompat as tf1
from tfcompat.framework import context, protos
from tfcompat.pipelines import structured_values as structures
from tfcompat.training.saved_model.objects import staging

tf = tf1.compat.v2
Point = collections.namedtuple("Point", "x y")


@pytest.fixture(autouse=True)
def eagerly():
    with context.eager_mode():
        yield


def scaler(factor):
    model = tf.Module()
    model.factor = tf.Variable(factor)
    model.scale = tf.function(lambda x: x * model.factor, input_signature=[tf.TensorSpec([])])
    return model


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_one_function_with_known_inputs_is_served(tmp_path):
    tf.saved_model.save(scaler(3.0), tmp_path)
    assert tf.saved_model.contains_saved_model(tmp_path)
    served = tf.saved_model.load(tmp_path, tags=["serve"]).signatures["serving_default"]
    assert served(x=tf.constant(2.0))["output_0"].numpy() == 6


def test_two_loads_share_no_state(tmp_path):
    model = scaler(3.0)
    model.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    model.add = tf.function(
        lambda k: [model.table.insert(k, k), model.table.size()][1], [tf.TensorSpec([], tf.int64)]
    )
    tf.saved_model.save(model, tmp_path)
    first, second = tf.saved_model.load(tmp_path), tf.saved_model.load(tmp_path)
    first.factor.assign(5.0)
    assert [x.numpy() for x in (first.add(1), first.add(2), second.add(3), second.scale(1.0))] == [1, 2, 1, 3]


def test_a_function_that_was_trained_saves_and_draws_anew(tmp_path):
    model = scaler(3.0)
    model.noise = tf.function(lambda: tf.random.uniform([8]), [])
    model.optimizer = tf1.train.AdamOptimizer(0.5)
    model.optimizer.minimize(lambda: model.scale(2.0))
    tf.saved_model.save(model, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    assert loaded.scale(2.0).numpy() == pytest.approx(5.0)
    assert not np.array_equal(loaded.noise(), loaded.noise())


def test_a_session_can_load_an_object(tmp_path):
    tf.saved_model.save(scaler(3.0), tmp_path)
    with context.graph_mode(), tf1.Graph().as_default(), tf1.Session() as sess:
        loaded = tf1.saved_model.load_v2(tmp_path)
        y = loaded.scale(tf1.constant(2.0))
        sess.run(tf1.global_variables_initializer())
        assert sess.run([y, *tf1.gradients(y, loaded.factor)]) == [6, 2]


def test_a_loaded_custom_gradient_is_refused_not_replaced(tmp_path):
    model = tf.Module()
    model.f = tf.function(
        lambda x: tf.custom_gradient(lambda x: (x * 2, lambda g: -g))(x), [tf.TensorSpec([])]
    )
    tf.saved_model.save(model, tmp_path)
    loaded, x = tf.saved_model.load(tmp_path), tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = loaded.f(x)
    assert y.numpy() == 2
    with pytest.raises(LookupError):
        tape.gradient(y, x)


def untracked():
    model, stray = tf.Module(), tf.Variable(1.0)
    model.f = tf.function(lambda: stray + 1, [])
    return model


def with_a_lost_asset():
    model = scaler(9.0)
    model.words = tf.saved_model.Asset("no such file.txt")
    return model


@pytest.mark.parametrize(
    ("make", "error"),
    [(untracked, AssertionError), (with_a_lost_asset, tf.errors.NotFoundError), (object, ValueError)],
)
def test_a_refused_save_changes_nothing(tmp_path, make, error):
    tf.saved_model.save(scaler(3.0), tmp_path / "old")
    before = files_in(tmp_path)
    for name in ("old", "new"):
        with pytest.raises(error):
            tf.saved_model.save(make(), tmp_path / name)
    assert files_in(tmp_path) == before
    assert os.listdir(tmp_path) == ["old"]


@pytest.mark.parametrize("failing", range(6))
def test_a_fault_while_moving_files_keeps_the_earlier_model(tmp_path, monkeypatch, failing):
    tf.saved_model.save(scaler(3.0), tmp_path)
    before, replace, moves = files_in(tmp_path), os.replace, iter(range(99))

    def flaky(source, destination):
        if isinstance(source, Path) and next(moves) == failing:
            raise OSError(28, "No space left on device")
        replace(source, destination)

    monkeypatch.setattr(staging.os, "replace", flaky)
    with pytest.raises(tf.errors.OpError):
        tf.saved_model.save(scaler(9.0), tmp_path)
    assert files_in(tmp_path) == before


def test_an_asset_cannot_leave_its_folder(tmp_path):
    model, graph_file = tf.Module(), tmp_path / "saved_model.pb"
    model.source = tf.saved_model.Asset(Path(__file__))
    tf.saved_model.save(model, tmp_path)
    proto = protos.SavedModel.FromString(graph_file.read_bytes())
    proto.meta_graphs[0].asset_file_def[0].filename = "../saved_model.pb"
    graph_file.write_bytes(proto.SerializeToString())
    with pytest.raises(tf.errors.InvalidArgumentError, match="outside"):
        tf.saved_model.load(tmp_path)


def test_damaged_files_give_clear_errors(tmp_path):
    tf.saved_model.save(scaler(3.0), tmp_path)
    chance, originals = random.Random(1), sorted(files_in(tmp_path).items())
    for _ in range(150):
        path, original = chance.choice(originals)
        at = chance.randrange(len(original))
        rest = bytes([original[at] ^ 1 << chance.randrange(8)]) + original[at + 1 :]
        path.write_bytes(original[:at] + chance.choice([b"", rest, rest, rest]))
        try:
            loaded = tf.saved_model.load(tmp_path)
            values = [x.numpy() for x in vars(loaded).values() if isinstance(x, tf.Variable)]
        except (ValueError, OSError, NotImplementedError, tf.errors.OpError) as error:
            assert str(tmp_path) in str(error)
        else:
            assert values in ([3.0], [])  # The graph file has no checksum, so it may lose an object.
        path.write_bytes(original)


def test_options_are_honoured_or_refused(tmp_path):
    model = scaler(3.0)
    options = tf.saved_model.SaveOptions(function_aliases={"scale": model.scale}, extra_tags=["gpu"])
    tf.saved_model.save(model, tmp_path, options=options)
    options = tf.saved_model.LoadOptions(experimental_load_function_aliases=True)
    (trace,) = tf.saved_model.load(tmp_path, ["serve", "gpu"], options).function_aliases["scale"]
    assert trace(tf.constant(2.0)).numpy() == 6
    with pytest.raises(ValueError, match="tags"):
        tf.saved_model.load(tmp_path, ["train"])
    with pytest.raises(NotImplementedError, match="save_debug_info"):
        tf.saved_model.SaveOptions(save_debug_info=True)


def test_structures_survive_encoding():
    chance = random.Random(2)
    leaves = [None, True, -7, 0.5, "é", tf.int8, tf.TensorSpec([None, 2], tf.string, "x")]

    def nested(depth):
        if not depth:
            return chance.choice(leaves)
        items = [nested(chance.randrange(depth)) for _ in range(chance.randrange(3))]
        return chance.choice([items, tuple(items), dict(zip("ab", items)), Point(items, nested(0))])

    for value in [nested(4) for _ in range(100)]:
        assert repr(structures.decode_proto(structures.encode_structure(value))) == repr(value)
    assert not structures.can_encode([object()])
