"""Whatever goes wrong with a save or a restore, variables and earlier checkpoints survive."""

import errno
import itertools
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import programs
import pytest
from tfcompat.python.eager import context

import tfcompat as tf
from tfcompat.formats.checkpoints import bundle_writer, table
from tfcompat.training.checkpoints import restoring

DATA = ".data-00000-of-00001"


@pytest.fixture(autouse=True)
def new_graph_and_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tf.Graph().as_default():
        yield


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def checkpoint_of(prefix="run/model", **values):
    with tf.Graph().as_default():
        for name, value in values.items():
            tf.Variable(value, name=name)
        return tf.train.Saver().save(started(), prefix)


def contents(path):
    return {name: tf.train.load_variable(path, name).tolist() for name, _ in tf.train.list_variables(path)}


def flip_last_byte(path):
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


FAULTS = {
    "key": ({"y": [5.0, 6.0]}, tf.errors.NotFoundError),
    "dtype": ({"z": [5, 6]}, tf.errors.InvalidArgumentError),
    "shape": ({"z": [5.0]}, (tf.errors.InvalidArgumentError, ValueError)),
    "checksum": ({"z": [5.0, 6.0]}, tf.errors.DataLossError),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", ["reference", "resource", "sharded", "reshape", "eager"])
@pytest.mark.parametrize("batch_bytes", [4, restoring.BATCH_BYTES])
def test_a_failed_restore_changes_no_variable(fault, kind, batch_bytes, monkeypatch):
    monkeypatch.setattr(restoring, "BATCH_BYTES", batch_bytes)
    last, error = FAULTS[fault]
    path, good = checkpoint_of(a=[7.0], **last), checkpoint_of("good/model", a=[7.0], z=[8.0, 9.0])
    if fault == "checksum":
        flip_last_byte(path + DATA)
    with context.eager_mode() if kind == "eager" else context.graph_mode():
        variables = [tf.Variable([1.0], name="a", use_resource=kind == "resource")]
        with tf.device("/cpu:0"):
            variables.append(tf.Variable([2.0, 3.0], name="z", use_resource=kind == "resource"))
        sess = None if kind == "eager" else started()
        saver = tf.train.Saver(variables, sharded=kind == "sharded", reshape=kind == "reshape")

        def values():
            return [(sess.run(v) if sess else v.numpy()).tolist() for v in variables]

        with pytest.raises(error, match="run/model"):
            saver.restore(sess, path)
        assert values() == [[1.0], [2.0, 3.0]]
        saver.restore(sess, good)
        assert values() == [[7.0], [8.0, 9.0]]


def test_a_failed_object_restore_changes_nothing_now_or_later():
    with context.eager_mode():
        source = tf.train.Checkpoint(
            w=tf.Variable([5.0]), late=tf.Variable(5.0), optimizer=tf.train.AdagradOptimizer(1.0)
        )
        source.optimizer.apply_gradients([(tf.ones([1]), source.w)])
        path = source.save("run/c")
        data = Path(path + DATA).read_bytes()
        slot = source.optimizer.get_slot(source.w, "accumulator").numpy().tobytes()
        Path(path + DATA).write_bytes(data.replace(slot, bytes(4)))
        target = tf.train.Checkpoint(w=tf.Variable([1.0]), optimizer=tf.train.AdagradOptimizer(1.0))
        with pytest.raises(tf.errors.DataLossError):
            target.restore(path)
        target.late = tf.Variable(1.0)
        assert (target.w.numpy(), target.late.numpy(), target.optimizer.variables()) == (1.0, 1.0, [])


def test_restored_values_are_not_shared_with_the_caller():
    variable = tf.Variable([0.0, 0.0], name="a")
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, checkpoint_of(a=[1.0, 2.0]))
        sess.run(variable)[0] = 9
        sess.run(tf.scatter_update(variable, [1], [5.0]))
        assert sess.run(variable).tolist() == [1.0, 5.0]


def test_a_missing_key_lists_the_nearest():
    path = checkpoint_of(
        **{f"other_{n}": 1.0 for n in range(9)}, **{"tower/dense/kernel": 1.0, "dense_1/kernel": 1.0}
    )
    tf.Variable(1.0, name="dense/kernel")
    with pytest.raises(
        tf.errors.NotFoundError, match="Key dense/kernel .*: tower/dense/kernel, dense_1/kernel,"
    ):
        tf.train.Saver().restore(tf.Session(), path)


@pytest.mark.parametrize("ending", [".index", DATA, ".meta"])
def test_one_file_in_place_of_the_prefix_gives_the_prefix(ending):
    path = checkpoint_of(a=1.0) + ending
    tf.Variable(1.0, name="a")
    for load in tf.train.NewCheckpointReader, lambda path: tf.train.Saver().restore(tf.Session(), path):
        with pytest.raises(tf.errors.DataLossError, match="prefix that its files share: 'run/model'"):
            load(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_state_file_edited_on_windows(encoding):
    folder = Path("mes modèles [v2]")
    checkpoint_of(folder / "modèle", a=1.0)
    (folder / "checkpoint").write_bytes('model_checkpoint_path: "modèle"\r\n\r\n'.encode(encoding))
    assert contents(folder) == {"a": 1.0}


def test_a_moved_folder_names_the_checkpoint_beside_the_state_file(tmp_path, caplog):
    checkpoint_of(tmp_path / "run" / "model", a=1.0)
    os.rename("run", "moved")
    assert tf.train.latest_checkpoint("moved") is None
    assert "which is gone" in caplog.text and "'moved/model' is beside" in caplog.text
    with pytest.raises(ValueError, match="which is gone.*'moved/model' is beside"):
        tf.train.list_variables("moved")


class Saving:
    """Two variables on two devices that always hold the same number, so a mix of two saves shows."""

    def __init__(self, sharded):
        self.number = tf.placeholder(tf.float32, [])
        tf.Variable(self.number, name="a")
        with tf.device("/cpu:0"):
            tf.Variable(self.number, name="b")
        self.saver = tf.train.Saver(sharded=sharded, max_to_keep=1)
        self.sess, self.start = tf.Session(), tf.global_variables_initializer()

    def save(self, number, step=None):
        self.sess.run(self.start, {self.number: number})
        return self.saver.save(self.sess, "run/model", step)


def no_links(source, target):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("step", [None, 2])
@pytest.mark.parametrize("links", [True, False])
def test_a_checkpoint_loads_after_every_step_of_a_save(sharded, step, links, monkeypatch):
    saving, copies = Saving(sharded), []
    saving.save(1)

    def noting(change):
        def call(*arguments):
            change(*arguments)
            copies.append(shutil.copytree("run", f"copy_{len(copies)}"))

        return call

    with monkeypatch.context() as patch:
        patch.setattr(os, "link", os.link if links else no_links)
        for name in ("replace", "remove", "link"):
            patch.setattr(os, name, noting(getattr(os, name)))
        path = saving.save(2, step)
    seen = [contents(folder) for folder in copies]
    assert [each for each, _ in itertools.groupby(seen)] == [{"a": 1, "b": 1}, {"a": 2, "b": 2}]
    assert len(os.listdir("run")) == 4 + sharded and tf.train.latest_checkpoint("run") == path


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("step", [None, 2])
def test_a_full_disk_leaves_a_checkpoint_that_loads(sharded, step, monkeypatch):
    saving, real_open = Saving(sharded), open

    def filling(path, mode="r", *arguments, **options):
        file = real_open(path, mode, *arguments, **options)
        if mode[0] in "wx" and next(opened) >= room:
            file.close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    for room in itertools.count():
        opened, before = itertools.count(), saving.save(1)
        with monkeypatch.context() as patch:
            patch.setattr("builtins.open", filling)
            try:
                saving.save(2, step)
                break
            except tf.errors.ResourceExhaustedError as error:
                assert "run/" in error.message and "No space left" in error.message
        assert tf.train.latest_checkpoint("run") == before
        assert contents("run") in [{"a": n, "b": n} for n in ([1] if step or room < 2 else [1, 2])]
        assert not list(Path("run").rglob("*tempstate*"))
    assert room >= 4 and contents("run") == {"a": 2, "b": 2}


SAVING_FOREVER = """
import itertools
import tfcompat as tf

number = tf.placeholder(tf.float32, [])
for name in "ab":
    tf.Variable(tf.fill([50000], number), name=name)
sess, start, saver = tf.Session(), tf.global_variables_initializer(), tf.train.Saver(max_to_keep=1)
for step in itertools.count():
    sess.run(start, {number: step})
    saver.save(sess, "run/model", step // 3)
    if not step:
        print("saved", flush=True)
"""


@pytest.mark.parametrize("delay", [0.01, 0.037, 0.09])
def test_a_killed_process_leaves_a_checkpoint_that_loads(delay):
    environment = os.environ | {"PYTHONPATH": str(programs.ROOT), "TFCOMPAT_COMPILE": "never"}
    with subprocess.Popen(
        [sys.executable, "-c", SAVING_FOREVER], stdout=subprocess.PIPE, env=environment
    ) as child:
        try:
            assert child.stdout.readline().strip() == b"saved"
            time.sleep(delay)
        finally:
            child.kill()
    found = contents("run")
    assert len(set(found["a"] + found["b"])) == 1


def test_reading_weights_does_not_import_jax():
    script = """
    import sys
    import tfcompat as tf
    from tfcompat.python import pywrap_tensorflow

    path = tf.train.latest_checkpoint("run")
    print(tf.train.load_variable("run", "a"), pywrap_tensorflow.NewCheckpointReader(path).get_tensor("a"))
    print(tf.train.list_variables(path), "jax" in sys.modules)
    """
    checkpoint_of(a=3)
    assert programs.output(programs.python("-c", script)) == "3 3\n[('a', [])] False"


@pytest.mark.parametrize("version, ending", [(1, ""), (2, ".index"), (2, DATA)])
def test_damage_is_refused_or_harmless(version, ending):
    tf.get_variable(
        "table", initializer=np.arange(12.0).reshape(6, 2), partitioner=tf.fixed_size_partitioner(2)
    )
    tf.Variable(["one", "three"], name="words")
    path = tf.train.Saver(write_version=version).save(started(), "./model")
    whole, expected, chance, refused = Path(path + ending).read_bytes(), contents(path), random.Random(0), 0
    for _ in range(150):
        at = chance.randrange(len(whole))
        tail = chance.choice(
            [b"", whole[at + 1 :], bytes([whole[at] ^ chance.randrange(1, 256)]) + whole[at + 1 :]]
        )
        Path(path + ending).write_bytes(whole[:at] + tail)
        try:
            assert contents(path) == expected
        except (tf.errors.DataLossError, tf.errors.OutOfRangeError) as error:
            refused += "model" in error.message
    assert refused > 120


@pytest.mark.parametrize(
    "field, value", [("size", 1 << 50), ("offset", -4), ("shard_id", 7), ("dtype", 20), ("shape", 1 << 40)]
)
def test_an_index_that_lies_allocates_nothing(field, value):
    path = checkpoint_of(a=[1.0, 2.0])
    _, entries = bundle_writer.bundle.read_index(path)
    if field == "shape":
        entries[b"a"].shape.dim[0].size, entries[b"a"].size = value, 4 * value
    else:
        setattr(entries[b"a"], field, value)
    bundle_writer._write_index(path + ".index", entries, 1)
    with pytest.raises(
        (tf.errors.DataLossError, tf.errors.OutOfRangeError, tf.errors.UnimplementedError), match="run/model"
    ):
        contents(path)


@pytest.mark.parametrize("seed", range(6))
def test_any_partitioning_restores_into_any_other(seed):
    chance = np.random.RandomState(seed)
    value = chance.randint(-99, 99, chance.randint(3, 90, 3)).astype(np.int32)

    def variable():
        partitioner = tf.fixed_size_partitioner(chance.randint(1, 4), chance.randint(3))
        return tf.get_variable(
            "v",
            value.shape,
            tf.int32,
            lambda shape, dtype, partition_info: tf.zeros(shape, dtype),
            partitioner=partitioner,
        )

    with tf.Graph().as_default(), tf.Session() as sess:
        for part in variable():
            info = part._save_slice_info
            part.load(value[tuple(slice(at, at + n) for at, n in zip(info.var_offset, info.var_shape))])
        path = tf.train.Saver(write_version=1 + seed % 2).save(sess, "./model")
    with tf.Session() as sess:
        target = variable()
        tf.train.Saver().restore(sess, path)
        np.testing.assert_array_equal(sess.run(target.as_tensor()), value)


def test_snappy_blocks():
    literal, short_copy, long_copy = b"\x08abc", b"\x0d\x03", b"\x06\x0a\x00"
    assert bytes(table._unsnappy(memoryview(b"\x0c" + literal + short_copy + long_copy))) == b"abcabcabcaab"


def test_inspect_checkpoint_as_a_command():
    tool = "-m", "tensorflow.python.tools.inspect_checkpoint", "--file_name", checkpoint_of(a=[1, 2])
    assert programs.output(programs.run(*tool)).startswith("a (DT_INT32) [2]")
