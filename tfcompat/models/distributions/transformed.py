"""The distribution of a bijector's result."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.locations import unsupported
from tfcompat.framework.static_values import constant_value_as_shape
from tfcompat.models.distributions.base import Distribution, stored
from tfcompat.models.distributions.bijectors.scalars import Identity


def _rotated(x: Any, steps: int) -> Any:
    axes = list(range(x.shape.ndims))
    return array.transpose(x, axes[steps:] + axes[:steps])


class TransformedDistribution(Distribution):
    """`batch_shape` and `event_shape` fill a scalar batch or event with independent draws."""

    distribution, bijector = stored("distribution"), stored("bijector")

    def __init__(
        self,
        distribution: Any,
        bijector: Any = None,
        batch_shape: Any = None,
        event_shape: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        arguments = dict(locals())
        self._distribution, self._bijector = distribution, bijector or Identity(validate_args)
        self._batch, self._event = (
            convert_to_tensor([] if x is None else x, dtypes.int32) for x in (batch_shape, event_shape)
        )
        self._known_batch, self._known_event = map(constant_value_as_shape, (self._batch, self._event))
        if None in (self._known_batch.ndims, self._known_event.ndims, distribution.event_shape.ndims):
            raise unsupported("a TransformedDistribution whose batch or event has an unknown rank")
        for own, given in [
            (distribution.batch_shape, self._known_batch),
            (distribution.event_shape, self._known_event),
        ]:
            if given.ndims and own.ndims:
                raise ValueError("base distribution not scalar")
        self._added: Any = self._known_event.ndims
        # The base sees the axes of a filled event in front, so that its own batch stays last.
        self._turn: Any = self._added if distribution.batch_shape.ndims != 0 else 0
        name = name or ("" if bijector is None else bijector.name) + distribution.name
        super().__init__(
            distribution.dtype,
            distribution.reparameterization_type,
            validate_args,
            distribution.allow_nan_stats,
            arguments,
            None,
            name,
        )

    def _batch_shape(self) -> Any:
        return self._known_batch if self._known_batch.ndims else self.distribution.batch_shape

    def _batch_shape_tensor(self) -> Any:
        return self._batch if self._known_batch.ndims else self.distribution.batch_shape_tensor()

    def _event_shape(self) -> Any:
        return self.bijector.forward_event_shape(
            self._known_event if self._added else self.distribution.event_shape
        )

    def _event_shape_tensor(self) -> Any:
        return self.bijector.forward_event_shape_tensor(
            self._event if self._added else self.distribution.event_shape_tensor()
        )

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        sizes = [self._batch, self._event, [n]] if self._turn else [[n], self._batch, self._event]
        x = self.distribution.sample(array.concat(sizes, 0), seed)
        return _rotated(x, self._turn) if self._turn else x

    def _call_sample_n(self, sample_shape: Any, seed: Any, name: str, **kwargs: Any) -> Any:
        """Maps last of all, so that the bijector knows the way back from the very tensor that is returned."""
        with self._name_scope(name):
            sizes = convert_to_tensor(sample_shape, dtypes.int32)
            sizes = array.stack([sizes]) if sizes.shape.ndims == 0 else sizes
            flat = self._sample_n(math.reduce_prod(sizes), seed)
            x = array.reshape(flat, array.concat([sizes, array.shape(flat)[1:]], 0))
            event = self._known_event if self._added else self.distribution.event_shape
            x.set_shape(constant_value_as_shape(sizes).concatenate(self.batch_shape).concatenate(event))
            return self.bijector.forward(x)

    def _log_prob(self, y: Any) -> Any:
        x = self.bijector.inverse(y)
        base = self.distribution.log_prob(_rotated(x, -self._turn) if self._turn else x)
        if self._added:
            base = math.reduce_sum(base, list(range(self._turn)) or list(range(-self._added, 0)))
        return base + self.bijector.inverse_log_det_jacobian(y, self.event_shape.ndims)

    def _scalar_base(self, what: str) -> Any:
        if self._added:
            raise NotImplementedError(f"{what} is not implemented when overriding event_shape")
        return getattr(self.distribution, what)

    def _cdf(self, y: Any) -> Any:
        return self._scalar_base("cdf")(self.bijector.inverse(y))

    def _log_cdf(self, y: Any) -> Any:
        return self._scalar_base("log_cdf")(self.bijector.inverse(y))

    def _survival_function(self, y: Any) -> Any:
        return self._scalar_base("survival_function")(self.bijector.inverse(y))

    def _log_survival_function(self, y: Any) -> Any:
        return self._scalar_base("log_survival_function")(self.bijector.inverse(y))

    def _quantile(self, value: Any) -> Any:
        return self.bijector.forward(self._scalar_base("quantile")(value))

    def _entropy(self) -> Any:
        if not self.bijector.is_constant_jacobian:
            raise NotImplementedError("entropy is not implemented")
        entropy = self.distribution.entropy() * math.cast(math.reduce_prod(self._event), self.dtype)
        anywhere = array.zeros(
            array.concat([self.batch_shape_tensor(), self.event_shape_tensor()], 0), self.dtype
        )
        entropy -= self.bijector.inverse_log_det_jacobian(anywhere, self.event_shape.ndims)
        return entropy * array.ones(self.batch_shape_tensor(), self.dtype)
