"""Multivariate normal distributions: `loc + scale @ noise`, with a diagonal or lower triangular scale."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, linalg, math, random, shape_checks
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.distributions.base import stored
from tfcompat.models.distributions.divergences import RegisterKL
from tfcompat.models.distributions.parameters import VectorDistribution, after, broadcast, last_size
from tfcompat.models.distributions.special import HALF_LOG_TWO_PI


class DiagonalScale:
    """The part of a linear operator's interface that a scale is asked for."""

    def __init__(self, diag: Any) -> None:
        self.diag = diag

    def diag_part(self) -> Any:
        return self.diag

    def to_dense(self) -> Any:
        return array.matrix_diag(self.diag)

    def matvec(self, x: Any) -> Any:
        return self.diag * x

    def solvevec(self, rhs: Any) -> Any:
        return rhs / self.diag

    def log_abs_determinant(self) -> Any:
        return math.reduce_sum(math.log(math.abs(self.diag)), -1)

    def row_squares(self) -> Any:
        return math.square(self.diag)


class TriangularScale(DiagonalScale):
    def __init__(self, matrix: Any) -> None:
        self._lower = array.matrix_band_part(matrix, -1, 0)
        super().__init__(array.matrix_diag_part(self._lower))

    def to_dense(self) -> Any:
        return self._lower

    def matvec(self, x: Any) -> Any:
        return math.matmul(self._lower, x[..., None])[..., 0]

    def solve(self, rhs: Any) -> Any:
        corner = broadcast(self._lower[..., :1, :1], rhs[..., :1, :1])[0]
        return linalg.matrix_triangular_solve(broadcast(self._lower, corner)[0], broadcast(rhs, corner)[0])

    def solvevec(self, rhs: Any) -> Any:
        if self._lower.shape.ndims != 2:
            return self.solve(rhs[..., None])[..., 0]
        # One matrix serves all the vectors, with no copy of it for each.
        columns = array.transpose(array.reshape(rhs, [-1, last_size(rhs)]))
        solved = array.reshape(
            array.transpose(linalg.matrix_triangular_solve(self._lower, columns)), array.shape(rhs)
        )
        solved.set_shape(rhs.shape)
        return solved

    def row_squares(self) -> Any:
        return math.reduce_sum(math.square(self._lower), -1)


class _MultivariateNormal(VectorDistribution):
    loc, scale = stored("loc"), stored("scale")

    def _take_scale(self, arguments: dict[str, Any], loc: Any, scale: DiagonalScale, name: str) -> None:
        diagonal = scale.diag
        diagonal.shape.with_rank_at_least(1)
        if arguments["validate_args"]:
            message = "Singular operator: the diagonal of the scale holds a zero."
            diagonal = after([checks.assert_positive(math.abs(diagonal), message=message)], diagonal)
        self._loc, self._scale = loc, scale
        self._center = array.zeros_like(diagonal) if loc is None else broadcast(loc, diagonal)[0]
        if arguments["validate_args"]:
            self._center = after([diagonal], self._center)
        shape_checks.assert_same_float_dtype([self._center, diagonal])
        self._start(arguments, diagonal.dtype, [self._center], name)

    def _sample_n(self, n: Any, seed: Any = None) -> Any:
        noise = random.random_normal(
            array.concat([[n], array.shape(self._center)], 0), dtype=self.dtype, seed=seed
        )
        noise.set_shape(TensorShape([None]).concatenate(self._center.shape))
        return self.scale.matvec(noise) + self._center

    def _half_log_volume(self) -> Any:
        return (
            math.cast(last_size(self._center), self.dtype) * HALF_LOG_TWO_PI
            + self.scale.log_abs_determinant()
        )

    def _log_prob(self, x: Any) -> Any:
        return (
            -0.5 * math.reduce_sum(math.square(self.scale.solvevec(x - self._center)), -1)
            - self._half_log_volume()
        )

    def _entropy(self) -> Any:
        return self._half_log_volume() + 0.5 * math.reduce_sum(array.ones_like(self._center), -1)

    def _mean(self) -> Any:
        return array.identity(self._center)

    _mode = _mean

    # As in TensorFlow, these three have the scale's batch shape, without the location's.

    def _variance(self) -> Any:
        return self.scale.row_squares()

    def _stddev(self) -> Any:
        return math.abs(self.scale.diag) if type(self.scale) is DiagonalScale else math.sqrt(self._variance())

    def _covariance(self) -> Any:
        dense = self.scale.to_dense()
        return math.matmul(dense, dense, transpose_b=True)


def _location(loc: Any, scale: Any) -> Any:
    if loc is None and scale is None:
        raise ValueError("Must specify one or both of `loc` and a scale, to give the size of an event.")
    return None if loc is None else convert(loc, name="loc")


def _unit_diagonal(loc: Any) -> Any:
    loc.shape.with_rank_at_least(1)
    return array.ones([last_size(loc)], loc.dtype.base_dtype)


class MultivariateNormalDiag(_MultivariateNormal):
    """The scale is `diag(scale_diag) + scale_identity_multiplier * I`, or with neither the identity."""

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        arguments, multiplier = dict(locals()), scale_identity_multiplier
        with name_scope(name, values=[loc, scale_diag, multiplier]) as scope:
            loc = _location(loc, scale_diag)
            diagonal = _unit_diagonal(loc) if scale_diag is None else convert(scale_diag, name="scale_diag")
            if multiplier is not None:
                multiplier = array.expand_dims(convert(multiplier, diagonal.dtype.base_dtype), -1)
                diagonal = diagonal * multiplier if scale_diag is None else diagonal + multiplier
            self._take_scale(arguments, loc, DiagonalScale(diagonal), scope)


class MultivariateNormalTriL(_MultivariateNormal):
    """What lies above the diagonal of `scale_tril` is ignored."""

    def __init__(
        self,
        loc: Any = None,
        scale_tril: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        arguments = dict(locals())
        with name_scope(name, values=[loc, scale_tril]) as scope:
            loc = _location(loc, scale_tril)
            scale = DiagonalScale(_unit_diagonal(loc)) if scale_tril is None else TriangularScale(scale_tril)
            self._take_scale(arguments, loc, scale, scope)


class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    def __init__(
        self,
        loc: Any = None,
        covariance_matrix: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        arguments, factor = dict(locals()), None
        with name_scope(name, values=[loc, covariance_matrix]) as scope:
            if covariance_matrix is not None:
                matrix = convert(covariance_matrix, name="covariance_matrix")
                if validate_args:
                    mirror = array.matrix_transpose(matrix)
                    matrix = after(
                        [checks.assert_near(matrix, mirror, message="Matrix was not symmetric")], matrix
                    )
                factor = linalg.cholesky(matrix)
        super().__init__(loc, factor, validate_args, allow_nan_stats, scope)
        self._parameters = arguments


@RegisterKL(_MultivariateNormal, _MultivariateNormal)
def _divergence(a: _MultivariateNormal, b: _MultivariateNormal, name: str | None = None) -> Any:
    with name_scope(name, "kl_mvn", [a._center, b._center]):
        if isinstance(b.scale, TriangularScale):
            spread = math.reduce_sum(math.square(b.scale.solve(a.scale.to_dense())), -1)
        else:
            spread = a.scale.row_squares() / b.scale.row_squares()
        shift = math.square(b.scale.solvevec(a._center - b._center))
        volumes = b.scale.log_abs_determinant() - a.scale.log_abs_determinant()
        return volumes + 0.5 * math.reduce_sum(spread + shift - 1.0, -1)
