"""Samplers of classes, and the losses that look only at the sampled ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math, nn
from tfcompat.builders.random.seeds import seed_attrs
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.locations import user_location
from tfcompat.framework.scopes import name_scope


def _sample(
    op_type: str, true_classes: Any, num_true: int, num_sampled: int, unique: bool, seed: Any, **rest: Any
) -> Any:
    return emit(
        op_type,
        true_classes,
        num_true=num_true,
        num_sampled=num_sampled,
        unique=unique,
        **seed_attrs(seed),
        **rest,
    )


def uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _sample(
        "UniformCandidateSampler",
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def log_uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _sample(
        "LogUniformCandidateSampler",
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def learned_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _sample(
        "LearnedUnigramCandidateSampler",
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def fixed_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Any = (),
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _sample(
        "FixedUnigramCandidateSampler",
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        vocab_file=vocab_file,
        distortion=distortion,
        num_reserved_ids=num_reserved_ids,
        num_shards=num_shards,
        shard=shard,
        unigrams=unigrams,
        name=name,
    )


def all_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _sample("AllCandidateSampler", true_classes, num_true, num_sampled, unique, seed, name=name)


def compute_accidental_hits(
    true_classes: Any, sampled_candidates: Any, num_true: int, seed: Any = None, name: str | None = None
) -> Any:
    return raw.ComputeAccidentalHits(
        true_classes, sampled_candidates, num_true=num_true, **seed_attrs(seed), name=name
    )


def _is_last_copy(sampled: Any) -> Any:
    order = math.argsort(sampled, stable=True)
    rising = array.gather(sampled, order)
    last = array.concat([math.not_equal(rising[:-1], rising[1:]), [True]], 0)
    return array.gather(last, array.invert_permutation(order))


def _hit_penalties(labels: Any, sampled: Any, may_repeat: bool, dtype: Any) -> Any:
    """What `compute_accidental_hits` gives, as a matrix, so that no shape depends on the data."""
    hits = math.reduce_any(math.equal(array.expand_dims(labels, -1), sampled), 1)
    if may_repeat:  # TensorFlow removes only the last copy of a candidate.
        hits = math.logical_and(hits, _is_last_copy(sampled))
    lowest = np.finfo(np.float16 if dtype == dtypes.float16 else np.float32).min
    return math.cast(hits, dtype) * float(lowest)


def _compute_sampled_logits(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    subtract_log_q: bool = True,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = None,
    seed: Any = None,
) -> tuple[Any, Any]:
    """Logits and targets, with a column for each true class and then one for each sampled class."""
    with name_scope(name, "compute_sampled_logits", [inputs, labels]):
        if getattr(getattr(inputs, "dtype", None), "is_integer", False):
            raise TypeError(
                f"`inputs` must be floating point, not {inputs.dtype.name}. Since TensorFlow 1.0 `labels`"
                f" comes before `inputs`; pass both by name.{user_location().describe('called')}"
            )
        labels = math.cast(labels, dtypes.int64)
        true_ids = array.reshape(labels, [-1])
        drawn = sampled_values
        if drawn is None:
            drawn = log_uniform_candidate_sampler(labels, num_true, num_sampled, True, num_classes, seed)
        sampled, true_counts, sampled_counts = (array.stop_gradient(part) for part in drawn)
        sampled = math.cast(sampled, dtypes.int64)
        # One lookup gives each table one sparse gradient.
        ids, cut = array.concat([true_ids, sampled], 0), array.size(true_ids)
        inputs = convert(inputs)
        rows, offsets = (
            math.cast(nn.embedding_lookup(table, ids, partition_strategy), inputs.dtype.base_dtype)
            for table in (weights, biases)
        )
        true_rows, sampled_rows = array.split(rows, [cut, -1])
        true_offsets, sampled_offsets = array.split(offsets, [cut, -1])
        true_rows = array.reshape(true_rows, [-1, num_true, array.shape(rows)[1]])
        true_logits = math.reduce_sum(array.expand_dims(inputs, 1) * true_rows, 2)
        true_logits += array.reshape(true_offsets, [-1, num_true])
        sampled_logits = math.matmul(inputs, sampled_rows, transpose_b=True) + sampled_offsets
        if remove_accidental_hits:
            per_example = array.reshape(labels, [-1, num_true])
            sampled_logits += _hit_penalties(per_example, sampled, sampled_values is not None, rows.dtype)
        if subtract_log_q:
            true_logits -= math.cast(math.log(true_counts), rows.dtype)
            sampled_logits -= math.cast(math.log(sampled_counts), rows.dtype)
        targets = [array.ones_like(true_logits) / num_true, array.zeros_like(sampled_logits)]
        return array.concat([true_logits, sampled_logits], 1), array.concat(targets, 1)


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str = "nce_loss",
) -> Any:
    logits, targets = _compute_sampled_logits(
        weights,
        biases,
        labels,
        inputs,
        num_sampled,
        num_classes,
        num_true,
        sampled_values,
        True,
        remove_accidental_hits,
        partition_strategy,
        name,
    )
    return math.reduce_sum(
        nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name="sampled_losses"), 1
    )


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_softmax_loss",
    seed: Any = None,
) -> Any:
    logits, targets = _compute_sampled_logits(
        weights,
        biases,
        labels,
        inputs,
        num_sampled,
        num_classes,
        num_true,
        sampled_values,
        True,
        remove_accidental_hits,
        partition_strategy,
        name,
        seed,
    )
    targets = array.stop_gradient(targets, name="labels_stop_gradient")
    return nn.softmax_cross_entropy_with_logits_v2(labels=targets, logits=logits)
