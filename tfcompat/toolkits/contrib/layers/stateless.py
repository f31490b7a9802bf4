"""Layers without variables: dropout, softmax, and changes of shape or encoding."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn, state
from tfcompat.builders.gradients.custom import custom_gradient
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.models.layers import core
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope
from tfcompat.toolkits.contrib.layers import common, utils


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: Any = None,
) -> Any:
    with state.variable_scope(scope, "Dropout", [inputs]) as opened:
        inputs = convert_to_tensor(inputs)
        layer = core.Dropout(1 - keep_prob, noise_shape, seed, opened.name, _scope=opened)
        return utils.collect_named_outputs(
            outputs_collections, opened.name, layer.apply(inputs, training=is_training)
        )


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: Any = None) -> Any:
    with name_scope(scope, "Flatten", [inputs]) as name:
        return utils.collect_named_outputs(outputs_collections, name, core.flatten(convert_to_tensor(inputs)))


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Any:
    with state.variable_scope(scope, "softmax", [logits]):
        rows = array.reshape(logits, [-1, utils.last_dimension(logits.shape, min_rank=2)])
        outputs = array.reshape(nn.softmax(rows), array.shape(logits))
        outputs.set_shape(logits.shape)
        return outputs


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: Any,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Any:
    with name_scope(scope, "OneHotEncoding", [labels, num_classes]) as name:
        labels = convert_to_tensor(labels)
        if labels.dtype == dtypes.int32:
            labels = math.cast(labels, dtypes.int64, name="ToInt64")
        outputs = array.one_hot(labels, num_classes, on_value=on_value, off_value=off_value)
        return utils.collect_named_outputs(outputs_collections, name, outputs)


@add_arg_scope
def dense_to_sparse(
    tensor: Any, eos_token: Any = 0, outputs_collections: Any = None, scope: Any = None
) -> Any:
    with state.variable_scope(scope, "dense_to_sparse", [tensor]) as opened:
        tensor = convert_to_tensor(tensor)
        kept = array.where(math.not_equal(tensor, constant(eos_token, tensor.dtype)))
        outputs = SparseTensor(
            kept, array.gather_nd(tensor, kept), array.shape(tensor, out_type=dtypes.int64)
        )
        return utils.collect_named_outputs(outputs_collections, opened.name, outputs)


@add_arg_scope
def images_to_sequence(
    inputs: Any, data_format: str = "NHWC", outputs_collections: Any = None, scope: Any = None
) -> Any:
    """Makes each row of each image a sequence: the result is [width, batch * height, depth]."""
    common.layout(data_format, "NHWC", "NCHW")
    with name_scope(scope, "ImagesToSequence", [inputs]) as name:
        columns = array.transpose(inputs, [3, 0, 2, 1] if data_format == "NCHW" else [2, 0, 1, 3])
        width, _, _, depth = columns.shape.as_list()
        outputs = array.reshape(columns, [array.shape(columns)[0] if width is None else width, -1, depth])
        return utils.collect_named_outputs(outputs_collections, name, outputs)


@add_arg_scope
def sequence_to_images(
    inputs: Any,
    height: int,
    output_data_format: str = "channels_last",
    outputs_collections: Any = None,
    scope: Any = None,
) -> Any:
    with name_scope(scope, "SequenceToImages", [inputs]) as name:
        inputs = convert_to_tensor(inputs)
        width, _, depth = inputs.shape.as_list()
        columns = array.reshape(
            inputs, [array.shape(inputs)[0] if width is None else width, -1, height, depth]
        )
        outputs = array.transpose(
            columns, [1, 3, 2, 0] if output_data_format == "channels_first" else [1, 2, 0, 3]
        )
        return utils.collect_named_outputs(outputs_collections, name, outputs)


def scale_gradient(inputs: Any, gradient_multiplier: Any) -> Any:
    """The identity, whose gradient is multiplied on the way back."""
    inputs = convert_to_tensor(inputs)
    factor = convert_to_tensor(gradient_multiplier, inputs.dtype.base_dtype)
    return custom_gradient(lambda x: (array.identity(x), lambda grad: convert_to_tensor(grad) * factor))(
        inputs
    )


def dense_to_sparse_tensor(dense_tensor: Any, ignore_value: Any = None) -> Any:
    """Leaves out `ignore_value`, which by default is zero or the empty string."""
    dense_tensor = convert_to_tensor(dense_tensor)
    if ignore_value is None:
        ignore_value = "" if dense_tensor.dtype == dtypes.string else 0
    return dense_to_sparse(dense_tensor, ignore_value)
