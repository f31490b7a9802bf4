"""`tf.compat.v1` is the root of api 1."""

from tfcompat.namespaces.table import alias

alias("compat.v1", "tf", api=1)
