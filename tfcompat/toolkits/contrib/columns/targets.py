"""Target columns, the forerunners of heads: they turn logits into a loss, predictions and metrics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, checks, control, math, nn
from tfcompat.framework import dtypes
from tfcompat.models.metrics import means
from tfcompat.models.metrics import thresholds as curves


class ProblemType:
    UNSPECIFIED, CLASSIFICATION, LINEAR_REGRESSION, LOGISTIC_REGRESSION = range(4)


class _TargetColumn:
    problem_type = ProblemType.LINEAR_REGRESSION

    def __init__(
        self, loss_fn: Callable[[Any, Any], Any], width: int, label_name: Any, weight_name: Any
    ) -> None:
        self._loss_fn, self.num_label_columns = loss_fn, width
        self.label_name, self.weight_column_name = label_name, weight_name

    def logits_to_predictions(self, logits: Any, proba: bool = False) -> Any:
        return array.squeeze(logits, [1]) if self.num_label_columns == 1 else logits

    def get_weight_tensor(self, features: Any) -> Any:
        if not self.weight_column_name:
            return None
        return array.reshape(math.cast(features[self.weight_column_name], dtypes.float32), [-1])

    def _weighted(self, logits: Any, target: Any, features: Any) -> tuple[Any, Any]:
        losses = self._loss_fn(logits, target[self.label_name] if isinstance(target, dict) else target)
        weights = self.get_weight_tensor(features)
        return losses if weights is None else array.reshape(losses, [-1]) * weights, weights

    def training_loss(self, logits: Any, target: Any, features: Any, name: str = "training_loss") -> Any:
        """Divides by the size of the batch, where `loss` divides by the total weight."""
        return math.reduce_mean(self._weighted(logits, target, features)[0], name=name)

    def loss(self, logits: Any, target: Any, features: Any) -> Any:
        losses, weights = self._weighted(logits, target, features)
        if weights is None:
            return math.reduce_mean(losses, name="loss")
        return math.div(math.reduce_sum(losses), math.reduce_sum(weights), name="loss")

    def _metrics(self, logits: Any, labels: Any, weights: Any, metrics: Any) -> dict[str, Any]:
        return _evaluated(metrics or {}, self.logits_to_predictions(logits), labels, weights)

    def get_eval_ops(self, features: Any, logits: Any, labels: Any, metrics: Any = None) -> dict[str, Any]:
        found = self._metrics(logits, labels, self.get_weight_tensor(features), metrics)
        return {"loss": means.mean(self.loss(logits, labels, features)), **found}


def _evaluated(metrics: dict[str, Any], predictions: Any, labels: Any, weights: Any) -> dict[str, Any]:
    extra = {} if weights is None else {"weights": weights}
    return {
        name: metric(predictions, math.cast(labels, predictions.dtype), **extra)
        for name, metric in metrics.items()
    }


def _accuracy(predictions: Any, labels: Any, weights: Any = None) -> Any:
    return means.accuracy(labels, predictions, weights)


def get_default_binary_metrics_for_eval(thresholds: Any) -> dict[str, Any]:
    """Each is a function of `(predictions, labels, weights=None)`."""

    def flat(function: Any) -> Any:
        def metric(predictions: Any, labels: Any, weights: Any = None) -> Any:
            return function(array.reshape(predictions, [-1]), array.reshape(labels, [-1]), weights)

        return metric

    def at(threshold: float) -> dict[str, Any]:
        def rate(function: Any) -> Any:
            return lambda p, y, w: function(y, p, [threshold], w)

        return {
            f"accuracy/threshold_{threshold:f}_mean": lambda p, y, w: _accuracy(
                math.cast(p >= threshold, y.dtype), y, w
            ),
            f"precision/positive_threshold_{threshold:f}_mean": rate(curves.precision_at_thresholds),
            f"recall/positive_threshold_{threshold:f}_mean": rate(curves.recall_at_thresholds),
        }

    found = {
        "labels/prediction_mean": lambda p, y, w: means.mean(p, w),
        "labels/actual_target_mean": lambda p, y, w: means.mean(y, w),
        "accuracy/baseline_target_mean": lambda p, y, w: means.mean(y, w),
        "auc": lambda p, y, w: curves.auc(y, p, w),
    }
    for threshold in thresholds:
        found |= at(threshold)
    return {name: flat(function) for name, function in found.items()}


class _MultiClassTargetColumn(_TargetColumn):
    problem_type = ProblemType.CLASSIFICATION

    def logits_to_predictions(self, logits: Any, proba: bool = False) -> Any:
        if self.num_label_columns == 1:
            logits = array.concat([array.zeros_like(logits), logits], 1)
        return nn.softmax(logits) if proba else math.argmax(logits, 1)

    def _metrics(self, logits: Any, labels: Any, weights: Any, metrics: Any) -> dict[str, Any]:
        found = {}
        if self.num_label_columns == 1:
            found = _evaluated(
                get_default_binary_metrics_for_eval([0.5]), math.sigmoid(logits), labels, weights
            )
        for key, metric in ({"accuracy": _accuracy} if metrics is None else metrics).items():
            name, kind, *rest = key if isinstance(key, tuple) else (key, "classes")
            if rest or kind not in ("classes", "probabilities"):
                raise ValueError(
                    f"A metric's key is a name, or a name and 'classes' or 'probabilities': {key}"
                )
            found |= _evaluated(
                {name: metric}, self.logits_to_predictions(logits, kind != "classes"), labels, weights
            )
        return found


class _BinarySvmTargetColumn(_MultiClassTargetColumn):
    def logits_to_predictions(self, logits: Any, proba: bool = False) -> Any:
        if proba:
            raise ValueError("logits to probabilities is not supported for _BinarySvmTargetColumn")
        return super().logits_to_predictions(logits)


def _column(target: Any) -> Any:
    return math.cast(array.expand_dims(target, 1) if target.shape.ndims == 1 else target, dtypes.float32)


def regression_target(
    label_name: str | None = None, weight_column_name: str | None = None, label_dimension: int = 1
) -> Any:
    def loss(logits: Any, target: Any) -> Any:
        logits.shape.assert_is_compatible_with(_column(target).shape)
        return math.squared_difference(logits, _column(target))

    return _TargetColumn(loss, label_dimension, label_name, weight_column_name)


def multi_class_target(
    n_classes: int, label_name: str | None = None, weight_column_name: str | None = None
) -> Any:
    def loss(logits: Any, target: Any) -> Any:
        if n_classes == 2:
            return nn.sigmoid_cross_entropy_with_logits(labels=_column(target), logits=logits)
        if not target.dtype.is_integer:
            raise ValueError(f"Target's dtype should be integer. Instead got {target.dtype}.")
        return nn.sparse_softmax_cross_entropy_with_logits(labels=array.reshape(target, [-1]), logits=logits)

    if n_classes < 2:
        raise ValueError("n_classes must be > 1 for classification.")
    return _MultiClassTargetColumn(loss, 1 if n_classes == 2 else n_classes, label_name, weight_column_name)


def binary_svm_target(label_name: str | None = None, weight_column_name: str | None = None) -> Any:
    def loss(logits: Any, target: Any) -> Any:
        is_column = checks.assert_less_equal(
            array.rank(target), 2, message="target's shape should be [batch_size, 1]"
        )
        signs = 2 * _column(array.reshape(control.with_dependencies([is_column], target), [-1, 1])) - 1
        return nn.relu(1 - signs * logits)

    return _BinarySvmTargetColumn(loss, 1, label_name, weight_column_name)
