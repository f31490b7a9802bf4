"""Multiples of the identity, which are given by their sizes."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, control, math
from tfcompat.builders.linalg.operators.base import LinearOperator, adjointed, held, implied
from tfcompat.builders.linalg.operators.stored import Diagonal
from tfcompat.framework import dtypes, errors
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value, constant_value_as_shape


def _sizes(value: Any, name: str, rank: int, asserted: bool) -> Any:
    """One size or a list of them, as a checked list."""
    is_empty = isinstance(value, list | tuple) and not value
    sizes = convert_to_tensor(value, dtypes.int32 if is_empty else None, name)
    if not sizes.dtype.is_integer:
        raise TypeError(f"Argument {name} must be integer type.  Found: {sizes}")
    known = constant_value(sizes)
    if sizes.shape.ndims not in (None, rank):
        raise ValueError(f"Argument {name} must be a {rank}-D Tensor.  Found: {sizes}")
    if known is not None and (known < 0).any():
        raise ValueError(f"Argument {name} must be non-negative.  Found: {known}")
    if asserted and known is None:
        tests = [
            checks.assert_equal(
                array.rank(sizes), rank, message=f"Argument {name} must be a {rank}-D Tensor."
            ),
            checks.assert_non_negative(sizes, message=f"Argument {name} must be non-negative."),
        ]
        sizes = control.with_dependencies(tests, sizes)
    return math.cast(sizes if rank else array.reshape(sizes, [1]), dtypes.int32)


class _Sized(LinearOperator):
    _parts: tuple[Any, Any, Any]  # The batch shape, the rows and the columns.

    def _measure(self, batch_shape: Any, rows: Any, columns: Any, asserted: bool) -> None:
        self._parts = (
            _sizes([] if batch_shape is None else batch_shape, "batch_shape", 1, asserted),
            _sizes(rows, "num_rows", 0, asserted),
            _sizes(columns, "num_columns", 0, asserted),
        )

    def _shape(self) -> Any:
        batch, rows, columns = map(constant_value_as_shape, self._parts)
        return batch.concatenate(rows.with_rank(1)).concatenate(columns.with_rank(1))

    def _shape_tensor(self) -> Any:
        return array.concat(list(self._parts), 0)


class LinearOperatorIdentity(Diagonal, _Sized):
    def __init__(
        self,
        num_rows: Any,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: bool = True,
        is_self_adjoint: bool = True,
        is_positive_definite: bool = True,
        is_square: bool = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorIdentity",
    ) -> None:
        hints = {
            "self-adjoint": is_self_adjoint,
            "non-singular": is_non_singular,
            "positive-definite": is_positive_definite,
            "square": is_square,
        }
        for quality, hint in hints.items():
            if not hint:
                raise ValueError(f"An identity operator is always {quality}.")
        self._measure(batch_shape, num_rows, num_rows, assert_proper_shapes)
        super().__init__(dtype or dtypes.float32, None, True, True, True, True, name)

    def _diag_part(self) -> Any:
        return array.ones(self.shape_tensor()[:-1], self.dtype)

    def _mapped(self, function: Any) -> LinearOperator:
        return self

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Any:
        return super().add_to_tensor(mat, name)


class LinearOperatorScaledIdentity(Diagonal):
    def __init__(
        self,
        num_rows: Any,
        multiplier: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorScaledIdentity",
    ) -> None:
        self._multiplier = held(multiplier, "multiplier")
        self._rows = _sizes(num_rows, "num_rows", 0, assert_proper_shapes)
        dtype = self._multiplier.dtype
        is_self_adjoint = implied(is_self_adjoint, None if dtype.is_complex else True, "is_self_adjoint")
        is_square = implied(is_square, True, "is_square")
        super().__init__(dtype, None, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name)

    multiplier = property(lambda self: self._multiplier)

    def _shape(self) -> Any:
        (size,) = constant_value_as_shape(self._rows).with_rank(1).as_list()
        return self._multiplier.shape.concatenate(TensorShape([size, size]))

    def _shape_tensor(self) -> Any:
        return array.concat([array.shape(self._multiplier), self._rows, self._rows], 0)

    def _diag_part(self) -> Any:
        return array.expand_dims(self._multiplier, -1) * array.ones(self._rows, self.dtype)

    def _mapped(self, function: Any) -> LinearOperator:
        return LinearOperatorScaledIdentity(self._rows[0], function(self._multiplier), **self._hints())

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Any:
        return super().add_to_tensor(mat, name)


class LinearOperatorZeros(_Sized):
    def __init__(
        self,
        num_rows: Any,
        num_columns: Any = None,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: bool = False,
        is_self_adjoint: bool = True,
        is_positive_definite: bool = False,
        is_square: bool = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorZeros",
    ) -> None:
        if is_square and not is_self_adjoint:
            raise ValueError("A zero operator is always self adjoint.")
        if is_non_singular or is_positive_definite:
            raise ValueError("A zero operator is always singular, and always not positive-definite.")
        self._measure(
            batch_shape, num_rows, num_rows if num_columns is None else num_columns, assert_proper_shapes
        )
        if is_square and (self.range_dimension == self.domain_dimension) is False:
            raise ValueError(f"LinearOperatorZeros initialized as is_square=True, but got shape {self.shape}")
        super().__init__(
            dtype or dtypes.float32,
            None,
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    def _to_dense(self) -> Any:
        return array.zeros(self.shape_tensor(), self.dtype)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        size = self.domain_dimension_tensor() if adjoint else self.range_dimension_tensor()
        column = array.zeros(array.concat([self.batch_shape_tensor(), [size, 1]], 0), self.dtype)
        return column * array.zeros_like(math.reduce_sum(adjointed(x, adjoint_arg), -2, keepdims=True))

    def _assert_non_singular(self) -> Any:
        raise errors.InvalidArgumentError(None, None, "Zero operators are always non-invertible.")

    def _assert_positive_definite(self) -> Any:
        raise errors.InvalidArgumentError(None, None, "Zero operators are always non-positive definite.")

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Any:
        return super().add_to_tensor(mat, name)
