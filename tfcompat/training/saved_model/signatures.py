"""SignatureDefs: which tensors of a MetaGraph are its inputs and outputs."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import dtypes, errors, protos
from tfcompat.framework.tensor import Tensor
from tfcompat.training.saved_model import signature_constants as keys
from tfcompat.training.saved_model import utils

_STRING, _FLOAT = dtypes.string.as_datatype_enum, dtypes.float32.as_datatype_enum


def build_signature_def(inputs: Any = None, outputs: Any = None, method_name: str | None = None) -> Any:
    return protos.SignatureDef(
        inputs=dict(inputs or {}), outputs=dict(outputs or {}), method_name=method_name
    )


def _infos(tensors: Any) -> dict[str, Any]:
    return {key: utils.build_tensor_info(tensor) for key, tensor in tensors.items() if tensor is not None}


def _check_examples(kind: str, examples: Any) -> None:
    if not isinstance(examples, Tensor) or examples.dtype is not dtypes.string:
        raise ValueError(f"{kind} examples must be a string Tensor, got {examples!r}.")


def regression_signature_def(examples: Any, predictions: Any) -> Any:
    _check_examples("Regression", examples)
    if predictions is None or predictions.dtype is not dtypes.float32:
        raise ValueError(f"Regression output must be a float Tensor, got {predictions!r}.")
    inputs, outputs = {keys.REGRESS_INPUTS: examples}, {keys.REGRESS_OUTPUTS: predictions}
    return build_signature_def(_infos(inputs), _infos(outputs), keys.REGRESS_METHOD_NAME)


def classification_signature_def(examples: Any, classes: Any, scores: Any) -> Any:
    _check_examples("Classification", examples)
    if classes is None and scores is None:
        raise ValueError("Classification classes and scores cannot both be None.")
    if classes is not None and classes.dtype is not dtypes.string:
        raise ValueError("Classification classes must be a string Tensor.")
    if scores is not None and scores.dtype is not dtypes.float32:
        raise ValueError("Classification scores must be a float Tensor.")
    outputs = {keys.CLASSIFY_OUTPUT_CLASSES: classes, keys.CLASSIFY_OUTPUT_SCORES: scores}
    return build_signature_def(
        _infos({keys.CLASSIFY_INPUTS: examples}), _infos(outputs), keys.CLASSIFY_METHOD_NAME
    )


def predict_signature_def(inputs: Any, outputs: Any) -> Any:
    for side, tensors in {"inputs": inputs, "outputs": outputs}.items():
        if not tensors:
            raise ValueError(f"Prediction {side} cannot be None or empty.")
    return build_signature_def(_infos(inputs), _infos(outputs), keys.PREDICT_METHOD_NAME)


def _supervised(method_name: str, inputs: Any, *outputs: Any) -> Any:
    if not inputs:
        raise ValueError(f"{method_name} inputs cannot be None or empty.")
    merged = {key: tensor for group in outputs for key, tensor in (group or {}).items()}
    return build_signature_def(_infos(inputs), _infos(merged), method_name)


def supervised_train_signature_def(
    inputs: Any, loss: Any, predictions: Any = None, metrics: Any = None
) -> Any:
    return _supervised(keys.SUPERVISED_TRAIN_METHOD_NAME, inputs, loss, predictions, metrics)


def supervised_eval_signature_def(
    inputs: Any, loss: Any, predictions: Any = None, metrics: Any = None
) -> Any:
    return _supervised(keys.SUPERVISED_EVAL_METHOD_NAME, inputs, loss, predictions, metrics)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether TensorFlow Serving has a method for it."""
    if signature_def is None:
        return False
    inputs, outputs = (
        {(key, info.dtype) for key, info in side.items()}
        for side in (signature_def.inputs, signature_def.outputs)
    )
    if signature_def.method_name == keys.PREDICT_METHOD_NAME:
        return bool(inputs and outputs)
    allowed = {
        keys.REGRESS_METHOD_NAME: {(keys.REGRESS_OUTPUTS, _FLOAT)},
        keys.CLASSIFY_METHOD_NAME: {
            (keys.CLASSIFY_OUTPUT_CLASSES, _STRING),
            (keys.CLASSIFY_OUTPUT_SCORES, _FLOAT),
        },
    }.get(signature_def.method_name, set())
    return inputs == {(keys.CLASSIFY_INPUTS, _STRING)} and bool(outputs) and outputs <= allowed


def op_signature_def(op: Any, key: str) -> Any:
    return build_signature_def(outputs={key: utils.build_tensor_info_from_op(op)})


def load_op_from_signature_def(signature_def: Any, key: str, import_scope: str | None = None) -> Any:
    try:
        return utils.get_element_from_tensor_info(
            signature_def.outputs.get(key, protos.TensorInfo()), import_scope=import_scope
        )
    except KeyError:
        raise errors.NotFoundError(
            None, None, f"The op of the signature {key} is not in the graph."
        ) from None
