"""tf.losses."""

from tfcompat.namespaces.table import export

_TOTALS = "add_loss get_losses get_regularization_loss get_regularization_losses get_total_loss"
_PUBLIC = {
    "functions": """absolute_difference cosine_distance hinge_loss huber_loss log_loss
        mean_pairwise_squared_error mean_squared_error sigmoid_cross_entropy softmax_cross_entropy
        sparse_softmax_cross_entropy""",
    "reduction": "Reduction compute_weighted_loss",
    "totals": _TOTALS,
}
for _module, _names in _PUBLIC.items():
    _home = "util" if _module == "totals" else "losses_impl"
    export(f"models.losses.{_module}", _names, to="losses", api=1)
    export(f"models.losses.{_module}", _names, to=f"python.ops.losses.losses python.ops.losses.{_home}")
export("models.losses.reduction", "_num_present _num_elements _safe_mean", to="python.ops.losses.losses_impl")
export(
    "models.losses.weights",
    "squeeze_or_expand_dimensions scale_losses_by_sample_weight",
    to="python.ops.losses.util",
)
export(
    "models.losses.weights", "assert_broadcastable broadcast_weights", to="python.ops.weights_broadcast_ops"
)
