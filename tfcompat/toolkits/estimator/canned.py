"""The Linear, DNN, DNNLinearCombined and Baseline classifiers and regressors."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import nn
from tfcompat.models.losses.reduction import Reduction
from tfcompat.toolkits.estimator import canned_models as models
from tfcompat.toolkits.estimator.estimator import Estimator
from tfcompat.toolkits.estimator.heads import Classification, Regression


class LinearClassifier(Estimator):
    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        sparse_combiner: str = "sum",
    ) -> None:
        head = Classification(n_classes, weight_column, label_vocabulary, loss_reduction)
        model = models.Linear(tuple(feature_columns), sparse_combiner, partitioner)
        super().__init__(models.single(head, model, optimizer), model_dir, config, None, warm_start_from)


class LinearRegressor(Estimator):
    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        sparse_combiner: str = "sum",
    ) -> None:
        head = Regression(label_dimension, weight_column, loss_reduction)
        model = models.Linear(tuple(feature_columns), sparse_combiner, partitioner)
        super().__init__(models.single(head, model, optimizer), model_dir, config, None, warm_start_from)


class DNNClassifier(Estimator):
    def __init__(
        self,
        hidden_units: Any,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = nn.relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
    ) -> None:
        head = Classification(n_classes, weight_column, label_vocabulary, loss_reduction)
        model = models.Network(
            tuple(feature_columns), hidden_units, activation_fn, dropout, batch_norm, input_layer_partitioner
        )
        super().__init__(models.single(head, model, optimizer), model_dir, config, None, warm_start_from)


class DNNRegressor(Estimator):
    def __init__(
        self,
        hidden_units: Any,
        feature_columns: Any,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = nn.relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
    ) -> None:
        head = Regression(label_dimension, weight_column, loss_reduction)
        model = models.Network(
            tuple(feature_columns), hidden_units, activation_fn, dropout, batch_norm, input_layer_partitioner
        )
        super().__init__(models.single(head, model, optimizer), model_dir, config, None, warm_start_from)


class DNNLinearCombinedClassifier(Estimator):
    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = nn.relu,
        dnn_dropout: float | None = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        head = Classification(n_classes, weight_column, label_vocabulary, loss_reduction)
        linear = models.Linear(
            tuple(linear_feature_columns or ()), linear_sparse_combiner, input_layer_partitioner
        )
        layers = dnn_hidden_units, dnn_activation_fn, dnn_dropout, batch_norm, input_layer_partitioner
        network = models.Network(tuple(dnn_feature_columns or ()), *layers)
        model_fn = models.combined(head, linear, linear_optimizer, network, dnn_optimizer)
        super().__init__(model_fn, model_dir, config, None, warm_start_from)


class DNNLinearCombinedRegressor(Estimator):
    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = nn.relu,
        dnn_dropout: float | None = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        head = Regression(label_dimension, weight_column, loss_reduction)
        linear = models.Linear(
            tuple(linear_feature_columns or ()), linear_sparse_combiner, input_layer_partitioner
        )
        layers = dnn_hidden_units, dnn_activation_fn, dnn_dropout, batch_norm, input_layer_partitioner
        network = models.Network(tuple(dnn_feature_columns or ()), *layers)
        model_fn = models.combined(head, linear, linear_optimizer, network, dnn_optimizer)
        super().__init__(model_fn, model_dir, config, None, warm_start_from)


class BaselineClassifier(Estimator):
    def __init__(
        self,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        loss_reduction: str = Reduction.SUM,
    ) -> None:
        head = Classification(n_classes, weight_column, label_vocabulary, loss_reduction)
        super().__init__(models.baseline(head, optimizer), model_dir, config)


class BaselineRegressor(Estimator):
    def __init__(
        self,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        loss_reduction: str = Reduction.SUM,
    ) -> None:
        head = Regression(label_dimension, weight_column, loss_reduction)
        super().__init__(models.baseline(head, optimizer), model_dir, config)
