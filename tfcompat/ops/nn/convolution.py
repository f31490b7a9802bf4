"""Plain, grouped and depthwise convolutions, and the ops that compute their gradients."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Size, Spec
from tfcompat.ops.backend import on_cpu
from tfcompat.ops.gradient_tools import is_wanted, shape_of
from tfcompat.ops.nn import windows
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.nn.convolve import Convolution
from tfcompat.ops.nn.patches import PatchConvolution
from tfcompat.ops.nn.precision import widened
from tfcompat.ops.nn.windows import Axis, Pads, Window

# Leaves YNNPACK the reductions and gives convolutions to Eigen, which is faster at them.
_CPU_OPTIONS = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_REDUCE"}
Sizes = Sequence[Size]
Plan = Convolution | PatchConvolution


class Settings(NamedTuple):
    """A convolution's attrs. Its methods take and give shapes in the op's own data format."""

    depthwise: bool
    strides: tuple[int, ...]
    padding: str
    data_format: str
    dilations: tuple[int, ...]
    explicit_paddings: tuple[int, ...] = ()

    @property
    def rank(self) -> int:
        return len(self.data_format)

    @property
    def channels(self) -> int:
        return self.data_format.index("C")

    @property
    def spatial(self) -> tuple[int, ...]:
        return windows.other_axes(self.data_format, self.rank)[1:]

    def check(self) -> None:
        windows.check_steps(self.rank, strides=self.strides, dilations=self.dilations)
        pads, count = self.explicit_paddings, 2 * self.rank if self.padding == "EXPLICIT" else 0
        if len(pads) != count:
            raise ShapeError(
                f"explicit_paddings must hold {count} values for {self.padding}, got {len(pads)}"
            )
        if pads and (min(pads) < 0 or any(self.pads(0) or ()) or any(self.pads(self.channels) or ())):
            raise ShapeError(
                f"explicit_paddings must be nonnegative, and zero for the batch and depth: got {list(pads)}"
            )

    def pads(self, axis: int) -> Pads | None:
        if self.padding == "EXPLICIT":
            return self.explicit_paddings[2 * axis], self.explicit_paddings[2 * axis + 1]
        return None if self.padding == "SAME" else (0, 0)

    def output_channels(self, depth: Size, inner: Size, outer: Size) -> Size:
        if self.depthwise:
            return specs.size((specs.merge_sizes(depth, inner), outer))
        if depth is None or inner is None or depth == inner:
            return outer
        if not inner or not depth or depth % inner:
            raise ShapeError(f"Depth of input ({depth}) is not a multiple of input depth of filter ({inner})")
        if self.rank == 5:
            specs.merge_sizes(depth, inner)
        if outer is not None and outer % (depth // inner):
            raise ShapeError(
                f"Depth of output ({outer}) is not a multiple of the number of groups ({depth // inner})"
            )
        return outer

    def output_shape(self, x: Sizes, w: Sizes, strict: bool = False) -> tuple[Size, ...]:
        shape = list(x)
        for axis, size in zip(self.spatial, w):
            steps = self.strides[axis], self.dilations[axis]
            shape[axis] = windows.output_size(x[axis], size, *steps, self.pads(axis), strict=strict)
        shape[self.channels] = self.output_channels(x[self.channels], *w[-2:])
        return tuple(shape)

    def plan(self, k: Call, x: Sequence[int], w: Sequence[int], grad: Array = None) -> Plan | None:
        """Makes the checks that TensorFlow leaves until the op runs. None if there is nothing to sum."""
        if any(steps[axis] != 1 for steps in (self.strides, self.dilations) for axis in (0, self.channels)):
            k.fail("strides and dilations in the batch and depth dimensions must be 1")
        if min(*x, *w) < 0:
            k.fail(f"Dimension {min(*x, *w)} must be >= 0")
        try:
            y = self.output_shape(x, w)
        except ShapeError as error:
            k.fail(str(error))
        if grad is not None and grad.shape != y:
            k.fail(
                f"Size of out_backprop doesn't match computed: it is {specs.show(grad.shape)}, but convolving"
                f" {specs.show(x)} with {specs.show(w)} gives {specs.show(y)}"
            )
        if 0 in (*x, *w, *y):
            return None
        window = Window(
            Axis.of(x[axis], size, self.strides[axis], self.dilations[axis], self.pads(axis))
            for axis, size in zip(self.spatial, w)
        )
        grouped = (*w[:-2], 1, math.prod(w[-2:])) if self.depthwise else w
        kind = Convolution if k.traced else PatchConvolution
        return kind(k, window, (x[0], *window.lengths, x[self.channels]), grouped)

    def channels_last(self, k: Call, x: Array) -> Array:
        return k.xp.moveaxis(_operand(k, x), self.channels, -1)


def _operand(k: Call, x: Array) -> Array:
    return k.xp.asarray(widened(x) if not k.traced or on_cpu() else x)


def _forward_shape(settings: Settings, x: Spec, w: Spec) -> Shape:
    settings.check()
    shapes = specs.with_rank(x.shape, settings.rank), specs.with_rank(w.shape, settings.rank, "the filter")
    return settings.output_shape(*shapes, strict=windows.is_building(x))


def _forward(settings: Settings, k: Call, x: Array, w: Array) -> Array:
    plan = settings.plan(k, x.shape, w.shape)
    if plan is None:
        return k.xp.zeros(settings.output_shape(x.shape, w.shape), x.dtype)
    y = plan.forward(settings.channels_last(k, x), _operand(k, w).reshape(plan.w_shape))
    return k.xp.moveaxis(y, -1, settings.channels)


def _given_shape(settings: Settings, sizes: Spec, *arrays: Spec) -> Shape:
    settings.check()
    for array in arrays:
        specs.with_rank(array.shape, settings.rank)
    specs.with_rank(sizes.shape, 1, "the sizes")
    given = specs.with_rank(sizes.integers(), settings.rank, "the result")
    return tuple(None if size is None or size < 0 else size for size in given)


def _input_gradient(settings: Settings, k: Call, sizes: np.ndarray, w: Array, grad: Array) -> Array:
    plan = settings.plan(k, sizes.tolist(), w.shape, grad)
    if plan is None:
        return k.xp.zeros(sizes.tolist(), w.dtype)
    x = plan.input_gradient(_operand(k, w).reshape(plan.w_shape), settings.channels_last(k, grad))
    return k.xp.moveaxis(x, -1, settings.channels)


def _filter_gradient(settings: Settings, k: Call, x: Array, sizes: np.ndarray, grad: Array) -> Array:
    plan = settings.plan(k, x.shape, sizes.tolist(), grad)
    if plan is None:
        return k.xp.zeros(sizes.tolist(), x.dtype)
    return plan.filter_gradient(settings.channels_last(k, x), settings.channels_last(k, grad)).reshape(
        sizes.tolist()
    )


def _family(forward: str, to_input: str, to_filter: str, attrs: str, sizes_type: str = "int32") -> None:
    """Registers a convolution and its two gradient ops. The gradient of each is made of the other two."""
    depthwise = forward.startswith("Depthwise")

    def bind(function: Callable[..., Any]) -> Callable[..., Any]:
        if "explicit_paddings" in attrs:
            return lambda *inputs, strides, padding, data_format, dilations, explicit_paddings: function(
                Settings(depthwise, strides, padding, data_format, dilations, explicit_paddings), *inputs
            )
        return lambda *inputs, strides, padding, data_format, dilations: function(
            Settings(depthwise, strides, padding, data_format, dilations), *inputs
        )

    options: dict[str, Any] = {"heavy": True, "cpu_options": _CPU_OPTIONS}
    op(forward, "input: T, filter: T -> output: T", attrs, shape=bind(_forward_shape), **options)(
        bind(_forward)
    )
    op(
        to_input,
        f"input_sizes: {sizes_type}, filter: T, out_backprop: T -> output: T",
        attrs if sizes_type == "int32" else f"{attrs}; {sizes_type}: index = int32",
        shape=bind(_given_shape),
        static=["input_sizes"],
        **options,
    )(bind(_input_gradient))
    op(
        to_filter,
        "input: T, filter_sizes: int32, out_backprop: T -> output: T",
        attrs,
        shape=bind(lambda settings, x, sizes, grad: _given_shape(settings, sizes, x, grad)),
        static=["filter_sizes"],
        **options,
    )(bind(_filter_gradient))

    def sized(result: Any, like: Any) -> Any:
        result.set_shape(like.shape)
        return result

    @gradient(forward)
    def _(node: Any, grad: Any) -> list[Any]:
        x, w = node.inputs
        return [
            sized(emit_like(node, to_input, shape_of(x), w, grad), x) if is_wanted(node, 0) else None,
            sized(emit_like(node, to_filter, x, shape_of(w), grad), w) if is_wanted(node, 1) else None,
        ]

    @gradient(to_input)
    def _(node: Any, grad: Any) -> list[Any]:
        _, w, y = node.inputs
        return [None, emit_like(node, to_filter, grad, shape_of(w), y), emit_like(node, forward, grad, w)]

    @gradient(to_filter)
    def _(node: Any, grad: Any) -> list[Any]:
        x, _, y = node.inputs
        return [emit_like(node, to_input, shape_of(x), grad, y), None, emit_like(node, forward, x, grad)]


_2D = "data_format: 'NHWC'|'NCHW' = 'NHWC'; dilations: list(int) = [1, 1, 1, 1]"
_family(
    "Conv2D",
    "Conv2DBackpropInput",
    "Conv2DBackpropFilter",
    "T: floating; strides: list(int); use_cudnn_on_gpu: bool = True; padding: 'SAME'|'VALID'|'EXPLICIT';"
    f" explicit_paddings: list(int) = []; {_2D}",
)
_family(
    "DepthwiseConv2dNative",
    "DepthwiseConv2dNativeBackpropInput",
    "DepthwiseConv2dNativeBackpropFilter",
    f"T: floating; strides: list(int); padding: 'SAME'|'VALID'; {_2D}",
)
_family(
    "Conv3D",
    "Conv3DBackpropInputV2",
    "Conv3DBackpropFilterV2",
    "T: floating; strides: list(int); padding: 'SAME'|'VALID'; data_format: 'NDHWC'|'NCDHW' = 'NDHWC';"
    " dilations: list(int) = [1, 1, 1, 1, 1]",
    "Tshape",
)
