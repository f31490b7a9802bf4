"""`tf.keras`, and the modules of it that TensorFlow 2 also has at its root, or under `python.keras`."""

from tfcompat.namespaces.table import export, external

external("toolkits.keras.loading", "keras=")
external("toolkits.keras.loading", "initializers losses metrics optimizers", api=2)

for _path, _names in {
    "": """activations applications backend callbacks constraints datasets initializers layers losses metrics
        models optimizers preprocessing regularizers utils Input Model Sequential""",
    ".engine": "Input Model Layer=layers.Layer InputLayer=layers.InputLayer InputSpec=layers.InputSpec",
    ".engine.base_layer": "Layer=layers.Layer InputSpec=layers.InputSpec",
    ".engine.input_layer": "Input InputLayer=layers.InputLayer",
    ".engine.sequential": "Sequential",
    ".engine.training": "Model",
}.items():
    external("toolkits.keras.loading", _names, to=f"python.keras{_path}")

# tf-slim takes it from here for its subclasses of `tf.layers.Layer`, which need no Keras.
export(
    "models.layers.input_spec", "InputSpec assert_input_compatibility", to="python.keras.engine.input_spec"
)
