"""`tf.compat.v1` and `tf.compat.v2` are the roots of the two apis, from either."""

from tfcompat.namespaces.table import alias, export

alias("compat.v1 python.ops.standard_ops", "tf", target_api=1)
alias("compat.v2", "tf", target_api=2)
export(
    "toolkits.platform.tf2", "enable_v2_behavior disable_v2_behavior", to="tf python.compat.v2_compat", api=1
)
export("toolkits.platform.tf2", "enable_v2_behavior", to="tf", api=2)
export(
    "toolkits.platform.tf2",
    "enable_control_flow_v2 disable_control_flow_v2 control_flow_v2_enabled",
    to="tf python.ops.control_flow_v2_toggles",
    api=1,
)
