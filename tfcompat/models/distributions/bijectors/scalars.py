"""Bijectors that act on each number alone."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, math, nn
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.static_values import constant_value
from tfcompat.models.distributions.base import stored
from tfcompat.models.distributions.bijectors.base import Bijector
from tfcompat.models.distributions.parameters import after
from tfcompat.models.distributions.tools import softplus_inverse


class _Scalar(Bijector):
    def _start(self, validate_args: bool, name: str, is_constant: bool = False, **given: Any) -> None:
        tensors = {role: None if x is None else convert_to_tensor(x, name=role) for role, x in given.items()}
        vars(self).update({f"_{role}": tensor for role, tensor in tensors.items()})
        parents = [tensor for tensor in tensors.values() if tensor is not None]
        Bijector.__init__(self, parents, is_constant, validate_args, None, 0, 0, name)

    def _where(self, condition: Any, x: Any, message: str) -> Any:
        """`x`, checked if `validate_args` asks for it."""
        return after([checks.Assert(math.reduce_all(condition), [message])], x) if self.validate_args else x

    def _positive(self, x: Any, what: str = "The input") -> Any:
        return self._where(x > 0, x, f"{what} of {self.name} must be positive.")

    def _share(self, x: Any) -> Any:
        return self._where(
            math.logical_and(x >= 0, x <= 1), x, f"The input of {self.name} must be in [0, 1]."
        )


class Identity(_Scalar):
    def __init__(self, validate_args: bool = False, name: str = "identity") -> None:
        self._start(validate_args, name, True)

    def _forward(self, x: Any) -> Any:
        return x

    def _inverse(self, y: Any) -> Any:
        return y

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return array.zeros([], x.dtype)


class AffineScalar(_Scalar):
    shift, scale = stored("shift"), stored("scale")

    def __init__(
        self, shift: Any = None, scale: Any = None, validate_args: bool = False, name: str = "affine_scalar"
    ) -> None:
        self._start(validate_args, name, True, shift=shift, scale=scale)
        if scale is not None:
            self._scale: Any = self._where(
                math.not_equal(self.scale, 0), self.scale, "scale must not be zero."
            )

    def _forward(self, x: Any) -> Any:
        x = x if self.scale is None else x * self.scale
        return x if self.shift is None else x + self.shift

    def _inverse(self, y: Any) -> Any:
        y = y if self.shift is None else y - self.shift
        return y if self.scale is None else y / self.scale

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return array.zeros([], x.dtype) if self.scale is None else math.log(math.abs(self.scale))


class PowerTransform(_Scalar):
    """`(1 + x * power) ** (1 / power)`, whose limit at a power of 0 is `exp(x)`."""

    power = stored("power")

    def __init__(
        self, power: float = 0.0, validate_args: bool = False, name: str = "power_transform"
    ) -> None:
        self._power = constant_value(convert_to_tensor(power))
        if self._power is None or self._power < 0:
            raise ValueError("`power` must be a non-negative TF constant.")
        self._power = float(self._power)
        self._start(validate_args, name)

    def _log(self, x: Any) -> Any:
        if not self.power:
            return x
        return (
            math.log1p(self._where(x * self.power >= -1, x, "x must be at least -1 / power.") * self.power)
            / self.power
        )

    def _forward(self, x: Any) -> Any:
        return math.exp(self._log(x))

    def _inverse(self, y: Any) -> Any:
        logs = math.log(self._positive(y))
        return math.expm1(logs * self.power) / self.power if self.power else logs

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return (1 - self.power) * self._log(x)


class Exp(PowerTransform):
    def __init__(self, validate_args: bool = False, name: str = "exp") -> None:
        super().__init__(0.0, validate_args, name)


class Sigmoid(_Scalar):
    def __init__(self, validate_args: bool = False, name: str = "sigmoid") -> None:
        self._start(validate_args, name)

    def _forward(self, x: Any) -> Any:
        return math.sigmoid(x)

    def _inverse(self, y: Any) -> Any:
        return math.log(y) - math.log1p(-y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -nn.softplus(-x) - nn.softplus(x)


class Softplus(_Scalar):
    hinge_softness = stored("hinge_softness")

    def __init__(
        self, hinge_softness: Any = None, validate_args: bool = False, name: str = "softplus"
    ) -> None:
        self._start(validate_args, name, hinge_softness=hinge_softness)

    def _softness(self, x: Any) -> Any:
        if self.hinge_softness is None:
            return 1.0
        softness = math.cast(self.hinge_softness, x.dtype)
        return self._where(math.not_equal(softness, 0), softness, "hinge_softness must be non-zero")

    def _forward(self, x: Any) -> Any:
        return self._softness(x) * nn.softplus(x / self._softness(x))

    def _inverse(self, y: Any) -> Any:
        return self._softness(y) * softplus_inverse(y / self._softness(y))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -nn.softplus(-x / self._softness(x))


class Softsign(_Scalar):
    def __init__(self, validate_args: bool = False, name: str = "softsign") -> None:
        self._start(validate_args, name)

    def _forward(self, x: Any) -> Any:
        return nn.softsign(x)

    def _inverse(self, y: Any) -> Any:
        return self._where(math.abs(y) < 1, y, "Inverse transformation input must be in (-1, 1).") / (
            1 - math.abs(y)
        )

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -2 * math.log1p(math.abs(x))


class Square(_Scalar):
    def __init__(self, validate_args: bool = False, name: str = "square") -> None:
        self._start(validate_args, name)

    def _checked(self, x: Any) -> Any:
        return self._where(x >= 0, x, "All elements must be non-negative.")

    def _forward(self, x: Any) -> Any:
        return math.square(self._checked(x))

    def _inverse(self, y: Any) -> Any:
        return math.sqrt(self._checked(y))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return math.log(2 * self._checked(x))


class Gumbel(_Scalar):
    """The Gumbel distribution's cdf."""

    loc, scale = stored("loc"), stored("scale")

    def __init__(
        self, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool = False, name: str = "gumbel"
    ) -> None:
        self._start(validate_args, name, loc=loc, scale=scale)
        self._scale = self._positive(self.scale, "The scale")

    def _forward(self, x: Any) -> Any:
        return math.exp(-math.exp((self.loc - x) / self.scale))

    def _inverse(self, y: Any) -> Any:
        return self.loc - self.scale * math.log(-math.log(self._share(y)))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        z = (self.loc - x) / self.scale
        return z - math.exp(z) - math.log(self.scale)


class Kumaraswamy(_Scalar):
    """The Kumaraswamy distribution's quantile function."""

    concentration1, concentration0 = stored("concentration1"), stored("concentration0")

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        name: str = "kumaraswamy",
    ) -> None:
        self._start(validate_args, name, concentration1=concentration1, concentration0=concentration0)
        self._concentration1 = self._positive(self.concentration1, "concentration1")
        self._concentration0 = self._positive(self.concentration0, "concentration0")

    def _forward(self, x: Any) -> Any:
        return (-math.expm1(math.log1p(-self._share(x)) / self.concentration0)) ** (1 / self.concentration1)

    def _inverse(self, y: Any) -> Any:
        return -math.expm1(self.concentration0 * math.log1p(-(self._share(y) ** self.concentration1)))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        a, b, y = self.concentration1, self.concentration0, self._share(y)
        return math.log(a * b) + (a - 1) * math.log(y) + (b - 1) * math.log1p(-(y**a))


class SinhArcsinh(_Scalar):
    skewness, tailweight = stored("skewness"), stored("tailweight")

    def __init__(
        self,
        skewness: Any = None,
        tailweight: Any = None,
        validate_args: bool = False,
        name: str = "SinhArcsinh",
    ) -> None:
        skewness = convert_to_tensor(0.0 if skewness is None else skewness)
        tailweight = convert_to_tensor(1.0 if tailweight is None else tailweight, skewness.dtype)
        self._start(validate_args, name, skewness=skewness, tailweight=tailweight)
        self._tailweight = self._positive(self.tailweight, "The tailweight")

    def _forward(self, x: Any) -> Any:
        return math.sinh((math.asinh(x) + self.skewness) * self.tailweight)

    def _inverse(self, y: Any) -> Any:
        return math.sinh(math.asinh(y) / self.tailweight - self.skewness)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        angle = math.asinh(x)
        return math.log(
            math.cosh((angle + self.skewness) * self.tailweight) / math.cosh(angle) * self.tailweight
        )
