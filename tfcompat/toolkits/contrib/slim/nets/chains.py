"""VGG, AlexNet and OverFeat: a chain of convolutions, and three more that stand for dense layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, initializers, nn, state
from tfcompat.toolkits.contrib.framework.arg_scopes import arg_scope
from tfcompat.toolkits.contrib.layers import utils
from tfcompat.toolkits.contrib.layers.convolutions import convolution2d as conv2d
from tfcompat.toolkits.contrib.layers.dense import fully_connected, repeat
from tfcompat.toolkits.contrib.layers.pooling import max_pool2d
from tfcompat.toolkits.contrib.layers.regularizers import l2_regularizer
from tfcompat.toolkits.contrib.layers.stateless import dropout


def _vgg(*repeats: int) -> Callable[[Any], Any]:
    def features(net: Any) -> Any:
        for stage, (count, depth) in enumerate(zip(repeats, (64, 128, 256, 512, 512)), 1):
            net = repeat(net, count, conv2d, depth, [3, 3], scope=f"conv{stage}")
            net = max_pool2d(net, [2, 2], scope=f"pool{stage}")
        return net

    return features


def _five_stages(depths: tuple[int, ...], pool: int, **second: str) -> Callable[[Any], Any]:
    options: dict[int, dict[str, Any]] = {1: {"stride": 4, "padding": "VALID"}, 2: second}

    def features(net: Any) -> Any:
        for stage, (depth, size) in enumerate(zip(depths, (11, 5, 3, 3, 3)), 1):
            net = conv2d(net, depth, [size, size], scope=f"conv{stage}", **options.get(stage, {}))
            if stage in (1, 2, 5):
                net = max_pool2d(net, [pool, pool], 2, scope=f"pool{stage}")
        return net

    return features


def _network(name: str, features: Callable[[Any], Any], image_size: int, depth: int, window: int) -> Any:
    """`depth` and `window` are those of the layer fc6."""
    head: dict[str, Any] = {}
    last: dict[str, Any] = {}
    if not name.startswith("vgg"):
        head["weights_initializer"] = initializers.TruncatedNormal(0.0, 0.005)
        head["biases_initializer"], last["biases_initializer"] = (
            initializers.Constant(0.1),
            initializers.Zeros(),
        )

    def network(
        inputs: Any,
        num_classes: int = 1000,
        is_training: Any = True,
        dropout_keep_prob: Any = 0.5,
        spatial_squeeze: bool = True,
        scope: Any = name,
    ) -> tuple[Any, Any]:
        with state.variable_scope(scope, name, [inputs]) as opened:
            key = opened.original_name_scope + "_end_points"
            with arg_scope([conv2d, max_pool2d], outputs_collections=key):
                net = features(inputs)
                net = conv2d(net, depth, [window, window], padding="VALID", scope="fc6", **head)
                net = dropout(net, dropout_keep_prob, is_training=is_training, scope="dropout6")
                net = conv2d(net, 4096, [1, 1], scope="fc7", **head)
                net = dropout(net, dropout_keep_prob, is_training=is_training, scope="dropout7")
                net = conv2d(
                    net,
                    num_classes,
                    [1, 1],
                    activation_fn=None,
                    normalizer_fn=None,
                    scope="fc8",
                    **head | last,
                )
            end_points = utils.convert_collection_to_dict(key)
            if spatial_squeeze:
                net = end_points[f"{opened.name}/fc8"] = array.squeeze(net, [1, 2], name="fc8/squeezed")
            return net, end_points

    network.__name__ = network.__qualname__ = name
    vars(network)["default_image_size"] = image_size
    return network


vgg_a = _network("vgg_a", _vgg(1, 1, 2, 2, 2), 224, 4096, 7)
vgg_16 = _network("vgg_16", _vgg(2, 2, 3, 3, 3), 224, 4096, 7)
vgg_19 = _network("vgg_19", _vgg(2, 2, 4, 4, 4), 224, 4096, 7)
alexnet_v2 = _network("alexnet_v2", _five_stages((64, 192, 384, 384, 256), 3), 224, 4096, 5)
overfeat = _network("overfeat", _five_stages((64, 256, 512, 1024, 1024), 2, padding="VALID"), 231, 3072, 6)


def _defaults(weight_decay: float, biases: Any, pools: list[Any]) -> Any:
    shared = {"activation_fn": nn.relu, "weights_regularizer": l2_regularizer(weight_decay)}
    with (
        arg_scope([conv2d, fully_connected], biases_initializer=biases, **shared),
        arg_scope([conv2d], padding="SAME"),
        arg_scope(pools, padding="VALID") as defaults,
    ):
        return defaults


def vgg_arg_scope(weight_decay: float = 0.0005) -> Any:
    return _defaults(weight_decay, initializers.Zeros(), [])


def alexnet_v2_arg_scope(weight_decay: float = 0.0005) -> Any:
    return _defaults(weight_decay, initializers.Constant(0.1), [max_pool2d])


def overfeat_arg_scope(weight_decay: float = 0.0005) -> Any:
    return _defaults(weight_decay, initializers.Zeros(), [max_pool2d])
