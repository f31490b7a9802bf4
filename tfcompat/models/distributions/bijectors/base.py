"""The base of all bijectors, and those that are made of others."""

from __future__ import annotations

import abc
import functools
from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.models.distributions.base import stored

_OPPOSITE = {"forward": "inverse", "inverse": "forward"}


class Bijector(abc.ABC):  # noqa: B024  Either Jacobian follows from the other.
    name, dtype, validate_args = stored("name"), stored("dtype"), stored("validate_args")
    graph_parents, is_constant_jacobian = stored("graph_parents"), stored("is_constant_jacobian")
    forward_min_event_ndims = stored("forward_min_event_ndims")
    inverse_min_event_ndims = stored("inverse_min_event_ndims")

    def __init__(
        self,
        graph_parents: Any = None,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        dtype: Any = None,
        forward_min_event_ndims: Any = None,
        inverse_min_event_ndims: Any = None,
        name: str | None = None,
    ) -> None:
        ranks = [rank for rank in (forward_min_event_ndims, inverse_min_event_ndims) if rank is not None]
        if not ranks:
            raise ValueError(
                "Must specify at least one of `forward_min_event_ndims` and `inverse_min_event_ndims`."
            )
        if not all(isinstance(rank, int) for rank in ranks):
            raise TypeError(f"The least ranks of events must be integers, not {ranks}.")
        if min(ranks) < 0:
            raise ValueError(f"The least ranks of events must be non-negative, not {ranks}.")
        self._forward_min_event_ndims, self._inverse_min_event_ndims = ranks[0], ranks[-1]
        self._graph_parents, self._is_constant_jacobian = graph_parents or [], is_constant_jacobian
        self._validate_args, self._dtype, self._name = validate_args, dtype, name or type(self).__name__
        # The way back from a result is its own argument, with no rounding and no work.
        self._known: dict[tuple[str, int], tuple[Any, Any]] = {}

    def _mapped(self, direction: str, x: Any, name: str) -> Any:
        with name_scope(self.name), name_scope(name):
            x = convert_to_tensor(x, name="x")
            if self.dtype is not None and self.dtype.base_dtype != x.dtype.base_dtype:
                raise TypeError(f"Input had dtype {x.dtype} but expected {self.dtype}.")
            if (direction, id(x)) in self._known:
                return self._known[direction, id(x)][1]
            y = getattr(self, f"_{direction}")(x)
            if not context.executing_eagerly():
                self._known[direction, id(x)], self._known[_OPPOSITE[direction], id(y)] = (x, y), (y, x)
            return y

    def _forward(self, x: Any) -> Any:
        raise NotImplementedError("forward not implemented.")

    def _inverse(self, y: Any) -> Any:
        raise NotImplementedError("inverse not implemented.")

    def forward(self, x: Any, name: str = "forward") -> Any:
        return self._mapped("forward", x, name)

    def inverse(self, y: Any, name: str = "inverse") -> Any:
        return self._mapped("inverse", y, name)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        raise NotImplementedError("forward_log_det_jacobian not implemented.")

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        raise NotImplementedError("inverse_log_det_jacobian not implemented.")

    def _log_det(self, direction: str, x: Any, event_ndims: Any, name: str) -> Any:
        rank, least = (
            constant_value(convert_to_tensor(event_ndims)),
            getattr(self, f"{direction}_min_event_ndims"),
        )
        if rank is None:
            raise unsupported("an event_ndims that is not known when the graph is built")
        if rank < least:
            raise ValueError(f"event_ndims ({rank}) must be larger than min_event_ndims ({least})")
        with name_scope(self.name), name_scope(name):
            x = convert_to_tensor(x, name="x")
            try:
                each = getattr(self, f"_{direction}_log_det_jacobian")(x)
            except NotImplementedError:
                each = -getattr(self, f"_{_OPPOSITE[direction]}_log_det_jacobian")(
                    getattr(self, direction)(x)
                )
            each, rank = convert_to_tensor(each, preferred_dtype=x.dtype), int(rank)
            if rank == least:
                return each
            ones = array.ones(array.shape(x)[-rank : -least or None], each.dtype)
            ones.set_shape(x.shape[-rank : -least or None])
            return math.reduce_sum(ones * each, list(range(least - rank, 0)))

    def forward_log_det_jacobian(
        self, x: Any, event_ndims: Any, name: str = "forward_log_det_jacobian"
    ) -> Any:
        return self._log_det("forward", x, event_ndims, name)

    def inverse_log_det_jacobian(
        self, y: Any, event_ndims: Any, name: str = "inverse_log_det_jacobian"
    ) -> Any:
        return self._log_det("inverse", y, event_ndims, name)

    def _same(self, shape: Any) -> Any:
        return shape

    _forward_event_shape = _inverse_event_shape = _same
    _forward_event_shape_tensor = _inverse_event_shape_tensor = _same

    def forward_event_shape(self, input_shape: Any) -> Any:
        return self._forward_event_shape(TensorShape(input_shape))

    def inverse_event_shape(self, output_shape: Any) -> Any:
        return self._inverse_event_shape(TensorShape(output_shape))

    def forward_event_shape_tensor(self, input_shape: Any, name: str = "forward_event_shape_tensor") -> Any:
        return self._forward_event_shape_tensor(convert_to_tensor(input_shape, dtypes.int32, name))

    def inverse_event_shape_tensor(self, output_shape: Any, name: str = "inverse_event_shape_tensor") -> Any:
        return self._inverse_event_shape_tensor(convert_to_tensor(output_shape, dtypes.int32, name))


_SHAPED = ("", "_event_shape", "_event_shape_tensor")


class Inline(Bijector):
    def __init__(
        self,
        forward_fn: Any = None,
        inverse_fn: Any = None,
        inverse_log_det_jacobian_fn: Any = None,
        forward_log_det_jacobian_fn: Any = None,
        forward_event_shape_fn: Any = None,
        forward_event_shape_tensor_fn: Any = None,
        inverse_event_shape_fn: Any = None,
        inverse_event_shape_tensor_fn: Any = None,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        forward_min_event_ndims: Any = None,
        inverse_min_event_ndims: Any = None,
        name: str = "inline",
    ) -> None:
        vars(self).update(
            {f"_{key[:-3]}": value for key, value in locals().items() if key.endswith("_fn") and value}
        )
        super().__init__(
            None,
            is_constant_jacobian,
            validate_args,
            None,
            forward_min_event_ndims,
            inverse_min_event_ndims,
            name,
        )


class Invert(Bijector):
    bijector = stored("bijector")

    def __init__(self, bijector: Any, validate_args: bool = False, name: str | None = None) -> None:
        self._bijector = bijector
        for direction, other in _OPPOSITE.items():
            for suffix in _SHAPED:
                setattr(self, f"_{direction}{suffix}", getattr(bijector, other + suffix))
            least = getattr(bijector, f"{other}_min_event_ndims")
            log_det = functools.partial(getattr(bijector, f"{other}_log_det_jacobian"), event_ndims=least)
            setattr(self, f"_{direction}_log_det_jacobian", log_det)
        ranks = bijector.inverse_min_event_ndims, bijector.forward_min_event_ndims
        super().__init__(
            bijector.graph_parents,
            bijector.is_constant_jacobian,
            validate_args,
            bijector.dtype,
            *ranks,
            name or f"invert_{bijector.name}",
        )


def _rank_gain(bijector: Any, direction: str) -> int:
    gain = bijector.inverse_min_event_ndims - bijector.forward_min_event_ndims
    return gain if direction == "forward" else -gain


class Chain(Bijector):
    """The last bijector acts first."""

    bijectors = stored("bijectors")

    def __init__(self, bijectors: Any = None, validate_args: bool = False, name: str | None = None) -> None:
        self._bijectors = list(bijectors or ())
        kinds = {each.dtype for each in self._bijectors} - {None}
        if len(kinds) > 1:
            raise ValueError(f"incompatible dtypes: {kinds}")
        least = gained = 0
        for each in self._steps("forward"):
            least, gained = (
                max(least, each.forward_min_event_ndims - gained),
                gained + _rank_gain(each, "forward"),
            )
        for direction in _OPPOSITE:
            for suffix in _SHAPED:
                setattr(self, f"_{direction}{suffix}", functools.partial(self._through, direction, suffix))
            setattr(self, f"_{direction}_log_det_jacobian", functools.partial(self._total_log_det, direction))
        super().__init__(
            [parent for each in self._bijectors for parent in each.graph_parents],
            all(each.is_constant_jacobian for each in self._bijectors),
            validate_args,
            next(iter(kinds), None),
            least,
            least + gained,
            name
            or (
                "_of_".join(["chain", *(each.name for each in self._bijectors)]) if bijectors else "identity"
            ),
        )

    def _steps(self, direction: str) -> list[Any]:
        return self._bijectors[:: -1 if direction == "forward" else 1]

    def _through(self, direction: str, suffix: str, x: Any) -> Any:
        for each in self._steps(direction):
            x = getattr(each, direction + suffix)(x)
        return x

    def _total_log_det(self, direction: str, x: Any) -> Any:
        total, rank = array.zeros([], x.dtype), getattr(self, f"{direction}_min_event_ndims")
        for each in self._steps(direction):
            total += getattr(each, f"{direction}_log_det_jacobian")(x, rank)
            x, rank = getattr(each, direction)(x), rank + _rank_gain(each, direction)
        return total
