"""Bijectors of vectors, and the flows that networks steer."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, checks, control, initializers, math, nn, state
from tfcompat.builders.linalg.operators.base import LinearOperator
from tfcompat.builders.linalg.operators.combined import LinearOperatorLowRankUpdate
from tfcompat.builders.linalg.operators.stored import LinearOperatorDiag, LinearOperatorLowerTriangular
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.models.distributions.base import stored
from tfcompat.models.distributions.bijectors.base import Bijector
from tfcompat.models.distributions.parameters import after, assert_sums_to_one
from tfcompat.models.layers import core


class AffineLinearOperator(Bijector):
    """`scale @ x + shift`."""

    shift, scale = stored("shift"), stored("scale")

    def __init__(
        self,
        shift: Any = None,
        scale: Any = None,
        validate_args: bool = False,
        name: str = "affine_linear_operator",
    ) -> None:
        if not isinstance(scale, LinearOperator | None):
            raise TypeError("scale is not an instance of tf.LinearOperator")
        if validate_args and scale is not None and not scale.is_non_singular:
            raise ValueError("Scale matrix must be non-singular.")
        self._start(shift, scale, validate_args, name)

    def _start(self, shift: Any, scale: Any, validate_args: bool, name: str) -> None:
        dtype = None if scale is None else scale.dtype
        self._shift, self._scale = None if shift is None else convert_to_tensor(shift, dtype, "shift"), scale
        Bijector.__init__(self, None, True, validate_args, dtype, 1, 1, name)

    def _scaled(self, x: Any, undo: bool) -> Any:
        if self.scale is None:
            return x
        is_operator = isinstance(self.scale, LinearOperator)
        if self.validate_args:
            x = after(
                [
                    self.scale.assert_non_singular()
                    if is_operator
                    else checks.assert_positive(math.abs(self.scale))
                ],
                x,
            )
        if is_operator:
            return self.scale.solvevec(x) if undo else self.scale.matvec(x)
        return x / self.scale[..., None] if undo else x * self.scale[..., None]

    def _forward(self, x: Any) -> Any:
        return self._scaled(x, False) if self.shift is None else self._scaled(x, False) + self.shift

    def _inverse(self, y: Any) -> Any:
        return self._scaled(y if self.shift is None else y - self.shift, True)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        if self.scale is None:
            return array.zeros([], x.dtype)
        if isinstance(self.scale, LinearOperator):
            return self.scale.log_abs_determinant()
        return math.log(math.abs(self.scale)) * math.cast(array.shape(x)[-1], x.dtype)


class Affine(AffineLinearOperator):
    """The scale is the sum of the terms that are given, or the identity if there are none."""

    def __init__(
        self,
        shift: Any = None,
        scale_identity_multiplier: Any = None,
        scale_diag: Any = None,
        scale_tril: Any = None,
        scale_perturb_factor: Any = None,
        scale_perturb_diag: Any = None,
        validate_args: bool = False,
        name: str = "affine",
    ) -> None:
        multiplier, diag, tril = (
            None if x is None else convert_to_tensor(x)
            for x in (scale_identity_multiplier, scale_diag, scale_tril)
        )
        if scale_perturb_diag is not None and scale_perturb_factor is None:
            raise ValueError("When scale_perturb_diag is specified, scale_perturb_factor must be specified.")
        factor = None if scale_perturb_factor is None else convert_to_tensor(scale_perturb_factor)
        if diag is None and tril is None and factor is not None:
            if multiplier is None:
                raise ValueError(
                    "scale_perturb_factor needs scale_identity_multiplier, scale_diag or scale_tril."
                )
            diag = array.zeros(array.shape(factor)[-2:-1], factor.dtype)
        if tril is not None:
            diag = array.matrix_diag_part(tril) + (0.0 if diag is None else diag)
        scale = multiplier
        if diag is not None:
            diag = diag if multiplier is None else diag + multiplier[..., None]
            if tril is None:
                scale = LinearOperatorDiag(diag, is_non_singular=True)
            else:
                below = array.matrix_set_diag(tril, array.zeros_like(array.matrix_diag_part(tril)))
                scale = LinearOperatorLowerTriangular(below + array.matrix_diag(diag), is_non_singular=True)
        if factor is not None:
            scale = LinearOperatorLowRankUpdate(scale, factor, scale_perturb_diag, is_non_singular=True)
        self._start(shift, scale, validate_args, name)


class Permute(Bijector):
    permutation = stored("permutation")

    def __init__(self, permutation: Any, validate_args: bool = False, name: str | None = None) -> None:
        order = convert_to_tensor(permutation, name="permutation")
        if not order.dtype.is_integer:
            raise TypeError(f"permutation.dtype ({order.dtype.name}) should be `int`-like.")
        known = constant_value(order)
        if known is not None and sorted(known) != list(range(len(known))):
            raise ValueError("Permutation over `d` must contain exactly one of each of `{0, 1, ..., d}`.")
        self._permutation = after([array.invert_permutation(order)], order) if validate_args else order
        super().__init__(None, True, validate_args, None, 1, 1, name or "permute")

    def _forward(self, x: Any) -> Any:
        return array.gather(x, self.permutation, axis=-1)

    def _inverse(self, y: Any) -> Any:
        return array.gather(y, array.invert_permutation(self.permutation), axis=-1)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return array.zeros([], x.dtype)


class SoftmaxCentered(Bijector):
    """The softmax of the vector with a 0 after it."""

    def __init__(self, validate_args: bool = False, name: str = "softmax_centered") -> None:
        super().__init__(None, False, validate_args, None, 1, 1, name)

    @staticmethod
    def _grown(shape: TensorShape, by: int) -> TensorShape:
        size = shape.as_list()[-1] if shape.ndims else None
        return shape if size is None else shape[:-1].concatenate([size + by])

    def _forward_event_shape(self, shape: Any) -> Any:
        return self._grown(shape, 1)

    def _inverse_event_shape(self, shape: Any) -> Any:
        return self._grown(shape, -1)

    def _forward_event_shape_tensor(self, shape: Any) -> Any:
        return array.concat([shape[:-1], shape[-1:] + 1], 0)

    def _inverse_event_shape_tensor(self, shape: Any) -> Any:
        return array.concat([shape[:-1], shape[-1:] - 1], 0)

    @staticmethod
    def _padded(x: Any) -> Any:
        return array.concat([x, array.zeros_like(x[..., :1])], -1)

    def _forward(self, x: Any) -> Any:
        return nn.softmax(self._padded(x))

    def _inverse(self, y: Any) -> Any:
        logs = math.log(after([assert_sums_to_one(y, "y must sum to 1.")], y) if self.validate_args else y)
        return logs[..., :-1] - logs[..., -1:]

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return math.reduce_sum(nn.log_softmax(self._padded(x)), -1)


def _moved(x: Any, shift: Any, log_scale: Any) -> Any:
    x = x if log_scale is None else x * math.exp(log_scale)
    return x if shift is None else x + shift


def _moved_back(y: Any, shift: Any, log_scale: Any) -> Any:
    y = y if shift is None else y - shift
    return y if log_scale is None else y * math.exp(-log_scale)


def _total(log_scale: Any, like: Any) -> Any:
    return array.zeros([], like.dtype) if log_scale is None else math.reduce_sum(log_scale, -1)


class RealNVP(Bijector):
    """The first `num_masked` entries stay, and decide how the others move."""

    def __init__(
        self,
        num_masked: int,
        shift_and_log_scale_fn: Any,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        if num_masked <= 0:
            raise ValueError("num_masked must be a positive integer.")
        self._kept, self._network = num_masked, shift_and_log_scale_fn
        super().__init__(None, is_constant_jacobian, validate_args, None, 1, 1, name or "real_nvp")

    def _steering(self, x: Any) -> Any:
        width = x.shape.with_rank_at_least(1)[-1:].as_list()[0]
        if width is None:
            raise NotImplementedError("Rightmost dimension must be known prior to graph execution.")
        if self._kept >= width:
            raise ValueError("Number of masked units must be smaller than the event size.")
        return self._network(x[..., : self._kept], width - self._kept)

    def _forward(self, x: Any) -> Any:
        return array.concat([x[..., : self._kept], _moved(x[..., self._kept :], *self._steering(x))], -1)

    def _inverse(self, y: Any) -> Any:
        return array.concat([y[..., : self._kept], _moved_back(y[..., self._kept :], *self._steering(y))], -1)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -_total(self._steering(y)[1], y)


class MaskedAutoregressiveFlow(Bijector):
    """Each entry moves by a function of the results before it, so `forward` takes one pass for each."""

    def __init__(
        self,
        shift_and_log_scale_fn: Any,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        unroll_loop: bool = False,
        name: str | None = None,
    ) -> None:
        self._network, self._unroll = shift_and_log_scale_fn, unroll_loop
        super().__init__(
            None, is_constant_jacobian, validate_args, None, 1, 1, name or "masked_autoregressive_flow"
        )

    def _forward(self, x: Any) -> Any:
        y = _moved(x, *self._network(array.zeros_like(x)))  # Makes the network's variables outside the loop.
        if not self._unroll:
            return control.while_loop(
                lambda done, _: done < array.shape(x)[-1],
                lambda done, y: (done + 1, _moved(x, *self._network(y))),
                (1, y),
            )[1]
        width = x.shape.with_rank_at_least(1)[-1:].as_list()[0]
        if width is None:
            raise ValueError(
                "The final dimension of `x` must be known at graph construction time if `unroll_loop=True`."
            )
        for _ in range(width - 1):
            y = _moved(x, *self._network(y))
        return y

    def _inverse(self, y: Any) -> Any:
        return _moved_back(y, *self._network(y))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -_total(self._network(y)[1], y)


def masked_dense(
    inputs: Any,
    units: int,
    num_blocks: Any = None,
    exclusive: bool = False,
    kernel_initializer: Any = None,
    reuse: Any = None,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """A dense layer whose blocks of outputs see only the earlier blocks of inputs (Germain et al., 2015)."""
    width = inputs.shape.with_rank_at_least(1)[-1:].as_list()[0]
    if width is None:
        raise NotImplementedError("Rightmost dimension must be known prior to graph execution.")
    mask, rows, columns = np.zeros((width, units), np.float32), width // num_blocks, units // num_blocks
    for block in range(num_blocks):
        mask[block * rows : (block + 1) * rows, (block + exclusive) * columns :] = 1
    draw = kernel_initializer or initializers.GlorotNormal()

    def masked_draw(shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return mask * draw(shape, dtype, partition_info)

    with name_scope(name, "masked_dense", [inputs]):
        kwargs |= {"kernel_initializer": masked_draw, "kernel_constraint": lambda kernel: mask * kernel}
        return core.Dense(
            units, *args, name=name, dtype=inputs.dtype.base_dtype, _scope=name, _reuse=reuse, **kwargs
        )(inputs)  # type: ignore[misc]


def masked_autoregressive_default_template(
    hidden_layers: Any,
    shift_only: bool = False,
    activation: Any = nn.relu,
    log_scale_min_clip: float = -5.0,
    log_scale_max_clip: float = 3.0,
    log_scale_clip_gradient: bool = False,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    def network(x: Any) -> tuple[Any, Any]:
        width = x.shape.with_rank_at_least(1)[-1:].as_list()[0]
        net = x[None] if x.shape.ndims == 1 else x
        sizes = [*hidden_layers, (1 if shift_only else 2) * (width or 0)]
        for index, size in enumerate(sizes):
            is_hidden = index < len(hidden_layers)
            net = masked_dense(
                net,
                size,
                width,
                is_hidden and index == 0,
                None,
                None,
                None,
                *args,
                activation=activation if is_hidden else None,
                **kwargs,
            )
        pairs = array.reshape(net, array.concat([array.shape(x), [1 if shift_only else 2]], 0))
        pairs.set_shape(x.shape.concatenate([None]))
        if shift_only:
            return pairs[..., 0], None
        free = pairs[..., 1]
        clipped = math.clip_by_value(free, log_scale_min_clip, log_scale_max_clip)
        return pairs[..., 0], clipped if log_scale_clip_gradient else free + array.stop_gradient(
            clipped - free
        )

    return state.make_template(name or "masked_autoregressive_default_template", network)


def real_nvp_default_template(
    hidden_layers: Any,
    shift_only: bool = False,
    activation: Any = nn.relu,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    def network(x: Any, output_units: int) -> tuple[Any, Any]:
        for units in hidden_layers:
            x = core.dense(x, units, activation, *args, **kwargs)
        x = core.dense(x, (1 if shift_only else 2) * output_units, None, *args, **kwargs)
        return (x, None) if shift_only else tuple(array.split(x, 2, -1))

    with name_scope(name, "real_nvp_default_template"):
        return state.make_template("real_nvp_default_template", network)
