"""Loads a checkpoint's matrix with its rows and columns in the order of a new vocabulary."""

from __future__ import annotations

import numpy as np

from tfcompat.formats import filesystem
from tfcompat.formats.checkpoints import slices
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op


def _words(k: Call, path: Array, count: int) -> list[bytes]:
    """The first `count` lines, or all of them for -1."""
    with filesystem.open_binary(path.item()) as file:
        words = [line.rstrip(b"\n").replace(b"\r", b"") for line in file]
    if count > len(words):
        k.fail(f"{filesystem.path_text(path.item())} has {len(words)} lines, but {count} are needed")
    return words if count < 0 else words[:count]


@op(
    "GenerateVocabRemapping",
    "new_vocab_file: string, old_vocab_file: string -> remapping: int64, num_present: int32",
    "new_vocab_offset: int; num_new_vocab: int; old_vocab_size: int = -1",
    shape=lambda new, old, *, num_new_vocab: [(num_new_vocab,), ()],
    on="host",
    effect="other",
)
def _generate(
    k: Call,
    new_file: Array,
    old_file: Array,
    *,
    new_vocab_offset: int,
    num_new_vocab: int,
    old_vocab_size: int,
) -> list[Array]:
    old_ids: dict[bytes, int] = {}
    for number, word in enumerate(_words(k, old_file, old_vocab_size)):
        if old_ids.setdefault(word, number) != number:
            k.fail(f"the old vocabulary lists {word!r} twice", errors.FailedPreconditionError)
    new_words = _words(k, new_file, new_vocab_offset + num_new_vocab)[new_vocab_offset:]
    remapping = np.array([old_ids.get(word, -1) for word in new_words], np.int64)
    return [remapping, np.count_nonzero(remapping >= 0)]


@op(
    "LoadAndRemapMatrix",
    "ckpt_path: string, old_tensor_name: string, row_remapping: int64, col_remapping: int64,"
    " initializing_values: float32 -> output_matrix: float32",
    "num_rows: int; num_cols: int; max_rows_in_memory: int = -1",
    shape=lambda *_, num_rows, num_cols: (num_rows, num_cols),
    on="host",
    effect="other",
)
def _load_and_remap(
    k: Call,
    path: Array,
    name: Array,
    rows: Array,
    columns: Array,
    fill: Array,
    *,
    num_rows: int,
    num_cols: int,
) -> Array:
    """The old matrix is read whole, for its checksum; `max_rows_in_memory` changes no result."""
    old = open_checkpoint(path.item()).read(slices.decode_name(name.item()), dtypes.float32)
    if old.ndim != 2 or (not columns.size and old.shape[1] != num_cols):
        k.fail(
            f"the stored tensor has shape {specs.show(old.shape)}, and is not a matrix of {num_cols} columns"
        )
    columns = columns if columns.size else np.arange(num_cols)
    if rows.shape + columns.shape != (num_rows, num_cols):
        k.fail(f"the remappings have sizes {rows.size} and {columns.size}, not {num_rows} and {num_cols}")
    if rows.max(initial=-1) >= old.shape[0] or columns.max(initial=-1) >= old.shape[1]:
        k.fail(f"the old vocabulary has more words than fit the stored shape {specs.show(old.shape)}")
    found = np.outer(rows >= 0, columns >= 0)
    if fill.size != found.size - found.sum():
        k.fail(
            f"initializing_values has {fill.size} elements, but {found.size - found.sum()} values are missing"
        )
    result = np.empty(found.shape, np.float32)
    result[found] = old[np.ix_(rows[rows >= 0], columns[columns >= 0])].ravel()
    result[~found] = fill.ravel()
    return result


no_gradient("GenerateVocabRemapping", "LoadAndRemapMatrix")
