"""The gamma distribution, and those that are made of gamma variables."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, math, random, shape_checks
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.models.distributions.base import stored
from tfcompat.models.distributions.divergences import RegisterKL
from tfcompat.models.distributions.parameters import (
    ScalarDistribution,
    VectorDistribution,
    after,
    assert_sums_to_one,
    broadcast,
    gen_new_seed,
    last_size,
    multinomial_covariance,
    open_uniform,
    statistic,
)


def _positive(distribution: Any, x: Any) -> Any:
    shape_checks.assert_same_float_dtype([x], distribution.dtype)
    if not distribution.validate_args:
        return x
    return after([checks.assert_positive(x, message="samples must be positive")], x)


class Gamma(ScalarDistribution):
    concentration, rate = stored("concentration"), stored("rate")
    _elementwise_parameters: tuple[str, ...] = ("concentration", "rate")

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        self._take(dict(locals()), ["concentration", "rate"], concentration=concentration, rate=rate)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return random.random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        x, shape = _positive(self, x), self.concentration
        return math.xlogy(shape - 1.0, x) - self.rate * x - (math.lgamma(shape) - shape * math.log(self.rate))

    def _cdf(self, x: Any) -> Any:
        return math.igamma(self.concentration, self.rate * _positive(self, x))

    def _entropy(self) -> Any:
        shape = self.concentration
        return shape + math.lgamma(shape) + (1.0 - shape) * math.digamma(shape) - math.log(self.rate)

    def _mean(self) -> Any:
        return self.concentration / self.rate

    def _variance(self) -> Any:
        return self.concentration / math.square(self.rate)

    def _mode(self) -> Any:
        mode = (self.concentration - 1.0) / self.rate
        return statistic(self, self.concentration > 1.0, mode, "mode not defined when any concentration <= 1")


@RegisterKL(Gamma, Gamma)
def _gamma_divergence(a: Gamma, b: Gamma, name: str | None = None) -> Any:
    with name_scope(name, "kl_gamma_gamma", [a.rate, b.rate]):
        p, q, ratio = a.concentration, b.concentration, b.rate / a.rate
        return (
            (p - q) * math.digamma(p)
            + math.lgamma(q)
            - math.lgamma(p)
            - q * math.log(ratio)
            + p * (ratio - 1.0)
        )


class Exponential(Gamma):
    _elementwise_parameters = ("rate",)

    def __init__(
        self, rate: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Exponential"
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[rate]) as scope:
            rate = convert(rate, name="rate")
        super().__init__(array.ones([], rate.dtype.base_dtype), rate, validate_args, allow_nan_stats, scope)
        self._parameters = arguments

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return -math.log(open_uniform(self._batches(n), self.dtype, seed)) / self.rate

    def _log_survival_function(self, x: Any) -> Any:
        return -self.rate * _positive(self, x)


class Beta(ScalarDistribution):
    concentration1, concentration0 = stored("concentration1"), stored("concentration0")
    total_concentration = stored("total_concentration")
    _elementwise_parameters = ("concentration1", "concentration0")

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        roles = self._elementwise_parameters
        self._take(dict(locals()), roles, concentration1=concentration1, concentration0=concentration0)
        with name_scope(self.name):
            self._total_concentration = self.concentration1 + self.concentration0

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        a, b = broadcast(self.concentration1, self.concentration0)
        first = random.random_gamma([n], a, dtype=self.dtype, seed=seed)
        second = random.random_gamma([n], b, dtype=self.dtype, seed=gen_new_seed(seed, "beta"))
        return first / (first + second)

    def _in_range(self, x: Any) -> Any:
        x = _positive(self, x)
        if not self.validate_args:
            return x
        return after([checks.assert_less(x, array.ones_like(x), message="sample must be less than 1.")], x)

    def _log_normalization(self) -> Any:
        return (
            math.lgamma(self.concentration1)
            + math.lgamma(self.concentration0)
            - math.lgamma(self.total_concentration)
        )

    def _log_prob(self, x: Any) -> Any:
        x = self._in_range(x)
        kernel = math.xlogy(self.concentration1 - 1.0, x) + (self.concentration0 - 1.0) * math.log1p(-x)
        return kernel - self._log_normalization()

    def _cdf(self, x: Any) -> Any:
        return math.betainc(*broadcast(self.concentration1, self.concentration0, self._in_range(x)))

    def _expected_log(self, ones: Any, zeros: Any) -> Any:
        """The mean of `ones * log(x) + zeros * log(1 - x)`."""
        whole = math.digamma(self.total_concentration)
        return ones * (math.digamma(self.concentration1) - whole) + zeros * (
            math.digamma(self.concentration0) - whole
        )

    def _entropy(self) -> Any:
        return self._log_normalization() - self._expected_log(
            self.concentration1 - 1.0, self.concentration0 - 1.0
        )

    def _mean(self) -> Any:
        return self.concentration1 / self.total_concentration

    def _variance(self) -> Any:
        mean = self._mean()
        return mean * (1.0 - mean) / (self.total_concentration + 1.0)

    def _mode(self) -> Any:
        has_peak = math.minimum(self.concentration1, self.concentration0) > 1.0
        mode = (self.concentration1 - 1.0) / (self.total_concentration - 2.0)
        return statistic(self, has_peak, mode, "Mode undefined for a concentration <= 1.")


@RegisterKL(Beta, Beta)
def _beta_divergence(a: Beta, b: Beta, name: str | None = None) -> Any:
    with name_scope(name, "kl_beta_beta", [a.concentration1, b.concentration1]):
        excess = a._expected_log(a.concentration1 - b.concentration1, a.concentration0 - b.concentration0)
        return excess + b._log_normalization() - a._log_normalization()


class Dirichlet(VectorDistribution):
    concentration, total_concentration = stored("concentration"), stored("total_concentration")

    def __init__(
        self,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Dirichlet",
    ) -> None:
        self._take(dict(locals()), ["concentration"], concentration=concentration)
        with name_scope(self.name):
            if validate_args:
                has_classes = checks.assert_less(
                    1, last_size(self.concentration), message="needs 2 or more events"
                )
                self._concentration = after([has_classes], self.concentration)
            self._total_concentration = math.reduce_sum(self.concentration, -1)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        parts = random.random_gamma([n], self.concentration, dtype=self.dtype, seed=seed)
        return parts / math.reduce_sum(parts, -1, keepdims=True)

    def _log_prob(self, x: Any) -> Any:
        x = _positive(self, x)
        if self.validate_args:
            x = after([assert_sums_to_one(x, "sample last-dimension must sum to `1`")], x)
        return math.reduce_sum(math.xlogy(self.concentration - 1.0, x), -1) - math.lbeta(self.concentration)

    def _expected_log(self, weights: Any) -> Any:
        logs = math.digamma(self.concentration) - math.digamma(self.total_concentration)[..., None]
        return math.reduce_sum(weights * logs, -1)

    def _entropy(self) -> Any:
        return math.lbeta(self.concentration) - self._expected_log(self.concentration - 1.0)

    def _mean(self) -> Any:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Any:
        mean = self._mean()
        return mean * (1.0 - mean) / (self.total_concentration[..., None] + 1.0)

    def _covariance(self) -> Any:
        return multinomial_covariance(self._mean()) / (self.total_concentration[..., None, None] + 1.0)

    def _mode(self) -> Any:
        excess = self.concentration - 1.0
        has_peak = math.reduce_all(excess > 0.0, -1, keepdims=True)
        mode = excess / math.reduce_sum(excess, -1, keepdims=True)
        return statistic(self, has_peak, mode, "Mode undefined when any concentration <= 1")


@RegisterKL(Dirichlet, Dirichlet)
def _dirichlet_divergence(a: Dirichlet, b: Dirichlet, name: str | None = None) -> Any:
    with name_scope(name, "kl_dirichlet_dirichlet", [a.concentration, b.concentration]):
        excess = a._expected_log(a.concentration - b.concentration)
        return excess + math.lbeta(b.concentration) - math.lbeta(a.concentration)
