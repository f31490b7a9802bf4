"""Each update rule, as a pure function.

A rule gets an array library, then the op's inputs and attrs under TensorFlow's names. It returns the new
variable and the new slots, in the order of its parameters. All are elementwise, so the same function serves
a whole table or some of its rows.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from tfcompat.framework.call import Array
from tfcompat.ops.backend import is_known

State: TypeAlias = tuple[Array, ...]


def gradient_descent(xp: Any, var: Array, *, alpha: Array, grad: Array) -> State:
    return (var - grad * alpha,)


def momentum(
    xp: Any, var: Array, accum: Array, *, lr: Array, grad: Array, momentum: Array, use_nesterov: bool
) -> State:
    accum = accum * momentum + grad
    return var - (grad * lr + accum * momentum * lr if use_nesterov else accum * lr), accum


def keras_momentum(
    xp: Any, var: Array, accum: Array, *, lr: Array, grad: Array, momentum: Array, use_nesterov: bool
) -> State:
    accum = accum * momentum - grad * lr
    return var + (accum * momentum - grad * lr if use_nesterov else accum), accum


def _toward(average: Array, value: Array, decay: Array) -> Array:
    return average + (value - average) * (1 - decay)


def adam(
    xp: Any,
    var: Array,
    m: Array,
    v: Array,
    vhat: Array = None,
    *,
    beta1_power: Array,
    beta2_power: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    grad: Array,
    use_nesterov: bool = False,
) -> State:
    """With `vhat`, AMSGrad. The bias correction scales the rate, so it does not reach epsilon."""
    rate = lr * xp.sqrt(1 - beta2_power) / (1 - beta1_power)
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    slots = (m, v) if vhat is None else (m, v, xp.maximum(vhat, v))
    direction = grad * (1 - beta1) + beta1 * m if use_nesterov else m
    return var - direction * rate / (xp.sqrt(slots[-1]) + epsilon), *slots


def adamax(
    xp: Any,
    var: Array,
    m: Array,
    v: Array,
    *,
    beta1_power: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    grad: Array,
) -> State:
    m, v = _toward(m, grad, beta1), xp.maximum(beta2 * v, xp.abs(grad))
    return var - lr / (1 - beta1_power) * (m / (v + epsilon)), m, v


def adagrad(
    xp: Any, var: Array, accum: Array, *, lr: Array, grad: Array, update_slots: bool, epsilon: Array = 0
) -> State:
    if update_slots:
        accum = accum + grad * grad
    return var - grad * lr / (xp.sqrt(accum) + epsilon), accum


def _shrink(xp: Any, x: Array, amount: Array) -> Array:
    """Moves toward zero without crossing it. A negative amount counts as none."""
    return xp.sign(x) * xp.maximum(xp.abs(x) - xp.maximum(amount, 0), 0)


def adagrad_da(
    xp: Any,
    var: Array,
    total: Array,
    squares: Array,
    *,
    grad: Array,
    lr: Array,
    l1: Array,
    l2: Array,
    global_step: Array,
) -> State:
    step = global_step.astype(var.dtype)
    total, squares = total + grad, squares + grad * grad
    return -lr * _shrink(xp, total, step * l1) / (l2 * step * lr + xp.sqrt(squares)), total, squares


def adadelta(
    xp: Any, var: Array, accum: Array, updates: Array, *, lr: Array, rho: Array, epsilon: Array, grad: Array
) -> State:
    accum = accum * rho + grad * grad * (1 - rho)
    update = xp.sqrt(updates + epsilon) / xp.sqrt(accum + epsilon) * grad
    return var - update * lr, accum, updates * rho + update * update * (1 - rho)


def rmsprop(
    xp: Any,
    var: Array,
    ms: Array,
    mom: Array,
    *,
    lr: Array,
    rho: Array,
    momentum: Array,
    epsilon: Array,
    grad: Array,
    mean: Array = None,
) -> State:
    ms = _toward(ms, grad * grad, rho)
    spread = ms if mean is None else ms - mean * mean
    mom = mom * momentum + grad * lr / xp.sqrt(spread + epsilon)
    return var - mom, ms, mom


def centered_rmsprop(xp: Any, var: Array, mg: Array, ms: Array, mom: Array, **inputs: Array) -> State:
    mg = _toward(mg, inputs["grad"], inputs["rho"])
    var, ms, mom = rmsprop(xp, var, ms, mom, mean=mg, **inputs)
    return var, mg, ms, mom


def ftrl(
    xp: Any,
    var: Array,
    accum: Array,
    linear: Array,
    *,
    grad: Array,
    lr: Array,
    l1: Array,
    l2: Array,
    lr_power: Array,
    l2_shrinkage: Array = None,
) -> State:
    def power(x: Array) -> Array:
        if is_known(lr_power) and lr_power == -0.5:
            return xp.sqrt(x)  # The default; several times faster than the general power.
        return xp.power(x, -lr_power)

    grown = accum + grad * grad  # Shrinkage stays out of the accumulator.
    pull = grad if l2_shrinkage is None else grad + 2 * l2_shrinkage * var
    linear = linear + (pull - (power(grown) - power(accum)) / lr * var)
    solved = (l1 * xp.sign(linear) - linear) / (power(grown) / lr + 2 * l2)
    return xp.where(xp.abs(linear) > l1, solved, 0), grown, linear


def proximal_gradient_descent(
    xp: Any, var: Array, *, alpha: Array, l1: Array, l2: Array, grad: Array
) -> State:
    moved = var - grad * alpha
    shrunk = xp.sign(moved) * xp.maximum(xp.abs(moved) - alpha * l1, 0)
    return (xp.where(l1 > 0, shrunk, moved) / (1 + l2 * alpha),)


def proximal_adagrad(xp: Any, var: Array, accum: Array, *, lr: Array, grad: Array, **l1_l2: Array) -> State:
    accum = accum + grad * grad
    return *proximal_gradient_descent(xp, var, alpha=lr / xp.sqrt(accum), grad=grad, **l1_l2), accum


def add_sign(
    xp: Any, var: Array, m: Array, *, lr: Array, alpha: Array, sign_decay: Array, beta: Array, grad: Array
) -> State:
    m = m * beta + grad * (1 - beta)
    return var - lr * (alpha + sign_decay * xp.sign(grad) * xp.sign(m)) * grad, m


def power_sign(
    xp: Any, var: Array, m: Array, *, lr: Array, logbase: Array, sign_decay: Array, beta: Array, grad: Array
) -> State:
    m = m * beta + grad * (1 - beta)
    return var - lr * xp.exp(logbase * sign_decay * xp.sign(grad) * xp.sign(m)) * grad, m
