"""The hooks by which other kinds of tensor go through the public functions."""

from tfcompat.namespaces.table import export

export(
    "framework.dispatch",
    "GlobalOpDispatcher OpDispatcher add_dispatch_list add_dispatch_support dispatch",
    to="python.util.dispatch",
)
