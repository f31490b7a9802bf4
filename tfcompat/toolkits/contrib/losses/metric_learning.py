"""Losses that draw the embeddings of a class together and push the others away."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn, printing, sparse
from tfcompat.framework import dtypes
from tfcompat.framework.sparse_tensor import SparseTensor


def _float(x: Any) -> Any:
    return math.cast(x, dtypes.float32)


def _off_diagonal(matrix: Any) -> Any:
    return 1.0 - array.diag(array.ones(array.shape(matrix)[:1]))


def _same_class(labels: Any) -> Any:
    column = array.reshape(labels, [-1, 1])
    return math.equal(column, array.transpose(column))


def pairwise_distance(feature: Any, squared: bool = False) -> Any:
    norms = math.reduce_sum(math.square(feature), 1, keepdims=True)
    squares = math.maximum(
        norms + array.transpose(norms) - 2.0 * math.matmul(feature, feature, transpose_b=True), 0.0
    )
    zero = _float(squares <= 0.0)  # The root has no finite slope there.
    return (squares if squared else math.sqrt(squares + 1e-16 * zero)) * (1.0 - zero) * _off_diagonal(squares)


def contrastive_loss(
    labels: Any, embeddings_anchor: Any, embeddings_positive: Any, margin: float = 1.0
) -> Any:
    distance = math.sqrt(math.reduce_sum(math.squared_difference(embeddings_anchor, embeddings_positive), 1))
    alike, shortfall = _float(labels), math.maximum(margin - distance, 0.0)
    terms = alike * math.square(distance) + (1.0 - alike) * math.square(shortfall)
    return math.reduce_mean(terms, name="contrastive_loss")


def _extreme(values: Any, allowed: Any, largest: bool) -> Any:
    """Over the last axis; where nothing is allowed, the opposite extreme of all the values."""
    wanted, opposite = (math.reduce_max, math.reduce_min)[:: 1 if largest else -1]
    floor = opposite(values, -1, keepdims=True)
    return wanted((values - floor) * _float(allowed), -1, keepdims=True) + floor


def triplet_semihard_loss(labels: Any, embeddings: Any, margin: float = 1.0) -> Any:
    """Each positive pair meets the nearest negative beyond it, or else the farthest negative."""
    distance, same = pairwise_distance(embeddings, squared=True), _same_class(labels)
    negative, to_others = math.logical_not(same), distance[:, None, :]
    beyond = math.logical_and(
        negative[:, None, :], to_others > distance[:, :, None]
    )  # [anchor, positive, negative]
    rival = array.where_v2(
        math.reduce_any(beyond, -1),
        _extreme(to_others, beyond, False)[:, :, 0],
        _extreme(distance, negative, True),
    )
    pairs = _float(same) * _off_diagonal(distance)
    total = math.reduce_sum(math.maximum((margin + distance - rival) * pairs, 0.0))
    return math.truediv(total, math.reduce_sum(pairs), name="triplet_semihard_loss")


def _npairs(overlap: Any, anchor: Any, positive: Any, reg_lambda: float, print_losses: bool) -> Any:
    sizes = [math.reduce_mean(math.reduce_sum(math.square(each), 1)) for each in (anchor, positive)]
    entropy = nn.softmax_cross_entropy_with_logits(
        labels=overlap / math.reduce_sum(overlap, 1, keepdims=True),
        logits=math.matmul(anchor, positive, transpose_b=True),
    )
    loss = math.reduce_mean(entropy, name="xentropy")
    if print_losses:
        loss = printing.Print(loss, ["cross entropy:", loss])
    return 0.25 * reg_lambda * (sizes[0] + sizes[1]) + loss


def npairs_loss(
    labels: Any,
    embeddings_anchor: Any,
    embeddings_positive: Any,
    reg_lambda: float = 0.002,
    print_losses: bool = False,
) -> Any:
    return _npairs(
        _float(_same_class(labels)), embeddings_anchor, embeddings_positive, reg_lambda, print_losses
    )


def npairs_loss_multilabel(
    sparse_labels: Any,
    embeddings_anchor: Any,
    embeddings_positive: Any,
    reg_lambda: float = 0.002,
    print_losses: bool = False,
) -> Any:
    """`sparse_labels` has one sparse row of 0s and 1s for each example."""
    if not isinstance(sparse_labels, list) or not all(
        isinstance(each, SparseTensor) for each in sparse_labels
    ):
        raise TypeError(f"sparse_labels must be a list of SparseTensors, but got {sparse_labels}")
    rows = _float(
        array.concat(
            [sparse.sparse_tensor_to_dense(each, validate_indices=False) for each in sparse_labels], 0
        )
    )
    overlap = math.matmul(rows, rows, transpose_b=True)
    return _npairs(overlap, embeddings_anchor, embeddings_positive, reg_lambda, print_losses)


def lifted_struct_loss(labels: Any, embeddings: Any, margin: float = 1.0) -> Any:
    distance, same = pairwise_distance(embeddings), _same_class(labels)
    negative, closeness = math.logical_not(same), margin - distance
    # Each pair sums over the negatives of both its members, shifted so that exp cannot overflow.
    peaks = _extreme(closeness, negative, True)
    shift = math.maximum(peaks, array.transpose(peaks))
    exponents = (closeness[:, None, :] - shift[:, :, None]) * _float(negative)[:, None, :]
    sums = math.reduce_sum(math.exp(exponents) * _float(negative)[:, None, :], -1)
    terms, pairs = (
        shift + math.log(sums + array.transpose(sums)) + distance,
        _float(same) * _off_diagonal(distance),
    )
    total = math.reduce_sum(math.square(math.maximum(terms * pairs, 0.0)))
    return math.truediv(0.5 * total, math.reduce_sum(pairs), name="liftedstruct_loss")
