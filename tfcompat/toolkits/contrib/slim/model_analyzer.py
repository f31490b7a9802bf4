"""Counts the elements of a model's variables and activations."""

from __future__ import annotations

from typing import Any


def _count(tensor: Any) -> int:
    return tensor.shape.num_elements() or 0


def _heading(title: str) -> None:
    print("---------", title, "---------", sep="\n")


def tensor_description(var: Any) -> str:
    return f"({var.dtype.name} {'x'.join(map(str, var.shape))})"


def analyze_ops(graph: Any, print_info: bool = False) -> int:
    sizes = {op: sum(map(_count, op.outputs)) for op in graph.get_operations()}
    if print_info:
        _heading("Operations: name -> (type shapes) [size]")
        for op, size in sizes.items():
            print(op.name, "\t->", ", ".join(map(tensor_description, op.outputs)), f"[{size}]")
    return sum(sizes.values())


def analyze_vars(variables: Any, print_info: bool = False) -> tuple[int, int]:
    """Returns the number of elements and of bytes."""
    rows = [(each, _count(each), _count(each) * each.dtype.size) for each in variables]
    elements, size = sum(row[1] for row in rows), sum(row[2] for row in rows)
    if print_info:
        _heading("Variables: name (type shape) [size]")
        for variable, count, its_size in rows:
            print(variable.name, tensor_description(variable), f"[{count}, bytes: {its_size}]")
        print(f"Total size of variables: {elements}\nTotal bytes of variables: {size}")
    return elements, size
