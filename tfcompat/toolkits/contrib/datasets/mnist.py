"""Reads MNIST, and any data set in its IDX format, and deals it out in batches."""

from __future__ import annotations

import functools
import gzip
import os
import struct
import zlib
from math import prod
from typing import Any

import numpy as np

from tfcompat.builders import random
from tfcompat.framework import dtypes
from tfcompat.toolkits.contrib.datasets import base

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_MAX_BYTES = 1 << 33
_CHUNK = 1 << 22


def _unpack(stream: Any, rank: int) -> np.ndarray:
    header = stream.read(4 + 4 * rank)
    if len(header) < 4 + 4 * rank:
        raise ValueError("it ends within the header")
    magic, *shape = struct.unpack(f">{rank + 1}I", header)
    if magic != 0x800 + rank:
        raise ValueError(
            f"Invalid magic number {magic}, expected {0x800 + rank}; it starts with {header[:8]!r}"
        )
    size = prod(shape)
    if size > _MAX_BYTES:
        raise ValueError(
            f"its header announces the shape {shape}, which is past the limit of {_MAX_BYTES >> 30} GiB"
        )
    # Memory follows the bytes that are really there, not the header. One byte more reaches the checksum.
    data = bytearray()
    while len(data) <= size and (chunk := stream.read(min(_CHUNK, size + 1 - len(data)))):
        data += chunk
    if len(data) != size:
        found = "more" if len(data) > size else f"only {len(data)}"
        raise ValueError(f"its header announces {size} bytes for the shape {shape}, but it holds {found}")
    return np.frombuffer(data, np.uint8).reshape(shape)


def _read_idx(file: Any, rank: int) -> np.ndarray:
    """Browsers often unzip a download and keep its name, so the content says whether it is zipped."""
    start = file.tell()
    zipped = file.read(2) == b"\x1f\x8b"
    file.seek(start)
    try:
        return _unpack(gzip.GzipFile(fileobj=file) if zipped else file, rank)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(
            f"{getattr(file, 'name', 'This')} is no valid MNIST {'image' if rank == 3 else 'label'} file:"
            f" {error}. Delete it to have it downloaded again, or replace it."
        ) from None


def dense_to_one_hot(labels_dense: Any, num_classes: int) -> np.ndarray:
    labels = np.ravel(labels_dense)
    if labels.size and not 0 <= labels.min() <= labels.max() < num_classes:
        raise ValueError(
            f"Labels run from {labels.min()} to {labels.max()}, but there are {num_classes} classes"
        )
    return (labels[:, None] == np.arange(num_classes)).astype(np.float64)


def extract_images(f: Any) -> np.ndarray:
    """Returns bytes of shape [count, rows, columns, 1]."""
    print("Extracting", getattr(f, "name", "images"))
    return _read_idx(f, 3)[..., None]


def extract_labels(f: Any, one_hot: bool = False, num_classes: int = 10) -> np.ndarray:
    print("Extracting", getattr(f, "name", "labels"))
    labels = _read_idx(f, 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


class DataSet:
    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: Any = None,
    ) -> None:
        # Programs count on TensorFlow's side effect: NumPy's global generator is seeded, and shuffles.
        graph_seed, op_seed = random.get_seed(seed)
        np.random.seed(graph_seed if seed is None else op_seed)
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Invalid image dtype {dtype!r}, expected uint8 or float32")
        if not fake_data:
            if len(images) != len(labels):
                raise AssertionError(f"images.shape: {images.shape} labels.shape: {labels.shape}")
            if reshape:
                if images.shape[3] != 1:
                    raise AssertionError(f"reshape=True needs images with one channel, got {images.shape}")
                images = images.reshape(len(images), prod(images.shape[1:]))
            if dtype == dtypes.float32:
                images = images.astype(np.float32) * np.float32(1 / 255)
        self._images, self._labels, self.one_hot = images, labels, one_hot
        self._num_examples = 10000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self.images[order], self.labels[order]

    def _take(self, count: int) -> tuple[Any, Any]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, Any]:
        """A batch that crosses the end of an epoch is filled from the next one."""
        if fake_data:
            return [[1] * 784] * batch_size, [[1] + [0] * 9 if self.one_hot else 0] * batch_size
        if shuffle and not self._epochs_completed and not self._index_in_epoch:
            self._shuffle()
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return self._take(batch_size)
        tail = self._take(left)
        self._epochs_completed, self._index_in_epoch = self._epochs_completed + 1, 0
        if shuffle:
            self._shuffle()
        images, labels = map(np.concatenate, zip(tail, self._take(batch_size - left)))
        return images, labels


def _check_file(path: str, rank: int) -> None:
    with open(path, "rb") as file:
        _read_idx(file, rank)


def _locate(folder: Any, stem: str, rank: int, source_url: str) -> str:
    """Takes the usual name, or either name that unzipping gives; downloads only if there is none."""
    name = f"{stem}-idx{rank}-ubyte"
    for spelling in (f"{name}.gz", name, f"{stem}.idx{rank}-ubyte"):
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return path
    check = functools.partial(_check_file, rank=rank)
    return base.download(f"{source_url}{name}.gz", os.path.join(folder, f"{name}.gz"), check)


def _read_part(folder: Any, part: str, one_hot: bool, source_url: str) -> tuple[np.ndarray, np.ndarray]:
    with open(_locate(folder, f"{part}-images", 3, source_url), "rb") as image_file:
        images = extract_images(image_file)
    with open(_locate(folder, f"{part}-labels", 1, source_url), "rb") as label_file:
        labels = extract_labels(label_file, one_hot)
    if len(images) != len(labels):
        raise ValueError(
            f"{image_file.name} has {len(images)} images, but {label_file.name} has {len(labels)} labels"
        )
    return images, labels


def read_data_sets(
    train_dir: Any,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: Any = None,
    source_url: str | None = DEFAULT_SOURCE_URL,
) -> base.Datasets:
    """The validation set is the first `validation_size` training examples."""
    if fake_data:
        return base.Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in range(3)))
    train, test = (
        _read_part(train_dir, part, one_hot, source_url or DEFAULT_SOURCE_URL) for part in ("train", "t10k")
    )
    if not 0 <= validation_size <= len(train[0]):
        raise ValueError(
            f"Validation size should be between 0 and {len(train[0])}. Received: {validation_size}."
        )
    parts = [each[validation_size:] for each in train], [each[:validation_size] for each in train], test
    return base.Datasets(
        *(DataSet(images, labels, False, one_hot, dtype, reshape, seed) for images, labels in parts)
    )


def load_mnist(train_dir: Any = "MNIST-data") -> base.Datasets:
    return read_data_sets(train_dir)


def load_dataset(name: str, size: str = "small", test_with_fake_data: bool = False) -> base.Datasets:
    """The last two arguments only ever applied to DBpedia."""
    if name != "mnist":
        raise ValueError(f"tfcompat lacks the data set {name!r}; load_dataset knows only 'mnist'")
    return load_mnist()
