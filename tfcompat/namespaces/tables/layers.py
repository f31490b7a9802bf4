"""tf.layers."""

from tfcompat.namespaces.table import export


def _publish(module: str, names: str, home: str) -> None:
    export(f"models.layers.{module}", names, to="layers", api=1)
    export(f"models.layers.{module}", names, to=f"python.layers.layers python.layers.{home}")


_publish("base", "Layer", "base")
_publish("input_spec", "InputSpec", "base")
_publish("core", "Dense Dropout Flatten dense dropout flatten", "core")
export("models.layers.core", "FullyConnected=Dense fully_connected=dense", to="python.layers.core")
export("models.layers.base", "_add_elements_to_collection", to="python.layers.base")
export("models.layers.naming", "keras_style_scope set_keras_style", to="layers.experimental", api=1)
export("models.layers.naming", "keras_style_scope set_keras_style", to="python.layers.base")
export(
    "models.layers.utils",
    """convert_data_format normalize_tuple normalize_data_format normalize_padding conv_output_length
    conv_input_length deconv_output_length smart_cond constant_value""",
    to="python.layers.utils",
)
