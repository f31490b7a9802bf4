"""What the distributions share in taking and checking their parameters."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math, nn, random, shape_checks
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.distributions.base import FULLY_REPARAMETERIZED, Distribution


def after(assertions: Sequence[Any], x: Any) -> Any:
    with control_dependencies(assertions):
        return array.identity(x)


def gen_new_seed(seed: Any, salt: str) -> int | None:
    """The seed for a second random op, so that it does not repeat the first one's stream."""
    if seed is None:
        return None
    digest = hashlib.md5(f"{seed}{salt}".encode(), usedforsecurity=False).digest()
    return int.from_bytes(digest[:4], "big") & 0x7FFFFFFF


def whole_counts(x: Any, name: str = "embed_check_nonnegative_integer_form") -> Any:
    with name_scope(name, values=[x]):
        x = convert(x, name="x")
        assertions = [checks.assert_non_negative(x, message="counts must be non-negative")]
        if x.dtype.is_floating:
            assertions.append(
                checks.assert_equal(x, math.floor(x), message="counts cannot contain fractions")
            )
        return after(assertions, x)


def assert_sums_to_one(x: Any, message: str) -> Any:
    return checks.assert_near(math.reduce_sum(x, -1), array.ones([], x.dtype.base_dtype), message=message)


def get_logits_and_probs(
    logits: Any = None,
    probs: Any = None,
    multidimensional: bool = False,
    validate_args: bool = False,
    name: str = "get_logits_and_probs",
    dtype: Any = None,
) -> tuple[Any, Any]:
    """Both forms, from the one that is given. With `multidimensional`, the last axis lists classes."""
    if (logits is None) == (probs is None):
        raise ValueError("Must pass probs or logits, but not both.")
    with name_scope(name, values=[probs, logits]):
        role, value = ("logits", logits) if probs is None else ("probs", probs)
        given: Any = convert(value, dtype, role)
        if not given.dtype.is_floating:
            raise TypeError(f"{role} must have a floating type, not {given.dtype.name}.")
        if multidimensional:
            given.shape.with_rank_at_least(1)
            if validate_args and given.shape.ndims and given.shape.as_list()[-1] in (0, 1):
                raise ValueError("A categorical-distribution parameter must have at least 2 events.")
        if probs is None:
            return given, (nn.softmax if multidimensional else math.sigmoid)(given, name="probs")
        if validate_args:
            bound = (
                assert_sums_to_one(given, "probs does not sum to 1.")
                if multidimensional
                else checks.assert_less_equal(given, array.ones_like(given), message="probs exceeds 1.")
            )
            given = after([checks.assert_non_negative(given), bound], given)
        with name_scope("logits"):
            logs = math.log(given)
            return logs if multidimensional else logs - math.log1p(-1.0 * given), given


def last_size(x: Any) -> Any:
    """The size of the last axis: an int if it is known."""
    known = x.shape.as_list()[-1] if x.shape.ndims else None
    return array.shape(x)[-1] if known is None else known


def broadcast(*tensors: Any) -> Sequence[Any]:
    if all(x.shape.is_fully_defined() and x.shape == tensors[0].shape for x in tensors):
        return tensors
    sizes = functools.reduce(array.broadcast_dynamic_shape, map(array.shape, tensors))
    known = functools.reduce(array.broadcast_static_shape, [x.shape for x in tensors])
    results = [array.broadcast_to(x, sizes) for x in tensors]
    for result in results:
        result.set_shape(known)
    return results


def select(condition: Any, x: Any, otherwise: float) -> Any:
    condition, x = broadcast(condition, x)
    return array.where(condition, x, array.fill(array.shape(x), x.dtype.base_dtype.as_numpy_dtype(otherwise)))


def statistic(distribution: Distribution, is_defined: Any, value: Any, problem: str) -> Any:
    """`value`, with NaN or an error, as `allow_nan_stats` says, where the statistic does not exist."""
    if distribution.allow_nan_stats:
        return select(is_defined, value, np.nan)
    return after([checks.Assert(math.reduce_all(is_defined), [problem])], value)


def open_uniform(shape: Any, dtype: Any, seed: Any, low: float = 0.0) -> Any:
    """Uniform numbers between `low` and 1 that are never `low`, so that their logarithm is finite."""
    kind = dtype.as_numpy_dtype
    # Devices flush denormal numbers to zero.
    above = np.nextafter(kind(low), kind(1)) if low else np.finfo(kind).tiny
    return random.random_uniform(shape, above, 1.0, dtype, seed)


class ScalarDistribution(Distribution):
    """Its events are scalars, and its batch is the broadcast of its `_graph_parents`."""

    def _take(self, arguments: dict[str, Any], positive: Sequence[str] = (), **tensors: Any) -> None:
        """Sets up a reparameterized distribution from its constructor's `arguments`, and stores `tensors`."""
        with name_scope(arguments["name"], values=list(tensors.values())) as scope:
            checked = positive if arguments["validate_args"] else ()
            with control_dependencies([checks.assert_positive(tensors[role]) for role in checked]):
                tensors = {role: array.identity(value, name=role) for role, value in tensors.items()}
        parents = list(tensors.values())
        vars(self).update({f"_{role}": tensor for role, tensor in tensors.items()})
        self._start(arguments, shape_checks.assert_same_float_dtype(parents), parents, scope)

    def _start(
        self,
        arguments: dict[str, Any],
        dtype: Any,
        parents: list[Any],
        name: str,
        kind: Any = FULLY_REPARAMETERIZED,
    ) -> None:
        flags = arguments["validate_args"], arguments["allow_nan_stats"]
        Distribution.__init__(self, dtypes.as_dtype(dtype).base_dtype, kind, *flags, arguments, parents, name)

    def _batch_shape(self) -> TensorShape:
        return functools.reduce(array.broadcast_static_shape, [x.shape for x in self._graph_parents])

    def _batch_shape_tensor(self) -> Any:
        return functools.reduce(array.broadcast_dynamic_shape, [array.shape(x) for x in self._graph_parents])

    def _event_shape(self) -> TensorShape:
        return TensorShape([])

    def _event_shape_tensor(self) -> Any:
        return convert([], dtypes.int32)

    def _batches(self, n: Any) -> Any:
        return array.concat([[n], self.batch_shape_tensor()], 0)

    def _over_batch(self, x: Any) -> Any:
        return broadcast(x, *self._graph_parents)[0]


class VectorDistribution(ScalarDistribution):
    """Its events lie along the last axis of its first graph parent, and its batch along the others."""

    def _batch_shape(self) -> TensorShape:
        return self._graph_parents[0].shape.with_rank_at_least(1)[:-1]

    def _batch_shape_tensor(self) -> Any:
        return array.shape(self._graph_parents[0])[:-1]

    def _event_shape(self) -> TensorShape:
        shape = self._graph_parents[0].shape
        return shape[-1:] if shape.ndims else TensorShape([None])

    def _event_shape_tensor(self) -> Any:
        return array.shape(self._graph_parents[0])[-1:]

    def _as_samples(self, flat: Any, n: Any) -> Any:
        return array.reshape(
            flat, array.concat([[n], self.batch_shape_tensor(), self.event_shape_tensor()], 0)
        )


def multinomial_covariance(probs: Any) -> Any:
    """The covariance of one draw, as a one-hot vector."""
    return array.matrix_diag(probs) - probs[..., :, None] * probs[..., None, :]
