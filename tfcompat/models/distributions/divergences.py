"""The table of Kullback-Leibler divergences between classes of distributions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, checks, math
from tfcompat.framework.locations import user_location
from tfcompat.framework.scopes import control_dependencies, name_scope

_DIVERGENCES: dict[tuple[type, type], Callable[..., Any]] = {}


class RegisterKL:
    """Decorates `function(a, b, name=None)`, which then also serves subclasses of the two classes."""

    def __init__(self, dist_cls_a: type, dist_cls_b: type) -> None:
        self._key = dist_cls_a, dist_cls_b

    def __call__(self, kl_fn: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(kl_fn):
            raise TypeError(f"kl_fn must be callable, received: {kl_fn}")
        if self._key in _DIVERGENCES:
            a, b = (cls.__name__ for cls in self._key)
            raise ValueError(f"KL({a} || {b}) has already been registered to: {_DIVERGENCES[self._key]}")
        _DIVERGENCES[self._key] = kl_fn
        return kl_fn


def _registered_kl(type_a: type, type_b: type) -> Callable[..., Any] | None:
    """The function for the nearest pair of ancestors."""
    found = [
        (up_a + up_b, up_a, _DIVERGENCES[a, b])
        for up_a, a in enumerate(type_a.__mro__)
        for up_b, b in enumerate(type_b.__mro__)
        if (a, b) in _DIVERGENCES
    ]
    return min(found)[2] if found else None


def kl_divergence(
    distribution_a: Any, distribution_b: Any, allow_nan_stats: bool = True, name: str | None = None
) -> Any:
    classes = type(distribution_a), type(distribution_b)
    function = _registered_kl(*classes)
    if function is None:
        raise NotImplementedError(
            f"No KL(distribution_a || distribution_b) registered for {classes[0].__name__} and"
            f" {classes[1].__name__}{user_location().describe('called')}"
        )
    with name_scope("KullbackLeibler"):
        divergence = function(distribution_a, distribution_b, name=name)
        if allow_nan_stats:
            return divergence
        message = (
            f"KL calculation between {distribution_a.name} and {distribution_b.name} returned NaN values"
        )
        is_defined = math.logical_not(math.reduce_any(math.is_nan(divergence)))
        with control_dependencies([checks.Assert(is_defined, [message, divergence])]):
            return array.identity(divergence, name="checked_kl")


def cross_entropy(ref: Any, other: Any, allow_nan_stats: bool = True, name: str | None = None) -> Any:
    with name_scope(name, "cross_entropy"):
        return ref.entropy() + kl_divergence(ref, other, allow_nan_stats)
