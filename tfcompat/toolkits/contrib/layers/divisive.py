"""Generalized divisive normalization: `y[i] = x[i] / sqrt(beta[i] + sum_j gamma[j, i] * x[j]**2)`."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, initializers, math
from tfcompat.builders.gradients.custom import custom_gradient
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec
from tfcompat.models.layers.weighted import apply_once
from tfcompat.toolkits.contrib.layers import utils


def _at_least(value: Any, bound: float) -> Any:
    """A maximum that still lets gradient descent lift a value from below the bound."""

    def clipped(x: Any) -> Any:
        def backward(grad: Any) -> Any:
            return grad * math.cast(math.logical_or(x >= bound, grad < 0), grad.dtype)

        return math.maximum(x, bound), backward

    return custom_gradient(clipped)(convert_to_tensor(value))


class GDN(Layer):
    def __init__(
        self,
        inverse: bool = False,
        beta_min: float = 1e-6,
        gamma_init: float = 0.1,
        reparam_offset: float = 2**-18,
        data_format: str = "channels_last",
        activity_regularizer: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable=trainable, name=name, activity_regularizer=activity_regularizer, **kwargs)
        if data_format not in ("channels_first", "channels_last"):
            raise ValueError(f"Unsupported `data_format` for GDN layer: {data_format}.")
        self.inverse, self.data_format = inverse, data_format
        self._beta_min, self._gamma_init, self._pedestal = beta_min, gamma_init, reparam_offset**2
        self.input_spec = InputSpec(min_ndim=3, max_ndim=5)

    def _add_positive(self, name: str, start: np.ndarray, least: float) -> Any:
        """The variable holds a square root, so small values take small steps."""
        initializer = initializers.Constant(np.sqrt(start + self._pedestal))
        root = self.add_weight(f"reparam_{name}", start.shape, self.dtype, initializer)
        return math.square(_at_least(root, (least + self._pedestal) ** 0.5)) - self._pedestal

    def build(self, input_shape: Any) -> None:
        depth = utils.channel_dimension(input_shape, self.data_format)
        self.beta = self._add_positive("beta", np.ones(depth), self._beta_min)
        self.gamma = self._add_positive("gamma", self._gamma_init * np.eye(depth), 0.0)
        self.built = True

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        last = inputs.shape.ndims - 1
        axis = 1 if self.data_format == "channels_first" else last
        norm = math.sqrt(math.tensordot(math.square(inputs), self.gamma, [[axis], [0]]) + self.beta)
        if axis != last:
            norm = array.transpose(norm, [0, last, *range(1, last)])
        outputs = inputs * norm if self.inverse else inputs / norm
        outputs.set_shape(inputs.shape)
        return outputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


def gdn(
    inputs: Any,
    inverse: bool = False,
    beta_min: float = 1e-6,
    gamma_init: float = 0.1,
    reparam_offset: float = 2**-18,
    data_format: str = "channels_last",
    activity_regularizer: Any = None,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
) -> Any:
    return apply_once(GDN, locals())
