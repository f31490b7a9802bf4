"""Layers that look ids up in a table of their own."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn, state
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.toolkits.contrib.framework.variables import model_variable
from tfcompat.toolkits.contrib.layers.stateless import dense_to_sparse


def embedding_lookup_unique(
    params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None
) -> Any:
    """Reads each distinct row once."""
    with name_scope(name, "EmbeddingLookupUnique", [params, ids]):
        ids = convert_to_tensor(ids)
        distinct, places = array.unique(array.reshape(ids, [-1]))
        rows = nn.embedding_lookup(params, distinct, partition_strategy)
        outputs = array.gather(rows, array.reshape(places, array.shape(ids)))
        outputs.set_shape(ids.shape.concatenate(rows.shape[1:]))
        return outputs


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = None,
    default_id: Any = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Any:
    combiner = combiner or "mean"
    return nn.safe_embedding_lookup_sparse(**locals())


def embed_sequence(
    ids: Any,
    vocab_size: Any = None,
    embed_dim: Any = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    if not (reuse or (vocab_size and embed_dim)):
        raise ValueError(
            f"vocab_size and embed_dim are needed unless reusing, got {vocab_size} and {embed_dim}"
        )
    with state.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        shape = [vocab_size, embed_dim] if vocab_size and embed_dim else None
        table = model_variable(
            "embeddings", shape, initializer=initializer, regularizer=regularizer, trainable=trainable
        )
        return embedding_lookup_unique(table, ids) if unique else nn.embedding_lookup(table, ids)


def bow_encoder(
    ids: Any,
    vocab_size: int,
    embed_dim: int,
    sparse_lookup: bool = True,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """The mean embedding of each row of `ids`. A sparse lookup takes id 0 for padding."""
    if not vocab_size or not embed_dim:
        raise ValueError("Must specify vocab size and embedding dimension")
    if isinstance(ids, SparseTensor) and not sparse_lookup:
        raise TypeError(f"ids are expected to be dense Tensor, got: {ids}")
    with state.variable_scope(scope, "bow_encoder", [ids], reuse=reuse):
        table = model_variable(
            "embeddings",
            [vocab_size, embed_dim],
            initializer=initializer,
            regularizer=regularizer,
            trainable=trainable,
        )
        if not sparse_lookup:
            return math.reduce_mean(nn.embedding_lookup(table, ids), 1)
        present = ids if isinstance(ids, SparseTensor) else dense_to_sparse(ids)
        return safe_embedding_lookup_sparse([table], present, default_id=0)
