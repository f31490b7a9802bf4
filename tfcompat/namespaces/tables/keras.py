"""`tf.keras`, and the modules of it that TensorFlow 2 also has at its root, or under `python.keras`."""

from tfcompat.namespaces.table import export, external

external("toolkits.keras.loading", "keras=")
external("toolkits.keras.loading", "initializers losses metrics optimizers", api=2)

for _path, _names in {
    "": """activations applications backend callbacks constraints datasets initializers losses metrics
        models optimizers preprocessing regularizers Input Model Sequential""",
    ".engine": "Input Model Layer=layers.Layer InputLayer=layers.InputLayer InputSpec=layers.InputSpec",
    ".engine.base_layer": "Layer=layers.Layer InputSpec=layers.InputSpec",
    ".engine.input_layer": "Input InputLayer=layers.InputLayer",
    ".engine.network": "Network=Model",
    ".engine.sequential": "Sequential",
    ".engine.training": "Model",
}.items():
    external("toolkits.keras.loading", _names, to=f"python.keras{_path}")

# TensorFlow kept these public modules in several files, which programs import by name.
for _public, _parent, _files in [
    (
        "layers",
        "layers",
        """advanced_activations convolutional convolutional_recurrent core dense_attention embeddings
        local merge noise normalization pooling recurrent wrappers""",
    ),
    ("utils", "utils", "data_utils generic_utils layer_utils np_utils vis_utils"),
    ("optimizers", "optimizer_v2", "adadelta adagrad adam adamax ftrl gradient_descent nadam rmsprop"),
]:
    for _path in [_parent, *[f"{_parent}.{file}" for file in _files.split()]]:
        external("toolkits.keras.loading", f"*={_public}", to=f"python.keras.{_path}")

# tf-slim takes it from here for its subclasses of `tf.layers.Layer`, which need no Keras.
export(
    "models.layers.input_spec", "InputSpec assert_input_compatibility", to="python.keras.engine.input_spec"
)
