"""Signatures: functions from named tensors to named tensors, which a server can call."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tfcompat.framework import nest
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.framework.trackable.base import Trackable, TrackableReference
from tfcompat.tracing.concrete import ConcreteFunction
from tfcompat.tracing.function import Function
from tfcompat.training.saved_model.objects.traces import plain_function
from tfcompat.training.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY


class SignatureMap(Mapping[str, Any], Trackable):
    _object_identifier = "signature_map"

    def __init__(self, signatures: Mapping[str, Any] | None = None) -> None:
        self._signatures = dict(signatures or {})

    def __getitem__(self, key: str) -> Any:
        return self._signatures[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._signatures)

    def __len__(self) -> int:
        return len(self._signatures)

    def __repr__(self) -> str:
        return f"_SignatureMap({self._signatures})"

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        return [TrackableReference(*pair) for pair in self._signatures.items()]

    def _lookup_dependency(self, name: str, cached_dependencies: Any = None) -> Any:
        return self._signatures.get(name)


def _trace_of(value: Any) -> ConcreteFunction | None:
    if isinstance(value, Function) and value.input_signature is not None:
        return value.get_concrete_function()
    return value if isinstance(value, ConcreteFunction) else None


def _named_outputs(outputs: Any, key: str) -> dict[str, Any]:
    if hasattr(outputs, "_asdict"):
        outputs = outputs._asdict()
    if not isinstance(outputs, Mapping):
        items = outputs if isinstance(outputs, list | tuple) else [outputs]
        outputs = {f"output_{index}": item for index, item in enumerate(items)}
    for name, value in outputs.items():
        if not isinstance(name, str) or not isinstance(value, Tensor):
            raise ValueError(
                f"The signature {key!r} gives {value!r} for the key {name!r}. A signature must return a"
                " Tensor, a sequence of Tensors, or a dictionary from strings to Tensors."
            )
    return dict(outputs)


def _signature(trace: ConcreteFunction, key: str) -> ConcreteFunction:
    if any(x.content is not None for x in trace.arguments):
        raise unsupported(f"the signature {key!r}, which takes a variable or a dataset")
    names = [x.op.name for x in trace.arguments]

    def wrapper(**inputs: Any) -> dict[str, Any]:
        return _named_outputs(trace.call([inputs[name] for name in names]), key)

    specs = {x.op.name: TensorSpec(x.shape, x.dtype, x.op.name) for x in trace.arguments}
    return plain_function(wrapper, f"signature_wrapper_{trace.name}").get_concrete_function(**specs)


def _found_on(root: Any, children: Mapping[str, Any]) -> Any:
    """What to serve when the caller does not say: the object's one function with known inputs."""
    if isinstance(children.get("signatures"), SignatureMap) and children["signatures"]:
        return children["signatures"]
    if "_default_save_signature" in children:
        return children["_default_save_signature"]
    traces = [trace for child in children.values() if (trace := _trace_of(child)) is not None]
    if len(traces) != 1 or not traces[0].outputs:
        return {}
    outputs = traces[0].structured_outputs
    flat = (
        outputs.values()
        if isinstance(outputs, Mapping)
        else outputs
        if nest.is_sequence(outputs)
        else [outputs]
    )
    return traces[0] if all(isinstance(x, Tensor) for x in flat) else {}


def canonical(root: Any, children: Mapping[str, Any], signatures: Any) -> SignatureMap:
    if not isinstance(children.get("signatures", SignatureMap()), SignatureMap):
        raise ValueError(
            "Exporting an object with an attribute named 'signatures' is not allowed: loading sets that"
            " attribute. Rename it, and pass the `signatures` argument to choose what is served."
        )
    signatures = _found_on(root, children) if signatures is None else signatures
    if not isinstance(signatures, Mapping):
        signatures = {DEFAULT_SERVING_SIGNATURE_DEF_KEY: signatures}
    found = {}
    for key, value in signatures.items():
        if (trace := _trace_of(value)) is None:
            raise ValueError(
                f"Expected a TensorFlow function for which to generate a signature, but got {value!r}. Only"
                " a `tf.function` with an input signature or a concrete function can be a signature."
            )
        found[key] = _signature(trace, key)
    return SignatureMap(found)
