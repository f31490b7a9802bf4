"""`tf.train.warm_start`, and initializers that move a matrix's rows and columns to a new vocabulary."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tfcompat.builders import array, initializers, state
from tfcompat.builders.state.partitions import _PartitionInfo
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.tensor import TensorLike
from tfcompat.training.checkpoints import initializing, object_graph, saveables
from tfcompat.training.checkpoints.reading import checkpoint_in


class _VocabFields(NamedTuple):
    new_vocab: Any
    new_vocab_size: int
    num_oov_buckets: int
    old_vocab: Any
    old_vocab_size: int = -1
    backup_initializer: Any = None
    axis: int = 0


class VocabInfo(_VocabFields):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if self.axis not in (0, 1):
            raise ValueError(
                f"The only supported values for the axis argument are 0 and 1. Provided axis: {self.axis}"
            )


def _remapping(new_file: Any, old_file: Any, offset: int, count: int, old_size: int = -1) -> tuple[Any, Any]:
    """For each new id the old one, or -1; and how many have an old one."""
    if bool(new_file) != bool(old_file):
        raise ValueError(
            f"The old and the new vocabulary file go together, but got {old_file} and {new_file}."
        )
    if not new_file:
        return raw.Range(*[constant(n, dtypes.int64) for n in (offset, offset + count, 1)]), count
    return raw.GenerateVocabRemapping(
        path_text(new_file),
        path_text(old_file),
        new_vocab_offset=offset,
        num_new_vocab=count,
        old_vocab_size=old_size,
    )


def load_and_remap_matrix_initializer(
    ckpt_path: Any,
    old_tensor_name: str,
    new_row_vocab_size: int,
    new_col_vocab_size: int,
    old_row_vocab_size: int = -1,
    old_row_vocab_file: Any = None,
    new_row_vocab_file: Any = None,
    old_col_vocab_file: Any = None,
    new_col_vocab_file: Any = None,
    num_row_oov_buckets: int = 0,
    num_col_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    """`initializer`, zeros by default, fills the new words' places and the out-of-vocabulary buckets."""
    fill = initializers.Zeros() if initializer is None else initializer
    if not callable(fill):
        raise TypeError(f"initializer must be callable, instead of being {fill} of type {type(fill)}.")
    if min(num_row_oov_buckets, num_col_oov_buckets) < 0:
        raise ValueError("num_row_oov_buckets and num_col_oov_buckets must be >= 0")
    whole = [new_row_vocab_size + num_row_oov_buckets, new_col_vocab_size + num_col_oov_buckets]

    def initialize(shape: Any, dtype: Any = dtypes.float32, partition_info: Any = None) -> Any:
        if dtype != dtypes.float32:
            raise TypeError(f"Currently, only float32 is supported. Received dtype: {dtype}")
        shape = [int(size) for size in shape]
        offset = 0 if partition_info is None else partition_info.single_offset(shape)
        if len(shape) != 2 or shape[1] != whole[1] or offset + shape[0] > whole[0]:
            raise ValueError(
                f"Rows of shape {shape} at {offset} do not fit the vocabularies and buckets, {whole}."
            )
        rows = max(0, min(shape[0], new_row_vocab_size - offset))
        if not rows:
            return fill(shape)
        row_ids, rows_found = _remapping(
            new_row_vocab_file, old_row_vocab_file, offset, rows, old_row_vocab_size
        )
        column_ids: Any = []
        columns_found = new_col_vocab_size
        if new_col_vocab_file or old_col_vocab_file:
            column_ids, columns_found = _remapping(
                new_col_vocab_file, old_col_vocab_file, 0, new_col_vocab_size
            )
        matrix = raw.LoadAndRemapMatrix(
            ckpt_path if isinstance(ckpt_path, TensorLike) else path_text(ckpt_path),
            old_tensor_name,
            row_ids,
            column_ids,
            fill([rows * new_col_vocab_size - rows_found * columns_found, 1]),
            num_rows=rows,
            num_cols=new_col_vocab_size,
            max_rows_in_memory=max_rows_in_memory,
        )
        if rows < shape[0]:
            matrix = array.concat([matrix, fill([shape[0] - rows, new_col_vocab_size])], 0)
        if num_col_oov_buckets:
            matrix = array.concat([matrix, fill([shape[0], num_col_oov_buckets])], 1)
        return matrix

    return initialize


def load_linear_multiclass_bias_initializer(
    ckpt_path: Any,
    bias_tensor_name: str,
    new_class_vocab_size: int,
    old_class_vocab_file: Any,
    new_class_vocab_file: Any,
    num_class_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    files = old_class_vocab_file, new_class_vocab_file, None, None
    return load_and_remap_matrix_initializer(
        ckpt_path,
        bias_tensor_name,
        new_class_vocab_size,
        1,
        -1,
        *files,
        num_class_oov_buckets,
        0,
        initializer,
        max_rows_in_memory,
    )


def load_variable_slot_initializer(
    ckpt_path: Any,
    old_tensor_name: str,
    primary_partition_info: Any,
    new_row_vocab_size: int,
    new_col_vocab_size: int,
    old_row_vocab_file: Any = None,
    new_row_vocab_file: Any = None,
    old_col_vocab_file: Any = None,
    new_col_vocab_file: Any = None,
    num_row_oov_buckets: int = 0,
    num_col_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    """A slot is not told which part of a variable it belongs to, so that comes from the caller."""
    options = dict(locals())
    del options["primary_partition_info"]
    load = load_and_remap_matrix_initializer(**options)
    return lambda shape, dtype=dtypes.float32, partition_info=None: load(shape, dtype, primary_partition_info)


def load_embedding_initializer(
    ckpt_path: Any,
    embedding_tensor_name: str,
    new_vocab_size: int,
    embedding_dim: int,
    old_vocab_file: Any,
    new_vocab_file: Any,
    old_vocab_size: int = -1,
    num_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    return load_and_remap_matrix_initializer(
        ckpt_path,
        embedding_tensor_name,
        new_vocab_size,
        embedding_dim,
        old_vocab_size,
        old_vocab_file,
        new_vocab_file,
        num_row_oov_buckets=num_oov_buckets,
        initializer=initializer or initializers.TruncatedNormal(stddev=1.0 / math.sqrt(embedding_dim)),
        max_rows_in_memory=max_rows_in_memory,
    )


def _start_with_vocabulary(parts: list[Any], info: VocabInfo, path: str, key: str) -> None:
    if not (info.new_vocab and info.new_vocab_size and info.old_vocab):
        raise ValueError(f"A VocabInfo needs new_vocab, new_vocab_size and old_vocab, but got {info}")
    for part in parts:
        shape, place = part.shape.as_list(), part._save_slice_info
        whole, axis = place.full_shape if place else shape, ("row", "col")[info.axis]
        sizes = (info.new_vocab_size, whole[1]) if info.axis == 0 else (whole[0], info.new_vocab_size)
        options = {
            f"old_{axis}_vocab_file": info.old_vocab,
            f"new_{axis}_vocab_file": info.new_vocab,
            f"num_{axis}_oov_buckets": info.num_oov_buckets,
        }
        initialize = load_and_remap_matrix_initializer(
            path,
            key,
            sizes[0],
            sizes[1],
            info.old_vocab_size if info.axis == 0 else -1,
            initializer=info.backup_initializer,
            **options,
        )
        partition = place and _PartitionInfo(place.full_shape, place.var_offset)
        initializing.set_initial_value(part, initialize(shape, partition_info=partition))


def _chosen(vars_to_warm_start: Any) -> dict[str, list[Any]]:
    """One pattern chooses among the trainable variables, and a list of them among all."""
    if vars_to_warm_start is None or isinstance(vars_to_warm_start, str):
        found = state.trainable_variables(vars_to_warm_start)
    elif isinstance(vars_to_warm_start, list) and all(isinstance(item, str) for item in vars_to_warm_start):
        found = [variable for pattern in vars_to_warm_start for variable in state.global_variables(pattern)]
    elif isinstance(vars_to_warm_start, list) and all(
        isinstance(v, state.VariableV2) for v in vars_to_warm_start
    ):
        found = vars_to_warm_start
    else:
        raise ValueError(
            "`vars_to_warm_start` must be a string, a list of strings or a list of variables, not"
            f" {vars_to_warm_start!r}"
        )
    grouped: dict[str, list[Any]] = {}
    for variable in {id(variable): variable for variable in found}.values():
        grouped.setdefault(saveables.variable_name(variable), []).append(variable)
    return grouped


def warm_start(
    ckpt_to_initialize_from: Any,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Mapping[str, VocabInfo] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """With None for `vars_to_warm_start`, only the variables that have a VocabInfo are started."""
    reader = open_checkpoint(checkpoint_in(ckpt_to_initialize_from))
    chosen, vocabularies = _chosen(vars_to_warm_start), var_name_to_vocab_info or {}
    for argument, names in ("prev_var_name", var_name_to_prev_var_name or {}), ("vocab_info", vocabularies):
        if unused := sorted(names.keys() - chosen.keys()):
            raise ValueError(
                f"These names in var_name_to_{argument} were not used: {unused}. Chosen: {sorted(chosen)}"
            )
    by_full_name = object_graph.keys_by_full_name(reader)
    keys = {name: by_full_name.get(name, name) for name in chosen} | dict(var_name_to_prev_var_name or {})
    if vars_to_warm_start:
        plain = [(keys[name], parts) for name, parts in chosen.items() if name not in vocabularies]
        initializing.initialize_from(reader, plain)
    for name, info in vocabularies.items():
        _start_with_vocabulary(chosen[name], info, reader.path, keys[name])
