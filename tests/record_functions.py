"""Records graphs with functions, and their results, in data/functions. Run it with real TensorFlow."""

import gzip
import json
import os

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import function

X = np.linspace(-1, 1.5, 6, dtype=np.float32).reshape(3, 2)


def weight(name):
    return tf.Variable([0.5, -0.8], name=name, use_resource=True)


def branches(x):
    w = weight("w")
    y = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(x * w), lambda: x)
    return tf.switch_case(tf.shape(x)[0] - 2, [lambda: y, lambda: y * y + w])


def loop(x):
    w = weight("w")
    return tf.scan(
        lambda total, row: tf.cond(row[0] > 0, lambda: tf.tanh(total * w), lambda: total + row * w), x
    )


def calls(x):
    w, count = weight("w"), tf.Variable(1.0, name="count", use_resource=True, trainable=False)
    inner = tf.function(lambda a: tf.nn.top_k(tf.sin(a) * w, 2)[0], autograph=False)

    def outer(a):
        count.assign_add(1.0)
        return inner(a) * count + inner(2 * a)

    return tf.function(outer, autograph=False)(x)


def defuns(x):
    doubled = function.Defun(tf.float32, tf.float32, func_name="doubled")(lambda a, grad: 2 * grad)
    declared = function.Defun(tf.float32, grad_func=doubled, func_name="declared")(lambda a: tf.exp(a))
    pair = function.Defun(tf.float32, tf.float32, func_name="pair")(lambda a, b: (a * b, declared(a)))
    first, second = pair(x, weight("w").read_value())
    return first + tf.square(second) + pair(2 * x, x[0])[1] * pair(-x, x[1])[0]


def dataset(x):
    offset = tf.constant([1.0, 2.0])
    rows = (
        tf.data.Dataset.range(9)
        .filter(lambda i: i > 2)
        .map(lambda i: tf.cast(i, tf.float32) + offset)
        .batch(3)
    )
    return tf.data.make_one_shot_iterator(rows).get_next() * weight("w") * x


tf.disable_eager_execution()
tf.enable_control_flow_v2()
folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "functions")
os.makedirs(folder, exist_ok=True)
for program in (branches, loop, calls, defuns, dataset):
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [None, 2], "x")
        y = tf.identity(program(x), "y")
        dx, dw = tf.gradients(y, [x, tf.trainable_variables()[0]])
        fetches = [y, tf.identity(dx, "dx"), tf.identity(dw, "dw")]
        init = tf.global_variables_initializer()
        meta = tf.train.export_meta_graph()
        with tf.Session() as sess:
            sess.run(init)
            values = [value.tolist() for value in sess.run(fetches, {x: X})]
    stem = os.path.join(folder, "{}_{}".format(program.__name__, tf.__version__.split(".")[0]))
    meta.meta_info_def.ClearField("stripped_op_list")
    with gzip.GzipFile(stem + ".meta.gz", "wb", mtime=0) as file:
        file.write(meta.SerializeToString())
    with open(stem + ".json", "w") as file:
        json.dump({"x": X.tolist(), "y dx dw": values}, file)
