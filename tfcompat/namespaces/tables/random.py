"""Random tensors, seeds and initializers."""

from tfcompat.namespaces.table import export

_RANDOM = "builders.random"
_CLASSIC = (
    "multinomial random_crop random_gamma random_normal random_poisson random_shuffle random_uniform "
    "truncated_normal"
)
export(_RANDOM, f"{_CLASSIC} get_seed set_random_seed", to="tf", api=1)
export(
    _RANDOM,
    f"{_CLASSIC} categorical parameterized_truncated_normal random_poisson_v2",
    to="python.ops.random_ops",
)
export(_RANDOM, "random_crop", to="image")
export(
    _RANDOM,
    "categorical gamma=random_gamma normal=random_normal shuffle=random_shuffle truncated_normal "
    "uniform=random_uniform stateless_categorical stateless_normal=stateless_random_normal "
    "stateless_truncated_normal stateless_uniform=stateless_random_uniform",
    to="random",
)
export(
    _RANDOM,
    "get_seed multinomial poisson=random_poisson set_random_seed stateless_multinomial",
    to="random",
    api=1,
)
_STATELESS = (
    "stateless_multinomial stateless_random_normal stateless_random_uniform stateless_truncated_normal"
)
export(_RANDOM, f"{_STATELESS} stateless_categorical", to="python.ops.stateless_random_ops")
export(_RANDOM, _STATELESS, to="contrib.stateless", api=1)
export(
    _RANDOM,
    "DEFAULT_GRAPH_SEED get_seed set_random_seed set_seed=set_random_seed",
    to="python.framework.random_seed",
)

_INITIALIZERS = "builders.initializers"
_KINDS = (
    "constant glorot_normal glorot_uniform ones orthogonal random_normal random_uniform truncated_normal "
    "uniform_unit_scaling variance_scaling zeros"
).split()
_PRESETS = "he_normal he_uniform lecun_normal lecun_uniform"
for _kind in _KINDS:
    export(_INITIALIZERS, f"{_kind}_initializer", to="tf python.ops.init_ops", api=1)
for _kind in [*_KINDS, "identity"]:
    export(_INITIALIZERS, f"{_kind}={_kind}_initializer", to="initializers", api=1)
    export(_INITIALIZERS, _kind.title().replace("_", ""), to="python.ops.init_ops")
export(_INITIALIZERS, _PRESETS, to="initializers python.ops.init_ops", api=1)
export(
    _INITIALIZERS,
    "Initializer identity_initializer _compute_fans=compute_fans _assert_float_dtype=float_dtype",
    to="python.ops.init_ops",
)

_CONVOLUTIONS = "builders.convolution_initializers"
export(_CONVOLUTIONS, "ConvolutionDeltaOrthogonal ConvolutionOrthogonal", to="python.ops.init_ops")
export(
    _CONVOLUTIONS,
    "convolutional_delta_orthogonal=ConvolutionDeltaOrthogonal",
    to="python.ops.init_ops contrib.framework",
    api=1,
)
for _rank in (1, 2, 3):
    export(_CONVOLUTIONS, f"ConvolutionOrthogonal{_rank}D", to="python.ops.init_ops")
    export(
        _CONVOLUTIONS,
        f"convolutional_orthogonal_{_rank}d=ConvolutionOrthogonal{_rank}D",
        to="python.ops.init_ops contrib.framework",
        api=1,
    )
