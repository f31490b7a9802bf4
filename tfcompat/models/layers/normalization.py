"""The batch normalization layer."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from tfcompat.builders import array, math, nn, state
from tfcompat.framework import dtypes, numbering, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.layers import utils
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec
from tfcompat.models.layers.weighted import (
    ONES,
    ZEROS,
    add_configured_weight,
    apply_once,
    keep_options,
    option_names,
)


def _after(inner: tuple[Any, Any], scale: Any, offset: Any) -> tuple[Any, Any]:
    """The scale and offset that apply the pair `inner` first. None stands for no change."""
    inner_scale, inner_offset = inner
    if scale is not None:
        inner_scale, inner_offset = inner_scale * scale, inner_offset * scale
    return inner_scale, inner_offset if offset is None else inner_offset + offset


def _or_identity(training: Any, scale: Any, offset: Any) -> tuple[Any, Any]:
    """A correction that applies in training only."""
    return utils.smart_cond(
        training, lambda: (scale, offset), lambda: (array.ones_like(scale), array.zeros_like(offset))
    )


def _move_toward(variable: Any, value: Any, momentum: Any, training: Any) -> Any:
    with scopes.name_scope("AssignMovingAvg") as scope, scopes.colocate_with(variable):
        dtype = variable.dtype.base_dtype
        decay = math.cast(convert_to_tensor(1.0 - momentum, name="decay"), dtype)
        step = (variable - math.cast(value, dtype)) * decay
        if not utils.constant_value(training):  # A select keeps the write out of a branch.
            step = array.where_v2(training, step, array.zeros_like(step))
        return state.assign_sub(variable, step, name=scope)


class BatchNormalization(Layer):
    # Programs turn it off so that the fused form keeps the same moving variance as the other.
    _bessels_correction_test_only = True

    _settings = (
        *("axis", "momentum", "epsilon", "center", "scale"),
        *("moving_mean_initializer", "moving_variance_initializer", *option_names("beta", "gamma")),
    )
    supports_masking = True
    moving_mean_initializer: Any
    moving_variance_initializer: Any

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: Any = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = ZEROS,
        gamma_initializer: Any = ONES,
        moving_mean_initializer: Any = ZEROS,
        moving_variance_initializer: Any = ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: Any = 0.99,
        fused: Any = None,
        trainable: bool = True,
        virtual_batch_size: Any = None,
        adjustment: Any = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable=trainable, name=name, **kwargs)
        keep_options(self, locals())
        if not isinstance(axis, int | list | tuple):
            raise TypeError(f"axis must be int or list, type given: {type(axis)}")
        self.axis: Any = axis if isinstance(axis, int) else list(axis)
        self.momentum, self.epsilon, self.center, self.scale = momentum, epsilon, center, scale
        self.virtual_batch_size, self.adjustment = virtual_batch_size, adjustment
        self.fused = True if fused is None else fused
        self.renorm, self.renorm_momentum, self.renorm_clipping = (
            renorm,
            renorm_momentum,
            renorm_clipping or {},
        )
        if renorm and self.renorm_clipping.keys() - {"rmax", "rmin", "dmax"}:
            raise ValueError(f"renorm_clipping {renorm_clipping} contains keys not in rmax, rmin, dmax")

    @property
    def _param_dtype(self) -> Any:
        return dtypes.float32 if self.dtype in (None, "float16", "bfloat16") else dtypes.as_dtype(self.dtype)

    def _settle_axes(self, sizes: list[Any]) -> list[int]:
        axes = [self.axis] if isinstance(self.axis, int) else self.axis
        if not all(-len(sizes) <= axis < len(sizes) for axis in axes):
            raise ValueError(f"Invalid axis: {self.axis} for input of shape {sizes}")
        axes = [axis % len(sizes) for axis in axes]
        if len(set(axes)) != len(axes):
            raise ValueError(f"Duplicate axis: {self.axis}")
        if any(sizes[axis] is None for axis in axes):
            raise ValueError(f"Input has undefined `axis` dimension. Input shape: {sizes}")
        if self.virtual_batch_size is not None:
            if self.virtual_batch_size <= 0:
                raise ValueError("virtual_batch_size must be a positive integer that divides the batch size")
            if 0 in axes:
                raise ValueError("When using virtual_batch_size, axis cannot include the batch dimension 0")
            if self.adjustment is not None:
                raise ValueError("When using virtual_batch_size, adjustment cannot be specified")
        return axes

    @contextlib.contextmanager
    def _unpartitioned(self) -> Iterator[None]:
        scope = self._scope or state.VariableScope(False)
        partitioner = scope.partitioner
        scope.set_partitioner(None)
        try:
            yield
        finally:
            scope.set_partitioner(partitioner)

    def _add_statistic(self, name: str, shape: list[Any], initializer: Any) -> Any:
        with self._unpartitioned():
            return self.add_weight(
                name,
                shape=shape,
                dtype=self._param_dtype,
                initializer=initializer,
                trainable=False,
                synchronization=state.VariableSynchronization.ON_READ,
                aggregation=state.VariableAggregation.MEAN,
            )

    def _add_parameter(self, name: str, shape: list[Any], wanted: bool, neutral: float) -> Any:
        if wanted:
            return add_configured_weight(self, name, shape, dtype=self._param_dtype)
        if self.fused:  # The fused op cannot do without it.
            with scopes.init_scope():
                setattr(self, f"_{name}_const", constant(neutral, self._param_dtype, shape))
        return None

    def build(self, input_shape: Any) -> None:
        if not TensorShape(input_shape).ndims:
            raise ValueError(f"Input has undefined rank: {input_shape}")
        sizes = TensorShape(input_shape).as_list()
        axes, virtual = self._settle_axes(sizes), self.virtual_batch_size is not None
        self.input_spec = InputSpec(ndim=len(sizes), axes={axis: sizes[axis] for axis in axes})
        plain = not (self.renorm or virtual or self.adjustment is not None)
        self.fused = bool(self.fused and plain and len(sizes) == 4 and axes in ([1], [3]))
        shape = [size if axis in axes else 1 for axis, size in enumerate(sizes)]
        if virtual:  # The batch is split in two axes.
            shape, axes = [1, *shape], [axis + 1 for axis in axes]
        elif len(axes) == 1:
            shape = [sizes[axes[0]]]
        self.axis = axes
        self.gamma = self._add_parameter("gamma", shape, self.scale, 1.0)
        self.beta = self._add_parameter("beta", shape, self.center, 0.0)
        self.moving_mean = self._add_statistic("moving_mean", shape, self.moving_mean_initializer)
        self.moving_variance = self._add_statistic("moving_variance", shape, self.moving_variance_initializer)
        if self.renorm:

            def stddev(*args: Any, **kwargs: Any) -> Any:
                return math.sqrt(self.moving_variance_initializer(*args, **kwargs))

            self.moving_stddev = self._add_statistic("moving_stddev", shape, stddev)
            self.renorm_mean = self._add_statistic("renorm_mean", shape, self.moving_mean_initializer)
            self.renorm_stddev = self._add_statistic("renorm_stddev", shape, stddev)
        self.built = True

    def _add_moving_updates(self, mean: Any, variance: Any, momentum: Any, training: Any) -> None:
        move = functools.partial(_move_toward, momentum=momentum, training=training)

        def through_stddev() -> Any:
            stddev = move(self.moving_stddev, math.sqrt(variance + self.epsilon))
            value = nn.relu(stddev * stddev - self.epsilon)
            if not utils.constant_value(training):
                value = array.where_v2(training, value, self.moving_variance)
            return state.assign(self.moving_variance, value, name="AssignNewValue")

        self.add_update(lambda: move(self.moving_mean, mean))
        self.add_update(through_stddev if self.renorm else lambda: move(self.moving_variance, variance))

    def _call_fused(self, inputs: Any, training: Any) -> Any:
        normalize = functools.partial(
            nn.fused_batch_norm,
            inputs,
            vars(self).get("_gamma_const", self.gamma),
            vars(self).get("_beta_const", self.beta),
            epsilon=self.epsilon,
            data_format="NCHW" if self.axis == [1] else "NHWC",
        )
        outputs, mean, variance = utils.smart_cond(
            training, normalize, lambda: normalize(self.moving_mean, self.moving_variance, is_training=False)
        )
        momentum = convert_to_tensor(self.momentum)
        if utils.constant_value(training) is not False:
            # Unlike the unfused form, this one averages the variance with Bessel's correction.
            if not self._bessels_correction_test_only:
                count = math.cast(array.size(inputs) / array.size(variance), variance.dtype)
                variance *= (count - 1) / count
            self._add_moving_updates(mean, variance, momentum, training)
        return outputs

    def _renormalize(self, mean: Any, variance: Any, training: Any) -> tuple[Any, Any, Any, Any]:
        """The corrections r and d, and the moments again, which now trigger the renorm updates."""
        stddev = math.sqrt(variance + self.epsilon)
        usual = math.maximum(self.renorm_stddev, math.sqrt(math.cast(self.epsilon, stddev.dtype)))
        r, d = stddev / usual, (mean - self.renorm_mean) / usual
        with scopes.control_dependencies([r, d]):
            mean, stddev = array.identity(mean), array.identity(stddev)
        if (limit := self.renorm_clipping.get("rmin")) is not None:
            r = math.maximum(r, limit)
        if (limit := self.renorm_clipping.get("rmax")) is not None:
            r = math.minimum(r, limit)
        if (limit := self.renorm_clipping.get("dmax")) is not None:
            d = math.minimum(math.maximum(d, -limit), limit)
        r, d = _or_identity(training, r, d)
        updates = [
            _move_toward(variable, array.identity(value), self.renorm_momentum, training)
            for variable, value in ((self.renorm_mean, mean), (self.renorm_stddev, stddev))
        ]
        with scopes.control_dependencies(updates):
            mean, variance = array.identity(mean), array.identity(variance)
        return array.stop_gradient(r, "renorm_r"), array.stop_gradient(d, "renorm_d"), mean, variance

    def _call_unfused(self, inputs: Any, training: Any) -> Any:
        sizes, virtual = inputs.shape.as_list(), self.virtual_batch_size is not None
        reduced = [
            axis for axis in range(len(sizes)) if axis not in self.axis and not (virtual and axis == 1)
        ]

        def aligned(x: Any) -> Any:
            if x is None or len(x.shape) == len(sizes) or self.axis == [len(sizes) - 1]:
                return x
            return array.reshape(x, [size if axis in self.axis else 1 for axis, size in enumerate(sizes)])

        scale, offset = aligned(self.gamma), aligned(self.beta)
        mean, variance = self.moving_mean, self.moving_variance
        if utils.constant_value(training) is not False:
            if self.adjustment:
                scale, offset = _after(
                    _or_identity(training, *self.adjustment(array.shape(inputs))), scale, offset
                )
            keep = virtual or len(self.axis) > 1
            moments = nn.moments(math.cast(inputs, self._param_dtype), reduced, keep_dims=keep)
            mean, variance = (
                batch if utils.constant_value(training) else array.where_v2(training, batch, moving)
                for batch, moving in zip(moments, (mean, variance))
            )
            new_mean, new_variance = (
                math.reduce_mean(x, 1, keepdims=True) if virtual else x for x in moments
            )
            if self.renorm:
                r, d, new_mean, new_variance = self._renormalize(new_mean, new_variance, training)
                scale, offset = _after((aligned(r), aligned(d)), scale, offset)
            self._add_moving_updates(new_mean, new_variance, self.momentum, training)
            if utils.constant_value(training) is None:
                numbering.skip(24)  # TensorFlow has four conds where we have selects.
        mean, variance, offset, scale = (
            x if x is None else math.cast(x, inputs.dtype.base_dtype) for x in (mean, variance, offset, scale)
        )
        outputs = nn.batch_normalization(
            inputs, aligned(mean), aligned(variance), offset, scale, self.epsilon
        )
        outputs.set_shape(inputs.shape)
        return outputs

    def call(self, inputs: Any, training: Any = False) -> Any:  # type: ignore[override]
        training = False if training is None else training
        if utils.constant_value(training) is None:
            training = array.reshape(training, [])  # A placeholder often has no shape.
        if self.fused:
            return self._call_fused(inputs, training)
        if self.virtual_batch_size is None:
            return self._call_unfused(inputs, training)
        shape = array.shape(inputs)
        split = array.reshape(inputs, array.concat([[self.virtual_batch_size, -1], shape[1:]], 0))
        split.set_shape([self.virtual_batch_size, None, *inputs.shape.as_list()[1:]])
        outputs = array.reshape(self._call_unfused(split, training), shape)
        outputs.set_shape(inputs.shape)
        return outputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        if self.renorm:
            config.update(
                {key: getattr(self, key) for key in ("renorm", "renorm_clipping", "renorm_momentum")}
            )
        if self.virtual_batch_size is not None:
            config["virtual_batch_size"] = self.virtual_batch_size
        return config


def batch_normalization(
    inputs: Any,
    axis: Any = -1,
    momentum: Any = 0.99,
    epsilon: Any = 0.001,
    center: bool = True,
    scale: bool = True,
    beta_initializer: Any = ZEROS,
    gamma_initializer: Any = ONES,
    moving_mean_initializer: Any = ZEROS,
    moving_variance_initializer: Any = ONES,
    beta_regularizer: Any = None,
    gamma_regularizer: Any = None,
    beta_constraint: Any = None,
    gamma_constraint: Any = None,
    training: Any = False,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_momentum: Any = 0.99,
    fused: Any = None,
    virtual_batch_size: Any = None,
    adjustment: Any = None,
) -> Any:
    return apply_once(BatchNormalization, locals())
