"""A Python signature as a FunctionSpec proto."""

from __future__ import annotations

import inspect
from inspect import Parameter
from typing import Any

from tfcompat.framework import protos
from tfcompat.pipelines.structured_values import can_encode, decode_proto, encode_structure


def encode(signature: inspect.Signature, input_signature: Any = None) -> Any:
    def of(*kinds: Any) -> list[Parameter]:
        return [p for p in signature.parameters.values() if p.kind in kinds]

    def defaults(parameters: list[Parameter]) -> dict[str, Any]:
        # No saved trace can match a default that cannot be saved, so None serves as well.
        found = {p.name: p.default for p in parameters if p.default is not p.empty}
        return {name: value if can_encode(value) else None for name, value in found.items()}

    positional = of(Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    keywords = of(Parameter.KEYWORD_ONLY)
    described = inspect.FullArgSpec(
        args=[p.name for p in positional],
        varargs=next((p.name for p in of(Parameter.VAR_POSITIONAL)), None),
        varkw=next((p.name for p in of(Parameter.VAR_KEYWORD)), None),
        defaults=tuple(defaults(positional).values()) or None,
        kwonlyargs=[p.name for p in keywords],
        kwonlydefaults=defaults(keywords) or None,
        annotations={},
    )
    return protos.FunctionSpec(
        fullargspec=encode_structure(described), input_signature=encode_structure(input_signature)
    )


def decode(proto: Any) -> tuple[inspect.Signature, Any]:
    """The signature, without `self`, and the input_signature."""
    spec = decode_proto(proto.fullargspec)
    given = dict(zip(reversed(spec.args), reversed(spec.defaults or ()), strict=False))
    given |= spec.kwonlydefaults or {}
    groups = {
        Parameter.POSITIONAL_OR_KEYWORD: spec.args[proto.is_method :],
        Parameter.VAR_POSITIONAL: [spec.varargs] if spec.varargs else [],
        Parameter.KEYWORD_ONLY: spec.kwonlyargs or [],
        Parameter.VAR_KEYWORD: [spec.varkw] if spec.varkw else [],
    }
    parameters = [
        Parameter(name, kind, default=given.get(name, Parameter.empty))
        for kind, names in groups.items()
        for name in names
    ]
    has_inputs = proto.input_signature.WhichOneof("kind") is not None
    return inspect.Signature(parameters), decode_proto(proto.input_signature) if has_inputs else None
