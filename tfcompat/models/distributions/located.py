"""Distributions over the real line, with a location and a scale."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math, nn, random
from tfcompat.framework.scopes import name_scope
from tfcompat.models.distributions import special
from tfcompat.models.distributions.base import stored
from tfcompat.models.distributions.divergences import RegisterKL
from tfcompat.models.distributions.parameters import (
    ScalarDistribution,
    after,
    broadcast,
    gen_new_seed,
    open_uniform,
    select,
    statistic,
)
from tfcompat.models.distributions.special import HALF_LOG_TWO_PI


class _Located(ScalarDistribution):
    """Symmetric about `loc`, so that a subclass only gives the standard form's lower tail."""

    loc, scale = stored("loc"), stored("scale")
    _elementwise_parameters: tuple[str, ...] = ("loc", "scale")
    _lower_tail: Any
    _log_lower_tail: Any

    def _z(self, x: Any) -> Any:
        with name_scope("standardize", values=[x]):
            return (x - self.loc) / self.scale

    def _cdf(self, x: Any) -> Any:
        return self._lower_tail(self._z(x))

    def _log_cdf(self, x: Any) -> Any:
        return self._log_lower_tail(self._z(x))

    def _survival_function(self, x: Any) -> Any:
        return self._lower_tail(-self._z(x))

    def _log_survival_function(self, x: Any) -> Any:
        return self._log_lower_tail(-self._z(x))

    def _mean(self) -> Any:
        return self.loc * array.ones_like(self.scale)

    def _mode(self) -> Any:
        return self._mean()

    def _scales(self) -> Any:
        return self.scale * array.ones_like(self.loc)


class Normal(_Located):
    _lower_tail, _log_lower_tail = staticmethod(special.ndtr), staticmethod(special.log_ndtr)

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Normal",
    ) -> None:
        self._take(dict(locals()), ["scale"], loc=loc, scale=scale)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return random.random_normal(self._batches(n), dtype=self.dtype, seed=seed) * self.scale + self.loc

    def _log_prob(self, x: Any) -> Any:
        return -0.5 * math.square(self._z(x)) - (HALF_LOG_TWO_PI + math.log(self.scale))

    def _quantile(self, p: Any) -> Any:
        return special.ndtri(p) * self.scale + self.loc

    def _entropy(self) -> Any:
        return (HALF_LOG_TWO_PI + 0.5) + math.log(self._scales())

    def _stddev(self) -> Any:
        return self._scales()


@RegisterKL(Normal, Normal)
def _normal_divergence(a: Normal, b: Normal, name: str | None = None) -> Any:
    with name_scope(name, "kl_normal_normal", [a.loc, b.loc]):
        ratio = math.square(a.scale / b.scale)
        return 0.5 * (math.square((a.loc - b.loc) / b.scale) + (ratio - 1.0 - math.log(ratio)))


class Laplace(_Located):
    _log_lower_tail = staticmethod(special.log_cdf_laplace)

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Laplace",
    ) -> None:
        self._take(dict(locals()), ["scale"], loc=loc, scale=scale)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        u = open_uniform(self._batches(n), self.dtype, seed, low=-1.0)
        return self.loc - self.scale * math.sign(u) * math.log1p(-math.abs(u))

    def _log_prob(self, x: Any) -> Any:
        return -math.abs(self._z(x)) - math.log(2.0 * self.scale)

    def _lower_tail(self, z: Any) -> Any:
        return 0.5 - 0.5 * math.sign(z) * math.expm1(-math.abs(z))

    def _entropy(self) -> Any:
        return 1.0 + math.log(2.0 * self._scales())

    def _stddev(self) -> Any:
        return 2**0.5 * self._scales()


class Logistic(_Located):
    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Logistic",
    ) -> None:
        self._take(dict(locals()), ["scale"], loc=loc, scale=scale)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        u = open_uniform(self._batches(n), self.dtype, seed)
        return (math.log(u) - math.log1p(-u)) * self.scale + self.loc

    def _log_prob(self, x: Any) -> Any:
        z = self._z(x)
        return -nn.softplus(z) - nn.softplus(-z) - math.log(self.scale)

    def _lower_tail(self, z: Any) -> Any:
        return math.sigmoid(z)

    def _log_lower_tail(self, z: Any) -> Any:
        return -nn.softplus(-z)

    def _entropy(self) -> Any:
        return 2.0 + math.log(self._scales())

    def _stddev(self) -> Any:
        return self._scales() * (np.pi / 3**0.5)


class StudentT(_Located):
    df = stored("df")
    _elementwise_parameters = ("df", "loc", "scale")

    def __init__(
        self,
        df: Any,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentT",
    ) -> None:
        self._take(dict(locals()), ["df"], df=df, loc=loc, scale=scale)

    def _z(self, x: Any) -> Any:
        return (x - self.loc) / math.abs(self.scale)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        normal, df = (
            random.random_normal(self._batches(n), dtype=self.dtype, seed=seed),
            self._over_batch(self.df),
        )
        chi_squared = random.random_gamma([n], 0.5 * df, 0.5, self.dtype, gen_new_seed(seed, "student_t"))
        return normal * math.rsqrt(chi_squared / df) * self.scale + self.loc

    def _log_volume(self) -> Any:
        gammas = math.lgamma(0.5 * self.df) - math.lgamma(0.5 * self.df + 0.5)
        return math.log(math.abs(self.scale)) + 0.5 * math.log(np.pi * self.df) + gammas

    def _log_prob(self, x: Any) -> Any:
        return -0.5 * (self.df + 1.0) * math.log1p(math.square(self._z(x)) / self.df) - self._log_volume()

    def _lower_tail(self, z: Any) -> Any:
        z, df = broadcast(z, self.df)
        tail = 0.5 * math.betainc(0.5 * df, 0.5 * array.ones_like(df), df / (math.square(z) + df))
        return array.where(z < 0.0, tail, 1.0 - tail)

    def _log_lower_tail(self, z: Any) -> Any:
        return math.log(self._lower_tail(z))

    def _entropy(self) -> Any:
        half = 0.5 * self.df + 0.5
        return self._log_volume() + half * (math.digamma(half) - math.digamma(0.5 * self.df))

    def _mean(self) -> Any:
        return statistic(self, self.df > 1.0, self._over_batch(self.loc), "mean not defined for df <= 1")

    def _mode(self) -> Any:
        return array.identity(self.loc)

    def _variance(self) -> Any:
        is_finite = self.df > 2.0
        spread = math.square(self.scale) * self.df / select(is_finite, self.df - 2.0, 1.0)
        variance = select(is_finite, self._over_batch(spread), np.inf)
        return statistic(self, self.df > 1.0, variance, "variance not defined for df <= 1")


class Uniform(ScalarDistribution):
    low, high = stored("low"), stored("high")
    _elementwise_parameters = ("low", "high")
    _low: Any

    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        self._take(dict(locals()), low=low, high=high)
        if validate_args:
            with name_scope(self.name):
                is_ordered = checks.assert_less(
                    self.low, self.high, message="uniform not defined when low >= high."
                )
                self._low = after([is_ordered], self.low)

    def range(self, name: str = "range") -> Any:
        with self._name_scope(name):
            return self.high - self.low

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        u = random.random_uniform(self._batches(n), dtype=self.dtype, seed=seed)
        return self.low + self.range() * u

    def _prob(self, x: Any) -> Any:
        outside = math.logical_or(x < self.low, x >= self.high)
        density = select(math.logical_not(outside), 1.0 / self.range(), 0.0)
        return select(math.logical_not(math.is_nan(x)), density, np.nan)

    def _cdf(self, x: Any) -> Any:
        share = select(math.logical_not(x < self.low), (x - self.low) / self.range(), 0.0)
        return select(math.logical_not(x >= self.high), share, 1.0)

    def _entropy(self) -> Any:
        return math.log(self.range())

    def _mean(self) -> Any:
        return (self.low + self.high) / 2.0

    def _stddev(self) -> Any:
        return self.range() / 12**0.5
