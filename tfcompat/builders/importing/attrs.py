"""Checks a NodeDef's attrs against its op, and turns them into our values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfcompat.framework import dtypes, node_defs, protos, registry, signatures
from tfcompat.framework.graph_defs import marks, op_defs
from tfcompat.framework.locations import user_location
from tfcompat.framework.registry import OpDef
from tfcompat.ops.kernel_gradient import Forward

# Attrs that TensorFlow 2 added to older ops. With these values the op is what it was in 1.15.
_LATER_ATTRS: dict[str, Any] = {
    "allow_missing_files": False,
    "allowed_devices": (),
    "axis": -1,
    "buffer_size_min": 0,
    "is_files": False,
    "replicate_on_split": False,
    "bad_indices_policy": "",
    "blank_index": -1,
    "explicit_paddings": (),
    "exponential_avg_factor": 1.0,
    "index_type": dtypes.int32,
    "multiply_linear_by_lr": False,
    "narrow_range": False,
    "offset": 0,
    "perturb_singular": False,
    "shape_type": dtypes.int32,
    "Tk": dtypes.int32,
    "Tshape": dtypes.int32,
}
# And these cannot change a result, whatever they hold.
_HINTS = {
    "debug_name",
    "force_synchronous",
    "grad_a",
    "grad_b",
    "grad_x",
    "grad_y",
    "metadata",
    "sparse_gradient",
    "validate_shape",
}
_HANDLED = ("_class", "_output_shapes")


def _read(node: Any, name: str, kind: str, value: Any) -> Any:
    found, result = node_defs.kind_of(value), node_defs.from_attr_value(value)
    if found != kind and not (kind.startswith("list(") and result == ()):
        raise ValueError(f"Attr '{name}' of node '{node.name}' has type '{found}' when '{kind}' was expected")
    if kind == "tensor":
        result.flags.writeable = False
    return result


def declared(node: Any, op_def: OpDef, values: Mapping[str, Any], producer: Any = None) -> dict[str, Any]:
    """The op's own attrs. `producer` is the op as the program that wrote the graph defined it."""
    attrs = {}
    for name, attr in op_def.attrs.items():
        value = values.get(marks.ATTR + name, values.get(name))
        if value is None and attr.default is signatures.REQUIRED:
            raise ValueError(
                f"NodeDef missing attr '{name}' from Op<name={op_def.name}>; NodeDef: '{node.name}'"
            )
        try:
            if value is None:
                attrs[name] = attr.default
            elif op_def.name == "KernelGradient" and attr.kind == "object":
                attrs[name] = _forward(protos.NodeDef.FromString(value.s))
            elif attr.kind == "object":
                attrs[name] = _read(
                    node, name, "func" if op_defs.is_function(op_def, name) else "bool", value
                )
            else:
                attrs[name] = signatures.settle(attr, _read(node, name, attr.kind, value))
        except (TypeError, ValueError) as error:
            raise ValueError(f"Node '{node.name}' (op: '{node.op}'): {error}") from None
    if marks.OP not in values:
        for name in values:
            if name not in attrs and name[:1] != "_" and not _is_harmless(name, values[name], producer):
                raise ValueError(
                    f"NodeDef mentions attr '{name}' not in Op<name={op_def.name}>; NodeDef: '{node.name}'."
                    f" tfcompat does not support this value of it.{user_location().describe('imported')}"
                )
    if op_def.name == "Const" and values["value"].tensor.dtype != attrs["dtype"].as_datatype_enum:
        raise ValueError(f"Node '{node.name}': the value is not of the declared type, {attrs['dtype'].name}")
    return attrs


def _is_harmless(name: str, value: Any, producer: Any) -> bool:
    if name in _HINTS or (name in _LATER_ATTRS and node_defs.from_attr_value(value) == _LATER_ATTRS[name]):
        return True
    known = producer.attr if producer is not None else ()
    return any(a.name == name and a.HasField("default_value") and a.default_value == value for a in known)


def _forward(node: Any) -> Forward:
    op_def = registry.lookup(node.attr[marks.OP].s.decode())
    attrs = declared(node, op_def, dict(node.attr))
    static, varied, seeded = (list(node.attr[key].list.i) for key in ("static", "varied", "seeded"))
    kinds = op_def.output_dtypes(attrs)
    return Forward(op_def, attrs, kinds, static, varied, seeded, op_def.name, node.name, user_location())


def can_rebuild(values: Mapping[str, Any]) -> bool:
    """Whether a call stands for an op of ours, and holds all that the op needs."""
    op_def = registry.OPS.get(values[marks.OP].s.decode()) if marks.OP in values else None
    return op_def is not None and all(marks.ATTR + name in values for name in op_def.attrs)


def keep_private(op: Any, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if name[:1] == "_" and name not in _HANDLED and not name.startswith(marks.PREFIX):
            op._set_attr(name, value)
