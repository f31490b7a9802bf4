"""What every recurrent cell is: sizes, a zero state, and a call that takes one step."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import array
from tfcompat.builders import state as variables
from tfcompat.framework import context, dtypes, nest, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import Tensor
from tfcompat.models.layers.base import Layer

_BIAS_VARIABLE_NAME, _WEIGHTS_VARIABLE_NAME = "bias", "kernel"
ASSERT_LIKE_RNNCELL_ERROR_REGEXP = "is not an RNNCell"


class LSTMStateTuple(collections.namedtuple("LSTMStateTuple", ("c", "h"))):
    """An LSTM's memory and its output."""

    __slots__ = ()

    @property
    def dtype(self) -> Any:
        if self.c.dtype != self.h.dtype:
            raise TypeError(f"Inconsistent internal state: {self.c.dtype} vs {self.h.dtype}")
        return self.c.dtype


def _lacking(cell: Any) -> list[str]:
    # `dir` finds a property without running it, and some cells know their sizes only once built.
    def has(name: str) -> bool:
        return name in dir(cell) or hasattr(cell, name)

    demands = {
        "'output_size' property is missing": has("output_size"),
        "'state_size' property is missing": has("state_size"),
        "either 'zero_state' or 'get_initial_state' method is required": has("zero_state")
        or has("get_initial_state"),
        "is not callable": callable(cell),
    }
    return [complaint for complaint, met in demands.items() if not met]


def _like_rnncell(cell: Any) -> bool:
    return not _lacking(cell)


def assert_like_rnncell(cell_name: str, cell: Any) -> None:
    if faults := _lacking(cell):
        raise TypeError(f"The argument {cell_name!r} ({cell}) is not an RNNCell: {', '.join(faults)}.")


def _shape_part(part: Any) -> tuple[Any, Any]:
    """Sizes as a vector tensor (None if some are unknown), and what is known of them now."""
    if not isinstance(part, Tensor):
        shape = as_shape(part)
        known = None if shape.rank is None else shape.as_list()
        return constant(known, dtypes.int32) if shape.is_fully_defined() else None, known
    if part.shape.rank not in (0, 1, None):
        raise ValueError(f"A size must be either a scalar or vector, but saw tensor: {part}")
    known = constant_value(part)
    known = None if known is None else known.reshape(-1).tolist()
    if part.shape.rank is None:
        return array.reshape(part, [-1]), known
    if part.shape.rank == 0:
        return array.expand_dims(part, 0), known or [None]
    return part, known


def _concat(prefix: Any, suffix: Any, static: bool = False) -> Any:
    """Joins two sizes or shapes: into a tensor, or with `static` into a list."""
    (head, known_head), (tail, known_tail) = _shape_part(prefix), _shape_part(suffix)
    if static:
        return None if known_head is None or known_tail is None else known_head + known_tail
    if head is None or tail is None:
        raise ValueError(f"Provided a prefix or suffix of None: {prefix} and {suffix}")
    return array.concat((head, tail), 0)


def _zero_state_tensors(state_size: Any, batch_size: Any, dtype: Any) -> Any:
    def zeros(size: Any) -> Any:
        result = array.zeros(_concat(batch_size, size), dtype)
        if not context.executing_eagerly():
            result.set_shape(_concat(batch_size, size, static=True))
        return result

    return nest.map_structure(zeros, state_size)


def size_of(tensor: Any, axis: int) -> Any:
    """The length of an axis: a number if it is known now, else a tensor."""
    known = tensor.shape.as_list()[axis] if tensor.shape.rank is not None else None
    return array.shape(tensor)[axis] if known is None else known


def depth_of(shape: Any) -> int:
    """The length of the last axis, on which the shapes of weights depend."""
    shape = TensorShape(shape)
    depth = shape.as_list()[-1] if shape.rank else None
    if depth is None:
        raise ValueError(f"Expected inputs.shape[-1] to be known, saw shape: {shape}")
    return depth


class RNNCell(Layer):
    """Subclasses override `call`, which runs in the cell's own variable scope, or `__call__`."""

    _is_tf_rnn_cell = True

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        outer = variables.get_variable_scope() if scope is None else scope
        with variables.variable_scope(outer, custom_getter=self._rnn_get_variable) as opened:
            return super().__call__(inputs, state, scope=None if scope is None else opened)

    def _rnn_get_variable(self, getter: Any, *args: Any, **kwargs: Any) -> Any:
        """Makes what `call` gets from `tf.get_variable` count among the cell's weights."""
        variable = getter(*args, **kwargs)
        for part in variable if isinstance(variable, variables.PartitionedVariable) else [variable]:
            self._track(part, getattr(part, "trainable", False))
        return variable

    @property
    def state_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define state_size")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define output_size")

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        if inputs is not None:
            inputs = convert_to_tensor(inputs, name="inputs")
            own = size_of(inputs, 0)
            given = constant_value(batch_size) if isinstance(batch_size, Tensor) else batch_size
            if given is not None and isinstance(own, int) and own != given:
                raise ValueError(
                    f"batch size from input tensor is different from the input param: {own}, {given}"
                )
            if dtype is not None and inputs.dtype != dtype:
                raise ValueError(
                    f"dtype from input tensor is different from the input param: {inputs.dtype}, {dtype}"
                )
            batch_size, dtype = own, inputs.dtype
        if batch_size is None or dtype is None:
            raise ValueError("batch_size and dtype cannot be None while constructing initial state")
        return self.zero_state(batch_size, dtype)

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with zero_state_scope(self, batch_size):
            return _zero_state_tensors(self.state_size, batch_size, dtype)


def zero_state_scope(cell: Any, batch_size: Any) -> scopes.name_scope:
    return scopes.name_scope(f"{type(cell).__name__}ZeroState", values=[batch_size])


class LayerRNNCell(RNNCell):
    """A cell that makes its variables in `build`, as any layer does."""

    def __call__(  # type: ignore[override]
        self, inputs: Any, state: Any, scope: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        return Layer.__call__(self, inputs, state, *args, scope=scope, **kwargs)


class Sized:
    """The sizes of a cell whose output, and by default whose state, has `_num_units` columns."""

    _num_units: Any

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units


class LSTMSized(Sized):
    """The sizes and the state of an LSTM, which may project its output and keep its state in one matrix."""

    _num_proj: Any = None
    _state_is_tuple = True

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    def _unpacked(self, state: Any) -> Any:
        if not self._state_is_tuple:
            return array.split(state, [int(self._num_units), int(self.output_size)], axis=1)
        c, h = state
        return c, h

    def _packed(self, c: Any, h: Any) -> Any:
        return LSTMStateTuple(c, h) if self._state_is_tuple else array.concat([c, h], 1)
