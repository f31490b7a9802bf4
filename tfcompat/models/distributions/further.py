"""The rarer scalar distributions of contrib."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math, nn, random
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.distributions import special
from tfcompat.models.distributions.base import NOT_REPARAMETERIZED, stored
from tfcompat.models.distributions.gammas import Gamma, _positive
from tfcompat.models.distributions.located import _Located
from tfcompat.models.distributions.parameters import (
    ScalarDistribution,
    after,
    broadcast,
    gen_new_seed,
    get_logits_and_probs,
    open_uniform,
    select,
    statistic,
    whole_counts,
)


class Cauchy(_Located):
    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Cauchy",
    ) -> None:
        self._take(dict(locals()), ["scale"], loc=loc, scale=scale)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return self._quantile(random.random_uniform(self._batches(n), dtype=self.dtype, seed=seed))

    def _lower_tail(self, z: Any) -> Any:
        return math.atan(z) / np.pi + 0.5

    def _log_lower_tail(self, z: Any) -> Any:
        return math.log(self._lower_tail(z))

    def _log_prob(self, x: Any) -> Any:
        return -math.log1p(math.square(self._z(x))) - math.log(np.pi * self.scale)

    def _quantile(self, p: Any) -> Any:
        return self.loc + self.scale * math.tan(np.pi * (p - 0.5))

    def _entropy(self) -> Any:
        return math.log(4 * np.pi * self._scales())

    def _mode(self) -> Any:
        return super()._mean()

    def _mean(self) -> Any:
        if not self.allow_nan_stats:
            raise ValueError("The Cauchy distribution has no mean and no standard deviation.")
        return self._mode() * np.nan

    _stddev = _mean


class HalfNormal(ScalarDistribution):
    scale = stored("scale")
    _elementwise_parameters = ("scale",)

    def __init__(
        self, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "HalfNormal"
    ) -> None:
        self._take(dict(locals()), ["scale"], scale=scale)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return math.abs(random.random_normal(self._batches(n), dtype=self.dtype, seed=seed) * self.scale)

    def _log_prob(self, x: Any) -> Any:
        return select(
            x >= 0, -0.5 * math.square(x / self.scale) - math.log(self.scale * (np.pi / 2) ** 0.5), -np.inf
        )

    def _cdf(self, x: Any) -> Any:
        return math.erf(nn.relu(x) / self.scale / 2**0.5)

    def _quantile(self, p: Any) -> Any:
        return 2**0.5 * self.scale * special.erfinv(p)

    def _entropy(self) -> Any:
        return 0.5 * math.log(np.pi * self.scale**2 / 2) + 0.5

    def _mean(self) -> Any:
        return self.scale * (2 / np.pi) ** 0.5

    def _mode(self) -> Any:
        return array.zeros_like(self.scale)

    def _variance(self) -> Any:
        return self.scale**2 * (1 - 2 / np.pi)


class Chi2(Gamma):
    df = stored("df")
    _elementwise_parameters = ("df",)

    def __init__(
        self, df: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Chi2"
    ) -> None:
        arguments, self._df = dict(locals()), convert_to_tensor(df, name="df")
        super().__init__(
            0.5 * self._df, array.ones([], self._df.dtype) / 2, validate_args, allow_nan_stats, name
        )
        self._parameters = arguments


class InverseGamma(ScalarDistribution):
    concentration, rate = stored("concentration"), stored("rate")
    _elementwise_parameters = ("concentration", "rate")

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "InverseGamma",
    ) -> None:
        self._take(dict(locals()), ["concentration", "rate"], concentration=concentration, rate=rate)
        self._reparameterization_type = NOT_REPARAMETERIZED

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return 1 / random.random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        shape, x = self.concentration, _positive(self, x)
        return shape * math.log(self.rate) - math.lgamma(shape) - (shape + 1) * math.log(x) - self.rate / x

    def _cdf(self, x: Any) -> Any:
        return math.igammac(self.concentration, self.rate / _positive(self, x))

    def _entropy(self) -> Any:
        shape = self.concentration
        return shape + math.log(self.rate) + math.lgamma(shape) - (1 + shape) * math.digamma(shape)

    def _mean(self) -> Any:
        return statistic(
            self,
            self.concentration > 1,
            self.rate / (self.concentration - 1),
            "mean undefined when any concentration <= 1",
        )

    def _variance(self) -> Any:
        variance = math.square(self.rate / (self.concentration - 1)) / (self.concentration - 2)
        return statistic(
            self, self.concentration > 2, variance, "variance undefined when any concentration <= 2"
        )

    def _mode(self) -> Any:
        return self.rate / (1 + self.concentration)


class _OfTrials(ScalarDistribution):
    total_count, logits, probs = stored("total_count"), stored("logits"), stored("probs")

    def _set_up(self, arguments: dict[str, Any], count: Any) -> None:
        self._logits, self._probs = get_logits_and_probs(
            arguments["logits"], arguments["probs"], validate_args=arguments["validate_args"]
        )
        count = convert_to_tensor(count, self._probs.dtype.base_dtype, "total_count")
        self._total_count = whole_counts(count) if arguments["validate_args"] else count
        self._start(
            arguments,
            self._probs.dtype,
            [self._total_count, self._probs],
            arguments["name"],
            NOT_REPARAMETERIZED,
        )

    def _counts(self, x: Any) -> Any:
        return whole_counts(x) if self.validate_args else x

    def _log_weight(self, successes: Any, failures: Any) -> Any:
        return successes * math.log_sigmoid(self.logits) + failures * math.log_sigmoid(-self.logits)


class Binomial(_OfTrials):
    """As in TensorFlow 1.15 it cannot be sampled."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Binomial",
    ) -> None:
        self._set_up(dict(locals()), total_count)

    def _log_prob(self, x: Any) -> Any:
        x, rest = self._counts(x), self._counts(self.total_count - x)
        return (
            self._log_weight(x, rest)
            + math.lgamma(1 + self.total_count)
            - math.lgamma(1 + x)
            - math.lgamma(1 + rest)
        )

    def _cdf(self, x: Any) -> Any:
        is_all = x >= self.total_count
        rest, x, failure = broadcast(self.total_count - self._counts(x), x, 1 - self.probs)
        return select(~is_all, math.betainc(select(~is_all, rest, 1.0), x + 1, failure), 1.0)

    def _mean(self) -> Any:
        return self.total_count * self.probs

    def _variance(self) -> Any:
        return self._mean() * (1 - self.probs)

    def _mode(self) -> Any:
        return math.floor((1 + self.total_count) * self.probs)


class NegativeBinomial(_OfTrials):
    """The successes before `total_count` failures."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "NegativeBinomial",
    ) -> None:
        self._set_up(dict(locals()), total_count)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        rate = random.random_gamma([n], self.total_count, math.exp(-self.logits), self.dtype, seed)
        return random.random_poisson(rate, [], self.dtype, gen_new_seed(seed, "negative_binom"))

    def _log_prob(self, x: Any) -> Any:
        x, count = self._counts(x), self.total_count
        return self._log_weight(x, count) + math.lgamma(count + x) - math.lgamma(1 + x) - math.lgamma(count)

    def _cdf(self, x: Any) -> Any:
        return math.betainc(*broadcast(self.total_count, 1 + self._counts(x), math.sigmoid(-self.logits)))

    def _mean(self) -> Any:
        return self.total_count * math.exp(self.logits)

    def _variance(self) -> Any:
        return self._mean() / math.sigmoid(-self.logits)

    def _mode(self) -> Any:
        return math.floor(nn.relu(self.total_count - 1) * math.exp(self.logits))


class Geometric(_OfTrials):
    """The failures before the first success."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Geometric",
    ) -> None:
        self._set_up(dict(locals()), 1.0)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return math.floor(
            math.log(open_uniform(self._batches(n), self.dtype, seed)) / math.log1p(-self.probs)
        )

    def _log_prob(self, x: Any) -> Any:
        x = math.floor(self._counts(x))
        return x * math.log1p(-select(math.not_equal(x, 0), self.probs, 0.0)) + math.log(self.probs)

    def _cdf(self, x: Any) -> Any:
        return select(x >= 0, -math.expm1((1 + math.floor(self._counts(x))) * math.log1p(-self.probs)), 0.0)

    def _entropy(self) -> Any:
        return nn.softplus(self.logits) / self.probs - self.logits

    def _mean(self) -> Any:
        return math.exp(-self.logits)

    def _variance(self) -> Any:
        return self._mean() / self.probs

    def _mode(self) -> Any:
        return array.zeros_like(self.probs)


class Deterministic(ScalarDistribution):
    loc, atol, rtol = stored("loc"), stored("atol"), stored("rtol")

    def __init__(
        self,
        loc: Any,
        atol: Any = None,
        rtol: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Deterministic",
    ) -> None:
        arguments, self._loc = dict(locals()), convert_to_tensor(loc, name="loc")
        self._atol, self._rtol = (
            convert_to_tensor(0 if x is None else x, self._loc.dtype) for x in (atol, rtol)
        )
        if validate_args:
            self._atol, self._rtol = (
                after([checks.assert_non_negative(x)], x) for x in (self._atol, self._rtol)
            )
        self._slack = self._atol + self._rtol * math.abs(self._loc)
        self._start(arguments, self._loc.dtype, [self._loc], name, NOT_REPARAMETERIZED)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return array.broadcast_to(self.loc, self._batches(n))

    def _prob(self, x: Any) -> Any:
        return math.cast(math.abs(x - self.loc) <= self._slack, self.dtype)

    def _cdf(self, x: Any) -> Any:
        return math.cast(x >= self.loc - self._slack, self.dtype)

    def _mean(self) -> Any:
        return array.identity(self.loc)

    def _variance(self) -> Any:
        return array.zeros_like(self.loc)

    _mode, _entropy = _mean, _variance
