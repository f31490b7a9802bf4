"""Residual networks. Version 1 activates after each sum, and version 2 before each unit."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import array, math, nn, state
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope, arg_scope
from tfcompat.toolkits.contrib.layers import utils
from tfcompat.toolkits.contrib.layers.batch_normalization import batch_norm
from tfcompat.toolkits.contrib.layers.convolutions import convolution2d as conv2d
from tfcompat.toolkits.contrib.layers.initializers import variance_scaling_initializer
from tfcompat.toolkits.contrib.layers.pooling import max_pool2d
from tfcompat.toolkits.contrib.layers.regularizers import l2_regularizer
from tfcompat.toolkits.contrib.layers.stateless import softmax

Block = collections.namedtuple("Block", ["scope", "unit_fn", "args"])
_BARE = {"activation_fn": None, "normalizer_fn": None}
_UNITS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3)}


def subsample(inputs: Any, factor: int, scope: Any = None) -> Any:
    return inputs if factor == 1 else max_pool2d(inputs, [1, 1], stride=factor, scope=scope)


def conv2d_same(
    inputs: Any, num_outputs: int, kernel_size: int, stride: int, rate: int = 1, scope: Any = None
) -> Any:
    """Pads as a stride of 1 would, so that the result does not shift with the parity of the input's size."""
    if stride != 1:
        margin = (kernel_size - 1) * rate
        sides = [margin // 2, margin - margin // 2]
        inputs = array.pad(inputs, [[0, 0], sides, sides, [0, 0]])
    padding = "SAME" if stride == 1 else "VALID"
    return conv2d(inputs, num_outputs, kernel_size, stride=stride, rate=rate, padding=padding, scope=scope)


@add_arg_scope
def stack_blocks_dense(
    net: Any, blocks: Any, output_stride: Any = None, outputs_collections: Any = None
) -> Any:
    """Once the strides multiply to `output_stride`, further ones turn into dilation."""
    reached, rate = 1, 1
    for block in blocks:
        with state.variable_scope(block.scope, "block", [net]) as opened:
            for number, unit in enumerate(block.args, 1):
                with state.variable_scope(f"unit_{number}", values=[net]):
                    if reached == output_stride:
                        net, rate = (
                            block.unit_fn(net, rate=rate, **{**unit, "stride": 1}),
                            rate * unit.get("stride", 1),
                        )
                    else:
                        net, reached = block.unit_fn(net, rate=1, **unit), reached * unit.get("stride", 1)
            net = utils.collect_named_outputs(outputs_collections, opened.name, net)
    if output_stride not in (None, reached):
        raise ValueError("The target output_stride cannot be reached.")
    return net


def resnet_arg_scope(
    weight_decay: float = 0.0001,
    batch_norm_decay: float = 0.997,
    batch_norm_epsilon: float = 1e-5,
    batch_norm_scale: bool = True,
) -> Any:
    norm = {
        "decay": batch_norm_decay,
        "epsilon": batch_norm_epsilon,
        "scale": batch_norm_scale,
        "updates_collections": GraphKeys.UPDATE_OPS,
    }
    weights = {
        "weights_regularizer": l2_regularizer(weight_decay),
        "weights_initializer": variance_scaling_initializer(),
    }
    with (
        arg_scope(
            [conv2d], activation_fn=nn.relu, normalizer_fn=batch_norm, normalizer_params=norm, **weights
        ),
        arg_scope([batch_norm], **norm),
        arg_scope([max_pool2d], padding="SAME") as defaults,
    ):
        return defaults


def _bottleneck(version: int) -> Any:
    preactivated = version == 2
    closing = _BARE if preactivated else {"activation_fn": None}

    @add_arg_scope
    def bottleneck(
        inputs: Any,
        depth: int,
        depth_bottleneck: int,
        stride: int,
        rate: int = 1,
        outputs_collections: Any = None,
        scope: Any = None,
    ) -> Any:
        with state.variable_scope(scope, f"bottleneck_v{version}", [inputs]) as opened:
            net = batch_norm(inputs, activation_fn=nn.relu, scope="preact") if preactivated else inputs
            if depth == utils.last_dimension(inputs.shape, min_rank=4):
                shortcut = subsample(inputs, stride, "shortcut")
            else:
                shortcut = conv2d(net, depth, [1, 1], stride=stride, scope="shortcut", **closing)
            net = conv2d(net, depth_bottleneck, [1, 1], stride=1, scope="conv1")
            net = conv2d_same(net, depth_bottleneck, 3, stride, rate=rate, scope="conv2")
            net = shortcut + conv2d(net, depth, [1, 1], stride=1, scope="conv3", **closing)
            return utils.collect_named_outputs(
                outputs_collections, opened.name, net if preactivated else nn.relu(net)
            )

    return bottleneck


def _generic_network(version: int, bottleneck: Any) -> Any:
    name, preactivated = f"resnet_v{version}", version == 2

    def network(
        inputs: Any,
        blocks: Any,
        num_classes: Any = None,
        is_training: Any = True,
        global_pool: bool = True,
        output_stride: Any = None,
        include_root_block: bool = True,
        reuse: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        if include_root_block and output_stride is not None:
            if output_stride % 4:
                raise ValueError("The output_stride needs to be a multiple of 4.")
            output_stride //= 4
        with state.variable_scope(scope, name, [inputs], reuse=reuse) as opened:
            key, net = f"{opened.original_name_scope}_end_points", inputs
            with (
                arg_scope([conv2d, bottleneck, stack_blocks_dense], outputs_collections=key),
                arg_scope([batch_norm], is_training=is_training),
            ):
                if include_root_block:
                    with arg_scope([conv2d], **(_BARE if preactivated else {})):
                        net = conv2d_same(net, 64, 7, stride=2, scope="conv1")
                    net = max_pool2d(net, [3, 3], stride=2, scope="pool1")
                net = stack_blocks_dense(net, blocks, output_stride)
                if preactivated:
                    net = batch_norm(net, activation_fn=nn.relu, scope="postnorm")
                if global_pool:
                    net = math.reduce_mean(net, [1, 2], name="pool5", keepdims=True)
                if num_classes is not None:
                    net = conv2d(net, num_classes, [1, 1], scope="logits", **_BARE)
            end_points = utils.convert_collection_to_dict(key)
            if num_classes is not None:
                end_points["predictions"] = softmax(net, scope="predictions")
            return net, end_points

    vars(network)["default_image_size"] = 224
    return network


def _sized_network(network: Any, block: Any, name: str, counts: tuple[int, ...]) -> Any:
    def sized(
        inputs: Any,
        num_classes: Any = None,
        is_training: Any = True,
        global_pool: bool = True,
        output_stride: Any = None,
        reuse: Any = None,
        scope: Any = name,
    ) -> tuple[Any, Any]:
        blocks = [
            block(f"block{at + 1}", 64 << at, count, 2 if at < 3 else 1) for at, count in enumerate(counts)
        ]
        return network(
            inputs, blocks, num_classes, is_training, global_pool, output_stride, True, reuse, scope
        )

    return sized


def members(path: str) -> dict[str, Any]:
    """The contents of the public module `resnet_v1` or `resnet_v2`."""
    version = int(path[-1])
    stem, bottleneck = f"resnet_v{version}", _bottleneck(version)

    def block(scope: str, base_depth: int, num_units: int, stride: int) -> Block:
        strides = [1] * (num_units - 1) + [stride]
        units = [
            {"depth": 4 * base_depth, "depth_bottleneck": base_depth, "stride": each} for each in strides
        ]
        return Block(scope, bottleneck, units)

    found = {stem: _generic_network(version, bottleneck), f"{stem}_block": block}
    for layers, counts in _UNITS.items():
        found[f"{stem}_{layers}"] = _sized_network(found[stem], block, f"{stem}_{layers}", counts)
    for name, function in found.items():
        function.__name__ = function.__qualname__ = name
    return {**found, "bottleneck": bottleneck, "resnet_arg_scope": resnet_arg_scope}
