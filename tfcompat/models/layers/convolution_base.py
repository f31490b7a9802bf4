"""The work of the convolution layers, for any number of dimensions."""

from __future__ import annotations

from typing import Any, ClassVar

from tfcompat.builders import array, nn
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.layers import utils
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec
from tfcompat.models.layers.weighted import add_configured_weight, keep_options, option_names

_COMMON = (
    *("filters", "kernel_size", "strides", "padding", "data_format"),
    *("activation", "use_bias", "activity_regularizer"),
)


class Conv(Layer):
    _settings: ClassVar[tuple[str, ...]] = (*_COMMON, "dilation_rate", *option_names("kernel", "bias"))
    _convolution_op: Any = None
    activation: Any

    def _configure(self, rank: int, arguments: dict[str, Any]) -> None:
        """Does the work of a constructor, whose own arguments these are."""
        Layer.__init__(self, arguments["trainable"], arguments["name"], **arguments["kwargs"])
        keep_options(self, arguments)
        self.rank, self.filters, self.use_bias = rank, int(arguments["filters"]), arguments["use_bias"]
        self.kernel_size, self.strides, self.dilation_rate = (
            tuple(map(int, utils.normalize_tuple(arguments.get(key, 1), rank, key)))
            for key in ("kernel_size", "strides", "dilation_rate")
        )
        causal = rank == 1 and str(arguments["padding"]).lower() == "causal"
        self.padding = "causal" if causal else utils.normalize_padding(arguments["padding"])
        self.data_format = utils.normalize_data_format(arguments["data_format"] or "channels_last")
        self.input_spec = InputSpec(ndim=rank + 2)

    @property
    def _op_padding(self) -> str:
        return "SAME" if self.padding == "same" else "VALID"

    def build(self, input_shape: Any) -> None:
        axis = utils.channel_axis(self.data_format)
        depth = TensorShape(input_shape).with_rank(self.rank + 2).as_list()[axis]
        if depth is None:
            raise ValueError("The channel dimension of the inputs should be defined. Found `None`.")
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: depth})
        self._add_kernels(depth)
        self.bias = add_configured_weight(self, "bias", [self.filters]) if self.use_bias else None
        self.built = True

    def _add_kernels(self, depth: int) -> None:
        self.kernel = add_configured_weight(self, "kernel", [*self.kernel_size, depth, self.filters])

    def _padded(self, inputs: Any) -> Any:
        if self.padding != "causal":
            return inputs
        before = self.dilation_rate[0] * (self.kernel_size[0] - 1)
        return array.pad(inputs, utils.laid_out([0, 0], [[before, 0]], [0, 0], self.data_format))

    def _convolve(self, inputs: Any) -> Any:
        # A dilated convolution holds tensors, which may belong to another call's loop or branch.
        if self._convolution_op is None or max(self.dilation_rate) > 1:
            self._convolution_op = nn.Convolution(
                inputs.shape,
                self.kernel.shape,
                self._op_padding,
                self.strides,
                self.dilation_rate,
                data_format=utils.convert_data_format(self.data_format, self.rank + 2),
            )
        return self._convolution_op(self._padded(inputs), self.kernel)

    def _biased(self, outputs: Any) -> Any:
        if not self.use_bias:
            return outputs
        if self.data_format == "channels_first" and outputs.shape.ndims == 3:
            return outputs + array.reshape(self.bias, (1, self.filters, 1))
        return nn.bias_add(outputs, self.bias, utils.convert_data_format(self.data_format, 4))

    def _activated(self, outputs: Any) -> Any:
        return outputs if self.activation is None else self.activation(outputs)

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        return self._activated(self._biased(self._convolve(inputs)))

    def _output_length(self, length: Any, axis: int) -> Any:
        return utils.conv_output_length(
            length, self.kernel_size[axis], self.padding, self.strides[axis], self.dilation_rate[axis]
        )

    def _output_sizes(self, batch: Any, lengths: list[Any]) -> list[Any]:
        lengths = [self._output_length(length, axis) for axis, length in enumerate(lengths)]
        return utils.laid_out(batch, lengths, self.filters, self.data_format)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        sizes = TensorShape(input_shape).with_rank(self.rank + 2).as_list()
        return TensorShape(self._output_sizes(sizes[0], utils.spatial(sizes, self.data_format)))


class ConvTranspose(Conv):
    _settings = (*_COMMON, *option_names("kernel", "bias"))

    def _add_kernels(self, depth: int) -> None:
        self.kernel = add_configured_weight(self, "kernel", [*self.kernel_size, self.filters, depth])

    def _output_length(self, length: Any, axis: int) -> Any:
        return utils.deconv_output_length(length, self.kernel_size[axis], self.padding, self.strides[axis])

    def _convolve(self, inputs: Any) -> Any:
        shape = array.shape(inputs)
        batch, *lengths = (
            shape[axis] for axis in [0, *utils.spatial(range(self.rank + 2), self.data_format)]
        )
        wanted = array.stack(self._output_sizes(batch, lengths))
        if self.rank == 2:
            wanted[0]  # TensorFlow makes this unused slice, and graph-level seeds count nodes.
        outputs = (nn.conv2d_transpose if self.rank == 2 else nn.conv3d_transpose)(
            inputs,
            self.kernel,
            wanted,
            utils.laid_out(1, self.strides, 1, self.data_format),
            padding=self._op_padding,
            data_format=utils.convert_data_format(self.data_format, self.rank + 2),
        )
        outputs.set_shape(self.compute_output_shape(inputs.shape))
        return outputs


class SeparableConv(Conv):
    _settings = (
        *_COMMON,
        "dilation_rate",
        "depth_multiplier",
        *option_names("depthwise", "pointwise", "bias"),
    )

    def _configure(self, rank: int, arguments: dict[str, Any]) -> None:
        super()._configure(rank, arguments)
        self.depth_multiplier = arguments["depth_multiplier"]

    def _add_kernels(self, depth: int) -> None:
        each = [*self.kernel_size, depth, self.depth_multiplier]
        across = [*[1] * self.rank, depth * self.depth_multiplier, self.filters]
        self.depthwise_kernel = add_configured_weight(self, "depthwise_kernel", each, "depthwise")
        self.pointwise_kernel = add_configured_weight(self, "pointwise_kernel", across, "pointwise")

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        kernels, strides, rate = (
            [self.depthwise_kernel, self.pointwise_kernel],
            self.strides,
            self.dilation_rate,
        )
        height = 2 if self.data_format == "channels_first" else 1
        if self.rank == 1:  # A sequence is convolved as an image of height 1.
            inputs = array.expand_dims(self._padded(inputs), height)
            kernels = [array.expand_dims(kernel, 0) for kernel in kernels]
            strides, rate = strides * 2, (1, *rate)
        outputs = nn.separable_conv2d(
            inputs,
            kernels[0],
            kernels[1],
            strides=utils.laid_out(1, strides, 1, self.data_format),
            padding=self._op_padding,
            rate=rate,
            data_format=utils.convert_data_format(self.data_format, 4),
        )
        outputs = self._biased(outputs)
        return self._activated(array.squeeze(outputs, [height]) if self.rank == 1 else outputs)
