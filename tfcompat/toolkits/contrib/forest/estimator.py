"""A forest as a `tf.estimator.Estimator`."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, control, math, state, summary
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.locations import unsupported
from tfcompat.models.losses.reduction import Reduction
from tfcompat.toolkits.contrib.forest.graphs import RandomForestGraphs
from tfcompat.toolkits.contrib.forest.hooks import TensorForestLossHook, TensorForestRunOpAtEndHook
from tfcompat.toolkits.estimator import heads
from tfcompat.toolkits.estimator.estimator import Estimator
from tfcompat.toolkits.estimator.export_outputs import PredictOutput
from tfcompat.toolkits.estimator.spec import EstimatorSpec, ModeKeys
from tfcompat.training import global_step

KEYS_NAME = "keys"
TREE_PATHS_PREDICTION_KEY = "tree_paths"
VARIANCE_PREDICTION_KEY = "prediction_variance"
ALL_SERVING_KEY = "tensorforest_all"
EPSILON = 0.000001


def _head(params: Any, weight_column: Any) -> heads.Head:
    if params.regression:
        return heads.Regression(params.num_outputs, weight_column, Reduction.SUM_OVER_BATCH_SIZE)
    return heads.Classification(params.num_classes, weight_column, None, Reduction.SUM_OVER_BATCH_SIZE)


def _logits(params: Any, predictions: Any) -> Any:
    """With over two classes TensorFlow takes the shares of the votes for logits, and so must we."""
    predictions.set_shape([None, params.num_classes])
    if params.regression or params.num_classes != 2:
        return predictions
    share = predictions[:, 1:]
    return math.log(math.maximum(share / math.maximum(1.0 - share, EPSILON), EPSILON))


class CoreTensorForestEstimator(Estimator):
    """`version` is unused, as in TensorFlow, and so is `local_eval`, since there is only one process."""

    def __init__(
        self,
        params: Any,
        device_assigner: Any = None,
        model_dir: Any = None,
        feature_columns: Any = None,
        graph_builder_class: Any = RandomForestGraphs,
        config: Any = None,
        weight_column: str | None = None,
        keys_column: str | None = None,
        feature_engineering_fn: Any = None,
        early_stopping_rounds: int = 100,
        early_stopping_loss_threshold: float = 0.001,
        num_trainers: int = 1,
        trainer_id: int = 0,
        report_feature_importances: bool = False,
        local_eval: bool = False,
        version: Any = None,
        head: Any = None,
        include_all_in_serving: bool = False,
    ) -> None:
        for name, given in {"head": head, "feature_columns": feature_columns}.items():
            if given:
                raise unsupported(f"`{name}` in a forest's estimator; the input_fn can give the features")
        params.fill()

        def model_fn(features: Any, labels: Any, mode: str) -> EstimatorSpec:
            if feature_engineering_fn:
                features, labels = feature_engineering_fn(features, labels)
            features = features if isinstance(features, dict) else {"features": features}
            inputs = {name: x for name, x in features.items() if name not in (weight_column, keys_column)}
            forest = graph_builder_class(params, device_assigner=device_assigner)
            predictions, paths, variance = forest.inference_graph(inputs)
            summary.scalar("average_tree_size", forest.average_size())

            def grow(loss: Any) -> Any:
                weights = math.cast(features[weight_column], dtypes.float32) if weight_column else None
                with scopes.control_dependencies([loss]):  # It is the loss before the step.
                    step = forest.training_graph(
                        inputs, labels, num_trainers, trainer_id, input_weights=weights
                    )
                with scopes.control_dependencies([step]):
                    return control.group(state.assign_add(global_step.get_global_step(), 1))

            spec = _head(params, weight_column).spec(
                features, labels, mode, _logits(params, predictions), grow
            )
            if mode == ModeKeys.TRAIN:
                hooks: list[Any] = []
                if early_stopping_rounds:
                    limits = early_stopping_rounds, early_stopping_loss_threshold
                    hooks.append(TensorForestLossHook(*limits, spec.loss))
                if report_feature_importances:
                    hooks.append(
                        TensorForestRunOpAtEndHook({"feature_importances": forest.feature_importances()})
                    )
                return spec._replace(training_hooks=hooks)
            found = spec.predictions | {VARIANCE_PREDICTION_KEY: variance}
            if keys_column in features:
                found[keys_column] = array.identity(features[keys_column])
            if params.inference_tree_paths:
                found[TREE_PATHS_PREDICTION_KEY] = paths
            if include_all_in_serving and mode == ModeKeys.PREDICT:
                spec = spec._replace(
                    export_outputs=spec.export_outputs | {ALL_SERVING_KEY: PredictOutput(found)}
                )
            return spec._replace(predictions=found)

        super().__init__(model_fn, model_dir, config)
