"""The base of all distributions. A subclass defines the underscored methods that it can."""

from __future__ import annotations

import abc
import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.locations import user_location
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value, constant_value_as_shape
from tfcompat.models.distributions import divergences


class ReparameterizationType:
    """Says whether gradients flow from samples to parameters."""

    def __init__(self, rep_type: str) -> None:
        self._rep_type = rep_type

    def __repr__(self) -> str:
        return f"<Reparameterization Type: {self._rep_type}>"


FULLY_REPARAMETERIZED = ReparameterizationType("FULLY_REPARAMETERIZED")
NOT_REPARAMETERIZED = ReparameterizationType("NOT_REPARAMETERIZED")


def stored(name: str) -> Any:
    """A read-only property over `_name`, which is where subclasses of TensorFlow's classes look."""
    return property(lambda self: getattr(self, f"_{name}"))


def _undefined(name: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(
            f"{name} is not implemented: {type(self).__name__}{user_location().describe('called')}"
        )

    return method


# For a method that a class lacks: the method that it follows from, and how.
_DERIVED: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "log_prob": ("_prob", lambda p: math.log(p)),
    "prob": ("_log_prob", lambda p: math.exp(p)),
    "log_cdf": ("_cdf", lambda p: math.log(p)),
    "cdf": ("_log_cdf", lambda p: math.exp(p)),
    "log_survival_function": ("cdf", lambda p: math.log1p(-p)),
    "survival_function": ("cdf", lambda p: 1.0 - p),
    "variance": ("_stddev", lambda s: math.square(s)),
    "stddev": ("_variance", lambda v: math.sqrt(v)),
}


class Distribution(abc.ABC):  # noqa: B024  No one method is required.
    name, dtype = stored("name"), stored("dtype")
    reparameterization_type = stored("reparameterization_type")
    allow_nan_stats, validate_args = stored("allow_nan_stats"), stored("validate_args")

    def __init__(
        self,
        dtype: Any,
        reparameterization_type: Any,
        validate_args: bool,
        allow_nan_stats: bool,
        parameters: dict[str, Any] | None = None,
        graph_parents: Any = None,
        name: str | None = None,
    ) -> None:
        self._graph_parents = list(graph_parents or ())
        for position, parent in enumerate(self._graph_parents):
            if not hasattr(parent, "dtype") or isinstance(parent, np.ndarray | np.generic):
                raise ValueError(f"Graph parent item {position} is not a Tensor; {parent}.")
        if not (name and name.endswith("/")):
            with name_scope(name or type(self).__name__) as name:
                pass
        self._name, self._dtype, self._reparameterization_type = name, dtype, reparameterization_type
        self._validate_args, self._allow_nan_stats = validate_args, allow_nan_stats
        self._parameters = parameters or {}

    @property
    def parameters(self) -> dict[str, Any]:
        return {k: v for k, v in self._parameters.items() if k != "self" and not k.startswith("__")}

    def copy(self, **override_parameters_kwargs: Any) -> Any:
        return type(self)(**(self.parameters | override_parameters_kwargs))

    @classmethod
    def param_shapes(cls, sample_shape: Any, name: str = "DistributionParamShapes") -> dict[str, Any]:
        with name_scope(name, values=[sample_shape]):
            return cls._param_shapes(sample_shape)

    @classmethod
    def param_static_shapes(cls, sample_shape: Any) -> dict[str, TensorShape]:
        if isinstance(sample_shape, TensorShape):
            if not sample_shape.is_fully_defined():
                raise ValueError(f"sample_shape must be fully defined, not {sample_shape}")
            sample_shape = sample_shape.as_list()
        values = {key: constant_value(shape) for key, shape in cls.param_shapes(sample_shape).items()}
        if any(value is None for value in values.values()):
            raise ValueError("sample_shape must be a fully-defined TensorShape or list/tuple")
        return {key: TensorShape(value) for key, value in values.items()}

    # The parameters that have the shape of a sample.
    _elementwise_parameters: tuple[str, ...] = ()

    @classmethod
    def _param_shapes(cls, sample_shape: Any) -> dict[str, Any]:
        if not cls._elementwise_parameters:
            raise NotImplementedError(f"_param_shapes is not implemented: {cls.__name__}")
        return dict.fromkeys(cls._elementwise_parameters, convert(sample_shape, dtypes.int32))

    @contextlib.contextmanager
    def _name_scope(self, name: str | None = None, values: Any = None) -> Iterator[str]:
        with name_scope(self.name, values=self._graph_parents), name_scope(name, values=values) as scope:
            yield scope

    _batch_shape_tensor, _event_shape_tensor = map(_undefined, ("batch_shape_tensor", "event_shape_tensor"))

    def _batch_shape(self) -> Any:
        return TensorShape(None)

    def _event_shape(self) -> Any:
        return TensorShape(None)

    @property
    def batch_shape(self) -> TensorShape:
        return TensorShape(self._batch_shape())

    @property
    def event_shape(self) -> TensorShape:
        return TensorShape(self._event_shape())

    def _shape_tensor(self, part: str, name: str) -> Any:
        with self._name_scope(name):
            known = getattr(self, part)
            if known.is_fully_defined():
                return convert(known.as_list(), dtypes.int32, part)
            return getattr(self, f"_{part}_tensor")()

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Any:
        return self._shape_tensor("batch_shape", name)

    def event_shape_tensor(self, name: str = "event_shape_tensor") -> Any:
        return self._shape_tensor("event_shape", name)

    def _is_scalar(self, part: str, name: str) -> Any:
        with self._name_scope(name):
            rank = getattr(self, part).ndims
            if rank is not None:
                return convert(rank == 0, name=name)
            return math.equal(array.size(getattr(self, f"{part}_tensor")()), 0)

    def is_scalar_event(self, name: str = "is_scalar_event") -> Any:
        return self._is_scalar("event_shape", name)

    def is_scalar_batch(self, name: str = "is_scalar_batch") -> Any:
        return self._is_scalar("batch_shape", name)

    _sample_n = _undefined("sample_n")

    def _call_sample_n(self, sample_shape: Any, seed: Any, name: str, **kwargs: Any) -> Any:
        with self._name_scope(name, [sample_shape]):
            sizes = convert(sample_shape, dtypes.int32, "sample_shape")
            known = constant_value(sizes)
            if sizes.shape.ndims != 1:
                vector = array.reshape(sizes, [-1]) if known is None else np.ravel(known)
                sizes = convert(vector, name="sample_shape")
            count = math.reduce_prod(sizes) if known is None else np.prod(known, dtype=np.int32)
            flat = self._sample_n(count, seed, **kwargs)
            samples = array.reshape(flat, array.concat([sizes, array.shape(flat)[1:]], 0))
            leading = constant_value_as_shape(sizes)
            samples.set_shape(leading.concatenate(self.batch_shape).concatenate(self.event_shape))
            return samples

    def sample(self, sample_shape: Any = (), seed: Any = None, name: str = "sample") -> Any:
        """A tensor of shape `sample_shape + batch_shape + event_shape`."""
        return self._call_sample_n(sample_shape, seed, name)

    _log_prob, _prob, _log_cdf, _cdf = map(_undefined, ("log_prob", "prob", "log_cdf", "cdf"))
    _log_survival_function, _survival_function = map(
        _undefined, ("log_survival_function", "survival_function")
    )
    _quantile, _entropy, _mean, _mode = map(_undefined, ("quantile", "entropy", "mean", "mode"))
    _variance, _stddev, _covariance = map(_undefined, ("variance", "stddev", "covariance"))

    def _compute(self, method: str, name: str, *values: Any) -> Any:
        with self._name_scope(name, values):
            preferred = self.dtype if isinstance(self.dtype, dtypes.DType) else None
            values = tuple(convert(value, None, "value", False, preferred) for value in values)
            try:
                return getattr(self, f"_{method}")(*values)
            except NotImplementedError as missing:
                if method not in _DERIVED:
                    raise
                source, derive = _DERIVED[method]
                try:
                    return derive(getattr(self, source)(*values))
                except NotImplementedError:
                    raise missing from None

    def log_prob(self, value: Any, name: str = "log_prob") -> Any:
        return self._compute("log_prob", name, value)

    def prob(self, value: Any, name: str = "prob") -> Any:
        return self._compute("prob", name, value)

    def log_cdf(self, value: Any, name: str = "log_cdf") -> Any:
        return self._compute("log_cdf", name, value)

    def cdf(self, value: Any, name: str = "cdf") -> Any:
        return self._compute("cdf", name, value)

    def log_survival_function(self, value: Any, name: str = "log_survival_function") -> Any:
        return self._compute("log_survival_function", name, value)

    def survival_function(self, value: Any, name: str = "survival_function") -> Any:
        return self._compute("survival_function", name, value)

    def quantile(self, value: Any, name: str = "quantile") -> Any:
        return self._compute("quantile", name, value)

    def entropy(self, name: str = "entropy") -> Any:
        return self._compute("entropy", name)

    def mean(self, name: str = "mean") -> Any:
        return self._compute("mean", name)

    def variance(self, name: str = "variance") -> Any:
        return self._compute("variance", name)

    def stddev(self, name: str = "stddev") -> Any:
        return self._compute("stddev", name)

    def covariance(self, name: str = "covariance") -> Any:
        return self._compute("covariance", name)

    def mode(self, name: str = "mode") -> Any:
        return self._compute("mode", name)

    def _kl_divergence(self, other: Any) -> Any:
        return divergences.kl_divergence(self, other, self.allow_nan_stats)

    def kl_divergence(self, other: Any, name: str = "kl_divergence") -> Any:
        with self._name_scope(name):
            return self._kl_divergence(other)

    def _cross_entropy(self, other: Any) -> Any:
        return divergences.cross_entropy(self, other, self.allow_nan_stats)

    def cross_entropy(self, other: Any, name: str = "cross_entropy") -> Any:
        with self._name_scope(name):
            return self._cross_entropy(other)

    def __str__(self) -> str:
        shapes = {"batch_shape": self.batch_shape, "event_shape": self.event_shape}
        known = "".join(f", {part}={shape}" for part, shape in shapes.items() if shape.ndims is not None)
        return f'tfp.distributions.{type(self).__name__}("{self.name}"{known}, dtype={self.dtype.name})'

    def __repr__(self) -> str:
        return (
            f"<tfp.distributions.{type(self).__name__} '{self.name}' batch_shape={self.batch_shape}"
            f" event_shape={self.event_shape} dtype={self.dtype.name}>"
        )
