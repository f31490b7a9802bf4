"""Continuous stand-ins for discrete choices, which gradients can flow through."""

from __future__ import annotations

import functools
import weakref
from typing import Any

from tfcompat.builders import array, checks, math, nn
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.models.distributions.base import stored
from tfcompat.models.distributions.located import Logistic
from tfcompat.models.distributions.parameters import (
    ScalarDistribution,
    VectorDistribution,
    after,
    assert_sums_to_one,
    get_logits_and_probs,
    last_size,
    open_uniform,
)


def _temperature(value: Any, dtype: Any, validate_args: bool) -> Any:
    value = convert(value, dtype.base_dtype, "temperature")
    return after([checks.assert_positive(value)] if validate_args else [], value)


class _Squashed(ScalarDistribution):
    """A function of `distribution`.

    At a low temperature samples round to 0 or 1, where the density is NaN. So what each sample was made
    from is remembered for as long as the sample lives.
    """

    distribution = stored("distribution")
    _forward: Any
    _inverse: Any

    @functools.cached_property
    def _origins(self) -> dict[int, Any]:
        return {}

    def _call_sample_n(self, sample_shape: Any, seed: Any, name: str, **kwargs: Any) -> Any:
        with self._name_scope(name, [sample_shape]):
            origin = self.distribution.sample(sample_shape, seed)
            sample = self._forward(origin)
        self._origins[id(sample)] = origin
        weakref.finalize(sample, _forget, weakref.ref(self), id(sample))
        return sample

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return self.sample(n, seed)

    def _before(self, y: Any) -> Any:
        return self._origins[id(y)] if id(y) in self._origins else self._inverse(y)


def _forget(owner: weakref.ref[_Squashed], key: int) -> None:
    if (distribution := owner()) is not None:
        del distribution._origins[key]


class RelaxedBernoulli(_Squashed):
    """The sigmoid of `distribution`, which is logistic."""

    temperature, logits, probs = stored("temperature"), stored("logits"), stored("probs")
    _elementwise_parameters = ("logits",)

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedBernoulli",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[temperature, logits, probs]) as scope:
            self._logits, self._probs = get_logits_and_probs(logits, probs, False, validate_args)
            self._temperature = heat = _temperature(temperature, self._logits.dtype, validate_args)
            self._distribution = Logistic(self._logits / heat, 1.0 / heat, validate_args, allow_nan_stats)
        self._start(arguments, heat.dtype, [self._logits, heat], scope)

    def _forward(self, x: Any) -> Any:
        return math.sigmoid(x)

    def _inverse(self, y: Any) -> Any:
        return math.log(y) - math.log1p(-y)

    def _log_prob(self, y: Any) -> Any:
        x = self._before(y)
        return self.distribution.log_prob(x) + nn.softplus(x) + nn.softplus(-x)

    def _cdf(self, y: Any) -> Any:
        return self.distribution.cdf(self._before(y))

    def _log_cdf(self, y: Any) -> Any:
        return self.distribution.log_cdf(self._before(y))

    def _survival_function(self, y: Any) -> Any:
        return self.distribution.survival_function(self._before(y))

    def _log_survival_function(self, y: Any) -> Any:
        return self.distribution.log_survival_function(self._before(y))


class ExpRelaxedOneHotCategorical(VectorDistribution):
    """The logarithm of a Gumbel-softmax sample."""

    temperature, logits, probs = stored("temperature"), stored("logits"), stored("probs")
    event_size = stored("event_size")

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "ExpRelaxedOneHotCategorical",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[temperature, logits, probs]) as scope:
            self._logits, self._probs = get_logits_and_probs(logits, probs, True, validate_args, scope)
            self._temperature = _temperature(temperature, self._logits.dtype, validate_args)
            self._event_size = convert(last_size(self._logits), dtypes.int32, "event_size")
        self._start(arguments, dtype or self._logits.dtype, [self._logits, self._temperature], scope)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        u = open_uniform(array.concat([[n], array.shape(self.logits)], 0), self.dtype, seed)
        return nn.log_softmax((self.logits - math.log(-math.log(u))) / self.temperature[..., None])

    def _log_prob(self, x: Any) -> Any:
        if self.validate_args:
            x = after([assert_sums_to_one(math.exp(x), "a sample must lie on the simplex")], x)
        classes = math.cast(self.event_size, self.dtype)
        constant = math.lgamma(classes) + (classes - 1.0) * math.log(self.temperature)
        return constant + math.reduce_sum(nn.log_softmax(self.logits - x * self.temperature[..., None]), -1)


class RelaxedOneHotCategorical(_Squashed, VectorDistribution):
    """The Gumbel-softmax, or Concrete, distribution: the exponential of `distribution`."""

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedOneHotCategorical",
    ) -> None:
        arguments = dict(locals())
        logs = ExpRelaxedOneHotCategorical(temperature, logits, probs, dtype, validate_args, allow_nan_stats)
        self._distribution = logs
        self._start(arguments, logs.dtype, logs._graph_parents, name)

    def _forward(self, x: Any) -> Any:
        return math.exp(x)

    def _inverse(self, y: Any) -> Any:
        return math.log(y)

    def _log_prob(self, y: Any) -> Any:
        logs = self._before(y)
        return self.distribution.log_prob(logs) - math.reduce_sum(logs, -1)
