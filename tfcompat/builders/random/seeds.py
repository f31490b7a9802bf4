"""The global seed, and the pair of seeds that each random op gets."""

from __future__ import annotations

import random
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.operation import Operation
from tfcompat.ops.random.philox import CONTAINER
from tfcompat.runtime.eager import store

DEFAULT_GRAPH_SEED = 87654321
_LARGEST = 2**31 - 1
_eager_op_seeds = random.Random()


def restart_eager_streams() -> None:
    with store.lock:
        for key in list(store.cells):
            if isinstance(key, tuple) and key[0] == CONTAINER:
                # A compiled function holds on to its ops' cells; those of single eager ops can go.
                (store.cells[key] if isinstance(key[1], Operation) else store.cells.pop(key)).set(None)


def set_random_seed(seed: Any) -> None:
    if context.executing_eagerly():
        context.process.eager_seed = seed
        _eager_op_seeds.seed(None if seed is None else int(seed))
        restart_eager_streams()
    else:
        get_default_graph().seed = seed


def get_seed(op_seed: Any) -> tuple[Any, Any]:
    """With only a graph seed, an op's own seed is the number of nodes made before it."""
    eager = context.executing_eagerly()
    global_seed = context.process.eager_seed if eager else get_default_graph().seed
    if global_seed is None:
        if op_seed is None:
            return None, None
        global_seed = DEFAULT_GRAPH_SEED
    elif op_seed is None and not eager and hasattr(graph := get_default_graph(), "seeds_given"):
        op_seed, graph.seeds_given = graph.seeds_given, graph.seeds_given + 1  # As tf.function counts.
    elif op_seed is None:
        graph = get_default_graph()  # TensorFlow has a node for each tensor that a function captures.
        op_seed = _eager_op_seeds.randint(0, _LARGEST) if eager else graph.version + len(graph.body.captured)
        context.local.drawn_seed = op_seed if eager else None
    pair = global_seed % _LARGEST, op_seed % _LARGEST
    return (0, _LARGEST) if pair == (0, 0) else pair  # Two zeros would mean "unseeded" to the op.


def seed_attrs(op_seed: Any) -> dict[str, Any]:
    """The `seed` and `seed2` attrs for the op that is made next."""
    return dict(zip(("seed", "seed2"), get_seed(op_seed), strict=True))
