"""What every linear operator does. A subclass gives `_shape` and `_matmul`; the rest goes by its matrix."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, linalg, math, state
from tfcompat.builders.state.modules import Module
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import is_tensor

HINTS = ("is_non_singular", "is_self_adjoint", "is_positive_definite", "is_square")


def held(value: Any, name: str, rank: int = 0, dtype: Any = None) -> Any:
    """A variable stays one, so that the operator sees its later values."""
    if not isinstance(value, state.Variable):
        value = convert_to_tensor(value, dtype, name)
    if value.shape.ndims is not None and value.shape.ndims < rank:
        raise ValueError(f"Argument {name} must have at least {rank} dimensions.  Found: {value}")
    return value


def adjointed(x: Any, adjoint: bool) -> Any:
    return linalg.adjoint(x) if adjoint else x


def broadcast_matrix_batch_dims(batch_matrices: Any, name: str | None = None) -> list[Any]:
    with scopes.name_scope(name, "broadcast_matrix_batch_dims", batch_matrices):
        matrices = [convert_to_tensor(held(x, "batch_matrices", 2)) for x in batch_matrices]
        known = [x.shape[:-2] for x in matrices]
        if all(batch.is_fully_defined() and batch == known[0] for batch in known):
            return matrices
        static, batch = known[0], array.shape(matrices[0])[:-2]
        for x in matrices[1:]:
            static = array.broadcast_static_shape(static, x.shape[:-2])
            batch = array.broadcast_dynamic_shape(batch, array.shape(x)[:-2])
        results = [array.broadcast_to(x, array.concat([batch, array.shape(x)[-2:]], 0)) for x in matrices]
        for x, result in zip(matrices, results):
            result.set_shape(static.concatenate(x.shape[-2:]))
        return results


def matrix_solve_with_broadcast(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Any:
    matrix, rhs = broadcast_matrix_batch_dims([matrix, rhs])
    return linalg.matrix_solve(matrix, rhs, adjoint, name)


def matrix_triangular_solve_with_broadcast(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Any:
    matrix, rhs = broadcast_matrix_batch_dims([matrix, rhs])
    return linalg.matrix_triangular_solve(matrix, rhs, lower, adjoint, name)


def cholesky_solve_with_broadcast(chol: Any, rhs: Any, name: str | None = None) -> Any:
    chol, rhs = broadcast_matrix_batch_dims([chol, rhs])
    return linalg.cholesky_solve(chol, rhs, name)


def implied(given: bool | None, known: bool | None, hint: str) -> bool | None:
    """A hint that the operator's structure may already decide."""
    if known is not None and given is not None and bool(given) != known:
        raise ValueError(f"This operator always has {hint}={known}, but was given {given}.")
    return given if known is None else known


class LinearOperator(Module):
    def __init__(
        self,
        dtype: Any,
        graph_parents: Any = None,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
        parameters: Any = None,
    ) -> None:
        if is_positive_definite:
            if is_non_singular is False:
                raise ValueError("A positive definite matrix is always non-singular.")
            is_non_singular = True
        if is_non_singular or is_self_adjoint:
            if is_square is False:
                kind = "non-singular" if is_non_singular else "self-adjoint"
                raise ValueError(f"A {kind} matrix is always square.")
            is_square = True
        for place, parent in enumerate(graph_parents or ()):
            if not is_tensor(parent):
                raise ValueError(f"Graph parent item {place} is not a Tensor; {parent}.")
        self._dtype = dtypes.as_dtype(dtype).base_dtype if dtype else dtype
        self._graph_parents = list(graph_parents or ())
        self._is_non_singular, self._is_self_adjoint = is_non_singular, is_self_adjoint
        self._is_positive_definite, self._is_square = is_positive_definite, is_square
        self._name = name or type(self).__name__
        self._parameters = parameters

    dtype = property(lambda self: self._dtype)
    name = property(lambda self: self._name)
    graph_parents = property(lambda self: self._graph_parents)
    is_non_singular = property(lambda self: self._is_non_singular)
    is_self_adjoint = property(lambda self: self._is_self_adjoint)
    is_positive_definite = property(lambda self: self._is_positive_definite)
    shape = property(lambda self: TensorShape(self._shape()))
    batch_shape = property(lambda self: self.shape[:-2])
    tensor_rank = property(lambda self: self.shape.ndims)
    domain_dimension = property(lambda self: self.shape[-2:].with_rank(2).dims[1])
    range_dimension = property(lambda self: self.shape[-2:].with_rank(2).dims[0])
    H = property(lambda self: self.adjoint())

    @property
    def is_square(self) -> bool | None:
        found = self.domain_dimension == self.range_dimension
        if self._is_square is False and found:
            raise ValueError("User set is_square hint to False, but the operator was square.")
        return found if self._is_square is None else self._is_square

    def _hints(self) -> dict[str, Any]:
        return {hint: getattr(self, hint) for hint in HINTS}

    @contextlib.contextmanager
    def _name_scope(self, name: str | None = None) -> Iterator[str]:
        with scopes.name_scope(f"{self.name}/{name}" if name else self.name) as scope:
            yield scope

    def _need_square(self, what: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(
                f"{what} not implemented for an operator that is expected to not be square."
            )

    def _operand(self, x: Any, name: str) -> Any:
        x = convert_to_tensor(x, name=name)
        if x.dtype.base_dtype != self.dtype:
            raise TypeError(f"Expected argument to have dtype {self.dtype}.  Found: {x.dtype} in tensor {x}")
        return x

    def _shape(self) -> Any:
        raise NotImplementedError("_shape is not implemented.")

    def _shape_tensor(self) -> Any:
        raise NotImplementedError("_shape_tensor is not implemented.")

    def shape_tensor(self, name: str = "shape_tensor") -> Any:
        with self._name_scope(name):
            if self.shape.is_fully_defined():
                return convert_to_tensor(self.shape.as_list(), dtypes.int32)
            return self._shape_tensor()

    def _shape_part(self, part: int | slice, name: str) -> Any:
        with self._name_scope(name):
            known: Any = None if self.shape.ndims is None else self.shape.as_list()[part]
            if None in np.ravel(known):
                return self.shape_tensor()[part]
            return convert_to_tensor(known, dtypes.int32)

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Any:
        return self._shape_part(slice(-2), name)

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> Any:
        return self._shape_part(-1, name)

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> Any:
        return self._shape_part(-2, name)

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> Any:
        with self._name_scope(name):
            rank = self.tensor_rank
            return array.size(self.shape_tensor()) if rank is None else convert_to_tensor(rank)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        raise NotImplementedError("_matmul is not implemented.")

    def matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul") -> Any:
        with self._name_scope(name):
            if isinstance(x, LinearOperator):
                return _algebra().product(self.H if adjoint else self, x.H if adjoint_arg else x)
            x = self._operand(x, "x")
            own = self.range_dimension if adjoint else self.domain_dimension
            own.assert_is_compatible_with(x.shape[-1 if adjoint_arg else -2])
            return self._matmul(x, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def __matmul__(self, other: Any) -> Any:
        return self.matmul(other)

    def _matvec(self, x: Any, adjoint: bool = False) -> Any:
        return array.squeeze(self.matmul(array.expand_dims(x, -1), adjoint=adjoint), -1)

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Any:
        with self._name_scope(name):
            return self._matvec(self._operand(x, "x"), adjoint=adjoint)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        rhs = adjointed(rhs, adjoint_arg)
        if self.is_self_adjoint and self.is_positive_definite:
            return cholesky_solve_with_broadcast(linalg.cholesky(self.to_dense()), rhs)
        return matrix_solve_with_broadcast(self.to_dense(), rhs, adjoint)

    def solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve") -> Any:
        if self.is_non_singular is False:
            raise NotImplementedError(
                "Exact solve not implemented for an operator that is expected to be singular."
            )
        self._need_square("Exact solve")
        with self._name_scope(name):
            if isinstance(rhs, LinearOperator):
                return (self.H if adjoint else self).inverse().matmul(rhs, adjoint_arg=adjoint_arg)
            rhs = self._operand(rhs, "rhs")
            self.range_dimension.assert_is_compatible_with(rhs.shape[-1 if adjoint_arg else -2])
            return self._solve(rhs, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def _solvevec(self, rhs: Any, adjoint: bool = False) -> Any:
        return array.squeeze(self.solve(array.expand_dims(rhs, -1), adjoint=adjoint), -1)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Any:
        with self._name_scope(name):
            return self._solvevec(self._operand(rhs, "rhs"), adjoint=adjoint)

    def _determinant(self) -> Any:
        return linalg.matrix_determinant(self.to_dense())

    def determinant(self, name: str = "det") -> Any:
        self._need_square("Determinant")
        with self._name_scope(name):
            return self._determinant()

    def _log_abs_determinant(self) -> Any:
        return linalg.log_matrix_determinant(self.to_dense())[1]

    def log_abs_determinant(self, name: str = "log_abs_det") -> Any:
        self._need_square("Determinant")
        with self._name_scope(name):
            return self._log_abs_determinant()

    def _to_dense(self) -> Any:
        eye = linalg.eye(
            self.domain_dimension_tensor(), batch_shape=self.batch_shape_tensor(), dtype=self.dtype
        )
        return self.matmul(eye)

    def to_dense(self, name: str = "to_dense") -> Any:
        with self._name_scope(name):
            dense = convert_to_tensor(self._to_dense())
            dense.set_shape(self.shape)
            return dense

    def _diag_part(self) -> Any:
        return array.matrix_diag_part(self.to_dense())

    def diag_part(self, name: str = "diag_part") -> Any:
        with self._name_scope(name):
            return self._diag_part()

    def _trace(self) -> Any:
        return math.reduce_sum(self.diag_part(), -1)

    def trace(self, name: str = "trace") -> Any:
        with self._name_scope(name):
            return self._trace()

    def _add_to_tensor(self, x: Any) -> Any:
        return self.to_dense() + x

    def add_to_tensor(self, x: Any, name: str = "add_to_tensor") -> Any:
        with self._name_scope(name):
            return self._add_to_tensor(self._operand(x, "x"))

    def _eigvals(self) -> Any:
        return linalg.self_adjoint_eigvals(self.to_dense())

    def eigvals(self, name: str = "eigvals") -> Any:
        if not self.is_self_adjoint:
            raise NotImplementedError("Only self-adjoint matrices are supported.")
        with self._name_scope(name):
            return self._eigvals()

    def _cond(self) -> Any:
        values = linalg.svd(self.to_dense(), compute_uv=False)
        return math.reduce_max(values, -1) / math.reduce_min(values, -1)

    def cond(self, name: str = "cond") -> Any:
        with self._name_scope(name):
            return self._cond()

    def _adjoint(self) -> LinearOperator:
        return _algebra().LinearOperatorAdjoint(self)

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        with self._name_scope(name):
            return self if self.is_self_adjoint is True else self._adjoint()

    def _inverse(self) -> LinearOperator:
        return _algebra().LinearOperatorInversion(self)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        if self.is_square is False or self.is_non_singular is False:
            kind = "non square" if self.is_square is False else "singular"
            raise ValueError(f"Cannot take the Inverse: This operator represents a {kind} matrix.")
        with self._name_scope(name):
            return self._inverse()

    def _cholesky(self) -> LinearOperator:
        from tfcompat.builders.linalg.operators.stored import LinearOperatorLowerTriangular

        return LinearOperatorLowerTriangular(linalg.cholesky(self.to_dense()), True, False, None, True)

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise ValueError(
                "Cannot take the Cholesky decomposition: Not a positive definite self adjoint matrix."
            )
        with self._name_scope(name):
            return self._cholesky()

    def _assert_non_singular(self) -> Any:
        # Beyond this ratio of singular values, rounding cannot tell the matrix from a singular one.
        real = self.dtype.real_dtype
        size = math.cast(math.maximum(100, self.domain_dimension_tensor()), real)
        limit = 1 / (size * np.finfo(real.as_numpy_dtype).eps)
        return checks.assert_less(self._cond(), limit, message="Singular matrix up to precision epsilon.")

    def assert_non_singular(self, name: str = "assert_non_singular") -> Any:
        with self._name_scope(name):
            return self._assert_non_singular()

    def _assert_positive_definite(self) -> Any:
        if not self.is_self_adjoint:
            raise NotImplementedError("assert_positive_definite is not implemented without is_self_adjoint.")
        pivots = math.real(array.matrix_diag_part(linalg.cholesky(self.to_dense())))
        return checks.assert_positive(pivots, message="Matrix was not positive definite.")

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Any:
        with self._name_scope(name):
            return self._assert_positive_definite()

    def _assert_self_adjoint(self) -> Any:
        dense = self.to_dense()
        return checks.assert_equal(
            dense, linalg.adjoint(dense), message="Matrix was not equal to its adjoint."
        )

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        with self._name_scope(name):
            return self._assert_self_adjoint()


def _algebra() -> Any:
    from tfcompat.builders.linalg.operators import combined  # Its classes derive from ours.

    return combined
