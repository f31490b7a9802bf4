"""Distributions of one choice among classes."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, math, nn, random
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.distributions.base import NOT_REPARAMETERIZED, stored
from tfcompat.models.distributions.divergences import RegisterKL
from tfcompat.models.distributions.parameters import (
    ScalarDistribution,
    VectorDistribution,
    after,
    assert_sums_to_one,
    broadcast,
    get_logits_and_probs,
    last_size,
    multinomial_covariance,
    whole_counts,
)


class Bernoulli(ScalarDistribution):
    logits, probs = stored("logits"), stored("probs")
    _elementwise_parameters = ("logits",)

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[logits, probs]) as scope:
            self._logits, self._probs = get_logits_and_probs(logits, probs, False, validate_args, scope)
        self._start(arguments, dtype, [self._logits], scope, NOT_REPARAMETERIZED)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        u = random.random_uniform(self._batches(n), dtype=self.probs.dtype.base_dtype, seed=seed)
        return math.cast(math.less(u, self.probs), self.dtype)

    def _log_prob(self, event: Any) -> Any:
        event = math.cast(event, self.logits.dtype.base_dtype)
        if self.validate_args:
            is_bit = checks.assert_less_equal(
                event, array.ones_like(event), message="Elements cannot exceed 1."
            )
            event = after([is_bit], whole_counts(event))
        event, logits = broadcast(event, self.logits)
        return -nn.sigmoid_cross_entropy_with_logits(labels=event, logits=logits)

    def _entropy(self) -> Any:
        return self.logits * math.sigmoid(-self.logits) + nn.softplus(-self.logits)

    def _mean(self) -> Any:
        return array.identity(self.probs)

    def _variance(self) -> Any:
        return self.probs * (1.0 - self.probs)

    def _mode(self) -> Any:
        return math.cast(self.probs > 0.5, self.dtype)


@RegisterKL(Bernoulli, Bernoulli)
def _bernoulli_divergence(a: Bernoulli, b: Bernoulli, name: str | None = None) -> Any:
    def outcome(p: Any, q: Any) -> Any:
        return math.sigmoid(p) * (nn.softplus(-q) - nn.softplus(-p))

    with name_scope(name, "kl_bernoulli_bernoulli", [a.logits, b.logits]):
        return outcome(a.logits, b.logits) + outcome(-a.logits, -b.logits)


def _draw_classes(logits: Any, classes: Any, n: Any, dtype: Any, seed: Any) -> Any:
    """A matrix with a row for each sample and a column for each member of the batch."""
    rows = logits if logits.shape.ndims == 2 else array.reshape(logits, [-1, classes])
    return array.transpose(random.multinomial(rows, n, seed, output_dtype=dtype), [1, 0])


def _entropy(distribution: Any) -> Any:
    return -math.reduce_sum(nn.log_softmax(distribution.logits) * distribution.probs, -1)


class Categorical(ScalarDistribution):
    logits, probs, event_size = stored("logits"), stored("probs"), stored("event_size")

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[logits, probs]) as scope:
            self._logits, self._probs = get_logits_and_probs(logits, probs, True, validate_args, scope)
            # These nodes are TensorFlow's, in its order, since a graph's seed gives draws by the node count.
            known = self._logits.shape
            rank = array.rank(self._logits) - 1 if known.ndims is None else known.ndims - 1
            self._batch_rank = convert(rank, dtypes.int32, "batch_rank")
            sizes = array.shape(self._logits, name="logits_shape")
            self._event_size = convert(last_size(self._logits), dtypes.int32, "event_size")
            if known[:-1].is_fully_defined():
                self._batch_shape_val = convert(known[:-1].as_list(), dtypes.int32, "batch_shape")
            else:
                with name_scope("batch_shape"):
                    self._batch_shape_val = sizes[:-1]
        self._start(arguments, dtype, [self._logits], scope, NOT_REPARAMETERIZED)

    def _batch_shape(self) -> TensorShape:
        return self.logits.shape[:-1]

    def _batch_shape_tensor(self) -> Any:
        return array.identity(self._batch_shape_val)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        drawn = dtypes.int64 if self.dtype.size > 4 else dtypes.int32
        draws = _draw_classes(self.logits, self.event_size, n, drawn, seed)
        return math.cast(array.reshape(draws, self._batches(n)), self.dtype)

    def _classes(self, k: Any) -> Any:
        k = whole_counts(k) if self.validate_args else k
        return k if k.dtype.base_dtype is dtypes.int64 else math.cast(k, dtypes.int32)

    def _log_prob(self, k: Any) -> Any:
        k, logits = self._classes(k), self.logits
        if not (k.shape.is_fully_defined() and k.shape == self.batch_shape):
            k = broadcast(k, logits[..., 0])[0]
            logits = broadcast(logits, k[..., None])[0]
        return -nn.sparse_softmax_cross_entropy_with_logits(labels=k, logits=logits)

    def _cdf(self, k: Any) -> Any:
        """As in TensorFlow, the classes below `k`, without `k` itself."""
        k = self._classes(k)
        below = math.cast(math.range(self.event_size), k.dtype) < k[..., None]
        return math.reduce_sum(self.probs * math.cast(below, self.probs.dtype.base_dtype), -1)

    _entropy = _entropy

    def _mode(self) -> Any:
        return math.cast(math.argmax(self.logits, -1), self.dtype)


class OneHotCategorical(VectorDistribution):
    logits, probs, event_size = stored("logits"), stored("probs"), stored("event_size")

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "OneHotCategorical",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[logits, probs]) as scope:
            self._logits, self._probs = get_logits_and_probs(logits, probs, True, validate_args, scope)
            self._event_size = convert(last_size(self._logits), dtypes.int32, "event_size")
        self._start(arguments, dtype, [self._logits], scope, NOT_REPARAMETERIZED)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        draws = _draw_classes(self.logits, self.event_size, n, dtypes.int64, seed)
        return self._as_samples(array.one_hot(draws, self.event_size, dtype=self.dtype), n)

    def _log_prob(self, x: Any) -> Any:
        x = math.cast(x, self.logits.dtype.base_dtype)
        if self.validate_args:
            x = after([assert_sums_to_one(x, "a sample must be one-hot")], whole_counts(x))
        x, logits = broadcast(x, self.logits)
        return -nn.softmax_cross_entropy_with_logits(labels=x, logits=logits)

    _entropy = _entropy

    def _mode(self) -> Any:
        return array.one_hot(math.argmax(self.logits, -1), self.event_size, dtype=self.dtype)

    def _variance(self) -> Any:
        return self.probs * (1.0 - self.probs)

    def _covariance(self) -> Any:
        return multinomial_covariance(self.probs)


@RegisterKL(Categorical, Categorical)
@RegisterKL(OneHotCategorical, OneHotCategorical)
def _categorical_divergence(a: Any, b: Any, name: str | None = None) -> Any:
    with name_scope(name, "kl_categorical_categorical", [a.logits, b.logits]):
        return math.reduce_sum(
            nn.softmax(a.logits) * (nn.log_softmax(a.logits) - nn.log_softmax(b.logits)), -1
        )
