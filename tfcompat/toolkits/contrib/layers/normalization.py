"""Normalization within each example."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn, state
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope
from tfcompat.toolkits.contrib.layers import common, utils
from tfcompat.toolkits.contrib.layers.common import ONES, ZEROS, Arguments


def _sizes(inputs: Any) -> list[Any]:
    if inputs.shape.ndims is None:
        raise ValueError(f"Inputs {inputs.name} has undefined rank.")
    return inputs.shape.as_list()


def _beta_and_gamma(arguments: Arguments, shape: Any, dtype: Any, broadcast: Any = None) -> list[Any]:
    initializers, made = arguments.get("param_initializers") or {}, []
    for name, switch, default in (("beta", "center", ZEROS), ("gamma", "scale", ONES)):
        value = None
        if arguments[switch]:
            value = common.add_variable(
                arguments, name, shape, dtype, initializer=initializers.get(name, default)
            )
            value = array.reshape(value, broadcast) if broadcast else value
        made.append(value)
    return made


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Any:
    arguments = dict(locals())
    with common.plain_scope(arguments, "LayerNorm") as opened:
        inputs = convert_to_tensor(inputs)
        sizes, dtype = _sizes(inputs), inputs.dtype.base_dtype
        if max(begin_norm_axis, begin_params_axis) >= len(sizes):
            raise ValueError(
                f"begin_params_axis ({begin_params_axis}) and begin_norm_axis ({begin_norm_axis}) must be"
                f" < rank(inputs) ({len(sizes)})"
            )
        if None in sizes[begin_params_axis:]:
            raise ValueError(
                f"Inputs {inputs.name}: shape(inputs)[{begin_params_axis}:] is not fully defined: {sizes}"
            )
        beta, gamma = _beta_and_gamma(arguments, sizes[begin_params_axis:], dtype)
        mean, variance = nn.moments(inputs, list(range(len(sizes)))[begin_norm_axis:], keep_dims=True)
        epsilon = 1e-3 if dtype == dtypes.float16 else 1e-12
        outputs = nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
        outputs.set_shape(inputs.shape)
        return common.finish(arguments, opened, outputs)


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: Any = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    inputs = convert_to_tensor(inputs)
    arguments = dict(locals())
    rank, first = len(_sizes(inputs)), data_format == "NCHW"
    depth = utils.channel_dimension(inputs.shape, common.layout(data_format, "NHWC", "NCHW"))
    with common.plain_scope(arguments, "InstanceNorm") as opened:
        broadcast = [1, depth] + [1] * (rank - 2) if first else None
        beta, gamma = _beta_and_gamma(arguments, [depth], inputs.dtype.base_dtype, broadcast)
        mean, variance = nn.moments(
            inputs, list(range(2, rank) if first else range(1, rank - 1)), keep_dims=True
        )
        outputs = nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon, name="instancenorm")
        return common.finish(arguments, opened, outputs)


def _group_axes(sizes: list[Any], groups: int, channels_axis: int, reduction_axes: Any) -> list[int]:
    """The channel axis and then the reduced ones, counted from the front."""
    axes = [channels_axis, *reduction_axes]
    for axis in axes:
        if not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"Axis {axis} is out of bounds for inputs of shape {sizes}.")
        if sizes[axis] is None:
            raise ValueError(f"Inputs of shape {sizes} have undefined dimension {axis}.")
    axes = [axis % len(sizes) for axis in axes]
    if axes[0] in axes[1:]:
        raise ValueError("reduction_axis must be mutually exclusive with channels_axis")
    if groups < 1 or sizes[channels_axis] % groups:
        raise ValueError(f"{sizes[channels_axis]} channels is not commensurate with {groups} groups.")
    return axes


@add_arg_scope
def group_norm(
    inputs: Any,
    groups: int = 32,
    channels_axis: int = -1,
    reduction_axes: Any = (-3, -2),
    center: bool = True,
    scale: bool = True,
    epsilon: Any = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    mean_close_to_zero: bool = False,
) -> Any:
    inputs = convert_to_tensor(inputs)
    arguments = dict(locals())
    sizes = _sizes(inputs)
    at, *reduced = _group_axes(sizes, groups, channels_axis, reduction_axes)
    shape = array.shape(inputs)
    sizes = [shape[axis] if size is None else size for axis, size in enumerate(sizes)]
    split = [groups, sizes[at] // groups]
    grouped = array.reshape(inputs, sizes[:at] + split + sizes[at + 1 :])
    axes = [at + 1, *(axis + (axis > at) for axis in reduced)]
    with common.plain_scope(arguments, "GroupNorm") as opened:
        broadcast = [1] * at + split + [1] * (len(sizes) - at - 1)
        beta, gamma = _beta_and_gamma(arguments, [sizes[at]], inputs.dtype.base_dtype, broadcast)
        if mean_close_to_zero:
            mean, variance = nn.normalize_moments(*nn.sufficient_statistics(grouped, axes, keep_dims=True))
        else:
            mean, variance = nn.moments(grouped, axes, keep_dims=True)
        factor = math.rsqrt(variance + epsilon)
        shift = -mean * factor
        if gamma is not None:
            factor, shift = factor * gamma, shift * gamma
        shift = shift if beta is None else shift + beta
        return common.finish(arguments, opened, array.reshape(grouped * factor + shift, sizes))


@add_arg_scope
def unit_norm(inputs: Any, dim: int, epsilon: Any = 1e-7, scope: Any = None) -> Any:
    with state.variable_scope(scope, "UnitNorm", [inputs]):
        if not 0 <= dim < len(_sizes(inputs)):
            raise ValueError(f"dim must be positive but smaller than the input rank, got {dim}.")
        return math.div(inputs, math.sqrt(epsilon + math.reduce_sum(math.square(inputs), dim, keepdims=True)))


def poincare_normalize(x: Any, axis: Any = 1, epsilon: float = 1e-5, name: str | None = None) -> Any:
    """Pulls what lies outside the ball of radius `1 - epsilon` back onto it."""
    with name_scope(name, "poincare_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        shrink = (1.0 - epsilon) * math.rsqrt(math.reduce_sum(math.square(x), axis, keepdims=True))
        return math.multiply(x, math.minimum(shrink, 1.0), name=scope)
