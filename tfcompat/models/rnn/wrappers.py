"""Cells that add dropout, a residual connection or a device to another cell."""

from __future__ import annotations

import hashlib
import itertools
import numbers
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, math, nn, random
from tfcompat.framework import nest, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.trackable.base import Trackable
from tfcompat.models.rnn.base import LSTMStateTuple, RNNCell, assert_like_rnncell, zero_state_scope


class Wrapper(RNNCell):
    """Has the sizes and the state of the cell inside it."""

    def __init__(self, cell: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        assert_like_rnncell("cell", cell)
        self._cell = cell
        if isinstance(cell, Trackable):
            self._track_trackable(cell, "cell")

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with zero_state_scope(self, batch_size):
            return self._cell.zero_state(batch_size, dtype)


class _CoreWrapper(Wrapper):
    """As in TensorFlow 1.15, its `weights` leave out those of the inner cell."""

    @property
    def cell(self) -> Any:
        return self._cell

    @cell.setter
    def cell(self, cell: Any) -> None:
        self._cell = cell


def _default_dropout_state_filter_visitor(substate: Any) -> Any:
    if isinstance(substate, LSTMStateTuple):
        return LSTMStateTuple(c=False, h=True)
    return not isinstance(substate, control.TensorArray)


def _map_numbered(shallow: Any, function: Callable[..., Any], *structures: Any) -> Any:
    positions = itertools.count()
    return nest.map_structure_up_to(shallow, lambda *xs: function(next(positions), *xs), *structures)


def _probability(name: str, value: Any) -> Any:
    """A float where the value is known, so that dropout that keeps everything can be left out."""
    tensor = convert_to_tensor(value)
    known = constant_value(tensor)
    if known is None:
        return tensor
    if not 0 <= known <= 1:
        raise ValueError(f"Parameter {name} must be between 0 and 1: {known}")
    return float(known)


class DropoutWrapper(_CoreWrapper):
    """With `variational_recurrent`, one mask serves every step and every row of a run."""

    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: Any = None,
        dropout_state_filter_visitor: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        if dropout_state_filter_visitor is not None and not callable(dropout_state_filter_visitor):
            raise TypeError("dropout_state_filter_visitor must be callable")
        self._dropout_state_filter = dropout_state_filter_visitor or _default_dropout_state_filter_visitor
        self._variational_recurrent, self._seed = variational_recurrent, seed
        with scopes.name_scope("DropoutWrapperInit"):
            self._input_keep_prob = _probability("input_keep_prob", input_keep_prob)
            self._state_keep_prob = _probability("state_keep_prob", state_keep_prob)
            self._output_keep_prob = _probability("output_keep_prob", output_keep_prob)
        self._noise: dict[str, Any] = {}
        if variational_recurrent:
            if dtype is None:
                raise ValueError("When variational_recurrent=True, dtype must be provided")
            if self._drops(self._input_keep_prob):
                if input_size is None:
                    raise ValueError(
                        "When variational_recurrent=True and input_keep_prob < 1.0 or is unknown,"
                        " input_size must be provided"
                    )
                self._draw("input", input_size, dtype)
            self._draw("state", cell.state_size, dtype)
            self._draw("output", cell.output_size, dtype)

    @property
    def wrapped_cell(self) -> Any:
        return self._cell

    @staticmethod
    def _drops(keep_prob: Any) -> bool:
        return not isinstance(keep_prob, numbers.Real) or keep_prob < 1

    def _gen_seed(self, salt_prefix: str, index: int) -> int | None:
        """Each tensor has a seed of its own, derived as TensorFlow does so that the masks are the same."""
        if self._seed is None:
            return None
        digest = hashlib.md5(f"{self._seed}{salt_prefix}_{index}".encode(), usedforsecurity=False).digest()
        return int.from_bytes(digest[:4], "big") & 0x7FFFFFFF

    def _draw(self, role: str, sizes: Any, dtype: Any) -> None:
        def noise(index: int, size: Any) -> Any:
            shape = [1, *TensorShape(size).as_list()]
            return random.random_uniform(shape, seed=self._gen_seed(role, index), dtype=dtype)

        self._noise[role] = _map_numbered(sizes, noise, sizes)

    def _drop(self, role: str, values: Any, keep_prob: Any, chosen: Any = None) -> Any:
        if not self._drops(keep_prob):
            return values

        def fresh(index: int, wanted: Any, value: Any) -> Any:
            if wanted is False:
                return value
            return nn.dropout(value, rate=1.0 - keep_prob, seed=self._gen_seed(role, index))

        def held(index: int, wanted: Any, value: Any, noise: Any) -> Any:
            if wanted is False:
                return value
            result = array.identity(value / keep_prob * math.floor(keep_prob + noise))
            result.set_shape(value.shape)
            return result

        chosen = values if chosen is None else chosen
        if self._variational_recurrent:
            return _map_numbered(chosen, held, chosen, values, self._noise[role])
        return _map_numbered(chosen, fresh, chosen, values)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        output, state = self._cell(self._drop("input", inputs, self._input_keep_prob), state, scope=scope)
        if self._drops(self._state_keep_prob):
            chosen = nest.get_traverse_shallow_structure(self._dropout_state_filter, state)
            state = self._drop("state", state, self._state_keep_prob, chosen)
        return self._drop("output", output, self._output_keep_prob), state


def combine_alike(function: Callable[[Any, Any], Any], inputs: Any, outputs: Any) -> Any:
    """Applies `function` to each input and the output in its place, which must have its shape."""

    def checked(before: Any, after: Any) -> Any:
        before.shape.assert_is_compatible_with(after.shape)
        return function(before, after)

    return nest.map_structure(checked, inputs, outputs)


class ResidualWrapper(_CoreWrapper):
    def __init__(self, cell: Any, residual_fn: Any = None, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._residual_fn = residual_fn

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        outputs, state = self._cell(inputs, state, scope=scope)
        if self._residual_fn:
            return self._residual_fn(inputs, outputs), state
        return combine_alike(lambda before, after: before + after, inputs, outputs), state


class DeviceWrapper(_CoreWrapper):
    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with scopes.device(self._device):
            return super().zero_state(batch_size, dtype)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        with scopes.device(self._device):
            return self._cell(inputs, state, scope=scope)
