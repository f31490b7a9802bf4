"""The ops that loops are made of in a graph that TensorFlow 1.x wrote. `runtime.imported` runs them."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import specs
from tfcompat.framework.call import Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Spec
from tfcompat.ops.control.flow import merge, merge_shape, switch, switch_shape

_FRAME = "T: type; frame_name: string; is_constant: bool = False; parallel_iterations: int = 10"


def _same(k: Call, x: Any) -> Any:
    return x


def _entered(data: Spec, *, is_constant: bool) -> Any:
    return data if is_constant else Spec(data.dtype, None, content=data.content)


for _prefix, _type in (("", "T"), ("Ref", "Ref(T)")):
    _arguments = f"data: {_type} -> output: {_type}"
    op(f"{_prefix}Enter", _arguments, _FRAME, shape=_entered, on="host")(_same)
    op(f"{_prefix}Exit", _arguments, "T: type", shape=lambda data: data, on="host")(_same)
    op(f"{_prefix}NextIteration", _arguments, "T: type", shape=lambda data: data, on="host")(_same)

op("LoopCond", "input: bool -> output: bool", shape=lambda x: specs.with_rank(x.shape, 0), on="host")(_same)
op("ControlTrigger", "->", on="host")(lambda k: None)
op("RefIdentity", "input: Ref(T) -> output: Ref(T)", "T: type", shape=lambda x: x, on="host")(_same)
op(
    "RefSwitch",
    "data: Ref(T), pred: bool -> output_false: Ref(T), output_true: Ref(T)",
    "T: type",
    shape=switch_shape,
    on="host",
)(switch)
op(
    "RefMerge",
    "inputs: Ref(N*T) -> output: Ref(T), value_index: int32",
    "T: type; N: int",
    shape=merge_shape,
    on="host",
)(merge)


def _selected_shape(index: Spec, inputs: list[Spec]) -> Any:
    specs.with_rank(index.shape, 0, "the index")
    shapes = {x.shape for x in inputs}
    return shapes.pop() if len(shapes) == 1 and specs.is_known(inputs[0].shape) else None


@op(
    "RefSelect",
    "index: int32, inputs: Ref(N*T) -> output: Ref(T)",
    "T: type; N: int",
    shape=_selected_shape,
    on="host",
)
def _select(k: Call, index: Any, inputs: list[Any]) -> Any:
    if not 0 <= index < len(inputs):
        k.fail(f"Index must be in the range [0, {len(inputs)}) but got {index}")
    return inputs[int(index)]


no_gradient("LoopCond", "ControlTrigger")
