"""Distributions of counts."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, control, math, nn, random
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.distributions.base import NOT_REPARAMETERIZED, stored
from tfcompat.models.distributions.parameters import (
    ScalarDistribution,
    VectorDistribution,
    after,
    broadcast,
    gen_new_seed,
    get_logits_and_probs,
    last_size,
    multinomial_covariance,
    whole_counts,
)


def log_combinations(n: Any, counts: Any, name: str = "log_combinations") -> Any:
    """The logarithm of the multinomial coefficient."""
    with name_scope(name, values=[n, counts]):
        n, counts = convert(n), convert(counts)
        return math.lgamma(n + 1) - math.reduce_sum(math.lgamma(counts + 1), -1)


class _Trials(VectorDistribution):
    """How often each class comes up in `total_count` trials."""

    total_count = stored("total_count")

    def _take_total(self, total_count: Any, validate_args: bool) -> None:
        total = convert(total_count, name="total_count")
        self._total_count = whole_counts(total) if validate_args else total

    def _batch_shape(self) -> TensorShape:
        return array.broadcast_static_shape(super()._batch_shape(), self.total_count.shape)

    def _batch_shape_tensor(self) -> Any:
        return array.broadcast_dynamic_shape(super()._batch_shape_tensor(), array.shape(self.total_count))

    def _checked(self, counts: Any) -> Any:
        if not self.validate_args:
            return counts
        total = math.reduce_sum(counts, -1)
        adds_up = checks.assert_equal(
            self.total_count, total, message="counts must sum to `self.total_count`"
        )
        return after([adds_up], whole_counts(counts))


class Multinomial(_Trials):
    logits, probs = stored("logits"), stored("probs")

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Multinomial",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[total_count, logits, probs]) as scope:
            self._take_total(total_count, validate_args)
            self._logits, self._probs = get_logits_and_probs(logits, probs, True, validate_args, scope)
            self._mean_val = self.total_count[..., None] * self._probs
        self._start(
            arguments, self._probs.dtype, [self._logits, self.total_count], scope, NOT_REPARAMETERIZED
        )

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        classes = last_size(self.logits)
        logits, totals = broadcast(self.logits, math.cast(self.total_count, dtypes.int32)[..., None])

        def count(member: Any) -> Any:
            draws = random.multinomial(member[0][None], n * member[1], seed)
            return math.reduce_sum(
                array.one_hot(array.reshape(draws, [n, member[1]]), classes, dtype=self.dtype), 1
            )

        members = [array.reshape(logits, [-1, classes]), array.reshape(totals[..., 0], [-1])]
        return self._as_samples(array.transpose(control.map_fn(count, members, self.dtype), [1, 0, 2]), n)

    def _log_prob(self, counts: Any) -> Any:
        counts = self._checked(counts)
        return math.reduce_sum(counts * nn.log_softmax(self.logits), -1) + log_combinations(
            self.total_count, counts
        )

    def _mean(self) -> Any:
        return array.identity(self._mean_val)

    def _variance(self) -> Any:
        return self._mean_val * (1.0 - self.probs)

    def _covariance(self) -> Any:
        return self.total_count[..., None, None] * multinomial_covariance(self.probs)


class DirichletMultinomial(_Trials):
    concentration, total_concentration = stored("concentration"), stored("total_concentration")

    def __init__(
        self,
        total_count: Any,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "DirichletMultinomial",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[total_count, concentration]) as scope:
            self._take_total(total_count, validate_args)
            weights = convert(concentration, name="concentration")
            self._concentration = (
                after([checks.assert_positive(weights)], weights) if validate_args else weights
            )
            self._total_concentration = math.reduce_sum(self._concentration, -1)
        self._start(
            arguments, weights.dtype, [self._concentration, self.total_count], scope, NOT_REPARAMETERIZED
        )

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        self.total_count.shape.assert_has_rank(0)
        classes, trials = last_size(self.concentration), math.cast(self.total_count, dtypes.int32)
        weights = random.random_gamma([n], self.concentration, dtype=self.dtype, seed=seed)
        logits = array.reshape(math.log(weights), [-1, classes])
        draws = random.multinomial(logits, trials, gen_new_seed(seed, "dirichlet_multinomial"))
        return self._as_samples(math.reduce_sum(array.one_hot(draws, classes, dtype=self.dtype), 1), n)

    def _log_prob(self, counts: Any) -> Any:
        counts = self._checked(counts)
        one_order = math.lbeta(self.concentration + counts) - math.lbeta(self.concentration)
        return one_order + log_combinations(self.total_count, counts)

    def _shares(self) -> Any:
        return self.concentration / self.total_concentration[..., None]

    def _spread(self) -> Any:
        return (
            self.total_count
            * (self.total_count + self.total_concentration)
            / (1.0 + self.total_concentration)
        )

    def _mean(self) -> Any:
        return self.total_count[..., None] * self._shares()

    def _variance(self) -> Any:
        shares = self._shares()
        return self._spread()[..., None] * shares * (1.0 - shares)

    def _covariance(self) -> Any:
        return self._spread()[..., None, None] * multinomial_covariance(self._shares())


class Poisson(ScalarDistribution):
    rate, log_rate = stored("rate"), stored("log_rate")

    def __init__(
        self,
        rate: Any = None,
        log_rate: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Poisson",
    ) -> None:
        arguments = dict(locals())
        if (rate is None) == (log_rate is None):
            raise ValueError("Must specify exactly one of `rate` and `log_rate`.")
        with name_scope(name, values=[rate, log_rate]) as scope:
            given = convert(log_rate, name="log_rate") if rate is None else convert(rate, name="rate")
            if not given.dtype.is_floating:
                raise TypeError(f"The rate must have a floating type, not {given.dtype.name}.")
            if rate is None:
                self._rate, self._log_rate = math.exp(given, name="rate"), given
            else:
                self._rate = after([checks.assert_positive(given)] if validate_args else [], given)
                self._log_rate = math.log(self._rate, name="log_rate")
        self._start(arguments, given.dtype, [self._rate], scope, NOT_REPARAMETERIZED)

    def _checked(self, x: Any) -> Any:
        return whole_counts(x) if self.validate_args else x

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return random.random_poisson(self.rate, [n], self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        x = self._checked(x)
        return x * self.log_rate - math.lgamma(x + 1.0) - self.rate

    def _cdf(self, x: Any) -> Any:
        return math.igammac(self._checked(x) + 1.0, self.rate)

    def _mean(self) -> Any:
        return array.identity(self.rate)

    _variance = _mean

    def _mode(self) -> Any:
        return math.floor(self.rate)
