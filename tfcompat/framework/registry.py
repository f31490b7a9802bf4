"""The table of ops and of their gradients. Graph mode, eager mode and imported graphs all use it."""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, TypeVar

from tfcompat.framework import signatures
from tfcompat.framework.dtypes import DType
from tfcompat.framework.locations import unsupported
from tfcompat.framework.signatures import Argument, Attr

F = TypeVar("F", bound=Callable[..., Any])


def wanted_attrs(function: Callable[..., Any] | None) -> tuple[str, ...]:
    """A rule or kernel asks for attrs by naming them as keyword-only parameters."""
    code = getattr(function, "__code__", None)
    return code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount] if code else ()


@dataclasses.dataclass(eq=False)
class OpDef:
    name: str
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attrs: dict[str, Attr]
    kernel: Callable[..., Any]
    # rule(*input specs, **attrs) gives a shape, or a list of them for several outputs.
    shape: Callable[..., Any] | None = None
    # Inputs whose values decide shapes, so the kernel gets them as NumPy arrays; or a function of the op.
    static: Sequence[str] | Callable[[Any], Sequence[str]] = ()
    # Whether the kernel works on both array libraries, only under JAX, or only on the host.
    on: Literal["any", "jax", "host"] = "any"
    # The op does far more work than its result's size shows, so it repays compiling soon.
    heavy: bool = False
    # Where edges leave the order open, assignments run after reads, and updates last.
    effect: Literal["read", "assign", "update", "other"] | None = None
    # The kernel looks only at shapes, so its result is known while tracing.
    shape_only: bool = False
    # Names the cell that the op itself stands for, and gives that cell's first value if it has one.
    cell: Callable[[Any], Hashable] | None = None
    initial: Callable[[Any], Any] | None = None
    # XLA options that a CPU program holding this op compiles best with.
    cpu_options: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.kernel_attrs, self.shape_attrs = wanted_attrs(self.kernel), wanted_attrs(self.shape)
        self.has_one_output = len(self.outputs) == 1 and not self.outputs[0].is_list
        # Whether calls may share one prepared op, which would keep these attrs alive.
        self.is_reusable = not any(
            attr.kind in ("object", "tensor") or attr.name == "shared_name" for attr in self.attrs.values()
        )
        self.has_list_input = any(argument.is_list for argument in self.inputs)

    @property
    def is_stateful(self) -> bool:
        return self.effect is not None or self.cell is not None

    @functools.cached_property
    def result_type(self) -> Any:
        return collections.namedtuple(self.name, [argument.name for argument in self.outputs], rename=True)

    def output_dtypes(self, attrs: dict[str, Any]) -> list[DType]:
        return [dtype for argument in self.outputs for dtype in argument.dtypes(attrs)]

    def group(self, flat: Sequence[Any], attrs: dict[str, Any], outputs: bool = False) -> Sequence[Any]:
        """Turns a flat list into one item per argument: a list for an argument that is one."""
        if not outputs and not self.has_list_input:
            return flat
        grouped, start = [], 0
        for argument in self.outputs if outputs else self.inputs:
            stop = start + len(argument.dtypes(attrs))
            grouped.append(list(flat[start:stop]) if argument.is_list else flat[start])
            start = stop
        return grouped

    def ungroup(self, results: Any) -> Sequence[Any]:
        """What a kernel or a shape rule returned, as a flat list. Several outputs are returned flat."""
        if self.has_one_output:
            return (results,)
        return results if self.outputs else ()

    def positions(self, names: Sequence[str], attrs: dict[str, Any]) -> list[int]:
        """Where the named arguments stand among the flat inputs."""
        flat = [argument.name for argument in self.inputs for _ in argument.dtypes(attrs)]
        return [index for index, name in enumerate(flat) if name in names]


OPS: dict[str, OpDef] = {}
# None marks an op that no gradient flows through; asking about an absent op is an error.
GRADIENTS: dict[str, Callable[..., Any] | None] = {}


def op(name: str, arguments: str, attrs: str = "", **options: Any) -> Callable[[F], F]:
    """Registers the decorated kernel. See `signatures` for the two strings and `OpDef` for the options."""

    def register(kernel: F) -> F:
        if name in OPS:
            raise KeyError(f"the op {name} is registered twice")
        parsed = signatures.parse_attrs(attrs)
        inputs, outputs = (signatures.parse_arguments(side, parsed) for side in arguments.split("->"))
        OPS[name] = OpDef(name, inputs, outputs, parsed, kernel, **options)
        return kernel

    return register


def lookup(name: str) -> OpDef:
    try:
        return OPS[name]
    except KeyError:
        raise unsupported(f"the op {name}") from None


def _add_gradient(op_type: str, rule: Callable[..., Any] | None) -> None:
    if not isinstance(op_type, str):
        raise TypeError(f"op_type must be a string, not {op_type!r}")
    if op_type in GRADIENTS:
        raise KeyError(f"Registering two gradient with name '{op_type}'")
    GRADIENTS[op_type] = rule


def gradient(*op_types: str) -> Callable[[F], F]:
    """Registers `rule(op, *output gradients)`, which returns one gradient or None for each input."""

    def register(rule: F) -> F:
        for op_type in op_types:
            _add_gradient(op_type, rule)
        return rule

    return register


def no_gradient(*op_types: str) -> None:
    for op_type in op_types:
        _add_gradient(op_type, None)


class RegisterGradient:
    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError(f"op_type must be a string, not {op_type!r}")
        self._op_type = op_type

    def __call__(self, f: F) -> F:
        return gradient(self._op_type)(f)


def NotDifferentiable(op_type: str) -> None:
    no_gradient(op_type)


def get_gradient_function(op: Any) -> Callable[..., Any] | None:
    if not op.inputs:
        return None
    if op.attrs.get("_gradient_rule"):
        return op.attrs["_gradient_rule"]
    name = op.attrs.get("_gradient_op_type", op.type)
    if name not in GRADIENTS:
        raise LookupError(
            f"No gradient defined for operation '{op.name}' (op type: {name}){op.location.describe()}"
        )
    return GRADIENTS[name]
