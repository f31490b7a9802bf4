"""`tf.keras`, and the modules of it that TensorFlow 2 also has at its root."""

from tfcompat.namespaces.table import external

external("toolkits.keras.loading", "keras=")
external("toolkits.keras.loading", "initializers losses metrics optimizers", api=2)
