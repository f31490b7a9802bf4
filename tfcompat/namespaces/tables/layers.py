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
_publish("convolutions", "Conv1D Conv2D Conv3D conv1d conv2d conv3d", "convolutional")
_publish("transposed", "Conv2DTranspose Conv3DTranspose conv2d_transpose conv3d_transpose", "convolutional")
_publish("separable", "SeparableConv1D SeparableConv2D separable_conv1d separable_conv2d", "convolutional")
_publish("normalization", "BatchNormalization batch_normalization", "normalization")
_publish(
    "pooling",
    """MaxPooling1D MaxPooling2D MaxPooling3D AveragePooling1D AveragePooling2D AveragePooling3D
    max_pooling1d max_pooling2d max_pooling3d average_pooling1d average_pooling2d average_pooling3d""",
    "pooling",
)

# Older spellings, which only the home modules keep.
export(
    "models.layers.convolutions",
    """Convolution1D=Conv1D Convolution2D=Conv2D Convolution3D=Conv3D
    convolution1d=conv1d convolution2d=conv2d convolution3d=conv3d""",
    to="python.layers.convolutional",
)
export(
    "models.layers.transposed",
    """Convolution2DTranspose=Conv2DTranspose Deconvolution2D=Conv2DTranspose Deconv2D=Conv2DTranspose
    Convolution3DTranspose=Conv3DTranspose Deconvolution3D=Conv3DTranspose Deconv3D=Conv3DTranspose
    convolution2d_transpose=conv2d_transpose deconvolution2d=conv2d_transpose deconv2d=conv2d_transpose
    convolution3d_transpose=conv3d_transpose deconvolution3d=conv3d_transpose deconv3d=conv3d_transpose""",
    to="python.layers.convolutional",
)
export(
    "models.layers.separable",
    "SeparableConvolution2D=SeparableConv2D separable_convolution2d=separable_conv2d",
    to="python.layers.convolutional",
)
export(
    "models.layers.pooling",
    "AvgPool2D=AveragePooling2D MaxPool2D=MaxPooling2D avg_pool2d=average_pooling2d max_pool2d=max_pooling2d",
    to="python.layers.pooling",
)
export(
    "models.layers.normalization",
    "BatchNorm=BatchNormalization batch_norm=batch_normalization",
    to="python.layers.normalization",
)
