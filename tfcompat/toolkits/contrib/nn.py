"""tf.contrib.nn and tf.contrib.sparsemax."""

from __future__ import annotations

import numbers
from typing import Any

from tfcompat.builders import array, math, nn, random
from tfcompat.builders.nn import candidates
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.static_values import constant_value

_SELU_FLOOR = -1.7580993408473766


def alpha_dropout(
    x: Any, keep_prob: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Any:
    """Drops to SELU's lower limit, and keeps a mean of 0 and a variance of 1."""
    with scopes.name_scope(name, "alpha_dropout", [x]):
        x = convert_to_tensor(x, name="x")
        if isinstance(keep_prob, numbers.Real) and not 0 < float(keep_prob) <= 1:
            raise ValueError(
                f"keep_prob must be a scalar tensor or a float in the range (0, 1], got {keep_prob}"
            )
        keep = convert_to_tensor(keep_prob, x.dtype, "keep_prob")
        keep.shape.assert_has_rank(0)
        if constant_value(keep) == 1:
            return x
        noise = random.random_uniform(
            array.shape(x) if noise_shape is None else noise_shape, seed=seed, dtype=x.dtype
        )
        kept = math.cast(noise >= 1.0 - keep, x.dtype)
        scale = math.rsqrt(keep + keep * (1 - keep) * _SELU_FLOOR**2)
        return scale * (x * kept + _SELU_FLOOR * (1 - kept)) - scale * _SELU_FLOOR * (1 - keep)


def scaled_softplus(x: Any, alpha: Any, clip: Any = None, name: str | None = None) -> Any:
    with scopes.name_scope(name, "scaled_softplus", [x, alpha]):
        x = convert_to_tensor(x, name="x")
        y = alpha * nn.softplus(x / alpha)
        return y if clip is None else math.minimum(y, clip)


def deprecated_flipped_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, dim: int = -1, name: str | None = None
) -> Any:
    return nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, dim=dim, name=name)


def deprecated_flipped_sparse_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, name: str | None = None
) -> Any:
    return nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)


def deprecated_flipped_sigmoid_cross_entropy_with_logits(
    logits: Any, targets: Any, name: str | None = None
) -> Any:
    return nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)


def sampled_sparse_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_sparse_softmax_loss",
) -> Any:
    return candidates.sampled_softmax_loss(**locals())


def rank_sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_resampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    resampling_temperature: float,
    remove_accidental_hits: bool,
    partition_strategy: str,
    name: str | None = None,
) -> Any:
    """A sampled softmax over those of the sampled classes that score highest in this batch."""
    if not num_resampled < num_sampled <= num_classes:
        raise ValueError(
            f"Need num_resampled < num_sampled <= num_classes, but got"
            f" {num_resampled}, {num_sampled} and {num_classes}."
        )
    if partition_strategy not in ("div", "mod"):
        raise ValueError(f"unsupported partition_strategy ({partition_strategy})")
    with scopes.name_scope(name, "rank_sampled_softmax_loss"):
        drawn = sampled_values or candidates.log_uniform_candidate_sampler(
            labels, num_true, num_sampled, True, num_classes
        )
        ids, true_counts, counts = map(array.stop_gradient, drawn)
        rows, offsets = (nn.embedding_lookup(table, ids, partition_strategy) for table in (weights, biases))
        logits = (math.matmul(inputs, rows, transpose_b=True) + offsets) / resampling_temperature
        best = nn.top_k(math.reduce_logsumexp(logits, 0), num_resampled).indices
        chosen = array.gather(ids, best), true_counts, array.gather(counts, best)
        return candidates.sampled_softmax_loss(
            weights,
            biases,
            labels,
            inputs,
            num_resampled,
            num_classes,
            num_true,
            chosen,
            remove_accidental_hits,
            partition_strategy,
        )


def sparsemax(logits: Any, name: str | None = None) -> Any:
    """The nearest point of the simplex to each row (Martins and Astudillo, 2016)."""
    with scopes.name_scope(name, "sparsemax", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        count = array.shape(logits)[1]
        ordered = nn.top_k(logits, count).values
        totals = math.cumsum(ordered, 1)
        is_inside = 1 + math.cast(math.range(1, count + 1), logits.dtype) * ordered > totals
        size = math.reduce_sum(math.cast(is_inside, dtypes.int32), 1, keepdims=True)
        total = array.gather(totals, math.maximum(size, 1) - 1, batch_dims=1)
        shares = nn.relu(logits - (total - 1) / math.cast(size, logits.dtype))
        is_broken = math.logical_or(math.equal(size, 0), math.is_nan(totals[:, -1:]))
        return array.where_v2(is_broken, math.cast(float("nan"), logits.dtype), shares)


def sparsemax_loss(logits: Any, sparsemax: Any, labels: Any, name: str | None = None) -> Any:
    with scopes.name_scope(name, "sparsemax_loss", [logits, sparsemax, labels]):
        logits, shares, labels = map(convert_to_tensor, (logits, sparsemax, labels))
        zero = array.zeros_like(logits)
        # A logit of minus infinity counts for nothing unless its class has a share or a label.
        support = array.where(
            math.logical_or(shares > 0, math.is_nan(shares)), shares * (logits - 0.5 * shares), zero
        )
        is_masked = math.logical_and(math.equal(labels, 0), math.is_inf(logits))
        return math.reduce_sum(support + array.where(is_masked, zero, labels * (0.5 * labels - logits)), 1)
