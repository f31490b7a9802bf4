"""Reference variables in bodies. A function of TensorFlow's cannot take a reference as an argument.

Most bodies only read, and get the value. Otherwise the function gets a variable node of its own, whose
`shared_name` opens the same storage.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfcompat.framework.graph_defs import marks
from tfcompat.framework.graph_defs.nodes import Nodes

if TYPE_CHECKING:
    from tfcompat.framework.operation import Operation
    from tfcompat.framework.tensor import Tensor


def _origin(tensor: Tensor) -> Operation:
    op = tensor.op
    while op.inputs and op.inputs[0].dtype.is_ref:
        op = op.inputs[0].op
    return op


def _storage(variable: Operation) -> str:
    return variable.attrs["shared_name"] or variable.name


def _takes_reference(op: Operation, tensor: Tensor) -> bool:
    arguments = [argument for argument in op.op_def.inputs for _ in argument.dtypes(op.attrs)]
    return any(x is tensor and argument.is_ref for x, argument in zip(op.inputs, arguments, strict=False))


def _is_guarded(owner: Operation, tensor: Tensor) -> bool:
    """Whether this is `initialized_value`, whose variable may have no value to pass."""
    chooser = owner.inputs[0].op
    return owner.type == "If" and chooser.type == "IsVariableInitialized" and chooser.inputs[0] is tensor


def must_open(owner: Operation, tensor: Tensor, opened: dict[Operation, bool]) -> bool:
    """Whether the bodies of `owner` need the captured variable itself. Notes it in `opened` if so."""
    if not tensor.dtype.is_ref:
        return False
    variable = _origin(tensor)
    if variable.inputs or "shared_name" not in variable.attrs or variable.body.parent is not None:
        return False
    inside = [
        op
        for op in tensor._consumers
        if any(body.owner is owner or body in owner.attrs.get("branches", ()) for body in op.body.lineage())
    ]
    changes = any(_takes_reference(op, tensor) for op in inside)
    if changes or any(_is_guarded(op, tensor) for op in (owner, *inside)):
        opened[variable] = changes or opened.get(variable, False)
        return True
    return False


def open_variable(nodes: Nodes, tensor: Tensor) -> str:
    variable = _origin(tensor)
    attrs = {name: variable.attrs[name] for name in variable.op_def.attrs} | {
        "shared_name": _storage(variable)
    }
    output = nodes.add(variable.type, name=f"{variable.name}/opened", **attrs)
    nodes.nodes[-1].device = variable.device
    nodes.nodes[-1].attr[marks.CELL].s = variable.name.encode()
    return output


def mark_variables(graph_def: Any, opened: dict[Operation, bool]) -> None:
    """A variable that a function changes keeps its storage's name, also when imported under a scope."""
    by_name = {variable.name: variable for variable in opened}
    for node in graph_def.node if opened else ():
        if (variable := by_name.get(node.name)) is not None:
            node.attr[marks.CELL].s = variable.name.encode()
            if opened[variable] and not variable.attrs["shared_name"]:
                node.attr["shared_name"].s = variable.name.encode()
                node.attr[marks.PINNED].b = True
