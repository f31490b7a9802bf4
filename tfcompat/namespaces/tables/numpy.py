"""tf.experimental.numpy."""

from tfcompat.namespaces.table import export, export_all

_OURS, _HOME = "toolkits.numpy", "experimental.numpy"
for _module in ("arranging", "constants", "creating", "elementwise", "reducing"):
    export_all(f"{_OURS}.{_module}", to=_HOME, api=2)
export(f"{_OURS}.promotion", "asarray promote_types result_type", to=_HOME, api=2)
export(f"{_OURS}.behavior", "experimental_enable_numpy_behavior", to=_HOME, api=2)
export(
    f"{_OURS}.behavior",
    "enable_numpy_behavior=experimental_enable_numpy_behavior",
    to="python.ops.numpy_ops.np_config",
)
export_all(f"{_OURS}.random", to=f"{_HOME}.random", api=2)
