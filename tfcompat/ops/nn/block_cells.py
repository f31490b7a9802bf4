"""The fused recurrent steps in graphs that contrib.rnn's block cells wrote. Our own cells use plain ops."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import PRODUCT_PRECISION, jax, jnp, lax
from tfcompat.ops.kernel_gradient import gradient_from_kernel

_LSTM = (
    "x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T"
    " -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T"
)
_OPTIONS = "forget_bias: float = 1; cell_clip: float = 3; use_peephole: bool = False; T: float16|float32"


def _affine(x: Array, h: Array, w: Array, b: Array) -> Array:
    return jnp.matmul(jnp.concatenate([x, h], 1), w, precision=PRODUCT_PRECISION.get()) + b


def _check_weights(x: Shape, state: Shape, w: Spec, b: Spec, gates: int) -> Shape:
    """Returns the shape of the state."""
    (batch, inputs), (rows, units) = specs.with_rank(x, 2, "x"), specs.with_rank(state, 2, "the state")
    width = None if units is None else gates * units
    specs.merge(w.shape, (None if inputs is None or units is None else inputs + units, width))
    specs.merge(b.shape, (width,))
    return specs.merge_sizes(batch, rows), units


def _step_shapes(x: Spec, cell: Spec, h: Spec, w: Spec, *rest: Spec) -> list[Shape]:
    return [_check_weights(x.shape, specs.merge(cell.shape, h.shape), w, rest[-1], 4)] * 7


@op("LSTMBlockCell", _LSTM, _OPTIONS, shape=_step_shapes, on="jax")
def _lstm_step(
    k: Call, x: Array, cell: Array, h: Array, w: Array, wci: Array, wcf: Array, wco: Array, b: Array
) -> list[Array]:
    peeps, limit = k.op.attrs["use_peephole"], k.op.attrs["cell_clip"]
    write, candidate, forget, show = jnp.split(_affine(x, h, w, b), 4, 1)
    write = jax.nn.sigmoid(write + cell * wci if peeps else write)
    forget = jax.nn.sigmoid((forget + cell * wcf if peeps else forget) + k.op.attrs["forget_bias"])
    candidate = jnp.tanh(candidate)
    cell = candidate * write + cell * forget
    if limit > 0:  # TensorFlow's gradient ignores the clipping.
        cell = lax.stop_gradient(jnp.clip(cell, -limit, limit)) + (cell - lax.stop_gradient(cell))
    show, squashed = jax.nn.sigmoid(show + cell * wco if peeps else show), jnp.tanh(cell)
    return [write, cell, forget, show, candidate, squashed, squashed * show]


def _sequence_shapes(length: Spec, x: Spec, cell: Spec, h: Spec, w: Spec, *rest: Spec) -> list[Shape]:
    sizes = specs.with_rank(x.shape, 3, "x")
    state = _check_weights(sizes[1:], specs.merge(cell.shape, h.shape), w, rest[-1], 4)
    return [specs.concatenate(sizes[:1], state)] * 7


@op("BlockLSTM", f"seq_len_max: int64, {_LSTM}", _OPTIONS, shape=_sequence_shapes, on="jax")
def _lstm_sequence(k: Call, length: Array, x: Array, cell: Array, h: Array, *weights: Array) -> list[Array]:
    """Steps from `length` on are zero."""

    def step(state: Any, row: Array) -> Any:
        results = _lstm_step(k, row, *state, *weights)  # type: ignore[call-arg]
        return (results[1], results[6]), results

    _, results = lax.scan(step, (jnp.asarray(cell), jnp.asarray(h)), x)
    return [jnp.where((jnp.arange(len(x)) < length)[:, None, None], result, 0) for result in results]


def _gru_shapes(x: Spec, h: Spec, w_ru: Spec, w_c: Spec, b_ru: Spec, b_c: Spec) -> list[Shape]:
    _check_weights(x.shape, h.shape, w_ru, b_ru, 2)
    return [_check_weights(x.shape, h.shape, w_c, b_c, 1)] * 4


@op(
    "GRUBlockCell",
    "x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T -> r: T, u: T, c: T, h: T",
    "T: float32",
    shape=_gru_shapes,
    on="jax",
)
def _gru_step(k: Call, x: Array, h: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array) -> list[Array]:
    reset, keep = jnp.split(jax.nn.sigmoid(_affine(x, h, w_ru, b_ru)), 2, 1)
    candidate = jnp.tanh(_affine(x, h * reset, w_c, b_c))
    return [reset, keep, candidate, keep * (h - candidate) + candidate]


gradient_from_kernel("LSTMBlockCell", "BlockLSTM", "GRUBlockCell")
