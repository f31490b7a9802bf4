"""Connectionist temporal classification: its loss, its decoders and the edit distance."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor, SparseTensorValue


def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Any:
    if not isinstance(labels, SparseTensor):
        raise TypeError("Expected labels (first argument) to be a SparseTensor")
    inputs = renamed(logits=logits, inputs=inputs)
    return raw.CTCLoss(
        inputs if time_major else array.transpose(inputs, [1, 0, 2]),
        labels.indices,
        labels.values,
        sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    ).loss


def dense_labels_to_sparse(dense: Any, length: Any) -> Any:
    dense = convert(dense)
    indices = array.where(array.sequence_mask(length, array.shape(dense)[1]))
    shape = math.cast(
        array.stack([array.shape(dense)[0], math.cast(math.reduce_max(length), dtypes.int32)]), dtypes.int64
    )
    return SparseTensor(indices, math.cast(array.gather_nd(dense, indices), dtypes.int32), shape)


def ctc_loss_v2(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: int | None = None,
    name: str | None = None,
) -> Any:
    """`unique` only chooses how TensorFlow computes the same result."""
    if isinstance(labels, SparseTensor) and blank_index is None:
        raise ValueError("blank_index must be given when using SparseTensor labels.")
    with name_scope(name, "ctc_loss_dense", [logits]):
        logits = convert(logits, name="logits")
        if not isinstance(labels, SparseTensor):
            labels = dense_labels_to_sparse(labels, label_length)
        blank: Any = blank_index or 0
        if blank < 0:
            blank += array.shape(logits)[2]
        blank_last = array.concat(
            [logits[:, :, :blank], logits[:, :, blank + 1 :], logits[:, :, blank : blank + 1]], 2
        )
        values = array.where(labels.values < blank, labels.values, labels.values - 1)
        labels = SparseTensor(labels.indices, values, labels.dense_shape)
        return ctc_loss(
            labels, blank_last, math.cast(logit_length, dtypes.int32), time_major=logits_time_major
        )


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True
) -> tuple[list[Any], Any]:
    indices, values, shape, scores = raw.CTCGreedyDecoder(
        inputs, sequence_length, merge_repeated=merge_repeated
    )
    return [SparseTensor(indices, values, shape)], scores


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1, merge_repeated: bool = True
) -> tuple[list[Any], Any]:
    *parts, scores = raw.CTCBeamSearchDecoder(
        inputs, sequence_length, beam_width=beam_width, top_paths=top_paths, merge_repeated=merge_repeated
    )
    return [SparseTensor(*path) for path in zip(*parts, strict=True)], scores


def ctc_beam_search_decoder_v2(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[Any], Any]:
    return ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, merge_repeated=False)


def collapse_repeated(labels: Any, seq_length: Any, name: str | None = None) -> tuple[Any, Any]:
    """The labels with each run cut to one, padded with zeros, and their new lengths."""
    with name_scope(name, "collapse_repeated_labels", [labels, seq_length]):
        labels, seq_length = convert(labels, name="labels"), convert(seq_length, name="seq_length")
        changes = math.not_equal(labels[:, 1:], labels[:, :-1])
        kept = array.concat([array.ones_like(labels[:, :1], dtypes.bool), changes], 1)
        kept = math.logical_and(kept, array.sequence_mask(seq_length, array.shape(labels)[1]))
        lengths = math.reduce_sum(math.cast(kept, dtypes.int32), 1)
        places = array.sequence_mask(lengths)
        packed = array.scatter_nd(
            array.where(places), array.boolean_mask(labels, kept), array.shape(places, out_type=dtypes.int64)
        )
        return packed, math.cast(lengths, seq_length.dtype)


def edit_distance(hypothesis: Any, truth: Any, normalize: bool = True, name: str = "edit_distance") -> Any:
    parts = []
    for what, sequences in (("Hypothesis", hypothesis), ("Truth", truth)):
        if not isinstance(sequences, SparseTensor | SparseTensorValue):
            raise TypeError(f"{what} must be a SparseTensor.")
        parts += [sequences.indices, sequences.values, sequences.dense_shape]
    return raw.EditDistance(*parts, normalize=normalize, name=name)


def ctc_unique_labels(labels: Any, name: str | None = None) -> list[Any]:
    """Each row's labels in the order of their first use, padded with 0, and each label's place among them."""
    with name_scope(name, "ctc_unique_labels", [labels]):
        labels = math.cast(convert(labels, name="labels"), dtypes.int64)
        places = math.range(array.shape(labels)[1])
        is_same = math.cast(math.equal(labels[:, :, None], labels[:, None]), dtypes.int32)
        firsts = math.argmax(is_same, 2, output_type=dtypes.int32)
        is_first = math.cast(math.equal(firsts, places), dtypes.int32)
        ranks = array.gather(math.cumsum(is_first, 1, exclusive=True), firsts, batch_dims=1)
        belongs = is_first[:, :, None] * math.cast(math.equal(ranks[:, :, None], places), dtypes.int32)
        return [math.reduce_sum(labels[:, :, None] * math.cast(belongs, dtypes.int64), 1), ranks]
