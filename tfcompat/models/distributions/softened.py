"""Distributions that take their positive parameters before a softplus."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import math, nn
from tfcompat.models.distributions.gammas import Beta, Exponential, Gamma
from tfcompat.models.distributions.located import Laplace, Normal, StudentT
from tfcompat.models.distributions.multivariate import MultivariateNormalDiag


class NormalWithSoftplusScale(Normal):
    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "NormalWithSoftplusScale",
    ) -> None:
        arguments = dict(locals())
        super().__init__(loc, nn.softplus(scale), validate_args, allow_nan_stats, name)
        self._parameters = arguments


class MultivariateNormalDiagWithSoftplusScale(MultivariateNormalDiag):
    def __init__(
        self,
        loc: Any,
        scale_diag: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiagWithSoftplusScale",
    ) -> None:
        arguments = dict(locals())
        super().__init__(loc, nn.softplus(scale_diag), None, validate_args, allow_nan_stats, name)
        self._parameters = arguments


class LaplaceWithSoftplusScale(Laplace):
    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "LaplaceWithSoftplusScale",
    ) -> None:
        arguments = dict(locals())
        super().__init__(loc, nn.softplus(scale), validate_args, allow_nan_stats, name)
        self._parameters = arguments


class StudentTWithAbsDfSoftplusScale(StudentT):
    def __init__(
        self,
        df: Any,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentTWithAbsDfSoftplusScale",
    ) -> None:
        arguments = dict(locals())
        super().__init__(
            math.floor(math.abs(df)), loc, nn.softplus(scale), validate_args, allow_nan_stats, name
        )
        self._parameters = arguments


class BetaWithSoftplusConcentration(Beta):
    def __init__(
        self,
        concentration1: Any,
        concentration0: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "BetaWithSoftplusConcentration",
    ) -> None:
        arguments = dict(locals())
        super().__init__(
            nn.softplus(concentration1), nn.softplus(concentration0), validate_args, allow_nan_stats, name
        )
        self._parameters = arguments


class ExponentialWithSoftplusRate(Exponential):
    def __init__(
        self,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "ExponentialWithSoftplusRate",
    ) -> None:
        arguments = dict(locals())
        super().__init__(nn.softplus(rate), validate_args, allow_nan_stats, name)
        self._parameters = arguments


class GammaWithSoftplusConcentrationRate(Gamma):
    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "GammaWithSoftplusConcentrationRate",
    ) -> None:
        arguments = dict(locals())
        super().__init__(nn.softplus(concentration), nn.softplus(rate), validate_args, allow_nan_stats, name)
        self._parameters = arguments
