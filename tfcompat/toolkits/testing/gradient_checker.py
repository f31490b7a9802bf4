"""Jacobians from `tf.gradients`, beside the same from central differences.

Each has a row for every element of x and a column for every element of y. A complex element takes two:
its real part, then its imaginary part.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders.gradients.api import gradients
from tfcompat.framework import context
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit
from tfcompat.framework.graph import Graph
from tfcompat.framework.tensor import session_for
from tfcompat.runtime.session import Session

Jacobians = tuple[np.ndarray, np.ndarray]


def to_dense(value: Any) -> np.ndarray:
    if hasattr(value, "indices") and hasattr(value, "dense_shape"):
        dense = np.zeros(np.asarray(value.dense_shape), np.asarray(value.values).dtype)
        np.add.at(dense, np.asarray(value.indices), np.asarray(value.values))
        return dense
    return np.asarray(value)


def _reals(array: np.ndarray) -> np.ndarray:
    """A flat view, with complex numbers split."""
    return array.reshape(-1).view(array.real.dtype)


def _jacobians(
    forward: Callable[[np.ndarray], Any],
    backward: Callable[[np.ndarray], Any],
    x: np.ndarray,
    dy: np.ndarray,
    delta: float,
) -> Jacobians:
    """`backward` maps a gradient of y to one of x; `dy` is zeros."""
    shape = _reals(x).size, _reals(dy).size
    theoretical, numerical = np.zeros(shape, x.real.dtype), np.zeros(shape, x.real.dtype)
    for column in range(shape[1]):
        seed = dy.copy()
        _reals(seed)[column] = 1
        theoretical[:, column] = _reals(np.array(backward(seed), order="C"))
    if not dy.size:
        empty = backward(dy)
        if empty.shape != x.shape:
            raise ValueError(f"Empty gradient has wrong shape: expected {x.shape}, got {empty.shape}")
        if empty.any():
            raise ValueError("Empty tensor with nonzero gradients")
    for row in range(shape[0]):
        above, below = x.copy(), x.copy()
        _reals(above)[row] += delta
        _reals(below)[row] -= delta
        ends = [_reals(np.array(forward(each), order="C")) for each in (above, below)]
        if dy.dtype.name == "bfloat16":
            ends = [each.astype(np.float32) for each in ends]
        numerical[row] = (ends[0] - ends[1]) / (2 * delta)
    return theoretical, numerical


def _graph_jacobians(x: Any, point: np.ndarray, y: Any, y_shape: Any, delta: float, feeds: Any) -> Jacobians:
    y = convert_to_tensor(y)
    for role, tensor in ("x", x), ("y", y):
        if not (tensor.dtype.is_floating or tensor.dtype.is_complex):
            raise TypeError(f"cannot take differences of {role}, whose dtype is {tensor.dtype.name}")
    session = session_for(y, None)
    zeros = np.zeros(y_shape, y.dtype.as_numpy_dtype)
    with y.graph.as_default():
        dy = _placeholder(zeros)
        (dx,) = gradients(y, x, dy)
    if dx is None:
        raise TypeError(f"{y.name} has no gradient with respect to {x.name}")
    return _jacobians(
        lambda value: session.run(y, {**feeds, x: value}),
        lambda seed: to_dense(session.run(dx, {**feeds, x: point, dy: seed})),
        point,
        zeros,
        delta,
    )


def _placeholder(like: np.ndarray) -> Any:
    return emit("Placeholder", dtype=like.dtype, shape=like.shape)


def _starting_point(x: Any, shape: Any, given: Any) -> np.ndarray:
    if given is None:
        given = np.random.random_sample(shape)
        if x.dtype.is_complex:
            given = given + 1j * np.random.random_sample(shape)
    elif list(np.shape(given)) != list(shape):
        raise AssertionError(f"x_shape = {list(shape)}, but x_init_value has shape {list(np.shape(given))}")
    return np.array(given, x.dtype.as_numpy_dtype, order="C")


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """Returns (theoretical, numerical), or a list of such pairs if `x` is a list."""
    for target in init_targets or ():
        target.run()
    if isinstance(x, list):
        values = [None] * len(x) if x_init_value is None else x_init_value
        return [
            compute_gradient(each, shape, y, y_shape, value, delta, None, extra_feed_dict)
            for each, shape, value in zip(x, x_shape, values, strict=True)
        ]
    point = _starting_point(x, [int(size) for size in x_shape], x_init_value)
    return _graph_jacobians(x, point, y, [int(size) for size in y_shape], delta, extra_feed_dict or {})


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    pairs = compute_gradient(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)
    pairs = pairs if isinstance(x, list) else [pairs]
    return max_error([pair[0] for pair in pairs], [pair[1] for pair in pairs])


def compute_function_gradient(f: Callable[..., Any], x: Any, delta: float = 1e-3) -> tuple[Any, Any]:
    """Returns the theoretical Jacobians of `f(*x)`, one for each argument, and the numerical ones.

    `f` is called once, in graph mode.
    """
    if not isinstance(x, list | tuple):
        raise ValueError(f"`x` must be a list or tuple of values convertible to a Tensor, not {type(x)}")
    tensors = [convert_to_tensor(each) for each in x]
    eager = context.executing_eagerly()
    points = [np.array(each if eager else each.eval(), order="C") for each in tensors]
    with Session(graph=Graph()) if eager else contextlib.nullcontext():
        inputs = [_placeholder(point) for point in points]
        y, feeds = convert_to_tensor(f(*inputs)), dict(zip(inputs, points))
        shape = y.eval(feeds).shape
        pairs = [_graph_jacobians(each, feeds[each], y, shape, delta, feeds) for each in inputs]
    return tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)


def max_error(grad1: Any, grad2: Any) -> Any:
    """The largest difference between two lists of Jacobians; NaN if either holds one."""
    errors = [np.abs(first - second).max() for first, second in zip(grad1, grad2) if first.size]
    return np.max(errors) if errors else 0
