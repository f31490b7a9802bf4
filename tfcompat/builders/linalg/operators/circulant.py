"""Circular convolutions, which are given by their spectrum."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math
from tfcompat.builders.linalg.operators.base import LinearOperator, adjointed, held, implied
from tfcompat.builders.linalg.operators.stored import log_abs
from tfcompat.framework import dtypes
from tfcompat.framework.shapes import TensorShape


class LinearOperatorCirculant(LinearOperator):
    block_depth = 1

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str | None = None,
    ) -> None:
        spectrum = held(spectrum, "spectrum", self.block_depth)
        is_real = not spectrum.dtype.is_complex
        wide = dtypes.complex128 if spectrum.dtype.real_dtype == dtypes.float64 else dtypes.complex64
        self._spectrum = math.cast(spectrum, wide) if is_real else spectrum
        is_self_adjoint = implied(is_self_adjoint, is_real or None, "is_self_adjoint")
        is_square = implied(is_square, True, "is_square")
        super().__init__(
            input_output_dtype,
            [self._spectrum],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    spectrum = property(lambda self: self._spectrum)
    block_shape = property(lambda self: self._spectrum.shape[-self.block_depth :])

    def block_shape_tensor(self) -> Any:
        return array.shape(self._spectrum)[-self.block_depth :]

    def _shape(self) -> Any:
        size = self.block_shape.num_elements()
        return self._spectrum.shape[: -self.block_depth].concatenate(TensorShape([size, size]))

    def _shape_tensor(self) -> Any:
        size = math.reduce_prod(self.block_shape_tensor())
        return array.concat([array.shape(self._spectrum)[: -self.block_depth], [size, size]], 0)

    def _transform(self, x: Any, inverse: bool = False) -> Any:
        kinds = (math.ifft, math.ifft2d, math.ifft3d) if inverse else (math.fft, math.fft2d, math.fft3d)
        return kinds[self.block_depth - 1](x)

    def _flat(self, blocks: Any) -> Any:
        size = self.domain_dimension_tensor()
        return array.reshape(blocks, array.concat([array.shape(blocks)[: -self.block_depth], [size]], 0))

    def _filtered(self, x: Any, response: Any) -> Any:
        columns = array.matrix_transpose(math.cast(x, self._spectrum.dtype.base_dtype))
        blocks = array.reshape(
            columns, array.concat([array.shape(columns)[:-1], self.block_shape_tensor()], 0)
        )
        product = self._transform(blocks) * array.expand_dims(response, -1 - self.block_depth)
        result = array.matrix_transpose(self._flat(self._transform(product, inverse=True)))
        result.set_shape(
            array.broadcast_static_shape(self.batch_shape, x.shape[:-2]).concatenate(x.shape[-2:])
        )
        return math.cast(result, self.dtype)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._filtered(
            adjointed(x, adjoint_arg), math.conj(self._spectrum) if adjoint else self._spectrum
        )

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        response = math.reciprocal(math.conj(self._spectrum) if adjoint else self._spectrum)
        return self._filtered(adjointed(rhs, adjoint_arg), response)

    def _eigvals(self) -> Any:
        return self._flat(self._spectrum)

    def _determinant(self) -> Any:
        return math.cast(math.reduce_prod(self._eigvals(), -1), self.dtype)

    def _log_abs_determinant(self) -> Any:
        return math.cast(log_abs(self._eigvals()), self.dtype)

    def _trace(self) -> Any:
        return math.cast(math.reduce_sum(self._eigvals(), -1), self.dtype)

    def _adjoint(self) -> LinearOperator:
        return type(self)(math.conj(self._spectrum), self.dtype, **self._hints())

    def _inverse(self) -> LinearOperator:
        return type(self)(math.reciprocal(self._spectrum), self.dtype, **self._hints())

    def convolution_kernel(self, name: str = "convolution_kernel") -> Any:
        with self._name_scope(name):
            return math.cast(self._transform(self._spectrum, inverse=True), self.dtype)

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> Any:
        """Such a spectrum has a real kernel, up to rounding."""
        with self._name_scope(name):
            real = self._spectrum.dtype.real_dtype
            limit = math.cast(self.domain_dimension_tensor(), real) * np.finfo(real.as_numpy_dtype).eps
            imaginary = math.abs(math.imag(self._transform(self._spectrum, inverse=True)))
            return checks.assert_less(imaginary, limit, message="Spectrum was not Hermitian")

    def _assert_non_singular(self) -> Any:
        message = "Singular operator:  Spectrum contained zero values."
        return checks.assert_positive(math.abs(self._spectrum), message=message)

    def _assert_positive_definite(self) -> Any:
        message = "Not positive definite:  Real part of spectrum was not all positive."
        return checks.assert_positive(math.real(self._spectrum), message=message)

    def _assert_self_adjoint(self) -> Any:
        imaginary = math.imag(self._spectrum)
        message = "Not self-adjoint:  The spectrum contained non-zero imaginary part."
        return checks.assert_equal(imaginary, array.zeros_like(imaginary), message=message)


class LinearOperatorCirculant2D(LinearOperatorCirculant):
    block_depth = 2


class LinearOperatorCirculant3D(LinearOperatorCirculant):
    block_depth = 3
