"""Distributions that take their positive parameters before a softplus."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import nn
from tfcompat.models.distributions.located import Normal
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
