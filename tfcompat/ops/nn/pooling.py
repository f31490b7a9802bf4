"""Max and average pooling. The window spans every axis, so each data format is pooled as it lies."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import check_indices, jax, jnp, lax, scatter, total
from tfcompat.ops.gradient_tools import shape_of
from tfcompat.ops.nn import windows
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.nn.precision import widened
from tfcompat.ops.nn.windows import Axis, Window, lowest

# Up to here a compiled window is unrolled, which runs faster than XLA's own windowed ops.
_MOST_TAPS = 27


class Settings(NamedTuple):
    ksize: Sequence[int]
    strides: Sequence[int]
    padding: str
    data_format: str

    def _along(self, shape: Sequence[Any]) -> list[Any]:
        pads = None if self.padding == "SAME" else (0, 0)
        return [
            (length, size, stride, 1, pads) for length, size, stride in zip(shape, self.ksize, self.strides)
        ]

    def input_shape(self, shape: Shape) -> tuple[specs.Size, ...]:
        windows.check_steps(len(self.data_format), ksize=self.ksize, strides=self.strides)
        return specs.with_rank(shape, len(self.data_format))

    def output_shape(self, x: Spec) -> Shape:
        strict = windows.is_building(x)
        return tuple(
            windows.output_size(*axis, strict=strict) for axis in self._along(self.input_shape(x.shape))
        )

    def window(self, k: Call, shape: Sequence[int], grad: Array = None, over_depth: bool = False) -> Window:
        """Makes the checks that TensorFlow leaves until the op runs."""
        channels = self.data_format.index("C")
        size, stride = self.ksize[channels], self.strides[channels]
        if self.ksize[0] != 1 or self.strides[0] != 1:
            k.fail("Pooling is not supported on the batch dimension", errors.UnimplementedError)
        if (size, stride) != (1, 1) and not (
            over_depth and size == stride == math.prod(self.ksize) and shape[channels] % size == 0
        ):
            k.fail(
                "Only 2-D max pooling can pool across channels, with a window that spans no other axis,"
                " equals its stride and divides the depth",
                errors.UnimplementedError,
            )
        try:
            window = Window(Axis.of(*axis) for axis in self._along(shape))
        except specs.ShapeError as error:
            k.fail(str(error))
        if grad is not None and grad.shape != window.counts:
            k.fail(f"Expected a gradient of shape {specs.show(window.counts)}, got {specs.show(grad.shape)}")
        return window


def _is_large(k: Call, window: Window) -> bool:
    return k.traced and window.tap_count > _MOST_TAPS


def _maxima(k: Call, window: Window, x: Array) -> Array:
    if 0 in window.counts:
        return k.xp.zeros(window.counts, x.dtype)
    if window.is_global:
        return x.max(window.pooled_axes, keepdims=True)
    if _is_large(k, window):
        return lax.reduce_window(x, lowest(x.dtype), lax.max, window.sizes, window.strides, window.pads)
    return functools.reduce(k.xp.maximum, window.taps(k, x, lowest(x.dtype)))


def _index_dtype(x: Array) -> np.dtype:
    return np.dtype(np.int32 if x.size < 2**31 else np.int64)


def _positions(k: Call, window: Window, x: Array) -> Array:
    """The flat index of each window's first maximum."""
    dtype = _index_dtype(x)
    if 0 in window.counts:
        return k.xp.zeros(window.counts, dtype)
    if window.is_global:
        indices = k.xp.arange(x.size, dtype=dtype).reshape(x.shape)
        return k.xp.where(x < _maxima(k, window, x), x.size, indices).min(window.pooled_axes, keepdims=True)
    if _is_large(k, window):

        def better(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
            takes_b = (b[0] > a[0]) | (~(b[0] < a[0]) & (b[1] < a[1]))
            return lax.select(takes_b, b[0], a[0]), lax.select(takes_b, b[1], a[1])

        pairs = jnp.asarray(x), jnp.arange(x.size, dtype=dtype).reshape(x.shape)
        start = lowest(x.dtype), np.array(x.size, dtype)
        return lax.reduce_window(pairs, start, better, window.sizes, window.strides, window.pads)[1]
    steps = [math.prod(x.shape[axis + 1 :]) for axis in range(x.ndim)]
    corners = window.grid((axis.starts * step).astype(dtype) for axis, step in zip(window.axes, steps))
    offsets = (np.array(list(np.ndindex(window.sizes))) @ steps).astype(dtype)
    winners = window.winners(k, window.taps(k, x, lowest(x.dtype)))
    return sum(corners, k.xp.take(offsets, winners, mode="clip"))


def _scattered(k: Call, shape: Sequence[int], positions: Array, grad: Array) -> Array:
    zeros = k.xp.zeros(math.prod(shape), grad.dtype)
    return scatter(k, zeros, positions.ravel(), grad.ravel(), "add").reshape(shape)


def _max_pool(settings: Settings, k: Call, x: Array) -> Array:
    maxima = _maxima(k, settings.window(k, x.shape, over_depth=x.ndim == 4), x)
    # TensorFlow's 2-D kernel starts from the lowest finite number, so a window of -inf gives that.
    is_numpy_float = x.dtype.kind == "f"
    return k.xp.maximum(maxima, np.finfo(x.dtype).min) if x.ndim == 4 and is_numpy_float else maxima


def _max_pool_grad(settings: Settings, k: Call, x: Array, y: Array, grad: Array) -> Array:
    window = settings.window(k, x.shape, grad, over_depth=True)
    if not grad.size:
        return k.xp.zeros(x.shape, grad.dtype)
    if window.is_global:
        indices = k.xp.arange(x.size, dtype=_index_dtype(x)).reshape(x.shape)
        return k.xp.where(indices == _positions(k, window, x), grad, 0)
    if _is_large(k, window):
        return _scattered(k, x.shape, _positions(k, window, x), grad)
    winners = window.winners(k, window.taps(k, x, lowest(x.dtype)))
    return window.spread(k, window.shares(k, winners, grad), grad.dtype)


def _max_pool_3d_grad(settings: Settings, k: Call, x: Array, y: Array, grad: Array) -> Array:
    """TensorFlow's CPU kernel gives the whole gradient to every input that is close to the maximum."""
    window = settings.window(k, x.shape, grad)
    if not grad.size:
        return k.xp.zeros(x.shape, grad.dtype)

    def share(inputs: Array) -> Array:
        return k.xp.where(abs(inputs - y) < 1e-5, grad, 0)

    if window.is_global:
        return share(x)  # Broadcasting does the work of many taps.
    return window.spread(k, map(share, window.taps(k, x, lowest(x.dtype))), grad.dtype)


def _max_pool_grad_grad(settings: Settings, k: Call, x: Array, y: Array, grad: Array) -> Array:
    return k.xp.take(grad.ravel(), _positions(k, settings.window(k, x.shape, y, over_depth=True), x))


def _coverage(window: Window, dtype: np.dtype) -> np.ndarray:
    """How many inputs each place covers, since an average leaves out the padding."""
    inside = window.grid(
        np.minimum(a.starts + a.size, a.length) - np.maximum(a.starts, 0) if any(pads) else np.array([a.size])
        for a, pads in zip(window.axes, window.pads)
    )
    return functools.reduce(operator.mul, inside).astype(dtype)


def _sums(k: Call, window: Window, x: Array) -> Array:
    if window.is_global:
        return total(x, window.pooled_axes, keepdims=True)
    if k.traced:
        return lax.reduce_window(x, np.zeros((), x.dtype), lax.add, window.sizes, window.strides, window.pads)
    return functools.reduce(operator.add, window.taps(k, x))


def _avg_pool(settings: Settings, k: Call, x: Array) -> Array:
    x, window = widened(x), settings.window(k, x.shape)
    if 0 in window.counts:
        return k.xp.zeros(window.counts, x.dtype)
    return _sums(k, window, x) / _coverage(window, x.dtype)


def _avg_pool_grad(settings: Settings, k: Call, sizes: np.ndarray, grad: Array) -> Array:
    grad, window = widened(grad), settings.window(k, sizes.tolist(), grad)
    if not grad.size:
        return k.xp.zeros(window.lengths, grad.dtype)
    share = grad / _coverage(window, grad.dtype)
    if window.is_global:
        return k.xp.broadcast_to(share, window.lengths)
    if k.traced:
        x = jax.ShapeDtypeStruct(window.lengths, grad.dtype)
        return jax.linear_transpose(functools.partial(_sums, k, window), x)(share)[0]
    return window.spread(k, [share] * window.tap_count, grad.dtype)


def _from_attrs(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *inputs, ksize, strides, padding, data_format: function(
        Settings(ksize, strides, padding, data_format), *inputs
    )


def _pooled_shape(settings: Settings, x: Spec, *_: Spec) -> Shape:
    return settings.output_shape(x)


def _input_shape(settings: Settings, x: Spec, *_: Spec) -> Shape:
    return settings.input_shape(x.shape)


def _given_shape(settings: Settings, sizes: Spec, grad: Spec) -> Shape:
    return settings.input_shape(sizes.as_shape())


def _grad_grad_shape(settings: Settings, x: Spec, y: Spec, grad: Spec) -> Shape:
    specs.merge(x.shape, grad.shape)
    return specs.merge(settings.output_shape(x), y.shape)


_PADDING = "padding: 'SAME'|'VALID'"
_WINDOW = f"ksize: list(int); strides: list(int); {_PADDING}"
_2D, _3D = "data_format: 'NHWC'|'NCHW' = 'NHWC'", "data_format: 'NDHWC'|'NCDHW' = 'NDHWC'"
_MAX_TYPES, _3D_TYPES = "T: floating|signed|uint16|uint8 = float32", "bfloat16|float16|float32"
_BACKWARD, _BY_SHAPE = "orig_input: T, orig_output: T, grad: T", "orig_input_shape: int32, grad: T"

# Op type: inputs, other attrs, shape rule, kernel.
_POOLS: dict[str, tuple[str, str, Callable[..., Any], Callable[..., Any]]] = {
    "MaxPool": ("input: T", f"{_2D}; {_MAX_TYPES}", _pooled_shape, _max_pool),
    "MaxPoolGrad": (_BACKWARD, f"{_2D}; T: real = float32", _input_shape, _max_pool_grad),
    "MaxPoolGradGrad": (_BACKWARD, f"{_2D}; T: real", _grad_grad_shape, _max_pool_grad_grad),
    "MaxPool3D": ("input: T", f"{_3D}; T: {_3D_TYPES}", _pooled_shape, _max_pool),
    "MaxPool3DGrad": (
        "orig_input: TInput, orig_output: TInput, grad: T",
        f"{_3D}; T: {_3D_TYPES} = float32; TInput: {_3D_TYPES} = float32",
        _input_shape,
        _max_pool_3d_grad,
    ),
    "MaxPool3DGradGrad": (_BACKWARD, f"{_3D}; T: real", _grad_grad_shape, _max_pool_grad_grad),
    "AvgPool": ("value: T", f"{_2D}; T: floating", _pooled_shape, _avg_pool),
    "AvgPoolGrad": (_BY_SHAPE, f"{_2D}; T: floating", _given_shape, _avg_pool_grad),
    "AvgPool3D": ("input: T", f"{_3D}; T: floating", _pooled_shape, _avg_pool),
    "AvgPool3DGrad": (_BY_SHAPE, f"{_3D}; T: floating", _given_shape, _avg_pool_grad),
}
for _name, (_inputs, _attrs, _rule, _kernel) in _POOLS.items():
    op(
        _name,
        f"{_inputs} -> output: T",
        f"{_WINDOW}; {_attrs}",
        shape=_from_attrs(_rule),
        static=["orig_input_shape"] if _inputs == _BY_SHAPE else (),
    )(_from_attrs(_kernel))


def _with_window_inputs(name: str) -> None:
    """Registers the V2 form of an op, which takes `ksize` and `strides` as its last two inputs."""
    inputs, attrs, rule, kernel = _POOLS[name]

    def shape(*given: Spec, padding: str, data_format: str) -> Shape:
        *arrays, ksize, strides = given
        for vector in (ksize, strides):
            specs.merge(vector.shape, (4,))
        if ksize.value is None or strides.value is None:
            return specs.unknown(4)
        return rule(Settings(ksize.value.tolist(), strides.value.tolist(), padding, data_format), *arrays)

    @op(
        f"{name}V2",
        f"{inputs}, ksize: int32, strides: int32 -> output: T",
        f"{_PADDING}; {attrs}",
        shape=shape,
        static=["ksize", "strides"],
    )
    def _(k: Call, *given: Array, padding: str, data_format: str) -> Array:
        *arrays, ksize, strides = given
        return kernel(Settings(ksize.tolist(), strides.tolist(), padding, data_format), k, *arrays)


def _max_pool_gradients(forward: str, backward: str, again: str) -> None:
    """Inputs past the arrays are the window of a V2 op."""

    @gradient(forward)
    def _(node: Any, grad: Any) -> list[Any]:
        x, *window = node.inputs
        return [emit_like(node, backward, x, node.outputs[0], grad, *window), *[None for _ in window]]

    @gradient(backward, again)
    def _(node: Any, grad: Any) -> list[Any]:
        x, y, _, *window = node.inputs
        other = emit_like(node, again if node.type == backward else backward, x, y, grad, *window)
        return [raw.ZerosLike(x), raw.ZerosLike(y), other, *[None for _ in window]]


for _name in ("MaxPool", "MaxPoolGrad", "MaxPoolGradGrad"):
    _with_window_inputs(_name)
_max_pool_gradients("MaxPool", "MaxPoolGrad", "MaxPoolGradGrad")
_max_pool_gradients("MaxPoolV2", "MaxPoolGradV2", "MaxPoolGradGradV2")
_max_pool_gradients("MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad")


@gradient("AvgPool", "AvgPool3D")
def _avg_pool_gradient(node: Any, grad: Any) -> list[Any]:
    return [emit_like(node, f"{node.type}Grad", shape_of(node.inputs[0]), grad)]


@gradient("AvgPoolGrad", "AvgPool3DGrad")
def _avg_pool_grad_gradient(node: Any, grad: Any) -> list[Any]:
    return [None, emit_like(node, node.type.removesuffix("Grad"), grad)]


_ARGMAX = f"{_WINDOW}; include_batch_in_index: bool = False; T: real; Targmax: index"


def _argmax_shape(x: Spec, *_: Spec, ksize: Sequence[int], strides: Sequence[int], padding: str) -> Shape:
    return Settings(ksize, strides, padding, "NHWC").output_shape(x)


def _batch_offsets(x: Array, include_batch_in_index: bool) -> np.ndarray:
    """What the flat indices lack when each counts from the start of its own image."""
    step = 0 if include_batch_in_index else math.prod(x.shape[1:])
    return np.arange(x.shape[0]).reshape(-1, 1, 1, 1) * step


@op(
    "MaxPoolWithArgmax",
    "input: T -> output: T, argmax: Targmax",
    f"{_ARGMAX} = int64",
    shape=lambda x, *, ksize, strides, padding: (
        [_argmax_shape(x, ksize=ksize, strides=strides, padding=padding)] * 2
    ),
)
def _max_pool_with_argmax(
    k: Call,
    x: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    include_batch_in_index: bool,
) -> list[Array]:
    window = Settings(ksize, strides, padding, "NHWC").window(k, x.shape)
    return [_maxima(k, window, x), _positions(k, window, x) - _batch_offsets(x, include_batch_in_index)]


def _flat_positions(k: Call, x: Array, argmax: Array, include_batch_in_index: bool) -> Array:
    check_indices(k, argmax, math.prod(x.shape[0 if include_batch_in_index else 1 :]), "argmax")
    return argmax + _batch_offsets(x, include_batch_in_index)


def _argmax_grad_shape(x: Spec, grad: Spec, argmax: Spec) -> Shape:
    specs.with_rank(specs.merge(grad.shape, argmax.shape), 4, "the gradient")
    return specs.with_rank(x.shape, 4)


@op(
    "MaxPoolGradWithArgmax",
    "input: T, grad: T, argmax: Targmax -> output: T",
    _ARGMAX,
    shape=_argmax_grad_shape,
)
def _argmax_grad(k: Call, x: Array, grad: Array, argmax: Array, *, include_batch_in_index: bool) -> Array:
    return _scattered(k, x.shape, _flat_positions(k, x, argmax, include_batch_in_index), grad)


@op(
    "MaxPoolGradGradWithArgmax",
    "input: T, grad: T, argmax: Targmax -> output: T",
    _ARGMAX,
    shape=_argmax_shape,
)
def _argmax_grad_grad(
    k: Call, x: Array, grad: Array, argmax: Array, *, include_batch_in_index: bool
) -> Array:
    return k.xp.take(grad.ravel(), _flat_positions(k, x, argmax, include_batch_in_index))


@gradient("MaxPoolWithArgmax")
def _argmax_gradient(node: Any, grad: Any, _: Any) -> list[Any]:
    return [emit_like(node, "MaxPoolGradWithArgmax", node.inputs[0], grad, node.outputs[1])]


@gradient("MaxPoolGradWithArgmax", "MaxPoolGradGradWithArgmax")
def _argmax_grad_gradient(node: Any, grad: Any) -> list[Any]:
    x, _, argmax = node.inputs
    other = "MaxPoolGradWithArgmax" if "GradGrad" in node.type else "MaxPoolGradGradWithArgmax"
    return [raw.ZerosLike(x), emit_like(node, other, x, grad, argmax), None]
