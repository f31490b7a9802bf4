"""Embedding lookups."""

import numpy as np
import tensorflow as tf
from casekit import raises
from nnkit import Feeds, node_list, wave

REFERENCE = "tf1"
nn = tf.nn


def bags(values, dtype):
    return tf.SparseTensor([[0, 0, 0], [0, 0, 1], [0, 1, 0], [1, 1, 2]], np.array(values, dtype), [2, 2, 3])


def case_shards():
    feeds = Feeds()
    shards, ids = (
        [feeds.wave(3, 2), feeds.wave(2, 2) * 2, feeds.wave(2, 2) * 3],
        feeds.add([[6, 0], [3, 3], [5, 2]], np.int64),
    )
    results = [nn.embedding_lookup(shards, ids, strategy, max_norm=1.5) for strategy in ("mod", "div")]
    results.append(nn.embedding_lookup(shards[0], ids % 3, max_norm=1.0))
    refused = [raises(nn.embedding_lookup, [], ids), raises(nn.embedding_lookup, shards, ids, "other")]
    out_of_range = raises(feeds.run, nn.embedding_lookup(shards, ids + 1))
    return feeds.run([feeds.derivatives(y, shards) for y in results]), refused, out_of_range


def case_variables_get_sparse_gradients():
    results = []
    for number, (resource, parts) in enumerate([(False, 2), (True, 2), (True, 1)]):
        table = tf.get_variable(
            "table%d" % number,
            [5, 2],
            initializer=tf.random_uniform_initializer(seed=1),
            partitioner=tf.fixed_size_partitioner(parts),
            use_resource=resource,
        )
        rows = nn.embedding_lookup(table, [4, 1, 4], "div")
        results.append([rows, [[g.indices, g.values] for g in tf.gradients(rows * rows, list(table))]])
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.run(results)


def case_bags():
    feeds = Feeds()
    table, ids, weights = feeds.wave(4, 2), bags([1, 3, 1, 0], np.int64), bags([2, 0.5, 1, 3], np.float32)
    results = [
        nn.embedding_lookup_sparse(table, ids, given, combiner=combiner)
        for given in (None, weights)
        for combiner in ("sum", None, "sqrtn")
    ]
    refused = [
        raises(nn.embedding_lookup_sparse, table, ids, None, combiner="max"),
        raises(nn.embedding_lookup_sparse, table, ids.values, None),
        raises(nn.embedding_lookup_sparse, table, ids, weights.values),
    ]
    return feeds.run([feeds.derivatives(y, [table]) for y in results]), refused


def case_safe_bags():
    feeds = Feeds()
    table, ids, weights = feeds.wave(4, 2), bags([1, 3, -1, 2], np.int64), bags([2, -1, 1, 0], np.float32)
    results = [
        nn.safe_embedding_lookup_sparse([table], ids),
        nn.safe_embedding_lookup_sparse([table], ids, weights, default_id=3),
        nn.safe_embedding_lookup_sparse([table[:2], table[2:]], ids, weights, "sum", max_norm=1.0),
    ]
    return feeds.run([feeds.derivatives(y, [table]) for y in results])


def case_nodes():
    return [
        node_list(lambda table: nn.embedding_lookup(table, [1], max_norm=1.0), [5, 2]),
        node_list(lambda a, b: nn.embedding_lookup([a, b], tf.argmax(a)), [3, 2], [2, 2]),
        node_list(lambda a, b: nn.embedding_lookup([a, b], tf.argmax(a), "div"), [3, 2], [2, 2]),
        node_list(lambda: nn.embedding_lookup(tf.Variable(wave(2, 2), use_resource=True), [1])),
    ]
