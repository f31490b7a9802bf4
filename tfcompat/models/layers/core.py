"""Dense, dropout and flatten layers."""

from __future__ import annotations

from math import prod
from typing import Any

from tfcompat.builders import array, math, nn, sparse
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.models.layers import utils
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec
from tfcompat.models.layers.weighted import (
    ZEROS,
    add_configured_weight,
    apply_once,
    keep_options,
    option_names,
)


class Dense(Layer):
    _settings = ("units", "activation", "use_bias", "activity_regularizer", *option_names("kernel", "bias"))
    supports_masking = True
    activation: Any

    def __init__(
        self,
        units: Any,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        if "input_dim" in kwargs:
            kwargs.setdefault("input_shape", (kwargs.pop("input_dim"),))
        super().__init__(trainable=trainable, name=name, **kwargs)
        keep_options(self, locals())
        self.units, self.use_bias = int(units), use_bias
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        dtype = dtypes.as_dtype(self.dtype or dtypes.float32)
        if not (dtype.is_floating or dtype.is_complex):
            raise TypeError(f"Unable to build `Dense` layer with non-floating point dtype {dtype!r}")
        depth = TensorShape(input_shape).as_list()[-1]
        if depth is None:
            raise ValueError("The last dimension of the inputs to `Dense` should be defined. Found `None`.")
        self.input_spec = InputSpec(min_ndim=2, axes={-1: depth})
        self.kernel = add_configured_weight(self, "kernel", [depth, self.units])
        self.bias = add_configured_weight(self, "bias", [self.units]) if self.use_bias else None
        self.built = True

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        rank = len(inputs.shape)
        if rank > 2:
            outputs = math.tensordot(inputs, self.kernel, [[rank - 1], [0]])
            outputs.set_shape(self.compute_output_shape(inputs.shape))
        elif isinstance(inputs, SparseTensor):
            outputs = sparse.sparse_tensor_dense_matmul(math.cast(inputs, self.dtype), self.kernel)
        else:
            outputs = math.matmul(math.cast(inputs, self.dtype), self.kernel)
        if self.use_bias:
            outputs = nn.bias_add(outputs, self.bias)
        return outputs if self.activation is None else self.activation(outputs)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        sizes = TensorShape(input_shape).with_rank_at_least(2).as_list()
        if sizes[-1] is None:
            raise ValueError(
                f"The innermost dimension of input_shape must be defined, but saw: {input_shape}"
            )
        return TensorShape([*sizes[:-1], self.units])


class Dropout(Layer):
    _settings = ("rate", "noise_shape", "seed")
    supports_masking = True

    def __init__(
        self, rate: Any = 0.5, noise_shape: Any = None, seed: Any = None, name: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def _get_noise_shape(self, inputs: Any) -> Any:
        if not isinstance(self.noise_shape, list | tuple | TensorShape):
            return self.noise_shape
        shape = array.shape(inputs)
        sizes = [getattr(size, "value", size) for size in self.noise_shape]
        return convert_to_tensor([shape[axis] if size is None else size for axis, size in enumerate(sizes)])

    def call(self, inputs: Any, training: Any = False) -> Any:  # type: ignore[override]
        return utils.smart_cond(
            False if training is None else training,
            lambda: nn.dropout(
                inputs, noise_shape=self._get_noise_shape(inputs), seed=self.seed, rate=self.rate
            ),
            lambda: array.identity(inputs),
        )

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


class Flatten(Layer):
    _settings = ("data_format",)

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = utils.normalize_data_format(data_format or "channels_last")
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        rank = len(inputs.shape)
        if self.data_format == "channels_first" and rank > 1:
            inputs = array.transpose(inputs, [0, *range(2, rank), 1])
        batch, depth = self.compute_output_shape(inputs.shape).as_list()
        # An empty batch leaves -1 without a solution, so the depth is given where it is known.
        outputs = array.reshape(inputs, (batch or array.shape(inputs)[0], -1 if depth is None else depth))
        outputs.set_shape([batch, depth])
        return outputs

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        batch, *rest = TensorShape(input_shape).as_list() or [1]
        return TensorShape([batch, None if None in rest else prod(rest)])


def dense(
    inputs: Any,
    units: Any,
    activation: Any = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = ZEROS,
    kernel_regularizer: Any = None,
    bias_regularizer: Any = None,
    activity_regularizer: Any = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
) -> Any:
    return apply_once(Dense, locals())


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: Any = None,
    training: Any = False,
    name: Any = None,
) -> Any:
    return Dropout(rate, noise_shape, seed, name).apply(inputs, training=training)


def flatten(inputs: Any, name: Any = None, data_format: str = "channels_last") -> Any:
    return Flatten(data_format, name=name).apply(inputs)
