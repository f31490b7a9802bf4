"""`batch_norm`, which is three layers in one.

The arguments choose between the `tf.layers` layer, a fused form and a plain form. The choice shows in
the numbers: only the fused op averages the variance with Bessel's correction.
"""

from __future__ import annotations

import functools
from typing import Any

from tfcompat.builders import array, nn, state
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.models.layers.normalization import BatchNormalization
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope
from tfcompat.toolkits.contrib.layers import common, utils
from tfcompat.toolkits.contrib.layers.common import ONES, ZEROS, Arguments
from tfcompat.training.moving_averages import assign_moving_average

_INITIALIZERS = {"beta": ZEROS, "gamma": ONES, "moving_mean": ZEROS, "moving_variance": ONES}


def _initializers(arguments: Arguments) -> Arguments:
    given = arguments["param_initializers"] or {}
    return {name: given.get(name, default) for name, default in _INITIALIZERS.items()}


def _channels(arguments: Arguments) -> int:
    layout = common.layout(arguments["data_format"], "NHWC", "NCHW")
    return utils.channel_dimension(arguments["inputs"].shape, layout)


def _as_core_layer(arguments: Arguments, scope: Any) -> Any:
    same = ("epsilon", "center", "scale", "trainable", "renorm", "renorm_clipping", "adjustment", "fused")
    regularizers = arguments["param_regularizers"] or {}
    layer = BatchNormalization(
        axis=1 if arguments["data_format"] == "NCHW" else -1,
        momentum=arguments["decay"],
        renorm_momentum=arguments["renorm_decay"],
        beta_regularizer=regularizers.get("beta"),
        gamma_regularizer=regularizers.get("gamma"),
        name=scope.name,
        _scope=scope,
        _reuse=arguments["reuse"],
        **{key: arguments[key] for key in same},
        **{f"{name}_initializer": each for name, each in _initializers(arguments).items()},
    )
    outputs = layer.apply(arguments["inputs"], training=arguments["is_training"])
    for name in ("moving_mean", "moving_variance", "beta", "gamma"):
        common.file_variable(arguments, getattr(layer, name), name)
    return outputs


def _add_variables(arguments: Arguments, dtype: Any, fused: bool) -> list[Any]:
    """Beta, gamma, the moving mean and the moving variance."""
    shape, initializers, made = [_channels(arguments)], _initializers(arguments), []
    # TensorFlow's plain form leaves the regularizers out.
    regularizers = (fused and arguments["param_regularizers"]) or {}

    def add(name: str, **options: Any) -> Any:
        return common.add_variable(arguments, name, shape, dtype, initializer=initializers[name], **options)

    for name, switch, neutral in (("beta", "center", 0.0), ("gamma", "scale", 1.0)):
        if arguments[switch]:
            made.append(add(name, regularizer=regularizers.get(name)))
        else:
            made.append(constant(neutral, dtype, shape) if fused else None)
    with state.variable_scope(state.get_variable_scope()) as whole:
        whole.set_partitioner(None)
        return made + [add(name, trainable=False) for name in ("moving_mean", "moving_variance")]


def _tracked(arguments: Arguments, moving: list[Any], moments: Any, results: Any, otherwise: Any) -> Any:
    """In training, moves the averages and gives `results`; else gives `otherwise`."""
    training, keys = arguments["is_training"], arguments["updates_collections"]

    def update() -> list[Any]:
        return [
            assign_moving_average(average, value, arguments["decay"], debias)
            for average, value, debias in zip(moving, moments, (arguments["zero_debias_moving_mean"], False))
        ]

    def after_update() -> list[Any]:
        with scopes.control_dependencies(update()):
            return [array.identity(each) for each in results]

    if keys is None:
        chosen = utils.smart_cond(training, after_update, lambda: otherwise)
        return chosen if isinstance(chosen, list) else [chosen]  # `cond` unwraps a list of one.
    for each in utils.smart_cond(training, update, lambda: moving):
        scopes.add_to_collections(keys, each)
    return results if results is otherwise else utils.smart_cond(training, lambda: results, lambda: otherwise)


def _may_train(arguments: Arguments) -> bool:
    known = utils.constant_value(arguments["is_training"])
    return known is None or bool(known)


def _fused(arguments: Arguments) -> Any:
    inputs = images = arguments["inputs"]
    if inputs.shape.ndims == 2:
        depth = _channels(arguments)
        images = array.reshape(
            inputs, [-1, depth, 1, 1] if arguments["data_format"] == "NCHW" else [-1, 1, 1, depth]
        )
    beta, gamma, *moving = _add_variables(arguments, dtypes.float32, fused=True)
    normalize = functools.partial(
        nn.fused_batch_norm,
        images,
        gamma,
        beta,
        epsilon=arguments["epsilon"],
        data_format=arguments["data_format"],
    )
    outputs, *moments = utils.smart_cond(
        arguments["is_training"], normalize, lambda: normalize(moving[0], moving[1], is_training=False)
    )
    if _may_train(arguments):
        either = [outputs]
        [outputs] = _tracked(arguments, moving, moments, either, either)
    outputs.set_shape(images.shape)
    return outputs if images is inputs else array.reshape(outputs, array.shape(inputs))


def _plain(arguments: Arguments) -> Any:
    inputs, weights, first = (
        arguments["inputs"],
        arguments["batch_weights"],
        arguments["data_format"] == "NCHW",
    )
    depth, rank = _channels(arguments), inputs.shape.ndims
    if weights is not None:
        weights = convert_to_tensor(weights)
        inputs.shape[:1].assert_is_compatible_with(weights.shape)
        weights = array.reshape(weights, [-1] + [1] * (rank - 1))
    beta, gamma, *moving = _add_variables(arguments, inputs.dtype.base_dtype, fused=False)
    statistics = moving
    if _may_train(arguments):
        axes = [axis for axis in range(rank) if axis != (1 if first else rank - 1)]
        if weights is None:
            moments = nn.moments(inputs, axes, keep_dims=first)
        else:
            moments = nn.weighted_moments(inputs, axes, weights, keep_dims=first)
        batch = [array.reshape(each, [-1]) if first else each for each in moments]
        statistics = _tracked(arguments, moving, batch, batch, moving)
    mean, variance, beta, gamma = (
        array.reshape(each, [1, depth] + [1] * (rank - 2)) if first and each is not None else each
        for each in (*statistics, beta, gamma)
    )
    outputs = nn.batch_normalization(inputs, mean, variance, beta, gamma, arguments["epsilon"])
    outputs.set_shape(inputs.shape)
    return outputs


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: Any = 0.001,
    activation_fn: Any = None,
    param_initializers: Any = None,
    param_regularizers: Any = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_decay: Any = 0.99,
    adjustment: Any = None,
) -> Any:
    """With `updates_collections=None` the averages move whenever the output is computed in training."""
    inputs, fused = convert_to_tensor(inputs), fused is None or fused
    arguments = dict(locals())
    common.layout(data_format, "NHWC", "NCHW")
    rank = inputs.shape.ndims
    standard = (
        updates_collections == GraphKeys.UPDATE_OPS and not zero_debias_moving_mean and batch_weights is None
    )
    fusable = fused and batch_weights is None and not renorm and adjustment is None
    if fusable and (rank == 2 or (rank == 4 and not standard)):
        with common.plain_scope(arguments, "BatchNorm") as opened:
            return common.finish(arguments, opened, _fused(arguments))
    if not standard and (renorm or adjustment is not None):
        raise ValueError(
            "renorm and adjustment are not supported with batch_weights, updates_collections or"
            " zero_debias_moving_mean"
        )
    with common.layer_scope(arguments, "BatchNorm") as opened:
        return common.finish(
            arguments, opened, _as_core_layer(arguments, opened) if standard else _plain(arguments)
        )
