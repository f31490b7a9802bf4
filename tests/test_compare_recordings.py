"""A run is recorded in one place and compared in another."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfcompat
from tfcompat.runtime import policy
from tfcompat.toolkits.comparing import recordings

VERSION_1 = Path(__file__).parent / "data" / "recording_v1.zip"


def compare(offset=0.0, steps=2, activation=tf.tanh, **options):
    """Nothing is seeded, so two calls share no weight, constant, feed or random number."""
    random = np.random.default_rng()
    with tf.Graph().as_default(), tf.Session() as session:
        x, words = tf.placeholder(tf.float32, [3]), tf.placeholder(tf.string)
        weights = tf.Variable(tf.random_normal([3]), name="weights")
        rows = tf.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices(random.random((9, 3), "f")))
        y = activation(x * weights + rows.get_next() + tf.random_uniform([3]) + random.random(3, "f"))
        y = tf.subtract(y + offset, offset, name="planted")
        session.run(weights.initializer)
        fetches = [y, tf.assign_add(weights, y), tf.strings.upper(words)]
        feeds = [{x: random.random(3), words: [b"a\xff", b""]} for _ in range(steps)]
        return tfcompat.compare(fetches, feeds, **options)


@pytest.fixture(autouse=True)
def plain_runs_are_interpreted(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "never")


@pytest.fixture
def path(tmp_path):
    assert compare(on="host", record=tmp_path / "é run.zip").ok
    return tmp_path / "é run.zip"


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    with zipfile.ZipFile(new := path.with_name("changed.zip"), "w", compression) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return new


def test_the_recording_supplies_every_input(path):
    exact, wide = compare(on="host,host:float64", against=path).pairs
    assert len(exact.values) == 4 and all(value.error.absolute == 0 for value in exact.values.values())
    assert wide.ok and wide.values["variable", "weights"].error.absolute > 0
    assert "<svg" in compare(on="host", against=path).to_html()
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_file_of_version_1_opens_and_the_op_is_named():
    assert compare(on="host", against=VERSION_1).first_divergence.name == "planted"


def test_past_the_size_limit_only_first_steps_keep_their_ops(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MOST_BYTES_OF_OPS", 1)
    compare(on="host", record=tmp_path / "a.zip")
    assert [name for name in zipfile.ZipFile(tmp_path / "a.zip").namelist() if "ops" in name] == [
        "ops-1.json",
        "ops-1.bin",
    ]
    assert compare(on="host", against=tmp_path / "a.zip")


@pytest.mark.parametrize("change", [{"steps": 1}, {"steps": 3}, {"activation": tf.sigmoid}])
def test_another_program_is_refused(path, change):
    with pytest.raises(tf.errors.FailedPreconditionError, match="not made by this program"):
        compare(on="host", against=path, **change)


def test_a_failed_run_leaves_the_earlier_recording(path):
    before = path.read_bytes()
    with pytest.raises(tf.errors.OutOfRangeError):
        compare(on="host", record=path, steps=10)
    assert path.read_bytes() == before and len(list(path.parent.iterdir())) == 1


def test_a_later_version_and_compression_are_refused_by_name(path):
    def bump(members):
        members["manifest.json"] = members["manifest.json"].replace(b'"version": 1', b'"version": 2')

    with pytest.raises(tf.errors.UnimplementedError, match="version 2"):
        compare(on="host", against=rewritten(path, bump))
    with pytest.raises(tf.errors.DataLossError, match="compression"):
        compare(on="host", against=rewritten(path, len, zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize("seed", range(24))
def test_damaged_bytes_are_refused_or_harmless(path, seed):
    random, data = np.random.default_rng(seed), bytearray(path.read_bytes())
    place = random.integers(len(data))
    data[place:] = b"" if seed % 3 == 0 else bytes([data[place] ^ 1 << seed % 8]) + data[place + 1 :]
    path.write_bytes(data)
    try:
        assert compare(on="host", against=path, rtol=0, atol=0).ok
    except tf.errors.DataLossError as error:
        assert path.name in error.message


@pytest.mark.parametrize("seed", range(48))
def test_a_wrong_field_behind_good_checksums_gives_no_python_error(path, seed):
    random = np.random.default_rng(seed)

    def spoil(members):
        name = random.choice(["manifest.json", "step-1.json", "step-1.json", "step-2.json", "ops-2.json"])
        holder, key = (root := [json.loads(members[name])]), 0
        while (
            isinstance(item := holder[key], dict | list)
            and item
            and (holder is root or random.random() < 0.75)
        ):
            holder, key = (
                item,
                list(item if isinstance(item, dict) else range(len(item)))[random.integers(len(item))],
            )
        holder[key] = [None, -1, 10**15, "object", [], [10**12], {}, {"$": "opaque"}][random.integers(8)]
        members[name] = json.dumps(root[0])

    try:
        comparison = compare(on="host", against=rewritten(path, spoil))
    except (
        tf.errors.DataLossError,
        tf.errors.FailedPreconditionError,
        tf.errors.UnimplementedError,
    ) as error:
        assert "changed.zip" in error.message
    else:
        assert comparison.steps == 2 and "<svg" in comparison.to_html()
