"""Distributions made of other distributions."""

from __future__ import annotations

import functools
from typing import Any

from tfcompat.builders import array, checks, math, nn
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.models.distributions.base import NOT_REPARAMETERIZED, Distribution, stored
from tfcompat.models.distributions.choices import Categorical
from tfcompat.models.distributions.divergences import RegisterKL, kl_divergence
from tfcompat.models.distributions.parameters import after, broadcast, gen_new_seed, last_size


class Independent(Distribution):
    """Takes the last batch axes of `distribution` as part of an event; by default all but the first."""

    distribution, reinterpreted_batch_ndims = stored("distribution"), stored("reinterpreted_batch_ndims")

    def __init__(
        self,
        distribution: Any,
        reinterpreted_batch_ndims: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        arguments, inner, count = dict(locals()), distribution, reinterpreted_batch_ndims
        with name_scope(name or f"Independent{inner.name}") as scope:
            rank = inner.batch_shape.ndims
            if count is None:
                count = (
                    math.maximum(array.size(inner.batch_shape_tensor()) - 1, 0)
                    if rank is None
                    else max(rank - 1, 0)
                )
            count = convert(count, dtypes.int32, "reinterpreted_batch_ndims")
            self._known = constant_value(count)
            if self._known is not None and rank is not None:
                if not 0 <= self._known <= rank:
                    raise ValueError(
                        f"reinterpreted_batch_ndims({self._known}) cannot exceed the batch rank ({rank})"
                    )
            elif validate_args:
                count = after(
                    [checks.assert_less_equal(count, array.size(inner.batch_shape_tensor()))], count
                )
        self._distribution = inner
        self._reinterpreted_batch_ndims = count if self._known is None else self._known
        self._axes = math.range(-count, 0) if self._known is None else list(range(-int(self._known), 0))
        kind, nan_stats = inner.reparameterization_type, inner.allow_nan_stats
        super().__init__(inner.dtype, kind, validate_args, nan_stats, arguments, inner._graph_parents, scope)

    def _static_parts(self) -> tuple[TensorShape, TensorShape]:
        shape = self.distribution.batch_shape
        if self._known is None or shape.ndims is None:
            return TensorShape(None), TensorShape(None)
        return shape[: shape.ndims - int(self._known)], shape[shape.ndims - int(self._known) :]

    def _batch_shape(self) -> TensorShape:
        return self._static_parts()[0]

    def _event_shape(self) -> TensorShape:
        return self._static_parts()[1].concatenate(self.distribution.event_shape)

    def _batch_shape_tensor(self) -> Any:
        sizes = self.distribution.batch_shape_tensor()
        return sizes[: array.size(sizes) - self.reinterpreted_batch_ndims]

    def _event_shape_tensor(self) -> Any:
        sizes = self.distribution.batch_shape_tensor()
        moved = sizes[array.size(sizes) - self.reinterpreted_batch_ndims :]
        return array.concat([moved, self.distribution.event_shape_tensor()], 0)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        return self.distribution.sample(n, seed)

    def _log_prob(self, x: Any) -> Any:
        return math.reduce_sum(self.distribution.log_prob(x), self._axes)

    def _entropy(self) -> Any:
        return math.reduce_sum(self.distribution.entropy(), self._axes)

    def _mean(self) -> Any:
        return self.distribution.mean()

    def _variance(self) -> Any:
        return self.distribution.variance()

    def _stddev(self) -> Any:
        return self.distribution.stddev()

    def _mode(self) -> Any:
        return self.distribution.mode()


@RegisterKL(Independent, Independent)
def _independent_divergence(a: Independent, b: Independent, name: str | None = None) -> Any:
    if not a.event_shape.is_compatible_with(b.event_shape):
        raise ValueError(f"Event shapes do not match: {a.event_shape} and {b.event_shape}.")
    if not a.distribution.event_shape.is_compatible_with(b.distribution.event_shape):
        raise NotImplementedError("KL between Independents whose distributions have different event shapes")
    return math.reduce_sum(kl_divergence(a.distribution, b.distribution, name=name), a._axes)


class _Mixed(Distribution):
    """Works on values that have the components along one axis, between the batch and the event."""

    _chooser: Any
    _each: Any  # `_each(method, *values)` gives a method's result for every component.

    @functools.cached_property
    def _event_rank(self) -> int:
        if self.event_shape.ndims is None:
            raise ValueError(f"The components of {self.name} must have events of a known rank.")
        return self.event_shape.ndims

    def _weighted(self, values: Any, weights: Any = None, more_axes: int = 0) -> Any:
        rank = self._event_rank + more_axes
        weights = self._chooser.probs if weights is None else weights
        return math.reduce_sum(values * weights[(..., *[None] * rank)], -1 - rank)

    def _log_mixed(self, method: str, x: Any) -> Any:
        return math.reduce_logsumexp(self._each(method, x) + nn.log_softmax(self._chooser.logits), -1)

    def _log_prob(self, x: Any) -> Any:
        return self._log_mixed("log_prob", x)

    def _log_cdf(self, x: Any) -> Any:
        return self._log_mixed("log_cdf", x)

    def _mean(self) -> Any:
        return self._weighted(self._each("mean"))

    def _offsets(self) -> Any:
        return self._each("mean") - array.expand_dims(self._mean(), -1 - self._event_rank)

    def _variance(self) -> Any:
        return self._weighted(self._each("variance") + math.square(self._offsets()))

    def _picked(self, samples: Any, choices: Any) -> Any:
        mask = array.one_hot(
            math.cast(choices, dtypes.int32), last_size(self._chooser.logits), dtype=self.dtype
        )
        return self._weighted(samples, mask)


class Mixture(_Mixed):
    cat, components, num_components = stored("chooser"), stored("components"), stored("num_components")

    def __init__(
        self,
        cat: Any,
        components: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        arguments = dict(locals())
        if not isinstance(cat, Categorical):
            raise TypeError(f"cat must be a Categorical distribution, but saw: {cat}")
        if not components:
            raise ValueError("components must be a non-empty list or tuple")
        if not isinstance(components, list | tuple) or not all(
            isinstance(c, Distribution) for c in components
        ):
            raise TypeError(f"components must be a list or tuple of distributions, but saw: {components}")
        if len({component.dtype for component in components}) > 1:
            raise TypeError(
                f"All components must have the same dtype, but saw: {[c.dtype for c in components]}"
            )
        classes = constant_value(cat.event_size)
        if classes != len(components):
            raise ValueError(
                f"cat must be known to have a class for each component: {classes} != {len(components)}"
            )
        self._static_event_shape = functools.reduce(
            TensorShape.merge_with, [c.event_shape for c in components]
        )
        self._static_batch_shape = functools.reduce(
            TensorShape.merge_with, [d.batch_shape for d in (cat, *components)]
        )
        self._chooser, self._components, self._num_components = cat, list(components), classes
        self._use_static_graph = use_static_graph
        super().__init__(
            components[0].dtype,
            NOT_REPARAMETERIZED,
            validate_args,
            allow_nan_stats,
            arguments,
            [cat.logits],
            name,
        )
        with name_scope(self.name):
            self._assertions = [
                checks.assert_equal(
                    cat.batch_shape_tensor(), c.batch_shape_tensor(), message="batch shapes differ"
                )
                for c in (components if validate_args else ())
            ]

    def _batch_shape(self) -> TensorShape:
        return self._static_batch_shape

    def _batch_shape_tensor(self) -> Any:
        return self.cat.batch_shape_tensor()

    def _event_shape(self) -> TensorShape:
        return self._static_event_shape

    def _event_shape_tensor(self) -> Any:
        return self.components[0].event_shape_tensor()

    def _each(self, method: str, *values: Any) -> Any:
        results = broadcast(*[getattr(component, method)(*values) for component in self.components])
        is_scalar = values or method == "entropy"
        return after(self._assertions, array.stack(results, -1 if is_scalar else -1 - self._event_rank))

    def entropy_lower_bound(self, name: str = "entropy_lower_bound") -> Any:
        with self._name_scope(name):
            return math.reduce_sum(self._each("entropy") * self.cat.probs, -1)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        choices = after(self._assertions, math.cast(self.cat.sample(n, seed), dtypes.int32))
        seeds = []
        for _ in self.components:
            seeds.append(seed := gen_new_seed(seed, "mixture"))
        if self._use_static_graph or seed is None:
            # Drawing from every component keeps the shapes fixed, so the step stays in one compiled function.
            samples = [component.sample(n, each) for component, each in zip(self.components, seeds)]
            return self._picked(array.stack(samples, -1 - self._event_rank), choices)
        # With a seed, the numbers are TensorFlow's: each component draws as often as it was chosen.
        members, event = math.reduce_prod(self.batch_shape_tensor()), self.event_shape_tensor()
        places = array.dynamic_partition(math.range(n * members), array.reshape(choices, [-1]), len(seeds))
        parts = []
        for component, own, each in zip(self.components, places, seeds):
            count = array.size(own)
            drawn = array.reshape(component.sample(count, each), array.concat([[count * members], event], 0))
            parts.append(array.gather(drawn, math.range(count) * members + own % members))
        return array.reshape(
            array.dynamic_stitch(places, parts), array.concat([array.shape(choices), event], 0)
        )


class MixtureSameFamily(_Mixed):
    """The components lie along the last batch axis of `components_distribution`."""

    mixture_distribution, components_distribution = stored("chooser"), stored("components_distribution")

    def __init__(
        self,
        mixture_distribution: Any,
        components_distribution: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MixtureSameFamily",
    ) -> None:
        arguments, chooser, parts = dict(locals()), mixture_distribution, components_distribution
        if chooser.event_shape.ndims:
            raise ValueError("`mixture_distribution` must have scalar `event_dim`s")
        wanted, batch = chooser.logits.shape, parts.batch_shape.with_rank_at_least(1)
        if not wanted.is_compatible_with(batch[-1:] if wanted.ndims == 1 else batch):
            raise ValueError(
                f"`mixture_distribution` has logits of shape {wanted}, which does not fit the batch shape"
                f" {batch} of `components_distribution`"
            )
        self._chooser, self._components_distribution = chooser, parts
        super().__init__(
            parts.dtype,
            NOT_REPARAMETERIZED,
            validate_args,
            allow_nan_stats,
            arguments,
            [chooser.logits],
            name,
        )
        with name_scope(self.name):
            self._assertions = []
            if validate_args:
                counts = last_size(chooser.logits), parts.batch_shape_tensor()[-1]
                self._assertions.append(
                    checks.assert_equal(*counts, message="the numbers of components differ")
                )

    def _batch_shape(self) -> TensorShape:
        return self.components_distribution.batch_shape[:-1]

    def _batch_shape_tensor(self) -> Any:
        return self.components_distribution.batch_shape_tensor()[:-1]

    def _event_shape(self) -> TensorShape:
        return self.components_distribution.event_shape

    def _event_shape_tensor(self) -> Any:
        return self.components_distribution.event_shape_tensor()

    def _each(self, method: str, *values: Any) -> Any:
        padded = [array.expand_dims(value, -1 - self._event_rank) for value in values]
        return after(self._assertions, getattr(self.components_distribution, method)(*padded))

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        samples = after(self._assertions, self.components_distribution.sample(n, seed))
        is_shared = self._chooser.batch_shape.ndims == 0  # Each member of the batch still chooses for itself.
        sizes = array.concat([[n], self.batch_shape_tensor()], 0) if is_shared else n
        return self._picked(samples, self._chooser.sample(sizes, gen_new_seed(seed, "mixture")))

    def _covariance(self) -> Any:
        if self._event_rank != 1:
            raise NotImplementedError(
                "covariance is only implemented for components whose events are vectors"
            )
        offsets = self._offsets()
        return self._weighted(
            self._each("covariance") + offsets[..., :, None] * offsets[..., None, :], more_axes=1
        )
