"""Flags, logging and the utilities of `tensorflow.python.util`."""

from tfcompat.namespaces.table import alias, export, export_all

export_all("toolkits.platform.flags", to="flags python.platform.flags", api=1)
export("toolkits.platform.app", "run", to="app python.platform.app", api=1)
alias("app.flags", "flags", api=1)
alias("python.platform.app.flags", "python.platform.flags")

export_all("toolkits.platform.tf_logging", to="logging python.platform.tf_logging", api=1)
export("toolkits.platform.tf_logging", "get_logger", to="tf")
export_all("toolkits.platform.resource_loader", to="resource_loader python.platform.resource_loader", api=1)
export_all("toolkits.platform.tf2", to="python.tf2")

# The module itself, because programs set its `_PRINT_DEPRECATION_WARNINGS`.
export("toolkits.platform", "deprecation", to="python.util")
export(
    "toolkits.platform.tf_decorator",
    "TFDecorator make_decorator rewrap unwrap",
    to="python.util.tf_decorator",
)
export("toolkits.platform.tf_decorator", "contextmanager", to="python.util.tf_contextlib")
export("toolkits.platform.tf_decorator", "should_use_result", to="python.util.tf_should_use")
export_all("toolkits.platform.tf_inspect", to="python.util.tf_inspect")
export(
    "toolkits.platform.tf_inspect",
    "fn_args get_func_code get_func_name has_kwargs",
    to="python.util.function_utils",
)
export(
    "toolkits.platform.module_tools",
    "api_export estimator_export keras_export kwarg_only tf_export",
    to="python.util.tf_export",
)
export(
    "toolkits.platform.module_tools",
    "make_all remove_undocumented reveal_undocumented",
    to="python.util.all_util",
)
export("toolkits.platform.module_tools", "LazyLoader", to="python.util.lazy_loader")
export("toolkits.platform.module_tools", "classproperty", to="python.util.decorator_utils")
