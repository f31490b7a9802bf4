"""Random tensors and their seeds."""

from tfcompat.builders.random.draws import (
    categorical,
    multinomial,
    parameterized_truncated_normal,
    random_crop,
    random_gamma,
    random_normal,
    random_poisson,
    random_poisson_v2,
    random_shuffle,
    random_uniform,
    stateless_categorical,
    stateless_multinomial,
    stateless_random_normal,
    stateless_random_uniform,
    stateless_truncated_normal,
    truncated_normal,
)
from tfcompat.builders.random.seeds import DEFAULT_GRAPH_SEED, get_seed, seed_attrs, set_random_seed

__all__ = [
    "DEFAULT_GRAPH_SEED",
    "categorical",
    "get_seed",
    "multinomial",
    "parameterized_truncated_normal",
    "random_crop",
    "random_gamma",
    "random_normal",
    "random_poisson",
    "random_poisson_v2",
    "random_shuffle",
    "random_uniform",
    "seed_attrs",
    "set_random_seed",
    "stateless_categorical",
    "stateless_multinomial",
    "stateless_random_normal",
    "stateless_random_uniform",
    "stateless_truncated_normal",
    "truncated_normal",
]
