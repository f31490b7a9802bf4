"""Operators that are made of other operators."""

from __future__ import annotations

import functools
import operator as python_operator
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, linalg, math
from tfcompat.builders.linalg.operators.base import (
    HINTS,
    LinearOperator,
    adjointed,
    broadcast_matrix_batch_dims,
    held,
    implied,
    matrix_solve_with_broadcast,
)
from tfcompat.builders.linalg.operators.identities import LinearOperatorIdentity, LinearOperatorScaledIdentity
from tfcompat.builders.linalg.operators.stored import Diagonal, LinearOperatorDiag, LinearOperatorFullMatrix
from tfcompat.framework.shapes import TensorShape


def _total(values: Any) -> Any:
    return functools.reduce(python_operator.add, values)


def _product(values: Any) -> Any:
    return functools.reduce(python_operator.mul, values)


class _OfOne(LinearOperator):
    def _wrap(self, operator: LinearOperator, hints: tuple[Any, ...], name: str) -> None:
        self._operator = operator
        merged: Any = [implied(given, getattr(operator, hint), hint) for hint, given in zip(HINTS, hints)]
        LinearOperator.__init__(self, operator.dtype, operator.graph_parents, *merged)
        self._name = name

    operator = property(lambda self: self._operator)

    def _shape(self) -> Any:
        inner = self._operator
        return inner.batch_shape.concatenate(TensorShape([inner.domain_dimension, inner.range_dimension]))

    def _shape_tensor(self) -> Any:
        shape = self._operator.shape_tensor()
        return array.concat([shape[:-2], [shape[-1], shape[-2]]], 0)

    def _assert_non_singular(self) -> Any:
        return self._operator.assert_non_singular()

    def _assert_positive_definite(self) -> Any:
        return self._operator.assert_positive_definite()

    def _assert_self_adjoint(self) -> Any:
        return self._operator.assert_self_adjoint()


class LinearOperatorAdjoint(_OfOne):
    def __init__(
        self,
        operator: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        self._wrap(
            operator,
            (is_non_singular, is_self_adjoint, is_positive_definite, is_square),
            name or f"{operator.name}_adjoint",
        )

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.matmul(x, not adjoint, adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.solve(rhs, not adjoint, adjoint_arg)

    def _to_dense(self) -> Any:
        return linalg.adjoint(self._operator.to_dense())

    def _determinant(self) -> Any:
        return math.conj(self._operator.determinant())

    def _log_abs_determinant(self) -> Any:
        return self._operator.log_abs_determinant()

    def _adjoint(self) -> LinearOperator:
        return self._operator


class LinearOperatorInversion(_OfOne):
    def __init__(
        self,
        operator: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        if False in (is_non_singular, is_square, operator.is_non_singular, operator.is_square):
            raise ValueError("Only an operator that is square and non-singular has an inverse.")
        self._wrap(
            operator,
            (is_non_singular, is_self_adjoint, is_positive_definite, is_square),
            name or f"{operator.name}_inv",
        )

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.solve(x, adjoint, adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.matmul(rhs, adjoint, adjoint_arg)

    def _determinant(self) -> Any:
        return 1 / self._operator.determinant()

    def _log_abs_determinant(self) -> Any:
        return -self._operator.log_abs_determinant()

    def _inverse(self) -> LinearOperator:
        return self._operator


class _OfSeveral(LinearOperator):
    """A subclass gives `_sizes`, which joins the operators' rows and columns, static or not."""

    _joiner: str
    _inherited: tuple[str, ...]  # What the whole is if every part is.

    def __init__(
        self,
        operators: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        if isinstance(operators, LinearOperator):
            raise TypeError("Expected a list of operators, but got a single one.")
        self._operators = operators = list(operators)
        if not operators:
            raise ValueError("Expected a non-empty list of >=1 operators. Found: []")
        if len({each.dtype for each in operators}) > 1:
            found = [(each.name, each.dtype.name) for each in operators]
            raise TypeError(f"Expected all operators to have the same dtype.  Found {found}")
        hints: Any = dict(zip(HINTS, (is_non_singular, is_self_adjoint, is_positive_definite, is_square)))
        for hint in self._inherited:
            hints[hint] = implied(hints[hint], all(getattr(each, hint) for each in operators) or None, hint)
        parents = [parent for each in operators for parent in each.graph_parents]
        name = name or self._joiner.join(each.name for each in operators)
        super().__init__(operators[0].dtype, parents, name=name, **hints)

    operators = property(lambda self: self._operators)

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        raise NotImplementedError

    def _each(self, method: str) -> list[Any]:
        return [getattr(each, method)() for each in self._operators]

    def _shape(self) -> Any:
        parts = self._operators
        batch = functools.reduce(array.broadcast_static_shape, [each.batch_shape for each in parts])
        sizes = self._sizes(
            [each.range_dimension for each in parts], [each.domain_dimension for each in parts]
        )
        return batch.concatenate(TensorShape(sizes))

    def _shape_tensor(self) -> Any:
        batch = functools.reduce(array.broadcast_dynamic_shape, self._each("batch_shape_tensor"))
        sizes = self._sizes(self._each("range_dimension_tensor"), self._each("domain_dimension_tensor"))
        return array.concat([batch, sizes], 0)

    def _has_square_parts(self) -> bool:
        return all(each.is_square for each in self._operators)


class LinearOperatorComposition(_OfSeveral):
    _joiner, _inherited = "_o_", ("is_non_singular",)

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        for left, right in zip(self._operators, self._operators[1:]):
            left.domain_dimension.assert_is_compatible_with(right.range_dimension)
        return [rows[0], columns[-1]]

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        x = adjointed(x, adjoint_arg)
        for each in self._operators[:: 1 if adjoint else -1]:
            x = each.matmul(x, adjoint)
        return x

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        if not self._has_square_parts():
            return super()._solve(rhs, adjoint, adjoint_arg)
        rhs = adjointed(rhs, adjoint_arg)
        for each in self._operators[:: -1 if adjoint else 1]:
            rhs = each.solve(rhs, adjoint)
        return rhs

    def _determinant(self) -> Any:
        return _product(self._each("determinant")) if self._has_square_parts() else super()._determinant()

    def _log_abs_determinant(self) -> Any:
        if self._has_square_parts():
            return _total(self._each("log_abs_determinant"))
        return super()._log_abs_determinant()


class _Partwise(_OfSeveral):
    """Its adjoint, inverse and Cholesky factor are made of those of its parts."""

    _inherited = ("is_non_singular", "is_self_adjoint", "is_positive_definite")

    def _apply(self, x: Any, step: Callable[[Any, Any], Any], by_rows: bool) -> Any:
        raise NotImplementedError

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._apply(adjointed(x, adjoint_arg), lambda each, y: each.matmul(y, adjoint), adjoint)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._apply(adjointed(rhs, adjoint_arg), lambda each, y: each.solve(y, adjoint), not adjoint)

    def _adjoint(self) -> LinearOperator:
        return type(self)(self._each("adjoint"), **self._hints())

    def _inverse(self) -> LinearOperator:
        return type(self)(self._each("inverse"), **self._hints())

    def _cholesky(self) -> LinearOperator:
        return type(self)(self._each("cholesky"), is_non_singular=True, is_square=True)

    def _assert_non_singular(self) -> Any:
        return control.group(self._each("assert_non_singular"))

    def _assert_self_adjoint(self) -> Any:
        return control.group(self._each("assert_self_adjoint"))


class LinearOperatorBlockDiag(_Partwise):
    _joiner = "_ds_"

    def __init__(
        self,
        operators: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str | None = None,
    ) -> None:
        super().__init__(operators, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name)
        if is_square and any(each.is_square is False for each in self._operators):
            raise ValueError("Block diagonal operators must have square blocks.")

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return [_total(rows), _total(columns)]

    def _apply(self, x: Any, step: Callable[[Any, Any], Any], by_rows: bool) -> Any:
        sizes = self._each("range_dimension_tensor" if by_rows else "domain_dimension_tensor")
        blocks = array.split(x, array.stack(sizes), -2, num=len(sizes))
        return array.concat(broadcast_matrix_batch_dims(list(map(step, self._operators, blocks))), -2)

    def _determinant(self) -> Any:
        return _product(self._each("determinant"))

    def _log_abs_determinant(self) -> Any:
        return _total(self._each("log_abs_determinant"))

    def _assert_positive_definite(self) -> Any:
        return control.group(self._each("assert_positive_definite"))


class LinearOperatorKronecker(_Partwise):
    _joiner = "_x_"

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return [_product(rows), _product(columns)]

    def _apply(self, x: Any, step: Callable[[Any, Any], Any], by_rows: bool) -> Any:
        """Each factor acts on the leading axis of the entries, which then becomes their last axis."""
        width, known = array.shape(x)[-1], x.shape

        def with_rows(y: Any, rows: Any) -> Any:
            return array.reshape(y, array.concat([array.shape(y)[:-2], [rows, -1]], 0))

        for each in self._operators:
            size = each.range_dimension_tensor() if by_rows else each.domain_dimension_tensor()
            x = array.matrix_transpose(step(each, with_rows(x, size)))
        x = array.matrix_transpose(with_rows(x, width))
        rows = self.domain_dimension if by_rows else self.range_dimension
        batch = array.broadcast_static_shape(self.batch_shape, known[:-2])
        x.set_shape(batch.concatenate([rows]).concatenate(known[-1:]))
        return x

    def _counts(self) -> list[Any]:
        """How often each factor's determinant counts in the whole's."""
        total = self.domain_dimension_tensor()
        return [math.cast(total // size, self.dtype) for size in self._each("domain_dimension_tensor")]

    def _determinant(self) -> Any:
        return _product(map(math.pow, self._each("determinant"), self._counts()))

    def _log_abs_determinant(self) -> Any:
        return _total(map(math.multiply, self._each("log_abs_determinant"), self._counts()))


class LinearOperatorLowRankUpdate(LinearOperator):
    """`base_operator + u @ diag(diag_update) @ adjoint(v)`."""

    def __init__(
        self,
        base_operator: Any,
        u: Any,
        diag_update: Any = None,
        v: Any = None,
        is_diag_update_positive: bool | None = None,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowRankUpdate",
    ) -> None:
        dtype = base_operator.dtype
        self._base, self._u = base_operator, held(u, "u", 2, dtype)
        self._v = self._u if v is None else held(v, "v", 2, dtype)
        self._update = None if diag_update is None else held(diag_update, "diag_update", 1, dtype)
        self._is_positive = implied(
            is_diag_update_positive, diag_update is None or None, "is_diag_update_positive"
        )
        if v is None and base_operator.is_self_adjoint and not dtype.is_complex:
            is_self_adjoint = implied(is_self_adjoint, True, "is_self_adjoint")
        if (
            v is None
            and self._is_positive
            and base_operator.is_positive_definite
            and base_operator.is_self_adjoint
        ):
            is_self_adjoint = is_positive_definite = True
        if self._update is None:
            self._middle: Any = LinearOperatorIdentity(array.shape(self._u)[-1], dtype=dtype)
        else:
            self._middle = LinearOperatorDiag(self._update, is_positive_definite=is_diag_update_positive)
        self._outer = LinearOperatorComposition(
            [LinearOperatorFullMatrix(self._u), self._middle, LinearOperatorFullMatrix(self._v).H]
        )
        parents = [*base_operator.graph_parents, self._u, self._v]
        super().__init__(
            dtype, parents, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )
        self._shape()  # Raises if the parts do not fit.

    base_operator = property(lambda self: self._base)
    u = property(lambda self: self._u)
    v = property(lambda self: self._v)
    diag_update = property(lambda self: self._update)
    diag_operator = property(lambda self: self._middle)
    is_diag_update_positive = property(lambda self: self._is_positive)

    def _shape(self) -> Any:
        batch = array.broadcast_static_shape(self._base.batch_shape, self._outer.batch_shape)
        return batch.concatenate(self._base.shape[-2:].merge_with(self._outer.shape[-2:]))

    def _shape_tensor(self) -> Any:
        return array.broadcast_dynamic_shape(self._base.shape_tensor(), self._outer.shape_tensor())

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._base.matmul(x, adjoint, adjoint_arg) + self._outer.matmul(x, adjoint, adjoint_arg)

    def _small(self, adjoint: bool) -> tuple[Any, Any, Any]:
        """The pieces of Woodbury's identity, written so that the update may have zeros."""
        left, right = (self._v, self._u) if adjoint else (self._u, self._v)
        solved = self._base.solve(left, adjoint)
        weighted = self._middle.matmul(right, adjoint, adjoint_arg=True)
        eye = linalg.eye(array.shape(left)[-1], dtype=self.dtype)
        return solved, weighted, eye + math.matmul(weighted, solved)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        solved, weighted, small = self._small(adjoint)
        plain = self._base.solve(rhs, adjoint, adjoint_arg)
        return plain - math.matmul(solved, matrix_solve_with_broadcast(small, math.matmul(weighted, plain)))

    def _determinant(self) -> Any:
        return self._base.determinant() * linalg.matrix_determinant(self._small(False)[2])

    def _log_abs_determinant(self) -> Any:
        return self._base.log_abs_determinant() + linalg.log_matrix_determinant(self._small(False)[2])[1]


def product(left: Any, right: Any) -> LinearOperator:
    """`left @ right`, in the simplest class that holds it."""
    if not left.domain_dimension.is_compatible_with(right.range_dimension):
        raise ValueError(f"Operators are incompatible: their shapes are {left.shape} and {right.shape}.")
    for one, other in ((left, right), (right, left)):
        if isinstance(one, LinearOperatorIdentity) and one.tensor_rank == 2:
            return other
    hints: Any = {"is_square": (left.is_square and right.is_square) or None}
    if False in (left.is_non_singular, right.is_non_singular):
        hints["is_non_singular"] = False if hints["is_square"] else None
    elif left.is_non_singular and right.is_non_singular:
        hints["is_non_singular"] = True
    if not (isinstance(left, Diagonal) and isinstance(right, Diagonal)):
        return LinearOperatorComposition([left, right], **hints)
    if left.is_self_adjoint and right.is_self_adjoint:
        hints["is_self_adjoint"] = True
        hints["is_positive_definite"] = (left.is_positive_definite and right.is_positive_definite) or None
    if isinstance(left, LinearOperatorScaledIdentity) and isinstance(right, LinearOperatorScaledIdentity):
        return LinearOperatorScaledIdentity(
            left.domain_dimension_tensor(), left.multiplier * right.multiplier, **hints
        )
    return LinearOperatorDiag(left.diag_part() * right.diag_part(), **hints)
