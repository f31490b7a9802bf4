"""Max and average pooling layers."""

from __future__ import annotations

from typing import Any, ClassVar

from tfcompat.builders import array, nn
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.layers import utils
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec


class _Pooling(Layer):
    _settings = ("pool_size", "strides", "padding", "data_format")
    _rank: ClassVar[int]
    _function: ClassVar[str]

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        if strides is None:
            raise ValueError("Argument `strides` must not be None.")
        super().__init__(name=name, **kwargs)
        self.pool_size = utils.normalize_tuple(pool_size, self._rank, "pool_size")
        self.strides = utils.normalize_tuple(strides, self._rank, "strides")
        self.padding = utils.normalize_padding(padding)
        self.data_format = utils.normalize_data_format(data_format or "channels_last")
        self.input_spec = InputSpec(ndim=self._rank + 2)

    def _pool(self, inputs: Any, data_format: str) -> Any:
        window, strides = (
            utils.laid_out(1, [*map(int, sizes), 1][: max(self._rank, 2)], 1, data_format)
            for sizes in (self.pool_size, self.strides)
        )
        layout = utils.convert_data_format(data_format, len(window))
        return getattr(nn, self._function)(inputs, window, strides, self.padding.upper(), data_format=layout)

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        channels_first = self.data_format == "channels_first"
        if self._rank == 1:  # A sequence is pooled as an image of width 1.
            width = 3 if channels_first else 2
            return array.squeeze(self._pool(array.expand_dims(inputs, width), self.data_format), width)
        if self._rank == 3 and channels_first:
            pooled = self._pool(array.transpose(inputs, (0, 2, 3, 4, 1)), "channels_last")
            return array.transpose(pooled, (0, 4, 1, 2, 3))
        return self._pool(inputs, self.data_format)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        sizes = TensorShape(input_shape).with_rank(self._rank + 2).as_list()
        lengths = [
            utils.conv_output_length(length, window, self.padding, stride)
            for length, window, stride in zip(
                utils.spatial(sizes, self.data_format), self.pool_size, self.strides
            )
        ]
        channels = sizes[utils.channel_axis(self.data_format)]
        return TensorShape(utils.laid_out(sizes[0], lengths, channels, self.data_format))


class MaxPooling1D(_Pooling):
    _rank, _function = 1, "max_pool"


class MaxPooling2D(_Pooling):
    _rank, _function = 2, "max_pool"


class MaxPooling3D(_Pooling):
    _rank, _function = 3, "max_pool3d"


class AveragePooling1D(_Pooling):
    _rank, _function = 1, "avg_pool"


class AveragePooling2D(_Pooling):
    _rank, _function = 2, "avg_pool"


class AveragePooling3D(_Pooling):
    _rank, _function = 3, "avg_pool3d"


def _functional(kind: type[_Pooling], function_name: str) -> Any:
    def pool(
        inputs: Any,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
    ) -> Any:
        return kind(pool_size, strides, padding, data_format, name).apply(inputs)

    pool.__name__ = pool.__qualname__ = function_name
    return pool


max_pooling1d = _functional(MaxPooling1D, "max_pooling1d")
max_pooling2d = _functional(MaxPooling2D, "max_pooling2d")
max_pooling3d = _functional(MaxPooling3D, "max_pooling3d")
average_pooling1d = _functional(AveragePooling1D, "average_pooling1d")
average_pooling2d = _functional(AveragePooling2D, "average_pooling2d")
average_pooling3d = _functional(AveragePooling3D, "average_pooling3d")
