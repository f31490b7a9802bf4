"""Inception 1, 2 and 3, built from their tables."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders import array, initializers, nn, state
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.toolkits.contrib.framework.arg_scopes import arg_scope
from tfcompat.toolkits.contrib.layers.batch_normalization import batch_norm
from tfcompat.toolkits.contrib.layers.convolutions import convolution2d as conv2d
from tfcompat.toolkits.contrib.layers.convolutions import separable_convolution2d
from tfcompat.toolkits.contrib.layers.dense import fully_connected
from tfcompat.toolkits.contrib.layers.initializers import variance_scaling_initializer
from tfcompat.toolkits.contrib.layers.pooling import avg_pool2d, max_pool2d
from tfcompat.toolkits.contrib.layers.regularizers import l2_regularizer
from tfcompat.toolkits.contrib.layers.stateless import dropout, softmax
from tfcompat.toolkits.contrib.slim.nets import inception_tables as tables
from tfcompat.toolkits.contrib.slim.nets.inception_tables import Stage, Step

_Scaling = Callable[[int], int]
_Result = tuple[Any, dict[str, Any]]


def _scaling(min_depth: int, multiplier: float) -> _Scaling:
    if multiplier <= 0:
        raise ValueError("depth_multiplier is not greater than zero.")
    return lambda depth: max(int(depth * multiplier), min_depth)


def _apply(net: Any, step: Step | list[Step], scaled: _Scaling) -> Any:
    if isinstance(step, list):
        return array.concat([_apply(net, each, scaled) for each in step], 3)
    window = [int(size) for size in (step.window or step.name.rpartition("_")[2]).split("x")]
    options: dict[str, Any] = {"stride": step.stride, "padding": step.padding, "scope": step.name}
    if not step.depth:
        return (max_pool2d if step.name.startswith("Max") else avg_pool2d)(net, window, **options)
    if step.stddev:
        options["weights_initializer"] = initializers.TruncatedNormal(0.0, step.stddev)
    if step is tables.SEPARABLE_STEM:
        copies = min(scaled(step.depth) // 3, 8)
        return separable_convolution2d(net, scaled(step.depth), window, depth_multiplier=copies, **options)
    return conv2d(net, scaled(step.depth), window, **options)


def _branch(net: Any, number: int, steps: list[Any], scaled: _Scaling) -> Any:
    with state.variable_scope(f"Branch_{number}"):
        for step in steps:
            net = _apply(net, step, scaled)
        return net


def _base(net: Any, stages: list[Stage], last: str, scaled: _Scaling) -> _Result:
    end_points = {}
    for stage in stages:
        if isinstance(stage, Step):
            net = _apply(net, stage, scaled)
        else:
            with state.variable_scope(stage[0]):
                net = array.concat([_branch(net, *each, scaled) for each in enumerate(stage[1])], 3)
        end_points[stage[0]] = net
        if stage[0] == last:
            return net, end_points
    raise ValueError(f"Unknown final endpoint {last}")


def inception_v1_base(inputs: Any, final_endpoint: str = "Mixed_5c", scope: Any = "InceptionV1") -> _Result:
    with (
        state.variable_scope(scope, "InceptionV1", [inputs]),
        arg_scope([conv2d], weights_initializer=initializers.TruncatedNormal(0.0, 0.01)),
    ):
        return _base(inputs, tables.V1, final_endpoint, int)


def inception_v2_base(
    inputs: Any,
    final_endpoint: str = "Mixed_5c",
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    scope: Any = None,
) -> _Result:
    with state.variable_scope(scope, "InceptionV2", [inputs]):
        return _base(inputs, tables.V2, final_endpoint, _scaling(min_depth, depth_multiplier))


def inception_v3_base(
    inputs: Any,
    final_endpoint: str = "Mixed_7c",
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    scope: Any = None,
) -> _Result:
    with state.variable_scope(scope, "InceptionV3", [inputs]):
        return _base(inputs, tables.V3, final_endpoint, _scaling(min_depth, depth_multiplier))


@contextlib.contextmanager
def _model_scope(scope: Any, default_name: str, inputs: Any, reuse: Any, is_training: Any) -> Iterator[Any]:
    with (
        state.variable_scope(scope, default_name, [inputs], reuse=reuse) as opened,
        arg_scope([batch_norm, dropout], is_training=is_training),
    ):
        yield opened


def _fitted(net: Any, size: int) -> tuple[list[int], str]:
    """A square window, cut down to a smaller input; and its label."""
    known = net.shape.as_list()[1:3]
    window = [size, size] if None in known else [min(each, size) for each in known]
    return window, "{}x{}".format(*window)


def _pooled(net: Any, size: int) -> Any:
    window, label = _fitted(net, size)
    return avg_pool2d(net, window, padding="VALID", scope=f"AvgPool_1a_{label}")


def _logits(net: Any, classes: int, label: str, squeeze: bool, **options: Any) -> Any:
    net = conv2d(
        net, classes, [1, 1], activation_fn=None, normalizer_fn=None, scope=f"Conv2d_{label}_1x1", **options
    )
    return array.squeeze(net, [1, 2], name="SpatialSqueeze") if squeeze else net


def inception_v1(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    prediction_fn: Any = softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV1",
) -> _Result:
    with _model_scope(scope, "InceptionV1", inputs, reuse, is_training) as opened:
        net, ends = inception_v1_base(inputs, scope=opened)
        with state.variable_scope("Logits"):
            net = avg_pool2d(net, [7, 7], stride=1, scope="MaxPool_0a_7x7")
            net = _logits(
                dropout(net, dropout_keep_prob, scope="Dropout_0b"), num_classes, "0c", spatial_squeeze
            )
            return net, ends | {"Logits": net, "Predictions": prediction_fn(net, scope="Predictions")}


def inception_v2(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV2",
) -> _Result:
    with _model_scope(scope, "InceptionV2", inputs, reuse, is_training) as opened:
        net, ends = inception_v2_base(inputs, "Mixed_5c", min_depth, depth_multiplier, opened)
        with state.variable_scope("Logits"):
            net = dropout(_pooled(net, 7), keep_prob=dropout_keep_prob, scope="Dropout_1b")
            net = _logits(net, num_classes, "1c", spatial_squeeze)
        return net, ends | {"Logits": net, "Predictions": prediction_fn(net, scope="Predictions")}


def _auxiliary_logits(net: Any, classes: int, squeeze: bool, scaled: _Scaling) -> Any:
    with state.variable_scope("AuxLogits"), arg_scope([conv2d], stride=1, padding="SAME"):
        for step in (Step("AvgPool_1a_5x5", 0, 3, "VALID"), Step("Conv2d_1b_1x1", 128)):
            net = _apply(net, step, scaled)
        net = _apply(net, Step(f"Conv2d_2a_{_fitted(net, 5)[1]}", 768, padding="VALID", stddev=0.01), scaled)
        return _logits(
            net, classes, "2b", squeeze, weights_initializer=initializers.TruncatedNormal(0.0, 0.001)
        )


def inception_v3(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV3",
) -> _Result:
    with _model_scope(scope, "InceptionV3", inputs, reuse, is_training) as opened:
        net, ends = inception_v3_base(inputs, "Mixed_7c", min_depth, depth_multiplier, opened)
        scaled = _scaling(min_depth, depth_multiplier)
        ends["AuxLogits"] = _auxiliary_logits(ends["Mixed_6e"], num_classes, spatial_squeeze, scaled)
        with state.variable_scope("Logits"):
            ends["PreLogits"] = dropout(_pooled(net, 8), keep_prob=dropout_keep_prob, scope="Dropout_1b")
            net = _logits(ends["PreLogits"], num_classes, "1c", spatial_squeeze)
        return net, ends | {"Logits": net, "Predictions": prediction_fn(net, scope="Predictions")}


for _model, _size in ((inception_v1, 224), (inception_v2, 224), (inception_v3, 299)):
    vars(_model)["default_image_size"] = _size


def _defaults(weight_decay: float, collection: Any, normalized: bool = True, **changes: Any) -> Any:
    filed = {"beta": None, "gamma": None, "moving_mean": [collection], "moving_variance": [collection]}
    norm = {
        "decay": 0.9997,
        "epsilon": 0.001,
        "updates_collections": GraphKeys.UPDATE_OPS,
        "variables_collections": filed,
    }
    with (
        arg_scope([conv2d, fully_connected], weights_regularizer=l2_regularizer(weight_decay)),
        arg_scope(
            [conv2d],
            weights_initializer=variance_scaling_initializer(),
            activation_fn=nn.relu,
            normalizer_fn=batch_norm if normalized else None,
            normalizer_params=norm | changes if normalized else {},
        ) as defaults,
    ):
        return defaults


def inception_v1_arg_scope(
    weight_decay: float = 4e-5, use_batch_norm: bool = True, batch_norm_var_collection: Any = "moving_vars"
) -> Any:
    return _defaults(weight_decay, batch_norm_var_collection, use_batch_norm)


def inception_v2_arg_scope(weight_decay: float = 4e-5, batch_norm_var_collection: Any = "moving_vars") -> Any:
    return _defaults(weight_decay, batch_norm_var_collection)


def inception_v3_arg_scope(
    weight_decay: float = 4e-5,
    batch_norm_var_collection: Any = "moving_vars",
    batch_norm_decay: float = 0.9997,
    batch_norm_epsilon: float = 0.001,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    use_fused_batchnorm: bool = True,
) -> Any:
    return _defaults(
        weight_decay,
        batch_norm_var_collection,
        decay=batch_norm_decay,
        epsilon=batch_norm_epsilon,
        updates_collections=updates_collections,
        fused=use_fused_batchnorm,
    )
