"""The inputs of an exported model."""

from __future__ import annotations

import collections
from collections.abc import Callable
from typing import Any, Self

from tfcompat.builders import array
from tfcompat.framework import dtypes
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import Tensor
from tfcompat.pipelines import parsing

_Receiver = collections.namedtuple("_Receiver", "features receiver_tensors receiver_tensors_alternatives")


def _named(tensors: Any, default_name: str, what: str) -> dict[Any, Any]:
    if tensors is None:
        raise ValueError(f"{what}s must be defined.")
    named = tensors if isinstance(tensors, dict) else {default_name: tensors}
    for key, tensor in named.items():
        if not isinstance(key, (str, int) if what == "feature" else str):
            raise ValueError(f"{what} keys must be strings: {key!r}.")
        if not isinstance(tensor, Tensor | SparseTensor):
            raise ValueError(f"{what} {key} must be a Tensor or SparseTensor, not {tensor!r}.")
    return named


def _inputs(tensors: Any, alternatives: Any) -> tuple[Any, Any]:
    if alternatives is not None:
        if not isinstance(alternatives, dict):
            raise ValueError(f"receiver_tensors_alternatives must be a dict: {alternatives!r}.")
        alternatives = {key: _named(group, "input", "receiver_tensor") for key, group in alternatives.items()}
    return _named(tensors, "input", "receiver_tensor"), alternatives


class ServingInputReceiver(_Receiver):
    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Self:
        features = _named(features, "feature", "feature")
        return super().__new__(cls, features, *_inputs(receiver_tensors, receiver_tensors_alternatives))


class TensorServingInputReceiver(_Receiver):
    """For a model function whose `features` is one tensor."""

    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Self:
        if not isinstance(features, Tensor | SparseTensor):
            raise ValueError(f"feature must be a Tensor or SparseTensor, not {features!r}.")
        return super().__new__(cls, features, *_inputs(receiver_tensors, receiver_tensors_alternatives))


def build_parsing_serving_input_receiver_fn(
    feature_spec: Any, default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    def serving_input_receiver_fn() -> ServingInputReceiver:
        examples = array.placeholder(dtypes.string, [default_batch_size], name="input_example_tensor")
        return ServingInputReceiver(parsing.parse_example(examples, feature_spec), {"examples": examples})

    return serving_input_receiver_fn


def build_raw_serving_input_receiver_fn(
    features: dict[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    def placeholder_like(tensor: Any) -> Any:
        shape = [default_batch_size, *tensor.shape.as_list()[1:]] if tensor.shape.ndims is not None else None
        name = tensor.op.name if hasattr(tensor, "op") else None  # An eager tensor has none.
        return array.placeholder(tensor.dtype, shape, name=name)

    def serving_input_receiver_fn() -> ServingInputReceiver:
        inputs = {key: placeholder_like(tensor) for key, tensor in features.items()}
        return ServingInputReceiver(inputs, dict(inputs))

    return serving_input_receiver_fn
