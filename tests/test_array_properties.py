"""Random slices and bands against NumPy, with indices that are constant or fed."""

import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture(params=["always", "never"], autouse=True)
def compile_mode(request, monkeypatch):
    monkeypatch.setattr("tfcompat.runtime.policy.compile_mode", request.param)
    tf.reset_default_graph()


def random_key(rng, shape):
    def bound(size):
        return None if rng.random() < 0.4 else int(rng.integers(-size - 2, size + 3))

    key = []
    for size in shape:
        if rng.random() < 0.2:
            key.append(None)
        if rng.random() < 0.35:
            key.append(int(rng.integers(-size, size)))
        else:
            key.append(slice(bound(size), bound(size), int(rng.choice([1, 1, 2, -1, -2]))))
    return tuple(key[: rng.integers(1, len(key) + 1)])


def test_slices_and_their_gradients_match_numpy():
    rng = np.random.default_rng(0)
    value = rng.normal(size=(3, 4, 5))
    x = tf.placeholder(tf.float64, [None, 4, 5])
    feed, fetches, wanted = {x: value}, [], []

    def fed(item):
        if not isinstance(item, int) or rng.random() < 0.3:
            return item
        index = tf.placeholder(tf.int32, [])
        feed[index] = item
        return index

    for _ in range(30):
        key = random_key(rng, value.shape)
        y = x[tuple(map(fed, key))]
        grad = np.zeros_like(value)
        grad[key] = value[key]
        fetches += [y, *tf.gradients(y, x, y)]
        wanted += [value[key], grad]
    for got, want in zip(tf.Session().run(fetches, feed), wanted):
        np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize("align", ["LEFT_LEFT", "RIGHT_LEFT", "LEFT_RIGHT", "RIGHT_RIGHT"])
def test_a_band_survives_being_stored(align):
    rng = np.random.default_rng(1)
    fetches, wanted, feed = [], [], {}
    for _ in range(4):
        rows, columns = rng.integers(1, 5, 2)
        band = sorted(rng.integers(1 - rows, columns, 2).tolist())
        x = tf.placeholder(tf.float64)
        feed[x] = rng.normal(size=(2, rows, columns))
        stored = tf.raw_ops.MatrixDiagPartV3(input=x, k=band, padding_value=9, align=align)
        sizes = {"num_rows": rows, "num_cols": columns}
        fetches.append(
            tf.raw_ops.MatrixDiagV3(diagonal=stored, k=band, padding_value=0, align=align, **sizes)
        )
        wanted.append(np.tril(np.triu(feed[x], band[0]), band[1]))
    for got, want in zip(tf.Session().run(fetches, feed), wanted):
        np.testing.assert_array_equal(got, want, strict=True)


def test_print_stops_after_first_n(capsys):
    y, session = tf.Print(0, [[[1.5, 2], [3, 4]], "a"], "seen ", first_n=2), tf.Session()
    for _ in range(3):
        session.run(y)
    assert capsys.readouterr().err == "seen [[1.5 2][3...]...][a]\n" * 2


def test_a_failed_py_func_shows_its_own_traceback():
    def divide():
        return 1 / 0

    with pytest.raises(tf.errors.UnknownError, match=r"(?s)ZeroDivisionError.*return 1 / 0"):
        tf.Session().run(tf.py_func(divide, [], tf.float64))


def test_the_gradient_of_a_batched_gather_on_a_later_axis():
    """Not a recorded case, since TensorFlow 1.15 puts this gradient in the wrong places."""
    value, ids = np.arange(12.0).reshape(2, 3, 2), np.array([[1], [0]])
    x = tf.placeholder(tf.float64, [None, 3, 2])
    y = tf.gather(x, ids, axis=2, batch_dims=1)
    got, (grad,) = tf.Session().run([y, tf.gradients(y, x, y)], {x: value})
    np.testing.assert_array_equal(got, np.take_along_axis(value, ids[:, None], 2))
    np.testing.assert_array_equal(grad, value * (np.arange(2) == ids[:, None]))
