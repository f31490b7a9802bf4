"""Heads turn a canned model's logits into its predictions, loss and metrics."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, checks, control, lookup, math, nn, strings, summary
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.models.losses.reduction import Reduction, compute_weighted_loss
from tfcompat.models.metrics import means, outcomes, thresholds
from tfcompat.toolkits.estimator.export_outputs import ClassificationOutput, PredictOutput, RegressionOutput
from tfcompat.toolkits.estimator.spec import EstimatorSpec, ModeKeys
from tfcompat.toolkits.feature_columns.base import Features
from tfcompat.toolkits.feature_columns.numeric import NumericColumn, numeric_column


def _checked(value: Any, condition: Any, message: str, shown: Any) -> Any:
    with scopes.control_dependencies([checks.Assert(math.reduce_all(condition), [message, shown])]):
        return array.identity(value)


def _as_matrix(labels: Any, logits: Any, width: int) -> Any:
    if labels is None:
        raise ValueError("You must provide a labels Tensor. Check that input_fn returns (features, labels).")
    if isinstance(labels, SparseTensor):
        raise ValueError("SparseTensor labels are not supported.")
    labels = Features({"labels": convert_to_tensor(labels)}).get("labels")
    message = f"Mismatched label shape. Expected [batch_size, {width}], but received"
    if not labels.shape.is_compatible_with([None, width]):
        raise ValueError(f"{message} {labels.shape}.")
    fits = math.equal(array.shape(labels), [array.shape(logits)[0], width])
    return array.reshape(_checked(labels, fits, message, array.shape(labels)), [-1, width])


class Head(abc.ABC):
    def __init__(self, logits_dimension: int, weight_column: Any, loss_reduction: str) -> None:
        if loss_reduction not in Reduction.all() or loss_reduction == Reduction.NONE:
            raise ValueError(f"Invalid loss_reduction: {loss_reduction}")
        if not isinstance(weight_column, str | NumericColumn | None):
            raise TypeError(f"Weight column must be either a string or a numeric column: {weight_column!r}.")
        self.logits_dimension, self._reduction = logits_dimension, loss_reduction
        self._weight_column = (
            numeric_column(weight_column) if isinstance(weight_column, str) else weight_column
        )

    @abc.abstractmethod
    def predictions(self, logits: Any) -> dict[str, Any]: ...

    @abc.abstractmethod
    def served(self, predictions: dict[str, Any]) -> dict[str, Any]:
        """The first is the default signature."""

    @abc.abstractmethod
    def labels_and_losses(self, labels: Any, logits: Any) -> tuple[Any, Any]: ...

    @abc.abstractmethod
    def metrics(self, labels: Any, predictions: dict[str, Any], weights: Any) -> dict[str, Any]: ...

    def spec(self, features: Any, labels: Any, mode: str, logits: Any, minimize: Callable[[Any], Any]) -> Any:
        with scopes.name_scope("head"):
            with scopes.name_scope("predictions"):
                predictions = self.predictions(logits)
            if mode == ModeKeys.PREDICT:
                served = self.served(predictions)
                more = {"serving_default": next(iter(served.values())), "predict": PredictOutput(predictions)}
                return EstimatorSpec(mode, predictions, export_outputs=served | more)
            weights = Features(features).get(self._weight_column) if self._weight_column else constant(1.0)
            labels, losses = self.labels_and_losses(labels, logits)
            loss = compute_weighted_loss(losses, weights, reduction=self._reduction)
            if mode == ModeKeys.EVAL:
                metrics = self.metrics(labels, predictions, weights) | {
                    "average_loss": means.mean(losses, weights)
                }
                return EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)
            train = control.group(minimize(loss), *scopes.get_collection(GraphKeys.UPDATE_OPS))
        with scopes.name_scope(""):
            summary.scalar("loss", loss)
            if self._reduction == Reduction.SUM:
                summary.scalar("average_loss", loss / math.reduce_sum(weights * array.ones_like(losses)))
        return EstimatorSpec(mode, predictions, loss, train)


class Regression(Head):
    def __init__(self, label_dimension: int, weight_column: Any, loss_reduction: str) -> None:
        if label_dimension < 1:
            raise ValueError(f"Invalid label_dimension {label_dimension}.")
        super().__init__(label_dimension, weight_column, loss_reduction)

    def predictions(self, logits: Any) -> dict[str, Any]:
        return {"predictions": logits}

    def served(self, predictions: dict[str, Any]) -> dict[str, Any]:
        return {"regression": RegressionOutput(predictions["predictions"])}

    def labels_and_losses(self, labels: Any, logits: Any) -> tuple[Any, Any]:
        labels = math.cast(_as_matrix(labels, logits, self.logits_dimension), dtypes.float32)
        return labels, math.squared_difference(labels, logits)

    def metrics(self, labels: Any, predictions: dict[str, Any], weights: Any) -> dict[str, Any]:
        guess = predictions["predictions"]
        return {"label/mean": means.mean(labels, weights), "prediction/mean": means.mean(guess, weights)}


class Classification(Head):
    """With two classes there is one logit, that of the second."""

    def __init__(
        self, n_classes: int, weight_column: Any, label_vocabulary: Any, loss_reduction: str
    ) -> None:
        if n_classes is None or n_classes < 2:
            raise ValueError(f"n_classes must be at least 2, not {n_classes}.")
        if not isinstance(label_vocabulary, list | tuple | None):
            raise ValueError(f"label_vocabulary should be a list or a tuple. Given: {label_vocabulary!r}")
        super().__init__(1 if n_classes == 2 else n_classes, weight_column, loss_reduction)
        self._count, self._vocabulary, self._is_binary = n_classes, label_vocabulary, n_classes == 2

    def predictions(self, logits: Any) -> dict[str, Any]:
        found, scores = {"logits": logits}, logits
        if self._is_binary:
            found["logistic"] = math.sigmoid(logits, name="logistic")
            scores = array.concat([array.zeros_like(logits), logits], 1, name="two_class_logits")
        ids, every = array.expand_dims(math.argmax(scores, 1), 1), math.range(self._count)
        names: Any = constant(self._vocabulary) if self._vocabulary else strings.as_string(every)
        copies = [array.shape(logits)[0], 1]
        return found | {
            "probabilities": nn.softmax(scores, name="probabilities"),
            "class_ids": ids,
            "classes": array.gather(names, ids),
            "all_class_ids": array.tile(every[None], copies),
            "all_classes": array.tile(names[None], copies),
        }

    def served(self, predictions: dict[str, Any]) -> dict[str, Any]:
        regression = {"regression": RegressionOutput(predictions["logistic"])} if self._is_binary else {}
        classification = ClassificationOutput(predictions["probabilities"], predictions["all_classes"])
        return {"classification": classification, **regression}

    def labels_and_losses(self, labels: Any, logits: Any) -> tuple[Any, Any]:
        labels = _as_matrix(labels, logits, 1)
        if bool(self._vocabulary) != (labels.dtype == dtypes.string):
            raise ValueError(
                f"Labels are strings if and only if there is a label_vocabulary; got {labels.dtype}."
            )
        if self._vocabulary:
            labels = lookup.index_table_from_tensor(list(self._vocabulary), name="class_id_lookup").lookup(
                labels
            )
        elif not (self._is_binary or labels.dtype.is_integer):
            raise ValueError(f"Labels dtype should be integer. Instead got {labels.dtype}.")
        labels = math.cast(labels, dtypes.float32 if self._is_binary else dtypes.int64)
        inside = math.logical_and(labels >= 0, labels <= self._count - 1)
        labels = _checked(labels, inside, "Labels must be >= 0 and <= n_classes - 1, but are", labels)
        if self._is_binary:
            return labels, nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)
        return labels, nn.sparse_softmax_cross_entropy_with_logits(labels=labels[:, 0], logits=logits)[
            :, None
        ]

    def metrics(self, labels: Any, predictions: dict[str, Any], weights: Any) -> dict[str, Any]:
        ids = predictions["class_ids"]
        found = {"accuracy": means.accuracy(labels, ids, weights)}
        if not self._is_binary:
            return found
        logistic, label_mean = predictions["logistic"], means.mean(labels, weights)
        return found | {
            "label/mean": label_mean,
            "prediction/mean": means.mean(logistic, weights),
            "accuracy_baseline": tuple(math.maximum(share, 1.0 - share) for share in label_mean),
            "precision": outcomes.precision(labels, ids, weights),
            "recall": outcomes.recall(labels, ids, weights),
            "auc": thresholds.auc(labels, logistic, weights),
            "auc_precision_recall": thresholds.auc(labels, logistic, weights, curve="PR"),
        }
