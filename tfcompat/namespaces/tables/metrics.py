"""tf.metrics and tf.contrib.metrics."""

from tfcompat.namespaces.table import export

_OUTCOMES = "true_positives true_negatives false_positives false_negatives"
_AT_THRESHOLDS = " ".join(f"{name}_at_thresholds" for name in f"{_OUTCOMES} precision recall".split())
_MEANS = """accuracy mean mean_tensor mean_absolute_error mean_squared_error root_mean_squared_error
    mean_relative_error mean_cosine_distance"""
_CURVES = "auc sensitivity_at_specificity specificity_at_sensitivity"
_METRICS = {
    "means": f"{_MEANS} percentage_below",
    "outcomes": f"{_OUTCOMES} precision recall",
    "thresholds": f"{_AT_THRESHOLDS} {_CURVES}",
    "classes": "mean_iou mean_per_class_accuracy",
    "ranking": """precision_at_k precision_at_top_k recall_at_k recall_at_top_k average_precision_at_k
        sparse_precision_at_k=precision_at_k sparse_average_precision_at_k=average_precision_at_k""",
}
for _module, _names in _METRICS.items():
    export(f"models.metrics.{_module}", _names, to="metrics", api=1)
    export(f"models.metrics.{_module}", _names, to="python.ops.metrics python.ops.metrics_impl")
export("models.metrics.accumulators", "metric_variable", to="python.ops.metrics python.ops.metrics_impl")

# Private functions that tf-slim's metrics, and copies of them, call.
for _module, _names in {
    "accumulators": "_remove_squeezable_dimensions _aggregate_variable _safe_scalar_div",
    "classes": "_streaming_confusion_matrix",
    "thresholds": "_confusion_matrix_at_thresholds",
    "ranking": "_streaming_sparse_average_precision_at_top_k=average_precision_at_top_k",
}.items():
    export(f"models.metrics.{_module}", _names, to="python.ops.metrics_impl")

_STREAMING = f"""{_MEANS} {_OUTCOMES} {_AT_THRESHOLDS} {_CURVES} precision recall mean_iou percentage_less
    recall_at_k false_positive_rate false_positive_rate_at_thresholds false_negative_rate
    false_negative_rate_at_thresholds sparse_precision_at_k sparse_precision_at_top_k sparse_recall_at_k
    sparse_average_precision_at_k sparse_average_precision_at_top_k"""


def _contrib(module: str, names: str, home: str = "ops.metric_ops") -> None:
    export(module, names, to=f"contrib.metrics contrib.metrics.python.{home}", api=1)


_HERE = "toolkits.contrib.metrics"
_contrib(f"{_HERE}.streaming", " ".join(f"streaming_{name}" for name in _STREAMING.split()))
_contrib(f"{_HERE}.streaming", "aggregate_metrics aggregate_metric_map sparse_recall_at_top_k")
_contrib(
    f"{_HERE}.statistics",
    "count cohen_kappa streaming_concat streaming_covariance streaming_pearson_correlation",
)
_contrib(f"{_HERE}.statistics", "accuracy", "metrics.classification")
_contrib(
    f"{_HERE}.curves",
    "precision_at_recall recall_at_precision streaming_curve_points precision_recall_at_equal_thresholds",
)
_contrib(f"{_HERE}.curves", "f1_score", "metrics.classification")
_contrib(f"{_HERE}.curves", "auc_using_histogram", "ops.histogram_ops")
_contrib(f"{_HERE}.exact_auc", "streaming_dynamic_auc auc_with_confidence_intervals")
_contrib("builders.sets", "set_size set_union set_intersection set_difference", "ops.set_ops")
_contrib("builders.math", "confusion_matrix", "ops.confusion_matrix_ops")
