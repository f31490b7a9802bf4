"""The outputs that an exported model serves, each of which becomes a signature."""

from __future__ import annotations

import abc
from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.tensor import Tensor
from tfcompat.training.saved_model import signatures


class ExportOutput(abc.ABC):
    @abc.abstractmethod
    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        """Raises ValueError if these inputs cannot serve this kind of output."""


def _is_float(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype.is_floating


def _only_input(kind: str, receiver_tensors: dict[str, Any]) -> Any:
    inputs = list(receiver_tensors.values())
    if len(inputs) != 1 or inputs[0].dtype != dtypes.string:
        raise ValueError(f"{kind} input must be a single string Tensor; got {receiver_tensors}")
    return inputs[0]


class ClassificationOutput(ExportOutput):
    def __init__(self, scores: Any = None, classes: Any = None) -> None:
        if scores is not None and not _is_float(scores):
            raise ValueError(f"Classification scores must be a float32 Tensor; got {scores!r}")
        if classes is not None and not (isinstance(classes, Tensor) and classes.dtype == dtypes.string):
            raise ValueError(f"Classification classes must be a string Tensor; got {classes!r}")
        if scores is None and classes is None:
            raise ValueError("At least one of scores and classes must be set.")
        self.scores, self.classes = scores, classes

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        examples = _only_input("Classification", receiver_tensors)
        return signatures.classification_signature_def(examples, self.classes, self.scores)


class RegressionOutput(ExportOutput):
    def __init__(self, value: Any) -> None:
        if not _is_float(value):
            raise ValueError(f"Regression output value must be a float32 Tensor; got {value!r}")
        self.value = value

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        return signatures.regression_signature_def(_only_input("Regression", receiver_tensors), self.value)


class PredictOutput(ExportOutput):
    def __init__(self, outputs: Any) -> None:
        self.outputs = {}
        for key, value in (outputs if isinstance(outputs, dict) else {"output": outputs}).items():
            name = "/".join(key) if isinstance(key, tuple) else key
            if not isinstance(name, str):
                raise ValueError(f"Prediction output key must be a string; got {key!r}.")
            if not isinstance(value, Tensor):
                raise ValueError(f"Prediction output value must be a Tensor; got {value!r}.")
            self.outputs[name] = value

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        return signatures.predict_signature_def(receiver_tensors, self.outputs)
