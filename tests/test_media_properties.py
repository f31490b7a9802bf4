"""Properties of strings, tables, CTC and image files on seeded random inputs."""

import itertools
import struct

import numpy as np
import pytest

import tfcompat as tf
from tfcompat.formats import images
from tfcompat.formats.images import jpeg, png


def run(fetches):
    return tf.Session().run(fetches)


@pytest.fixture(autouse=True)
def new_graph():
    with tf.Graph().as_default():
        yield


def test_base64_round_trip():
    rng = np.random.default_rng(0)
    data = [rng.bytes(n) + b"\0" for n in range(20)]
    assert run(tf.decode_base64(tf.encode_base64(data))).tolist() == data


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_png_round_trip(depth, dtype):
    pixels = np.random.default_rng(depth).integers(0, np.iinfo(dtype).max, (5, 7, depth), dtype)
    np.testing.assert_array_equal(png.decode(png.encode(pixels), wide=dtype == np.uint16), pixels)


@pytest.mark.parametrize("codec", [png, jpeg])
def test_a_damaged_file_decodes_or_is_refused(codec):
    rng, refused = np.random.default_rng(0), 0
    data = codec.encode(rng.integers(0, 255, (9, 9, 3), np.uint8))
    for place in rng.integers(0, len(data), 150):
        for damaged in (data[:place], data[:place] + rng.bytes(1) + data[place + 1 :]):
            try:
                assert codec.decode(damaged).ndim == 3
            except images.ImageError:
                refused += 1
    assert refused > 100


def test_an_oversized_image_is_refused_from_its_header():
    data = jpeg.encode(np.zeros((8, 8, 3), np.uint8))
    size_at = data.index(b"\xff\xc0") + 5
    huge = data[:size_at] + struct.pack(">HH", 60000, 60000) + data[size_at + 4 :]
    with pytest.raises(tf.errors.InvalidArgumentError, match="too large"):
        run(tf.image.decode_jpeg(huge))


def test_ctc_probabilities_of_all_labellings_sum_to_one():
    rows = [row for length in range(4) for row in itertools.product([1, 2], repeat=length)]
    labels = [[*row, 0, 0, 0][:3] for row in rows]
    logits = np.random.default_rng(0).normal(size=(3, 1, 3)).repeat(len(rows), 1)
    losses = run(tf.nn.ctc_loss_v2(labels, logits, list(map(len, rows)), [3] * len(rows)))
    assert np.exp(-losses).sum() == pytest.approx(1)


def test_a_box_without_area_is_selected_once():
    assert run(tf.image.non_max_suppression([[0.0, 0, 1, 1], [2, 2, 2, 2]], [0.9, 0.5], 5)).tolist() == [0, 1]


def test_a_refused_insert_leaves_the_table_as_it_was():
    table, sess = tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, -1, 0, -2), tf.Session()
    sess.run(table.insert([1], [10]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="empty_key"):
        sess.run(table.insert([1, 0], [20, 30]))
    assert sess.run(table.lookup([1])).tolist() == [10]
