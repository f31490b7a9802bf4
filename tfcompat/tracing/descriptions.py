"""The signature of a concrete function as text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfcompat.framework.composite import TypeSpec
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec


def _kind(value: Any) -> str:
    if isinstance(value, Tensor):
        return repr(TensorSpec(value.shape, value.dtype))
    if isinstance(value, Mapping):
        return f"Dict[{', '.join(f'[{key!r}, {_kind(item)}]' for key, item in value.items())}]"
    if isinstance(value, list | tuple):
        return f"{'List' if isinstance(value, list) else 'Tuple'}[{', '.join(map(_kind, value))}]"
    spec = getattr(value, "_type_spec", value)
    return repr(spec) if isinstance(spec, TypeSpec) or spec is None else f"Literal[{value!r}]"


def signature_text(parameters: Mapping[str, Any], outputs: Any, captures: list[Any], verbose: bool) -> str:
    listed = [f"{name}: {_kind(value)}" for name, value in parameters.items()]
    if not verbose:
        return f"({', '.join(listed)}) -> {_kind(outputs)}"
    sections = {
        "Input Parameters": listed,
        "Output Type": [_kind(outputs)],
        "Captures": [f"{id(tensor)}: {_kind(tensor)}" for tensor in captures],
    }
    return "\n".join("\n  ".join([f"{title}:", *(lines or ["None"])]) for title, lines in sections.items())
