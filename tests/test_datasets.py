"""The MNIST and CSV readers, on files written here, and downloads from a folder or a loopback server."""

import gzip
import http.server
import struct
import threading
import urllib.error

import numpy as np
import pytest
from tfcompat.contrib.learn.python.learn.datasets import base
from tfcompat.examples.tutorials.mnist import input_data, mnist

import tfcompat as tf

IMAGES = np.arange(24, dtype=np.uint8).reshape(6, 2, 2)
LABELS = np.arange(6, dtype=np.uint8)
FIRST = "train-images-idx3-ubyte.gz"


def idx(array, shape=None):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *(shape or array.shape)) + array.tobytes()


def write(folder, pack=gzip.compress, pattern="{}-idx{}-ubyte.gz"):
    folder.mkdir(exist_ok=True)
    for part in ("train", "t10k"):
        for kind, array in (("images", IMAGES), ("labels", LABELS)):
            (folder / pattern.format(f"{part}-{kind}", array.ndim)).write_bytes(pack(idx(array)))
    return folder


def read(folder, source=None, **options):
    url = (source or folder / "absent").as_uri() + "/"
    return input_data.read_data_sets(str(folder), validation_size=0, source_url=url, **options)


@pytest.mark.parametrize("pattern", ["{}-idx{}-ubyte.gz", "{}-idx{}-ubyte", "{}.idx{}-ubyte"])
@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_zipped_and_unzipped_files_give_the_same(tmp_path, pack, pattern):
    data = read(write(tmp_path, pack, pattern), dtype=np.uint8).test
    assert (data.images.tolist(), data.labels.tolist()) == (IMAGES.reshape(6, 4).tolist(), LABELS.tolist())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "within the header"),
        (b"<html>Please sign in</html>", "magic number"),
        (idx(LABELS) + bytes(8), "magic number 2049"),
        (idx(IMAGES)[:-1], "holds only 23"),
        (idx(IMAGES) + b"\0", "holds more"),
        (idx(IMAGES, (2**30, 2, 2)), "holds only 24"),
        (idx(IMAGES, (2**32 - 1,) * 3), "past the limit"),
        (gzip.compress(idx(IMAGES))[:-12], "ended before"),
        (gzip.compress(idx(IMAGES))[:-8] + bytes(8), "CRC"),
    ],
    ids=range(9),
)
def test_a_damaged_file_is_named_and_kept(tmp_path, content, cause):
    (write(tmp_path) / FIRST).write_bytes(content)
    with pytest.raises(ValueError, match=f"{FIRST}.*{cause}"):
        read(tmp_path)
    assert (tmp_path / FIRST).read_bytes() == content


def test_a_flipped_byte_is_refused_or_harmless(tmp_path):
    whole = gzip.compress(idx(IMAGES))
    write(tmp_path)
    for at in range(len(whole)):
        (tmp_path / FIRST).write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert read(tmp_path, dtype=np.uint8).train.images.tobytes() == IMAGES.tobytes()
        except ValueError as error:
            assert FIRST in str(error)


def test_load_dataset_reads_the_usual_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write(tmp_path / "MNIST-data")
    (folder / FIRST).write_bytes(idx(np.zeros((5001, 1, 1), np.uint8)))
    (folder / "train-labels-idx1-ubyte.gz").write_bytes(idx(np.zeros(5001, np.uint8)))
    assert [each.num_examples for each in tf.contrib.learn.datasets.load_dataset("mnist")] == [1, 5000, 6]
    with pytest.raises(ValueError, match="lacks the data set 'iris'"):
        tf.contrib.learn.datasets.load_dataset("iris")


def test_labels_must_fit_the_images_and_the_classes(tmp_path):
    labels = write(tmp_path) / "train-labels-idx1-ubyte.gz"
    labels.write_bytes(idx(LABELS[:5]))
    with pytest.raises(ValueError, match="6 images.*5 labels"):
        read(tmp_path)
    labels.write_bytes(idx(LABELS + 5))
    with pytest.raises(ValueError, match="10 classes"):
        read(tmp_path, one_hot=True)


def test_absent_files_are_downloaded(tmp_path):
    source = write(tmp_path / "source")
    assert read(tmp_path / "new" / "data", source).train.num_examples == 6
    assert sorted(p.name for p in (tmp_path / "new" / "data").iterdir()) == sorted(
        p.name for p in source.iterdir()
    )


@pytest.mark.parametrize("served", [None, b"<html>Please sign in</html>"])
def test_a_failed_download_says_what_to_put_where(tmp_path, served):
    if served:
        (tmp_path / FIRST).write_bytes(served)
    with pytest.raises(urllib.error.URLError) as failure:
        read(tmp_path / "data", tmp_path)
    assert f"save it as {tmp_path / 'data' / FIRST}" in str(failure.value)
    assert not list((tmp_path / "data").iterdir())


def test_a_download_that_breaks_off_leaves_nothing(tmp_path, monkeypatch):
    class Short(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "100")
            self.end_headers()
            self.wfile.write(b"half")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Short) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(urllib.error.URLError, match="after 4 of 100 bytes"):
            base.maybe_download("file", tmp_path, f"http://127.0.0.1:{server.server_port}/file")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(5))
def test_each_epoch_deals_every_example_once_with_its_label(seed):
    count, size = np.random.RandomState(seed).randint([8, 1], [30, 8])
    ids = np.arange(count)
    data = input_data.DataSet(ids.reshape(-1, 1, 1, 1), ids, dtype=np.uint8, seed=seed)
    images, labels = map(np.concatenate, zip(*(data.next_batch(size) for _ in range(count))))
    assert images.ravel().tolist() == labels.tolist()
    assert (np.sort(labels.reshape(size, count)) == ids).all()


def test_csv_files(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_bytes(b"\xef\xbb\xbf2,2,a,b\r\n1.5, 2,0\r\n\r\n3,4,1\r\n")
    data, target = base.load_csv_with_header(path, int, np.float32)
    assert (data.tolist(), target.tolist()) == ([[1.5, 2], [3, 4]], [0, 1])
    path.write_text("0,1.5\n1,2.5\n")
    assert base.load_csv_without_header(path, int, float, 0).data.tolist() == [[1.5], [2.5]]
    for text, cause in (
        ("3,1\n1,2\n", "announces 3 rows"),
        ("1,1\n1;2\n", "line 2"),
        ("x,y\n", "must start"),
    ):
        path.write_text(text)
        with pytest.raises(ValueError, match=cause):
            base.load_csv_with_header(path, int, float)


def test_the_tutorial_model_learns():
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.set_random_seed(1)
        labels = tf.constant([1, 7, 4])
        logits = mnist.inference(5 * tf.one_hot(labels, mnist.IMAGE_PIXELS), 16, 16)
        step = mnist.training(mnist.loss(logits, labels), 0.2)
        sess.run(tf.global_variables_initializer())
        for _ in range(50):
            sess.run(step)
        assert sess.run([mnist.evaluation(logits, labels), "global_step:0"]) == [3, 50]
        assert [v.op.name for v in tf.trainable_variables()[::2]] == [
            "hidden1/weights",
            "hidden2/weights",
            "softmax_linear/weights",
        ]
