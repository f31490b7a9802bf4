"""Tensors: an op's output in a graph, and a value in eager mode. `operators` adds the arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tfcompat.framework import context, dtypes, specs
from tfcompat.framework.dtypes import DType
from tfcompat.framework.errors import OperatorNotAllowedInGraphError
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.specs import Shape, Spec

if TYPE_CHECKING:
    from tfcompat.framework.operation import Operation


class TensorMarker:
    """Marks what `tf.is_tensor` accepts. Other packages' subclasses convert through `__tf_tensor__`."""


class TensorLike(TensorMarker):
    """One of our own tensors or variables, whose `dtype` is a DType."""


class Tensor(TensorLike):
    __array_priority__ = 100  # NumPy then leaves `array * tensor` to us.

    # What a resource or a list holds, when known.
    content: Spec | None = None
    # True for a reference and for an Identity of one: consumers read the cell when they run.
    is_alias = False

    def __init__(self, op: Operation, value_index: int, dtype: DType) -> None:
        self.op, self.value_index, self.dtype = op, value_index, dtypes.as_dtype(dtype)
        self.sizes: Shape = None
        self._consumers: list[Operation] = []

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def graph(self) -> Any:
        return self.op.graph

    @property
    def device(self) -> str:
        return self.op.device

    @property
    def shape(self) -> TensorShape:
        return TensorShape.of(self.sizes)

    @property
    def ndim(self) -> int | None:
        return self._rank()

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        sizes = as_shape(shape).sizes
        try:
            self.sizes = specs.merge(self.sizes, sizes)
        except specs.ShapeError as error:
            shapes = f"{specs.show(self.sizes)} and {specs.show(sizes)}"
            raise ValueError(f"{error}. Shapes {shapes} are not compatible") from None

    def consumers(self) -> list[Operation]:
        return list(self._consumers)

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        return session_for(self, session).run(self, feed_dict)

    def _shape_as_list(self) -> list[int | None] | None:
        return None if self.sizes is None else list(self.sizes)

    def _shape_tuple(self) -> Shape:
        return self.sizes

    def _rank(self) -> int | None:
        return None if self.sizes is None else len(self.sizes)

    def __str__(self) -> str:
        shape = "" if self.sizes is None else f", shape={self.shape}"
        device = self.device and f", device={self.device}"
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def __copy__(self) -> Tensor:
        return self

    def __bool__(self) -> bool:
        raise OperatorNotAllowedInGraphError(
            f"Using a `tf.Tensor` as a Python `bool` is not allowed: {self.name} has no value yet."
            " Use `if t is not None`, or tf.cond."
        )

    def __iter__(self) -> Iterator[Tensor]:
        raise OperatorNotAllowedInGraphError(
            "iterating over `tf.Tensor` is not allowed: Tensor objects are only iterable when eager execution"
            " is enabled. Use tf.unstack."
        )

    def __len__(self) -> int:
        raise TypeError(f"len is not well defined for symbolic Tensors ({self.name}). Use `x.shape`.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        raise NotImplementedError(f"Cannot convert a symbolic Tensor ({self.name}) to a numpy array.")

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class EagerTensor(Tensor):
    """`value` is a NumPy array that nothing changes, a handle or a list."""

    def __init__(self, value: Any, dtype: DType, content: Spec | None = None) -> None:
        self.value, self.dtype, self.content = value, dtype, content
        self.sizes = getattr(value, "shape", ())

    def __getattr__(self, name: str) -> Any:
        if name in ("op", "name", "graph", "value_index", "_consumers"):
            raise AttributeError(f"Tensor.{name} is meaningless when eager execution is enabled.")
        raise AttributeError(f"'EagerTensor' object has no attribute '{name}'")

    @property
    def device(self) -> str:
        return "/job:localhost/replica:0/task:0/device:CPU:0"

    def numpy(self) -> Any:
        if not isinstance(self.value, np.ndarray):
            raise ValueError(f"a tensor of dtype {self.dtype.name} has no NumPy value")
        return self.value.copy() if self.value.ndim else self.value[()]

    def cpu(self) -> EagerTensor:
        return self

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        raise NotImplementedError("eval is not supported when eager execution is enabled; use .numpy()")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.value, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return EagerTensor, (self.value, self.dtype)

    def __bool__(self) -> bool:
        return bool(self.value)

    def _item(self) -> Any:
        if self.value.size != 1:
            raise TypeError(f"Only a tensor of one element converts to a Python scalar, not {self.shape}")
        return self.value.item()

    def __int__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __complex__(self) -> complex:
        return complex(self._item())

    def __index__(self) -> int:
        return operator.index(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec)

    def __len__(self) -> int:
        if not self.sizes:
            raise TypeError("Scalar tensor has no `len()`")
        return len(self.value)

    def __iter__(self) -> Iterator[Tensor]:
        if not self.sizes:
            raise TypeError("Cannot iterate over a scalar tensor.")
        return (self.__getitem__(index) for index in range(len(self)))

    def __str__(self) -> str:
        text = str(self.value) if isinstance(self.value, np.ndarray) else "<unprintable>"
        text = f"\n{text}" if "\n" in text else text
        return f"tf.Tensor({text}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        value = self.numpy() if isinstance(self.value, np.ndarray) else "<unprintable>"
        text = repr(value) if self.sizes else str(value)
        text = f"\n{text}" if "\n" in text else text
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={text}>"


def is_tensor(x: Any) -> bool:
    return isinstance(x, TensorMarker) or getattr(x, "is_tensor_like", False) is True


def session_for(element: Any, session: Any) -> Any:
    """The session that `eval` or `run` means."""
    session = session or context.get_default_session()
    if session is None:
        raise ValueError(
            f"Cannot evaluate {element.name}: No default session is registered."
            " Use `with sess.as_default()` or pass `session=sess`."
        )
    if session.graph is not element.graph:
        raise ValueError(f"Cannot evaluate {element.name}: its graph is different from the session's graph.")
    return session
