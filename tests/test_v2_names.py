"""Functions of TensorFlow 2 that it has no CPU kernel for, so that nothing could be recorded, and faults."""

import numpy as np
import pytest

import tfcompat as tf
from tfcompat.framework import context
from tfcompat.pipelines.datasets.dataset import DatasetV2


@pytest.fixture(autouse=True)
def eager():
    with context.eager_mode():
        yield


@pytest.mark.parametrize("seed", range(6))
def test_transforms_over_any_axes_agree_with_numpy(seed):
    random = np.random.RandomState(seed)
    x = random.normal(size=random.randint(2, 6, 3))
    axes = random.permutation(3)[: random.randint(1, 4)].tolist()
    lengths = random.randint(2, 7, len(axes)).tolist() if seed % 2 else None
    norm = [None, "ortho", "forward"][seed % 3]
    for name in ("fftn", "ifftn", "rfftn", "irfftn"):
        given = x if name == "rfftn" else x + 1j * x[::-1]
        got = getattr(tf.signal, f"{name}d")(given, lengths, axes, norm)
        np.testing.assert_allclose(got, getattr(np.fft, name)(given, lengths, axes, norm), atol=1e-12)


def test_backprop_functions_give_the_gradients_of_a_convolution():
    random, options = np.random.RandomState(0), {"strides": [1, 2, 1, 1], "padding": "VALID"}
    x, w, dy = (tf.constant(random.rand(*s), tf.float32) for s in ([1, 4, 4, 2], [2, 2, 2, 3], [1, 2, 3, 3]))
    with tf.GradientTape() as tape:
        tape.watch([x, w])
        y = tf.nn.conv2d(x, w, **options)
    functions = tf.conv2d_backprop_input_v2, tf.conv2d_backprop_filter_v2
    for function, wanted in zip(functions, tape.gradient(y, [x, w], dy), strict=True):
        np.testing.assert_allclose(function(x, w, dy, **options), wanted, rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_an_unseeded_shuffle_resumes_where_it_was_saved(seed, tmp_path):
    def start():
        return iter(DatasetV2.range(9).shuffle(5).repeat(3).batch(2))

    first, second = start(), start()
    for _ in range(np.random.RandomState(seed).randint(14)):
        next(first)
    path = tf.train.Checkpoint(data=first).save(str(tmp_path / "step"))
    tf.train.Checkpoint(data=second).restore(path).assert_consumed()
    assert [x.numpy().tolist() for x in second] == [x.numpy().tolist() for x in first]


def test_a_failed_save_leaves_the_earlier_dataset(tmp_path):
    folder = tmp_path / "data [1]"
    DatasetV2.range(3).save(folder)
    with pytest.raises(tf.errors.InvalidArgumentError):
        DatasetV2.range(3).map(lambda i: tf.gather([1, 2], i)).save(folder)
    assert list(DatasetV2.load(folder).as_numpy_iterator()) == [0, 1, 2]


@pytest.mark.parametrize("name", ["*.snapshot", "snapshot.metadata"])
@pytest.mark.parametrize("kept", [0, 5, 30])
def test_a_truncated_saved_dataset_is_refused(name, kept, tmp_path):
    DatasetV2.range(3).save(tmp_path)
    (path,) = tmp_path.rglob(name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises((tf.errors.DataLossError, tf.errors.FailedPreconditionError)):
        list(DatasetV2.load(tmp_path))
