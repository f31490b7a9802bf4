"""slim's stock models: what checkpoints and users see of each, and the numbers of small ones."""

import zlib

import casekit
import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.contrib.slim import nets
from tensorflow.contrib.slim.python.slim.nets import resnet_utils, resnet_v1, resnet_v2

REFERENCE = "tf1"
slim = tf.contrib.slim
WINDOWED = ("Conv2D", "DepthwiseConv2dNative", "MaxPool", "AvgPool")


def digest(items):
    """The lists are long, so the record holds their length, ends and checksum."""
    items = [str(item) for item in items]
    return len(items), items[:1], items[-1:], zlib.crc32("\n".join(items).encode())


def outline(model, defaults, size, **options):
    with tf.Graph().as_default() as graph, slim.arg_scope(defaults()):
        logits, ends = model(tf.placeholder(tf.float32, [None, size, size, 3]), 7, **options)
        ops = graph.get_operations()
        windowed = [op for op in ops if op.type in WINDOWED]
        scalars = [
            op
            for op in ops
            if op.type == "Const" and op.outputs[0].dtype == tf.float32 and op.outputs[0].shape == []
        ]
        scalars = [op for op in scalars if "Initializer" in op.name or "Regularizer" in op.name]
        return {
            "logits": (logits.name, logits.shape.as_list()),
            "variables": digest((v.name, v.shape.as_list(), v.trainable) for v in slim.get_model_variables()),
            "ends": digest((key, end.name, end.shape.as_list()) for key, end in ends.items()),
            "windows": digest(
                (op.name, op.inputs[0].name, op.get_attr("strides"), op.get_attr("padding"))
                for op in windowed
            ),
            "scales": digest((op.name, "%.5g" % tf.get_static_value(op.outputs[0])) for op in scalars),
            "counts": [
                len(graph.get_collection(key))
                for key in ("update_ops", "moving_vars", "regularization_losses")
            ],
        }


def case_chains():
    return [
        outline(nets.vgg.vgg_a, nets.vgg.vgg_arg_scope, 224),
        outline(nets.vgg.vgg_16, nets.vgg.vgg_arg_scope, 256, spatial_squeeze=False),
        outline(nets.vgg.vgg_19, dict, 224, is_training=False, scope="mine"),
        outline(nets.alexnet.alexnet_v2, nets.alexnet.alexnet_v2_arg_scope, 224),
        outline(nets.overfeat.overfeat, nets.overfeat.overfeat_arg_scope, 231),
    ]


def case_resnets():
    return [
        outline(resnet_v1.resnet_v1_50, resnet_v1.resnet_arg_scope, 65),
        outline(resnet_v2.resnet_v2_50, resnet_v2.resnet_arg_scope, 64, is_training=False, global_pool=False),
        raises(resnet_v1.resnet_v1_50, tf.ones([1, 8, 8, 1]), output_stride=6),
    ]


def case_inceptions():
    inception = nets.inception
    return [
        outline(inception.inception_v1, inception.inception_v1_arg_scope, 224, is_training=False),
        outline(inception.inception_v2, inception.inception_v2_arg_scope, 112, is_training=False),
        outline(inception.inception_v3, inception.inception_v3_arg_scope, 299, is_training=False),
        list(inception.inception_v3_base(tf.ones([1, 32, 32, 1]), "Conv2d_2b_3x3", 1, 0.1)[1]),
        raises(inception.inception_v2, tf.ones([1, 8, 8, 3]), depth_multiplier=0),
    ]


@casekit.tolerance(1e-4)
def case_small_dilated_resnets():
    x, outputs = tf.constant(np.random.RandomState(0).rand(1, 9, 9, 1), tf.float32), []
    for network, block in (
        (resnet_v1.resnet_v1, resnet_v1.resnet_v1_block),
        (resnet_v2.resnet_v2, resnet_v2.resnet_v2_block),
    ):
        with slim.arg_scope(resnet_utils.resnet_arg_scope()):
            blocks = [block("a", 2, 2, 2), block("b", 2, 1, 2), block("c", 2, 1, 1)]
            outputs.append(network(x, blocks, 2, False, False, output_stride=2, include_root_block=False)[0])
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for v in tf.trainable_variables():
            v.load(
                np.random.RandomState(zlib.crc32(v.name.encode())).uniform(-0.5, 1, v.shape.as_list()), sess
            )
        return sess.run(outputs)
