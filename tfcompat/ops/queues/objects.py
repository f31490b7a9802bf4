"""Puts a Python object in a cell, and finds it again from its handle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Call, Handle
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.queues import waiting

T = TypeVar("T")
SHARING = "container: string = ''; shared_name: string = ''"
# Each op has two forms: the old one, whose handle is a reference to a string, and V2 with a resource.
FORMS = {"": "Ref(string)", "V2": "resource"}


def cell_in(family: str) -> Callable[[Any], tuple[str, str]]:
    """The family keeps the name apart from those of variables."""
    return lambda node: (node.attrs["container"], f"{family}:{node.attrs['shared_name'] or node.name}")


def handle_op(
    name: str, output: str, attrs: str, family: str, make: Any, check: Any = None, v2_attrs: str = ""
) -> None:
    """Registers both forms of an op that names an object. `make(op)` builds it on first use."""

    def kernel(k: Call) -> Any:
        own = k.own
        held = k.read(own)
        if check:
            check(k, held)
        return Handle(own.key) if k.op.type.endswith("V2") else own

    for suffix, handle in FORMS.items():
        op(
            name + suffix,
            f" -> {output}: {handle}",
            f"{attrs}; {SHARING}; {suffix and v2_attrs}",
            shape=specs.scalar if suffix else lambda: (2,),
            on="host",
            effect="other",
            cell=cell_in(family),
            initial=make,
        )(kernel)
        no_gradient(name + suffix)


def method_op(name: str, arguments: str, attrs: str = "", shape: Any = None) -> Callable[[T], T]:
    """Registers both forms of an op that takes handles, whose type is written HANDLE."""

    def register(kernel: Any) -> Any:
        for suffix, handle in FORMS.items():
            op(
                name + suffix,
                arguments.replace("HANDLE", handle),
                attrs,
                shape=shape,
                on="host",
                effect="other",
            )(kernel)
            no_gradient(name + suffix)
        return kernel

    return register


def find(k: Call, handle: Any, kind: type[T]) -> T:
    if isinstance(handle, np.ndarray):  # One that was picked from a stack of handles.
        handle = handle.item()
    held = k.peek(handle.key)
    if not isinstance(held, kind):
        waiting.check(k)
        k.fail(f"Resource {handle.key[1]} does not exist, or is of another kind.", errors.NotFoundError)
    return held
