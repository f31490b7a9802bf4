"""Makes the dense, sparse, reference and resource ops of each update rule from one table."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import check_indices, is_known, jnp, lax, scatter
from tfcompat.ops.training import rules
from tfcompat.ops.training.repeats import occurrences, repeats_agree


@dataclasses.dataclass(frozen=True)
class Update:
    name: str
    rule: Callable[..., rules.State]
    slots: str
    inputs: str  # In order. A sparse form takes `indices` after `grad`.
    flag: str = ""  # The attr that the rule asks for.
    sparse: bool = True
    reference: bool = True
    bounded: bool = False  # TensorFlow checks the signs of its scalars.


_NESTEROV, _UPDATE_SLOTS = "use_nesterov: bool = False", "update_slots: bool = True"
_ADAM = "beta1_power beta2_power lr beta1 beta2 epsilon grad"
_RMSPROP = "lr rho momentum epsilon grad"
_DUAL_AVERAGES = "gradient_accumulator gradient_squared_accumulator"
UPDATES = [
    Update("GradientDescent", rules.gradient_descent, "", "alpha grad", sparse=False),
    Update("Momentum", rules.momentum, "accum", "lr grad momentum", _NESTEROV),
    Update("KerasMomentum", rules.keras_momentum, "accum", "lr grad momentum", _NESTEROV, reference=False),
    Update("Adam", rules.adam, "m v", _ADAM, _NESTEROV, sparse=False),
    Update("AdamWithAmsgrad", rules.adam, "m v vhat", _ADAM, sparse=False, reference=False),
    Update("AdaMax", rules.adamax, "m v", "beta1_power lr beta1 beta2 epsilon grad", sparse=False),
    Update("Adagrad", rules.adagrad, "accum", "lr grad", _UPDATE_SLOTS),
    Update("AdagradV2", rules.adagrad, "accum", "lr epsilon grad", _UPDATE_SLOTS),
    Update("AdagradDA", rules.adagrad_da, _DUAL_AVERAGES, "grad lr l1 l2 global_step"),
    Update("Adadelta", rules.adadelta, "accum accum_update", "lr rho epsilon grad"),
    Update("RMSProp", rules.rmsprop, "ms mom", _RMSPROP),
    Update("CenteredRMSProp", rules.centered_rmsprop, "mg ms mom", _RMSPROP),
    Update("Ftrl", rules.ftrl, "accum linear", "grad lr l1 l2 lr_power", bounded=True),
    Update("FtrlV2", rules.ftrl, "accum linear", "grad lr l1 l2 l2_shrinkage lr_power", bounded=True),
    Update("ProximalGradientDescent", rules.proximal_gradient_descent, "", "alpha l1 l2 grad"),
    Update("ProximalAdagrad", rules.proximal_adagrad, "accum", "lr l1 l2 grad", bounded=True),
    Update("AddSign", rules.add_sign, "m", "lr alpha sign_decay beta grad", sparse=False),
    Update("PowerSign", rules.power_sign, "m", "lr logbase sign_decay beta grad", sparse=False),
]
_NON_NEGATIVE = (operator.ge, "non-negative")
_BOUNDS = {
    "lr": (operator.gt, "positive"),
    "l1": _NON_NEGATIVE,
    "l2": _NON_NEGATIVE,
    "l2_shrinkage": _NON_NEGATIVE,
    "lr_power": (operator.le, "non-positive"),
}
_INPUT_TYPES = {"global_step": "int64", "indices": "Tindices"}


def _merged_shape(tables: dict[str, Shape], inputs: dict[str, Shape]) -> Shape:
    """The variable's shape, once every input has been checked against it."""

    def agree(shape: Shape, other: Shape, name: str) -> Shape:
        if not specs.compatible(shape, other):
            raise ShapeError(
                f"var and {name} do not have the same shape: {specs.show(shape)} and {specs.show(other)}"
            )
        return specs.merge(shape, other)

    shape = None
    for name, other in tables.items():
        shape = agree(shape, other, name)
    for name, other in inputs.items():
        if other and name not in ("grad", "indices"):
            raise ShapeError(f"{name} is not a scalar: it has shape {specs.show(other)}")
    grad = inputs["grad"]
    if "indices" not in inputs:
        return agree(shape, grad, "grad")
    (count,) = specs.with_rank(inputs["indices"], 1, "indices")
    specs.with_rank_at_least(shape, 1, "var")
    grad = specs.with_rank_at_least(grad, 1, "grad")
    if grad is None:
        return shape
    if not specs.compatible((count,), grad[:1]):
        raise ShapeError(f"grad has {grad[0]} rows, but there are {count} indices")
    return agree(shape, (None, *grad[1:]), "the rows of grad")


def _update_rows(k: Call, step: Callable[..., rules.State], state: Any, grad: Array, ids: Array) -> Any:
    """Applies `step` to the rows at `ids`. An id that repeats is updated each time, in turn."""
    size = len(state[0])
    turns = np.zeros(len(ids), np.int32) if repeats_agree(k.op) else occurrences(k, ids)[1]
    if not k.traced:
        state = [np.array(table) for table in state]
        by_turn = np.argsort(turns, kind="stable")
        for places in np.split(by_turn, np.cumsum(np.bincount(turns))[:-1]):
            rows = step(*[table[ids[places]] for table in state], grad=grad[places])
            for table, new in zip(state, rows, strict=True):
                table[ids[places]] = new
        return state

    state, live = [jnp.asarray(table) for table in state], k.live_ids(ids, size)

    def update(tables: Any, targets: Array) -> list[Array]:
        rows = step(*[table.at[ids].get(mode="clip") for table in tables], grad=grad)
        return [scatter(k, table, targets, new) for table, new in zip(tables, rows, strict=True)]

    if is_known(turns) and not turns.any():
        return update(state, live)
    return lax.fori_loop(
        np.int32(0),
        turns.max() + np.int32(1),
        lambda turn, tables: update(tables, jnp.where(turns == turn, live, size)),
        state,
    )


class _Form:
    """One op of an update."""

    def __init__(self, update: Update, sparse: bool, resource: bool) -> None:
        self.update, self.sparse, self.resource = update, sparse, resource
        self.tables = ["var", *update.slots.split()]
        self.inputs = update.inputs.replace("grad", "grad indices" if sparse else "grad").split()
        self.flags = [update.flag.partition(":")[0]] if update.flag else []

    def register(self) -> None:
        name = f"{'Resource' * self.resource}{'Sparse' * self.sparse}Apply{self.update.name}"
        arguments = [f"{table}: {'resource' if self.resource else 'Ref(T)'}" for table in self.tables]
        arguments += [f"{each}: {_INPUT_TYPES.get(each, 'T')}" for each in self.inputs]
        signature = f"{', '.join(arguments)} -> {'' if self.resource else 'out: Ref(T)'}"
        if not self.sparse and not self.update.slots:
            signature = signature.replace("grad:", "delta:")
        # `use_locking` has no effect: each update is atomic here.
        attrs = f"T: number; {'Tindices: index; ' * self.sparse}use_locking: bool = False; {self.update.flag}"
        op(name, signature, attrs, shape=self.shape, effect="update")(self.kernel)

    def _split(self, items: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        count = len(self.tables)
        return (
            dict(zip(self.tables, items[:count], strict=True)),
            dict(zip(self.inputs, items[count:], strict=True)),
        )

    def shape(self, *given: Spec) -> Shape:
        held = [spec.content if spec.dtype is dtypes.resource else spec for spec in given]
        return _merged_shape(*self._split([None if spec is None else spec.shape for spec in held]))

    def kernel(self, k: Call, *given: Any) -> Any:
        cells, inputs = self._split(given)
        state = [k.read(cell) for cell in cells.values()]
        self._check(k, state, inputs)
        dtype = state[0].dtype
        grad, ids = inputs.pop("grad"), inputs.pop("indices", None)
        rule = functools.partial(
            self.update.rule, k.xp, **inputs, **{flag: k.op.attrs[flag] for flag in self.flags}
        )

        def step(*tables: Array, grad: Array) -> rules.State:
            return tuple(k.xp.asarray(new, dtype) for new in rule(*tables, grad=grad))

        if ids is None:
            state = list(step(*state, grad=grad))
        elif ids.size:
            if not len(state[0]):
                k.fail("indices cannot name a row of an empty variable")
            check_indices(k, ids, len(state[0]))
            state = _update_rows(k, step, state, grad, ids)
        for cell, value in zip(cells.values(), state, strict=True):
            k.write(cell, value, masked=self.sparse)
        return given[0]

    def _check(self, k: Call, state: list[Array], inputs: dict[str, Array]) -> None:
        """The shape rule cannot see into cells while running, so the kernel repeats it."""
        try:
            _merged_shape(*self._split([value.shape for value in (*state, *inputs.values())]))
        except ShapeError as error:
            k.fail(str(error))
        dtype = k.op.attrs["T"]
        if dtype.is_integer:
            k.fail(f"there is no kernel for {dtype.name} variables")
        for name, table in zip(self.tables, state, strict=True):
            if table.dtype != dtype.numpy:
                k.fail(f"{name} holds {table.dtype}, but the gradient is {dtype.name}")
        for name in [name for name in inputs if name in _BOUNDS] if self.update.bounded else ():
            holds, wanted = _BOUNDS[name]
            k.check(holds(inputs[name], 0), f"{name} is not a {wanted} scalar: {{}}", inputs[name])


for _update, _sparse, _resource in itertools.product(UPDATES, (False, True), (False, True)):
    if (_update.sparse or not _sparse) and (_update.reference or _resource):
        _Form(_update, _sparse, _resource).register()
