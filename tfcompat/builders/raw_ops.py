"""`tf.raw_ops` and the `gen_*_ops` modules: one function for each op in the registry."""

from __future__ import annotations

import functools
import inspect
import keyword
import re
from collections.abc import Callable
from typing import Any

from tfcompat.framework.emit import emit
from tfcompat.framework.registry import OPS, OpDef
from tfcompat.framework.signatures import REQUIRED


def snake_case(op_type: str) -> str:
    """Conv2DBackpropInput becomes conv2d_backprop_input."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", op_type).lower()
    return f"_{name}" if keyword.iskeyword(name) else name


def op_function(op_def: OpDef, name: str, by_keyword: bool) -> Callable[..., Any]:
    inferred = {attr for argument in op_def.inputs for attr in (argument.type_attr, argument.count_attr)}
    attrs: list[Any] = sorted(
        (a for a in op_def.attrs.values() if a.name not in inferred), key=lambda a: a.default is not REQUIRED
    )
    ours: dict[str, Any] = {
        f"{x.name}_" if keyword.iskeyword(x.name) else x.name: x for x in (*op_def.inputs, *attrs)
    }
    kind = inspect.Parameter.KEYWORD_ONLY if by_keyword else inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [
        inspect.Parameter(key, kind, default=inspect.Parameter.empty if default is REQUIRED else default)
        for key, default in [
            *[(key, getattr(x, "default", REQUIRED)) for key, x in ours.items()],
            ("name", None),
        ]
    ]
    signature = inspect.Signature(parameters)

    def function(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        return emit(
            op_def.name, **{ours[key].name if key in ours else key: value for key, value in given.items()}
        )

    function.__name__ = function.__qualname__ = name
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


@functools.cache
def _by_type() -> dict[str, Callable[..., Any]]:
    return {name: op_function(op_def, name, True) for name, op_def in OPS.items() if _is_plain(op_def)}


@functools.cache
def _by_snake_case() -> dict[str, Callable[..., Any]]:
    functions = {snake_case(n): op_function(d, snake_case(n), False) for n, d in OPS.items() if _is_plain(d)}
    # Before 1.6, an op that had a hand-written wrapper was spelled with an underscore.
    return {f"_{name.lstrip('_')}": function for name, function in functions.items()} | functions


def _is_plain(op_def: OpDef) -> bool:
    """An op that holds Python objects does not have TensorFlow's signature."""
    return all(attr.kind != "object" and attr.name != "name" for attr in op_def.attrs.values())


def members(path: str) -> dict[str, Callable[..., Any]]:
    return _by_type() if path == "raw_ops" else _by_snake_case()
