"""What a model function returns."""

from __future__ import annotations

import collections
from typing import Any, Self

from tfcompat.builders import array, state
from tfcompat.framework import nest
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.operation import Operation
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import TensorLike
from tfcompat.toolkits.estimator.export_outputs import ExportOutput, PredictOutput
from tfcompat.training.monitoring.protocol import SessionRunHook
from tfcompat.training.monitoring.scaffold import Scaffold
from tfcompat.training.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY

LOSS_METRIC_KEY = "loss"
AVERAGE_LOSS_METRIC_KEY = "average_loss"


class ModeKeys:
    TRAIN = "train"
    EVAL = "eval"
    PREDICT = "infer"


_REQUIRED = {
    ModeKeys.TRAIN: ("train_op", "loss"),
    ModeKeys.EVAL: ("loss",),
    ModeKeys.PREDICT: ("predictions",),
}


def checked_hooks(hooks: Any) -> tuple[Any, ...]:
    hooks = tuple(hooks or ())
    for hook in hooks:
        if not isinstance(hook, SessionRunHook):
            raise TypeError(f"All hooks must be SessionRunHook instances, given: {hook!r}")
    return hooks


def _check_element(value: Any, what: str, *other_kinds: type) -> None:
    kinds: Any = TensorLike, state.VariableV2, *other_kinds
    if not isinstance(value, kinds):
        raise TypeError(
            f"{what} must be {'Operation or ' * (Operation in other_kinds)}Tensor, given: {value!r}"
        )
    if value.graph is not get_default_graph():
        raise ValueError(
            f"{what} must be from the default graph. An Estimator makes a new graph for each call, so"
            " build every tensor inside model_fn or input_fn."
        )


def _scalar(loss: Any) -> Any:
    _check_element(loss, "loss")
    if loss.shape.num_elements() not in (None, 1):
        raise ValueError(f"Loss must be scalar, given: {loss}")
    return loss if loss.shape.is_compatible_with([]) else array.reshape(loss, [])


def _check_metrics(metrics: Any) -> None:
    if not isinstance(metrics, dict):
        raise TypeError(f"eval_metric_ops must be a dict, given: {metrics!r}")
    for key, pair in metrics.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError(
                f"eval_metric_ops[{key}] must be a (metric_value, update_op) tuple, given: {pair!r}"
            )
        for part in nest.flatten(pair):
            _check_element(part, f"eval_metric_ops[{key}]", Operation)


def _with_default_output(outputs: Any, predictions: Any) -> dict[str, ExportOutput]:
    if outputs is None:
        return {DEFAULT_SERVING_SIGNATURE_DEF_KEY: PredictOutput(predictions)}
    if not isinstance(outputs, dict) or not all(isinstance(x, ExportOutput) for x in outputs.values()):
        raise TypeError(f"export_outputs must be a dict of ExportOutput objects, given: {outputs!r}")
    if len(outputs) == 1:
        return {DEFAULT_SERVING_SIGNATURE_DEF_KEY: next(iter(outputs.values())), **outputs}
    if outputs and DEFAULT_SERVING_SIGNATURE_DEF_KEY not in outputs:
        raise ValueError(
            f"Of several export_outputs, one must have the key {DEFAULT_SERVING_SIGNATURE_DEF_KEY!r}."
        )
    return outputs


class EstimatorSpec(
    collections.namedtuple(
        "EstimatorSpec",
        "mode predictions loss train_op eval_metric_ops export_outputs training_chief_hooks training_hooks"
        " scaffold evaluation_hooks prediction_hooks",
    )
):
    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: Any = None,
        train_op: Any = None,
        eval_metric_ops: Any = None,
        export_outputs: Any = None,
        training_chief_hooks: Any = None,
        training_hooks: Any = None,
        scaffold: Any = None,
        evaluation_hooks: Any = None,
        prediction_hooks: Any = None,
    ) -> Self:
        given = {"train_op": train_op, "loss": loss, "predictions": predictions}
        for name in _REQUIRED.get(mode, ()):
            if given[name] is None:
                raise ValueError(f"Missing {name}.")
        if train_op is not None:
            _check_element(train_op, "train_op", Operation)
        predictions = {} if predictions is None else predictions
        for key, value in (predictions if isinstance(predictions, dict) else {"": predictions}).items():
            _check_element(value, f"predictions[{key}]" if key else "predictions", SparseTensor)
        metrics = {} if eval_metric_ops is None else eval_metric_ops
        _check_metrics(metrics)
        if not isinstance(scaffold, Scaffold | None):
            raise TypeError(f"scaffold must be tf.train.Scaffold. Given: {scaffold!r}")
        return super().__new__(
            cls,
            mode,
            predictions,
            None if loss is None else _scalar(loss),
            train_op,
            metrics,
            _with_default_output(export_outputs, predictions) if mode == ModeKeys.PREDICT else export_outputs,
            checked_hooks(training_chief_hooks),
            checked_hooks(training_hooks),
            scaffold or Scaffold(),
            checked_hooks(evaluation_hooks),
            checked_hooks(prediction_hooks),
        )

    def _replace(self, **kwds: Any) -> EstimatorSpec:  # type: ignore[override]
        if kwds.get("mode", self.mode) != self.mode:
            raise ValueError("mode of EstimatorSpec cannot be changed.")
        return EstimatorSpec(**(self._asdict() | kwds))
